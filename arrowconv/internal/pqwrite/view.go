package pqwrite

import (
	"encoding/binary"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// A view is an Arrow array as plain slices. Its indices count from the start of
// the buffers, so they include the array's offset.
type view struct {
	offset   int
	validity []byte // nil if there is no null
	ends32   []int32
	ends64   []int64
	fanOut   int // child rows per row, where there are no offsets
	data     []byte
	owner    *memory.Buffer // of data, or nil if no page may borrow from it
	bits     int            // of a number or boolean
	children []view
}

func newViews(batch arrow.RecordBatch) []view {
	views := make([]view, batch.NumCols())
	for i, column := range batch.Columns() {
		views[i].set(column.Data())
	}
	return views
}

func (v *view) set(data arrow.ArrayData) {
	buffer := func(i int) []byte {
		if b := data.Buffers()[i]; b != nil {
			return b.Bytes()
		}
		return nil
	}
	v.offset = data.Offset()
	v.fanOut = 1
	if data.NullN() != 0 {
		v.validity = buffer(0)
	}
	switch t := data.DataType().(type) {
	case *arrow.FixedSizeListType:
		v.fanOut = int(t.Len())
	case *arrow.ListType, *arrow.MapType:
		v.ends32 = arrow.GetData[int32](buffer(1))
	case *arrow.LargeListType:
		v.ends64 = arrow.GetData[int64](buffer(1))
	case *arrow.BinaryType, *arrow.StringType:
		v.ends32 = arrow.GetData[int32](buffer(1))
		v.owner = data.Buffers()[2]
		v.data = buffer(2)
	case *arrow.LargeBinaryType, *arrow.LargeStringType:
		v.ends64 = arrow.GetData[int64](buffer(1))
		v.owner = data.Buffers()[2]
		v.data = buffer(2)
	case arrow.FixedWidthDataType:
		v.owner = data.Buffers()[1]
		v.data = buffer(1)
		v.bits = t.BitWidth()
	}
	v.children = make([]view, len(data.Children()))
	for i, child := range data.Children() {
		v.children[i].set(child)
	}
}

// start returns where row i starts: among a child's rows, before its offset, or in the bytes of strings.
func (v *view) start(i int) int {
	switch {
	case v.ends32 != nil:
		return int(v.ends32[i])
	case v.ends64 != nil:
		return int(v.ends64[i])
	}
	return i * v.fanOut
}

func (v *view) hasOffsets() bool { return v.ends32 != nil || v.ends64 != nil }

func (v *view) isString() bool { return len(v.children) == 0 && v.bits == 0 }

// nextNull returns the first row in from..to that is null, or to.
func (v *view) nextNull(from, to int) int {
	if v.validity == nil {
		return to
	}
	return nextBit(v.validity, from, to, 0xff)
}

// nextValid returns the first row in from..to that is not null, or to.
func (v *view) nextValid(from, to int) int {
	if v.validity == nil {
		return from
	}
	return nextBit(v.validity, from, to, 0)
}

// nullWordRows is how many rows one word of a bitmap has, at whichever bit of a byte they start.
const nullWordRows = 56

// nullWord has a bit for each null among the first nullWordRows of from..to. The view must have a bitmap.
func (v *view) nullWord(from, to int) uint64 {
	var word [wordSize]byte
	copy(word[:], v.validity[from/8:])
	return ^binary.LittleEndian.Uint64(word[:]) >> (from % 8) & (1<<min(to-from, nullWordRows) - 1)
}

// nextBit returns the first bit in from..to that differs from those of same, or to.
func nextBit(bitmap []byte, from, to int, same byte) int {
	for from < to {
		if differ := (bitmap[from>>3] ^ same) >> (from & 7); differ != 0 {
			return min(to, from+bits.TrailingZeros8(differ))
		}
		from = from&^7 + 8
	}
	return to
}

func (v *view) countValid(from, to int) int64 {
	if v.validity == nil {
		return int64(to - from)
	}
	return int64(bitutil.CountSetBits(v.validity, from, to-from))
}

// isMostlyNull is false for a few rows, which are not worth the count.
func (v *view) isMostlyNull(from, to int) bool {
	const few = 8
	return to-from > few && 2*v.countValid(from, to) < int64(to-from)
}

// presentBits is the [measure] of what rows cost a row group: their values, and
// a bit for each element of a list or struct. Nulls and empty lists are free.
func (v *view) presentBits(from, to int) int64 { return v.valueBits(from, to, 0) }

// valueBits is presentBits with each number counted as at least leastBits.
func (v *view) valueBits(from, to, leastBits int) (size int64) {
	switch {
	case from == to:
		return 0
	case v.isString():
		return 8 * (int64(v.start(to)-v.start(from)) + lengthSize*v.countValid(from, to))
	case v.bits > 0:
		return int64(max(v.bits, leastBits)) * v.countValid(from, to)
	case v.hasOffsets():
		return v.childBits(from, to, leastBits)
	}
	// Under a null, a fixed-size list or a struct still has its children.
	for from < to {
		null := v.nextNull(from, to)
		size += v.childBits(from, null, leastBits)
		from = v.nextValid(null, to)
	}
	return size
}

func (v *view) childBits(from, to, leastBits int) int64 {
	start := v.start(from)
	end := v.start(to)
	size := int64(end - start)
	for i := range v.children {
		child := &v.children[i]
		size += child.valueBits(child.offset+start, child.offset+end, leastBits)
	}
	return size
}

// arrowBits is the [measure] of Arrow's offsets and values, with a bit of validity for every row, stored or not.
func (v *view) arrowBits(from, to int) int64 {
	if from == to {
		return 0
	}
	perRow := 1 + v.bits
	switch {
	case v.ends64 != nil:
		perRow += 64
	case v.ends32 != nil:
		perRow += 32
	}
	start := v.start(from)
	end := v.start(to)
	size := int64(to-from) * int64(perRow)
	if v.isString() {
		size += 8 * int64(end-start)
	}
	for i := range v.children {
		child := &v.children[i]
		size += child.arrowBits(child.offset+start, child.offset+end)
	}
	return size
}
