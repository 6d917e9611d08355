package arrowconv

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/tfarrow/tfarrow/schema"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
	"github.com/tfarrow/tfarrow/testdata/testkit/readback"
)

type writerCase struct {
	name         string
	newWriter    func(io.Writer, *arrow.Schema, ...Option) (*Writer, error)
	compressions []string
}

var writerCases = []writerCase{
	{"parquet", NewParquetWriter, []string{"", "zstd", "gzip", "none"}},
	{"file", NewIPCFileWriter, []string{"", "zstd", "lz4"}},
	{"stream", NewIPCStreamWriter, []string{"", "zstd", "lz4"}},
}

// convert returns the first error of writing the file's records to out.
func (c writerCase) convert(t *testing.T, out io.Writer, file []byte, spec *schema.Spec, opts ...Option) error {
	r := kit.Must(NewReader(t.Context(), bytes.NewReader(file), spec, opts...))(t)
	defer r.Release()
	w := kit.Must(c.newWriter(out, r.Schema(), opts...))(t)
	defer w.Abort()
	for r.Next() {
		if err := w.Write(r.RecordBatch()); err != nil {
			return err
		}
	}
	if r.Err() != nil {
		return r.Err()
	}
	w.SetMetadata("late", "value")
	return w.Close()
}

func TestWritersKeepEveryValueAndTheSpec(t *testing.T) {
	for seed := range uint16(18) {
		g, spec := specFor(seed)
		var records [][]byte
		for range pick(g, 0, 60, 60) {
			records = append(records, g.record(spec))
		}
		file := kit.Framed(records...)
		want := kit.Must(kit.Drain(t, kit.Must(NewReader(t.Context(), bytes.NewReader(file), spec))(t)))(t)
		for _, c := range writerCases {
			var first, second bytes.Buffer
			opts := []Option{WithCompression(pick(g, c.compressions...)), WithBatchSize(25), WithRowGroupSize(20_000)}
			kit.Check(t, c.convert(t, &first, file, spec, append(opts, WithWorkers(1), WithAllocator(kit.Allocator(t)))...))
			kit.Check(t, c.convert(t, &second, file, spec, append(opts, WithWorkers(5))...))
			stored, got := readback.Table(t, first.Bytes())
			kit.Equal(t, got, want)
			if text, _ := stored.Metadata().GetValue(schema.MetadataKey); text != string(kit.Must(spec.MarshalJSON())(t)) {
				t.Errorf("%s stores the spec as %s", c.name, text)
			}
			if !bytes.Equal(first.Bytes(), second.Bytes()) {
				t.Errorf("%s, seed %d: the bytes depend on the workers or on what was in memory", c.name, seed)
			}
		}
	}
}

var errDiskFull = errors.New("disk full")

type fullDisk struct{ room int }

func (d *fullDisk) Write(p []byte) (int, error) {
	n := min(len(p), d.room)
	if d.room -= n; n < len(p) {
		return n, errDiskFull
	}
	return n, nil
}

func TestAWriteFailureAtEveryPositionIsReported(t *testing.T) {
	spec := kit.Spec(`{'features': [{'name': 'text', 'kind': 'var_len', 'dtype': 'bytes'}]}`)
	for _, c := range writerCases {
		// The large file passes the writers' buffers, so it fails while work is in flight.
		for step, file := range map[int][]byte{1: kit.Framed(kit.Numbered(0, 6, 9)...), 9973: kit.Framed(kit.Numbered(0, 40, 20_000)...)} {
			t.Run(fmt.Sprint(c.name, step), func(t *testing.T) {
				opts := []Option{WithAllocator(kit.Allocator(t)), WithBatchSize(4), WithRowGroupSize(50), WithCompression("none")}
				var whole bytes.Buffer
				kit.Check(t, c.convert(t, &whole, file, spec, opts...))
				for room := 0; room < whole.Len(); room += step {
					if err := c.convert(t, &fullDisk{room}, file, spec, opts...); !errors.Is(err, errDiskFull) {
						t.Fatalf("full after %d of %d bytes: %v", room, whole.Len(), err)
					}
				}
			})
		}
	}
}

func TestAnAbortedStreamDoesNotReadAsWhole(t *testing.T) {
	var out bytes.Buffer
	file := kit.Framed(append(kit.Numbered(0, 4, 1), kit.Example(nil))...)
	kit.Mentions(t, writerCases[2].convert(t, &out, file, numberSpec, WithAllocator(kit.Allocator(t))), "record 4")
	if rows, err := kit.Drain(t, kit.Must(ipc.NewReader(&out))(t)); len(rows) != 4 || err == nil {
		t.Errorf("read %d rows, then %v", len(rows), err)
	}
}

func TestWriterMisuse(t *testing.T) {
	other := newTestDecoder(t, kit.Spec(`{'features': [{'name': 'm', 'kind': 'var_len', 'dtype': 'int64'}]}`)).Flush()
	defer other.Release()
	for _, c := range writerCases {
		_, err := c.newWriter(io.Discard, other.Schema(), WithCompression("brotli"))
		kit.Mentions(t, err, `"brotli"`, "zstd")

		w := kit.Must(c.newWriter(io.Discard, kit.Must(numberSpec.ArrowSchema())(t)))(t)
		kit.Mentions(t, w.Write(other), "schema")
		kit.Mentions(t, w.Close(), "schema")

		w = kit.Must(c.newWriter(io.Discard, other.Schema()))(t)
		kit.Check(t, errors.Join(w.Write(other), w.Close(), w.Close()))
		kit.Mentions(t, w.Write(other), "closed")
	}
}
