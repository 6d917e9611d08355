package pqread

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/tfarrow/tfarrow/arrowconv/internal/work"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

func batchOf(t testing.TB, columns ...arrow.Array) arrow.RecordBatch {
	t.Helper()
	var fields []arrow.Field
	for i, column := range columns {
		fields = append(fields, arrow.Field{Name: string(rune('a' + i)), Type: column.DataType(), Nullable: true})
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, int64(columns[0].Len()))
}

func fromJSON(t testing.TB, dataType arrow.DataType, text string) arrow.Array {
	t.Helper()
	column, _, err := array.FromJSON(memory.DefaultAllocator, dataType, strings.NewReader(text))
	kit.Check(t, err)
	return column
}

// write stores a batch with arrow-go's writer, as that many row groups with the same rows.
func write(t testing.TB, batch arrow.RecordBatch, groups int, options ...parquet.WriterProperty) []byte {
	t.Helper()
	var file bytes.Buffer
	writer := kit.Must(pqarrow.NewFileWriter(batch.Schema(), &file, parquet.NewWriterProperties(options...), pqarrow.DefaultWriterProps()))(t)
	for range groups {
		kit.Check(t, writer.Write(batch))
	}
	kit.Check(t, writer.Close())
	return file.Bytes()
}

func open(t testing.TB, file []byte, columns ...string) array.RecordReader {
	t.Helper()
	reader := kit.Must(Open(io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file))), columns, kit.Allocator(t)))(t)
	t.Cleanup(reader.Release)
	return reader
}

func TestEachTypeKeepsItsValues(t *testing.T) {
	nested := arrow.ListOf(arrow.StructOf(
		arrow.Field{Name: "n", Type: arrow.PrimitiveTypes.Int8, Nullable: true},
		arrow.Field{Name: "words", Type: arrow.ListOf(arrow.BinaryTypes.String), Nullable: true}))
	for dataType, text := range map[arrow.DataType]string{
		nested:                                        `[[{"n": -1, "words": ["a", null]}, null, {"words": []}], [], null, [{"n": 2}]]`,
		arrow.FixedWidthTypes.Boolean:                 `[true, null, false]`,
		arrow.PrimitiveTypes.Uint16:                   `[65535, null]`,
		arrow.FixedWidthTypes.Float16:                 `[1.5, null]`,
		arrow.FixedWidthTypes.Date32:                  `["2020-02-29"]`,
		arrow.FixedWidthTypes.Time64us:                `["01:02:03"]`,
		arrow.FixedWidthTypes.Timestamp_ms:            `["2020-02-29T01:02:03Z"]`,
		&arrow.Decimal128Type{Precision: 5, Scale: 2}: `["-1.25", null, "999.99"]`,
		&arrow.Decimal256Type{Precision: 50}:          `["-12345678901234567890123456789012345678901"]`,
		arrow.Null:                                    `[null, null]`,
	} {
		want := fromJSON(t, dataType, text)
		for _, version := range []parquet.DataPageVersion{parquet.DataPageV1, parquet.DataPageV2} {
			reader := open(t, write(t, batchOf(t, want), 1, parquet.WithDataPageVersion(version)))
			if !reader.Next() || !array.Equal(reader.RecordBatch().Column(0), want) {
				t.Errorf("got %v and %v, want %s", reader.RecordBatch(), reader.Err(), text)
			}
		}
	}
}

func TestBatchesAreCutByWhatTheyExpandTo(t *testing.T) {
	const nulls, repeats = 50_000, 300
	texts := array.NewStringBuilder(memory.DefaultAllocator)
	lists := array.NewListBuilder(memory.DefaultAllocator, arrow.PrimitiveTypes.Int64)
	large := strings.Repeat("x", 100_000)
	texts.AppendNulls(nulls)
	for row := range nulls + repeats {
		lists.Append(true)
		lists.ValueBuilder().(*array.Int64Builder).Append(int64(row))
		if row >= nulls {
			texts.Append(large)
		}
		if row%20_000 == 7 { // longer than a step
			lists.ValueBuilder().(*array.Int64Builder).AppendValues(make([]int64, 3*maxStep), nil)
		}
	}
	want := batchOf(t, texts.NewArray(), lists.NewArray())
	reader := open(t, write(t, want, 3, parquet.WithDataPageSize(10_000)))
	var rows int64
	for reader.Next() {
		batch := reader.RecordBatch()
		start := rows % want.NumRows()
		rows += batch.NumRows()
		if size := work.BatchMemory(batch); size > 8*batchBytes || !array.RecordEqual(batch, want.NewSlice(start, start+batch.NumRows())) {
			t.Fatalf("the batch that ends at row %d takes %d bytes, or has other values", rows, size)
		}
	}
	if reader.Err() != nil || rows != 3*want.NumRows() {
		t.Errorf("got %d rows: %v", rows, reader.Err())
	}
}

func TestAReaderCanBeReleasedEarly(t *testing.T) {
	numbers := fromJSON(t, arrow.PrimitiveTypes.Int64, "[1, 2]")
	reader := open(t, write(t, batchOf(t, numbers, numbers), 50), "b", "none")
	if !reader.Next() || reader.Schema().NumFields() != 1 {
		t.Error(reader.Schema(), reader.Err())
	}
}

