// Package tables opens an input that is Parquet or Arrow IPC, which it tells by content.
package tables

import (
	"bufio"
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/internal/pqfooter"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
)

// How the formats start.
const (
	parquetMagic = "PAR1"
	ipcFileMagic = "ARROW1"
	streamMagic  = "\xff\xff\xff\xff"
)

// FormatOfPath returns the format that a path's extension stands for: "parquet", "ipc", or else "".
func FormatOfPath(path string) string {
	switch strings.ToLower(filepath.Ext(filepath.Clean(path))) {
	case ".parquet", ".parq", ".pq":
		return "parquet"
	case ".arrow", ".feather", ".ipc":
		return "ipc"
	}
	return ""
}

// ErrNoTable is for an input of another format.
var ErrNoTable = errors.New("it is neither Parquet nor Arrow IPC; for TFRecord input, use tf2parquet")

// Options are for [Open].
type Options struct {
	// ReadParquet may be nil. The table of a Parquet file then has only its metadata, and fails when it is read.
	ReadParquet func(*io.SectionReader, []string, memory.Allocator) (array.RecordReader, error)
	// Allocator is for ReadParquet.
	Allocator memory.Allocator
	// BytesRead is added to.
	BytesRead *atomic.Int64
}

// A Table is the batches of an input. Each lasts until the next, unless it is retained.
type Table struct {
	schema *arrow.Schema
	// next returns nil at the end.
	next  func() (arrow.RecordBatch, error)
	batch arrow.RecordBatch
	err   error
	// parquet is the file, if it is of that format.
	parquet *io.SectionReader
	// parquetReader is replaced when the table is narrowed.
	parquetReader array.RecordReader
	options       Options
	closers       []func()
}

