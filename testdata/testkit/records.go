// Package testkit builds records and compares batches, for the tests of every package.
package testkit

import (
	"bytes"
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/tfarrow/tfarrow/tfrecord"
)

// Features maps keys to serialized Feature messages. A nil one has no kind.
type Features map[string][]byte

// Lists maps keys to their steps.
type Lists map[string][][]byte

// Field returns a length-delimited field.
func Field(number protowire.Number, parts ...[]byte) []byte {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	field := make([]byte, 0, protowire.SizeTag(number)+protowire.SizeBytes(size))
	field = protowire.AppendTag(field, number, protowire.BytesType)
	field = protowire.AppendVarint(field, uint64(size))
	for _, part := range parts {
		field = append(field, part...)
	}
	return field
}

func packed(kind protowire.Number, run []byte) []byte {
	if len(run) == 0 {
		return Field(kind)
	}
	return Field(kind, Field(1, run))
}

// Ints returns a Feature of integers.
func Ints(values ...int64) []byte {
	var run []byte
	for _, v := range values {
		run = protowire.AppendVarint(run, uint64(v))
	}
	return packed(3, run)
}

// Floats returns a Feature of floats.
func Floats(values ...float32) []byte {
	var run []byte
	for _, v := range values {
		run = binary.LittleEndian.AppendUint32(run, math.Float32bits(v))
	}
	return packed(2, run)
}

// Strings returns a Feature of bytes.
func Strings(values ...string) []byte {
	var list []byte
	for _, v := range values {
		list = append(list, Field(1, []byte(v))...)
	}
	return Field(1, list)
}

// Entry returns one entry of a Features or FeatureLists message.
func Entry(key string, value []byte) []byte { return Field(1, Field(1, []byte(key)), Field(2, value)) }

func entries(features Features) (message []byte) {
	for _, key := range slices.Sorted(maps.Keys(features)) {
		message = append(message, Entry(key, features[key])...)
	}
	return message
}

// Example returns a serialized Example.
func Example(features Features) []byte { return Field(1, entries(features)) }

// Sequence returns a serialized SequenceExample.
func Sequence(context Features, lists Lists) []byte {
	messages := make(Features)
	for key, steps := range lists {
		messages[key] = nil
		for _, step := range steps {
			messages[key] = append(messages[key], Field(1, step)...)
		}
	}
	return append(Example(context), Field(2, entries(messages))...)
}

// ELWC returns a serialized ExampleListWithContext.
func ELWC(context Features, items ...Features) (record []byte) {
	for _, item := range items {
		record = append(record, Field(1, Example(item))...)
	}
	return append(record, Field(2, Example(context))...)
}

// EIE returns a serialized Example-in-Example.
func EIE(context Features, items ...Features) []byte {
	var serialized []string
	for _, item := range items {
		serialized = append(serialized, string(Example(item)))
	}
	return Example(Features{"serialized_context": Strings(string(Example(context))), "serialized_examples": Strings(serialized...)})
}

// Framed returns a TFRecord file.
func Framed(records ...[]byte) []byte {
	var file bytes.Buffer
	w := tfrecord.NewWriter(&file)
	for _, record := range records {
		_ = w.Write(record)
	}
	return file.Bytes()
}

// Numbered returns Examples whose "n" counts from first, and whose "text" has up to size bytes.
func Numbered(first, count, size int) (records [][]byte) {
	for n := first; n < first+count; n++ {
		text := bytes.Repeat([]byte{'a' + byte(n%26)}, size-n%(size/2+1))
		records = append(records, Example(Features{"n": Ints(int64(n)), "text": Strings(string(text))}))
	}
	return records
}

// Gzip compresses data.
func Gzip(data []byte) []byte {
	var out bytes.Buffer
	w := gzipWriters.Get().(*gzip.Writer)
	defer gzipWriters.Put(w)
	w.Reset(&out)
	_, _ = w.Write(data)
	_ = w.Close()
	return out.Bytes()
}

// A new writer costs far more than a small value does.
var (
	gzipWriters = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}
	zlibWriters = sync.Pool{New: func() any { return zlib.NewWriter(nil) }}
)

// Zlib compresses a value.
func Zlib(data []byte) string {
	var out bytes.Buffer
	w := zlibWriters.Get().(*zlib.Writer)
	defer zlibWriters.Put(w)
	w.Reset(&out)
	_, _ = w.Write(data)
	_ = w.Close()
	return out.String()
}

// Varint returns a field of one number.
func Varint(number protowire.Number, value int64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, number, protowire.VarintType), uint64(value))
}

// Some of the numbers of TensorFlow's DataType.
const (
	DTFloat  = 1
	DTUint8  = 4
	DTString = 7
)

// Tensor returns a serialized TensorProto. values are its further fields, such as Field(4, content).
func Tensor(dataType int64, shape []int64, values ...[]byte) string {
	var dims []byte
	for _, size := range shape {
		dims = append(dims, Field(2, Varint(1, size))...)
	}
	return string(slices.Concat(Varint(1, dataType), Field(2, dims), slices.Concat(values...)))
}
