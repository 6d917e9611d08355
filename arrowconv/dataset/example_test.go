package dataset_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tfarrow/tfarrow/arrowconv"
	"github.com/tfarrow/tfarrow/arrowconv/dataset"
)

// The same call starts a job, and completes one that was interrupted.
func ExampleConvert() {
	directory, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(directory) }()

	job := dataset.Job{
		Inputs:    []string{"../../testdata/sample/*.tfrecord"},
		Output:    directory,
		Resume:    true,
		OnWarning: func(warning dataset.Warning) { log.Print(warning.Message) },
	}
	for range 2 {
		report, err := dataset.Convert(context.Background(), job)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(report.Rows, "rows; kept:", report.Inputs[0].Kept)
	}
	// Output:
	// 100 rows; kept: false
	// 100 rows; kept: true
}

func ExampleNewReader() {
	job := dataset.Job{Inputs: []string{"../../testdata/sample/shards/"}, Columns: []string{"price"}, BatchSize: 64}
	r, err := dataset.NewReader(context.Background(), job)
	if err != nil {
		log.Fatal(err)
	}
	defer r.Release()
	for batch, err := range r.All() {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(batch.NumRows(), "rows")
	}
	// Output:
	// 64 rows
	// 36 rows
}

// This is the second of three trainers. The table spares each epoch the listing, the inference and the counting.
func ExampleEpoch() {
	ctx := context.Background()
	table, err := dataset.Count(ctx, dataset.Job{Inputs: []string{"../../testdata/sample/shards/"}})
	if err != nil {
		log.Fatal(err)
	}
	for number := range uint64(2) {
		epoch := dataset.Epoch{Shuffle: true, Number: number, Shard: 1, Shards: 3, DropLast: true}
		job := dataset.Job{Table: table, Columns: []string{"embedding", "stars"}, BatchSize: 16, Epoch: &epoch}
		_, err := dataset.Read(ctx, job, func(batch arrow.RecordBatch) error {
			fmt.Println("epoch", number, "has a batch of", batch.NumRows())
			return nil
		})
		if err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// epoch 0 has a batch of 16
	// epoch 0 has a batch of 16
	// epoch 1 has a batch of 16
	// epoch 1 has a batch of 16
}

func ExampleOpen() {
	r, err := dataset.Open(context.Background(), []string{"../../testdata/sample/*.tfrecord"}, nil, arrowconv.WithColumns("id"))
	if err != nil {
		log.Fatal(err)
	}
	defer r.Release()
	for r.Next() {
		fmt.Println(r.RecordBatch().NumRows(), "rows of", r.Schema().Field(0).Type)
	}
	if err := r.Err(); err != nil {
		log.Fatal(err)
	}
	// Output: 100 rows of int64
}

func ExampleRead() {
	job := dataset.Job{Inputs: []string{"../../testdata/sample/train.tfrecord"}, Columns: []string{"id"}, Limit: new(int64(3))}
	_, err := dataset.Read(context.Background(), job, func(batch arrow.RecordBatch) error {
		fmt.Println(batch.Column(0))
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: [0 1 2]
}

func ExampleCheck() {
	job := dataset.Job{
		Inputs: []string{"../../testdata/sample/train.tfrecord"},
		OnSkip: func(bad *arrowconv.RecordError) { fmt.Println(bad) },
	}
	report, err := dataset.Check(context.Background(), job, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Records, "good records")
	// Output: 100 good records
}
