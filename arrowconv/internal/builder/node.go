package builder

import (
	"encoding/binary"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
)

// A Node builds one level of an array. It does not track its length: that
// follows from its parent's, down from the batch's row count.
type Node struct {
	Children []*Node
	// Data holds the values of a number or string node. A boolean is a byte here, and a bit once it is finished.
	Data Buffer

	dataType    arrow.DataType
	valueWidth  int // of numbers
	offsetWidth int // of lists and strings
	fanOut      int // child rows per row of a fixed-size list or struct
	offsets     Buffer
	end         int64 // the last offset

	rows    int    // counted by AddRows
	cleared []byte // a bit for each null
}

// NewNode returns an empty node, and its children, for a type that package schema maps to.
func NewNode(arena *Arena, dataType arrow.DataType) *Node {
	n := &Node{dataType: dataType, fanOut: 1, Data: Buffer{arena: arena}, offsets: Buffer{arena: arena}}
	switch t := dataType.(type) {
	case *arrow.FixedSizeListType:
		n.fanOut = int(t.Len())
	case *arrow.LargeListType:
		n.offsetWidth = 8
	case *arrow.ListType, *arrow.MapType, *arrow.BinaryType, *arrow.StringType:
		n.offsetWidth = 4
	case arrow.FixedWidthDataType:
		n.valueWidth = (t.BitWidth() + 7) / 8
	}
	if nested, ok := dataType.(arrow.NestedType); ok {
		for _, field := range nested.Fields() {
			n.Children = append(n.Children, NewNode(arena, field.Type))
		}
	}
	return n
}

// Below returns the node that lies that many lists further in.
func (n *Node) Below(lists int) *Node {
	for range lists {
		n = n.Children[0]
	}
	return n
}

// ValueWidth returns the bytes of one number in Data, or 0 in a node of another type.
func (n *Node) ValueWidth() int { return n.valueWidth }

// AddRows numbers the next rows for Clear, and returns the first.
func (n *Node) AddRows(count int) (first int) {
	n.rows += count
	return n.rows - count
}

// Clear makes a row null. It needs its values or offset all the same.
func (n *Node) Clear(row int) { n.ClearBits(row, 1) }

// MaxClearBits is how many rows ClearBits takes at once.
const MaxClearBits = 56

// ClearBits clears the rows from row on whose bits are set.
func (n *Node) ClearBits(row int, rows uint64) {
	if rows == 0 {
		return
	}
	at := row / 8
	for len(n.cleared) < at+8 {
		var zeros [64]byte
		n.cleared = append(n.cleared, zeros[:]...)
	}
	word := n.cleared[at : at+8]
	binary.LittleEndian.PutUint64(word, binary.LittleEndian.Uint64(word)|rows<<(row&7))
}

// EndRow adds a list of count children, or a string of count bytes. A fixed-size list needs no call.
func (n *Node) EndRow(count int) {
	if n.offsetWidth == 0 {
		return
	}
	n.end += int64(count)
	spare := n.spareOffsets(1)
	if n.offsetWidth == 8 {
		binary.LittleEndian.PutUint64(spare, uint64(n.end))
	} else {
		binary.LittleEndian.PutUint32(spare, uint32(n.end))
		if n.end > math.MaxInt32 {
			n.offsets.arena.Overflow = true
		}
	}
	n.offsets.used += n.offsetWidth
}

// EndNulls adds count null lists or strings, the first of them at row.
func (n *Node) EndNulls(row, count int) {
	n.ClearRows(row, count)
	n.endEmptyRows(count)
}

// ClearRows makes count rows null, from row on.
func (n *Node) ClearRows(row, count int) {
	for done := 0; done < count; done += MaxClearBits {
		n.ClearBits(row+done, 1<<min(count-done, MaxClearBits)-1)
	}
}

func (n *Node) endEmptyRows(count int) {
	spare := n.spareOffsets(count)
	if n.offsetWidth == 8 {
		fill(arrow.GetData[int64](spare)[:count], n.end)
	} else {
		fill(arrow.GetData[int32](spare)[:count], int32(n.end))
	}
	n.offsets.used += count * n.offsetWidth
}

// AppendZeros adds count rows of zeros, empty strings and empty lists.
func (n *Node) AppendZeros(count int) {
	if n.offsetWidth > 0 {
		n.endEmptyRows(count)
		return
	}
	clear(n.Data.Extend(count * n.valueWidth))
	for _, child := range n.Children {
		child.AppendZeros(count * n.fanOut)
	}
}

