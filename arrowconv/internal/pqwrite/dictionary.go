package pqwrite

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
)

const (
	maxDictionaryBytes = 2 << 20
	// smallInts are looked up by value, which serves labels and token ids.
	smallInts = 1 << 18
	wordSize  = 8
)

// A dictionary numbers the distinct values of a column chunk in order of first
// appearance, so its output does not depend on the random hash seed. Floats are
// keyed by their bits, which keeps -0 and every NaN as they are.
type dictionary struct {
	page    []byte // the distinct values, plain-encoded
	count   int
	indices []uint32

	maxBytes int
	starts   []uint32 // of each string in page
	slots    []slot
	spare    []slot
	hashed   int
	shift    uint
	small    []uint32 // one more than the index
	factor   uint64
	seed     maphash.Seed
}

// A slot's key is a number, a string of up to a word, or the hash of a longer one.
type slot struct {
	key    uint64
	length uint32
	number uint32 // one more than the index; 0 if the slot is free
}

// build reports whether a dictionary makes the values smaller than plainBytes.
// It decides before any page is written, so a chunk never has to fall back.
func (d *dictionary) build(s *shredder, plainBytes int) bool {
	d.reset(min(maxDictionaryBytes, plainBytes*3/4))
	d.indices = slices.Grow(d.indices[:0], s.values)[:s.values]
	out, fits := d.indices, true
	for i := 0; i < len(s.runs) && fits; i++ {
		r := s.runs[i]
		switch s.leaf.width {
		case 8:
			fits = addNumbers(d, out, arrow.GetData[uint64](r.array.data)[r.from:r.to], 8)
		case 4:
			fits = addNumbers(d, out, arrow.GetData[uint32](r.array.data)[r.from:r.to], 4)
		default:
			fits = d.addStrings(out, r.array.data, r.array.ends32[r.from:r.to+1])
		}
		out = out[r.to-r.from:]
	}
	d.clearSmall(s.leaf.width)
	return fits && len(d.page)+s.values*d.indexWidth()/8 < plainBytes*7/8
}

func (d *dictionary) indexWidth() int { return max(1, bits.Len(uint(d.count-1))) }

func (d *dictionary) reset(maxBytes int) {
	if d.small == nil {
		d.small, d.factor, d.seed = make([]uint32, smallInts), rand.Uint64()|1, maphash.MakeSeed()
	}
	d.page, d.starts, d.count, d.maxBytes, d.hashed = d.page[:0], d.starts[:0], 0, maxBytes, 0
	d.slots = d.slots[:0]
	d.resize(256)
}

func (d *dictionary) clearSmall(width int) {
	for at := 0; width > 0 && at < len(d.page); at += width {
		if low := binary.LittleEndian.Uint32(d.page[at:]); low < smallInts {
			d.small[low] = 0
		}
	}
}

func (d *dictionary) resize(size int) {
	old := d.slots
	d.slots, d.spare = slices.Grow(d.spare[:0], size)[:size], old
	clear(d.slots)
	d.shift = uint(64 - bits.TrailingZeros(uint(size)))
	for _, s := range old {
		if s.number != 0 {
			at := d.home(s.key)
			for d.slots[at].number != 0 {
				at = (at + 1) & (size - 1)
			}
			d.slots[at] = s
		}
	}
}

func (d *dictionary) home(key uint64) int {
	high, low := bits.Mul64(key, d.factor)
	return int((high ^ low) * 0x9e3779b97f4a7c15 >> (d.shift & 63))
}

// claim fills a free slot with the value just appended to the page, and returns its number.
func (d *dictionary) claim(at int, key uint64, length int) uint32 {
	d.count++
	d.slots[at] = slot{key, uint32(length), uint32(d.count)}
	// Small tables are kept sparser: there a probe costs more than a cache miss.
	if d.hashed++; d.hashed*2 > len(d.slots) || d.hashed*8 > len(d.slots) && len(d.slots) < 1<<14 {
		d.resize(4 * len(d.slots))
	}
	return uint32(d.count)
}

func addNumbers[T uint32 | uint64](d *dictionary, out []uint32, values []T, width int) bool {
	small := (*[smallInts]uint32)(d.small)
	out = out[:len(values)]
	for i, value := range values {
		var number uint32
		at, key := -1, uint64(value)
		if key < smallInts {
			number = small[key]
		} else {
			for at = d.home(key); d.slots[at].key != key && d.slots[at].number != 0; {
				at = (at + 1) & (len(d.slots) - 1)
			}
			number = d.slots[at].number
		}
		if number == 0 {
			if len(d.page)+width > d.maxBytes {
				return false
			}
			d.page = binary.LittleEndian.AppendUint64(d.page, key)[:len(d.page)+width]
			if at >= 0 {
				number = d.claim(at, key, 0)
			} else {
				d.count++
				number, small[key] = uint32(d.count), uint32(d.count)
			}
		}
		out[i] = number - 1
	}
	return true
}

var lowBytes = [wordSize + 1]uint64{0, 1<<8 - 1, 1<<16 - 1, 1<<24 - 1, 1<<32 - 1, 1<<40 - 1, 1<<48 - 1, 1<<56 - 1, 1<<64 - 1}

func (d *dictionary) addStrings(out []uint32, data []byte, offsets []int32) bool {
	start := int(offsets[0])
	out = out[:len(offsets)-1]
	for i, offset := range offsets[1:] {
		length := int(offset) - start
		var key uint64
		if uint(length) <= wordSize && start+wordSize <= len(data) {
			key = binary.LittleEndian.Uint64(data[start:]) & lowBytes[length]
		} else {
			key = d.keyOf(data[start:offset])
		}
		at := d.home(key)
		s := &d.slots[at]
		for s.number != 0 && (s.key != key || s.length != uint32(length) ||
			length > wordSize && !bytes.Equal(d.page[d.starts[s.number-1]:][:length], data[start:offset])) {
			at = (at + 1) & (len(d.slots) - 1)
			s = &d.slots[at]
		}
		number := s.number
		if number == 0 {
			if len(d.page)+4+length > d.maxBytes {
				return false
			}
			d.starts = append(d.starts, uint32(len(d.page)+4))
			d.page = append(binary.LittleEndian.AppendUint32(d.page, uint32(length)), data[start:offset]...)
			number = d.claim(at, key, length)
		}
		out[i], start = number-1, int(offset)
	}
	return true
}

func (d *dictionary) keyOf(value []byte) uint64 {
	if len(value) > wordSize {
		return maphash.Bytes(d.seed, value)
	}
	var word [wordSize]byte
	copy(word[:], value)
	return binary.LittleEndian.Uint64(word[:])
}
