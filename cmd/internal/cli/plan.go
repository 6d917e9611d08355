package cli

import (
	"context"
	"encoding/json"

	"github.com/tfarrow/tfarrow/arrowconv/dataset"
	"github.com/tfarrow/tfarrow/cmd/internal/console"
)

// The values of --step.
const (
	beginStep  = "begin"
	finishStep = "finish"
)

// compactJSON returns the text of a plan or a table.
func compactJSON(value any, err error) (string, error) {
	if err != nil {
		return "", err
	}
	compact, err := json.Marshal(value)
	return console.EscapeJSON(compact) + "\n", err
}

// finishJSON does --step finish, and returns the job's totals.
func finishJSON(ctx context.Context, job dataset.Job) (string, error) {
	report, err := dataset.Finish(ctx, job)
	if err != nil {
		return "", err
	}
	compact, err := json.Marshal(map[string]int64{"inputs": int64(len(report.Inputs)), "rows": report.Rows, "skipped": report.Skipped})
	return string(compact) + "\n", err
}
