package builder

import (
	"encoding/binary"
	"math"
)

// These methods build a node one row at a time, and count its rows.

// Rows returns how many rows were counted.
func (n *Node) Rows() int { return n.rows }

// NewLike returns an empty node of the same type and arena.
func (n *Node) NewLike() *Node { return NewNode(n.Data.arena, n.dataType) }

// AppendNumber adds a number, of as many of the low bits as the node's type has.
func (n *Node) AppendNumber(bits uint64) {
	binary.LittleEndian.PutUint64(n.Data.Spare(8), bits)
	n.Data.used += n.valueWidth
	n.rows++
}

// AppendString adds a string, or bytes.
func (n *Node) AppendString(value []byte) {
	n.Data.Append(value)
	n.EndRow(len(value))
	n.rows++
}

// ExtendLastRow makes the last list or string longer by count elements or bytes. The node must have 32-bit offsets.
func (n *Node) ExtendLastRow(count int) {
	n.end += int64(count)
	binary.LittleEndian.PutUint32(n.offsets.all[n.offsets.used-4:], uint32(n.end))
	if n.end > math.MaxInt32 {
		n.offsets.arena.Overflow = true
	}
}

// Value returns the bytes of a row's number or string, which last until the node is changed.
func (n *Node) Value(row int) []byte {
	if n.valueWidth > 0 {
		return n.Data.all[row*n.valueWidth:][:n.valueWidth]
	}
	return n.Data.all[n.ChildLen(row):n.ChildLen(row+1)]
}
