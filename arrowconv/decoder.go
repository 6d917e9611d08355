package arrowconv

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tfarrow/tfarrow/arrowconv/internal/wire"
	"github.com/tfarrow/tfarrow/schema"
	"github.com/tfarrow/tfarrow/tfrecord"
)

// A Decoder turns serialized records into batches. It does no I/O, allocates
// nothing per record, and is for one goroutine at a time.
type Decoder struct {
	batch    *batchDecoder
	records  int64
	tile     [1]wire.Cell
	released bool
}

// NewDecoder returns a Decoder for spec. It takes [WithAllocator] and [WithWarnings].
func NewDecoder(spec *schema.Spec, opts ...Option) (*Decoder, error) {
	c, err := newConfig(opts)
	if err != nil {
		return nil, err
	}
	p, err := newPlan(spec)
	if err != nil {
		return nil, err
	}
	c.warnings.expect(p)
	return &Decoder{batch: newBatchDecoder(p, c)}, nil
}

// Schema returns the schema of every batch.
func (d *Decoder) Schema() *arrow.Schema { return d.batch.schema }

// Len returns the number of rows since the last Flush.
func (d *Decoder) Len() int { return d.batch.rows }

// Append decodes a record as the next row, and keeps no reference to it. A
// record that is refused, with a [*RecordError] or [ErrBatchFull], leaves no
// trace in any column, and the Decoder can go on.
func (d *Decoder) Append(record []byte) error { return d.AppendNamed("", record) }

// AppendNamed is Append for a record that errors should call by name, like the
// debug_name of TensorFlow's ParseSequenceExampleV2.
func (d *Decoder) AppendNamed(name string, record []byte) error {
	if d.released {
		return errReleased
	}
	var fault *RecordError
	if len(record) > math.MaxInt32 {
		fault = recordFault(tfrecord.ErrTooLarge)
	} else {
		// The bytes past the record are not ours to look at.
		d.batch.scanner.Buf, d.tile[0] = record[:len(record):len(record)], wire.Span(0, len(record))
		fault = d.batch.decode(d.tile[:])
		if d.records < recordsSampledForKeys {
			d.batch.sampleKeys(d.tile[:])
		}
		d.batch.scanner.Buf = nil
	}
	if fault != nil && fault.Err == errRowTooLarge && d.batch.rows > 0 { //nolint:errorlint // never wrapped
		return ErrBatchFull
	}
	d.records++
	if fault == nil {
		return nil
	}
	fault.Source, fault.Record = name, d.records-1
	return fault
}

// AppendAll appends records in order up to the first error, and returns how many it appended.
func (d *Decoder) AppendAll(records [][]byte) (int, error) {
	for i, record := range records {
		if err := d.Append(record); err != nil {
			return i, err
		}
	}
	return len(records), nil
}

// Flush returns the rows so far, perhaps none, as a batch that the caller must release.
func (d *Decoder) Flush() arrow.RecordBatch { return d.batch.flush() }

// Release frees the rows that were not flushed. The Decoder takes no more records.
func (d *Decoder) Release() {
	d.released = true
	d.batch.release()
}
