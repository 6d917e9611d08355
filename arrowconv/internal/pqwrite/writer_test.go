package pqwrite

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/tfarrow/tfarrow/arrowconv/internal/work"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
	"github.com/tfarrow/tfarrow/testdata/testkit/readback"
)

func batchOf(a arrow.Array) arrow.RecordBatch {
	schema := arrow.NewSchema([]arrow.Field{{Name: "x", Type: a.DataType(), Nullable: a.NullN() > 0}}, nil)
	return array.NewRecordBatch(schema, []arrow.Array{a}, int64(a.Len()))
}

func numbersOf[T arrow.NumericType](values ...T) arrow.Array {
	data := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes(values))}
	return array.MakeFromData(array.NewData(arrow.GetDataType[T](), len(values), data, nil, 0, 0))
}

func stringsOf(dataType arrow.BinaryDataType, values ...string) arrow.Array {
	b := array.NewBinaryBuilder(memory.DefaultAllocator, dataType)
	b.AppendStringValues(values, nil)
	return array.MakeFromData(b.NewArray().Data())
}

func vectorsOf(size int, values arrow.Array) arrow.Array {
	dataType := arrow.FixedSizeListOfNonNullable(int32(size), values.DataType())
	return array.MakeFromData(array.NewData(dataType, values.Len()/size, []*memory.Buffer{nil}, []arrow.ArrayData{values.Data()}, 0, 0))
}

func generate[T any](n int, at func(i int) T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = at(i)
	}
	return values
}

func open(t testing.TB, data []byte) *file.Reader {
	return kit.Must(file.NewParquetReader(bytes.NewReader(data)))(t)
}

func firstChunk(t testing.TB, data []byte) *metadata.ColumnChunkMetaData {
	return kit.Must(open(t, data).MetaData().RowGroup(0).ColumnChunk(0))(t)
}

// pageSizes returns the uncompressed sizes of the first chunk's data pages.
func pageSizes(t testing.TB, data []byte) (sizes []int) {
	pages := kit.Must(open(t, data).RowGroup(0).GetColumnPageReader(0))(t)
	for pages.Next() {
		if page, ok := pages.Page().(file.DataPage); ok {
			sizes = append(sizes, int(page.UncompressedSize()))
		}
	}
	kit.Check(t, pages.Err())
	return sizes
}

func readChunk[T any](t *testing.T, entries int64, read func(int64, []T, []int16, []int16) (int64, int, error)) []T {
	values := make([]T, entries)
	_, n, err := read(entries, values, make([]int16, entries), make([]int16, entries))
	kit.Check(t, err)
	return values[:n]
}

// checkStatistics compares each chunk's statistics with its values.
func checkStatistics(t *testing.T, data []byte) {
	r := open(t, data)
	for g, group := range r.MetaData().RowGroups {
		for c, chunk := range group.Columns {
			stats, entries := chunk.MetaData.Statistics, chunk.MetaData.NumValues
			count, ok := 0, true
			switch column := kit.Must(r.RowGroup(g).Column(c))(t).(type) {
			case *file.Int64ColumnChunkReader:
				values := readChunk(t, entries, column.ReadBatch)
				count, ok = bounded(values, stats.MinValue, stats.MaxValue)
				if column.Descriptor().SortOrder() == schema.SortUNSIGNED {
					count, ok = bounded(arrow.GetData[uint64](arrow.GetBytes(values)), stats.MinValue, stats.MaxValue)
				}
			case *file.Int32ColumnChunkReader:
				values := readChunk(t, entries, column.ReadBatch)
				count, ok = bounded(values, stats.MinValue, stats.MaxValue)
				if column.Descriptor().SortOrder() == schema.SortUNSIGNED {
					count, ok = bounded(arrow.GetData[uint32](arrow.GetBytes(values)), stats.MinValue, stats.MaxValue)
				}
			case *file.Float64ColumnChunkReader:
				count, ok = bounded(readChunk(t, entries, column.ReadBatch), stats.MinValue, stats.MaxValue)
			case *file.Float32ColumnChunkReader:
				count, ok = bounded(readChunk(t, entries, column.ReadBatch), stats.MinValue, stats.MaxValue)
			case *file.BooleanColumnChunkReader:
				values := readChunk(t, entries, column.ReadBatch)
				count = len(values)
				ok = count == 0 || (stats.MinValue[0] == 0) == slices.Contains(values, false) && (stats.MaxValue[0] == 1) == slices.Contains(values, true)
			case *file.ByteArrayColumnChunkReader:
				values := readChunk(t, entries, column.ReadBatch)
				if count = len(values); count > 0 && stats.MaxValue != nil {
					order := func(a, b parquet.ByteArray) int { return bytes.Compare(a, b) }
					low, high := bytes.Compare(stats.MinValue, slices.MinFunc(values, order)), bytes.Compare(stats.MaxValue, slices.MaxFunc(values, order))
					ok = low <= 0 && high >= 0 && (low == 0) == *stats.IsMinValueExact && (high == 0) == *stats.IsMaxValueExact
				}
			}
			if !ok || *stats.NullCount != entries-int64(count) {
				t.Errorf("row group %d, column %d of %d values: wrong statistics %v", g, c, count, stats)
			}
		}
	}
}

