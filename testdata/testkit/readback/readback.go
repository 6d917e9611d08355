// Package readback reads outputs with arrow-go, for tests. It is apart from testkit because pqarrow is slow to compile and to link.
package readback

import (
	"bytes"
	"context"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

// Table returns the schema and the rows of Parquet, an IPC file or an IPC stream, as arrow-go reads them.
func Table(t testing.TB, data []byte) (*arrow.Schema, []string) {
	t.Helper()
	if bytes.HasPrefix(data, []byte("PAR1")) {
		parquet := kit.Must(file.NewParquetReader(bytes.NewReader(data)))(t)
		reader := kit.Must(pqarrow.NewFileReader(parquet, pqarrow.ArrowReadProperties{BatchSize: 1 << 16}, memory.DefaultAllocator))(t)
		table := kit.Must(reader.ReadTable(context.Background()))(t)
		return kit.Must(reader.Schema())(t), kit.Must(kit.Drain(t, array.NewTableReader(table, -1)))(t)
	}
	if !bytes.HasPrefix(data, []byte("ARROW1")) {
		r := kit.Must(ipc.NewReader(bytes.NewReader(data)))(t)
		return r.Schema(), kit.Must(kit.Drain(t, r))(t)
	}
	r := kit.Must(ipc.NewFileReader(bytes.NewReader(data)))(t)
	var rows []string
	for i := range r.NumRecords() {
		rows = append(rows, kit.Rows(t, kit.Must(r.RecordBatch(i))(t))...)
	}
	return r.Schema(), rows
}

// FooterValue returns an entry of a Parquet file's metadata.
func FooterValue(t testing.TB, data []byte, key string) string {
	t.Helper()
	pairs := kit.Must(file.NewParquetReader(bytes.NewReader(data)))(t).MetaData().KeyValueMetadata()
	if value := pairs.FindValue(key); value != nil {
		return *value
	}
	t.Fatalf("the footer has no %s", key)
	return ""
}
