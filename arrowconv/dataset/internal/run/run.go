// Package run carries out a plan. It scans the inputs, enters each step in the ledger, and hands the rows on.
// A conversion hands them to a sink. Checking and reading are the same scan with no sink.
package run

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/account"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/epoch"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/plan"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/sink"
	"github.com/tfarrow/tfarrow/arrowconv/internal/scan"
)

// A Runner is the means of one job.
type Runner struct {
	Opener *inputs.Opener
	Ledger *account.Ledger
	// Scan has what all scans of the job share: the pool, the allocator, the batch size, the limit and the order.
	Scan   scan.Config
	Memory Memory
	// Epoch, unless nil, picks and orders the rows. It is only for a single output or a reader.
	Epoch *epoch.Epoch
}

// startPass starts the job's pass over some inputs. The caller must end it with endPass.
func (r *Runner) startPass(ctx context.Context, some []inputs.Input) *account.Pass {
	r.Opener.Expect(ctx, some)
	return r.Ledger.StartPass(some, false)
}

// endPass ends a pass, and counts what it has read.
func (r *Runner) endPass(pass *account.Pass) {
	pass.End()
	r.Ledger.AddRead(pass)
}

func (r *Runner) scanConfig(ctx context.Context, p *plan.Plan, some []inputs.Input, pass *account.Pass) scan.Config {
	config := r.Scan
	config.Inputs = inputs.ForEngine(some)
	config.Open = r.Opener.LastPass(ctx, &pass.Bytes)
	config.Plan = p.Decoding
	config.Survey = p.Survey
	return config
}

// A reading is one scan, whose steps are all entered in the ledger.
type reading struct {
	*scan.Rows
	inputs []inputs.Input
	ledger *account.Ledger
	pass   *account.Pass
}

// read starts a reading, which the caller must stop. rank is as in [account.Ledger.Skipper].
func (r *Runner) read(ctx context.Context, p *plan.Plan, some []inputs.Input, rank int, pass *account.Pass, skip scan.Skipper) *reading {
	config := r.scanConfig(ctx, p, some, pass)
	config.Rank = rank
	return &reading{Rows: scan.StartRows(ctx, config, skip), inputs: some, ledger: r.Ledger, pass: pass}
}

// next returns nil after the last step.
func (r *reading) next() (*scan.Step, error) {
	step, err := r.Next()
	if step == nil {
		return nil, account.Public(err)
	}
	r.pass.Rows.Add(step.Rows())
	if err := r.ledger.Add(r.inputs[step.Input], step); err != nil {
		return nil, err
	}
	return step, nil
}

// Convert writes all that a plan has to read into a sink, and flushes that. ctx is the one that came with the sink.
func (r *Runner) Convert(ctx context.Context, p *plan.Plan, out sink.Sink) error {
	if r.Epoch != nil {
		return r.convertEpoch(ctx, p, out)
	}
	if err := r.enterKept(p); err != nil {
		return err
	}
	return r.runLanes(ctx, p.Groups(), p.Encoding, out, func(ctx context.Context, group []plan.Item, rank int, pass *account.Pass) error {
		return r.convertGroup(ctx, p, group, rank, pass, out)
	})
}

// A groupRunner converts one group of a plan, which has that rank among them.
type groupRunner func(ctx context.Context, group []plan.Item, rank int, pass *account.Pass) error

// runLanes is one pass over the groups of a plan, several at once, after which it flushes the sink.
func (r *Runner) runLanes(ctx context.Context, groups [][]plan.Item, encoding plan.Encoding, out sink.Sink, runGroup groupRunner) error {
	pass := r.startPass(ctx, plan.Inputs(slices.Concat(groups...)))
	defer r.endPass(pass)

	lanes, lanesCtx := errgroup.WithContext(ctx)
	lanes.SetLimit(r.laneCount(encoding))
	for rank, group := range groups {
		if lanesCtx.Err() != nil {
			break
		}
		lanes.Go(func() error { return runGroup(lanesCtx, group, rank, pass) })
	}
	laneErr := lanes.Wait()
	err := cmp.Or(laneErr, ctx.Err()) // some groups may never have been started
	// A file that cannot be stored cancels the scans, so its error is the cause.
	return cmp.Or(out.Flush(), err)
}

func (r *Runner) convertGroup(ctx context.Context, p *plan.Plan, group []plan.Item, rank int, pass *account.Pass, out sink.Sink) error {
	writer, err := out.Start(group)
	if err != nil {
		return err
	}
	defer writer.Release()
	reading := r.read(ctx, p, plan.Inputs(group), rank, pass, r.Ledger.Skipper(ctx, rank))
	defer reading.Stop()
	for {
		step, err := reading.next()
		if err != nil {
			return err
		}
		if step == nil {
			return r.Ledger.EndScan(rank)
		}
		item := group[step.Input]
		if err := r.checkKeptRows(p, item, step); err != nil {
			return err
		}
		if item.Kept.End != nil {
			continue // it is read only for its skips
		}
		if err := writer.Write(step); err != nil {
			return err
		}
	}
}