func bounded[T int32 | int64 | uint32 | uint64 | float32 | float64](values []T, least, most []byte) (count int, ok bool) {
	if len(values) == 0 || slices.ContainsFunc(values, func(v T) bool { return math.IsNaN(float64(v)) }) {
		return len(values), least == nil && most == nil
	}
	return len(values), least != nil && arrow.GetData[T](least)[0] == slices.Min(values) && arrow.GetData[T](most)[0] == slices.Max(values)
}

func TestFloatStatistics(t *testing.T) {
	negativeZero, inf := float32(math.Copysign(0, -1)), float32(math.Inf(1))
	for _, c := range []struct {
		values []float32
		want   string
	}{
		{[]float32{0}, "-0 0"}, {[]float32{negativeZero}, "-0 0"}, {[]float32{-2, negativeZero}, "-2 0"}, {[]float32{0, inf}, "-0 +Inf"},
		{[]float32{-inf, 3}, "-Inf 3"}, {[]float32{1, math.Float32frombits(0x7f800001), 2}, ""}, {[]float32{math.Float32frombits(0xff800001), 1}, ""},
	} {
		for _, repeats := range []int{1, 100} { // without and with a dictionary
			data := roundTrip(t, defaults(t), batchOf(numbersOf(slices.Repeat(c.values, repeats)...)))
			got := ""
			if stats := open(t, data).MetaData().RowGroups[0].Columns[0].MetaData.Statistics; stats.MinValue != nil {
				got = fmt.Sprint(arrow.GetData[float32](stats.MinValue)[0], arrow.GetData[float32](stats.MaxValue)[0])
			}
			if got != c.want || firstChunk(t, data).HasDictionaryPage() != (repeats > 1) {
				t.Errorf("%v times %d: bounds %q, want %q", c.values, repeats, got, c.want)
			}
		}
	}
}

func FuzzFloatBounds(f *testing.F) {
	for seed := range uint64(60) {
		rng := rand.New(rand.NewPCG(seed, 3))
		shift := float32(seed%3) - 1
		values := generate(500, func(int) float32 { return rng.Float32() - 0.5 + shift })
		values[rng.IntN(500)] *= []float32{1, -1, 2, 0, float32(math.NaN())}[seed%5]
		f.Add(arrow.GetBytes(values))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		data = data[:len(data)&^3]
		var fast, plain statistics
		fast.addFloats(data)
		for at := 0; at < len(data); at += 4 {
			bits := binary.LittleEndian.Uint32(data[at:])
			plain.addBounds(int64(floatOrder(int32(bits))), int64(floatOrder(int32(bits))))
			if bits&^(1<<31) > infinityBits {
				plain.nans++
			}
		}
		if fast.nans != plain.nans || plain.nans == 0 && (fast.least != plain.least || fast.most != plain.most) {
			t.Errorf("got %+v, want %+v", fast, plain)
		}
		var start statistics
		start.addFloats(data[:len(data)/16*4])
		for _, within := range []func([]byte, int32, int32) int{floatsWithin, floatsWithinPlain} {
			for _, bits := range arrow.GetData[int32](data[:within(data, int32(start.least), int32(start.most))]) {
				if order := int64(floatOrder(bits)); start.nans == 0 && (order < start.least || order > start.most) {
					t.Fatalf("%x is taken to be within %+v", bits, start)
				}
			}
		}
	})
}

