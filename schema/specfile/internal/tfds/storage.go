package tfds

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tfarrow/tfarrow/schema"
)

// feature says under which keys a leaf at that place is stored, and how its values are arranged.
//
//	sequences above it   its values are in          and its inner lengths in
//	none, or one         NAME
//	two or more          NAME/ragged_flat_values    NAME/ragged_row_lengths_0, _1, ...
//
// An encoded tensor with several free sizes is two such leaves, NAME/value and NAME/shape.
func (l leaf) feature(at place) (schema.Feature, error) {
	f := schema.Feature{Name: at.name(), DType: l.stored, As: l.meaning}
	suffix := ""
	if len(at.lengths) > 1 {
		suffix = "/ragged_flat_values"
	}
	stem := f.Name
	if l.meaning != nil && l.meaning.Encoding != schema.PNGEncoding && countFree(l.meaning.Shape) > 1 {
		stem += "/value"
		f.As.ShapeKey = f.Name + "/shape" + suffix
	}
	if key := stem + suffix; key != f.Name {
		f.ValueKey = key
	}

	shape := slices.Concat(at.lengths, l.storedShape)
	// The rows of an inner sequence without a length differ, so their size does not follow from the count.
	hasRaggedRows := len(at.lengths) > 1 && countFree(at.lengths[1:]) > 0
	switch {
	case countFree(shape) <= 1 && !hasRaggedRows:
		f.Kind = schema.FixedLen
		f.Shape = shape
		f.Nullable = l.isOptional
		if countFree(shape) == 1 && !l.isOptional {
			f.Default = []any{} // TFDS reads a missing key as empty
		}
	case countFree(l.storedShape) == 0:
		f.Kind = schema.Ragged
		f.Partitions = partitions(stem, shape[1:])
	default:
		return f, errors.New("without an encoding, TFDS cannot store a tensor with a free size beside another")
	}
	return f, nil
}

func countFree(shape []int) (count int) {
	for _, size := range shape {
		if size == schema.FreeSize {
			count++
		}
	}
	return count
}

// partitions cuts flat values into the sizes that lie within the outermost sequence.
func partitions(stem string, sizes []int) []schema.Partition {
	all := make([]schema.Partition, len(sizes))
	for i, size := range sizes {
		if size == schema.FreeSize {
			all[i] = schema.Partition{Kind: schema.RowLengths, Key: fmt.Sprintf("%s/ragged_row_lengths_%d", stem, i)}
		} else {
			all[i] = schema.Partition{Kind: schema.UniformRowLength, Length: size}
		}
	}
	return all
}
