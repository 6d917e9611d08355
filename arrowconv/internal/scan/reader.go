package scan

import (
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
)

// A Source gives a [Reader] its batches.
type Source interface {
	// NextBatch returns a batch that is not empty, or nil at the end. The caller must release it.
	NextBatch() (arrow.RecordBatch, error)
	// Input returns the input of that batch's first row or, while a bad record is handled, of that record.
	Input() int
	// Close is called once: after the end or an error, or when the consumer gives up.
	Close()
}

// A Reader keeps the rules of an array.RecordReader over a [Source].
// An arrowconv.Reader is one of these under another name, and describes the methods.
type Reader struct {
	refs   atomic.Int64
	schema *arrow.Schema
	source Source

	batch arrow.RecordBatch
	done  bool
	err   error
}

// NewReader returns a Reader with one reference.
func NewReader(schema *arrow.Schema, source Source) *Reader {
	r := &Reader{schema: schema, source: source}
	r.refs.Store(1)
	return r
}

func (r *Reader) Schema() *arrow.Schema          { return r.schema }
func (r *Reader) RecordBatch() arrow.RecordBatch { return r.batch }
func (r *Reader) Input() int                     { return r.source.Input() }
func (r *Reader) Err() error                     { return r.err }
func (r *Reader) Retain()                        { r.refs.Add(1) }

func (r *Reader) Next() bool {
	if r.done {
		return false
	}
	r.releaseBatch()
	r.batch, r.err = r.source.NextBatch()
	if r.batch == nil {
		r.finish()
	}
	return r.batch != nil
}

func (r *Reader) Release() {
	if r.refs.Add(-1) == 0 && !r.done {
		r.finish()
	}
}

func (r *Reader) releaseBatch() {
	if r.batch != nil {
		r.batch.Release()
		r.batch = nil
	}
}

func (r *Reader) finish() {
	r.releaseBatch()
	r.done = true
	r.source.Close()
}
