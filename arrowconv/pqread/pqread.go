// Package pqread reads Parquet files as Arrow batches. It is what a dataset.ReverseJob needs for such inputs:
//
//	dataset.Reverse(ctx, dataset.ReverseJob{Inputs: inputs, Output: "train@8", ReadParquet: pqread.Open})
//
// It is a package of its own so that a program which only writes Parquet does not link it.
//
// A batch takes a few megabytes, or one row, however far dictionaries and runs expand.
// The metadata and the encodings are decoded by github.com/parquet-go/parquet-go. That library's
// own page reader is not used, since it expands a whole page at once, and lacks Hadoop's LZ4.
package pqread

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/parquet-go/parquet-go/format"

	"github.com/tfarrow/tfarrow/arrowconv/internal/work"
)

// A reader gives out the batches of one row group after another. Each row group that is open has a goroutine that makes them.
type reader struct {
	references atomic.Int64
	file       *file
	schema     *arrow.Schema
	fields     []*node
	allocator  memory.Allocator
	pool       *work.Pool

	unopened []format.RowGroup
	running  sync.WaitGroup
	batch    arrow.RecordBatch
	err      error

	// The pool's lock guards these, and the queues of the open groups.
	open      []*queue
	isStopped bool
}

// A queue has the batches of a row group that are ready.
type queue struct {
	batches []arrow.RecordBatch
	isDone  bool
	err     error
}

// Open returns the batches of a file, with its metadata in their schema. Unless columns is
// empty, they have only those of the columns that the file has. Nothing but the footer is read
// before the first call of Next. Page checksums are checked. The caller must release the reader.
//
// The types are Parquet's own, and not those of a stored Arrow schema. A map is a list of structs.
func Open(source *io.SectionReader, columns []string, allocator memory.Allocator) (array.RecordReader, error) {
	r := &reader{file: &file{source: source}, allocator: allocator, pool: work.PoolOf(allocator)}
	r.references.Store(1)
	if r.pool == nil {
		workers := runtime.GOMAXPROCS(0)
		r.pool = work.NewPool(workers, work.DefaultBudget(workers))
		r.allocator = r.pool.Metered(allocator)
	}
	if err := r.file.guarded(func() error { return r.readFooter(columns) }); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *reader) readFooter(columns []string) error {
	footer, err := r.file.footer()
	if err != nil {
		return err
	}
	all, leaves, err := fieldsOf(footer.Schema)
	if err != nil {
		return err
	}
	isWanted := make(map[string]bool)
	for _, name := range columns {
		isWanted[name] = true
	}
	var fields []arrow.Field
	for _, field := range all {
		if len(columns) == 0 || isWanted[field.Name] {
			r.fields = append(r.fields, field)
			fields = append(fields, field.Field)
		}
	}
	var keys, values []string
	for _, pair := range footer.KeyValueMetadata {
		keys = append(keys, pair.Key)
		values = append(values, pair.Value)
	}
	r.schema = arrow.NewSchema(fields, new(arrow.NewMetadata(keys, values)))

	var rows int64
	for _, group := range footer.RowGroups {
		if group.NumRows < 0 || len(group.Columns) != leaves {
			return errors.New("a row group does not fit the schema")
		}
		rows += group.NumRows
	}
	if rows != footer.NumRows {
		return fmt.Errorf("the footer says %d rows, and its row groups %d", footer.NumRows, rows)
	}
	r.unopened = slices.DeleteFunc(footer.RowGroups, func(group format.RowGroup) bool { return group.NumRows == 0 })
	return nil
}

func (r *reader) Next() bool {
	r.releaseBatch()
	r.pool.Lock()
	defer r.pool.Unlock()
	for r.err == nil && len(r.open)+len(r.unopened) > 0 {
		r.openGroups()
		first := r.open[0]
		r.pool.Wait(func() bool { return len(first.batches) > 0 || first.isDone })
		if len(first.batches) > 0 {
			r.batch = first.batches[0]
			first.batches = slices.Delete(first.batches, 0, 1)
			return true
		}
		r.err = first.err
		r.open = r.open[1:]
	}
	return false
}

func (r *reader) openGroups() {
	for len(r.open) < r.pool.Workers() && len(r.unopened) > 0 {
		stored := &r.unopened[0]
		r.unopened = r.unopened[1:]
		q := new(queue)
		r.open = append(r.open, q)
		r.running.Go(func() { r.fill(q, stored) })
	}
}

// fill makes the batches of a row group.
func (r *reader) fill(q *queue, stored *format.RowGroup) {
	g := &group{reader: r, stored: stored, rowsLeft: stored.NumRows}
	needed := g.storedSize() // at most, for its first pages
	r.pool.Lock()
	defer r.pool.Unlock()
	for g.rowsLeft > 0 && q.err == nil {
		r.pool.Wait(func() bool { return r.isStopped || r.mayRead(q, needed) })
		if r.isStopped {
			break
		}
		var batch arrow.RecordBatch
		var err error
		r.pool.Unlocked(func() { batch, err = g.next() })
		if err == nil {
			q.batches = append(q.batches, batch)
		}
		q.err = err
		needed = 0
	}
	g.close()
	q.isDone = true
}

// mayRead keeps the first row group a batch or two ahead of the consumer. A later one gets the workers' spare time,
// while the job uses less than an eighth of its budget.
func (r *reader) mayRead(q *queue, needed int64) bool {
	if len(r.open) > 0 && q == r.open[0] {
		return len(q.batches) == 0 || len(q.batches) == 1 && r.pool.HasRoom(0)
	}
	keptFree := r.pool.Budget() / 8 * 7
	return r.pool.HasRoom(keptFree + needed)
}

func (r *reader) releaseBatch() {
	if r.batch != nil {
		r.batch.Release()
		r.batch = nil
	}
}

func (r *reader) Schema() *arrow.Schema          { return r.schema }
func (r *reader) RecordBatch() arrow.RecordBatch { return r.batch }
func (r *reader) Record() arrow.RecordBatch      { return r.batch }
func (r *reader) Err() error                     { return r.err }
func (r *reader) Retain()                        { r.references.Add(1) }

func (r *reader) Release() {
	if r.references.Add(-1) > 0 {
		return
	}
	r.pool.Lock()
	r.isStopped = true
	r.pool.Unlock()
	r.running.Wait()
	r.releaseBatch()
	for _, q := range r.open {
		for _, batch := range q.batches {
			batch.Release()
		}
	}
	r.open = nil
	r.unopened = nil
}