// Open returns an input's table, which the caller must close.
func Open(ctx context.Context, store storage.Store, in inputs.Input, options Options) (*Table, error) {
	var source storage.Reader = os.Stdin
	t := &Table{options: options}
	if !in.IsStdin {
		opened, err := store.Open(ctx, in.Info)
		if err != nil {
			return nil, err
		}
		source = opened
		t.closers = append(t.closers, func() { _ = opened.Close() }) // it was only read
	}
	if err := Guarded(func() error { return t.open(&countingSource{source, options.BytesRead}, in) }); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func (t *Table) open(source *countingSource, in inputs.Input) error {
	whole := io.NewSectionReader(source, 0, in.Info.Size)
	start := bufio.NewReaderSize(source, len(ipcFileMagic))
	if !in.IsPipe() {
		start.Reset(io.NewSectionReader(source.Reader, 0, min(in.Info.Size, int64(len(ipcFileMagic)))))
	}
	magic, err := start.Peek(len(ipcFileMagic))
	isParquet := bytes.HasPrefix(magic, []byte(parquetMagic))
	switch {
	case err != nil && err != io.EOF:
		return err
	case bytes.HasPrefix(magic, []byte(streamMagic)) && in.IsPipe():
		return t.openStream(start, -1)
	case bytes.HasPrefix(magic, []byte(streamMagic)):
		return t.openStream(source, in.Info.Size)
	case !isParquet && string(magic) != ipcFileMagic:
		return ErrNoTable
	case in.IsPipe():
		whole, err = t.spool(start)
		if err != nil {
			return err
		}
	}
	if isParquet {
		return t.openParquet(whole)
	}
	return t.openIPCFile(whole)
}

// spool copies a pipe to a temporary file, since a footer comes last and is needed first.
func (t *Table) spool(pipe io.Reader) (*io.SectionReader, error) {
	temporary, err := os.CreateTemp("", "tfarrow-")
	if err != nil {
		return nil, fmt.Errorf("a pipe with a footer needs a temporary file: %w", inputs.Cause(err))
	}
	_ = os.Remove(temporary.Name()) // so that even a killed job leaves nothing, where the system allows it
	t.closers = append(t.closers, func() {
		_ = temporary.Close()
		_ = os.Remove(temporary.Name())
	})
	size, err := io.Copy(temporary, pipe)
	return io.NewSectionReader(temporary, 0, size), err
}

func (t *Table) openParquet(source *io.SectionReader) error {
	t.parquet = source
	if t.options.ReadParquet == nil {
		footer, err := pqfooter.Read(source)
		if err != nil {
			return damaged(err)
		}
		metadata := arrow.MetadataFrom(footer.Metadata)
		t.schema = arrow.NewSchema(nil, &metadata)
		t.err = errors.New("it is Parquet, and the job has no ReadParquet; set that to pqread.Open")
		return nil
	}
	return t.readParquet(nil)
}

// Narrow says, before the first batch is read, that only some columns are needed. The schema may then lack the others.
func (t *Table) Narrow(columns []string) error {
	if t.parquet == nil || t.err != nil || len(columns) == t.schema.NumFields() {
		return nil
	}
	if len(columns) == 0 { // which would stand for all
		columns = []string{t.schema.Field(0).Name}
	}
	return Guarded(func() error { return t.readParquet(columns) })
}

func (t *Table) readParquet(columns []string) error {
	reader, err := t.options.ReadParquet(t.parquet, columns, t.options.Allocator)
	if err != nil {
		return err
	}
	t.releaseParquet()
	t.parquetReader = reader
	t.schema = reader.Schema()
	t.next = func() (arrow.RecordBatch, error) {
		if reader.Next() {
			return reader.RecordBatch(), nil
		}
		return nil, reader.Err()
	}
	return nil
}

func (t *Table) releaseParquet() {
	if t.parquetReader != nil {
		t.parquetReader.Release()
		t.parquetReader = nil
	}
}

// Schema is that of the batches, with the file's metadata.
func (t *Table) Schema() *arrow.Schema { return t.schema }

// WritersFields returns those of the Arrow schema that a Parquet file's writer has stored, if any. They know more
// than Parquet does, such as the sizes of lists. isReadable is false if there is such a schema, with a type that is not known.
func (t *Table) WritersFields() (fields []arrow.Field, isReadable bool) {
	stored, isStored := t.schema.Metadata().GetValue("ARROW:schema")
	if t.parquet == nil || !isStored {
		return nil, true
	}
	err := Guarded(func() error {
		reader, _, err := newStreamReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(stored)), int64(len(stored)))
		if err == nil {
			fields = reader.Schema().Fields()
			reader.Release()
		}
		return err
	})
	return fields, err == nil
}

// Next reads a batch, and returns false at the end or after an error.
func (t *Table) Next() bool {
	if t.err == nil {
		t.err = Guarded(func() (err error) {
			t.batch, err = t.next()
			return err
		})
	}
	return t.err == nil && t.batch != nil
}

// RecordBatch returns the one that Next has read.
func (t *Table) RecordBatch() arrow.RecordBatch { return t.batch }

// Err returns what ended the batches, if that was not their end.
func (t *Table) Err() error { return t.err }

// CountRows is in place of reading the batches.
func (t *Table) CountRows() (rows int64, err error) {
	if t.parquet != nil {
		footer, err := pqfooter.Read(t.parquet)
		if err != nil {
			return 0, err
		}
		return footer.Rows, nil
	}
	for t.Next() {
		rows += t.batch.NumRows()
	}
	return rows, t.err
}

// Close ends the reading.
func (t *Table) Close() {
	t.releaseParquet()
	for _, closer := range slices.Backward(t.closers) {
		closer()
	}
}

// A countingSource adds up what is read.
type countingSource struct {
	storage.Reader
	count *atomic.Int64
}

func (s *countingSource) Read(p []byte) (int, error) {
	n, err := s.Reader.Read(p)
	s.count.Add(int64(n))
	return n, err
}

func (s *countingSource) ReadAt(p []byte, offset int64) (int, error) {
	n, err := s.Reader.ReadAt(p, offset)
	s.count.Add(int64(n))
	return n, err
}
