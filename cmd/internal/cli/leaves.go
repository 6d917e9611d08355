package cli

import (
	"context"
	"fmt"
	"math"
	"strings"
	"text/tabwriter"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tfarrow/tfarrow/arrowconv/dataset"
	"github.com/tfarrow/tfarrow/cmd/internal/console"
)

// A leafTally counts the values at one path. A null is none.
type leafTally struct {
	path, kind string
	// rows have at least one value. least and most are the values in one of those.
	rows        int64
	least, most int
}

// A leafCounter counts the leaves of batches, which it meets in the same order each time.
type leafCounter struct {
	tallies []*leafTally
	next    int
}

// leafInspection is --inspect for protobuf messages. It reads the rows, and shows each leaf of the columns.
func leafInspection(ctx context.Context, job dataset.Job) (string, error) {
	job.Output = ""
	job.Allocator = newAllocator(job.WithDefaults())
	reader, err := dataset.NewReader(ctx, job)
	if err != nil {
		return "", err
	}
	defer reader.Release()
	var counter leafCounter
	var rows int64
	for _, field := range reader.Schema().Fields() {
		counter.list(field.Name, "%s", field.Type)
	}
	for reader.Next() {
		counter.countBatch(reader.RecordBatch())
		rows += reader.RecordBatch().NumRows()
	}

	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintf(table, "rows: %d\n\nPATH\tTYPE\tPRESENT\tVALUES\n", rows) // writes to a strings.Builder cannot fail
	for _, t := range counter.tallies {
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", console.Escape(t.path), t.kind, share(t.rows, rows), span(min(t.least, t.most), t.most))
	}
	_ = table.Flush()
	return out.String(), reader.Err()
}

// list adds the leaves of a type. around is a format that puts a leaf's type into the lists above it.
func (c *leafCounter) list(path, around string, dataType arrow.DataType) {
	switch t := dataType.(type) {
	case arrow.ListLikeType:
		c.list(path, fmt.Sprintf(around, t.(arrow.DataType).Name()+"<%s>"), t.Elem())
	case *arrow.StructType:
		for _, field := range t.Fields() {
			c.list(path+"."+field.Name, around, field.Type)
		}
	default:
		c.tallies = append(c.tallies, &leafTally{path: path, kind: fmt.Sprintf(around, t), least: math.MaxInt})
	}
}

func (c *leafCounter) countBatch(batch arrow.RecordBatch) {
	slots := make([]slot, batch.NumRows())
	for i := range slots {
		slots[i] = slot{index: int32(i), row: int32(i)}
	}
	c.next = 0
	for _, column := range batch.Columns() {
		c.count(column, slots)
	}
}

// A slot is an index into an array, and the row of the batch that it belongs to.
type slot struct{ index, row int32 }

// count takes the slots of an array that have no null above them, in order.
func (c *leafCounter) count(values arrow.Array, slots []slot) {
	valid := make([]slot, 0, len(slots))
	for _, s := range slots {
		if values.IsValid(int(s.index)) {
			valid = append(valid, s)
		}
	}
	switch values := values.(type) {
	case array.ListLike:
		var elements []slot
		for _, s := range valid {
			for i, end := values.ValueOffsets(int(s.index)); i < end; i++ {
				elements = append(elements, slot{index: int32(i), row: s.row})
			}
		}
		c.count(values.ListValues(), elements)
	case *array.Struct:
		for i := range values.NumField() {
			c.count(values.Field(i), valid)
		}
	default:
		c.tallies[c.next].add(valid)
		c.next++
	}
}

func (t *leafTally) add(slots []slot) {
	for len(slots) > 0 {
		count := 1
		for count < len(slots) && slots[count].row == slots[0].row {
			count++
		}
		t.rows++
		t.least = min(t.least, count)
		t.most = max(t.most, count)
		slots = slots[count:]
	}
}
