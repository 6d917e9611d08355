package run

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/account"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/plan"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/sink"
	"github.com/tfarrow/tfarrow/arrowconv/internal/infer"
	"github.com/tfarrow/tfarrow/arrowconv/internal/scan"
	"github.com/tfarrow/tfarrow/tfrecord"
)

// A Guess is a conversion with the spec of the first records, which surveys all records in the same pass.
//
// If the whole survey gives that spec too, the sink holds what two passes would have written.
// If not, the job discards that and runs again, and this pass has simply been the first of two.
// Any bad record refutes a guess, so that skips are only ever accounted for by an ordinary conversion.
//
// A job may be killed, and a later one keep its files. So no row may be written without one of its
// values. A key that the guess lacks decodes without a fault, and is therefore checked before its rows are written.
type Guess struct {
	// Plan has the guessed spec, and the scope of the survey.
	Plan     *plan.Plan
	Surveyor scan.Surveyor
	// Holds reports whether the records that are surveyed so far give the guessed spec.
	Holds func(*infer.Survey) bool
	// Sample is the survey that the guess was made from.
	Sample *infer.Survey
}

// Try reads all inputs into the guess's Surveyor, and into the sink for as long as nothing speaks against the
// guess. It reports whether something has, also with an error. If not, the final survey may still refute it.
func (r *Runner) Try(ctx context.Context, guess Guess, out sink.Sink) (isRefuted bool, err error) {
	groups := guess.Plan.Groups()
	t := &trial{Guess: guess, runner: r, out: out, nextCheck: guess.Sample.Records, turns: make([]chan struct{}, len(groups)+1)}
	for rank := range t.turns {
		t.turns[rank] = make(chan struct{})
	}
	close(t.turns[0])
	t.known.Learn(guess.Sample)
	err = r.runLanes(ctx, groups, guess.Plan.Encoding, out, t.tryGroup)
	return t.isRefuted.Load(), account.Public(err)
}

// A trial is a [Guess] under way.
type trial struct {
	Guess
	runner    *Runner
	out       sink.Sink
	isRefuted atomic.Bool
	// known has the keys and dtypes that the guess has been checked against.
	known infer.Vocabulary
	// nextCheck is the number of records after which Holds is asked, even if they bring nothing new.
	// That is slow for a wide spec, so the number doubles each time.
	nextCheck int64
	// turns[rank] is closed once the total has all earlier groups. The group of that rank then has the total to itself.
	// So groups run side by side, and the survey and its errors are still those of one reading in order.
	turns []chan struct{}
}

func (t *trial) tryGroup(ctx context.Context, group []plan.Item, rank int, pass *account.Pass) (err error) {
	all := plan.Inputs(group)
	config := t.runner.scanConfig(ctx, t.Plan, all, pass)
	config.Rank = rank
	config.SkipsBad = t.Surveyor.Skip != nil
	var writer sink.Writer
	if t.isRefuted.Load() {
		config.Plan = nil
	} else {
		if writer, err = t.out.Start(group); err != nil {
			return err
		}
		defer writer.Release()
	}
	steps := scan.Start(ctx, config)
	defer steps.Stop()

	survey := groupSurvey{trial: t, rank: rank, early: &infer.Survey{Given: t.Plan.Survey.Format}}
	for {
		step, readErr := steps.Next()
		if step == nil {
			return survey.end(ctx, readErr)
		}
		if err := survey.add(ctx, step); err != nil {
			return err
		}
		if !t.isRefuted.Load() {
			t.refuteIf(t.runner.Ledger.Add(all[step.Input], step) != nil) // the second pass reports it, if it still holds
		}
		if t.isRefuted.Load() {
			steps.StopDecoding()
			pass.Inferring.Store(true)
			continue
		}
		pass.Rows.Add(step.Rows())
		if err := writer.Write(step); err != nil {
			return err
		}
	}
}

// A groupSurvey is one group's part of a trial's survey.
type groupSurvey struct {
	*trial
	rank int
	// early counts the records that are read before the group's turn. It is nil from then on.
	early *infer.Survey
}

// add counts a step, and refutes the guess if that is what the step calls for.
func (s *groupSurvey) add(ctx context.Context, step *scan.Step) error {
	block := step.Survey
	hasFaults := block != nil && (len(block.Faults) > 0 || block.Overflow != nil)
	isNew := block != nil && !s.known.Knows(block.Survey)
	s.refuteIf(hasFaults || len(step.Faults) > 0 || step.Mismatch != nil)
	// Only a fault, a new key or a new dtype can end the survey, so other steps need not be counted in order.
	if !hasFaults && !isNew && !s.hasTurn() {
		return s.refuteOnError(scan.Surveyor{Total: s.early}.Add(step))
	}
	if err := s.takeTurn(ctx); err != nil {
		return err
	}
	if err := s.Surveyor.Add(step); err != nil {
		return s.refuteOnError(err)
	}
	if total := s.Surveyor.Total; (isNew || total.Records > s.nextCheck) && !s.isRefuted.Load() {
		s.nextCheck = 2 * total.Records
		s.refuteIf(!s.Holds(total))
	}
	if isNew {
		s.known.Learn(block.Survey) // only now, so that a group which finds these known also finds the guess refuted
	}
	return nil
}

// end follows the group's last step, or the error that ended its reading.
func (s *groupSurvey) end(ctx context.Context, readErr error) error {
	s.refuteIf(errors.Is(readErr, tfrecord.ErrFormat))
	if err := cmp.Or(s.takeTurn(ctx), readErr); err != nil {
		return err
	}
	close(s.turns[s.rank+1])
	return nil
}

func (s *groupSurvey) hasTurn() bool {
	select {
	case <-s.turns[s.rank]:
		return true
	default:
		return false
	}
}

// takeTurn waits for the earlier groups, and then adds the early records to the total.
func (s *groupSurvey) takeTurn(ctx context.Context) error {
	if s.early == nil {
		return nil
	}
	select {
	case <-s.turns[s.rank]:
	case <-ctx.Done():
		return ctx.Err()
	}
	early := s.early
	s.early = nil
	return s.refuteOnError(s.Surveyor.Total.Merge(early))
}

func (t *trial) refuteIf(isWrong bool) {
	if isWrong {
		t.isRefuted.Store(true)
	}
}

// refuteOnError passes on the error of a survey, after which there will be no spec at all.
func (t *trial) refuteOnError(err error) error {
	t.refuteIf(err != nil)
	return err
}
