package reverse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/account"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/outputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/recordfile"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/sink"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/tables"
	"github.com/tfarrow/tfarrow/arrowconv/internal/encode"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wording"
)

// A writing is the pass of a job that writes its records.
type writing struct {
	*Job
	ledger  *account.Ledger
	pass    *account.Pass
	rounded map[string]int64 // by column
}

// Write writes every row of every input as a record, and enters them in the ledger.
func (j *Job) Write(ctx context.Context, ledger *account.Ledger) error {
	request := j.Request
	w := &writing{Job: j, ledger: ledger, pass: j.Account.StartPass(request.Inputs, false), rounded: make(map[string]int64)}
	var err error
	if outputs.IsDirectory(ctx, request.Store, request.Output) {
		err = w.toDirectory(ctx)
	} else {
		err = w.toFiles(ctx)
	}
	w.pass.End()
	ledger.AddRead(w.pass)
	return err
}

// warnOfRounding follows the last row. It returns the error of a strict job that has had any warning.
func (w *writing) warnOfRounding() error {
	for _, name := range slices.Sorted(maps.Keys(w.rounded)) {
		w.Account.Warn(fmt.Sprintf("column %q: %s rounded, since records hold only float32", name, wording.Total(w.rounded[name], "float64 value")))
	}
	return w.Account.CheckStrict()
}

// toFiles writes one file, or a set of shards. None appears before all are whole.
func (w *writing) toFiles(ctx context.Context) error {
	r := w.Request
	paths, isSet, err := inputs.ShardPaths(r.Output)
	if err != nil {
		return refusal.Errorf("%w", err)
	}
	if err := r.CheckFiles(ctx, paths[0], paths[1:]); err != nil {
		return err
	}
	if tables.FormatOfPath(r.Output) != "" {
		r.Warn(r.Output + " will hold TFRecord, whatever its extension says")
	}
	rows := int64(recordfile.AllRows)
	var stale []string
	if isSet {
		stale, err = w.staleShards(ctx, paths[0])
		if err == nil {
			rows, err = w.countRows(ctx)
		}
		if err != nil {
			return err
		}
	}
	var files []*outputs.File
	series := w.newSeries(recordfile.EqualShares(rows, len(paths)), func() (*outputs.File, error) {
		file, err := r.Files.Create(ctx, paths[len(files)])
		files = append(files, file)
		return file, err
	})
	if err := w.fill(ctx, series, r.Inputs); err != nil {
		return err
	}
	if err := w.warnOfRounding(); err != nil {
		return err
	}
	for _, file := range files {
		w.ledger.AddWritten(file)
	}
	if err := outputs.Commit(files...); err != nil {
		return err
	}
	for _, path := range stale {
		if err := r.Store.Remove(ctx, path); err != nil {
			return err
		}
		r.Warn(fmt.Sprintf("deleted %s, a shard of an earlier set", path))
	}
	return nil
}

func (w *writing) staleShards(ctx context.Context, shard string) ([]string, error) {
	stale, err := w.Request.StaleShards(ctx, shard)
	if len(stale) > 0 && w.ledger.IsStrict {
		return nil, sink.StrictDeleteError(stale[0])
	}
	return stale, err
}

func (w *writing) countRows(ctx context.Context) (total int64, err error) {
	if at := slices.IndexFunc(w.Request.Inputs, inputs.Input.IsPipe); at >= 0 {
		return 0, refusal.Errorf("name@N must count the rows first, and %s is a pipe; save it to a file", w.Request.Inputs[at].Name)
	}
	for _, in := range w.Request.Inputs {
		err := w.withTable(ctx, in, new(atomic.Int64), func(t *table) error {
			rows, err := t.CountRows()
			total += rows
			return err
		})
		if err != nil {
			return 0, err
		}
	}
	return total, nil
}

func (w *writing) toDirectory(ctx context.Context) error {
	r := w.Request
	p, err := r.OpenRecordDirectory(ctx, w.Compression.Extension())
	if err != nil {
		return err
	}
	if err := sink.Begin(ctx, r.Store, p.Directory); err != nil {
		return err
	}
	written := make(map[string]bool)
	committer, readingCtx := outputs.NewCommitter(ctx, w.CommitMemory)
	for i, item := range p.Items {
		var file *outputs.File
		series := w.newSeries([]int64{recordfile.AllRows}, func() (_ *outputs.File, err error) {
			file, err = r.Files.CreateInDirectory(ctx, p.Directory.Path(item.Output))
			return file, err
		})
		if err := w.fill(readingCtx, series, r.Inputs[i:i+1]); err != nil {
			return cmp.Or(committer.Wait(), err) // a commit that fails cancels the reading
		}
		w.ledger.Entries[i].Output = item.Output
		written[item.Output] = true
		w.ledger.AddWritten(file)
		committer.Add(file)
	}
	if err := committer.Wait(); err != nil {
		return err
	}
	if err := cmp.Or(p.Directory.CheckAlone(ctx, written), w.warnOfRounding()); err != nil {
		return err
	}
	return sink.Finish(ctx, p.Directory, nil, nil, sink.Tools{Store: r.Store, Files: r.Files, Ledger: w.ledger})
}

func (w *writing) newSeries(shares []int64, create func() (*outputs.File, error)) *recordfile.Series {
	return recordfile.NewSeries(recordfile.Options{Pool: w.Pool, Compression: w.Compression, Shares: shares, Create: create, Rounded: w.rounded})
}

// fill writes all the rows of some inputs, and closes the series.
func (w *writing) fill(ctx context.Context, series *recordfile.Series, some []inputs.Input) (err error) {
	for i := 0; i < len(some) && err == nil; i++ {
		err = w.withTable(ctx, some[i], &w.pass.Bytes, func(t *table) error { return w.copyRows(ctx, t, series) })
	}
	// The series is behind the reading, so its fault is the earlier one.
	writingErr := series.Close(err == nil)
	if errors.Is(err, recordfile.ErrFailed) {
		return writingErr
	}
	return cmp.Or(writingErr, err)
}

func (w *writing) copyRows(ctx context.Context, t *table, series *recordfile.Series) error {
	plan, places, err := w.planOf(t)
	if err != nil {
		return err
	}
	var count int64
	for ctx.Err() == nil && t.Next() {
		if err := tables.Guarded(func() error { return copyBatch(t, plan, encode.Rows{Places: places, FirstNumber: count}, series) }); err != nil {
			return err
		}
		count += t.RecordBatch().NumRows()
		w.pass.Rows.Add(t.RecordBatch().NumRows())
	}
	entry := &w.ledger.Entries[t.input.Number]
	entry.Rows = count
	entry.Records = count
	return cmp.Or(t.Err(), ctx.Err())
}

// copyBatch writes the table's current batch. It fills in the Batch and the End of rows.
func copyBatch(t *table, plan *recordfile.Plan, rows encode.Rows, series *recordfile.Series) (err error) {
	rows.Batch, err = t.prepare(t.RecordBatch())
	if err != nil {
		return err
	}
	defer rows.Batch.Release()
	rows.End = int(rows.Batch.NumRows())
	return series.Write(t.input.Name, plan, rows)
}
