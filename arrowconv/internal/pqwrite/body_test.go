package pqwrite

import (
	"bytes"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

// partsFile notes how many bytes reach it straight from the memory of a batch.
type partsFile struct {
	bytes.Buffer
	starts   map[*byte]bool // of each value in the batch
	uncopied int
}

func (f *partsFile) WriteParts(parts [][]byte) error {
	for _, part := range parts {
		if len(part) > 0 && f.starts[&part[0]] {
			f.uncopied += len(part)
		}
		f.Write(part)
	}
	return nil
}

func TestLargeValuesReachTheFileWithoutACopy(t *testing.T) {
	const rows, size = 80, 40_000
	noise := make([]byte, rows*size)
	kit.Must(rand.NewChaCha8([32]byte{}).Read(noise))(t)
	offsets := memory.NewBufferBytes(arrow.GetBytes(generate(rows+1, func(i int) int32 { return int32(i * size) })))
	blobs := array.NewData(arrow.BinaryTypes.Binary, rows, []*memory.Buffer{nil, offsets, memory.NewBufferBytes(noise)}, nil, 0, 0)
	for _, values := range []arrow.Array{array.MakeFromData(blobs), vectorsOf(size/4, numbersOf(arrow.GetData[float32](noise)...))} {
		file := partsFile{starts: make(map[*byte]bool)}
		for value := range slices.Chunk(noise, size) {
			file.starts[&value[0]] = true
		}
		batch := batchOf(values)
		w := kit.Must(NewWriter(&file, batch.Schema(), defaults(t)))(t)
		kit.Check(t, w.Write(batch))
		kit.Check(t, w.Close(nil))
		if file.uncopied != len(noise) {
			t.Errorf("%s: %d of %d bytes were not copied", values.DataType(), file.uncopied, len(noise))
		}

		copying := defaults(t)
		copying.limits = new(limitsFor(1))
		copying.limits.loanBytes = 1 << 30
		if !bytes.Equal(file.Bytes(), write(t, copying, batch)) {
			t.Errorf("%s: the bytes depend on whether pages borrow", values.DataType())
		}
	}
}

// The pages of a second column wait for the end of their row group, and must not keep far more than they hold.
func TestPagesDoNotKeepBuffersThatTheyHardlyUse(t *testing.T) {
	const rows, size = 100, 10_000
	vector := arrow.FixedSizeListOfNonNullable(size, arrow.PrimitiveTypes.Float32)
	schema := arrow.NewSchema([]arrow.Field{{Name: "id", Type: arrow.PrimitiveTypes.Int64}, {Name: "x", Type: vector, Nullable: true}}, nil)
	for name, c := range map[string]struct {
		rows     int64
		validity byte
	}{"a short slice": {rows: 1, validity: 0xff}, "mostly nulls": {rows: rows, validity: 1}} {
		allocator := memory.NewCheckedAllocator(memory.DefaultAllocator)
		w := kit.Must(NewWriter(io.Discard, schema, defaults(t)))(t)
		floats := memory.NewResizableBuffer(allocator)
		floats.Resize(4 * rows * size)
		values := array.NewData(vector.Elem(), rows*size, []*memory.Buffer{nil, floats}, nil, 0, 0)
		validity := memory.NewBufferBytes(append([]byte{c.validity}, make([]byte, rows/8)...))
		data := array.NewData(vector, rows, []*memory.Buffer{validity}, []arrow.ArrayData{values}, array.UnknownNullCount, 0)
		vectors := array.MakeFromData(data)
		batch := array.NewRecordBatch(schema, []arrow.Array{numbersOf(make([]int64, rows)...), vectors}, c.rows)
		kit.Check(t, w.Write(batch))
		for _, held := range []interface{ Release() }{floats, values, data, vectors, batch} {
			held.Release()
		}
		w.storedSoFar() // waits for the workers, and leaves the page in the making
		if held := allocator.CurrentAlloc(); held > 0 {
			t.Errorf("%s: the writer holds %d bytes of the batch", name, held)
		}
		w.Abort()
	}
}
