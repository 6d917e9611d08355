package testkit

import (
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tfarrow/tfarrow/schema"
)

// dirty hands out memory that is not zeroed, as a pool does, and spoils it when it is freed.
type dirty struct{ memory.Allocator }

func (d dirty) Allocate(size int) []byte {
	b := d.Allocator.Allocate(size)
	memory.Set(b, 0xa5)
	return b
}

func (dirty) Free(b []byte) { memory.Set(b, 0x5a) }

// Allocator returns a checked allocator of dirty memory. The test fails if it
// ends with memory or goroutines left over, so it must not be a parallel one.
func Allocator(t testing.TB) *memory.CheckedAllocator {
	mem, goroutines := memory.NewCheckedAllocator(dirty{memory.NewGoAllocator()}), runtime.NumGoroutine()
	t.Cleanup(func() {
		mem.AssertSize(t, 0)
		for deadline := time.Now().Add(time.Minute); runtime.NumGoroutine() > goroutines; time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				stacks := make([]byte, 1<<16)
				t.Fatalf("leaked goroutines:\n%s", stacks[:runtime.Stack(stacks, true)])
			}
		}
	})
	return mem
}

// Must ends the test on an error: Must(f())(t).
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		Check(t, err)
		return value
	}
}

// Check ends the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Mentions fails the test unless the message, or error, has every part.
func Mentions(t testing.TB, message any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if text := fmt.Sprint(message); message == nil || !strings.Contains(text, part) {
			t.Errorf("want %q in: %s", part, text)
		}
	}
}

// Spec parses JSON in which ' stands for a double quote.
func Spec(text string) *schema.Spec {
	spec := new(schema.Spec)
	if err := spec.UnmarshalJSON([]byte(strings.ReplaceAll(text, "'", `"`))); err != nil {
		panic(err)
	}
	return spec
}

// Float shows a float exactly.
func Float(x float32) string {
	if x != x {
		return fmt.Sprintf("NaN(%x)", math.Float32bits(x))
	}
	return fmt.Sprint(x)
}

// Double is Float for a float64.
func Double(x float64) string {
	if x != x {
		return fmt.Sprintf("NaN(%x)", math.Float64bits(x))
	}
	return fmt.Sprint(x)
}

// List shows the parts as a list.
func List(parts ...string) string { return "[" + strings.Join(parts, " ") + "]" }

// Value shows a value exactly, whatever kind of list or string holds it.
func Value(a arrow.Array, i int) string {
	if a.IsNull(i) {
		return "null"
	}
	var parts []string
	switch a := a.(type) {
	case array.ListLike:
		for j, end := a.ValueOffsets(i); j < end; j++ {
			parts = append(parts, Value(a.ListValues(), int(j)))
		}
	case *array.Struct:
		for field := range a.NumField() {
			parts = append(parts, Value(a.Field(field), i))
		}
	case *array.Float32:
		return Float(a.Value(i))
	case *array.Float64:
		return Double(a.Value(i))
	case interface{ Value(int) []byte }:
		return fmt.Sprintf("%q", a.Value(i))
	case interface{ Value(int) string }:
		return fmt.Sprintf("%q", a.Value(i))
	default:
		return a.ValueStr(i)
	}
	return List(parts...)
}

// Rows validates a batch, and shows each row as its values.
func Rows(t testing.TB, batch arrow.RecordBatch) (rows []string) {
	t.Helper()
	Check(t, array.ValidateRecordFull(batch))
	for i := range int(batch.NumRows()) {
		values := make([]string, batch.NumCols())
		for c, column := range batch.Columns() {
			values[c] = Value(column, i)
		}
		rows = append(rows, strings.Join(values, " "))
	}
	return rows
}

// Drain returns the rows and the error of a reader, and releases it.
func Drain(t testing.TB, r array.RecordReader) (rows []string, err error) {
	t.Helper()
	defer r.Release()
	for r.Next() {
		rows = append(rows, Rows(t, r.RecordBatch())...)
	}
	return rows, r.Err()
}

// Equal fails the test at the first row that differs.
func Equal(t testing.TB, got, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("row %d:\n got %.2000s\nwant %.2000s", i, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("got %d rows, want %d", len(got), len(want))
	}
}
