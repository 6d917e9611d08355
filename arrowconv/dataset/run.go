package dataset

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/tfarrow/tfarrow/arrowconv"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/outputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
	"github.com/tfarrow/tfarrow/arrowconv/internal/decode"
	"github.com/tfarrow/tfarrow/arrowconv/internal/diagnose"
	"github.com/tfarrow/tfarrow/arrowconv/internal/infer"
	"github.com/tfarrow/tfarrow/arrowconv/internal/work"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
	"github.com/tfarrow/tfarrow/schema"
	"github.com/tfarrow/tfarrow/schema/specfile"
)

// cancelGrace is how long a cancelled job may take to end by itself. It cannot while it is blocked on a pipe or a disk.
const cancelGrace = 300 * time.Millisecond

var (
	errNoInput  = refusal.Errorf("there is no INPUT to read")
	errNoOutput = refusal.Errorf("there is no OUTPUT; give it with -o, or look at the data with --inspect or --head N")
)

// A run is one call's work on a job.
type run struct {
	job     Job // with its defaults
	store   *stores.Router
	memory  memoryShares
	started time.Time
	notify  *notifier
	files   *outputs.Files
	pool    *work.Pool
	// log gathers the warnings about the spec and the data, which come at the end.
	log diagnose.Log

	tfds   *inputs.TFDS // nil unless the job says TFDS
	inputs []inputs.Input
	opener *inputs.Opener
	// explodes is set if records may give any number of rows.
	explodes bool
	// unreadable are the features of a features.json that were left out.
	unreadable []string
	// wouldPick is as in [diagnose.Expectation].
	wouldPick func(schema.Section, []byte) bool
	// isSingleOutput is set once it is known that all rows go to one output.
	isSingleOutput bool
	// isCheck is set for [Check].
	isCheck bool
	// directory is nil unless the job converts to one.
	directory *outputs.Directory
	// surveying, unless nil, is how the inputs were surveyed, if each output of the directory is to store its input's survey.
	surveying *decode.Surveying
}

// runJob validates a job, does the work, and leaves no unfinished file. When ctx
// ends it returns soon, even if the work is blocked in a call that cannot be cancelled.
func runJob[T any](ctx context.Context, job Job, action func(*run, context.Context) (*T, error)) (*T, error) {
	job = job.WithDefaults()
	job.respellAddresses()
	if err := job.validate(); err != nil {
		return nil, err
	}
	r := &run{job: job, memory: job.shareMemory(), started: time.Now(), notify: &notifier{job: &job}}
	r.store = stores.NewRouter(job.Stores, cmp.Or[storage.Store](job.Store, storage.Local()))
	r.pool = work.NewPool(job.Workers, r.memory.pool)
	// A task may be run again, so it always replaces its output.
	r.files = outputs.NewFiles(r.store, job.Overwrite || job.Resume || job.Task != nil && outputs.EndsInSlash(job.Output))
	defer r.files.Close()
	defer r.notify.close()

	var result *T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = action(r, ctx)
		r.finish(err)
		done <- err
	}()
	if err := await(ctx, done); err != nil {
		return nil, job.suggestSkipping(err)
	}
	return result, nil
}

// suggestSkipping adds that way out to the error of a bad record. A first
// record that is bad says more of the spec or the file, so it is not suggested there.
func (j *Job) suggestSkipping(err error) error {
	bad, isBad := errors.AsType[*arrowconv.RecordError](err)
	if !isBad || bad.Record == 0 || j.MaxBadRecords > 0 || errors.Is(err, infer.ErrTooManyKeys) || errors.Is(err, arrowconv.ErrNotInSample) {
		return err
	}
	if isIntact := bad.Data != nil; isIntact && !j.hasSpec() {
		return fmt.Errorf("%w (--max-bad-records N skips bad records)", err) // a bare --check would not find this one
	}
	return fmt.Errorf("%w (--max-bad-records N skips bad records, and --check lists them all)", err)
}

// await returns the work's error. Once ctx has ended, any failure is put down to that.
func await(ctx context.Context, done <-chan error) error {
	var err error
	select {
	case err = <-done:
	case <-ctx.Done():
		select {
		case err = <-done:
		case <-time.After(cancelGrace):
			return ctx.Err()
		}
	}
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// finish closes the inputs, and after a success gives the warnings about the spec and the data.
func (r *run) finish(err error) {
	if r.opener != nil {
		r.opener.Close()
	}
	// What one shard lacks says nothing about the dataset, so those warnings wait for the job's Finish.
	if err == nil && !r.writesOneShard() {
		r.notify.warnOfAll(&r.log)
	}
}

// start lists the inputs, and returns the job's own spec as givenSpec does.
func (r *run) start(ctx context.Context) (given *schema.Spec, err error) {
	if r.job.TFDS {
		r.tfds, err = inputs.OpenTFDS(ctx, r.store, r.job.Inputs[0])
		if err != nil {
			return nil, err
		}
	}
	given, err = r.givenSpec(ctx)
	if err != nil {
		return nil, err
	}
	r.explodes = len(r.job.Explode) > 0 || given != nil && len(given.Explode) > 0
	switch {
	case r.job.TFDS:
		r.inputs, err = r.tfds.Shards(ctx, r.job.Splits)
	case r.job.Task != nil:
		r.inputs = []inputs.Input{r.job.Task.input(ctx, r.store)}
	default:
		r.inputs, err = r.listInputs(ctx)
	}
	if err != nil {
		return nil, err
	}
	inputs.AssignNumbers(r.inputs)
	r.opener = inputs.NewOpener(r.store, r.inputs, r.memory.readAhead)
	return given, nil
}

// listInputs finds the inputs. The job's own spec and output are none, should they lie among them.
func (r *run) listInputs(ctx context.Context) ([]inputs.Input, error) {
	lister := inputs.Lister{Store: r.store, StdinName: r.job.StdinName, Warn: r.notify.warn}
	if r.job.SpecFile != "" {
		if info, err := r.store.Stat(ctx, specfile.File(r.job.SpecFile)); err == nil {
			lister.Ignore = append(lister.Ignore, info)
		}
	}
	if r.job.Output != "" {
		info, err := r.store.Stat(ctx, r.job.Output)
		if err == nil && (info.Kind == storage.Folder || r.startsAsTable(ctx, info)) {
			lister.Ignore = append(lister.Ignore, info)
		}
	}
	return lister.List(ctx, r.job.Inputs)
}

// startsAsTable reports whether a file is Parquet or Arrow, as an earlier output is and no input can be.
func (r *run) startsAsTable(ctx context.Context, info storage.Info) bool {
	if info.Kind != storage.File {
		return false
	}
	file, err := r.store.Open(ctx, info)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	magic, _ := io.ReadAll(io.LimitReader(file, 6)) // a file that cannot be read is no table
	return bytes.HasPrefix(magic, []byte("ARROW1")) || bytes.HasPrefix(magic, []byte("PAR1"))
}
