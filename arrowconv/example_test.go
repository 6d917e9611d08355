package arrowconv_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/tfarrow/tfarrow/arrowconv"
	"github.com/tfarrow/tfarrow/schema"
)

// Convert TFRecord files to Parquet, with no spec at hand.
func Example() {
	ctx, paths := context.Background(), []string{"../testdata/sample/train.tfrecord"}
	spec, err := arrowconv.Infer(ctx, paths)
	if err != nil {
		log.Fatal(err)
	}
	r, err := arrowconv.Open(ctx, paths, spec)
	if err != nil {
		log.Fatal(err)
	}
	defer r.Release()

	var file bytes.Buffer
	w, err := arrowconv.NewParquetWriter(&file, r.Schema())
	if err != nil {
		log.Fatal(err)
	}
	defer w.Abort()
	for r.Next() {
		fmt.Println(r.RecordBatch().NumRows(), "rows of", r.Schema().NumFields(), "columns")
		if err := w.Write(r.RecordBatch()); err != nil {
			log.Fatal(err)
		}
	}
	if err := r.Err(); err != nil {
		log.Fatal(err)
	}
	if err := w.Close(); err != nil {
		log.Fatal(err)
	}
	// Output: 100 rows of 6 columns
}

// Parse one serialized Example, and keep two of its three features.
func ExampleDecoder() {
	record := []byte("\x0a\x33" +
		"\x0a\x0e\x0a\x05label\x12\x05\x1a\x03\x0a\x01\x07" +
		"\x0a\x12\x0a\x04tags\x12\x0a\x0a\x08\x0a\x02go\x0a\x02tf" +
		"\x0a\x0d\x0a\x04skip\x12\x05\x1a\x03\x0a\x01\x01")
	d, err := arrowconv.NewDecoder(&schema.Spec{Features: []schema.Feature{
		{Name: "label", Kind: schema.FixedLen, DType: schema.Int64},
		{Name: "tags", Kind: schema.VarLen, DType: schema.UTF8},
	}})
	if err != nil {
		log.Fatal(err)
	}
	defer d.Release()
	if err := d.Append(record); err != nil {
		log.Fatal(err)
	}
	fmt.Println(d.AppendNamed("request 42", nil))

	batch := d.Flush()
	defer batch.Release()
	fmt.Println(batch.Column(0), batch.Column(1))
	// Output:
	// request 42: record 1: feature "label": is missing, and has no default and is not nullable
	// [7] [["go" "tf"]]
}
