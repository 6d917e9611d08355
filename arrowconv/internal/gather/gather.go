// Package gather builds a batch from single rows of many others, in any order.
package gather

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tfarrow/tfarrow/arrowconv/internal/builder"
)

// ErrTooLarge is for rows that pass the reach of a batch's 32-bit offsets.
var ErrTooLarge = errors.New("the rows do not fit into one batch of 2 GiB; give a smaller batch size")

// A Row is one row of a batch that a [Store] holds.
type Row struct{ Batch, Index int32 }

// A Store holds batches of one schema, and frees each once all its rows are taken.
type Store struct {
	schema  *arrow.Schema
	arena   builder.Arena
	columns []*column

	// held goes by the batches' numbers, and unused has the numbers that are free again.
	held   []heldBatch
	unused []int32
	spans  []span
}

type heldBatch struct {
	batch    arrow.RecordBatch
	rowsLeft int64
}

// NewStore returns an empty Store for a schema that package builder takes. The caller must release it.
func NewStore(schema *arrow.Schema, allocator memory.Allocator) *Store {
	s := &Store{schema: schema, arena: builder.Arena{Allocator: allocator}}
	for _, field := range schema.Fields() {
		s.columns = append(s.columns, newColumn(field.Type, builder.NewNode(&s.arena, field.Type)))
	}
	return s
}

// Add takes over a batch that is not empty, and returns its number.
func (s *Store) Add(batch arrow.RecordBatch) int32 {
	if len(s.unused) == 0 {
		s.unused = append(s.unused, int32(len(s.held)))
		s.held = append(s.held, heldBatch{})
	}
	number := s.unused[0]
	s.unused = s.unused[1:]
	s.held[number] = heldBatch{batch: batch, rowsLeft: batch.NumRows()}
	for i, c := range s.columns {
		c.set(number, batch.Column(i).Data())
	}
	return number
}

// Take copies rows into a new batch, which the caller must release. Each row can be taken once.
func (s *Store) Take(rows []Row) (arrow.RecordBatch, error) {
	s.spans = s.spans[:0]
	for _, row := range rows {
		s.spans = append(s.spans, span{batch: row.Batch, from: int(row.Index), to: int(row.Index) + 1})
	}
	arrays := make([]arrow.Array, len(s.columns))
	for i, c := range s.columns {
		c.copySpans(s.spans, len(rows))
		if s.arena.Overflow {
			return nil, ErrTooLarge
		}
		arrays[i] = c.node.Finish(len(rows))
		defer arrays[i].Release()
	}
	for _, row := range rows {
		s.held[row.Batch].rowsLeft--
		if s.held[row.Batch].rowsLeft == 0 {
			s.free(row.Batch)
		}
	}
	return array.NewRecordBatch(s.schema, arrays, int64(len(rows))), nil
}

func (s *Store) free(number int32) {
	for _, c := range s.columns {
		c.forget(number)
	}
	s.held[number].batch.Release()
	s.held[number] = heldBatch{}
	s.unused = append(s.unused, number)
}

// Release frees the rows that were not taken.
func (s *Store) Release() {
	for number, held := range s.held {
		if held.batch != nil {
			s.free(int32(number))
		}
	}
	for _, c := range s.columns {
		c.node.Release()
	}
}
