package pqwrite

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tfarrow/tfarrow/arrowconv/internal/work"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
	"github.com/tfarrow/tfarrow/testdata/testkit/readback"
)

type random struct{ *rand.Rand }

func pick[T any](r random, choices ...T) T { return choices[r.IntN(len(choices))] }

var leafTypes = []arrow.DataType{
	arrow.FixedWidthTypes.Boolean, arrow.PrimitiveTypes.Float32, arrow.PrimitiveTypes.Float64,
	arrow.PrimitiveTypes.Int8, arrow.PrimitiveTypes.Int16, arrow.PrimitiveTypes.Int32, arrow.PrimitiveTypes.Int64,
	arrow.PrimitiveTypes.Uint8, arrow.PrimitiveTypes.Uint16, arrow.PrimitiveTypes.Uint32, arrow.PrimitiveTypes.Uint64,
	arrow.BinaryTypes.Binary, arrow.BinaryTypes.String, arrow.BinaryTypes.LargeBinary, arrow.BinaryTypes.LargeString,
}

func (r random) field(name string, depth int) arrow.Field {
	field := arrow.Field{Name: name, Nullable: r.IntN(2) == 0}
	switch kind := r.IntN(6); {
	case depth == 0 || kind > 3:
		field.Type = pick(r, leafTypes...)
	case kind == 0:
		field.Type = arrow.ListOfField(r.field("item", depth-1))
	case kind == 1:
		field.Type = arrow.LargeListOfField(r.field("item", depth-1))
	case kind == 2:
		field.Type = arrow.FixedSizeListOfField(r.Int32N(4), r.field("item", depth-1))
	default:
		field.Type = arrow.StructOf(r.field("a", depth-1), r.field("b", depth-1))
	}
	return field
}

// array builds a slice of a longer array at every level, with values hidden under its nulls.
func (r random) array(field arrow.Field, length int) arrow.ArrayData {
	offset := pick(r, 0, 0, 3, 9)
	total := offset + length + r.IntN(2)
	distinct, nullShare := pick(r, 1, 3, 300, 1<<30), pick(r, 0, 0.02, 0.5, 0.98, 1)
	bitmap := func(set func() bool) *memory.Buffer {
		bits := make([]byte, (total+7)/8)
		for i := range total {
			if set() {
				bits[i/8] |= 1 << (i % 8)
			}
		}
		return memory.NewBufferBytes(bits)
	}
	buffers := []*memory.Buffer{nil}
	if field.Nullable && nullShare > 0 {
		buffers[0] = bitmap(func() bool { return r.Float64() >= nullShare })
	}
	add := func(data []byte) { buffers = append(buffers, memory.NewBufferBytes(data)) }
	ends32, ends64, text := []int32{r.Int32N(2)}, []int64{0}, []byte{}
	var children []arrow.ArrayData
	switch t := field.Type.(type) {
	case *arrow.StructType:
		children = append(children, r.array(t.Field(0), total), r.array(t.Field(1), total))
	case *arrow.FixedSizeListType:
		children = append(children, r.array(t.ElemField(), total*int(t.Len())))
	case arrow.ListLikeType:
		longest := pick(r, 1, 2, 5)
		for i := range total {
			n := r.IntN(longest)
			if r.IntN(200) == 0 {
				n = 70
			}
			ends32, ends64 = append(ends32, ends32[i]+int32(n)), append(ends64, ends64[i]+int64(n))
		}
		if children = append(children, r.array(t.ElemField(), int(ends32[total]))); t.ID() == arrow.LIST {
			add(arrow.GetBytes(ends32))
		} else {
			add(arrow.GetBytes(ends64))
		}
	case *arrow.BooleanType:
		buffers = append(buffers, bitmap(func() bool { return r.IntN(distinct)%2 == 0 }))
	case arrow.BinaryDataType:
		ends32[0] = 0
		for range total {
			n := r.IntN(distinct)
			text = append(text, strings.Repeat(fmt.Sprint(n), n%4)+strings.Repeat("é\x00", n%30/27*30)...)
			ends32 = append(ends32, int32(len(text)))
			ends64 = append(ends64, int64(len(text)))
		}
		if arrow.IsLargeBinaryLike(t.ID()) {
			add(arrow.GetBytes(ends64))
		} else {
			add(arrow.GetBytes(ends32))
		}
		add(text)
	case arrow.FixedWidthDataType:
		factor := pick(r, 1, -1, math.MaxInt64/7)
		var numbers []byte
		for range total {
			numbers = append(numbers, binary.LittleEndian.AppendUint64(nil, uint64(r.IntN(distinct)*factor))[:t.Bytes()]...)
		}
		add(numbers)
	}
	return array.NewData(field.Type, length, buffers, children, array.UnknownNullCount, offset)
}

