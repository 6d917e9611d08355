// Package typed turns stored values into what a [schema.Meaning] says they are.
//
// A [Leaf] is the innermost part of a column. The column's kind arranges the
// values in rows, and does not know that one value may be an array itself.
package typed

import (
	"fmt"

	"github.com/tfarrow/tfarrow/arrowconv/internal/builder"
	"github.com/tfarrow/tfarrow/arrowconv/internal/tensorproto"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wire"
	"github.com/tfarrow/tfarrow/schema"
)

// A Leaf appends one row to its node for each stored value.
type Leaf interface {
	// Append takes values as [wire.Scanner.Values] returns them, and the numbers
	// under the meaning's shape key. After an error the node must be truncated.
	Append(kind wire.Kind, encoded []byte, shapes []int64) (count int, err error)
	// AppendBytes takes one value of a meaning that has an encoding, and no shape key.
	AppendBytes(value []byte) error
	// AppendZeros adds the rows that stand under a null, or in padding.
	AppendZeros(count int)
}

// A Workspace is what the leaves of one decoder share.
type Workspace struct {
	Room Room

	ints     []int64
	sizes    []int64
	tensor   tensorproto.Tensor
	inflater inflater
}

// New returns the leaf for a valid meaning. node has the type of one value.
func New(meaning *schema.Meaning, node *builder.Node, work *Workspace) Leaf {
	switch meaning.Encoding {
	case "":
		return &cast{dtype: meaning.DType, node: node, work: work}
	case schema.ImageEncoding:
		return &image{data: node.Children[0], path: node.Children[1]}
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

// image keeps a picture's bytes as they are, beside a path that is null.
type image struct{ data, path *builder.Node }

func (im *image) Append(_ wire.Kind, encoded []byte, _ []int64) (int, error) {
	return eachBytes(encoded, im.AppendBytes)
}

func (im *image) AppendBytes(picture []byte) error {
	im.data.Data.Append(picture)
	im.data.EndRow(len(picture))
	im.path.EndNulls(im.path.AddRows(1), 1)
	return nil
}

func (im *image) AppendZeros(count int) {
	im.data.AppendZeros(count)
	im.path.EndNulls(im.path.AddRows(count), count)
}
