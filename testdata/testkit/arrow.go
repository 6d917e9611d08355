package testkit

import (
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tfarrow/tfarrow/schema"
)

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
func Value(a arrow.Array, i int) string { return string(appendValue(nil, a, i)) }

// appendValue appends, since the property tests show many millions of values.
func appendValue(text []byte, a arrow.Array, i int) []byte {
	if a.IsNull(i) {
		return append(text, "null"...)
	}
	switch a := a.(type) {
	case *array.Int64:
		return strconv.AppendInt(text, a.Value(i), 10)
	case *array.Float32:
		return append(text, Float(a.Value(i))...)
	case *array.Float64:
		return append(text, Double(a.Value(i))...)
	case *array.Struct:
		text = appendJoined(append(text, '['), a.NumField(), func(text []byte, field int) []byte { return appendValue(text, a.Field(field), i) })
		return append(text, ']')
	case *array.Map: // whose order has no meaning
		var entries []string
		for j, end := a.ValueOffsets(i); j < end; j++ {
			entries = append(entries, Value(a.ListValues(), int(j)))
		}
		slices.Sort(entries)
		return append(text, List(entries...)...)
	case array.ListLike:
		start, end := a.ValueOffsets(i)
		values := a.ListValues()
		text = appendJoined(append(text, '['), int(end-start), func(text []byte, j int) []byte { return appendValue(text, values, int(start)+j) })
		return append(text, ']')
	case interface{ Value(int) []byte }:
		return appendQuoted(text, string(a.Value(i)))
	case interface{ Value(int) string }:
		return appendQuoted(text, a.Value(i))
	}
	return append(text, a.ValueStr(i)...)
}

// appendJoined appends count parts, with spaces between them.
func appendJoined(text []byte, count int, appendPart func([]byte, int) []byte) []byte {
	for i := range count {
		if i > 0 {
			text = append(text, ' ')
		}
		text = appendPart(text, i)
	}
	return text
}

// appendQuoted is strconv.AppendQuote, which is slow. So a value that needs no escape
// takes a shortcut, and a blob of 64 KiB or more that needs one is shown by its hash.
func appendQuoted(text []byte, value string) []byte {
	needsEscape := strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' })
	switch {
	case needsEscape && len(value) >= 64<<10:
		return fmt.Appendf(text, "sha256:%x", sha256.Sum256([]byte(value)))
	case needsEscape:
		return strconv.AppendQuote(text, value)
	}
	text = append(text, '"')
	text = append(text, value...)
	return append(text, '"')
}

// Rows validates a batch, and shows each row as its values.
func Rows(t testing.TB, batch arrow.RecordBatch) (rows []string) {
	t.Helper()
	Check(t, array.ValidateRecordFull(batch))
	columns := batch.Columns()
	var text []byte
	for i := range int(batch.NumRows()) {
		text = appendJoined(text[:0], len(columns), func(text []byte, c int) []byte { return appendValue(text, columns[c], i) })
		rows = append(rows, string(text))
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
