package pqwrite

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tfarrow/tfarrow/arrowconv/internal/work"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

// wideBatch has the same array in each column.
func wideBatch(columns int, values arrow.Array) arrow.RecordBatch {
	fields := generate(columns, func(i int) arrow.Field {
		return arrow.Field{Name: fmt.Sprint(i), Type: values.DataType(), Nullable: true}
	})
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), generate(columns, func(int) arrow.Array { return values }), int64(values.Len()))
}

// sparse has one row in a hundred that is present.
func sparse(dataType arrow.DataType, rows int, value, absent string) arrow.Array {
	b := array.NewBuilder(memory.DefaultAllocator, dataType)
	for i := range rows {
		text := absent
		if i%100 == 0 {
			text = value
		}
		if err := b.AppendValueFromString(text); err != nil {
			panic(err)
		}
	}
	return b.NewArray()
}

func TestRowGroupsAreSizedByWhatTheyStore(t *testing.T) {
	const rows = 5000
	rng := rand.New(rand.NewPCG(1, 1))
	int64s := arrow.PrimitiveTypes.Int64
	for name, c := range map[string]struct {
		batch  arrow.RecordBatch
		groups int
	}{
		"nulls":         {wideBatch(100, sparse(int64s, rows, "7", "(null)")), 1},
		"empty lists":   {wideBatch(100, sparse(arrow.ListOf(int64s), rows, "[1,2]", "[]")), 1},
		"null vectors":  {wideBatch(100, sparse(arrow.FixedSizeListOf(4, int64s), rows, "[1,2,3,4]", "(null)")), 1},
		"wide defaults": {wideBatch(300, sparse(int64s, rows, "7", "0")), 1},
		"wide noise":    {wideBatch(300, numbersOf(generate(rows, func(int) int64 { return rng.Int64() })...)), 9},
		"scalars":       {wideBatch(100, numbersOf(generate(rows, func(int) int64 { return rng.Int64() })...)), 4},
		"vectors":       {batchOf(vectorsOf(100, numbersOf(make([]int64, 100*rows)...))), 8},
	} {
		options := withPages(defaults(t), 2<<10)
		options.limits.segmentBytes = 64 << 10
		options.limits.groupBytes = 1 << 20
		data := write(t, options, c.batch)
		if groups := open(t, data).NumRowGroups(); groups != c.groups {
			t.Errorf("%s: %d row groups, want %d", name, groups, c.groups)
		}
		options.Pool = work.NewPool(5, 1<<30)
		if !bytes.Equal(data, write(t, options, c.batch.NewSlice(0, 1234), c.batch.NewSlice(1234, rows))) {
			t.Errorf("%s: the bytes depend on the workers or the batching", name)
		}
	}
}

func TestAGivenRowGroupSizeCountsArrowBytes(t *testing.T) {
	one := batchOf(numbersOf[int64](7))
	if groups := open(t, roundTrip(t, defaults(t), one, one, one)).NumRowGroups(); groups != 1 {
		t.Errorf("%d row groups for three small batches", groups)
	}
	options := defaults(t)
	options.RowGroupBytes = 8125 // a thousand numbers with their validity
	if groups := open(t, roundTrip(t, options, batchOf(sparse(arrow.PrimitiveTypes.Int64, 3000, "7", "(null)")))).NumRowGroups(); groups != 3 {
		t.Errorf("%d row groups, want 3", groups)
	}
	options.RowGroupBytes = 1
	if groups := open(t, write(t, options, batchOf(numbersOf(make([]int64, math.MaxInt16+2)...)))).NumRowGroups(); groups != math.MaxInt16+2 {
		t.Errorf("%d row groups, want one for each row", groups)
	}
}

func TestBatchesAreReleasedBeforeTheirRowGroupEnds(t *testing.T) {
	allocator := memory.NewCheckedAllocator(memory.DefaultAllocator)
	options := defaults(t)
	options.Pool = work.NewPool(1, 16<<20)
	schema := arrow.NewSchema([]arrow.Field{{Name: "x", Type: arrow.PrimitiveTypes.Int64, Nullable: true}}, nil)
	w := kit.Must(NewWriter(io.Discard, schema, options))(t)
	defer w.Abort()
	for range 500 {
		nulls := array.MakeArrayOfNull(allocator, arrow.PrimitiveTypes.Int64, 10_000)
		batch := array.NewRecordBatch(schema, []arrow.Array{nulls}, 5) // a small batch in large buffers
		kit.Check(t, w.Write(batch))
		batch.Release()
		nulls.Release()
		if held := allocator.CurrentAlloc(); held > 12<<20 {
			t.Fatalf("the writer holds %d bytes of batches", held)
		}
	}
}

func TestOneHeavyColumnKeepsEveryWorkerBusy(t *testing.T) {
	const workers = 32
	options := defaults(t)
	options.Pool = work.NewPool(workers, work.DefaultBudget(workers))
	// Each worker stops as it asks for the small buffer of a compressed page.
	options.Allocator = kit.NewCrowd(t, workers).Allocator(options.Allocator, 1<<10, 256<<10)
	page := batchOf(stringsOf(arrow.BinaryTypes.Binary, strings.Repeat("x", 1<<20)))
	if rows := open(t, write(t, options, slices.Repeat([]arrow.RecordBatch{page}, 80)...)).NumRows(); rows != 80 {
		t.Errorf("%d rows", rows)
	}
}
