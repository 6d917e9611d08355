package dataset

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tfarrow/tfarrow/arrowconv"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/plan"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/resolve"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/run"
	"github.com/tfarrow/tfarrow/arrowconv/internal/choice"
	"github.com/tfarrow/tfarrow/arrowconv/internal/scan"
	"github.com/tfarrow/tfarrow/arrowconv/internal/settings"
	"github.com/tfarrow/tfarrow/schema"
)

// NewReader returns the rows of a job as an array.RecordReader. It takes every input, store and spec that [Convert] does.
//
// It lists the inputs and settles the spec before it returns, so the schema is known. The job's rejects and report
// appear once the last batch has been read. A field that is only for an Output, such as FileSize, is an error.
// The caller must release the Reader.
func NewReader(ctx context.Context, job Job) (*arrowconv.Reader, error) {
	_, reader, err := newJobReader(ctx, job)
	return reader, err
}

func newJobReader(ctx context.Context, job Job) (*call, *arrowconv.Reader, error) {
	c, err := newCall(job)
	if err == nil {
		err = c.job.validateForReading()
	}
	if err != nil {
		return nil, nil, err
	}
	source := &jobSource{call: c, ctx: ctx, end: c.endReading}
	reader, err := source.start(c.job.resolveOptions(), nil)
	return c, reader, err
}

// Read is [NewReader] with a function for the batches (--head). use is called on the caller's goroutine, in turn
// with the job's callbacks. A batch lasts until use returns, unless it is retained. An error of use ends the job.
func Read(ctx context.Context, job Job, use func(arrow.RecordBatch) error) (*Report, error) {
	c, reader, err := newJobReader(ctx, job)
	if err != nil {
		return nil, err
	}
	defer reader.Release()
	for reader.Next() {
		c.account.Call(func() { err = use(reader.RecordBatch()) })
		if err != nil {
			return nil, err
		}
	}
	if err := reader.Err(); err != nil {
		return nil, err
	}
	return newReport(c.ledger), nil
}

// Open is [arrowconv.Open] for local inputs that are named as in [Job.Inputs].
// A nil spec is inferred first, from every record of a file and from a sample of a pipe.
//
// It takes the options of arrowconv.Open and [arrowconv.Infer]. WithOpener is an error,
// since the inputs are listed first: give [NewReader] a Store. The handler of WithBadRecords sees each
// bad record once, when the Reader comes to it. WithWarnings also collects the warnings about the inputs.
func Open(ctx context.Context, paths []string, spec *schema.Spec, opts ...arrowconv.Option) (*arrowconv.Reader, error) {
	s, err := settings.Resolve(opts)
	if err != nil {
		return nil, err
	}
	if s.Open != nil {
		return nil, refusal.Errorf("dataset.Open lists local files, so it takes no WithOpener; give NewReader a Job with a Store")
	}
	job := Job{
		Inputs: paths, Spec: spec, RecordFormat: s.Format, SourceColumns: s.SourceColumns, Limit: s.Limit, BatchSize: s.BatchSize,
		Workers: s.Workers, Memory: s.Memory, Unordered: s.Unordered, Allocator: s.Allocator,
		OnWarning: func(warning Warning) {
			if !warning.IsHint {
				s.Log.Note(warning.Message)
			}
		},
	}
	if s.OnBadRecord != nil {
		job.MaxBadRecords = math.MaxInt64 // inference passes over them, and the handler has the last word
	}
	c, err := newCall(job)
	if err != nil {
		return nil, err
	}
	c.exactRows = 0 // WithBatchSize is only a limit
	c.account.Log = s.Log
	options := c.job.resolveOptions()
	options.Selection = choice.Literal(s.Columns)
	if spec == nil {
		options.SampleRecords = s.SampleRecords
		options.SampleBytes = s.SampleBytes
	}
	source := &jobSource{call: c, ctx: ctx, end: func(_ context.Context, err error) error { return err }}
	return source.start(options, s.OnBadRecord)
}

func (c *call) endReading(ctx context.Context, err error) error {
	if err == nil {
		_, err = c.commit(ctx, c.ledger.CommitSideFiles)
	}
	return c.job.suggestSkipping(err)
}

// errUnfinished is the outcome of a reading that was released before its end.
var errUnfinished = errors.New("the reading was not finished")

// A jobSource is the batches of a call, which ends with them.
type jobSource struct {
	scan.Source
	call *call
	ctx  context.Context
	// end is given the error of the reading, or nil, and returns that of the job.
	end     func(context.Context, error) error
	outcome error
}

// start plans the job. skip is as in [run.Runner.Batches].
func (s *jobSource) start(options resolve.Options, skip scan.Skipper) (*arrowconv.Reader, error) {
	c := s.call
	var p *plan.Plan
	var runner *run.Runner
	err := await(s.ctx, func() (err error) {
		err = c.openTarget(s.ctx, options, "")
		if err == nil {
			p, err = c.plan(s.ctx)
		}
		if err == nil {
			runner, err = c.newRunner(s.ctx)
		}
		if err = cmp.Or(err, s.ctx.Err(), c.account.CheckStrict()); err != nil {
			c.release(s.ctx, err)
		}
		return err
	})
	if err != nil {
		defer c.close()
		return nil, s.end(s.ctx, err)
	}
	s.outcome = errUnfinished
	s.Source = runner.Batches(s.ctx, p, skip)
	if c.exactRows > 0 && c.epoch == nil {
		s.Source = scan.Exact(s.Source, c.exactRows, c.job.Allocator)
	}
	return (*arrowconv.Reader)(scan.NewReader(p.Decoding.Schema, s)), nil
}

func (s *jobSource) NextBatch() (arrow.RecordBatch, error) {
	batch, err := s.Source.NextBatch()
	if batch == nil {
		s.Source.Close()
		s.outcome = s.end(s.ctx, err)
		return nil, s.outcome
	}
	return batch, nil
}

func (s *jobSource) Close() {
	if errors.Is(s.outcome, errUnfinished) {
		s.Source.Close()
	}
	s.call.release(s.ctx, s.outcome)
	s.call.close()
}
