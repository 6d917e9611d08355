package scan

import (
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tfarrow/tfarrow/arrowconv/internal/pqwrite"
)

// maxExactBits keeps a batch that is joined from others within Arrow's 32-bit offsets.
const maxExactBits = 8 * math.MaxInt32

// exactBatches is the [Source] of [Exact].
type exactBatches struct {
	Source
	rows      int64
	allocator memory.Allocator

	// rest is the source's current batch, whose first rows are already used. It is nil once all are.
	rest arrow.RecordBatch
	used int64
	// hasEnded and err wait until the rows before them are delivered.
	hasEnded bool
	err      error

	input int // of the latest batch, or -1 while the source is asked for more
}

// Exact cuts and joins a source's batches, so that each but the last has that many rows, unless it would pass 2 GiB.
// Rows are copied only where a batch spans several of the source's.
func Exact(source Source, rows int, allocator memory.Allocator) Source {
	return &exactBatches{Source: source, rows: int64(rows), allocator: allocator}
}

func (e *exactBatches) NextBatch() (arrow.RecordBatch, error) {
	pieces := e.takePieces()
	defer func() {
		for _, piece := range pieces {
			piece.Release()
		}
	}()
	if len(pieces) == 0 {
		return nil, e.err
	}
	return e.join(pieces)
}

// takePieces returns slices of the source's batches that make up the next batch. The caller must release them.
func (e *exactBatches) takePieces() (pieces []arrow.RecordBatch) {
	e.input = -1
	firstInput := e.Source.Input()
	var rows, bits int64
	for rows < e.rows && e.hasRest() {
		count := min(e.rows-rows, e.rest.NumRows()-e.used)
		bits += pqwrite.NewRuler(e.rest).ArrowBits(int(e.used), int(count))
		if len(pieces) == 0 {
			firstInput = e.Source.Input()
		} else if bits > maxExactBits {
			break
		}
		pieces = append(pieces, e.rest.NewSlice(e.used, e.used+count))
		rows += count
		e.used += count
		if e.used == e.rest.NumRows() {
			e.releaseRest()
		}
	}
	e.input = firstInput
	return pieces
}

// hasRest asks the source for its next batch if it must.
func (e *exactBatches) hasRest() bool {
	if e.rest == nil && !e.hasEnded {
		e.rest, e.err = e.Source.NextBatch()
		e.used = 0
		e.hasEnded = e.rest == nil
	}
	return e.rest != nil
}

func (e *exactBatches) join(pieces []arrow.RecordBatch) (arrow.RecordBatch, error) {
	if len(pieces) == 1 {
		pieces[0].Retain()
		return pieces[0], nil
	}
	columns := make([]arrow.Array, pieces[0].NumCols())
	parts := make([]arrow.Array, len(pieces))
	for c := range columns {
		for i, piece := range pieces {
			parts[i] = piece.Column(c)
		}
		column, err := array.Concatenate(parts, e.allocator)
		if err != nil {
			return nil, fmt.Errorf("the column %q does not fit a batch of %d rows: %w", pieces[0].ColumnName(c), e.rows, err)
		}
		defer column.Release()
		columns[c] = column
	}
	var rows int64 // a batch need not have a column to take them from
	for _, piece := range pieces {
		rows += piece.NumRows()
	}
	return array.NewRecordBatch(pieces[0].Schema(), columns, rows), nil
}

func (e *exactBatches) Input() int {
	if e.input < 0 {
		return e.Source.Input()
	}
	return e.input
}

func (e *exactBatches) releaseRest() {
	if e.rest != nil {
		e.rest.Release()
		e.rest = nil
	}
}

func (e *exactBatches) Close() {
	e.releaseRest()
	e.Source.Close()
}
