package sink

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/outputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/plan"
	"github.com/tfarrow/tfarrow/arrowconv/internal/ipcwrite"
	"github.com/tfarrow/tfarrow/arrowconv/internal/pqwrite"
	"github.com/tfarrow/tfarrow/arrowconv/internal/scan"
)

// A table is one Parquet or Arrow file that is being written.
type table struct {
	file *outputs.File
	// encoder is nil once it is closed or aborted.
	encoder interface {
		Write(arrow.RecordBatch) error
		Close(metadata map[string]string) error
		Abort()
	}
}

func ipcOptions(p *plan.Plan, tools Tools) ipcwrite.Options {
	return ipcwrite.Options{Compression: p.Encoding.Compression, Pool: tools.Pool}
}

func parquetOptions(p *plan.Plan, tools Tools) pqwrite.Options {
	codec, _ := pqwrite.Codec(p.Encoding.Compression) // the job's validation has checked it
	return pqwrite.Options{Pool: tools.Pool, Allocator: tools.Allocator, Compression: codec, RowGroupBytes: p.Encoding.RowGroupSize}
}

// newTable takes over a file. If that is a stream, Arrow is written in its format for streams.
func newTable(file *outputs.File, p *plan.Plan, tools Tools, isStream bool) (t *table, err error) {
	t = &table{file: file}
	if p.Encoding.IsIPC {
		options := ipcOptions(p, tools)
		options.Stream = isStream
		t.encoder, err = ipcwrite.NewWriter(file, p.Decoding.Schema, options)
	} else {
		t.encoder, err = pqwrite.NewWriter(file, p.Decoding.Schema, parquetOptions(p, tools))
	}
	if err != nil {
		file.Abort()
		return nil, err
	}
	return t, nil
}

func (t *table) write(step *scan.Step) error {
	if step.Batch == nil {
		return nil
	}
	return t.encoder.Write(step.Batch)
}

// close writes the file to its end.
func (t *table) close(metadata map[string]string) error {
	encoder := t.encoder
	t.encoder = nil
	return encoder.Close(metadata)
}

// abort drops the file, unless it was committed.
func (t *table) abort() {
	if t.encoder != nil {
		t.encoder.Abort()
		t.encoder = nil
	}
	t.file.Abort()
}
