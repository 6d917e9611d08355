// Package typed turns stored values into what a [schema.Meaning] says they are.
//
// A [Leaf] is the innermost part of a column. The column's kind arranges the
// values in rows, and does not know that one value may be an array itself.
package typed

import (
	"fmt"
	"slices"

	"github.com/tfarrow/tfarrow/arrowconv/internal/builder"
	"github.com/tfarrow/tfarrow/arrowconv/internal/filekind"
	"github.com/tfarrow/tfarrow/arrowconv/internal/tensorproto"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wire"
	"github.com/tfarrow/tfarrow/schema"
)

// A Leaf appends one row to its node for each stored value.
type Leaf interface {
	// Append takes values as [wire.Scanner.Values] returns them, and their shapes
	// if other features give them. After an error the node must be truncated.
	Append(kind wire.Kind, encoded []byte, shapes []int64) (count int, err error)
	// AppendBytes takes one value of a meaning that has an encoding, and no keys.
	AppendBytes(value []byte) error
	// AppendZeros adds the rows that stand under a null, or in padding.
	AppendZeros(count int)
}

// A Workspace is what the leaves of one decoder share.
type Workspace struct {
	Room Room
	// NotPictures are the features that are read as pictures, and have had a value that is none. The decoder takes them from here.
	NotPictures []string

	ints     []int64
	sizes    []int64
	tensor   tensorproto.Tensor
	inflater inflater
}

// New returns the leaf for the valid meaning of a feature. node has the type of one value.
func New(feature string, meaning *schema.Meaning, node *builder.Node, work *Workspace) Leaf {
	switch meaning.Encoding {
	case "":
		return &cast{dtype: meaning.DType, node: node, work: work}
	case schema.ImageEncoding, schema.AudioEncoding:
		return &file{data: node.Children[0], path: node.Children[1], feature: feature, isPicture: meaning.Encoding == schema.ImageEncoding, work: work}
	case schema.FlatEncoding:
		return &flat{array: newArray(meaning, node, work), numbers: cast{dtype: meaning.DType, node: node.Below(len(meaning.Shape)), work: work}}
	}
	return newArray(meaning, node, work)
}

// eachBytes calls use for each value of a BytesList, and returns how many there are.
func eachBytes(list []byte, use func(value []byte) error) (count int, err error) {
	for len(list) > 0 {
		value, rest, err := wire.NextBytes(list)
		if value == nil {
			return count, err
		}
		if err := use(value); err != nil {
			if count > 0 || len(rest) > 0 {
				return 0, fmt.Errorf("value %d: %w", count, err)
			}
			return 0, err
		}
		list = rest
		count++
	}
	return count, nil
}

// CountBytes returns how many values a BytesList has.
func CountBytes(list []byte) (int, error) { return eachBytes(list, func([]byte) error { return nil }) }

// file keeps the bytes of a picture or a sound as they are, beside a path that is null.
type file struct {
	data, path *builder.Node
	feature    string
	isPicture  bool
	work       *Workspace
}

func (f *file) Append(_ wire.Kind, encoded []byte, _ []int64) (int, error) {
	return eachBytes(encoded, f.AppendBytes)
}

func (f *file) AppendBytes(value []byte) error {
	if f.isPicture && len(value) > 0 && !filekind.MayBePicture(value) && !slices.Contains(f.work.NotPictures, f.feature) {
		f.work.NotPictures = append(f.work.NotPictures, f.feature)
	}
	f.data.Data.Append(value)
	f.data.EndRow(len(value))
	f.path.EndNulls(f.path.AddRows(1), 1)
	return nil
}

func (f *file) AppendZeros(count int) {
	f.data.AppendZeros(count)
	f.path.EndNulls(f.path.AddRows(count), count)
}
