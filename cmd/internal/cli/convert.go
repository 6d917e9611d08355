package cli

import (
	"context"
	"sync/atomic"

	"github.com/tfarrow/tfarrow/arrowconv"
	"github.com/tfarrow/tfarrow/cmd/internal/console"
	"github.com/tfarrow/tfarrow/cmd/internal/inputs"
	"github.com/tfarrow/tfarrow/cmd/internal/output"
	"github.com/tfarrow/tfarrow/cmd/internal/pool"
	"github.com/tfarrow/tfarrow/schema"
)

// A conversion is a job whose spec is settled.
type conversion struct {
	*job
	spec      *schema.Spec
	allocator *pool.Allocator
	ledger    *ledger
	pass      *console.Pass

	written, kept atomic.Int64
}

func (j *job) newConversion(spec *schema.Spec) (*conversion, error) {
	ledger, err := j.newLedger()
	return &conversion{job: j, spec: spec, allocator: pool.New(int64(j.memory)), ledger: ledger}, err
}

// options configures a reader and its writer, which share memory between them.
func (c *conversion) options(memory int64) []arrowconv.Option {
	if c.tool.rowGroups {
		memory /= 2
	}
	opts := []arrowconv.Option{
		arrowconv.WithAllocator(c.allocator), arrowconv.WithWorkers(c.workers), arrowconv.WithMemory(max(memory, 1)),
		arrowconv.WithOpener(c.opener.Func(&c.pass.Bytes, false)), arrowconv.WithWarnings(&c.warnings),
		arrowconv.WithBatchSize(c.batchSize), arrowconv.WithDeterministic(c.deterministic),
		arrowconv.WithCompression(c.compression), arrowconv.WithRowGroupSize(int64(c.rowGroupSize)),
	}
	if c.set.Changed("limit") {
		opts = append(opts, arrowconv.WithLimit(c.limit))
	}
	if c.sourceColumns {
		opts = append(opts, arrowconv.WithSourceColumns())
	}
	return opts
}

// open returns a reader of the inputs from first to end.
func (c *conversion) open(ctx context.Context, first, end int, memory int64) (r *arrowconv.Reader, err error) {
	opts := c.options(memory)
	if c.maxBadRecords > 0 {
		opts = append(opts, arrowconv.WithBadRecords(func(bad *arrowconv.RecordError) error {
			return c.ledger.skip(first+r.Input(), bad)
		}))
	}
	return arrowconv.Open(ctx, inputs.Names(c.inputs[first:end]), c.spec, opts...)
}

// drain passes every batch to w, if there is one. The reader's inputs start at first.
func (c *conversion) drain(r *arrowconv.Reader, first int, w *arrowconv.Writer) error {
	for r.Next() {
		batch := r.RecordBatch()
		if w != nil {
			if err := w.Write(batch); err != nil {
				return err
			}
		}
		c.ledger.addRows(first+r.Input(), batch.NumRows())
		c.pass.Rows.Add(batch.NumRows())
	}
	return r.Err()
}

// toFile writes all inputs to one output, and leaves it for the caller to commit.
func (c *conversion) toFile(ctx context.Context) (*output.File, error) {
	r, err := c.open(ctx, 0, len(c.inputs), int64(c.memory))
	if err != nil {
		return nil, err
	}
	defer r.Release()
	newWriter := c.tool.newStream
	if !output.IsStream(c.output) {
		newWriter = c.tool.newFile
		output.RemoveStale(c.output)
	}
	file, err := c.files.Create(c.output)
	if err != nil {
		return nil, err
	}
	w, err := newWriter(file, r.Schema(), c.options(int64(c.memory))...)
	if err != nil {
		return nil, err
	}
	defer w.Abort()
	if err := c.drain(r, 0, w); err != nil {
		return nil, err
	}
	err = w.Close()
	c.written.Add(file.Size())
	return file, err
}