func TestStringStatistics(t *testing.T) {
	long := strings.Repeat
	for _, c := range []struct {
		dataType    arrow.BinaryDataType
		values      []string
		least, most string
	}{
		{arrow.BinaryTypes.Binary, []string{"\x80", "", "\x7f"}, "", "\x80"},
		{arrow.BinaryTypes.Binary, []string{long("a", 64), long("b", 65)}, long("a", 64), long("b", 63) + "c"},
		{arrow.BinaryTypes.Binary, []string{"a" + long("\xff", 99)}, "a" + long("\xff", 63), "b"},
		{arrow.BinaryTypes.Binary, []string{"a", long("\xff", 99)}, "", ""},
		{arrow.BinaryTypes.String, []string{long("語", 30)}, long("語", 21), long("語", 20) + "誟"},
		{arrow.BinaryTypes.String, []string{"a" + long("\ud7ff\U0010ffff", 20)}, "a" + long("\ud7ff\U0010ffff", 9), "b"},
	} {
		stats := open(t, roundTrip(t, defaults(t), batchOf(stringsOf(c.dataType, c.values...)))).MetaData().RowGroups[0].Columns[0].MetaData.Statistics
		if string(stats.MinValue) != c.least || string(stats.MaxValue) != c.most {
			t.Errorf("%q: bounds %q and %q", c.values, stats.MinValue, stats.MaxValue)
		}
	}
}

// encodingsOf returns those of the first chunk's data pages, each stretch of one encoding once.
func encodingsOf(t testing.TB, data []byte) string {
	var encodings []string
	pages := kit.Must(open(t, data).RowGroup(0).GetColumnPageReader(0))(t)
	for pages.Next() {
		if page, ok := pages.Page().(file.DataPage); ok {
			encodings = append(encodings, page.Encoding().String())
		}
	}
	kit.Check(t, pages.Err())
	return strings.Join(slices.Compact(encodings), " ")
}

