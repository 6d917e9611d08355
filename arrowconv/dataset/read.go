package dataset

import (
	"cmp"
	"context"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tfarrow/tfarrow/arrowconv"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/plan"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/resolve"
	"github.com/tfarrow/tfarrow/arrowconv/internal/choice"
	"github.com/tfarrow/tfarrow/arrowconv/internal/scan"
	"github.com/tfarrow/tfarrow/arrowconv/internal/settings"
	"github.com/tfarrow/tfarrow/schema"
)

// Read is [Convert] with a function in place of the Output (--head). use gets each batch on the caller's
// goroutine, in turn with the job's callbacks. The batch lasts until use returns, unless it is retained. Its error ends the job.
func Read(ctx context.Context, job Job, use func(arrow.RecordBatch) error) (*Report, error) {
	c, err := newCall(job)
	if err != nil {
		return nil, err
	}
	reader, err := c.startReading(ctx, c.job.resolveOptions(), nil, c.endReading)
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
// It takes the options of arrowconv.Open and [arrowconv.Infer], but for
// WithOpener. The handler of WithBadRecords sees each bad record once, when the
// Reader comes to it. WithWarnings also collects the warnings about the inputs.
func Open(ctx context.Context, paths []string, spec *schema.Spec, opts ...arrowconv.Option) (*arrowconv.Reader, error) {
	s, err := settings.Resolve(opts)
	if err != nil {
		return nil, err
	}
	job := Job{
		Inputs: paths, Spec: spec, SourceColumns: s.SourceColumns, Limit: s.Limit, BatchSize: s.BatchSize,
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
	c.account.Log = s.Log
	options := c.job.resolveOptions()
	if spec == nil {
		options.Format = s.Format
		options.Selection = choice.Literal(s.Columns)
		options.SampleRecords = s.SampleRecords
		options.SampleBytes = s.SampleBytes
	}
	return c.startReading(ctx, options, s.OnBadRecord, func(_ context.Context, err error) error { return err })
}

// openWithoutOutput is openTarget for a job that writes only its rejects and its report.
func (c *call) openWithoutOutput(ctx context.Context, options resolve.Options) (*plan.Target, error) {
	if len(c.job.inputPaths()) == 0 {
		return nil, inputs.ErrNone
	}
	if err := c.open(ctx, options); err != nil {
		return nil, err
	}
	return c.request("").OpenFile(ctx)
}

// startReading plans a job without an output, and returns a Reader that takes over the call.
// skip is as in [run.Runner.Batches]. end is given the error of the reading, or nil, and returns that of the job.
func (c *call) startReading(ctx context.Context, options resolve.Options, skip scan.Skipper, end func(context.Context, error) error) (*arrowconv.Reader, error) {
	var reader *scan.Reader
	err := await(ctx, func() (err error) {
		defer func() {
			if err != nil {
				c.release()
			}
		}()
		target, err := c.openWithoutOutput(ctx, options)
		if err != nil {
			return err
		}
		p, err := c.plan(ctx, target)
		if err != nil {
			return err
		}
		runner, err := c.newRunner(ctx)
		reader = scan.NewReader(p.Decoding.Schema, &jobSource{Source: runner.Batches(ctx, p, skip), call: c, ctx: ctx, end: end})
		return cmp.Or(err, ctx.Err())
	})
	if err != nil {
		defer c.close()
		return nil, end(ctx, err)
	}
	return (*arrowconv.Reader)(reader), nil
}

func (c *call) endReading(ctx context.Context, err error) error {
	if err == nil {
		_, err = c.commit(ctx, c.ledger.CommitSideFiles)
	}
	return c.job.suggestSkipping(err)
}

// A jobSource is the batches of a call, which ends with them.
type jobSource struct {
	scan.Source
	call *call
	ctx  context.Context
	end  func(context.Context, error) error
}

func (s *jobSource) NextBatch() (arrow.RecordBatch, error) {
	batch, err := s.Source.NextBatch()
	if batch == nil {
		return nil, s.end(s.ctx, err)
	}
	return batch, nil
}

func (s *jobSource) Close() {
	s.Source.Close()
	s.call.release()
	s.call.close()
}
