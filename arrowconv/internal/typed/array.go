package typed

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tfarrow/tfarrow/arrowconv/internal/builder"
	"github.com/tfarrow/tfarrow/arrowconv/internal/tensorproto"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wire"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wording"
	"github.com/tfarrow/tfarrow/schema"
)

// offsetBytes is what a list or a string takes besides its contents.
const offsetBytes = 4

// array reads each bytes value as an array, in the raw, zlib, png or tensor encoding.
type array struct {
	meaning  *schema.Meaning
	node     *builder.Node // of a whole array
	elements elements
	work     *Workspace

	// A stored array is measured in units: bytes or, in the flat encoding, values.
	unit            string
	unitsPerElement int64
	// givenRank is how many sizes other features give each value.
	givenRank int
}

func newArray(meaning *schema.Meaning, node *builder.Node, work *Workspace) *array {
	a := &array{
		meaning:         meaning,
		node:            node,
		elements:        newElements(meaning.DType, node.Below(len(meaning.Shape))),
		work:            work,
		unit:            "byte",
		unitsPerElement: int64(meaning.DType.Size()),
	}
	if meaning.Encoding == schema.FlatEncoding {
		a.unit = "value"
		a.unitsPerElement = 1
	}
	if meaning.ShapeKey != "" || len(meaning.SizeKeys) > 0 {
		a.givenRank = len(meaning.Shape)
	}
	return a
}

func (a *array) AppendZeros(count int) { a.node.AppendZeros(count) }

func (a *array) Append(_ wire.Kind, encoded []byte, shapes []int64) (int, error) {
	if a.meaning.ShapeKey != "" || len(a.meaning.SizeKeys) > 0 {
		values, err := CountBytes(encoded)
		if err == nil {
			err = a.checkShapeCount(values, len(shapes))
		}
		if err != nil {
			return 0, err
		}
	}
	return eachBytes(encoded, func(value []byte) error {
		given := shapes[:a.givenRank]
		shapes = shapes[a.givenRank:]
		return a.appendValue(value, given)
	})
}

func (a *array) AppendBytes(value []byte) error { return a.appendValue(value, nil) }

func (a *array) checkShapeCount(values, numbers int) error {
	if want := values * a.givenRank; numbers != want {
		return fmt.Errorf("the shape key %q needs %s for %s of shape %v, found %d",
			cmp.Or(a.meaning.ShapeKey, strings.Join(a.meaning.SizeKeys, ",")), wording.Count(want, "number"), wording.Count(values, "value"), a.meaning.Shape, numbers)
	}
	return nil
}

// appendValue takes a value, and the shape that other features give it, if any.
func (a *array) appendValue(value []byte, given []int64) error {
	switch a.meaning.Encoding {
	case schema.TensorEncoding:
		return a.appendTensor(value)
	case schema.PNGEncoding:
		return a.appendPNG(value)
	}
	shape, err := a.startShape(given)
	switch {
	case err != nil:
		return err
	case a.meaning.Encoding == schema.ZlibEncoding:
		return a.appendZlib(value, shape)
	}
	return a.appendRaw(value, shape)
}

// startShape returns what is known of a value's shape before the value is seen. One size may still be free.
func (a *array) startShape(given []int64) ([]int64, error) {
	switch {
	case len(given) == 0:
		a.work.sizes = AppendSizes(a.work.sizes[:0], a.meaning.Shape, schema.FreeSize)
		return a.work.sizes, nil
	case a.meaning.ShapeKey != "" && !a.allows(given):
		return nil, fmt.Errorf("needs the shape %v, but %q gives %v", a.meaning.Shape, a.meaning.ShapeKey, given)
	}
	return given, nil
}

// measure returns the units of an array of a shape, with a free size at 1, and which size that is, or -1.
func (a *array) measure(shape []int64) (units int64, free int) {
	units, free = a.unitsPerElement, -1
	for dimension, size := range shape {
		if size == schema.FreeSize {
			free = dimension
		} else {
			units = tensorproto.Multiply(units, size)
		}
	}
	return units, free
}

