package run

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/plan"
	"github.com/tfarrow/tfarrow/arrowconv/internal/scan"
)

// Batches is the [scan.Source] of all the rows of a plan, for a caller that takes them itself.
// It starts no worker before the first batch is asked for.
type Batches struct {
	runner *Runner
	ctx    context.Context
	plan   *plan.Plan
	skip   scan.Skipper

	reading *reading
}

// Batches returns the rows of a plan. skip, unless nil, decides on bad records in place of the ledger.
func (r *Runner) Batches(ctx context.Context, p *plan.Plan, skip scan.Skipper) *Batches {
	if skip == nil {
		skip = r.Ledger.Skipper(ctx, 0)
	}
	return &Batches{runner: r, ctx: ctx, plan: p, skip: skip}
}

// NextBatch is part of [scan.Source].
func (b *Batches) NextBatch() (arrow.RecordBatch, error) {
	if b.reading == nil {
		all := plan.Inputs(b.plan.Items)
		b.reading = b.runner.read(b.ctx, b.plan, all, 0, b.runner.startPass(b.ctx, all), b.skip)
	}
	for {
		step, err := b.reading.next()
		if step == nil {
			return nil, err
		}
		b.runner.Ledger.Log.Add(&step.Counts)
		if step.Batch != nil {
			return step.Batch, nil
		}
	}
}

// Input is part of [scan.Source].
func (b *Batches) Input() int {
	if b.reading == nil {
		return 0
	}
	return b.reading.Input()
}

// Close is part of [scan.Source].
func (b *Batches) Close() {
	if b.reading != nil {
		b.reading.Stop()
		b.runner.endPass(b.reading.pass)
	}
}
