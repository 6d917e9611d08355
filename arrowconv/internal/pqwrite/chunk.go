package pqwrite

import (
	"fmt"
	"math/bits"
)

// inlinePageBytes is the size up to which a page is not worth a task of its own.
const inlinePageBytes = 64 << 10

// A chunk is one leaf's part of a row group. Only its strand touches it, but for its last three fields.
type chunk struct {
	writer *Writer
	group  *rowGroup
	leaf   *leaf

	// The page in the making.
	counts   pageCounts
	rep, def levelEncoder
	values   body
	// If the leaf's levels are constant, these are those of the last page, and its rows. The next mostly has as many.
	lastLevels []byte
	lastRows   int

	dictionary chunkDictionary
	hasPage    bool
	// splitsRows is set if a page starts within a row, which a page index cannot describe.
	splitsRows bool

	// The pool's lock guards these.
	pages      []*page // not yet written, in the order of the file
	stored     int64   // the size of its finished pages, written or not
	isComplete bool    // no more will come
}

func newChunk(w *Writer, g *rowGroup, l *leaf) *chunk {
	return &chunk{
		writer: w,
		group:  g,
		leaf:   l,
		rep:    levelEncoder{width: bits.Len8(l.maxRep)},
		def:    levelEncoder{width: bits.Len8(l.maxDef)},
		values: body{own: buffer{allocator: w.allocator}},
	}
}

// add appends rows to the page in the making.
func (c *chunk) add(pieces []piece, scratch *scratch) error {
	s := &scratch.shredder
	if err := s.shred(c.leaf, pieces); err != nil {
		return err
	}
	for i := range pieces {
		c.counts.rows += pieces[i].rows()
	}
	runs := s.runs
	from := 0
	for _, cut := range s.cutsInRows(c.writer.limits.pageEntries) {
		head, rest := splitRuns(runs, s.valuesIn(from, cut))
		if err := c.addEntries(s, from, cut, head); err != nil {
			return err
		}
		c.splitsRows = true
		c.endPage(false, scratch)
		runs = rest
		from = cut
	}
	return c.addEntries(s, from, s.entries, runs)
}

// addEntries appends some of the shredder's entries, whose values are runs.
func (c *chunk) addEntries(s *shredder, from, to int, runs []run) error {
	c.counts.entries += to - from
	c.counts.values += s.valuesIn(from, to)
	if c.leaf.constant == nil {
		c.rep.add(s.rep[from:to])
	}
	if s.values == s.entries {
		c.def.repeat(c.leaf.maxDef, to-from)
	} else {
		c.def.add(s.def[from:to])
	}
	return c.leaf.gather(&c.values, runs, c.writer.limits.loanBytes)
}

// hasFullPage is asked where a segment ends. Pages of few rows let a filter
// skip more, but are not worth their header if they hold next to nothing.
func (c *chunk) hasFullPage() bool {
	limits := &c.writer.limits
	size := c.values.size() + len(c.rep.out) + len(c.def.out)
	return size >= limits.pageBytes || c.counts.entries >= limits.pageEntries ||
		int64(c.counts.rows) >= limits.segmentRows && size >= limits.leastPageBytes
}

// endPage does the part of a page's encoding that depends on the pages before it.
func (c *chunk) endPage(isEarly bool, scratch *scratch) {
	p := &page{pageCounts: c.counts, isFirst: !c.hasPage, levels: c.takeLevels(), body: c.values}
	c.hasPage = true
	c.counts = pageCounts{}
	copied := p.body.own.used
	c.values = body{own: buffer{allocator: c.writer.allocator, expected: min(copied+copied/8, 4<<20)}}
	c.applyDictionary(p, isEarly, scratch)
	c.enqueue(p)
	c.complete(p, scratch)
}

// takeLevels returns the levels of the page in the making, which other pages may share.
func (c *chunk) takeLevels() []byte {
	def := c.def.finish()
	if c.leaf.constant == nil {
		return c.leaf.joinLevels(c.rep.finish(), def)
	}
	if c.counts.rows != c.lastRows {
		c.lastRows = c.counts.rows
		c.lastLevels = c.leaf.joinLevels(c.leaf.constant.encodeRepetition(c.lastRows), def)
	}
	return c.lastLevels
}

// enqueue gives a page its place in the file.
func (c *chunk) enqueue(p *page) {
	c.writer.pool.Lock()
	defer c.writer.pool.Unlock()
	c.pages = append(c.pages, p)
}

// complete sees to the rest of a page's encoding: on any worker if it is large, so that one heavy column can use them all.
func (c *chunk) complete(p *page, own *scratch) {
	w := c.writer
	task := func(scratch *scratch) {
		var size footprint
		w.pool.Unlocked(func() {
			c.encode(p, scratch)
			size = c.footprintOf(p)
		})
		p.isFinished = true
		w.footprint.add(size)
		c.stored += p.storedSize()
		c.group.stored += p.storedSize()
		w.unwritten += p.storedSize()
	}
	w.pool.Lock()
	defer w.pool.Unlock()
	if p.body.size() <= inlinePageBytes {
		task(own)
	} else {
		w.submit(task)
	}
}

func (c *chunk) encode(p *page, scratch *scratch) {
	if c.writer.err() != nil {
		return
	}
	if err := p.encode(c.leaf, c.writer.compression, scratch); err != nil {
		c.writer.fail(fmt.Errorf("column %q: %w", c.leaf.name, err))
	}
}

// finish follows the last row.
func (c *chunk) finish(scratch *scratch) {
	if c.counts.entries > 0 && c.writer.err() == nil {
		c.endPage(false, scratch)
	}
	c.values.free()
	c.rep.out = nil
	c.def.out = nil
	c.lastLevels = nil
	c.closeDictionary(scratch)
	c.writer.pool.Lock()
	defer c.writer.pool.Unlock()
	c.isComplete = true
}
