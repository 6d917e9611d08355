package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tfarrow/tfarrow/arrowconv"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/account"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/epoch"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/outputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/plan"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/resolve"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/run"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
	"github.com/tfarrow/tfarrow/arrowconv/internal/decode"
	"github.com/tfarrow/tfarrow/arrowconv/internal/infer"
	"github.com/tfarrow/tfarrow/arrowconv/internal/work"
	"github.com/tfarrow/tfarrow/schema"
)

// cancelGrace is how long a cancelled job may take to end by itself. It cannot while it is blocked on a pipe or a disk.
const cancelGrace = 300 * time.Millisecond

// A call holds what the stages share during one call of an exported function.
type call struct {
	job Job // with its defaults
	// exactRows is the BatchSize that the job came with, or 0.
	exactRows int

	store   *stores.Router
	memory  run.Memory
	pool    *work.Pool
	files   *outputs.Files
	account *account.Account

	// These are nil until their stage is reached.
	resolver *resolve.Resolver
	inputs   []inputs.Input
	opener   *inputs.Opener
	target   *plan.Target
	epoch    *epoch.Epoch
	ledger   *account.Ledger
}

func newCall(job Job) (*call, error) {
	exactRows := job.BatchSize
	job = job.WithDefaults()
	store := stores.NewRouter(job.Stores, job.Store)
	if err := cmp.Or(job.checkAddresses(store), job.validate(), job.validateEpoch(exactRows)); err != nil {
		return nil, err
	}
	c := &call{job: job, exactRows: exactRows, store: store, account: account.New(job.callbacks())}
	c.memory = run.ShareMemory(job.Memory, slices.ContainsFunc(job.inputPaths(), stores.IsURL), stores.IsURL(job.Output))
	c.pool = work.NewPool(job.Workers, c.memory.Pool)
	c.files = outputs.NewFiles(c.store, job.mayReplace())
	c.account.IsStrict = job.Strict
	return c, nil
}

// perform validates a job, does the work, and leaves no unfinished file.
func perform[T any](ctx context.Context, job Job, work func(*call, context.Context) (*T, error)) (*T, error) {
	c, err := newCall(job)
	if err != nil {
		return nil, err
	}
	defer c.close()
	var result *T
	err = await(ctx, func() (err error) {
		result, err = work(c, ctx)
		err = cmp.Or(err, c.account.CheckStrict())
		c.release(ctx, err)
		return err
	})
	if err != nil {
		return nil, c.job.suggestSkipping(err)
	}
	return result, nil
}

// await does some work on another goroutine, so that it can return soon after ctx ends, even if the
// work is blocked in a call that cannot be cancelled. Once ctx has ended, any failure is put down to that.
func await(ctx context.Context, work func() error) (err error) {
	done := make(chan error, 1)
	go func() { done <- work() }()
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

// release is for the goroutine that has done the work, once that has ended with err.
func (c *call) release(ctx context.Context, err error) {
	// A job that is refused changes nothing.
	if err != nil && !isUsageError(err) && c.job.ReportFile != "" && c.job.mayReplace() {
		account.DropReport(context.WithoutCancel(ctx), c.store, c.job.ReportFile, c.target != nil)
	}
	if c.opener != nil {
		c.opener.Close()
	}
	if c.ledger != nil {
		c.ledger.Close()
	}
}

func isUsageError(err error) bool {
	return errors.Is(err, ErrRefused) || errors.Is(err, schema.ErrInvalid)
}

// close drops the unfinished files and ends the callbacks. Work that is blocked may still be under way.
func (c *call) close() {
	c.account.Close()
	c.files.Close()
}

// suggestSkipping adds that way out to the error of a bad record. A first
// record that is bad says more of the spec or the file, so it is not suggested there.
func (j *Job) suggestSkipping(err error) error {
	bad, isBad := errors.AsType[*arrowconv.RecordError](err)
	isJobsFault := errors.Is(err, infer.ErrTooManyKeys) || errors.Is(err, arrowconv.ErrNotInSample) || errors.Is(err, decode.ErrFolderDiffers)
	if !isBad || isJobsFault || bad.Record == 0 || j.MaxBadRecords > 0 {
		return err
	}
	if isIntact := bad.Data != nil; isIntact && !j.hasSpec() {
		return fmt.Errorf("%w (--max-bad-records N skips bad records)", err) // a bare --check would not find this one
	}
	return fmt.Errorf("%w (--max-bad-records N skips bad records, and --check lists them all)", err)
}
