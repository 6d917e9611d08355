package dataset

import (
	"context"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/plan"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/resolve"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/run"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/sink"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
	"github.com/tfarrow/tfarrow/arrowconv/internal/decode"
	"github.com/tfarrow/tfarrow/arrowconv/internal/infer"
)

// Convert carries out a job. If it returns no error, every record of every
// input is in the output, or is a skip that the job allowed.
//
// After an error no file is partial, and an output that was being replaced is
// still whole. A directory keeps the files that were finished, for Resume, and
// has no _SUCCESS. When ctx ends, Convert removes its unfinished files and
// returns the context's error, without waiting long for a pipe that is blocked.
func Convert(ctx context.Context, job Job) (*Report, error) {
	return perform(ctx, job, func(c *call, ctx context.Context) (*Report, error) {
		if err := c.openConversion(ctx); err != nil {
			return nil, err
		}
		if c.mayGuess(ctx) {
			return c.convertOnGuess(ctx)
		}
		return c.convert(ctx)
	})
}

func (c *call) openConversion(ctx context.Context) error {
	switch job := &c.job; {
	case job.Plan != nil:
		return errNoPlanStep
	case job.Output == "" && len(job.inputPaths()) > 0:
		return errNoOutput
	}
	return c.openTarget(ctx, c.job.resolveOptions(), c.job.Output)
}

// convert is plan, run, commit. It reads the inputs twice if the spec depends on them.
func (c *call) convert(ctx context.Context) (*Report, error) {
	p, err := c.plan(ctx)
	if err != nil {
		return nil, err
	}
	runner, err := c.newRunner(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.warnOfSpec(); err != nil {
		return nil, err
	}
	return c.runAndCommit(ctx, runner, p)
}

// plan settles the spec, and with it all that the job will do.
func (c *call) plan(ctx context.Context) (*plan.Plan, error) {
	job := &c.job
	how := c.surveying(resolve.ForConversion)
	if len(how.Inputs) == 0 && job.Table == nil {
		return c.planWithoutSpec() // there is nothing to append
	}
	stored := c.storedScope()
	if stored != nil {
		how.Stored = c.target.StoredSurvey
		how.StoredAreRemote = stores.IsURL(job.Output)
	}
	resolved, err := c.resolver.Settle(ctx, how)
	if err == nil && job.Epoch != nil {
		err = c.planEpoch(ctx, resolved)
	}
	if err != nil {
		return nil, err
	}
	return c.target.Plan(resolved.Decoding, stored), nil
}

// storedScope returns the scope of the survey that each file stores, or nil for none.
// A file that holds one whole input does, so that a resumed job need not read that input.
func (c *call) storedScope() *infer.Scope {
	if job := &c.job; c.target.Directory == nil || job.FileSize > 0 || job.InferRecords > 0 || job.SurveysFile != "" {
		return nil
	}
	return c.resolver.Scope()
}

// planWithoutSpec returns the plan for records that are only counted.
func (c *call) planWithoutSpec() (*plan.Plan, error) {
	counting, err := decode.NewPlan(nil, decode.Additions{})
	if err != nil {
		return nil, err
	}
	return c.target.Plan(counting, nil), nil
}

// warnOfSpec ends a strict job, before it has changed anything, for all that is known so far.
func (c *call) warnOfSpec() error {
	c.account.WarnOfSpec()
	return c.account.CheckStrict()
}

func (c *call) runAndCommit(ctx context.Context, runner *run.Runner, p *plan.Plan) (*Report, error) {
	if hint := p.RedoHint(); hint != "" {
		c.account.Hint(hint)
	}
	newSink := sink.New
	if c.job.isTaskOfDirectory() {
		newSink = sink.NewForTask
	}
	out, scanCtx, err := newSink(ctx, p, c.sinkTools())
	if err != nil {
		return nil, err
	}
	defer out.Abort()
	if err := runner.Convert(scanCtx, p, out); err != nil {
		return nil, err
	}
	return c.commit(ctx, out.Commit)
}

// commit gives the last warnings, and then has the outputs committed.
func (c *call) commit(ctx context.Context, commitOutputs func(context.Context) error) (*Report, error) {
	// What one shard lacks says nothing about the dataset, so a task leaves those warnings to Finish.
	if !c.job.isTaskOfDirectory() {
		c.account.WarnOfData()
	}
	if err := c.account.CheckStrict(); err != nil {
		return nil, err
	}
	if err := commitOutputs(ctx); err != nil {
		return nil, err
	}
	return newReport(c.ledger), nil
}
