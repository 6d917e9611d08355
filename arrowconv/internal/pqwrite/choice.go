package pqwrite

import (
	"math/bits"
	"slices"
)

// blobSize is the mean size from which strings are not worth hashing.
const blobSize = 1024

// A chunkDictionary is what a chunk knows of its dictionary. The chunk's first
// pages use it for as long as it pays, and after that none does.
type chunkDictionary struct {
	table    dictionary // nil unless one is being built
	isFull   bool       // it has every possible value; see narrow.go
	isClosed bool
	// page holds the dictionary's place in the file, once a data page needs it.
	page *page
	// count values, of size bytes, are what the pages so far refer to.
	count, size int
	charged     int64
	// measured is what the open dictionary would have stored at the last Measure.
	measured int64
}

// applyDictionary turns a page's values into indices, unless the chunk is better off without.
func (c *chunk) applyDictionary(p *page, isEarly bool, scratch *scratch) {
	d := &c.dictionary
	isFirst := d.page == nil && !d.isClosed
	if isFirst && c.leaf.suitsFullDictionary(p.values) {
		d.isFull = true
		c.writeDictionary(c.leaf.fullDictionary(), c.leaf.possibleValues(), scratch)
		d.isClosed = true
	}
	if d.isFull {
		p.form = narrowForm
		return
	}
	if c.leaf.isNarrow() {
		c.leaf.widen(&p.body)
	}
	if isFirst && c.leaf.suitsDictionary(p) {
		d.table = newDictionary(c.leaf)
	}
	if d.table == nil || p.values == 0 || !c.indexPage(p, isEarly, scratch) {
		c.closeDictionary(scratch)
	}
}

// suitsDictionary leaves out what seldom repeats: blobs, and the floats of vectors.
func (l *leaf) suitsDictionary(first *page) bool {
	if l.physical == byteArrayType {
		return first.body.size() < blobSize*first.values
	}
	return l.physical != booleanType && (!l.isFloat() || l.maxRep == 0)
}

// indexPage reports whether the page now has indices. If not, the dictionary must be closed.
func (c *chunk) indexPage(p *page, isEarly bool, scratch *scratch) bool {
	d := &c.dictionary
	if c.leaf.width > 0 {
		p.findBounds(c.leaf)
	}
	scratch.indices = slices.Grow(scratch.indices[:0], p.values)[:p.values]
	if !d.table.index(scratch.indices, p) {
		return false
	}
	width := max(1, bits.Len(uint(d.table.count()-1)))
	scratch.encoded = appendIndices(scratch.encoded[:0], scratch.indices, width, packIndices)
	if !c.dictionaryPays(p, len(scratch.encoded), isEarly) {
		return false
	}

	if texts, isText := d.table.(*stringDictionary); isText {
		texts.bound(p, scratch)
	}
	p.body.replace(scratch.encoded)
	p.form = indexForm
	c.placeDictionary()
	d.count = d.table.count()
	d.size = len(d.table.plain())
	c.chargeDictionary(d.table.memory())
	return true
}

// dictionaryPays decides for a page whose indices take indexBytes.
//
// Early in a row group it is enough that values repeat at all, since the pages
// to come will share the entries. Later, a page must pay for those that it adds.
func (c *chunk) dictionaryPays(p *page, indexBytes int, isEarly bool) bool {
	d := &c.dictionary
	addedCount := d.table.count() - d.count
	addedBytes := len(d.table.plain()) - d.size
	savesAnEighth := addedBytes+indexBytes < p.body.size()-p.body.size()/8
	hasRepeats := addedCount < p.values-p.values/50 // over 2% of the values
	return savesAnEighth || isEarly && hasRepeats
}

func (c *chunk) chargeDictionary(memory int64) {
	c.writer.pool.Charge(memory - c.dictionary.charged)
	c.dictionary.charged = memory
}

// closeDictionary makes the dictionary's page, if any page uses it.
func (c *chunk) closeDictionary(scratch *scratch) {
	d := &c.dictionary
	if d.table != nil && d.page != nil {
		plain, count := c.leaf.withPlainZero(d.table.plain()[:d.size], d.count)
		c.writeDictionary(plain, count, scratch)
	}
	c.chargeDictionary(0)
	d.table = nil
	d.size = 0
	d.measured = 0
	d.isClosed = true
}

// placeDictionary puts the dictionary's page before the first data page. The output waits there until it is closed.
func (c *chunk) placeDictionary() {
	if c.dictionary.page == nil {
		c.dictionary.page = &page{form: dictionaryForm}
		c.enqueue(c.dictionary.page)
	}
}

func (c *chunk) writeDictionary(plain []byte, count int, scratch *scratch) {
	d := &c.dictionary
	c.placeDictionary()
	d.page.entries = count
	d.page.body = bodyOf(c.writer.allocator, plain)
	c.complete(d.page, scratch)
}

// withPlainZero adds +0 to a dictionary of floats that has only -0. Without it Spark skips the chunk for x = 0.
func (l *leaf) withPlainZero(plain []byte, count int) ([]byte, int) {
	if !l.isFloat() {
		return plain, count
	}
	zero := make([]byte, l.width)
	negativeZero := append(make([]byte, l.width-1), 0x80)
	var hasZero, hasNegativeZero bool
	for value := range slices.Chunk(plain, l.width) {
		hasZero = hasZero || slices.Equal(value, zero)
		hasNegativeZero = hasNegativeZero || slices.Equal(value, negativeZero)
	}
	if hasNegativeZero && !hasZero {
		return append(plain, zero...), count + 1
	}
	return plain, count
}
