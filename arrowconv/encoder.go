package arrowconv

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tfarrow/tfarrow/arrowconv/internal/encode"
	"github.com/tfarrow/tfarrow/schema"
)

// An Encoder turns batches into serialized records, and does no I/O. The bytes are those
// of protobuf's deterministic serialization. It is for one goroutine; make one for each.
//
// Columns are found by name, and may have any type that holds the feature's values. A null
// is an absent feature, and so is a column that a batch lacks. Whatever a record cannot hold
// is an error, except that a float64 is rounded to float32 and counted.
type Encoder struct {
	plan    *encode.Plan
	encoder *encode.Encoder
	// ignored are the columns that a batch may have beside those that are written.
	ignored []string
	// places are those of the spec's columns in a batch of the schema.
	schema  *arrow.Schema
	places  []int
	rounded map[string]int64
}

// NewEncoder returns an Encoder for the format example, sequence_example or ranking_elwc.
// The spec must not change while the Encoder is in use.
func NewEncoder(spec *schema.Spec) (*Encoder, error) {
	plan, err := encode.NewPlan(spec)
	if err != nil {
		return nil, err
	}
	return &Encoder{plan: plan, encoder: plan.NewEncoder(), ignored: append(spec.ColumnNames(), encode.SourceColumns...), rounded: make(map[string]int64)}, nil
}

// Encode calls emit with the record of each row, in order, and stops at its first error. The bytes
// last until emit returns, so emit may be the Write of a tfrecord.Writer. An error in the batch names
// the column and the row; some of the rows before that one may have been emitted.
func (e *Encoder) Encode(batch arrow.RecordBatch, emit func(record []byte) error) error {
	if batch.Schema() != e.schema {
		places, err := e.plan.Match(batch.Schema(), e.ignored)
		if err != nil {
			return err
		}
		e.schema = batch.Schema()
		e.places = places
	}
	return e.encoder.Encode(encode.Rows{Batch: batch, Places: e.places, End: int(batch.NumRows())}, emit)
}

// Rounded returns how many float64 values have been rounded so far.
func (e *Encoder) Rounded() (count int64) {
	e.encoder.TakeRounded(e.rounded)
	for _, ofColumn := range e.rounded {
		count += ofColumn
	}
	return count
}
