package pqwrite

import (
	"sort"

	"github.com/apache/arrow-go/v18/arrow"
)

// limits say where segments, pages and row groups end. Their bytes are those of
// the values that are present, as they are before any encoding.
type limits struct {
	// A segment ends with the row that reaches either of these.
	segmentBytes int64
	segmentRows  int64
	// A page ends with the segment in which it reaches pageBytes, or else segmentRows and leastPageBytes.
	pageBytes, leastPageBytes int
	// pageEntries also ends a page, and is the only limit that can do so within a row.
	pageEntries int
	// A row group ends with the segment in which it reaches either of these.
	groupBytes, groupRows int64
	// loanBytes is the mean size from which a page borrows blobs or runs of numbers. It changes no byte of the file.
	loanBytes int
}

// limitsFor gives a wide schema longer segments, so that the work per column
// stays small beside that per value, and smaller pages, so that those in the making fit in memory together.
func limitsFor(leaves int) limits {
	return limits{
		segmentBytes:   max(1<<20, int64(leaves)<<10),
		segmentRows:    1 << 14,
		pageBytes:      min(512<<10, max(4<<10, (32<<20)/leaves)),
		leastPageBytes: 8 << 10,
		pageEntries:    1 << 24,
		groupBytes:     64 << 20,
		groupRows:      1 << 20,
		loanBytes:      16 << 10,
	}
}

const (
	// bulkyCellBytes is the mean size of a cell from which data is taken for
	// blobs or vectors. Those are stored at full size and share no dictionary,
	// so their row groups end at half of groupBytes.
	bulkyCellBytes = 64

	// From wideLeaves on, a row group goes on until it stores chunkBytes per
	// column, since each costs about 100 bytes of footer. The other two bound that.
	wideLeaves    = 256
	chunkBytes    = 4 << 10
	maxWideStored = 32 << 20
	maxWideRows   = 1 << 26
)

// A piece is some rows of a batch, all in one segment.
type piece struct {
	batch    arrow.RecordBatch
	columns  []view
	from, to int // before each column's offset

	endsSegment bool
	// isEarly marks the end of a segment in the first eighth of its row group.
	isEarly bool
}

func (p *piece) rows() int { return p.to - p.from }

// A measure returns the size of some rows in bits. It is a sum over the rows, so it does not depend on how they are batched.
type measure func(v *view, from, to int) int64

func (p *piece) bits(rows int, size measure) (bits int64) {
	for i := range p.columns {
		v := &p.columns[i]
		bits += size(v, v.offset+p.from, v.offset+p.from+rows)
	}
	return bits
}

// shorten cuts p to the fewest rows that reach wantBits, if it has that many, and returns its size.
func (p *piece) shorten(wantBits int64, size measure) int64 {
	bits := p.bits(p.rows(), size)
	if bits < wantBits {
		return bits
	}
	rows := 1 + sort.Search(p.rows()-1, func(i int) bool { return p.bits(1+i, size) >= wantBits })
	p.to = p.from + rows
	return p.bits(rows, size)
}

// A cutter finds the ends of segments and row groups.
type cutter struct {
	limits limits
	leaves int
	// maxArrowBits, unless 0, is the only limit on a row group.
	maxArrowBits int64

	segment, group tally
	arrowBits      int64 // of the group, if it has that limit
	// extensions counts the quarters by which a wide row group has been lengthened.
	extensions int64
}

type tally struct{ rows, bits int64 }

func (t *tally) add(rows int, bits int64) {
	t.rows += int64(rows)
	t.bits += bits
}

func (c *cutter) startGroup() {
	c.group = tally{}
	c.arrowBits = 0
	c.extensions = 0
}

// take removes rows from rest, up to the end of the segment.
func (c *cutter) take(rest *piece) piece {
	head := *rest
	head.to = head.from + int(min(int64(head.rows()), c.limits.segmentRows-c.segment.rows))
	bits := head.shorten(8*c.limits.segmentBytes-c.segment.bits, (*view).presentBits)
	if c.maxArrowBits > 0 {
		c.arrowBits += head.shorten(c.maxArrowBits-c.arrowBits, (*view).arrowBits)
		bits = head.bits(head.rows(), (*view).presentBits)
	}
	rest.from = head.to

	c.segment.add(head.rows(), bits)
	c.group.add(head.rows(), bits)
	head.isEarly = c.isEarly()
	head.endsSegment = c.segment.bits >= 8*c.limits.segmentBytes || c.segment.rows >= c.limits.segmentRows ||
		c.maxArrowBits > 0 && c.arrowBits >= c.maxArrowBits
	if head.endsSegment {
		c.segment = tally{}
	}
	return head
}

func (c *cutter) isEarly() bool { return c.progress() < 1.0/8 }

// progress returns how far the row group has come, with 1 for its limit.
func (c *cutter) progress() float64 {
	if c.maxArrowBits > 0 {
		return float64(c.arrowBits) / float64(c.maxArrowBits)
	}
	bytes := c.group.bits / 8
	maxBytes := c.limits.groupBytes
	if bytes >= bulkyCellBytes*c.group.rows*int64(c.leaves) {
		maxBytes /= 2
	}
	return max(float64(bytes)/float64(maxBytes), float64(c.group.rows)/float64(c.limits.groupRows))
}

// isGroupFull is asked where a segment ends. It calls stored, which has to wait for the workers, only for a wide schema.
func (c *cutter) isGroupFull(stored func() int64) bool {
	switch {
	case c.maxArrowBits > 0:
		return c.arrowBits >= c.maxArrowBits
	case c.progress() < 1+float64(c.extensions)/4:
		return false
	case c.leaves < wideLeaves || c.group.rows >= maxWideRows:
		return true
	}
	c.extensions++
	return stored() >= min(chunkBytes*int64(c.leaves), maxWideStored)
}
