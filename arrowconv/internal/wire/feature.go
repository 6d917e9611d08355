package wire

import (
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
)

// Kind is which list a Feature holds, by its field number.
type Kind uint8

// The kinds.
const (
	NoKind Kind = iota
	Bytes
	Float
	Int64
)

func (k Kind) String() string { return [...]string{"no", "bytes", "float32", "int64"}[k] }

// FloatSize is the size of a packed float.
const FloatSize = 4

var errCutFloat = fmt.Errorf("%w: packed floats are not a multiple of 4 bytes", ErrMalformed)

// Values returns a Feature's kind and values: numbers as one packed run, and
// bytes as the fields of a BytesList, for [NextBytes]. They are valid until
// the next call.
func (s *Scanner) Values(feature Cell) (Kind, []byte, error) {
	if feature.Len == 0 {
		return NoKind, nil, nil
	}
	if feature.Len >= 2 && feature.Len < merged {
		b := s.Buf[feature.Start : feature.Start+feature.Len]
		if start, length := shortLength(b); start+length == len(b) {
			tag, list := b[0], b[start:]
			if tag == tag1 || length == 0 && (tag == tag2 || tag == tag3) {
				return Kind(tag >> 3), list, nil
			}
			if length >= 2 && list[0] == tag1 {
				start, length = shortLength(list)
				if start+length == len(list) && (tag == tag3 || tag == tag2 && length%FloatSize == 0) {
					return Kind(tag >> 3), list[start:], nil
				}
			}
		}
	}
	return s.anyValues(feature)
}

// anyValues reads any valid encoding. It copies only values that lie in several pieces.
func (s *Scanner) anyValues(feature Cell) (Kind, []byte, error) {
	kind, lists, err := s.listsOf(feature)
	var values []byte
	pieces := 0
	add := func(piece Cell) {
		if pieces++; pieces == 1 {
			values = s.Bytes(piece)
			return
		} else if pieces == 2 {
			s.scratch = append(s.scratch[:0], values...)
		}
		s.scratch = append(s.scratch, s.Bytes(piece)...)
		values = s.scratch
	}
	unpacked := protowire.EncodeTag(1, protowire.VarintType)
	if kind == Float {
		unpacked = protowire.EncodeTag(1, protowire.Fixed32Type)
	}
	for _, list := range lists {
		f := s.fields(list)
		for f.next() {
			switch {
			case kind == Bytes || f.tag != tag1 && f.tag != unpacked || f.value.Len == 0:
			case kind == Float && f.value.Len%FloatSize != 0:
				return kind, nil, errCutFloat
			case kind == Int64 && s.Bytes(f.value)[f.value.Len-1] >= 0x80:
				return kind, nil, errVarint
			default:
				add(f.value)
			}
		}
		if f.err != nil {
			return kind, nil, f.err
		}
		if kind == Bytes {
			add(list)
		}
	}
	return kind, values, err
}

// listsOf returns the list messages that make up a Feature. As in any oneof,
// lists of one kind merge and a list of another kind replaces them.
func (s *Scanner) listsOf(feature Cell) (kind Kind, lists []Cell, err error) {
	s.lists = s.lists[:0]
	for _, part := range s.valueParts(feature) {
		f := s.fields(part)
		for f.next() {
			if f.tag != tag1 && f.tag != tag2 && f.tag != tag3 {
				continue
			}
			if Kind(f.tag>>3) != kind {
				kind, s.lists = Kind(f.tag>>3), s.lists[:0]
			}
			s.lists = append(s.lists, f.value)
		}
		if f.err != nil {
			return NoKind, nil, f.err
		}
	}
	return kind, s.lists, nil
}

// NextBytes cuts the first value off the fields of a BytesList. The value is
// nil when there is none left.
func NextBytes(list []byte) (value, rest []byte, err error) {
	f := fields{buf: list, end: len(list)}
	for f.next() {
		if f.tag == tag1 {
			return list[f.value.Start:f.pos], list[f.pos:], nil
		}
	}
	return nil, nil, f.err
}