func TestEncodingsAreChosenByWhatTheySave(t *testing.T) {
	const n = 200_000
	rng := rand.New(rand.NewPCG(1, 1))
	integers := func(at func(i int) int64) arrow.Array { return numbersOf(generate(n, at)...) }
	texts := func(at func(i int) string) arrow.Array {
		return stringsOf(arrow.BinaryTypes.String, generate(n, at)...)
	}
	blob := strings.Repeat("x", 5000)
	for name, c := range map[string]struct {
		values arrow.Array
		want   string
	}{
		"labels":           {integers(func(int) int64 { return rng.Int64N(7) }), "RLE_DICTIONARY"},
		"hashed ids":       {integers(func(int) int64 { return rng.Int64N(50_000) * 0x1234567890abcd }), "RLE_DICTIONARY"},
		"sorted":           {integers(func(i int) int64 { return int64(i)*1000 - 5e7 }), "PLAIN"},
		"sorted, repeated": {integers(func(i int) int64 { return int64(i / 5) }), "RLE_DICTIONARY"},
		"any int32":        {numbersOf(generate(n, func(int) int32 { return int32(rng.Uint32()) })...), "PLAIN"},
		"any int64":        {integers(func(int) int64 { return int64(rng.Uint64()) }), "PLAIN"},
		"labels, then ids": {integers(func(i int) int64 { return max(rng.Int64N(7), int64(i-n/2)*9) }), "RLE_DICTIONARY PLAIN"},
		"long strings":     {texts(func(int) string { return fmt.Sprint("a long prefix ", rng.IntN(20_000)) }), "RLE_DICTIONARY"},
		"too many strings": {texts(func(i int) string { return fmt.Sprint("a rather long prefix, and then ", i/2) }), "RLE_DICTIONARY PLAIN"},
		"unique strings":   {texts(strconv.Itoa), "PLAIN"},
		"vectors":          {vectorsOf(8, numbersOf(make([]float32, n)...)), "PLAIN"},
		"blobs":            {stringsOf(arrow.BinaryTypes.Binary, blob, blob, blob), "PLAIN"},
	} {
		data := roundTrip(t, defaults(t), batchOf(c.values))
		if got := encodingsOf(t, data); got != c.want || firstChunk(t, data).HasDictionaryPage() != strings.HasPrefix(got, "RLE") {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
		if !bytes.Equal(data, write(t, defaults(t), batchOf(c.values))) {
			t.Errorf("%s: the bytes differ from run to run", name)
		}
	}
}

func TestPagesAreCutByBytes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	noise := func(n int) []float32 { return generate(n, func(int) float32 { return rng.Float32() }) }
	for name, c := range map[string]struct {
		values         arrow.Array
		pages, largest int
	}{
		"blobs of 3 MB": {stringsOf(arrow.BinaryTypes.Binary, generate(4, func(int) string { return string(arrow.GetBytes(noise(750_000))) })...), 4, 3_000_004},
		"vectors":       {vectorsOf(500, numbersOf(noise(1_500_000)...)), 6, 1_100_000},
		"rows of 2 MB":  {vectorsOf(500_000, numbersOf(noise(1_000_000)...)), 2, 2_000_100},
	} {
		if sizes := pageSizes(t, roundTrip(t, defaults(t), batchOf(c.values))); len(sizes) != c.pages || slices.Max(sizes) > c.largest {
			t.Errorf("%s: pages of %v", name, sizes)
		}
	}
}

func TestOnlyAVeryLongRowIsCutIntoPages(t *testing.T) {
	lists := array.NewListBuilder(memory.DefaultAllocator, arrow.PrimitiveTypes.Int64)
	for _, length := range []int{3, 0, 2500, 1000, 1001, 2} {
		lists.Append(true)
		values := generate(length, func(i int) int64 { return int64(i % 5) })
		lists.ValueBuilder().(*array.Int64Builder).AppendValues(values, generate(length, func(i int) bool { return i%7 > 0 }))
	}
	batch := batchOf(lists.NewArray())
	options := withPages(defaults(t), 1<<20)
	options.limits.pageEntries = 1000
	data := roundTrip(t, options, batch)
	if pages := len(pageSizes(t, data)); pages != 4 || firstChunk(t, data).GetOffsetIndexLocation() != nil {
		t.Errorf("got %d pages; want 4, and no page index, whose pages must start with rows", pages)
	}
	if !bytes.Equal(data, write(t, options, batch.NewSlice(0, 3), batch.NewSlice(3, 6))) {
		t.Error("the bytes depend on the batching")
	}
}

func TestPagesThatSnappyCannotShrink(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	noise := generate(400_000, func(int) float32 { return math.Float32frombits(rng.Uint32()) })
	partlyZero := slices.Concat(noise[:150_000], make([]float32, 50_000), noise[150_000:350_000])
	blobs := generate(40, func(i int) string { return string(arrow.GetBytes(noise[i*10_000:][:i%5*2500])) })
	for name, values := range map[string]arrow.Array{
		"noise": vectorsOf(1000, numbersOf(noise...)), "partly zero": vectorsOf(1000, numbersOf(partlyZero...)), "blobs": stringsOf(arrow.BinaryTypes.Binary, blobs...),
	} {
		for _, codec := range []Compression{snappyCodec, uncompressed} {
			batch, options := batchOf(values), defaults(t)
			options.Compression = codec
			data := roundTrip(t, options, batch)
			if !bytes.Equal(data, write(t, options, batch.NewSlice(0, 7), batch.NewSlice(7, 8), batch.NewSlice(8, batch.NumRows()))) {
				t.Errorf("%s: the bytes depend on the batching", name)
			}
			if name == "partly zero" && (len(data) < 1_500_000) != (codec == snappyCodec) {
				t.Errorf("%v with %v takes %d bytes", name, codec, len(data))
			}
		}
	}
}