// failingFile has only its end.
type failingFile struct {
	*bytes.Reader
	err error
}

func (f failingFile) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 8 {
		return 0, f.err
	}
	return f.Reader.ReadAt(p, offset)
}

func TestAnOutageIsNoDamage(t *testing.T) {
	file := failingFile{bytes.NewReader(write(t, batchOf(t, fromJSON(t, arrow.PrimitiveTypes.Int64, "[1]")), 1)), errors.New("gone")}
	reader := kit.Must(Open(io.NewSectionReader(file, 0, file.Size()), nil, kit.Allocator(t)))(t)
	defer reader.Release()
	if reader.Next() || !errors.Is(reader.Err(), file.err) || strings.Contains(reader.Err().Error(), "damaged") {
		t.Error(reader.Err())
	}
}

func TestRunsGiveTheSameValuesInAnyPieces(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for bitWidth := 1; bitWidth <= 20; bitWidth++ {
		var want []int32
		for range 200 {
			want = append(want, slices.Repeat([]int32{random.Int32N(1 << bitWidth)}, 1+random.IntN(40)*random.IntN(2))...)
		}
		encoding := &rle.Encoding{BitWidth: bitWidth}
		var pieces runs[int32]
		pieces.reset(kit.Must(encoding.EncodeInt32(nil, want))(t), bitWidth, encoding.DecodeInt32)
		var got []int32
		for len(got) < len(want) {
			got = kit.Must(pieces.appendTo(got, min(random.IntN(50), len(want)-len(got))))(t)
		}
		if _, err := pieces.appendTo(nil, 8); !slices.Equal(got, want) || err == nil {
			t.Fatalf("with %d bits: %v", bitWidth, err)
		}
	}
}

func TestOlderListLayouts(t *testing.T) {
	group := func(name string, repetition format.FieldRepetitionType, children int32) format.SchemaElement {
		return format.SchemaElement{Name: name, RepetitionType: thrift.New(repetition), NumChildren: thrift.New(children)}
	}
	number := func(name string, repetition format.FieldRepetitionType) format.SchemaElement {
		return format.SchemaElement{Name: name, RepetitionType: thrift.New(repetition), Type: thrift.New(format.Int32)}
	}
	list := group("x", format.Optional, 1)
	list.LogicalType.Value = new(format.ListType)
	for want, elements := range map[string][]format.SchemaElement{
		"list<item: int32>":                            {list, number("array", format.Repeated)},
		"list<item: int32, nullable>":                  {list, group("bag", format.Repeated, 1), number("n", format.Optional)},
		"list<item: struct<n: int32>>":                 {list, group("x_tuple", format.Repeated, 1), number("n", format.Required)},
		"list<item: struct<a: int32, b: int32>>":       {list, group("pair", format.Repeated, 2), number("a", format.Required), number("b", format.Required)},
		"list<item: struct<inner: list<item: int32>>>": {group("bare", format.Repeated, 1), number("inner", format.Repeated)},
	} {
		fields, _, err := fieldsOf(append([]format.SchemaElement{group("root", format.Required, 1)}, elements...))
		kit.Check(t, err)
		kit.Equal(t, []string{fields[0].Type.String()}, []string{want})
	}
}

func TestBothKindsOfLZ4(t *testing.T) {
	half := bytes.Repeat([]byte("abc"), 100)
	block := make([]byte, 400)
	block = block[:kit.Must(lz4.CompressBlock(half, block, nil))(t)]
	sized := func(size int, rest ...byte) []byte {
		return append(binary.BigEndian.AppendUint32(nil, uint32(size)), rest...)
	}
	hadoop := slices.Concat(sized(2*len(half)), sized(len(block), block...), sized(len(block), block...), sized(len(half)), sized(len(block), block...))
	for halves, stored := range map[int][]byte{1: block, 3: hadoop} {
		page := make([]byte, halves*len(half))
		kit.Check(t, decompress(format.Lz4, page, stored))
		kit.Equal(t, []string{string(page)}, []string{strings.Repeat(string(half), halves)})
	}
}

func FuzzOpen(f *testing.F) {
	kit.LimitMinimizing(f)
	batch := batchOf(f, fromJSON(f, arrow.ListOf(arrow.BinaryTypes.String), `[["a", null], [], null]`), fromJSON(f, arrow.PrimitiveTypes.Int32, "[1, 2, null]"))
	f.Add(write(f, batch, 2, parquet.WithStats(false)))
	f.Add(write(f, batch, 1, parquet.WithDataPageVersion(parquet.DataPageV2), parquet.WithDictionaryDefault(false),
		parquet.WithEncodingFor("b", parquet.Encodings.DeltaBinaryPacked)))
	f.Fuzz(func(t *testing.T, file []byte) {
		reader, err := Open(io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file))), nil, kit.Allocator(t))
		if err != nil {
			return
		}
		defer reader.Release()
		for batches := 0; batches < 10 && reader.Next(); batches++ {
			for _, column := range reader.RecordBatch().Columns() {
				kit.Check(t, array.Validate(column))
			}
		}
	})
}