// EndShape adds the lists of one array with those sizes, from this node inwards.
// The elements are the caller's to add.
func (n *Node) EndShape(sizes []int64) {
	lists := int64(1)
	for _, size := range sizes {
		if n.offsetWidth > 0 {
			for range lists {
				n.EndRow(int(size))
			}
		}
		lists *= size
		n = n.Children[0]
	}
}

func fill[T any](values []T, value T) {
	for i := range values {
		values[i] = value
	}
}

// End returns the offset at which the next list or string starts.
func (n *Node) End() int64 { return n.end }

// EndRows adds lists that end at the given offsets.
func (n *Node) EndRows(ends []int64) {
	if len(ends) == 0 {
		return
	}
	spare := n.spareOffsets(len(ends))
	n.end = ends[len(ends)-1]
	if n.offsetWidth == 8 {
		copy(arrow.GetData[int64](spare), ends)
	} else {
		out := arrow.GetData[int32](spare)[:len(ends)]
		for i, end := range ends {
			out[i] = int32(end)
		}
		if n.end > math.MaxInt32 {
			n.offsets.arena.Overflow = true
		}
	}
	n.offsets.used += len(ends) * n.offsetWidth
}

// SpareStrings returns room for the end offsets of count strings, and the part of Data that they can reach.
func (n *Node) SpareStrings(count int) (ends []int32, data []byte) {
	data = n.Data.all
	return arrow.GetData[int32](n.spareOffsets(count))[:count], data[:min(len(data), math.MaxInt32)]
}

// CommitStrings adds the strings that were written to the room from SpareStrings.
func (n *Node) CommitStrings(ends []int32) {
	if len(ends) > 0 {
		n.end = int64(ends[len(ends)-1])
		n.Data.used = int(n.end)
		n.offsets.used += 4 * len(ends)
	}
}

func (n *Node) spareOffsets(count int) []byte {
	if n.offsets.used == 0 {
		clear(n.offsets.Spare(n.offsetWidth)[:n.offsetWidth])
		n.offsets.used = n.offsetWidth
	}
	return n.offsets.Spare(count * n.offsetWidth)
}

// ChildLen returns how many child rows, or bytes of strings, the first rows hold.
func (n *Node) ChildLen(rows int) int {
	switch {
	case n.offsetWidth == 0 || rows == 0:
		return rows * n.fanOut
	case n.offsetWidth == 8:
		return int(binary.LittleEndian.Uint64(n.offsets.all[8*rows:]))
	}
	return int(binary.LittleEndian.Uint32(n.offsets.all[4*rows:]))
}

// Truncate forgets all but the first rows.
func (n *Node) Truncate(rows int) {
	n.rows = rows
	if rows/8 < len(n.cleared) {
		n.cleared = n.cleared[:rows/8+1]
		n.cleared[rows/8] &= 1<<(rows%8) - 1
	}
	childLen := n.ChildLen(rows)
	n.Data.used = rows * n.valueWidth
	if n.offsetWidth > 0 {
		n.end = int64(childLen)
		n.offsets.used = min(n.offsets.used, (rows+1)*n.offsetWidth)
		if n.Children == nil {
			n.Data.used = childLen
		}
	}
	for _, child := range n.Children {
		child.Truncate(childLen)
	}
}

// Size returns the bytes that the rows from..to use, without bitmaps. A fixed-size
// list of length 0 uses none, but counts as an offset, which is what it costs a
// writer. Without such lists, Size is at most the arena's Capacity.
func (n *Node) Size(from, to int) int64 {
	start := n.ChildLen(from)
	end := n.ChildLen(to)
	size := int64(to-from) * int64(n.valueWidth+n.offsetWidth)
	switch {
	case n.fanOut == 0:
		size += 4 * int64(to-from)
	case n.Children == nil && n.offsetWidth > 0:
		size += int64(end - start)
	}
	for _, child := range n.Children {
		size += child.Size(start, end)
	}
	return size
}

// Release frees the node's memory and leaves it empty.
func (n *Node) Release() {
	n.Data.release()
	n.offsets.release()
	n.rows = 0
	n.end = 0
	n.cleared = nil
	for _, child := range n.Children {
		child.Release()
	}
}
