package wire

import (
	"encoding/binary"
	"math/bits"
)

// The functions here decode a run of small features of one size in a tight
// loop. Each returns how many cells it took: it stops at one that needs
// Scanner.Values, or when the output is full. With orFill, an empty cell takes fill.

// shortHead is the first four bytes of a Feature of the given size that holds
// one list with one length-delimited field: tag, size-2, tag1 and size-4.
func shortHead(tag, size uint32) uint32 {
	return size*(1<<8+1<<24) + tag + tag1<<16 - 2<<8 - 4<<24
}

const maxShortFeature = 127

// Int64Run decodes features that hold one integer.
func (s *Scanner) Int64Run(cells []Cell, out []int64, orFill bool, fill int64) int {
	buf := s.Buf
	cells = cells[:min(len(cells), len(out))]
	for i, c := range cells {
		if c.Len == 0 && orFill {
			out[i] = fill
			continue
		}
		length, start := c.Len-4, int(c.Start)
		if length-1 >= 10 || start+16 > len(buf) {
			return i
		}
		w := (*[16]byte)(buf[start : start+16])
		word := binary.LittleEndian.Uint64(w[4:])
		firstEnd := uint32(bits.TrailingZeros64(^word&highBits)) / 8
		switch {
		case binary.LittleEndian.Uint32(w[:]) != shortHead(tag3, c.Len):
			return i
		case length <= 8 && firstEnd == length-1:
			out[i] = int64(joinVarintBytes(word & lowBytes[length]))
		case length == 9 && firstEnd == 8 && w[12] < 0x80:
			out[i] = int64(joinVarintBytes(word) | uint64(w[12])<<56)
		case length == 10 && firstEnd == 8 && w[12] >= 0x80 && w[13] <= 1:
			out[i] = int64(joinVarintBytes(word) | uint64(w[12]&0x7f)<<56 | uint64(w[13])<<63)
		default:
			return i
		}
	}
	return len(cells)
}

// FloatRun decodes features that hold one float, as its bits.
func (s *Scanner) FloatRun(cells []Cell, out []uint32, orFill bool, fill uint32) int {
	const size = 4 + FloatSize
	buf := s.Buf
	cells = cells[:min(len(cells), len(out))]
	for i, c := range cells {
		if c.Len != size {
			if c.Len != 0 || !orFill {
				return i
			}
			out[i] = fill
			continue
		}
		word := binary.LittleEndian.Uint64(buf[c.Start : c.Start+size])
		if uint32(word) != shortHead(tag2, size) {
			return i
		}
		out[i] = uint32(word >> 32)
	}
	return len(cells)
}

// VectorRun copies the values of features that hold size bytes of packed floats.
func (s *Scanner) VectorRun(cells []Cell, out []byte, size int) int {
	if size == 0 || size+4 > maxShortFeature {
		return 0
	}
	buf, head := s.Buf, shortHead(tag2, uint32(size+4))
	cells = cells[:min(len(cells), len(out)/size)]
	for i, c := range cells {
		if c.Len != uint32(size+4) {
			return i
		}
		feature := buf[c.Start : c.Start+c.Len]
		if binary.LittleEndian.Uint32(feature) != head {
			return i
		}
		copy(out[i*size:], feature[4:])
	}
	return len(cells)
}

// BytesRun copies features that hold one short string to data[used:], and
// stores where each one ends. It may write past the last value.
func (s *Scanner) BytesRun(cells []Cell, data []byte, used int, ends []int32, orFill bool, fill string) int {
	const stride = 16
	buf := s.Buf
	cells = cells[:min(len(cells), len(ends))]
	for i, c := range cells {
		length, start := int(c.Len)-4, int(c.Start)
		switch {
		case c.Len == 0 && orFill && used+len(fill) <= len(data):
			if fill != "" {
				used += copy(data[used:], fill)
			}
		case c.Len-4 > maxShortFeature-4 || start+4+stride > len(buf) || used+maxShortFeature > len(data):
			return i
		default:
			w := (*[4 + stride]byte)(buf[start : start+4+stride])
			if binary.LittleEndian.Uint32(w[:]) != shortHead(tag1, c.Len) {
				return i
			}
			if length <= stride {
				head := [stride]byte(w[4:])
				*(*[stride]byte)(data[used : used+stride]) = head
			} else {
				copy(data[used:], buf[start+4:start+4+length])
			}
			used += length
		}
		ends[i] = int32(used)
	}
	return len(cells)
}

// Int64ListRun decodes features that hold a few integers to out, and stores
// where each list ends, counting from base.
//
// It first joins the packed bytes of all the lists, and counts the integers of
// each. One long stretch then decodes far quicker than many short ones.
func (s *Scanner) Int64ListRun(cells []Cell, out []int64, base int64, ends []int64) int {
	const stride = 16
	buf, joined := s.Buf, s.joined[:min(len(s.joined), len(out))]
	cells = cells[:min(len(cells), len(ends))]
	taken, size, count := 0, 0, base
	for _, c := range cells {
		start, end := int(c.Start), int(c.Start+c.Len)
		// A feature has two bytes if its list is empty, and else a head of four.
		if c.Len < 2 || c.Len == 3 || c.Len > maxShortFeature {
			break
		}
		if size+maxShortFeature+readSlack > len(joined) || start+4+stride > len(buf) {
			break // a whole stride is read, and a whole feature may be written
		}
		// An empty list has only half a head. It takes the same way as the others, since a branch would mispredict.
		w := (*[4 + stride]byte)(buf[start : start+4+stride])
		headSize := min(c.Len, 4)
		if (binary.LittleEndian.Uint32(w[:])^shortHead(tag3, c.Len))&uint32(lowBytes[headSize]) != 0 || buf[end-1] >= 0x80 {
			break
		}
		length := int(c.Len - headSize)
		if length <= stride {
			low, high := binary.LittleEndian.Uint64(w[4:]), binary.LittleEndian.Uint64(w[12:])
			to := (*[stride]byte)(joined[size : size+stride])
			binary.LittleEndian.PutUint64(to[:], low)
			binary.LittleEndian.PutUint64(to[8:], high)
			mask := &keyMasks[length]
			// Each byte without its top bit ends an integer.
			count += int64(bits.OnesCount64((^low&mask[0]&highBits)>>1 | ^high&mask[1]&highBits))
		} else {
			copy(joined[size:], buf[start+4:end])
			listed, _ := countEnds(buf[start+4 : end])
			count += int64(listed)
		}
		size += length
		ends[taken] = count
		taken++
	}
	if _, err := DecodeVarints(out, joined[:size]); err != nil {
		return 0 // the general path finds the cell
	}
	return taken
}
