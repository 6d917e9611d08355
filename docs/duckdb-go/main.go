//go:build duckdb_arrow

// Command duckdb-go runs SQL straight over TFRecord files, with no file between:
// DuckDB pulls batches from an arrowconv.Reader through the Arrow C stream.
//
//	go run -tags duckdb_arrow . 'SELECT count(*) FROM records' ../../testdata/sample/train.tfrecord
//
// It is a module of its own because duckdb-go needs cgo.
package main

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/duckdb/duckdb-go/v2"

	"github.com/tfarrow/tfarrow/arrowconv"
)

// noPushdown is essential. DuckDB 1.5 plans as if a registered stream applied
// its filters and projections, but its C API never passes them on: without this,
// WHERE is ignored and columns are read as one another.
const noPushdown = `SET disabled_optimizers =
	'filter_pushdown,join_filter_pushdown,top_n,top_n_window_elimination,unused_columns,late_materialization'`

// once makes a second scan of the stream an error, where DuckDB would see no rows.
type once struct {
	array.RecordReader
	ends int
}

func (o *once) Next() bool {
	more := o.RecordReader.Next()
	if !more {
		o.ends++
	}
	return more
}

func (o *once) Err() error {
	if o.ends > 1 {
		return errors.New("the records can be scanned only once: put them in a MATERIALIZED CTE")
	}
	return o.RecordReader.Err()
}

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: duckdb-go SQL FILE...")
	}
	if err := query(context.Background(), os.Stdout, os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

// query prints the result as JSON lines. The files are the view "records", which can be scanned once.
func query(ctx context.Context, out io.Writer, sql string, paths []string, opts ...arrowconv.Option) (err error) {
	spec, err := arrowconv.Infer(ctx, paths, opts...)
	if err != nil {
		return err
	}
	records, err := arrowconv.Open(ctx, paths, spec, opts...)
	if err != nil {
		return err
	}
	defer records.Release()

	connector, err := duckdb.NewConnector("?autoinstall_known_extensions=false", func(db driver.ExecerContext) error {
		_, err := db.ExecContext(ctx, noPushdown, nil)
		return err
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, connector.Close()) }()
	conn, err := connector.Connect(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, conn.Close()) }()
	db, err := duckdb.NewArrowFromConn(conn)
	if err != nil {
		return err
	}
	release, err := db.RegisterView(&once{RecordReader: records}, "records")
	if err != nil {
		return err
	}
	defer release()

	result, err := db.QueryContext(ctx, sql)
	if err != nil {
		return fmt.Errorf("query: %w", err)
	}
	defer result.Release()
	for result.Next() {
		if err := array.RecordToJSON(result.RecordBatch(), out); err != nil {
			return err
		}
	}
	return result.Err()
}
