package pqwrite

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
)

// Parquet's hybrid encoding alternates repeated values with bit-packed groups of eight.
const (
	groupSize = 8
	// maxPacked is the most values that have a header of one byte and make whole blocks of 32.
	// DuckDB unpacks the rest of a run slowly once it has stopped within such a block.
	maxPacked = 60 * groupSize
	everyByte = 0x0101010101010101
	// packSlack is how far packing may write past its last byte.
	packSlack = 16
)

type unsigned interface{ uint8 | uint16 | uint32 }

// appendIndices appends dictionary indices, after their width. pack writes whole groups.
func appendIndices[T unsigned](dst []byte, indices []T, width int, pack func(out []byte, indices []T, width int)) []byte {
	dst = append(dst, byte(width))
	for len(indices) > 0 {
		start, end := findRun(indices)
		for part := range slices.Chunk(indices[:start], maxPacked) {
			dst = appendPacked(dst, part, width, pack)
		}
		if end > start {
			dst = binary.AppendUvarint(dst, uint64(end-start)<<1)
			dst = binary.LittleEndian.AppendUint32(dst, uint32(indices[start]))[:len(dst)+(width+7)/8]
		}
		indices = indices[end:]
	}
	return dst
}

// appendPacked fills a last group that is not whole with zeros.
func appendPacked[T unsigned](dst []byte, indices []T, width int, pack func([]byte, []T, int)) []byte {
	groups := (len(indices) + groupSize - 1) / groupSize
	whole := len(indices) / groupSize
	dst = binary.AppendUvarint(dst, uint64(groups)<<1|1)
	dst = slices.Grow(dst, groups*width+packSlack)
	out := dst[len(dst):cap(dst)]
	pack(out, indices[:whole*groupSize], width)
	if whole < groups {
		last := make([]T, groupSize)
		copy(last, indices[whole*groupSize:])
		pack(out[whole*width:], last, width)
	}
	return dst[:len(dst)+groups*width]
}

// findRun returns the first run of at least two groups that starts at a whole group, or len(indices) twice.
func findRun[T unsigned](indices []T) (start, end int) {
	const least = 2 * groupSize
	data := arrow.GetBytes(indices)
	groupBytes := groupSize * int(unsafe.Sizeof(T(0)))
	for ; len(data) >= 2*groupBytes; data, start = data[groupBytes:], start+groupSize {
		// In a run, all words of the two groups are equal. Comparing a few rules out nearly every start.
		first := binary.LittleEndian.Uint64(data) ^ binary.LittleEndian.Uint64(data[2*groupBytes-wordSize:])
		last := binary.LittleEndian.Uint64(data[groupBytes-wordSize:]) ^ binary.LittleEndian.Uint64(data[groupBytes:])
		if first|last != 0 {
			continue
		}
		end = start + 1
		for end < len(indices) && indices[end] == indices[start] {
			end++
		}
		if end-start >= least {
			return start, end
		}
	}
	return len(indices), len(indices)
}

// packWhole packs values at their own width, which is a copy.
func packWhole[T unsigned](out []byte, values []T, _ int) { copy(out, arrow.GetBytes(values)) }

func packIndices(out []byte, indices []uint32, width int) {
	if width > 16 {
		packBits(out, indices, width)
		return
	}
	w := uint(width)
	for at := 0; len(indices) >= groupSize; at += width {
		g := (*[groupSize]uint32)(indices)
		indices = indices[groupSize:]
		low := uint64(g[0]|g[1]<<(w&31)) | uint64(g[2]|g[3]<<(w&31))<<(2*w&63)
		high := uint64(g[4]|g[5]<<(w&31)) | uint64(g[6]|g[7]<<(w&31))<<(2*w&63)
		group := (*[16]byte)(out[at:])
		binary.LittleEndian.PutUint64(group[:], low|high<<(4*w))
		binary.LittleEndian.PutUint64(group[8:], high>>((64-4*w)&63))
	}
}

// packBits packs values of any width.
func packBits(out []byte, values []uint32, width int) {
	var pending uint64
	var filled uint
	for _, value := range values {
		pending |= uint64(value) << (filled & 63)
		binary.LittleEndian.PutUint64(out, pending)
		filled += uint(width)
		out = out[filled/8:]
		pending >>= filled & 56
		filled &= 7
	}
}
