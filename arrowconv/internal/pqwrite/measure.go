package pqwrite

import "io"

// About what the file spends on describing a page or a chunk, besides their bounds and names.
const (
	pageHeaderBytes    = 24
	pageIndexBytes     = 16
	chunkMetadataBytes = 85
)

// A footprint is what some pages take in the file, and what the footer says of them.
type footprint struct{ pages, footer int64 }

func (f *footprint) add(other footprint) {
	f.pages += other.pages
	f.footer += other.footer
}

// Measure returns about how large the file would be if it ended now: its pages, and its footer without extra metadata.
//
// It ends every page in the making, and waits for the workers but not for
// the output. So its result depends only on the rows, and on where it is called.
func (w *Writer) Measure() (pages, footer int64, err error) {
	if w.emptyFileSize == 0 {
		empty := newFileWriter(io.Discard, w.layout, w.compression)
		w.fail(empty.finish(nil))
		w.emptyFileSize = empty.offset
	}
	if w.current != nil {
		w.pending.endsPages = true
		w.pending.isEarly = w.cutter.isEarly()
		w.dispatch()
	}
	w.pool.Lock()
	defer w.pool.Unlock()
	w.pool.Wait(func() bool { return w.tasks == 0 })
	size := w.footprint
	if w.current != nil {
		for _, c := range w.current.chunks {
			size.pages += c.dictionary.measured
		}
	}
	return size.pages, w.emptyFileSize + size.footer, w.err()
}

// footprintOf is for an encoded page. A chunk's first data page stands for its metadata too.
func (c *chunk) footprintOf(p *page) footprint {
	size := footprint{pages: pageHeaderBytes + p.storedSize()}
	if p.form == dictionaryForm {
		return size
	}
	written := writtenPage{pageCounts: p.pageCounts, form: p.form, rawSize: int64(p.rawSize)}
	size.pages += pageIndexBytes + boundsSize(p, c.leaf, written.boundSize())
	if p.isFirst {
		size.footer = chunkMetadataBytes + boundsSize(p, c.leaf, maxBoundSize)
		for _, name := range c.leaf.nodeNames {
			size.footer += int64(1 + len(name))
		}
	}
	return size
}

func boundsSize(p *page, l *leaf, maxSize int) int64 {
	bounds, _ := p.bounds.encode(l, maxSize) // a page without bounds spends nothing on them
	return int64(len(bounds.least) + len(bounds.most))
}

// encodeForMeasure ends the page in the making, and encodes a copy of the dictionary, so that all rows have a known size.
func (c *chunk) encodeForMeasure(isEarly bool, scratch *scratch) {
	if c.counts.entries > 0 && c.writer.err() == nil {
		c.endPage(isEarly, scratch)
	}
	d := &c.dictionary
	if d.table == nil || d.page == nil {
		return
	}
	trial := &page{form: dictionaryForm, body: bodyOf(c.writer.allocator, d.table.plain()[:d.size])}
	c.encode(trial, scratch)
	d.measured = trial.storedSize()
	trial.body.free()
}
