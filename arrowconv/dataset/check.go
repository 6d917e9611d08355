package dataset

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tfarrow/tfarrow/arrowconv"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/account"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/plan"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wording"
)

// Check reads every input to its end, and writes only the job's ReportFile and RejectsFile (--check).
//
// With a spec, or with any choice of format, columns or types, it decodes each record as [Convert]
// would. Otherwise, or if no spec can be inferred, it checks only the framing and the checksums.
//
// Every bad record goes to OnSkip, whatever MaxBadRecords says. onInput, unless nil, follows
// each input's bad records, and is called as the job's callbacks are. If the check is completed and
// finds faults, it returns both the report and an error.
func Check(ctx context.Context, job Job, onInput func(InputReport)) (*Report, error) {
	if job.Limit != nil {
		return nil, refusal.Errorf("--check reads every input to its end, so it takes no --limit")
	}
	if job.Epoch != nil {
		return nil, errNoEpoch
	}
	job.MaxBadRecords = math.MaxInt64
	job.Unordered = false
	if onProgress := job.OnProgress; onProgress != nil {
		job.OnProgress = func(progress Progress) {
			progress.isCheck = true
			onProgress(progress)
		}
	}
	// Damage may cost no record, so an input's count of skipped ones does not tell.
	hasFault := false
	onSkip := job.OnSkip
	job.OnSkip = func(bad *arrowconv.RecordError) {
		hasFault = true
		if onSkip != nil {
			onSkip(bad)
		}
	}
	faulty := 0
	onEntry := func(entry account.Entry) {
		if hasFault || entry.Error != "" {
			faulty++
		}
		hasFault = false
		if onInput != nil {
			onInput(InputReport(entry))
		}
	}

	var inferenceErr error
	report, err := perform(ctx, job, func(c *call, ctx context.Context) (*Report, error) {
		if err := c.openTarget(ctx, c.job.resolveOptions(), ""); err != nil {
			return nil, err
		}
		p, err := c.planWithoutSpec()
		if err != nil {
			return nil, err
		}
		if c.resolver.HasChoices() {
			decoding, err := c.plan(ctx)
			// If the data defeats inference, the check goes on with just the checksums, unless a pipe may have lost bytes to the attempt.
			switch {
			case err == nil:
				p = decoding
			case isUsageError(err) || ctx.Err() != nil || slices.ContainsFunc(c.inputs, inputs.Input.IsPipe):
				return nil, err
			}
			inferenceErr = err
		}
		return c.check(ctx, p, onEntry)
	})
	switch {
	case err != nil:
		return nil, err
	case inferenceErr != nil:
		return report, fmt.Errorf("only the checksums were checked, since no spec could be inferred: %w", inferenceErr)
	case faulty > 0:
		return report, fmt.Errorf("found faults in %d of %s", faulty, wording.Count(len(report.Inputs), "input"))
	}
	return report, nil
}

func (c *call) check(ctx context.Context, p *plan.Plan, onEntry func(account.Entry)) (*Report, error) {
	runner, err := c.newRunner(ctx)
	if err != nil {
		return nil, err
	}
	if err := runner.Check(ctx, p, onEntry); err != nil {
		return nil, err
	}
	if !c.resolver.HasChoices() {
		c.account.Hint("only the checksums were checked; add --spec FILE or --format example to check what the records hold")
	}
	return c.commit(ctx, c.ledger.CommitSideFiles)
}
