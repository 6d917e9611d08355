package dataset

import (
	"context"

	"github.com/tfarrow/tfarrow/arrowconv"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/resolve"
	"github.com/tfarrow/tfarrow/arrowconv/internal/choice"
	"github.com/tfarrow/tfarrow/arrowconv/internal/infer"
	"github.com/tfarrow/tfarrow/schema"
)

// Spec returns the spec that [Convert] would use (--print-spec). It writes nothing.
// The job needs no Inputs if it has a spec or a SurveysFile, unless FindText or FindTensors must read them.
func Spec(ctx context.Context, job Job) (*schema.Spec, error) {
	return perform(ctx, job, func(c *call, ctx context.Context) (*schema.Spec, error) {
		if err := c.openToLook(ctx); err != nil {
			return nil, err
		}
		resolved, err := c.resolver.Settle(ctx, c.surveying(resolve.ForSpec))
		if err != nil {
			return nil, err
		}
		c.account.WarnOfSpec()
		if resolved.Spec == nil {
			return nil, choice.ErrOnlyFolders
		}
		return resolved.Spec, nil
	})
}

// openToLook is open for a call that writes nothing. Only a job that appends depends on what its output holds.
func (c *call) openToLook(ctx context.Context) error {
	switch {
	case c.job.Epoch != nil:
		return errNoEpoch
	case c.job.Table != nil:
		return errTableIsRead
	}
	if c.job.Append && c.job.Output != "" && c.job.Task == nil {
		return c.openTarget(ctx, c.job.resolveOptions(), c.job.Output)
	}
	if err := c.open(ctx, c.job.resolveOptions()); err != nil {
		return err
	}
	c.warnOfInputs(c.inputs)
	return nil
}

// Survey returns the counts from which [Spec] would settle the job's spec
// (--print-survey). The surveys of separate shards, as JSON one after another,
// make the SurveysFile of a job over them all.
func Survey(ctx context.Context, job Job) (*arrowconv.Survey, error) {
	return perform(ctx, job, func(c *call, ctx context.Context) (*arrowconv.Survey, error) {
		if err := c.openToLook(ctx); err != nil {
			return nil, err
		}
		survey, err := c.resolver.Survey(ctx, c.surveying(resolve.ForItself), c.resolver.SurveyScope())
		if err != nil {
			return nil, err
		}
		return (*arrowconv.Survey)(infer.Seal(survey)), nil
	})
}

// ErrNoSurvey is the error of [Survey] and [Inspect] for the formats Protobuf and TensorBoard. Their spec says what there is, and [Read] shows it.
var ErrNoSurvey = resolve.ErrNoSurvey

// Inspect counts the features of a job's inputs (--inspect). It writes nothing.
// Of a given spec it takes only the format, and without one it heeds Columns and Exclude.
func Inspect(ctx context.Context, job Job) (*arrowconv.Survey, error) {
	return perform(ctx, job, func(c *call, ctx context.Context) (*arrowconv.Survey, error) {
		if err := c.openToLook(ctx); err != nil {
			return nil, err
		}
		survey, err := c.resolver.Inspect(ctx, c.surveying(resolve.ForItself))
		if err != nil {
			return nil, err
		}
		return (*arrowconv.Survey)(infer.Seal(survey)), nil
	})
}
