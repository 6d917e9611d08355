package decode

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tfarrow/tfarrow/arrowconv/internal/builder"
	"github.com/tfarrow/tfarrow/arrowconv/internal/diagnose"
	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wording"
)

// An exploder makes a row of each element of some lists, and repeats the other columns.
//
// It works on records that are already decoded, one row each. As they come,
// measure finds how many rows each will give. Then nextBatch is called until
// isDone, so that a large context is repeated only one batch at a time.
type exploder struct {
	plan    *Plan
	arena   builder.Arena
	columns []explodedColumn // all but _index
	index   *builder.Node
	records []explodedRecord

	// The next row is that element of the current record, and rowsDone came before it.
	current, element int
	rowsDone         int64
}

type explodedColumn struct {
	name   string
	isList bool
	source *builder.Node // a row per record
	target *builder.Node // a row per element
	// elements, unless nil, holds all of a list's elements, which batches share in place of a target.
	elements arrow.Array
}

type explodedRecord struct {
	number int64
	rows   int
}

// A Start is the row of a batch at which a record's rows begin, or would if it had any.
type Start struct {
	Record  int64
	Row     int64
	HasRows bool
}

func newExploder(plan *Plan, sources []*builder.Node, allocator memory.Allocator) *exploder {
	e := &exploder{plan: plan, arena: builder.Arena{Allocator: allocator}}
	e.index = builder.NewNode(&e.arena, arrow.PrimitiveTypes.Int64)
	for i, c := range plan.decoded {
		e.columns = append(e.columns, explodedColumn{
			name:   c.Field.Name,
			isList: c.Exploded != nil,
			source: sources[i],
			target: builder.NewNode(&e.arena, c.Field.Type),
		})
	}
	return e
}

// length returns the number of elements in a record's list.
func (c *explodedColumn) length(row int) int {
	return c.source.ChildLen(row+1) - c.source.ChildLen(row)
}

// measure takes note of the count records that were decoded last. first is the number of the first.
func (e *exploder) measure(count int, first int64) *record.Fault {
	for i := range int64(count) {
		rows, fault := e.commonLength(len(e.records))
		if fault != nil {
			return fault
		}
		e.records = append(e.records, explodedRecord{number: first + i, rows: rows})
	}
	return nil
}

// commonLength returns the length of those of a record's lists that are not null.
func (e *exploder) commonLength(row int) (length int, fault *record.Fault) {
	var first *explodedColumn
	for i := range e.columns {
		c := &e.columns[i]
		switch {
		case !c.isList || c.source.IsNull(row):
		case first == nil:
			first = c
			length = c.length(row)
		case c.length(row) != length:
			err := fmt.Errorf("has %s, but %q has %d, and %w",
				wording.Count(c.length(row), "element"), first.name, length, diagnose.ErrUnequalLists)
			return 0, record.NewFault(err).InFeature(c.name)
		}
	}
	return length, nil
}

// truncate forgets all but the first records.
func (e *exploder) truncate(records int) { e.records = e.records[:records] }

// rowBytes returns what each row of a record takes, beyond its lists' own elements.
func (e *exploder) rowBytes(row int) int64 {
	size := int64(arrow.Int64SizeBytes) // _index
	for i := range e.columns {
		switch c := &e.columns[i]; {
		case !c.isList:
			size += c.source.Size(row, row+1)
		case c.elements == nil && c.source.IsNull(row):
			size += c.target.NullSize()
		}
	}
	return size
}

// shareElements takes the elements out of each list whose rows they are already, so that they need no copy.
func (e *exploder) shareElements() {
	for i := range e.columns {
		if c := &e.columns[i]; c.isList && !e.needsNulls(c) {
			lists := c.source.Finish(len(e.records))
			c.elements = lists.(array.ListLike).ListValues()
			c.elements.Retain()
			lists.Release()
		}
	}
}

// needsNulls reports whether a list has a null where the others have elements, or elements under a null.
func (e *exploder) needsNulls(c *explodedColumn) bool {
	for row, measured := range e.records {
		if c.source.IsNull(row) && (measured.rows > 0 || c.length(row) > 0) {
			return true
		}
	}
	return false
}

func (e *exploder) isDone() bool { return e.current == len(e.records) }

func (e *exploder) currentRecord() int64 { return e.records[e.current].number }

// nextBatch returns the next rows, and the records that start among them. It
// repeats at most maxBytes, unless a single row is larger. There may be no rows.
func (e *exploder) nextBatch(maxRows, maxBytes int64) (batch arrow.RecordBatch, starts []Start, size int64) {
	if isFirstBatch := e.current == 0 && e.element == 0; isFirstBatch {
		e.shareElements()
	}
	var rows int64
	for !e.isDone() {
		measured := e.records[e.current]
		rowBytes := e.rowBytes(e.current)
		room := min(maxRows-rows, maxBytes/rowBytes)
		if rows == 0 {
			room = max(room, 1)
		}
		if room <= 0 && measured.rows > 0 {
			break
		}
		if e.element == 0 {
			starts = append(starts, Start{Record: measured.number, Row: rows, HasRows: measured.rows > 0})
		}
		count := min(int64(measured.rows-e.element), max(room, 0))
		e.appendRows(int(count))
		rows += count
		maxBytes -= count * rowBytes
	}
	size = e.arena.Capacity
	return e.finishBatch(rows), starts, size
}

// appendRows adds the next rows of the current record, and moves past them.
func (e *exploder) appendRows(count int) {
	for i := range e.columns {
		switch c := &e.columns[i]; {
		case c.elements != nil || count == 0:
		case !c.isList:
			c.target.RepeatRow(c.source, e.current, count)
		case c.source.IsNull(e.current):
			c.target.AppendNulls(count)
		default:
			from := c.source.ChildLen(e.current) + e.element
			c.target.CopyRows(c.source.Children[0], from, from+count)
		}
	}
	places := arrow.GetData[int64](e.index.Data.Extend(count * arrow.Int64SizeBytes))
	for i := range places {
		places[i] = int64(e.element + i)
	}
	e.element += count
	if e.element == e.records[e.current].rows {
		e.current++
		e.element = 0
	}
}

func (e *exploder) finishBatch(rows int64) arrow.RecordBatch {
	var arrays []arrow.Array
	for _, c := range e.columns {
		if c.elements != nil {
			arrays = append(arrays, array.NewSlice(c.elements, e.rowsDone, e.rowsDone+rows))
		} else {
			arrays = append(arrays, c.target.Finish(int(rows)))
		}
	}
	arrays = slices.Insert(arrays, e.plan.ownCount, e.index.Finish(int(rows)))
	e.rowsDone += rows
	return e.plan.newBatch(arrays, rows)
}

// reset forgets the records.
func (e *exploder) reset() {
	for i := range e.columns {
		if c := &e.columns[i]; c.elements != nil {
			c.elements.Release()
			c.elements = nil
		}
	}
	e.records = e.records[:0]
	e.current = 0
	e.element = 0
	e.rowsDone = 0
}

// countRowless returns how many of the records gave no row.
func countRowless(starts []Start) (count int64) {
	for _, start := range starts {
		if !start.HasRows {
			count++
		}
	}
	return count
}
