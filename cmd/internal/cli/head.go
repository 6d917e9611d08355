package cli

import (
	"context"
	"os"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tfarrow/tfarrow/arrowconv/dataset"
	"github.com/tfarrow/tfarrow/cmd/internal/console"
	"github.com/tfarrow/tfarrow/cmd/internal/jsonrows"
)

// printHead does --head.
func printHead(ctx context.Context, job dataset.Job, rows int64) error {
	if job.Limit != nil {
		rows = min(rows, *job.Limit)
	}
	job.Limit = &rows
	if rows == 0 {
		job.Limit = new(int64(1)) // with a limit of 0, inference would read everything
	}
	job.OnProgress = nil // it would run into the rows
	// The rest of the command line may be that of a conversion, whose output is not written.
	job.Output, job.Compression = "", ""
	job.FileSize, job.RowGroupSize, job.BatchSize = 0, 0, 0
	job.Resume, job.Append = false, false
	writer := jsonrows.NewWriter(standardOutput{ctx}, console.IsTerminal(os.Stdout))
	_, err := dataset.Read(ctx, job, func(batch arrow.RecordBatch) error {
		if rows == 0 {
			return nil
		}
		return writer.Write(batch)
	})
	return err
}
