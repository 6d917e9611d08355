package pqread

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/parquet-go/parquet-go/format"

	"github.com/tfarrow/tfarrow/arrowconv/internal/builder"
	"github.com/tfarrow/tfarrow/arrowconv/internal/work"
)

const (
	// batchBytes is the usual size of a batch. That of a very wide table is larger, so that its values outweigh its arrays.
	batchBytes   = 2 << 20
	maxBatchRows = 16 << 10
	// bufferBytes are shared out among the leaves, to read their chunks with.
	bufferBytes = 16 << 20
)

var errRowCount = errors.New("it has another number of rows than its row group")

// A group makes the batches of a row group.
//
// Only reading shows what rows take, since a dictionary can hold a large value once for a million of them. So each
// leaf stages rows up to its share of a batch's bytes, and the batch has as many as the leaf with the fewest.
// The shares follow what the leaves have taken for a row before.
type group struct {
	*reader
	stored   *format.RowGroup
	rowsLeft int64

	columns []*column
	stages  []*stage // of all the columns
	charged int64
}

// storedSize returns the size of the wanted chunks, after decompression.
func (g *group) storedSize() (size int64) {
	for _, field := range g.fields {
		field.eachLeaf(func(leaf *node) { size += max(g.stored.Columns[leaf.column].MetaData.TotalUncompressedSize, 0) })
	}
	return size
}

// start opens the chunks, and stages the first rows.
func (g *group) start() error {
	leaves := 0
	for _, field := range g.fields {
		field.eachLeaf(func(*node) { leaves++ })
		c := &column{field: field, arena: builder.Arena{Allocator: g.allocator}}
		c.builder = builder.NewNode(&c.arena, field.Type)
		g.columns = append(g.columns, c)
	}
	bufferSize := int64(min(max(bufferBytes/max(leaves, 1), 256), 256<<10))
	err := g.eachColumn(func(_ int, c *column) (err error) {
		c.field.eachLeaf(func(leaf *node) {
			opened, openErr := newChunk(g.file, leaf, &g.stored.Columns[leaf.column], bufferSize)
			c.stages = append(c.stages, &stage{chunk: opened})
			err = cmp.Or(err, openErr)
		})
		for i := 0; i < len(c.stages) && err == nil; i++ {
			err = g.restage(c.stages[i], maxBatchRows, batchSize(leaves)/leaves)
		}
		return err
	})
	for _, c := range g.columns {
		g.stages = append(g.stages, c.stages...)
	}
	return err
}

func batchSize(leaves int) int { return max(batchBytes, leaves*work.ArrayOverhead) }

// restage fills a stage, and checks that the column ends exactly where its row group does.
func (g *group) restage(s *stage, rows, size int) error {
	if err := s.fill(rows, size); err != nil {
		return err
	}
	if int64(s.started) > g.rowsLeft || s.rows() == 0 && g.rowsLeft > 0 {
		return errRowCount
	}
	return nil
}

// next returns a batch. There must be rows left.
func (g *group) next() (arrow.RecordBatch, error) {
	if g.rowsLeft == g.stored.NumRows {
		if err := g.start(); err != nil {
			return nil, err
		}
	}
	rows := int(min(g.rowsLeft, maxBatchRows))
	rowSize := 1
	for _, s := range g.stages {
		rows = min(rows, s.rows())
		rowSize += s.size() / s.started
	}
	g.rowsLeft -= int64(rows)
	size := batchSize(len(g.stages))
	nextRows := min(max(size/rowSize, 1), maxBatchRows)

	arrays := make([]arrow.Array, len(g.columns))
	defer func() {
		for _, built := range arrays {
			if built != nil {
				built.Release()
			}
		}
	}()
	err := g.eachColumn(func(i int, c *column) (err error) {
		shares := make([]int, len(c.stages))
		for leaf, s := range c.stages {
			shares[leaf] = size/len(g.stages) + 2*min(nextRows*(s.size()/s.started), size)
		}
		arrays[i], err = c.build(rows)
		for leaf := 0; leaf < len(c.stages) && err == nil; leaf++ {
			err = g.restage(c.stages[leaf], nextRows, shares[leaf])
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	g.chargeStages()
	return array.NewRecordBatch(g.schema, arrays, int64(rows)), nil
}

// chargeStages counts the pages, dictionaries and staged rows against the budget.
func (g *group) chargeStages() {
	var held int64
	for _, s := range g.stages {
		held += int64(s.memory())
	}
	g.pool.Charge(held - g.charged)
	g.charged = held
}

// eachColumn works on the columns with the pool's workers. It returns the error of the first that fails.
func (g *group) eachColumn(use func(i int, c *column) error) error {
	errs := make([]error, len(g.columns))
	var next atomic.Int64
	var tasks sync.WaitGroup
	g.pool.Lock()
	for range min(g.pool.Workers(), len(g.columns)) {
		tasks.Add(1)
		g.pool.Go(func() {
			defer tasks.Done()
			for i := int(next.Add(1) - 1); i < len(g.columns); i = int(next.Add(1) - 1) {
				errs[i] = g.file.guarded(func() error { return use(i, g.columns[i]) })
			}
		})
	}
	g.pool.Unlock()
	tasks.Wait()
	for i, err := range errs {
		if err != nil {
			return fmt.Errorf("column %q: %w", g.fields[i].Name, err)
		}
	}
	return nil
}

func (g *group) close() {
	for _, c := range g.columns {
		c.builder.Release()
	}
	g.pool.Charge(-g.charged)
}
