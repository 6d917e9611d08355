// Package wire scans serialized Examples and their relatives without allocating.
//
// A record is first indexed into a [Table], which says where each wanted
// feature lies; values are read later, a column at a time. Each shortcut takes
// only the encoding that protobuf's own writers emit, and leaves the rest to a
// general path that follows protobuf's rules.
package wire

import (
	"math"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/tfarrow/tfarrow/arrowconv/internal/cause"
)

// ErrMalformed reports bytes that are not valid protobuf.
var ErrMalformed = cause.ErrMalformed

// The tags of length-delimited fields 1 to 3.
const (
	tag1 = 0x0a
	tag2 = 0x12
	tag3 = 0x1a
)

// A Cell is a message's place in the Scanner's buffer. As a feature, the zero
// Cell is an absent key. It holds no pointer, so tables are cheap to fill and clear.
type Cell struct{ Start, Len uint32 }

// merged in Cell.Len marks a map entry with several values, which protobuf
// merges. The Cell is then the whole entry.
const merged = 1 << 31

// Padding stands for a ranking item that is not in the record.
var Padding = Cell{Start: math.MaxUint32}

// Absent reports whether the record has no such key.
func (c Cell) Absent() bool { return c.Start == 0 }

// Span returns the Cell of buffer[start:end].
func Span(start, end int) Cell { return Cell{uint32(start), uint32(end - start)} }

func (c Cell) bounds() (start, end int) { return int(c.Start), int(c.Start) + int(c.Len&^merged) }

// A Scanner reads messages in Buf, which must be shorter than 4 GiB. It may
// look at any byte of Buf, but bytes outside a message never change a result.
type Scanner struct {
	Buf []byte

	scratch      []byte
	ints         []int64
	joined       [2048]byte // the packed bytes of a run of lists
	parts, lists []Cell
	envelope     *Table
}

// Bytes returns the bytes of a message.
func (s *Scanner) Bytes(c Cell) []byte {
	start, end := c.bounds()
	return s.Buf[start:end]
}

// fields walks the fields of one message.
type fields struct {
	buf      []byte
	pos, end int
	tag      uint64
	value    Cell // without the length, if the field is length-delimited
	err      error
}

func (s *Scanner) fields(message Cell) fields {
	start, end := message.bounds()
	return fields{buf: s.Buf, pos: start, end: end}
}

func (f *fields) next() bool {
	return f.pos < f.end && f.read()
}

func (f *fields) read() bool {
	b := f.buf[f.pos:f.end]
	if len(b) >= 2 && (b[0] == tag1 || b[0] == tag2) {
		if start, length := shortLength(b); length <= len(b)-start {
			f.tag, f.value = uint64(b[0]), Cell{uint32(f.pos + start), uint32(length)}
			f.pos += start + length
			return true
		}
	}
	number, kind, start := protowire.ConsumeTag(b)
	size := start
	if start >= 0 {
		size = protowire.ConsumeFieldValue(number, kind, b[start:])
	}
	if size < 0 {
		f.pos, f.err = f.end, ErrMalformed
		return false
	}
	end := start + size
	if kind == protowire.BytesType {
		_, prefix := protowire.ConsumeVarint(b[start:])
		start += prefix
	}
	f.tag, f.value = protowire.EncodeTag(number, kind), Span(f.pos+start, f.pos+end)
	f.pos += end
	return true
}

// shortLength reads a length of one or two bytes after the one-byte tag in b,
// which has at least two bytes. Any other length comes back too large to fit.
func shortLength(b []byte) (start, length int) {
	if b[1] < 0x80 {
		return 2, int(b[1])
	}
	if len(b) > 2 && b[2] < 0x80 {
		return 3, int(b[1]&0x7f) | int(b[2])<<7
	}
	return 2, math.MaxInt32
}

// valueParts returns the messages that together make up a map value.
func (s *Scanner) valueParts(c Cell) []Cell {
	s.parts = s.parts[:0]
	switch {
	case c.Len&merged != 0:
		for entry := s.fields(c); entry.next(); {
			if entry.tag == tag2 {
				s.parts = append(s.parts, entry.value)
			}
		}
	case c.Len > 0:
		s.parts = append(s.parts, c)
	}
	return s.parts
}
