package arrowconv

import (
	"bufio"
	"cmp"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// NewIPCFileWriter returns a Writer of one Arrow IPC file (Feather V2). It
// takes [WithCompression], and [WithWorkers] to compress with.
func NewIPCFileWriter(w io.Writer, schema *arrow.Schema, opts ...Option) (*Writer, error) {
	return newIPCWriter(w, schema, opts, false)
}

// NewIPCStreamWriter is [NewIPCFileWriter] for an Arrow IPC stream, in which each batch can be read once it is written.
func NewIPCStreamWriter(w io.Writer, schema *arrow.Schema, opts ...Option) (*Writer, error) {
	return newIPCWriter(w, schema, opts, true)
}

type ipcWriter struct {
	schema *arrow.Schema
	stream bool
	sink   *ipcSink
	writer interface {
		Write(arrow.RecordBatch) error
		Close() error
	}
}

// ipcSink joins arrow-go's many small writes, passes large ones through, and keeps the first error as it was.
type ipcSink struct {
	buffer *bufio.Writer
	err    error
}

func (s *ipcSink) Write(p []byte) (int, error) {
	if len(p) >= s.buffer.Size() {
		s.flush()
	}
	if s.err == nil {
		_, s.err = s.buffer.Write(p)
	}
	if s.err != nil {
		return 0, s.err
	}
	return len(p), nil
}

func (s *ipcSink) flush() {
	if s.err == nil {
		s.err = s.buffer.Flush()
	}
}

func newIPCWriter(w io.Writer, schema *arrow.Schema, opts []Option, stream bool) (*Writer, error) {
	c, err := newConfig(opts)
	if err != nil {
		return nil, err
	}
	// arrow-go counts on zeroed memory, so it keeps its own allocator.
	options := []ipc.Option{ipc.WithSchema(schema), ipc.WithCompressConcurrency(c.workers)}
	switch c.compression {
	case "", "none":
	case "zstd":
		options = append(options, ipc.WithZstd())
	case "lz4":
		options = append(options, ipc.WithLZ4())
	default:
		return nil, fmt.Errorf("unknown IPC compression %q: want none, zstd or lz4", c.compression)
	}
	format := &ipcWriter{schema: schema, stream: stream, sink: &ipcSink{buffer: bufio.NewWriterSize(w, 128<<10)}}
	if stream {
		format.writer = ipc.NewWriter(format.sink, options...)
	} else if format.writer, err = ipc.NewFileWriter(format.sink, options...); err != nil {
		return nil, err
	}
	return &Writer{schema: schema, format: format}, nil
}

func (w *ipcWriter) Write(batch arrow.RecordBatch) error {
	err := w.writer.Write(batch)
	if w.stream {
		w.sink.flush()
	}
	return cmp.Or(w.sink.err, err)
}

func (w *ipcWriter) Close(metadata map[string]string) (err error) {
	if len(metadata) > 0 {
		builder := array.NewRecordBuilder(memory.DefaultAllocator, w.schema)
		empty := builder.NewRecordBatch()
		last := array.NewRecordBatchWithMetadata(w.schema, empty.Columns(), 0, arrow.MetadataFrom(metadata))
		err = w.Write(last)
		last.Release()
		empty.Release()
		builder.Release()
	}
	if err != nil {
		w.Abort()
		return err
	}
	err = w.writer.Close()
	w.sink.flush()
	return cmp.Or(w.sink.err, err)
}

func (w *ipcWriter) Abort() {
	if w.stream {
		// Readers take a stream that ends between messages for whole, so begin one.
		_, _ = w.sink.Write([]byte{0xff, 0xff, 0xff, 0xff, 8, 0, 0, 0, 0})
		w.sink.flush()
	}
	w.sink.err = errWriterClosed
	_ = w.writer.Close() // frees the compressors
}
