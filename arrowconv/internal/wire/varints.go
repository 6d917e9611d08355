package wire

import (
	"encoding/binary"
	"fmt"
	"math/bits"

	"google.golang.org/protobuf/encoding/protowire"
)

const highBits = 0x8080808080808080

var errVarint = fmt.Errorf("%w: a packed integer is cut short or longer than 64 bits", ErrMalformed)

// MaxVarints returns the room that DecodeVarints needs.
func MaxVarints(packed []byte) int {
	if len(packed) <= 4096 {
		return len(packed)
	}
	n, _ := countEnds(packed)
	return n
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
	n, pos := 0, 0
	for pos < len(packed) {
		if cap(packed)-pos >= varintWindow+8 {
			window := (*[varintWindow + 8]byte)(packed[pos : pos+varintWindow+8])
			count, size := decodeWindow(out[n:], window, min(len(packed)-pos, varintWindow))
			if n, pos = n+count, pos+size; count > 0 {
				continue
			}
		}
		v, size := protowire.ConsumeVarint(packed[pos:])
		if size < 0 {
			return 0, errVarint
		}
		out[n] = int64(v)
		n, pos = n+1, pos+size
	}
	return n, nil
}

const varintWindow = 64

// decodeWindow decodes the varints that end in window[:limit], up to the first
// malformed one. It finds all their ends first: a byte loop would mispredict a
// branch on most values, since their lengths vary.
func decodeWindow(out []int64, window *[varintWindow + 8]byte, limit int) (count, size int) {
	var ends uint64
	for i := 0; i < limit; i += 8 {
		word := ^binary.LittleEndian.Uint64(window[i&(varintWindow-1):]) & highBits
		ends |= word * 0x0002040810204081 >> 56 << (i & 63)
	}
	ends &= 1<<uint(limit) - 1
	for ; ends != 0; ends &= ends - 1 {
		end := bits.TrailingZeros64(ends) + 1
		word := binary.LittleEndian.Uint64(window[size&(varintWindow-1):])
		switch length := end - size; {
		case length <= 4:
			word &= lowBytes[length&7]
			word = word&0x7f | word>>1&0x3f80 | word>>2&0x1fc000 | word>>3&0xfe00000
		case length <= 8:
			word = squeeze(word & lowBytes[length])
		case length == 9:
			word = squeeze(word) | uint64(window[end-1])<<56
		case length == 10 && window[end-1] <= 1:
			word = squeeze(word) | uint64(window[end-2]&0x7f)<<56 | uint64(window[end-1])<<63
		default:
			return count, size
		}
		out[count] = int64(word)
		count, size = count+1, end
	}
	return count, size
}

var lowBytes = [9]uint64{0, 1<<8 - 1, 1<<16 - 1, 1<<24 - 1, 1<<32 - 1, 1<<40 - 1, 1<<48 - 1, 1<<56 - 1, 1<<64 - 1}

// squeeze joins the low seven bits of each byte.
func squeeze(w uint64) uint64 {
	w = w&0x007f007f007f007f | w>>1&0x3f803f803f803f80
	w = w&0x00003fff00003fff | w>>2&0x0fffc0000fffc000
	return w&0x0fffffff | w>>4&0x00fffffff0000000
}
