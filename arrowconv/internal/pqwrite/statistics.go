package pqwrite

import (
	"bytes"
	"encoding/binary"
	"math"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
)

const (
	// maxBoundSize keeps long values out of the footer and the page index.
	maxBoundSize = 64
	// blobBoundSize is that for pages of blobs, which are many and seldom filtered.
	blobBoundSize = 8
)

// statistics are the bounds of a page or a column chunk.
type statistics struct {
	hasBounds bool
	nans      int64
	// Numbers are bounded as int64: integers as they are, uint64 with its top bit flipped, and floats by floatOrder.
	least, most         int64
	leastText, mostText []byte // copies, at most a byte longer than maxBoundSize
}

func (s *statistics) merge(other statistics) {
	if !other.hasBounds {
		return
	}
	s.nans += other.nans
	if !s.hasBounds || bytes.Compare(other.leastText, s.leastText) < 0 {
		s.leastText = other.leastText
	}
	if !s.hasBounds || bytes.Compare(other.mostText, s.mostText) > 0 {
		s.mostText = other.mostText
	}
	s.addBounds(other.least, other.most)
}

func (s *statistics) addBounds(least, most int64) {
	if !s.hasBounds || least < s.least {
		s.least = least
	}
	if !s.hasBounds || most > s.most {
		s.most = most
	}
	s.hasBounds = true
}

// stringBounds finds the least and the greatest of some strings, which must stay in place meanwhile.
type stringBounds struct {
	hasBounds   bool
	least, most []byte
	// The first bytes of each, as numbers of the same order, settle most comparisons.
	leastPrefix, mostPrefix uint64
}

func (b *stringBounds) add(value []byte) {
	prefix := prefixOf(value)
	if prefix > b.leastPrefix && prefix < b.mostPrefix {
		return
	}
	if !b.hasBounds || bytes.Compare(value, b.least) < 0 {
		b.least = value
		b.leastPrefix = prefix
	}
	if !b.hasBounds || bytes.Compare(value, b.most) > 0 {
		b.most = value
		b.mostPrefix = prefix
	}
	b.hasBounds = true
}

func (b *stringBounds) addGathered(gathered []byte) {
	for len(gathered) > 0 {
		value, rest := nextString(gathered)
		b.add(value)
		gathered = rest
	}
}

func prefixOf(value []byte) (prefix uint64) {
	if len(value) >= wordSize {
		return binary.BigEndian.Uint64(value)
	}
	for i, c := range value {
		prefix |= uint64(c) << (56 - 8*i)
	}
	return prefix
}

func (b *stringBounds) statistics() statistics {
	return statistics{
		hasBounds: b.hasBounds,
		leastText: bytes.Clone(b.least[:min(len(b.least), maxBoundSize+1)]),
		mostText:  bytes.Clone(b.most[:min(len(b.most), maxBoundSize+1)]),
	}
}

const signBit64 = math.MinInt64

func (s *statistics) addNumbers(l *leaf, data []byte) {
	switch {
	case l.physical == floatType:
		s.addFloats(data)
	case l.physical == doubleType:
		s.addDoubles(data)
	case l.width == 4 && l.unsigned:
		s.addBounds(intBounds(arrow.GetData[uint32](data)))
	case l.width == 4:
		s.addBounds(intBounds(arrow.GetData[int32](data)))
	case l.unsigned:
		least, most := intBounds(arrow.GetData[uint64](data))
		s.addBounds(least^signBit64, most^signBit64)
	default:
		s.addBounds(intBounds(arrow.GetData[int64](data)))
	}
}

func intBounds[T arrow.IntType | arrow.UintType](values []T) (least, most int64) {
	low := values[0]
	high := values[0]
	for _, v := range values {
		low = min(low, v)
		high = max(high, v)
	}
	return int64(low), int64(high)
}

// encodedBounds are bounds as the footer and the page index have them. One that is not exact is no value of the column.
type encodedBounds struct {
	least, most               []byte
	isLeastExact, isMostExact bool
}

// encode cuts strings to maxSize. It reports false if there are no bounds that readers could rely on.
func (s *statistics) encode(l *leaf, maxSize int) (encodedBounds, bool) {
	// Readers take NaN to be greater than everything, and would skip it by any maximum.
	if !s.hasBounds || s.nans > 0 {
		return encodedBounds{}, false
	}
	if l.physical == byteArrayType {
		most, ok := upperBound(s.mostText, l.text, maxSize)
		return encodedBounds{
			least:        lowerBound(s.leastText, l.text, maxSize),
			most:         most,
			isLeastExact: len(s.leastText) <= maxSize,
			isMostExact:  len(s.mostText) <= maxSize,
		}, ok
	}
	least, most := s.numberBounds(l)
	size := max(l.width, 1)
	return encodedBounds{
		least:        binary.LittleEndian.AppendUint64(nil, uint64(least))[:size],
		most:         binary.LittleEndian.AppendUint64(nil, uint64(most))[:size],
		isLeastExact: true,
		isMostExact:  true,
	}, true
}

// numberBounds returns the bits of the least and the greatest number.
func (s *statistics) numberBounds(l *leaf) (least, most int64) {
	least = s.least
	most = s.most
	// The format wants a zero minimum as -0, whose order is -1, and a zero maximum as +0.
	if l.isFloat() && least == 0 {
		least = -1
	}
	if l.isFloat() && most == -1 {
		most = 0
	}
	switch {
	case l.physical == floatType:
		return int64(floatOrder(int32(least))), int64(floatOrder(int32(most)))
	case l.physical == doubleType:
		return doubleOrder(least), doubleOrder(most)
	case l.width == 8 && l.unsigned:
		return least ^ signBit64, most ^ signBit64
	}
	return least, most
}

// lowerBound cuts a long value, between characters if it is text.
func lowerBound(value []byte, text bool, maxSize int) []byte {
	if len(value) <= maxSize {
		return value
	}
	end := maxSize
	for text && end > 0 && !utf8.RuneStart(value[end]) {
		end--
	}
	return value[:end]
}

// upperBound cuts a long value and raises its last byte or character that can be raised.
func upperBound(value []byte, text bool, maxSize int) (bound []byte, ok bool) {
	if len(value) <= maxSize {
		return value, true
	}
	for bound = bytes.Clone(lowerBound(value, text, maxSize)); len(bound) > 0; {
		if !text {
			if last := len(bound) - 1; bound[last] < 0xff {
				bound[last]++
				return bound, true
			}
			bound = bound[:len(bound)-1]
			continue
		}
		r, size := utf8.DecodeLastRune(bound)
		if bound = bound[:len(bound)-size]; r != utf8.RuneError && utf8.ValidRune(r+1) {
			return utf8.AppendRune(bound, r+1), true
		}
	}
	return nil, false
}
