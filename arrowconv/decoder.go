package arrowconv

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tfarrow/tfarrow/arrowconv/internal/decode"
	"github.com/tfarrow/tfarrow/arrowconv/internal/settings"
	"github.com/tfarrow/tfarrow/schema"
)

// A Decoder turns serialized records into batches. It does no I/O, allocates
// nothing per record, and is for one goroutine at a time.
type Decoder struct {
	schema   *arrow.Schema
	records  *decode.Records
	next     int64 // the number of the next record
	released bool
}

// NewDecoder returns a Decoder for spec. It takes [WithAllocator], [WithColumns] and [WithWarnings].
func NewDecoder(spec *schema.Spec, opts ...Option) (*Decoder, error) {
	s, err := settings.Resolve(opts)
	if err != nil {
		return nil, err
	}
	plan, err := newPlan(spec, s, decode.Additions{})
	if err != nil {
		return nil, err
	}
	s.Log.Expect(plan.Expected)
	return &Decoder{schema: plan.Schema, records: decode.NewRecords(plan, s.Allocator, s.Log)}, nil
}

// Schema returns the schema of every batch.
func (d *Decoder) Schema() *arrow.Schema { return d.schema }

// Len returns the number of rows since the last Flush.
func (d *Decoder) Len() int { return d.records.Rows() }

// Append decodes a record as the next row, or rows if the spec explodes lists,
// and keeps no reference to it. A record that is refused, with a [*RecordError]
// or [ErrBatchFull], leaves no trace in any column, and the Decoder can go on.
func (d *Decoder) Append(record []byte) error { return d.AppendNamed("", record) }

// AppendNamed is Append for a record that errors should call by name, like the
// debug_name of TensorFlow's ParseSequenceExampleV2.
func (d *Decoder) AppendNamed(name string, record []byte) error {
	if d.released {
		return errReleased
	}
	number := d.next
	fault := d.records.Append(record, number)
	if fault != nil && errors.Is(fault, decode.ErrOverflow) && !d.records.IsEmpty() {
		return ErrBatchFull // the record will come again, under the same number
	}
	d.next++
	if fault == nil {
		return nil
	}
	fault.Source = name
	fault.Record = number
	return (*RecordError)(fault)
}

// AppendAll appends records in order up to the first error, and returns how many
// it appended. For small records it is faster than a loop over Append.
func (d *Decoder) AppendAll(records [][]byte) (int, error) {
	done := 0
	for done < len(records) {
		rest := records[done:]
		appended, err := d.appendTile(rest[:d.records.TileLen(rest)])
		done += appended
		if err != nil {
			return done, err
		}
	}
	return done, nil
}

// appendTile decodes a few records together. If that fails it takes them one by one, to find the bad one.
func (d *Decoder) appendTile(records [][]byte) (int, error) {
	if len(records) > 1 && !d.released && d.records.TryAppendAll(records, d.next) {
		d.next += int64(len(records))
		return len(records), nil
	}
	for i, record := range records {
		if err := d.Append(record); err != nil {
			return i, err
		}
	}
	return len(records), nil
}

// Flush returns the rows so far, perhaps none, as a batch that the caller must release.
func (d *Decoder) Flush() arrow.RecordBatch { return d.records.Flush() }

// Release frees the rows that were not flushed. The Decoder takes no more records.
func (d *Decoder) Release() {
	d.released = true
	d.records.Release()
}
