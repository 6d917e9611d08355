package pqwrite

import (
	"encoding/binary"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
)

// doubleOrder is floatOrder for 64 bits.
func doubleOrder(bits int64) int64 { return bits ^ int64(uint64(bits>>63)>>1) }

func (s *statistics) addDoubles(data []byte) {
	const infinity = 0x7ff0000000000000
	least := int64(math.MaxInt64)
	most := int64(math.MinInt64)
	for _, bits := range arrow.GetData[int64](data) {
		least = min(least, doubleOrder(bits))
		most = max(most, doubleOrder(bits))
	}
	s.addBounds(least, most)
	if most > infinity || least < -infinity-1 {
		s.nans += countNaNs(arrow.GetData[float64](data))
	}
}

func countNaNs[T float32 | float64](values []T) (count int64) {
	for _, value := range values {
		if math.IsNaN(float64(value)) {
			count++
		}
	}
	return count
}

// floatOrder maps a float's bits to an integer of the same order, with NaNs outside the infinities. It is its own inverse.
func floatOrder(bits int32) int32 { return bits ^ int32(uint32(bits>>31)>>1) }

const infinityBits = 0x7f800000

func (s *statistics) addFloats(data []byte) {
	const stride = 64
	for len(data) > 0 {
		if s.hasBounds && s.nans == 0 {
			data = data[floatsWithin(data, int32(s.least), int32(s.most)):]
		}
		block := data[:min(len(data), stride)]
		for _, bits := range arrow.GetData[int32](block) {
			s.addBounds(int64(floatOrder(bits)), int64(floatOrder(bits)))
		}
		if s.most > infinityBits || s.least < -infinityBits-1 {
			s.nans += countNaNs(arrow.GetData[float32](data))
			return // no bounds are written beside a NaN
		}
		data = data[len(block):]
	}
}

// floatsWithinPlain returns how many leading bytes are surely floats within the
// bounds, testing two at a time. It tests magnitudes: against the nearer bound
// if the bounds enclose zero, and otherwise against both, along with the sign.
//
// With the bounds -2 and 5 it stops at a 3 too. The caller looks at those bytes one by one.
func floatsWithinPlain(data []byte, least, most int32) int {
	const (
		signs = 0x8000000080000000 // of the two floats in a word
		both  = 0x100000001        // copies a factor to both halves of a word
	)
	var low, high uint32 // magnitudes
	var flip uint64      // clears the signs, if they are as they should be
	hasOneSign := least >= 0 || most < 0
	switch {
	case least >= 0:
		low = uint32(least)
		high = uint32(most)
	case most < 0:
		low = uint32(^most)
		high = uint32(^least)
		flip = signs
	default:
		high = min(uint32(^least), uint32(most))
	}
	// Adding these carries into the sign bit when a magnitude is above high, or at least low.
	above := uint64(math.MaxInt32-high) * both
	reaches := uint64(1<<31-low) * both
	at := 0
	for ; at+32 <= len(data); at += 32 {
		words := (*[32]byte)(data[at:])
		a := binary.LittleEndian.Uint64(words[:]) ^ flip
		b := binary.LittleEndian.Uint64(words[8:]) ^ flip
		c := binary.LittleEndian.Uint64(words[16:]) ^ flip
		d := binary.LittleEndian.Uint64(words[24:]) ^ flip
		outside := (a&^signs + above) | (b&^signs + above) | (c&^signs + above) | (d&^signs + above)
		if hasOneSign {
			outside |= a | b | c | d | ^((a + reaches) & (b + reaches) & (c + reaches) & (d + reaches))
		}
		if outside&signs != 0 {
			break
		}
	}
	return at
}
