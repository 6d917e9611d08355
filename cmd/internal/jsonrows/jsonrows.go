// Package jsonrows writes the rows of batches as JSON lines, for --head.
//
// Values are written as in a spec's defaults: bytes that are not UTF-8 as
// {"base64": "..."}, and the floats that JSON lacks as "NaN", "Infinity" and "-Infinity".
package jsonrows

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tfarrow/tfarrow/cmd/internal/console"
)

// How much of one column's value a Writer shows if it cuts.
const (
	shownElements = 12 // over all its lists
	shownRunes    = 60 // of a text
	shownBytes    = 12 // of other bytes
)

// pieceBytes is how much of a large value is encoded at a time. It is a multiple of 3, so that only the end of base64 is padded.
const pieceBytes = 48 << 10

// A Writer writes rows. Each line is valid JSON, also where values are cut.
type Writer struct {
	// out keeps its first error for Flush, so no single write is checked.
	out  *bufio.Writer
	cuts bool
	// elementsLeft is how many more elements of the current column's lists are shown.
	elementsLeft int
}

// NewWriter returns a Writer. If it cuts, long values end in a note of what is left out.
func NewWriter(out io.Writer, cuts bool) *Writer {
	return &Writer{out: bufio.NewWriter(out), cuts: cuts}
}

// Write writes a line for each row.
func (w *Writer) Write(batch arrow.RecordBatch) error {
	for row := range int(batch.NumRows()) {
		w.put("{")
		for i, column := range batch.Columns() {
			w.elementsLeft = shownElements
			w.writeKey(i, batch.ColumnName(i))
			w.writeValue(column, row)
		}
		w.put("}\n")
	}
	return w.out.Flush()
}

func (w *Writer) put(text string) { _, _ = w.out.WriteString(text) }

// writeKey starts an object's field of that number.
func (w *Writer) writeKey(number int, name string) {
	if number > 0 {
		w.put(", ")
	}
	w.writeString(name)
	w.put(": ")
}

func (w *Writer) writeValue(values arrow.Array, i int) {
	if values.IsNull(i) {
		w.put("null")
		return
	}
	switch values := values.(type) {
	case array.ListLike: // also a map, as a list of its entries
		start, end := values.ValueOffsets(i)
		w.writeList(values.ListValues(), int(start), int(end))
	case *array.Struct:
		w.put("{")
		for field := range values.NumField() {
			w.writeKey(field, values.DataType().(*arrow.StructType).Field(field).Name)
			w.writeValue(values.Field(field), i)
		}
		w.put("}")
	case *array.String:
		w.writeText(values.Value(i))
	case *array.Binary:
		w.writeBytes(values.ValueString(i))
	case *array.Float32:
		w.put(formatFloat(values.Value(i)))
	case *array.Float64:
		w.put(formatFloat(values.Value(i)))
	default: // a bool or an integer
		w.put(values.ValueStr(i))
	}
}

func (w *Writer) writeList(elements arrow.Array, start, end int) {
	w.put("[")
	for i := start; i < end; i++ {
		if i > start {
			w.put(", ")
		}
		if w.cuts && w.elementsLeft <= 0 && i > start {
			w.writeString(fmt.Sprintf("... %d more", end-i))
			break
		}
		w.elementsLeft--
		w.writeValue(elements, i)
	}
	w.put("]")
}

func (w *Writer) writeBytes(value string) {
	if utf8.ValidString(value) {
		w.writeText(value)
		return
	}
	note := ""
	if w.cuts && len(value) > 2*shownBytes {
		note = cutNote(len(value))
		value = value[:shownBytes]
	}
	w.put(`{"base64": "`)
	for value != "" {
		size := min(len(value), pieceBytes)
		w.put(base64.StdEncoding.EncodeToString([]byte(value[:size])))
		value = value[size:]
	}
	w.put(note + `"}`)
}

func (w *Writer) writeText(text string) {
	if w.cuts && utf8.RuneCountInString(text) > shownRunes+len(cutNote(len(text))) {
		text = fmt.Sprintf("%.*s%s", shownRunes, text, cutNote(len(text)))
	}
	w.writeString(text)
}

func cutNote(size int) string { return fmt.Sprintf("... (%d bytes)", size) }

// writeString takes UTF-8.
func (w *Writer) writeString(text string) {
	var quoted bytes.Buffer
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	w.put(`"`)
	for text != "" {
		size := min(len(text), pieceBytes)
		for size < len(text) && !utf8.RuneStart(text[size]) {
			size++
		}
		quoted.Reset()
		_ = encoder.Encode(text[:size]) // a string cannot fail
		inside := quoted.Bytes()[len(`"`) : quoted.Len()-len("\"\n")]
		w.put(console.EscapeJSON(inside))
		text = text[size:]
	}
	w.put(`"`)
}

// formatFloat gives the fewest digits that read back as the same value, and a point even to a whole number.
func formatFloat[F float32 | float64](value F) string {
	switch wide := float64(value); {
	case math.IsNaN(wide):
		return `"NaN"`
	case math.IsInf(wide, 1):
		return `"Infinity"`
	case math.IsInf(wide, -1):
		return `"-Infinity"`
	}
	digits, _ := json.Marshal(value) // only those three fail
	if strings.ContainsAny(string(digits), ".e") {
		return string(digits)
	}
	return string(digits) + ".0"
}
