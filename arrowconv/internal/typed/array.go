package typed

import (
	"fmt"
	"math"
	"slices"

	"github.com/tfarrow/tfarrow/arrowconv/internal/builder"
	"github.com/tfarrow/tfarrow/arrowconv/internal/tensorproto"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wire"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wording"
	"github.com/tfarrow/tfarrow/schema"
)

// offsetBytes is what a list or a string takes besides its contents.
const offsetBytes = 4

// array reads each bytes value as an array, in the raw, zlib or tensor encoding.
type array struct {
	meaning  *schema.Meaning
	node     *builder.Node // of a whole array
	elements elements
	work     *Workspace

	// blockBytes is the raw size of the shape with each free size at 1.
	blockBytes  int64
	hasFreeSize bool
}

func newArray(meaning *schema.Meaning, node *builder.Node, work *Workspace) *array {
	a := &array{
		meaning:     meaning,
		node:        node,
		elements:    newElements(meaning.DType, node.Below(len(meaning.Shape))),
		work:        work,
		blockBytes:  int64(meaning.DType.Size()),
		hasFreeSize: slices.Contains(meaning.Shape, schema.FreeSize),
	}
	for _, size := range meaning.Shape {
		if size != schema.FreeSize {
			a.blockBytes *= int64(size)
		}
	}
	return a
}

func (a *array) AppendZeros(count int) { a.node.AppendZeros(count) }

func (a *array) Append(_ wire.Kind, encoded []byte, shapes []int64) (int, error) {
	if a.meaning.Encoding == schema.TensorEncoding {
		return eachBytes(encoded, a.appendTensor)
	}
	rank := 0
	if a.meaning.ShapeKey != "" {
		rank = len(a.meaning.Shape)
		if err := a.checkShapeCount(encoded, len(shapes)); err != nil {
			return 0, err
		}
	}
	return eachBytes(encoded, func(value []byte) error {
		shape := shapes[:rank]
		shapes = shapes[rank:]
		switch {
		case rank > 0 && !a.allows(shape):
			return fmt.Errorf("needs the shape %v, but %q gives %v", a.meaning.Shape, a.meaning.ShapeKey, shape)
		case a.meaning.Encoding == schema.ZlibEncoding:
			return a.appendZlib(value, shape)
		}
		return a.appendRaw(value, shape)
	})
}

func (a *array) AppendBytes(value []byte) error {
	switch a.meaning.Encoding {
	case schema.TensorEncoding:
		return a.appendTensor(value)
	case schema.ZlibEncoding:
		return a.appendZlib(value, nil)
	}
	return a.appendRaw(value, nil)
}

func (a *array) checkShapeCount(encoded []byte, numbers int) error {
	values, err := eachBytes(encoded, func([]byte) error { return nil })
	if want := values * len(a.meaning.Shape); err == nil && numbers != want {
		return fmt.Errorf("the shape key %q needs %s for %s of shape %v, found %d",
			a.meaning.ShapeKey, wording.Count(want, "number"), wording.Count(values, "value"), a.meaning.Shape, numbers)
	}
	return err
}

// appendRaw takes a value, and its allowed shape if the meaning has a shape key.
func (a *array) appendRaw(value []byte, shape []int64) error {
	shape, err := a.shapeOfRaw(int64(len(value)), shape)
	if err != nil {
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
	most := a.mostRawBytes(shape)
	size, isWhole, err := inflater.measure(value, min(most, a.work.Room.left()))
	switch {
	case err != nil:
		return err
	case !isWhole && size > most:
		return fmt.Errorf("%w or more", a.wrongSizeError(size, shape))
	case !isWhole:
		return tooLargeError(size)
	}
	shape, err = a.shapeOfRaw(size, shape)
	if err != nil {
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

// mostRawBytes returns the raw size of a value, if that is known before it is seen.
func (a *array) mostRawBytes(given []int64) int64 {
	switch {
	case len(given) > 0:
		return tensorproto.Multiply(tensorproto.Elements(given), int64(a.meaning.DType.Size()))
	case a.hasFreeSize:
		return math.MaxInt64
	}
	return a.blockBytes
}

// shapeOfRaw returns the shape of a value of that raw size. given is the one under the shape key, or empty.
func (a *array) shapeOfRaw(size int64, given []int64) ([]int64, error) {
	followsFromSize := a.hasFreeSize && len(given) == 0
	switch {
	case followsFromSize && size%a.blockBytes != 0:
		return nil, fmt.Errorf("%s%v needs a multiple of %d bytes, found %d", a.meaning.DType, a.meaning.Shape, a.blockBytes, size)
	case !followsFromSize && size != a.mostRawBytes(given):
		return nil, a.wrongSizeError(size, given)
	case len(given) > 0:
		return given, nil
	}
	a.work.sizes = AppendSizes(a.work.sizes[:0], a.meaning.Shape, size/max(a.blockBytes, 1))
	return a.work.sizes, nil
}

func (a *array) wrongSizeError(size int64, given []int64) error {
	shape := given
	if len(given) == 0 {
		shape = AppendSizes(nil, a.meaning.Shape, schema.FreeSize)
	}
	return fmt.Errorf("%s%v needs %s, found %d", a.meaning.DType, shape, wording.Count(a.mostRawBytes(given), "byte"), size)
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
