package pqfooter_test

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/tfarrow/tfarrow/arrowconv/internal/pqfooter"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

const fixtures = "../../../testdata/released/"

func read(data []byte) (*pqfooter.Footer, error) {
	return pqfooter.Read(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
}

func TestItAgreesWithArrowGo(t *testing.T) {
	paths := kit.Must(filepath.Glob(fixtures + "*/*/*.parquet"))(t)
	if len(paths) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, path := range paths {
		data := kit.Must(os.ReadFile(path))(t)
		want := kit.Must(file.NewParquetReader(bytes.NewReader(data)))(t).MetaData()
		pairs := make(map[string]string)
		for _, pair := range want.KeyValueMetadata() {
			pairs[pair.Key] = pair.GetValue()
		}
		got := kit.Must(read(data))(t)
		if got.Rows != want.NumRows || int64(len(got.Encoded)) != int64(want.Size()) || got.CreatedBy != want.GetCreatedBy() || !maps.Equal(got.Metadata, pairs) {
			t.Errorf("%s: got %+v", path, got)
		}
	}
}

func TestDamageIsAnErrorAndNoEnd(t *testing.T) {
	data := kit.Must(os.ReadFile(fixtures + "0fc79ee/parquet/clean.parquet"))(t)
	refused := 0
	for i := range data {
		if _, err := read(data[:i]); err == nil || errors.Is(err, io.EOF) {
			t.Fatalf("cut at %d: %v", i, err)
		}
		flipped := bytes.Clone(data)
		flipped[i] ^= 0xff
		_, err := read(flipped)
		if errors.Is(err, io.EOF) {
			t.Fatalf("flipped at %d: %v", i, err)
		}
		if err != nil {
			refused++
		}
	}
	if refused < 100 {
		t.Errorf("only %d flipped bytes were refused", refused)
	}
}