func (r random) batch(schema *arrow.Schema, rows int) arrow.RecordBatch {
	var columns []arrow.Array
	for _, field := range schema.Fields() {
		columns = append(columns, array.MakeFromData(r.array(field, rows)))
	}
	return array.NewRecordBatch(schema, columns, int64(rows))
}

func defaults(t testing.TB) Options {
	return Options{Pool: work.NewPool(2, 256<<20), Allocator: kit.Allocator(t), Compression: snappyCodec}
}

// withPages returns options that end segments and pages at about that many bytes.
func withPages(options Options, size int) Options {
	small := limitsFor(1)
	small.segmentBytes = int64(size)
	small.pageBytes = size
	options.limits = &small
	return options
}

func write(t testing.TB, options Options, batches ...arrow.RecordBatch) []byte {
	var file bytes.Buffer
	w := kit.Must(NewWriter(&file, batches[0].Schema(), options))(t)
	for _, batch := range batches {
		kit.Check(t, w.Write(batch))
	}
	kit.Check(t, w.Close(nil))
	if pool := options.Pool; !pool.HasRoom(pool.Budget()) || pool.HasRoom(pool.Budget()+1) {
		t.Error("the writer has not given back just what it charged")
	}
	return file.Bytes()
}

func roundTrip(t *testing.T, options Options, batches ...arrow.RecordBatch) []byte {
	t.Helper()
	var want []string
	for _, batch := range batches {
		want = append(want, kit.Rows(t, batch)...)
	}
	file := write(t, options, batches...)
	_, got := readback.Table(t, file)
	kit.Equal(t, got, want)
	checkStatistics(t, file)
	checkPages(t, file)
	return file
}

func TestRandomSchemasReadBack(t *testing.T) {
	seeds := uint64(800)
	if testing.Short() {
		seeds = 100
	}
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := random{rand.New(rand.NewPCG(seed, 2))}
			schema := arrow.NewSchema([]arrow.Field{r.field("x", 4), r.field("y.z", 1)}, nil)
			var batches, halves []arrow.RecordBatch
			for range 1 + r.IntN(3) {
				batch := r.batch(schema, pick(r, 0, 1, 9, 100, 400))
				cut := r.Int64N(batch.NumRows() + 1)
				batches, halves = append(batches, batch), append(halves, batch.NewSlice(0, cut), batch.NewSlice(cut, batch.NumRows()))
			}
			options := withPages(defaults(t), pick(r, 8, 100, 1000, 1<<20))
			options.RowGroupBytes = pick[int64](r, 300, 5000, 0, 0)
			options.limits.groupBytes = pick[int64](r, 2000, 1<<20)
			options.limits.segmentRows = pick[int64](r, 7, 1000)
			options.Compression = pick(r, snappyCodec, uncompressed)
			if options.limits.pageBytes > 100 {
				options.Compression = pick(r, snappyCodec, zstdCodec, gzipCodec)
			}
			file := roundTrip(t, options, batches...)
			options.Pool = work.NewPool(7, pick[int64](r, 1, 1<<30))
			if !bytes.Equal(file, write(t, options, halves...)) {
				t.Errorf("the bytes depend on the workers, the memory or the batching: %s", schema)
			}
			options.limits.loanBytes = pick(r, 1, 1, 10)
			if !bytes.Equal(file, write(t, options, pick(r, halves, batches)...)) {
				t.Errorf("the bytes depend on whether pages borrow: %s", schema)
			}
		})
	}
}