func TestListsThatPyarrowCannotReadAreStoredAsLists(t *testing.T) {
	pair := arrow.FixedSizeListOfNonNullable(2, arrow.PrimitiveTypes.Int64)
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "kept", Type: pair}, {Name: "nullable", Type: pair, Nullable: true},
		{Name: "empty", Type: arrow.FixedSizeListOfField(0, arrow.Field{Name: "item", Type: arrow.PrimitiveTypes.Int64})},
		{Name: "inside", Type: arrow.StructOf(arrow.Field{Name: "v", Type: pair}, arrow.Field{Name: "w", Type: pair}), Nullable: true},
	}, nil)
	stored, _ := readback.Table(t, roundTrip(t, defaults(t), random{rand.New(rand.NewPCG(1, 1))}.batch(schema, 20)))
	got := fmt.Sprint(stored.Field(0).Type.ID(), stored.Field(1).Type.ID(), stored.Field(2).Type.ID(), stored.Field(3).Type.(*arrow.StructType).Field(0).Type.ID())
	if got != "FIXED_SIZE_LIST LIST LIST LIST" {
		t.Error(got)
	}
}

func TestRefusals(t *testing.T) {
	for want, fields := range map[string][]arrow.Field{
		"needs a column": nil,
		`column "when": cannot write the type time32`: {{Name: "when", Type: arrow.ListOf(arrow.FixedWidthTypes.Time32s)}},
		"cannot write the type float16":               {{Type: arrow.MapOf(arrow.BinaryTypes.String, arrow.FixedWidthTypes.Float16)}},
		"a struct without fields":                     {{Type: arrow.StructOf()}},
	} {
		_, err := NewWriter(io.Discard, arrow.NewSchema(fields, nil), defaults(t))
		kit.Mentions(t, err, want)
	}
	schema := arrow.NewSchema([]arrow.Field{{Name: "x", Type: arrow.PrimitiveTypes.Int64}}, nil)
	w := kit.Must(NewWriter(io.Discard, schema, defaults(t)))(t)
	kit.Check(t, w.Write(array.NewRecordBatch(schema, []arrow.Array{array.MakeArrayOfNull(memory.DefaultAllocator, arrow.PrimitiveTypes.Int64, 3)}, 3)))
	kit.Mentions(t, w.Close(nil), `column "x": a null in a field that is not nullable`)
}

func BenchmarkEncode(b *testing.B) {
	const n = 1 << 20
	rng := rand.New(rand.NewPCG(1, 1))
	zipf := func(size float64) int64 { return int64(math.Pow(size, rng.Float64())) }
	for _, c := range []struct {
		name   string
		values arrow.Array
	}{
		{"tokens", vectorsOf(128, numbersOf(generate(n, func(int) int64 { return zipf(30000) })...))},
		{"ids", numbersOf(generate(n, func(int) int64 { return rng.Int64() })...)},
		{"categories", stringsOf(arrow.BinaryTypes.Binary, generate(n, func(int) string { return fmt.Sprintf("%08x", uint32(zipf(10000)*2654435761)) })...)},
		{"vectors", vectorsOf(512, numbersOf(generate(n, func(int) float32 { return float32(rng.NormFloat64()) })...))},
	} {
		b.Run(c.name, func(b *testing.B) {
			batch := batchOf(c.values)
			options := Options{Pool: work.NewPool(1, 256<<20), Allocator: memory.DefaultAllocator, Compression: snappyCodec}
			w := kit.Must(NewWriter(io.Discard, batch.Schema(), options))(b)
			defer w.Abort()
			b.SetBytes(newViews(batch)[0].arrowBits(0, c.values.Len()) / 8)
			for b.Loop() {
				kit.Check(b, w.Write(batch))
			}
		})
	}
}