// completeShape checks the units that a value was found to have, and works out the free size if there is one.
func (a *array) completeShape(shape []int64, found int64) error {
	switch units, free := a.measure(shape); {
	case (free < 0 || units == 0) && found != units:
		return fmt.Errorf("%s%v needs %s, found %d", a.meaning.DType, shape, wording.Count(units, a.unit), found)
	case free < 0:
	case found%max(units, 1) != 0:
		return fmt.Errorf("%s%v needs a multiple of %d %ss, found %d", a.meaning.DType, shape, units, a.unit, found)
	default:
		shape[free] = found / max(units, 1)
	}
	return nil
}

func (a *array) appendRaw(value []byte, shape []int64) error {
	if err := a.completeShape(shape, int64(len(value))); err != nil {
		return err
	}
	count, err := a.addLists(shape)
	if err != nil {
		return err
	}
	copy(a.elements.extend(count), value)
	return a.elements.complete(count)
}

// appendZlib is appendRaw for a compressed value.
func (a *array) appendZlib(value []byte, shape []int64) error {
	inflater := &a.work.inflater
	most, free := a.measure(shape)
	if free >= 0 {
		most = math.MaxInt64
	}
	size, isWhole, err := inflater.measure(value, min(most, a.work.Room.left()))
	switch {
	case err != nil:
		return err
	case !isWhole && size > most:
		return fmt.Errorf("%w or more", a.completeShape(shape, size))
	case !isWhole:
		return tooLargeError(size)
	}
	if err := a.completeShape(shape, size); err != nil {
		return err
	}
	count, err := a.addLists(shape)
	if err != nil {
		return err
	}
	if err := inflater.inflateInto(a.elements.extend(count), value); err != nil {
		return err
	}
	return a.elements.complete(count)
}

// A SizeKey is a feature that holds one size of each array.
type SizeKey struct {
	Name      string
	Dimension int
}

// SizeKeysOf returns those of a meaning. They are the last of its feature's keys.
func SizeKeysOf(meaning *schema.Meaning) (keys []SizeKey) {
	names := meaning.SizeKeys
	for dimension, size := range meaning.Shape {
		if size != schema.FreeSize || len(names) == 0 {
			continue
		}
		if names[0] != "" {
			keys = append(keys, SizeKey{Name: names[0], Dimension: dimension})
		}
		names = names[1:]
	}
	return keys
}

// AppendSizes appends the sizes of a shape, with free in place of one that is not known.
func AppendSizes(sizes []int64, shape []int, free int64) []int64 {
	for _, size := range shape {
		if size == schema.FreeSize {
			sizes = append(sizes, free)
		} else {
			sizes = append(sizes, int64(size))
		}
	}
	return sizes
}

// allows reports whether a value may have that shape.
func (a *array) allows(shape []int64) bool {
	return slices.EqualFunc(shape, a.meaning.Shape, func(size int64, declared int) bool {
		return size >= 0 && (declared == schema.FreeSize || size == int64(declared))
	})
}

// addLists spends the room for an array of an allowed shape, adds its offsets, and returns how many elements must follow.
func (a *array) addLists(shape []int64) (count int, err error) {
	entries := int64(1) // at the current depth
	for i, size := range shape {
		// Empty lists count even where Arrow stores nothing for them, since a writer must spell them out.
		if a.meaning.Shape[i] <= 0 {
			if err := a.work.Room.Spend(tensorproto.Multiply(entries, offsetBytes)); err != nil {
				return 0, err
			}
		}
		entries = tensorproto.Multiply(entries, size)
	}
	if err := a.work.Room.Spend(tensorproto.Multiply(entries, a.elements.arrowBytes())); err != nil {
		return 0, err
	}
	a.node.EndShape(shape)
	return int(entries), nil
}
