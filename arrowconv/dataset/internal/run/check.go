package run

import (
	"context"
	"slices"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/account"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/plan"
	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
)

// Check reads every input of a plan in order, and goes on after one that cannot be read to its end.
// The ledger must allow any number of skips. onInput is called with each input's entry, after its bad records.
func (r *Runner) Check(ctx context.Context, p *plan.Plan, onInput func(account.Entry)) error {
	rest := plan.Inputs(p.Items)
	pass := r.startPass(ctx, rest)
	defer r.endPass(pass)
	finishInput := func(failure string) {
		entry := &r.Ledger.Entries[rest[0].Number]
		entry.Error = failure
		rest = rest[1:]
		r.Ledger.Call(func() { onInput(*entry) })
	}
	// If the rejects or the report cannot be written, that is no input's fault.
	var writeErr error
	skip := r.Ledger.Skipper(ctx, 0)
	watchedSkip := func(bad *record.Fault) error {
		writeErr = skip(bad)
		return writeErr
	}

	for len(rest) > 0 {
		// Inputs are read ahead, and those after one that fails are opened again. A pipe
		// can be read only once, so it has a scan of its own.
		some := rest
		if pipe := slices.IndexFunc(some, inputs.Input.IsPipe); pipe >= 0 {
			some = some[:max(pipe, 1)]
		}
		r.Opener.Expect(ctx, some)
		err := r.read(ctx, p, some, 0, pass, watchedSkip).drain(func() { finishInput("") })
		switch {
		case err == nil:
		case writeErr != nil || ctx.Err() != nil:
			return err
		default:
			finishInput(err.Error())
		}
	}
	return nil
}

// drain takes all the steps for their counts, and stops the reading.
func (r *reading) drain(onInputEnd func()) error {
	defer r.Stop()
	for {
		step, err := r.next()
		if step == nil {
			return err
		}
		r.ledger.Log.Add(&step.Counts)
		if step.EndsInput {
			onInputEnd()
		}
	}
}
