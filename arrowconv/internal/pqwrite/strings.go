package pqwrite

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"slices"
)

const wordSize = 8

// A string's key is the string itself where that fits. The top byte tells the cases apart:
//
//	0 to 7      the length of a shorter string, which is in the other bytes
//	hashedKey   the other bytes are a hash, which proves nothing
//	more        the last byte of a string of eight
const (
	hashedKey = 8
	topByte   = 56
)

// A stringDictionary is the [dictionary] of strings.
type stringDictionary struct {
	table  keyTable[uint64]
	values []byte   // plain-encoded
	starts []uint32 // in values
	seed   maphash.Seed
}

func newStringDictionary() *stringDictionary { return &stringDictionary{seed: maphash.MakeSeed()} }

func (d *stringDictionary) count() int { return len(d.starts) }

func (d *stringDictionary) plain() []byte { return d.values }

func (d *stringDictionary) memory() int64 {
	return int64(cap(d.values) + wordSize*cap(d.table.keys) + 4*(cap(d.starts)+len(d.table.slots)))
}

func (d *stringDictionary) valueAt(index uint32) []byte {
	value, _ := nextString(d.values[d.starts[index]:])
	return value
}

// A keyBatch is the keys of some gathered strings, and where those start.
type keyBatch struct {
	keys      [probeBatch]uint64
	starts    [probeBatch]int
	hasHashes bool
}

func (d *stringDictionary) index(out []uint32, p *page) bool {
	gathered := p.body.flatten().all // with the slack after the strings
	var batch keyBatch
	for indices := range slices.Chunk(out, probeBatch) {
		size := batch.fill(gathered, len(indices), d.seed)
		hasMissed := d.table.probe(indices, batch.keys[:len(indices)])
		if batch.hasHashes {
			d.checkHashed(indices, &batch, gathered)
		}
		if (hasMissed || batch.hasHashes) && !d.lookUpMissed(indices, &batch, gathered) {
			return false
		}
		gathered = gathered[size:]
	}
	return true
}

// fill takes count strings, and returns their size.
func (b *keyBatch) fill(gathered []byte, count int, seed maphash.Seed) (size int) {
	b.hasHashes = false
	for i := range b.keys[:count] {
		next := (*[lengthSize + wordSize]byte)(gathered[size : size+lengthSize+wordSize])
		length := uint64(binary.LittleEndian.Uint32(next[:]))
		key := binary.LittleEndian.Uint64(next[lengthSize:])
		switch {
		case length < wordSize:
			key = key&(1<<(8*length)-1) | length<<topByte
		case length > wordSize || key>>topByte <= hashedKey:
			key = maphash.Bytes(seed, gathered[size+lengthSize:][:length])>>8 | hashedKey<<topByte
			b.hasHashes = true
		}
		b.keys[i] = key
		b.starts[i] = size
		size += lengthSize + int(length)
	}
	return size
}

// checkHashed marks the strings that have only their hash in common with the entry that was found.
func (d *stringDictionary) checkHashed(indices []uint32, batch *keyBatch, gathered []byte) {
	for i, index := range indices {
		if index >= missedMark || batch.keys[i]>>topByte != hashedKey {
			continue
		}
		if value, _ := nextString(gathered[batch.starts[i]:]); !bytes.Equal(value, d.valueAt(index)) {
			indices[i] = missedMark
		}
	}
}

func (d *stringDictionary) lookUpMissed(indices []uint32, batch *keyBatch, gathered []byte) (fit bool) {
	for i := range missed(indices) {
		key := batch.keys[i]
		value, _ := nextString(gathered[batch.starts[i]:])
		index, isKnown := d.table.find(key, func(index uint32) bool {
			return key>>topByte != hashedKey || bytes.Equal(value, d.valueAt(index))
		})
		indices[i] = index
		if isKnown {
			continue
		}
		size := lengthSize + len(value)
		if len(d.values)+size > maxDictionaryBytes {
			return false
		}
		d.table.add(key)
		d.starts = append(doubled(d.starts, 1), uint32(len(d.values)))
		d.values = append(doubled(d.values, size), gathered[batch.starts[i]:][:size]...)
	}
	return true
}

// bound sets the bounds of the page whose indices are in scratch. It compares each distinct value only once.
func (d *stringDictionary) bound(p *page, scratch *scratch) {
	scratch.seen = slices.Grow(scratch.seen[:0], d.count())[:d.count()]
	seen := scratch.seen
	clear(seen)
	for _, index := range scratch.indices {
		seen[index] = 1
	}
	// The indices are spent, so their memory can list the distinct ones, without a branch.
	scratch.indices = append(scratch.indices, 0)
	distinct := scratch.indices
	count := 0
	for index, isSeen := range seen {
		distinct[count] = uint32(index)
		count += int(isSeen)
	}
	var bounds stringBounds
	for _, index := range distinct[:count] {
		bounds.add(d.valueAt(index))
	}
	p.bounds = bounds.statistics()
}
