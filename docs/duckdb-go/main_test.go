//go:build duckdb_arrow

package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tfarrow/tfarrow/arrowconv"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

var sample = []string{"../../testdata/sample/train.tfrecord"}

func run(t *testing.T, sql string) string {
	mem := memory.NewCheckedAllocator(memory.DefaultAllocator)
	defer mem.AssertSize(t, 0)
	var out strings.Builder
	kit.Check(t, query(t.Context(), &out, sql, sample, arrowconv.WithAllocator(mem), arrowconv.WithBatchSize(7)))
	return out.String()
}

func sampleAsParquet(t *testing.T) string {
	r := kit.Must(arrowconv.Open(t.Context(), sample, kit.Must(arrowconv.Infer(t.Context(), sample))(t)))(t)
	defer r.Release()
	file := kit.Must(os.Create(filepath.Join(t.TempDir(), "sample.parquet")))(t)
	w := kit.Must(arrowconv.NewParquetWriter(file, r.Schema()))(t)
	for r.Next() {
		kit.Check(t, w.Write(r.RecordBatch()))
	}
	kit.Check(t, errors.Join(r.Err(), w.Close(), file.Close()))
	return file.Name()
}

func TestQueriesAgreeWithParquet(t *testing.T) {
	kit.Mentions(t, run(t, "SELECT count(*) AS n, sum(id)::INT AS total FROM records WHERE id < 10"), `{"n":10,"total":45}`)
	parquet := "'" + sampleAsParquet(t) + "'"
	for _, sql := range []string{
		"SELECT * FROM records",
		"SELECT count(*) FROM records",
		"SELECT tokens, id FROM records LIMIT 3",
		"SELECT category, max(id), count(price) FROM records WHERE stars > 2 AND category <> 'books' GROUP BY ALL ORDER BY ALL",
		"SELECT id, embedding[2] FROM records WHERE price IS NULL OR id IN (1, 2, 3, 50, 60, 70, 80) ORDER BY id",
		"SELECT id, price FROM records ORDER BY price DESC, id LIMIT 5",
		"SELECT stars FROM records JOIN (VALUES (3), (77)) wanted(id) USING (id) ORDER BY id",
		"SELECT id FROM records QUALIFY row_number() OVER (PARTITION BY category ORDER BY id DESC) = 1 ORDER BY id",
		"WITH r AS MATERIALIZED (FROM records) SELECT count(*) FROM r a JOIN r b ON a.id = b.stars",
	} {
		if got, want := run(t, sql), run(t, strings.Replace(sql, "records", parquet, 1)); got != want || got == "" {
			t.Errorf("%s:\n got %.300s\nwant %.300s", sql, got, want)
		}
	}
}

func TestASecondScanIsAnError(t *testing.T) {
	kit.Mentions(t, query(t.Context(), io.Discard, "SELECT count(*) FROM records a JOIN records b ON a.id = b.stars", sample), "only once")
}
