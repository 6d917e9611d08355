package run

import (
	"context"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/account"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/plan"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/sink"
	"github.com/tfarrow/tfarrow/arrowconv/internal/infer"
	"github.com/tfarrow/tfarrow/arrowconv/internal/scan"
)

// A Guess is a conversion with the spec of the first records, which surveys all records in the same pass.
//
// If the whole survey gives that spec too, the sink holds what two passes would have written.
// If not, the job aborts the sink and runs again, and this pass has simply been the first of two.
// Any bad record refutes a guess, so that skips are only ever accounted for by an ordinary conversion.
type Guess struct {
	// Plan has the guessed spec, and the scope of the survey.
	Plan     *plan.Plan
	Surveyor scan.Surveyor
	// Holds reports whether the records that are surveyed so far give the guessed spec.
	Holds func(*infer.Survey) bool
	// NextCheck is the number of records after which Holds is asked. That is slow
	// for a wide spec, so the number doubles each time. Most wrong guesses fail to decode anyway.
	NextCheck int64
}

// Try reads all inputs into the guess's Surveyor, and into the sink for as long as nothing
// speaks against the guess. It reports whether that was to the end. Even then the final survey may refute it.
func (r *Runner) Try(ctx context.Context, guess Guess, out sink.Sink) (isWritten bool, err error) {
	writer, err := out.Start(guess.Plan.Items)
	if err != nil {
		return false, err
	}
	defer writer.Release()
	all := plan.Inputs(guess.Plan.Items)
	pass := r.startPass(ctx, all)
	defer r.endPass(pass)
	config := r.scanConfig(ctx, guess.Plan, all, pass)
	config.SkipsBad = guess.Surveyor.Skip != nil
	steps := scan.Start(ctx, config)
	defer steps.Stop()

	isRefuted := false
	for {
		step, err := steps.Next()
		if step == nil {
			return !isRefuted, err
		}
		if err := guess.Surveyor.Add(step); err != nil {
			return false, account.Public(err)
		}
		isRefuted = isRefuted || guess.isRefutedBy(step)
		if isRefuted {
			steps.StopDecoding()
			pass.Inferring.Store(true)
			continue
		}
		pass.Rows.Add(step.Rows())
		if err := r.Ledger.Add(all[step.Input], step); err != nil {
			return false, err
		}
		if err := writer.Write(step); err != nil {
			return false, err
		}
	}
}

func (g *Guess) isRefutedBy(step *scan.Step) bool {
	if len(step.Faults) > 0 || step.Mismatch != nil || step.Survey != nil && len(step.Survey.Faults) > 0 {
		return true
	}
	survey := g.Surveyor.Total
	if survey.Records <= g.NextCheck {
		return false
	}
	g.NextCheck = 2 * survey.Records
	return !g.Holds(survey)
}
