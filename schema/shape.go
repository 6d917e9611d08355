package schema

import (
	"fmt"
	"math"
	"slices"
)

// offsetBytes is what one list or string takes in Arrow, besides its contents.
const offsetBytes = 4

// checkSizes refuses a shape with a size below [FreeSize], or with too many values.
func checkSizes(shape []int) error {
	product := 1.0
	for _, size := range shape {
		if size < FreeSize {
			return fmt.Errorf("shape %v has a negative size; only -1 stands for unknown", shape)
		}
		product *= float64(max(size, 1))
	}
	if product > math.MaxInt32 {
		return fmt.Errorf("shape %v is past the limit: it has more values than a record of 2 GiB", shape)
	}
	return nil
}

// checkFollowsFromCount refuses a shape that the number of values does not settle, and adds the remedy to that error.
func checkFollowsFromCount(shape []int, remedy string) error {
	free := slices.Index(shape, FreeSize)
	if free >= 0 && (slices.Contains(shape[free+1:], FreeSize) || slices.Contains(shape, 0)) {
		return fmt.Errorf("the sizes of shape %v do not follow from the number of values%s", shape, remedy)
	}
	return nil
}

// elements returns the product of a shape's known sizes.
func elements(shape []int) int {
	n := 1
	for _, size := range shape {
		if size != FreeSize {
			n *= size
		}
	}
	return n
}

// emptyShapeBytes returns the least that an array takes in Arrow. The empty lists of a
// shape such as [1000, 0] take no room there, but count as an offset each, since
// Parquet and most readers spell each one out.
func emptyShapeBytes(shape []int, elementBytes int64) int64 {
	firstEmpty := slices.IndexFunc(shape, func(size int) bool { return size <= 0 })
	if firstEmpty >= 0 {
		return offsetBytes * int64(elements(shape[:firstEmpty]))
	}
	return int64(elements(shape)) * min(elementBytes, math.MaxInt32) // the cap, far past any limit, prevents an overflow
}

// emptyValueBytes returns the least that one stored value takes in Arrow.
func (f *Feature) emptyValueBytes() int64 {
	switch {
	case f.As == nil:
		return f.DType.arrowBytes()
	case f.As.Encoding.IsFile():
		return 2 * offsetBytes
	}
	return emptyShapeBytes(f.As.Shape, f.As.DType.arrowBytes())
}

// emptyBytes is [Column.EmptyBytes].
func (f *Feature) emptyBytes(defaults any) int64 {
	const largeOffsetBytes = 8
	if f.Kind != FixedLen && slices.Contains(f.Shape, 0) {
		return max(largeOffsetBytes, emptyShapeBytes(f.Shape, 0))
	}
	if f.Kind != FixedLen {
		return largeOffsetBytes
	}
	size := emptyShapeBytes(f.Shape, f.emptyValueBytes())
	texts, _ := defaults.([]string)
	for _, text := range texts {
		size += int64(len(text)) * int64(max(1, elements(f.Shape)/len(texts)))
	}
	if count := defaultLen(defaults); slices.Contains(f.Shape, FreeSize) {
		size += int64(count) * min(f.emptyValueBytes(), math.MaxInt32)
	}
	return max(size, 1)
}
