package dataset

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/resolve"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/run"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
	"github.com/tfarrow/tfarrow/arrowconv/internal/scan"
)

// A Table is the inputs of a job as they were listed, and its columns as they were settled. It never changes.
//
// As a job's Table it spares the listing, the inference and, after [Count], the counting. Such a job
// gives the same rows whichever Columns it picks, and fails at an input that has changed since.
// The JSON form takes a Table to another process of the same release, and is not for storing.
type Table struct{ stored storedTable }

// storedTable is the JSON form. For a scan, the Python module leaves out the inputs and the columns that it does not need.
type storedTable struct {
	Inputs []tableInput `json:"inputs"`
	resolve.Settled
	// Listed is how many inputs there were at first.
	Listed int `json:"listed"`
	// SkippedBad says that the rows were counted without the bad records.
	SkippedBad bool `json:"skipped_bad"`
}

type tableInput struct {
	Task
	// Path and ID are as in a storage.Info. The path leads to the input from any working directory.
	Path string `json:"path"`
	ID   string `json:"id,omitempty"`
	Rows *int64 `json:"rows"`
	// Constants tell a query whether it needs the input. They are only written.
	Constants map[string]any `json:"constants"`
}

var errTableIsRead = refusal.Errorf("a job with a Table can only be read, checked, counted, or converted to a single output")

// MarshalJSON is for encoding/json.
func (t *Table) MarshalJSON() ([]byte, error) { return json.Marshal(t.stored) }

// UnmarshalJSON is for encoding/json.
func (t *Table) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, &t.stored) }

// Rows returns the number of rows, if the Table is from [Count].
func (t *Table) Rows() (rows int64, isCounted bool) {
	for _, in := range t.stored.Inputs {
		if in.Rows == nil {
			return 0, false
		}
		rows += *in.Rows
	}
	return rows, true
}

// NewTable lists a job's inputs and settles its spec. They cannot be pipes.
func NewTable(ctx context.Context, job Job) (*Table, error) { return makeTable(ctx, job, false) }

// Count is [NewTable], and also counts the rows of each input.
//
// It checks only the framing and the checksums, and takes the word of a TensorFlow Datasets folder. But it
// decodes the lists that the job explodes, and every column if the job has MaxBadRecords.
func Count(ctx context.Context, job Job) (*Table, error) { return makeTable(ctx, job, true) }

func makeTable(ctx context.Context, job Job, counts bool) (*Table, error) {
	return perform(ctx, job, func(c *call, ctx context.Context) (*Table, error) {
		if err := c.openForTable(ctx); err != nil {
			return nil, err
		}
		resolved, err := c.resolver.Settle(ctx, c.surveying(resolve.ForSpec))
		if err != nil {
			return nil, err
		}
		c.account.WarnOfSpec()
		if counts {
			if err := c.countRows(ctx, resolved, resolve.ForItself); err != nil {
				return nil, err
			}
		}
		return c.newTable(resolved)
	})
}

func (c *call) openForTable(ctx context.Context) error {
	job := &c.job
	switch {
	case job.Epoch != nil:
		return errNoEpoch
	case job.Output != "" || job.Limit != nil || len(job.sideFiles()) > 0:
		return refusal.Errorf("a table is read many times and writes nothing, so it takes no OUTPUT, --limit, --rejects or --report")
	}
	if err := job.validateForReading(); err != nil {
		return err
	}
	if err := c.openTarget(ctx, job.resolveOptions(), ""); err != nil {
		return err
	}
	for _, in := range c.inputs {
		if in.IsPipe() || !utf8.ValidString(in.Name) {
			return refusal.Errorf("%s: a table is read many times, so its input must be a file, with a name in UTF-8", in.Name)
		}
	}
	return nil
}

func (c *call) newTable(resolved *resolve.Resolved) (*Table, error) {
	settled, err := c.resolver.Settled(resolved)
	if err != nil {
		return nil, err
	}
	stored := storedTable{Settled: settled, Listed: len(c.inputs), SkippedBad: c.job.MaxBadRecords > 0}
	for _, in := range c.inputs {
		path, err := c.anchor(in.Info.Path)
		if err != nil {
			return nil, err
		}
		stored.Inputs = append(stored.Inputs, tableInput{Task: taskOf(in), Path: path, ID: in.Info.ID, Rows: in.Rows, Constants: resolved.Constants(in)})
	}
	return &Table{stored: stored}, nil
}

// anchor puts the working directory before a relative local path. filepath.Abs would also resolve "..", wrongly so after a link.
func (c *call) anchor(path string) (string, error) {
	if c.job.Store != nil || stores.IsURL(path) || os.IsPathSeparator(path[0]) || filepath.VolumeName(path) != "" {
		return path, nil
	}
	workingFolder, err := os.Getwd()
	return workingFolder + string(filepath.Separator) + path, err
}

// open undoes newTable, for a job that skips bad records or does not.
func (t *Table) open(skipsBad bool) (all []inputs.Input, settled *resolve.Settled) {
	for number, stored := range t.stored.Inputs {
		in := stored.input(number)
		in.Info.Path = stored.Path
		in.Info.ID = stored.ID
		if skipsBad == t.stored.SkippedBad {
			in.Rows = stored.Rows
		}
		all = append(all, in)
	}
	settled = new(t.stored.Settled)
	settled.MayLackKeys = settled.MayLackKeys || len(all) < t.stored.Listed
	return all, settled
}

// countRows gives each input its Rows. purpose says whether to report the skips, as in [call.surveying].
func (c *call) countRows(ctx context.Context, resolved *resolve.Resolved, purpose resolve.Purpose) error {
	if pipe := slices.IndexFunc(c.inputs, inputs.Input.IsPipe); pipe >= 0 {
		return refusal.Errorf("%s: --shard and --start-batch count the rows first, and a pipe can be read only once", c.inputs[pipe].Name)
	}
	skipsBad := c.job.MaxBadRecords > 0
	counting, err := resolved.Counting(skipsBad)
	if err != nil {
		return err
	}
	for i, in := range c.inputs {
		if in.OfSplit != nil && in.OfSplit.Records >= 0 && !skipsBad && !counting.Explodes {
			c.inputs[i].Rows = &in.OfSplit.Records
		}
	}
	how := c.surveying(purpose)
	how.Inputs = c.inputs
	return run.CountRows(ctx, how, scan.Config{Plan: counting, Pool: c.pool, Allocator: c.job.Allocator, BatchSize: scan.DefaultBatchSize}, c.account)
}
