package arrowconv

import (
	"context"
	"io"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tfarrow/tfarrow/arrowconv/internal/decode"
	"github.com/tfarrow/tfarrow/arrowconv/internal/diagnose"
	"github.com/tfarrow/tfarrow/arrowconv/internal/pipeline"
	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/arrowconv/internal/scan"
	"github.com/tfarrow/tfarrow/arrowconv/internal/settings"
	"github.com/tfarrow/tfarrow/schema"
)

// A Reader decodes TFRecord inputs in parallel. It is an array.RecordReader:
// call Next until it returns false, then Err, and always Release.
type Reader scan.Reader

var _ array.RecordReader = (*Reader)(nil)

// Open returns a Reader over the files at paths, in that order. Each is opened
// when its turn comes, and may be compressed. Cancelling ctx ends the reading
// with the context's error.
func Open(ctx context.Context, paths []string, spec *schema.Spec, opts ...Option) (*Reader, error) {
	s, err := settings.Resolve(opts)
	if err != nil {
		return nil, err
	}
	plan, err := newPlan(spec, s, decode.Additions{SourceColumns: s.SourceColumns})
	if err != nil {
		return nil, err
	}
	s.Log.Expect(plan.Expected)
	config := scanConfig(paths, s)
	config.Plan = plan
	start := func() *scan.Rows { return scan.StartRows(ctx, config, s.OnBadRecord) }
	return (*Reader)(scan.NewReader(plan.Schema, &fileSource{start: start, log: s.Log})), nil
}

// newPlan plans the decoding of a spec, with the settings' columns in place of its own if there are any.
func newPlan(spec *schema.Spec, s *settings.Settings, additions decode.Additions) (*decode.Plan, error) {
	if spec == nil {
		return nil, spec.Validate() // which says that there is none
	}
	picked := *spec
	if len(s.Columns) > 0 {
		picked.Columns = s.Columns
	}
	return decode.NewPlan(&picked, additions)
}

// scanConfig returns what a Reader and inference have in common.
func scanConfig(paths []string, s *settings.Settings) scan.Config {
	config := scan.Config{Open: s.Open, Pool: s.NewPool(), Unordered: s.Unordered, Limit: s.Limit, Allocator: s.Allocator, BatchSize: s.BatchSize}
	if config.Open == nil {
		config.Open = pipeline.OpenLocal
	}
	for i, path := range paths {
		config.Inputs = append(config.Inputs, record.Input{Name: path, Number: i})
	}
	return config
}

// A fileSource is the [scan.Source] of [Open]. It starts no worker before the first batch is asked for.
type fileSource struct {
	start func() *scan.Rows
	rows  *scan.Rows
	log   *diagnose.Log
}

func (s *fileSource) NextBatch() (arrow.RecordBatch, error) {
	if s.rows == nil {
		s.rows = s.start()
	}
	for {
		step, err := s.rows.Next()
		if step == nil {
			return nil, publicError(err)
		}
		s.log.Add(&step.Counts)
		if step.Batch != nil {
			return step.TakeBatch(), nil
		}
	}
}

func (s *fileSource) Input() int {
	if s.rows == nil {
		return 0
	}
	return s.rows.Input()
}

func (s *fileSource) Close() {
	if s.rows != nil {
		s.rows.Stop()
	}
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

func (r *Reader) reader() *scan.Reader { return (*scan.Reader)(r) }

// Schema returns the schema of every batch.
func (r *Reader) Schema() *arrow.Schema { return r.reader().Schema() }

// Next moves to the next batch, which is never empty.
func (r *Reader) Next() bool { return r.reader().Next() }

// RecordBatch returns the current batch. It lasts until the next call of Next, unless it is retained.
func (r *Reader) RecordBatch() arrow.RecordBatch { return r.reader().RecordBatch() }

// Record is the former name of RecordBatch, which array.RecordReader still requires.
//
// Deprecated: Use [Reader.RecordBatch].
func (r *Reader) Record() arrow.RecordBatch { return r.RecordBatch() }

// Input returns the index, among the paths, of the input that the current batch comes from or, inside a handler of bad
// records, the bad record. Only a job's BatchSize joins the rows of several inputs, and it is then that of the first row.
func (r *Reader) Input() int { return r.reader().Input() }

// All yields each remaining batch, which lasts as in [Reader.RecordBatch]. If the reading
// fails, the last pair has no batch and the error. The Reader must still be released.
func (r *Reader) All() iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		for r.Next() {
			if !yield(r.RecordBatch(), nil) {
				return
			}
		}
		if err := r.Err(); err != nil {
			yield(nil, err)
		}
	}
}

// Err returns why Next returned false, or nil at the end of the inputs.
func (r *Reader) Err() error { return r.reader().Err() }

// Retain adds a reference.
func (r *Reader) Retain() { r.reader().Retain() }

// Release removes a reference. The last one stops the workers, closes the
// files, and frees the current batch and those that are queued.
func (r *Reader) Release() { r.reader().Release() }
