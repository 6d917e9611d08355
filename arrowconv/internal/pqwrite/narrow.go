package pqwrite

import (
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
)

// Parquet has no integers below 32 bits, so pixels and samples would grow to two
// or four times their size. Their chunks get a dictionary of every possible
// value, in the order of its bits. Then each value is its own index: there is
// nothing to look up, and the pages can be encoded side by side.

// suitsFullDictionary is for a chunk whose first page has that many values.
func (l *leaf) suitsFullDictionary(values int) bool {
	return l.isNarrow() && l.maxRep > 0 && values >= 2*l.possibleValues()
}

func (l *leaf) possibleValues() int { return 1 << (8 * l.arrowWidth) }

// fullDictionary returns that dictionary's values.
func (l *leaf) fullDictionary() []byte {
	var narrow []byte
	for value := range l.possibleValues() {
		narrow = append(narrow, []byte{byte(value), byte(value >> 8)}[:l.arrowWidth]...)
	}
	plain := make([]byte, l.width*l.possibleValues())
	_ = l.convert(plain, narrow) // widening cannot fail
	return plain
}

// widen makes gathered narrow integers plain.
func (l *leaf) widen(values *body) {
	wide := buffer{allocator: values.own.allocator}
	_ = l.convert(wide.extend(values.size()/l.arrowWidth*l.width), values.inOnePiece()) // widening cannot fail
	values.free()
	values.own = wide
}

// appendAsIndices appends a page's narrow integers as the indices of a full dictionary.
func (l *leaf) appendAsIndices(dst []byte, p *page) []byte {
	values := p.body.inOnePiece()
	if l.arrowWidth == 2 {
		return appendIndices(dst, arrow.GetData[uint16](values), 16, packWhole)
	}
	width := max(1, bits.Len64(uint64(p.bounds.most)))
	if p.bounds.least < 0 || width == 8 {
		return appendIndices(dst, values, 8, packWhole)
	}
	// Masks and classes need only a few bits, like levels.
	encoder := levelEncoder{width: width, out: append(dst, byte(width))}
	encoder.add(values)
	return encoder.finish()
}

// addNarrow bounds narrow integers as Arrow has them.
func (s *statistics) addNarrow(l *leaf, values []byte) {
	const stride = 4096
	for part := range slices.Chunk(values, stride) {
		if s.hasBounds && s.most-s.least == int64(l.possibleValues()-1) {
			return // as is usual with pictures, no value can widen the bounds
		}
		switch {
		case l.arrowWidth == 1 && l.unsigned:
			s.addBounds(intBounds(part))
		case l.arrowWidth == 1:
			s.addBounds(intBounds(arrow.GetData[int8](part)))
		case l.unsigned:
			s.addBounds(intBounds(arrow.GetData[uint16](part)))
		default:
			s.addBounds(intBounds(arrow.GetData[int16](part)))
		}
	}
}
