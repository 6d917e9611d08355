package wire

import (
	"encoding/binary"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
)

const highBits = 0x8080808080808080

// A vector loop needs this many bytes of capacity after its input, and this many integers after its output.
const readSlack, writeSlack = 16, 8

var errVarint = fmt.Errorf("%w: a packed integer is cut short or longer than 64 bits", ErrMalformed)

// MaxVarints returns the room that DecodeVarints needs.
func MaxVarints(packed []byte) int {
	if len(packed) <= 4096 {
		return len(packed) + writeSlack
	}
	n, _ := countEnds(packed)
	return n + writeSlack
}

// countEnds counts the bytes that end a varint, and reports whether a varint may be too long.
func countEnds(packed []byte) (n int, long bool) {
	for ; len(packed) >= 8; packed = packed[8:] {
		ends := ^binary.LittleEndian.Uint64(packed) & highBits
		n += int(ends >> 7 * 0x0101010101010101 >> 56)
		long = long || uint32(ends) == 0 || ends>>32 == 0
	}
	run := 0
	for _, b := range packed {
		if run++; b < 0x80 {
			n, run = n+1, 0
		}
		long = long || run >= 4
	}
	return n, long
}

// CountVarints returns how many integers DecodeVarints would find, or its error.
func CountVarints(packed []byte) (int, error) {
	n, long := countEnds(packed)
	if len(packed) > 0 && packed[len(packed)-1] >= 0x80 {
		return 0, errVarint
	}
	for long && len(packed) > 0 {
		_, size := protowire.ConsumeVarint(packed)
		if size < 0 {
			return 0, errVarint
		}
		packed = packed[size:]
	}
	return n, nil
}

// DecodeVarints decodes a packed run into out, which holds MaxVarints(packed),
// and returns the count.
func DecodeVarints(out []int64, packed []byte) (int, error) {
	// Hashes and negative numbers are all long, so their branches predict well.
	startsLong := len(packed) >= 4 && ^binary.LittleEndian.Uint32(packed)&0x80808080 == 0
	if len(packed) > 0 && packed[len(packed)-1] < 0x80 && !startsLong {
		if n, ok := decodeShortVarints(out, packed); ok {
			return n, nil
		}
	}
	n := 0
	for ; len(packed) > 0; n++ {
		v, size := protowire.ConsumeVarint(packed)
		if size < 0 {
			return 0, errVarint
		}
		out[n], packed = int64(v), packed[size:]
	}
	return n, nil
}

// decodeShortVarintsPlain does not branch on the data, which for ids of mixed length
// would mispredict on most values. The last byte must end a varint. The result
// holds only if no varint has ten bytes or more.
func decodeShortVarintsPlain(out []int64, packed []byte) (n int, ok bool) {
	var value, shift, shifts int64
	for _, b := range packed {
		more := int64(int8(b)) >> 7
		value |= int64(b&0x7f) << (shift & 63)
		out[n] = value
		n += int(more) + 1
		value &= more
		shift = (shift + 7) & more
		shifts |= shift + 1
	}
	return n, shifts < 64
}

// lowBytes[n] keeps the first n bytes of a little-endian word.
var lowBytes = [9]uint64{0, 1<<8 - 1, 1<<16 - 1, 1<<24 - 1, 1<<32 - 1, 1<<40 - 1, 1<<48 - 1, 1<<56 - 1, 1<<64 - 1}

// joinVarintBytes decodes a varint of up to eight bytes. It drops the top bit
// of each byte, and closes the gaps: between bytes, then pairs, then halves.
func joinVarintBytes(w uint64) uint64 {
	w = w&0x007f007f007f007f | w>>1&0x3f803f803f803f80
	w = w&0x00003fff00003fff | w>>2&0x0fffc0000fffc000
	return w&0x0fffffff | w>>4&0x00fffffff0000000
}
