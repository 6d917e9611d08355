package pqwrite

import (
	"bytes"
	"fmt"

	"github.com/apache/arrow-go/v18/parquet"
)

// A job encodes a column chunk, or some rows of a chunk that has no dictionary.
type job struct {
	leaf          *leaf
	pieces        []piece
	tryDictionary bool
	pageBytes     int

	done       chan struct{}
	err        error
	pages      []page
	entries    int64
	statistics statistics
}

// An encoder does one job at a time, and keeps its scratch memory between them.
type encoder struct {
	shredder
	dictionary dictionary
	pager      *pager
	body       []byte
	pageRuns   []run
}

func (e *encoder) encode(j *job) error {
	if err := e.shred(j.leaf, j.pieces); err != nil {
		return fmt.Errorf("column %q: %w", j.leaf.name, err)
	}
	j.entries, j.statistics.nulls = int64(e.entries), int64(e.entries-e.values)
	c := cursor{runs: e.runs}
	if j.tryDictionary && e.values > 0 && e.dictionary.build(&e.shredder, j.leaf.plainBytes(e.runs)) {
		c.indices, c.indexWidth = e.dictionary.indices, e.dictionary.indexWidth()
		j.statistics.addDictionary(j.leaf, &e.dictionary)
		if err := e.pager.addDictionaryPage(j, e.dictionary.page, e.dictionary.count()); err != nil {
			return err
		}
	}
	for c.entry < e.entries {
		if err := e.encodePage(j, &c, e.pageEnd(&c, j.pageBytes)); err != nil {
			return fmt.Errorf("column %q: %w", j.leaf.name, err)
		}
	}
	return nil
}

// A cursor is what is left of a job: the entries from entry on, and their values.
type cursor struct {
	entry      int
	runs       []run
	indices    []uint32
	indexWidth int // 0 without a dictionary
}

// pageEnd returns the entry at which the next page ends. Pages end between
// rows, except within a row that is many times a page.
func (e *encoder) pageEnd(c *cursor, pageBytes int) int {
	end := e.entriesThatFit(c, pageBytes)
	if end == e.entries || len(e.rep) == 0 {
		return end
	}
	if lastRow := bytes.LastIndexByte(e.rep[c.entry:end+1], 0); lastRow > 0 {
		return c.entry + lastRow
	}
	const longestWholeRow = 16
	end = e.entriesThatFit(c, min(longestWholeRow*pageBytes, 1<<30))
	if nextRow := bytes.IndexByte(e.rep[c.entry+1:end], 0); nextRow >= 0 {
		return c.entry + 1 + nextRow
	}
	return end
}

func (e *encoder) entriesThatFit(c *cursor, size int) int {
	values := size * 8 / max(c.indexWidth, 1)
	if c.indexWidth == 0 {
		values = e.leaf.plainFit(c.runs, size)
	}
	// A level takes less than a byte.
	end := min(e.entries, c.entry+size)
	if e.values == e.entries {
		return min(end, c.entry+values)
	}
	// Each step takes as many entries as values are still wanted, so it cannot overshoot.
	at := c.entry
	for values > 0 && at < end {
		next := min(end, at+values)
		at, values = next, values-e.valuesIn(at, next)
	}
	for at < end && e.def[at] != e.leaf.maxDef {
		at++
	}
	return at
}

func (e *encoder) valuesIn(from, to int) int {
	if e.values == e.entries {
		return to - from
	}
	return bytes.Count(e.def[from:to], []byte{e.leaf.maxDef})
}

func (e *encoder) encodePage(j *job, c *cursor, end int) error {
	l, values := e.leaf, e.valuesIn(c.entry, end)
	e.body = e.body[:0]
	if l.maxRep > 0 {
		e.body = appendLevels(e.body, e.rep[c.entry:end], l.maxRep)
	}
	if l.maxDef > 0 {
		e.body = appendLevels(e.body, e.def[c.entry:end], l.maxDef)
	}
	entries := end - c.entry
	if c.entry = end; c.indexWidth > 0 {
		e.body, c.indices = appendIndices(e.body, c.indices[:values], c.indexWidth), c.indices[values:]
		return e.pager.addDataPage(j, e.body, entries, parquet.Encodings.RLEDict)
	}
	e.pageRuns, c.runs = cutRuns(e.pageRuns[:0], c.runs, values)
	for _, r := range e.pageRuns {
		j.statistics.addRun(l, r)
	}
	if e.pager.canStore(l, e.pageRuns, values) {
		return e.pager.addStoredPage(j, e.body, e.pageRuns, entries)
	}
	e.body = l.appendPlain(e.body, e.pageRuns)
	return e.pager.addDataPage(j, e.body, entries, parquet.Encodings.Plain)
}

// trim lets go of the batches, and of scratch memory that one outsized job needed.
func (e *encoder) trim() {
	const most = 16 << 20
	clear(e.runs)
	clear(e.pageRuns[:cap(e.pageRuns)])
	if cap(e.rep)+cap(e.def)+cap(e.body)+cap(e.pager.standIn)+4*cap(e.dictionary.indices)+24*cap(e.runs) > most {
		e.shredder, e.body, e.pageRuns, e.dictionary.indices, e.pager.standIn = shredder{}, nil, nil, nil, nil
	}
}
