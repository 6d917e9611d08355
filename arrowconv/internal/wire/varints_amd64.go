package wire

import (
	"math/bits"

	"golang.org/x/sys/cpu"
)

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI2

// The vector loop takes eight bytes at a time. A window is those bytes, after the carry: up to three
// bytes of a varint that has begun before them. Its key is carry<<8, plus a bit for each of the eight that ends a varint.
const (
	maxCarry   = 3
	windowKeys = (maxCarry + 1) << 8
	tooLong    = 0xff
)

// windows says how to decode each window.
var windows struct {
	// shuffles put the bytes of each varint that ends in it into a lane of four. An index of 0x80 gives a zero.
	shuffles [windowKeys][32]byte
	// carries have that of the next window, or tooLong if a varint has more than four bytes.
	carries [windowKeys]byte
}

func init() {
	for key := range windowKeys {
		carry, ends := key>>8, uint8(key)
		shuffle := &windows.shuffles[key]
		for i := range shuffle {
			shuffle[i] = 0x80
		}
		windows.carries[key] = byte(bits.LeadingZeros8(ends))
		lane, size := 0, 0
		for at := range carry + 8 {
			shuffle[4*lane+size] = byte(at)
			size++
			if at >= carry && ends>>(at-carry)&1 != 0 {
				lane, size = lane+1, 0
			}
			if size > maxCarry {
				windows.carries[key] = tooLong
				break
			}
		}
	}
}

// decodeShortVarints is [decodeShortVarintsPlain], with a vector loop for those of up to four bytes, such as token ids.
func decodeShortVarints(out []int64, packed []byte) (n int, ok bool) {
	if hasAVX2 && cap(packed)-len(packed) >= readSlack {
		if n := decodeWindows(out, packed, &windows.shuffles, &windows.carries); n >= 0 {
			return n, true
		}
	}
	return decodeShortVarintsPlain(out, packed)
}

// decodeWindows returns the count, or -1 if a varint is too long or out lacks writeSlack. It reads up to readSlack bytes past the end.
//
//go:noescape
func decodeWindows(out []int64, packed []byte, shuffles *[windowKeys][32]byte, carries *[windowKeys]byte) int
