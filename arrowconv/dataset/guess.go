package dataset

import (
	"cmp"
	"context"
	"slices"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/outputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/resolve"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/run"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/sink"
	"github.com/tfarrow/tfarrow/arrowconv/internal/infer"
	"github.com/tfarrow/tfarrow/arrowconv/internal/scan"
)

// mayGuess reports whether inference would read just what the conversion does,
// the inputs can be read again, and the output can be taken back.
func (c *call) mayGuess(ctx context.Context) bool {
	job := &c.job
	infersFromAll := c.resolver.Given() == nil && job.Limit == nil && job.InferRecords == 0 && job.SurveysFile == ""
	isPlain := job.Table == nil && job.Epoch == nil && !job.Append && !job.isTaskOfDirectory()
	switch {
	case !infersFromAll || !isPlain || slices.ContainsFunc(c.inputs, inputs.Input.IsPipe):
		return false
	case c.target.Directory != nil:
		return c.target.Directory.ProbeTakingBack(ctx)
	}
	return !outputs.IsStream(ctx, c.store, job.Output)
}

// convertOnGuess converts in one pass if the first records give the final spec. If they do not, it discards that and runs again.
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
		Plan:     c.target.Plan(guessed.Decoding, c.resolver.Scope()),
		Surveyor: scan.Surveyor{Total: &infer.Survey{Given: sample.Given}, Skip: c.surveying(resolve.ForConversion).Skip, Choices: c.resolver.Choices()},
		Holds:    func(survey *infer.Survey) bool { return resolve.Equal(guessed, c.resolver.Try(survey)) },
		Sample:   sample,
	}
	c.account.Log.Expect(guessed.Decoding.Expected)
	out, scanCtx, err := sink.New(ctx, guess.Plan, c.sinkTools())
	if err != nil {
		return nil, err
	}
	defer out.Abort()
	isRefuted, err := runner.Try(scanCtx, guess, out)
	if err != nil && !isRefuted {
		return nil, err // the records are not at fault, so a directory keeps its files for a resumed job
	}
	var resolved *resolve.Resolved
	if err == nil {
		resolved, err = c.resolveAndWarn(ctx, guess.Surveyor.Total)
	}
	if err == nil && !isRefuted && resolve.Equal(guessed, resolved) {
		return c.commit(ctx, out.Commit)
	}

	// The files go whether the job fails, is interrupted or starts again.
	discardErr := out.Discard(context.WithoutCancel(ctx))
	if err := cmp.Or(err, discardErr); err != nil {
		return nil, err
	}
	c.ledger.Restart()
	return c.runAndCommit(ctx, runner, c.target.Plan(resolved.Decoding, c.storedScope()))
}

// resolveAndWarn returns the spec of a whole survey, unless its warnings end a strict job.
func (c *call) resolveAndWarn(ctx context.Context, survey *infer.Survey) (*resolve.Resolved, error) {
	resolved, err := c.resolver.Resolve(ctx, c.inputs, survey)
	if err != nil {
		return nil, err
	}
	return resolved, c.warnOfSpec()
}
