package arrowconv

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tfarrow/tfarrow/arrowconv/internal/pipeline"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wire"
	"github.com/tfarrow/tfarrow/schema"
)

// A Reader decodes TFRecord inputs in parallel. It is an array.RecordReader:
// call Next until it returns false, then Err, and always Release.
type Reader struct {
	refs  atomic.Int64
	plan  *plan
	start func() feed[*decoded]
	feed  feed[*decoded]

	batch  arrow.RecordBatch
	inputs map[int]inputVerdict // those with records, until they end
	err    error                // io.EOF at the end
	// pending follows the rows before a bad record.
	pending error
}

var _ array.RecordReader = (*Reader)(nil)

// inputVerdict is whether an input belongs to the spec.
type inputVerdict struct {
	hasKeys   bool
	lookalike wire.Shape
}

// Open returns a Reader over the files at paths, in that order. Each is opened
// when its turn comes, and may be compressed. Cancelling ctx ends the reading
// with the context's error.
func Open(ctx context.Context, paths []string, spec *schema.Spec, opts ...Option) (*Reader, error) {
	c, err := newConfig(opts)
	if err != nil {
		return nil, err
	}
	p, err := newPlan(spec)
	if err != nil {
		return nil, err
	}
	if c.sourceColumns {
		if p.schema, err = withSourceFields(p.schema); err != nil {
			return nil, err
		}
	}
	c.warnings.expect(p)
	paths = slices.Clone(paths)
	r := &Reader{plan: p, inputs: make(map[int]inputVerdict)}
	r.start = func() feed[*decoded] {
		return startFeed(ctx, paths, c, -1, func() pipeline.Processor[*decoded] { return newBlockDecoder(p, c, paths) })
	}
	r.refs.Store(1)
	return r, nil
}

// NewReader returns a Reader over one stream, which it does not close. A Read
// on src that is under way when the Reader ends is left to return by itself.
func NewReader(ctx context.Context, src io.Reader, spec *schema.Spec, opts ...Option) (*Reader, error) {
	open := WithOpener(func(string) (io.ReadCloser, error) { return &borrowed{src: src}, nil })
	return Open(ctx, []string{""}, spec, append(slices.Clip(opts), open)...)
}

// borrowed is a caller's stream. Closing it only ends our use of it.
type borrowed struct {
	src    io.Reader
	closed atomic.Bool
}

func (b *borrowed) Read(p []byte) (int, error) {
	if b.closed.Load() {
		return 0, errReleased
	}
	return b.src.Read(p)
}

func (b *borrowed) Close() error {
	b.closed.Store(true)
	return nil
}

// Schema returns the schema of every batch.
func (r *Reader) Schema() *arrow.Schema { return r.plan.schema }

// RecordBatch returns the current batch. It lasts until the next call of Next, unless it is retained.
func (r *Reader) RecordBatch() arrow.RecordBatch { return r.batch }

// Input returns the index, among the paths, of the one input that the current
// batch comes from or, inside a handler of bad records, the bad record.
func (r *Reader) Input() int { return r.feed.input }

// Record is the former name of RecordBatch, which array.RecordReader still requires.
//
// Deprecated: Use [Reader.RecordBatch].
func (r *Reader) Record() arrow.RecordBatch { return r.batch }

// Err returns why Next returned false, or nil at the end of the inputs.
func (r *Reader) Err() error {
	if r.err == io.EOF { //nolint:errorlint // an opener's or handler's error may wrap it
		return nil
	}
	return r.err
}

// Next moves to the next batch, which is never empty.
func (r *Reader) Next() bool {
	r.dropBatch()
	if r.feed.Pipeline == nil && r.err == nil {
		r.feed = r.start()
	}
	for r.batch == nil && r.err == nil {
		if err := r.advance(); err != nil {
			r.finish(err)
		}
	}
	return r.batch != nil
}

func (r *Reader) advance() error {
	if r.pending != nil {
		return r.pending
	}
	event, err := r.feed.next()
	switch {
	case err == io.EOF: //nolint:errorlint // as in Err
		for input := range r.inputs { // one that a limit cut short
			if err := r.judge(input); err != nil {
				return err
			}
		}
		return io.EOF
	case err != nil:
		return err
	case event.IsEnd():
		return r.judge(event.Input)
	}
	result, verdict := event.Result, r.inputs[event.Input]
	r.inputs[event.Input] = inputVerdict{verdict.hasKeys || result.hasKeys, max(verdict.lookalike, result.lookalike)}
	r.pending = r.feed.settleAll(result.faults)
	if r.pending != nil && r.feed.onBadRecord != nil {
		result.Release() // it has rows from after the record that was not to be skipped
	} else {
		r.batch = result.batch
	}
	return nil
}

// judge refuses an input that gave only rows of defaults because it holds other records.
func (r *Reader) judge(input int) error {
	verdict := r.inputs[input]
	delete(r.inputs, input)
	if verdict.hasKeys || verdict.lookalike == wire.Blank {
		return nil
	}
	return errors.New(prefixed(r.feed.Inputs[input], "no record has any of the spec's keys; "+looksLike(verdict.lookalike, r.plan.format)))
}

func (r *Reader) finish(err error) {
	if r.err == nil {
		r.err = err
	}
	if r.feed.Pipeline != nil {
		r.feed.Stop()
	}
}

func (r *Reader) dropBatch() {
	if r.batch != nil {
		r.batch.Release()
		r.batch = nil
	}
}

// Retain adds a reference.
func (r *Reader) Retain() { r.refs.Add(1) }

// Release removes a reference. The last one stops the workers, closes the
// files, and frees the current batch and those that are queued.
func (r *Reader) Release() {
	if r.refs.Add(-1) == 0 {
		r.dropBatch()
		r.finish(io.EOF)
	}
}
