package record

import (
	"math"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/tfarrow/tfarrow/arrowconv/internal/cause"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wire"
	"github.com/tfarrow/tfarrow/schema"
)

// To be surveyed, a raw record is copied into an Example, as the value of its one feature.
// That way it is counted, and tested for text and tensors, by the same code as any other value.

const (
	// maxRawBytes leaves room for that Example in a cell.
	maxRawBytes = math.MaxInt32 - 64
	// maxKeptBuffer leaves the copy of an outsized record to the garbage collector.
	maxKeptBuffer = 4 << 20
)

// RawSpec returns the plain spec of the format raw.
func RawSpec() *schema.Spec {
	return &schema.Spec{Format: schema.Raw, Features: []schema.Feature{{Name: schema.RawKey, Kind: schema.FixedLen, DType: schema.Bytes}}}
}

// wrapper holds the Examples of one tile.
type wrapper struct {
	buffer   []byte
	examples []wire.Cell
	// original is the scanner's own buffer, while isActive.
	original []byte
	isActive bool
}

// Wrap returns the records of a tile as the index takes them. Those of the format
// raw become Examples in another buffer, which is the scanner's until [Index.Unwrap].
func (x *Index) Wrap(layout Layout, records []wire.Cell) ([]wire.Cell, *Fault) {
	if layout.format != schema.Raw {
		return records, nil
	}
	w := &x.wrapper
	w.buffer = w.buffer[:0]
	w.examples = w.examples[:0]
	for _, cell := range records {
		if cell.Len > maxRawBytes {
			return nil, NewFault(cause.Errorf(cause.ErrLimit, "the format raw reads records of up to %d bytes", maxRawBytes))
		}
		start := len(w.buffer)
		w.buffer = appendExample(w.buffer, x.Scanner.Bytes(cell))
		w.examples = append(w.examples, wire.Span(start, len(w.buffer)))
	}
	w.original = x.Scanner.Buf
	w.isActive = true
	x.Scanner.Buf = w.buffer
	return w.examples, nil
}

// Unwrap undoes [Index.Wrap].
func (x *Index) Unwrap() {
	w := &x.wrapper
	if !w.isActive {
		return
	}
	x.Scanner.Buf = w.original
	w.original = nil
	w.isActive = false
	if cap(w.buffer) > maxKeptBuffer {
		w.buffer = nil
	}
}

// appendExample appends an Example whose one feature has that value.
func appendExample(dst, value []byte) []byte {
	// The sizes of the messages, from the inside out.
	list := fieldSize(len(value))
	feature := fieldSize(list)
	entry := fieldSize(len(schema.RawKey)) + fieldSize(feature)
	features := fieldSize(entry)

	dst = appendFieldStart(dst, 1, features)
	dst = appendFieldStart(dst, 1, entry)
	dst = appendFieldStart(dst, 1, len(schema.RawKey))
	dst = append(dst, schema.RawKey...)
	dst = appendFieldStart(dst, 2, feature)
	dst = appendFieldStart(dst, 1, list)
	dst = appendFieldStart(dst, 1, len(value))
	return append(dst, value...)
}

// fieldSize returns what a length-delimited field with a one-byte tag takes.
func fieldSize(length int) int { return 1 + protowire.SizeBytes(length) }

func appendFieldStart(dst []byte, number protowire.Number, length int) []byte {
	dst = protowire.AppendTag(dst, number, protowire.BytesType)
	return protowire.AppendVarint(dst, uint64(length))
}
