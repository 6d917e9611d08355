// Package pqwrite writes Arrow batches as Parquet.
//
// A row group holds what it will store. The rows of a batch take this way:
//
//  1. [Writer.Write] cuts them where a segment or a row group ends (cutter.go).
//  2. A strand, on some worker, adds them to a few column chunks (rowgroup.go).
//     A chunk keeps only levels and the values that are present (chunk.go),
//     and long stretches of those stay in the batches' buffers (body.go).
//  3. Where a segment ends, a chunk that has enough makes a page. It looks the
//     values up in its dictionary, and any worker does the rest (page.go).
//  4. One goroutine writes the pages in order (output.go), and then the footer.
//
// Every decision is made where a segment ends, and those places follow from the
// rows alone. So the bytes depend on neither the workers, the memory nor how
// the rows were batched. Only [Writer.Measure] ends pages elsewhere.
package pqwrite

import (
	"errors"
	"io"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tfarrow/tfarrow/arrowconv/internal/work"
)

const (
	// stepBytes of batches are gathered before the strands get them, so that small batches make no small tasks.
	stepBytes = 2 << 20
	// spareSteps may wait for the strands, besides one for each worker. More would only fill the budget.
	spareSteps = 2
	// outputSlack is how far the encoding may run ahead of an output that is slower.
	outputSlack = 8 << 20
)

var errAborted = errors.New("the writer was aborted")

// Options configure a Writer.
type Options struct {
	Pool        *work.Pool
	Allocator   memory.Allocator
	Compression Compression
	// RowGroupBytes is the size of a row group in Arrow. If it is 0, they are sized by what they store.
	RowGroupBytes int64

	limits *limits // tests make them small, to get many pages from few rows
}

// A Writer writes one file. Its methods are for one goroutine, and it must be closed or aborted.
type Writer struct {
	pool        *work.Pool
	allocator   memory.Allocator // which charges the pool
	compression Compression
	layout      *layout
	limits      limits
	failure     atomic.Pointer[error]

	// These belong to the caller's goroutine.
	cutter  cutter
	current *rowGroup // nil before a group's first row
	pending *step
	// emptyFileSize is 0 until the first Measure.
	emptyFileSize int64

	// The file belongs to the output goroutine, until that closes outputDone.
	file       *fileWriter
	outputDone chan struct{}

	// The pool's lock guards the rest.
	groups    []*rowGroup // not yet written
	tasks     int         // queued or running
	steps     int         // that some strand still needs
	unwritten int64       // the bytes of finished pages
	footprint footprint   // of all finished pages, written or not
	isClosing bool
}

// NewWriter starts a Writer, which does not close w.
func NewWriter(w io.Writer, schema *arrow.Schema, options Options) (*Writer, error) {
	layout, err := newLayout(schema)
	if err != nil {
		return nil, err
	}
	limits := limitsFor(len(layout.leaves))
	if options.limits != nil {
		limits = *options.limits
	}
	writer := &Writer{
		pool:        options.Pool,
		allocator:   options.Pool.Metered(options.Allocator),
		compression: options.Compression,
		layout:      layout,
		limits:      limits,
		cutter:      cutter{limits: limits, leaves: len(layout.leaves), maxArrowBits: 8 * min(options.RowGroupBytes, 1<<56)},
		pending:     new(step),
		file:        newFileWriter(w, layout, options.Compression),
		outputDone:  make(chan struct{}),
	}
	go writer.writeGroups()
	return writer, nil
}

// Write adds a batch of the schema. It retains the batch until its values are
// gathered, and a buffer that a page borrows for as long as the page needs it.
func (w *Writer) Write(batch arrow.RecordBatch) error {
	rest := piece{batch: batch, columns: newViews(batch), to: int(batch.NumRows())}
	for i := range rest.columns {
		rest.columns[i].limitLoans(rest.rows(), w.limits.loanBytes)
	}
	memoryPerRow := float64(work.BatchMemory(batch)) / float64(rest.to)
	for rest.rows() > 0 && w.err() == nil {
		head := w.cutter.take(&rest)
		w.addPiece(head, int64(memoryPerRow*float64(head.rows())))
		switch {
		case head.endsSegment && w.cutter.isGroupFull(w.storedSoFar):
			w.endGroup()
			w.waitForRoom()
		case w.pending.memory >= stepBytes:
			w.dispatch()
			w.waitForRoom()
		}
	}
	return w.err()
}

func (w *Writer) addPiece(p piece, memory int64) {
	if w.current == nil {
		w.current = w.startGroup()
	}
	p.batch.Retain()
	w.pool.Charge(memory)
	w.current.rows += int64(p.rows())
	w.pending.pieces = append(w.pending.pieces, p)
	w.pending.memory += memory
}

func (w *Writer) endGroup() {
	w.pending.endsGroup = true
	w.dispatch()
	w.current = nil
	w.cutter.startGroup()
}

// storedSoFar returns the size of the current row group's pages and dictionaries, once all its rows have reached them.
func (w *Writer) storedSoFar() int64 {
	w.dispatch()
	w.pool.Lock()
	defer w.pool.Unlock()
	w.pool.Wait(func() bool { return w.tasks == 0 })
	size := w.current.stored
	for _, c := range w.current.chunks {
		size += int64(c.dictionary.size)
	}
	return size
}

// waitForRoom holds the caller back while the budget is spent, or the strands or the
// output are behind, but only for as long as work is under way that will change that.
func (w *Writer) waitForRoom() {
	w.pool.Lock()
	defer w.pool.Unlock()
	w.pool.Wait(func() bool {
		if w.steps > w.pool.Workers()+spareSteps {
			return false
		}
		if w.outputHasWork() {
			return w.pool.HasRoom(0) && w.unwritten <= w.allowedUnwritten()
		}
		return w.pool.HasRoom(0) || w.tasks == 0
	})
}

// allowedUnwritten lets the next row group fill as fast as the last one is written. That
// needs no room for the first column, whose pages can go to the file as they are made.
func (w *Writer) allowedUnwritten() int64 {
	if w.groups[0] == w.current {
		return outputSlack
	}
	return outputSlack + w.groups[0].stored - w.groups[0].chunks[0].stored
}

func (w *Writer) fail(err error) {
	if err != nil {
		w.failure.CompareAndSwap(nil, &err)
	}
}

// err returns the first failure. After one, rows and pages still take their way, but only to be freed.
func (w *Writer) err() error {
	if err := w.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// Close writes the last row group and the footer, with extra key-value metadata.
func (w *Writer) Close(extra map[string]string) error {
	if w.current != nil {
		w.endGroup()
	}
	w.pool.Lock()
	w.isClosing = true
	w.pool.Wait(func() bool { return w.tasks == 0 })
	w.pool.Unlock()
	<-w.outputDone
	if err := w.err(); err != nil {
		return err
	}
	return w.file.finish(extra)
}

// Abort frees everything, and leaves the file without a footer.
func (w *Writer) Abort() {
	w.fail(errAborted)
	_ = w.Close(nil)
}
