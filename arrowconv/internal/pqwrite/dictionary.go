package pqwrite

import (
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
)

const (
	maxDictionaryBytes = 2 << 20
	// maxSmallInt bounds the integers that are looked up by value, which serves labels and token ids.
	maxSmallInt = 1 << 18
)

// A dictionary numbers the distinct values of a column chunk in order of first
// appearance, so its output does not depend on the random hash seed.
type dictionary interface {
	// index sets out to the numbers of a page's values, and reports whether all fit.
	index(out []uint32, p *page) bool
	count() int
	// plain returns the distinct values, plain-encoded.
	plain() []byte
	memory() int64
}

func newDictionary(l *leaf) dictionary {
	switch l.width {
	case 4:
		return &numberDictionary[uint32]{boundsAreValues: !l.isFloat()}
	case 8:
		return &numberDictionary[uint64]{boundsAreValues: !l.isFloat() && !l.unsigned}
	}
	return newStringDictionary()
}

// A numberDictionary keys floats by their bits, which keeps -0 and every NaN as they are.
type numberDictionary[T uint32 | uint64] struct {
	table keyTable[T]
	// boundsAreValues is false for the types whose [statistics] are in another order.
	boundsAreValues bool
	// small stands in for the table's slots while a page has only small integers. It has
	// an index plus one at each of the first inSmall keys that it reaches, and 0 elsewhere.
	small   []uint32
	inSmall int
}

func (d *numberDictionary[T]) count() int { return len(d.table.keys) }

func (d *numberDictionary[T]) plain() []byte { return arrow.GetBytes(d.table.keys) }

func (d *numberDictionary[T]) memory() int64 {
	return int64(2*len(d.plain()) + 4*(len(d.table.slots)+len(d.small)))
}

func (d *numberDictionary[T]) index(out []uint32, p *page) bool {
	// The table of small integers is to be no larger than a few pages.
	smallLimit := int64(max(len(d.small), min(maxSmallInt, 8*p.values)))
	indexBatch := d.indexHashed
	if d.boundsAreValues && p.bounds.least >= 0 && p.bounds.most < smallLimit {
		d.updateSmall(int(p.bounds.most))
		indexBatch = d.indexSmall
	}
	for part := range p.body.parts() {
		for batch := range slices.Chunk(arrow.GetData[T](part), probeBatch) {
			indexBatch(out[:len(batch)], batch)
			if len(d.plain()) > maxDictionaryBytes {
				return false
			}
			out = out[len(batch):]
		}
	}
	return true
}

func (d *numberDictionary[T]) updateSmall(most int) {
	if most >= len(d.small) {
		d.small = make([]uint32, 1<<bits.Len(uint(most)))
		d.inSmall = 0
	}
	for index := d.inSmall; index < d.count(); index++ {
		if value := d.table.keys[index]; uint64(value) < uint64(len(d.small)) {
			d.small[value] = uint32(index + 1)
		}
	}
}

func (d *numberDictionary[T]) indexSmall(out []uint32, values []T) {
	for i := lookUpSmall(d.small, out, values); i < len(values); i += lookUpSmall(d.small, out[i:], values[i:]) {
		d.table.add(values[i])
		d.small[values[i]] = uint32(d.count())
	}
	d.inSmall = d.count()
}

// lookUpSmall takes values for as long as they are known, and returns how many.
// It is not inlined, so that its loop keeps to registers.
//
//go:noinline
func lookUpSmall[T uint32 | uint64](small, out []uint32, values []T) int {
	out = out[:len(values)]
	for i, value := range values {
		slot := small[value]
		if slot == 0 {
			return i
		}
		out[i] = slot - 1
	}
	return len(values)
}

func (d *numberDictionary[T]) indexHashed(out []uint32, values []T) {
	if !d.table.probe(out, values) {
		return
	}
	for i := range missed(out) {
		index, isKnown := d.table.find(values[i], nil)
		if !isKnown {
			d.table.add(values[i])
		}
		out[i] = index
	}
}
