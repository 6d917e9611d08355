package dataset

import (
	"context"
	"slices"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/outputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/plan"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/resolve"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/run"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/sink"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
	"github.com/tfarrow/tfarrow/arrowconv/internal/decode"
	"github.com/tfarrow/tfarrow/arrowconv/internal/infer"
	"github.com/tfarrow/tfarrow/arrowconv/internal/scan"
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
	return c.runAndCommit(ctx, runner, p)
}

// plan settles the spec, and with it all that the job will do.
func (c *call) plan(ctx context.Context) (*plan.Plan, error) {
	job := &c.job
	how := c.surveying(resolve.ForConversion)
	if len(how.Inputs) == 0 && job.Table == nil {
		return c.planWithoutSpec() // there is nothing to append
	}
	// A file that holds one whole input stores its survey, so that a resumed job need not read that input.
	var stored *infer.Scope
	if c.target.Directory != nil && job.FileSize == 0 && job.InferRecords == 0 && job.SurveysFile == "" {
		stored = c.resolver.Scope()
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

// planWithoutSpec returns the plan for records that are only counted.
func (c *call) planWithoutSpec() (*plan.Plan, error) {
	counting, err := decode.NewPlan(nil, decode.Additions{})
	if err != nil {
		return nil, err
	}
	return c.target.Plan(counting, nil), nil
}

func (c *call) runAndCommit(ctx context.Context, runner *run.Runner, p *plan.Plan) (*Report, error) {
	// A strict job ends here, with nothing changed, for all that is known so far.
	c.account.WarnOfSpec()
	if err := c.account.CheckStrict(); err != nil {
		return nil, err
	}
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

// mayGuess reports whether the inputs can be read again, nobody sees the output
// before it is proved, and inference would read just what the conversion does.
func (c *call) mayGuess(ctx context.Context) bool {
	job := &c.job
	infersFromAll := c.resolver.Given() == nil && job.Limit == nil && job.InferRecords == 0 && job.SurveysFile == ""
	isHidden := c.target.Directory == nil && !outputs.IsStream(ctx, c.store, job.Output)
	isPlain := job.Table == nil && job.Epoch == nil
	return infersFromAll && isHidden && isPlain && !slices.ContainsFunc(c.inputs, inputs.Input.IsPipe)
}

// convertOnGuess converts in one pass if the first records give the final spec. If they do not, it aborts the sink and runs again.
func (c *call) convertOnGuess(ctx context.Context) (*Report, error) {
	guessed, sample := c.resolver.Guess(ctx, c.inputs, c.opener, c.pool)
	if guessed == nil {
		return c.convert(ctx)
	}
	runner, err := c.newRunner(ctx)
	if err != nil {
		return nil, err
	}
	guess := run.Guess{
		Plan:      c.target.Plan(guessed.Decoding, c.resolver.Scope()),
		Surveyor:  scan.Surveyor{Total: &infer.Survey{Given: sample.Given}, Skip: c.surveying(resolve.ForConversion).Skip, Choices: c.resolver.Choices()},
		Holds:     func(survey *infer.Survey) bool { return resolve.Equal(guessed, c.resolver.Try(survey)) },
		NextCheck: sample.Records,
	}
	out, scanCtx, err := sink.New(ctx, guess.Plan, c.sinkTools())
	if err != nil {
		return nil, err
	}
	defer out.Abort()
	isWritten, err := runner.Try(scanCtx, guess, out)
	if err != nil {
		return nil, err
	}
	resolved, err := c.resolver.Resolve(ctx, c.inputs, guess.Surveyor.Total)
	if err != nil {
		return nil, err
	}
	if isWritten && resolve.Equal(guessed, resolved) {
		return c.commit(ctx, out.Commit)
	}
	out.Abort()
	c.ledger.Restart()
	return c.runAndCommit(ctx, runner, c.target.Plan(resolved.Decoding, nil))
}
