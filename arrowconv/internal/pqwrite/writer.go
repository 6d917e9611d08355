// Package pqwrite writes Arrow batches as Parquet.
//
// It encodes levels, dictionaries, values and statistics itself, because
// arrow-go's column writers are several times slower, and pqarrow corrupts some
// files. arrow-go still writes the schema, the page headers and the footer.
//
// Workers encode the jobs of a row group in parallel, and one goroutine writes
// them in order. The bytes depend only on the rows, the row group size and the
// compression: not on the workers, the memory or how the rows were batched.
package pqwrite

import (
	"cmp"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/compress"
)

// encoderBytes is about the scratch memory of one encoder.
const encoderBytes = 8 << 20

var errAborted = errors.New("the writer was aborted")

// Options configure a Writer.
type Options struct {
	Mem           memory.Allocator
	Compression   compress.Compression
	RowGroupBytes int64
	Workers       int
	Memory        int64

	segmentBytes int64 // tests make it small, to get many pages from few rows
}

// A Writer writes one file. Its methods are for one goroutine, and it must be closed or aborted.
type Writer struct {
	Options
	layout  *layout
	output  *output
	current *rowGroup

	jobs      chan *job
	groups    chan *rowGroup
	inFlight  chan struct{} // a token for each row group being encoded or written
	unwritten sync.WaitGroup
	running   sync.WaitGroup
	failure   atomic.Pointer[error]
}

// NewWriter starts a Writer, which does not close w.
func NewWriter(w io.Writer, schema *arrow.Schema, options Options) (*Writer, error) {
	layout, err := newLayout(schema)
	if err != nil {
		return nil, err
	}
	encoders := make([]*encoder, max(1, min(int64(options.Workers), options.Memory/encoderBytes)))
	for i := range encoders {
		encoders[i] = new(encoder)
		if encoders[i].pager, err = newPager(options.Mem, options.Compression); err != nil {
			return nil, err
		}
	}
	options.RowGroupBytes = min(options.RowGroupBytes, 1<<56)
	// One row group is being gathered; those in flight also hold pages.
	fit := (options.Memory - options.RowGroupBytes) / (options.RowGroupBytes*3/2 + 1)
	slots := max(1, min(fit, int64(len(encoders))))
	pw := &Writer{
		Options: options, layout: layout, output: newOutput(w, layout, options.Compression), current: new(rowGroup),
		jobs: make(chan *job, 1024), groups: make(chan *rowGroup, slots), inFlight: make(chan struct{}, slots),
	}
	for _, e := range encoders {
		pw.running.Go(func() { pw.encodeJobs(e) })
	}
	pw.running.Go(pw.writeGroups)
	return pw, nil
}

// Write adds a batch of the schema, and retains it until its rows are written.
func (w *Writer) Write(batch arrow.RecordBatch) error {
	rest := piece{to: int(batch.NumRows())}
	for _, column := range batch.Columns() {
		rest.columns = append(rest.columns, newView(column.Data()))
	}
	for rest.from < rest.to && w.err() == nil {
		head, bits := rest.take(rest.columns, 8*w.RowGroupBytes-w.current.bits)
		if w.current.add(batch, head, bits); w.current.bits >= 8*w.RowGroupBytes {
			w.dispatch()
		}
	}
	return w.err()
}

func (w *Writer) dispatch() {
	g := w.current
	w.current = new(rowGroup)
	for i := range w.layout.leaves {
		g.chunks = append(g.chunks, g.plan(&w.layout.leaves[i], cmp.Or(w.segmentBytes, defaultSegmentBytes)))
	}
	w.inFlight <- struct{}{}
	w.unwritten.Add(1)
	w.groups <- g
	for _, jobs := range g.chunks {
		for _, j := range jobs {
			w.jobs <- j
		}
	}
	// Without room for this one, its pages and the next, go one row group at a time.
	if g.bits/8*5/2 > w.Memory {
		w.unwritten.Wait()
	}
}

func (w *Writer) encodeJobs(e *encoder) {
	for j := range w.jobs {
		if j.err = w.err(); j.err == nil {
			j.err = e.encode(j)
			e.trim()
		}
		close(j.done)
	}
}

func (w *Writer) writeGroups() {
	for g := range w.groups {
		chunks := make([]*chunk, len(g.chunks))
		for i, jobs := range g.chunks {
			chunks[i] = newChunk()
			for _, j := range jobs {
				<-j.done
				if w.fail(j.err); w.err() == nil {
					w.fail(w.output.writePages(chunks[i], j))
				}
				for _, p := range j.pages {
					if p.memory != nil {
						w.Mem.Free(p.memory)
					}
				}
				j.pages = nil
			}
		}
		if w.err() == nil {
			w.fail(w.output.endRowGroup(g.rows, w.layout.leaves, chunks))
		}
		g.release()
		<-w.inFlight
		w.unwritten.Done()
	}
}

func (w *Writer) fail(err error) {
	if err != nil {
		w.failure.CompareAndSwap(nil, &err)
	}
}

func (w *Writer) err() error {
	if err := w.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// Close writes the last row group and the footer, with extra key-value metadata.
func (w *Writer) Close(extra map[string]string) error {
	if w.current.rows > 0 && w.err() == nil {
		w.dispatch()
	}
	w.current.release()
	close(w.jobs)
	close(w.groups)
	w.running.Wait()
	if err := w.err(); err != nil {
		return err
	}
	return w.output.finish(w.layout.stored, extra)
}

// Abort frees everything, and leaves the file without a footer.
func (w *Writer) Abort() {
	w.fail(errAborted)
	_ = w.Close(nil)
}
