package pqwrite

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
)

// DELTA_BINARY_PACKED stores the differences between neighbours, in blocks. A
// block has its least difference, and then each miniblock packs the excess over
// that at its own width. So sorted integers take a bit or two, and dense ones
// little more than their range needs.
const (
	deltaBlockSize = 128
	miniblocks     = 4
	miniblockSize  = deltaBlockSize / miniblocks
)

// suitsDeltas reports whether a page has integers so close together that no
// difference overflows. The format lets them wrap, but not every reader does.
func (l *leaf) suitsDeltas(p *page) bool {
	if !p.bounds.hasBounds || l.physical != int32Type && l.physical != int64Type {
		return false
	}
	least, most := p.bounds.numberBounds(l)
	span := uint64(most - least)
	if l.width == 4 {
		return span < 1<<30 && int32(least) <= int32(most)
	}
	return span < 1<<(maxPackedWidth-1) && least <= most // an unsigned range may cross the sign bit
}

// looksSorted reports whether a page's integers start with the least and end with the greatest, or the reverse.
func (l *leaf) looksSorted(p *page) bool {
	plain := p.body.bytes()
	var ends statistics
	ends.addNumbers(l, plain[:l.width])
	ends.addNumbers(l, plain[len(plain)-l.width:])
	return ends.least == p.bounds.least && ends.most == p.bounds.most
}

// estimateDeltas returns about the size of a page's integers as differences, going by the first few.
func (l *leaf) estimateDeltas(p *page) int {
	sampled := min(p.values, 32*deltaBlockSize)
	size := len(l.appendDeltas(nil, p.body.bytes()[:sampled*l.width]))
	return size * p.values / sampled
}

// appendDeltas encodes plain integers, at least one.
func (l *leaf) appendDeltas(dst, plain []byte) []byte {
	if l.width == 4 {
		return appendDeltasOf(dst, arrow.GetData[int32](plain))
	}
	return appendDeltasOf(dst, arrow.GetData[int64](plain))
}

func appendDeltasOf[T int32 | int64](dst []byte, values []T) []byte {
	dst = binary.AppendUvarint(dst, deltaBlockSize)
	dst = binary.AppendUvarint(dst, miniblocks)
	dst = binary.AppendUvarint(dst, uint64(len(values)))
	previous := int64(values[0])
	dst = binary.AppendVarint(dst, previous)

	var deltas [deltaBlockSize]int64
	for block := range slices.Chunk(values[1:], deltaBlockSize) {
		least := int64(math.MaxInt64)
		for i, value := range block {
			delta := int64(value) - previous
			deltas[i] = delta
			least = min(least, delta)
			previous = int64(value)
		}
		dst = appendDeltaBlock(dst, deltas[:len(block)], least)
	}
	return dst
}

func appendDeltaBlock(dst []byte, deltas []int64, least int64) []byte {
	dst = binary.AppendVarint(dst, least)
	widthAt := len(dst)
	dst = append(dst, make([]byte, miniblocks)...)
	for part := range slices.Chunk(deltas, miniblockSize) {
		var excess [miniblockSize]uint64 // a last miniblock is filled with zeros
		var usedBits uint64
		for i, delta := range part {
			excess[i] = uint64(delta - least)
			usedBits |= excess[i]
		}
		width := bits.Len64(usedBits)
		dst[widthAt] = byte(width)
		widthAt++
		if size := miniblockSize * width / 8; size > 0 {
			dst = slices.Grow(dst, size+packSlack)
			packBits(dst[len(dst):cap(dst)], excess[:], width)
			dst = dst[:len(dst)+size]
		}
	}
	return dst
}
