package arrowconv

import (
	"cmp"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tfarrow/tfarrow/arrowconv/internal/ipcwrite"
	"github.com/tfarrow/tfarrow/arrowconv/internal/pqwrite"
	"github.com/tfarrow/tfarrow/arrowconv/internal/settings"
)

var errWriterClosed = errors.New("the writer is closed")

// A Writer writes batches of one schema as Parquet or Arrow IPC. It is for one
// goroutine, and must end with Close or Abort. It never closes its destination.
type Writer struct {
	schema   *arrow.Schema
	format   batchWriter // nil once it has ended
	metadata map[string]string
	err      error
}

type batchWriter interface {
	Write(arrow.RecordBatch) error
	Close(metadata map[string]string) error
	Abort()
}

// NewParquetWriter returns a Writer of one Parquet file, which encodes on all
// workers. It takes [WithCompression], [WithRowGroupSize], [WithWorkers],
// [WithMemory] and [WithAllocator]; only the first two change the bytes.
//
// It writes bool, integers, float32, float64, binary and utf8 (also large), dates
// and timestamps, in any nesting of list, large_list, fixed_size_list and struct.
// Any other type is an error. The file stores the Arrow schema. There a
// fixed-size list that may be null or has size 0 becomes a list, for pyarrow's
// sake, and since Parquet lacks them, date64 becomes date32 and seconds milliseconds.
func NewParquetWriter(w io.Writer, schema *arrow.Schema, opts ...Option) (*Writer, error) {
	s, err := settings.Resolve(opts)
	if err != nil {
		return nil, err
	}
	codec, err := pqwrite.Codec(s.Compression)
	if err != nil {
		return nil, err
	}
	format, err := pqwrite.NewWriter(w, schema, pqwrite.Options{
		Pool:          s.NewPool(),
		Allocator:     s.Allocator,
		Compression:   codec,
		RowGroupBytes: s.RowGroupSize,
	})
	if err != nil {
		return nil, err
	}
	return &Writer{schema: schema, format: format}, nil
}

// NewIPCFileWriter returns a Writer of one Arrow IPC file (Feather V2). It
// takes [WithCompression], and [WithWorkers] and [WithMemory] to compress with.
func NewIPCFileWriter(w io.Writer, schema *arrow.Schema, opts ...Option) (*Writer, error) {
	return newIPCWriter(w, schema, opts, false)
}

// NewIPCStreamWriter is [NewIPCFileWriter] for an Arrow IPC stream, in which each batch can be read once it is written.
func NewIPCStreamWriter(w io.Writer, schema *arrow.Schema, opts ...Option) (*Writer, error) {
	return newIPCWriter(w, schema, opts, true)
}

func newIPCWriter(w io.Writer, schema *arrow.Schema, opts []Option, stream bool) (*Writer, error) {
	s, err := settings.Resolve(opts)
	if err != nil {
		return nil, err
	}
	format, err := ipcwrite.NewWriter(w, schema, ipcwrite.Options{Stream: stream, Compression: s.Compression, Pool: s.NewPool()})
	if err != nil {
		return nil, err
	}
	return &Writer{schema: schema, format: format}, nil
}

// Write adds a batch, which the caller may release at once. The writing may
// come later, and so may its error. An error repeats on every later call.
func (w *Writer) Write(batch arrow.RecordBatch) error {
	switch {
	case w.err != nil:
	case w.format == nil:
		return errWriterClosed
	case batch.Schema() != w.schema && !batch.Schema().Equal(w.schema):
		w.err = errors.New("the batch does not have the writer's schema")
	default:
		w.err = w.format.Write(batch)
	}
	return w.err
}

// SetMetadata stores a value that is known only after the rows. Parquet keeps
// it in the footer; IPC, as the custom metadata of an empty last batch.
func (w *Writer) SetMetadata(key, value string) {
	if w.metadata == nil {
		w.metadata = make(map[string]string)
	}
	w.metadata[key] = value
}

// Close writes what is left. The output is whole only if it returns nil.
func (w *Writer) Close() error {
	if w.err != nil {
		w.Abort()
	} else if w.format != nil {
		w.err = w.format.Close(w.metadata)
		w.format = nil
	}
	return w.err
}

// Abort frees the Writer and leaves the output so that no reader takes it for
// whole. After Close it does nothing, so it can be deferred.
func (w *Writer) Abort() {
	if w.format != nil {
		w.format.Abort()
		w.format = nil
		w.err = cmp.Or(w.err, errWriterClosed)
	}
}
