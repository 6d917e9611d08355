package run

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/account"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/plan"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/sink"
	"github.com/tfarrow/tfarrow/arrowconv/internal/decode"
	"github.com/tfarrow/tfarrow/arrowconv/internal/scan"
)

// batches is the source of [Runner.Batches].
type batches struct {
	runner *Runner
	ctx    context.Context
	plan   *plan.Plan
	skip   scan.Skipper

	// These are nil until the first batch is asked for.
	pass   *account.Pass
	source scan.Source
	rows   int64
}

// Batches returns the rows of a plan, or of the runner's Epoch over it, for a caller that takes them itself. It starts
// no worker before the first batch is asked for. skip, unless nil, decides on bad records in place of the ledger.
func (r *Runner) Batches(ctx context.Context, p *plan.Plan, skip scan.Skipper) scan.Source {
	if skip == nil {
		skip = r.Ledger.Skipper(ctx, 0)
	}
	return &batches{runner: r, ctx: ctx, plan: p, skip: skip}
}

func (b *batches) start() {
	r := b.runner
	e := r.Epoch
	if e == nil {
		all := plan.Inputs(b.plan.Items)
		b.pass = r.startPass(b.ctx, all)
		b.source = b.open(all)
		return
	}
	b.pass = r.startPass(b.ctx, e.Inputs())
	b.source = e.Batches(b.open, b.plan.Decoding.Schema, r.Scan.Allocator)
}

// open starts a reading. The readings that are open together have one consumer, and so one rank.
func (b *batches) open(some []inputs.Input) scan.Source {
	return b.runner.read(b.ctx, b.plan, some, 0, b.pass, b.skip)
}

func (b *batches) NextBatch() (arrow.RecordBatch, error) {
	if b.source == nil {
		b.start()
	}
	batch, err := b.source.NextBatch()
	if batch == nil {
		b.runner.Ledger.SetRowsDelivered(b.rows)
		return nil, err
	}
	b.rows += batch.NumRows()
	if err := b.ctx.Err(); err != nil { // rows from a shuffle buffer would go on for long
		batch.Release()
		return nil, err
	}
	return batch, nil
}

func (b *batches) Input() int {
	if b.source == nil {
		return 0
	}
	return b.source.Input()
}

func (b *batches) Close() {
	if b.source != nil {
		b.source.Close()
		b.runner.endPass(b.pass)
	}
}

// NextBatch, Input and Close make a reading a [scan.Source].
func (r *reading) NextBatch() (arrow.RecordBatch, error) {
	for {
		step, err := r.next()
		if step == nil {
			return nil, err
		}
		r.ledger.Log.Add(&step.Counts)
		if step.Batch != nil {
			return step.TakeBatch(), nil
		}
	}
}

func (r *reading) Input() int {
	if len(r.inputs) == 0 {
		return 0
	}
	return r.inputs[r.Rows.Input()].Number
}

func (r *reading) Close() { r.Stop() }

// convertEpoch writes the runner's Epoch into the sink of a single output.
func (r *Runner) convertEpoch(ctx context.Context, p *plan.Plan, out sink.Sink) error {
	writer, err := out.Start(p.Items)
	if err != nil {
		return err
	}
	defer writer.Release()
	source := r.Batches(ctx, p, nil)
	defer source.Close()
	for {
		batch, err := source.NextBatch()
		if batch == nil {
			return err
		}
		err = writer.Write(&scan.Step{Result: &decode.Result{Batch: batch}})
		batch.Release()
		if err != nil {
			return err
		}
	}
}
