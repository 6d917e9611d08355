package arrowconv

import (
	"errors"

	"github.com/tfarrow/tfarrow/arrowconv/internal/cause"
	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
)

// ErrBatchFull is a Decoder's answer to a record that would overflow the
// batch's 32-bit offsets. Flush, and append the record again.
var ErrBatchFull = errors.New("the batch is full: flush it first")

// The causes of a [RecordError] whose checksums hold, for errors.Is. Each such error has one.
// A damaged record has a cause of package tfrecord, such as its ErrChecksum.
var (
	// ErrMalformed is a record that is not valid protobuf.
	ErrMalformed = cause.ErrMalformed
	// ErrOtherFormat is a protobuf message that the format does not read.
	ErrOtherFormat = cause.ErrOtherFormat
	// ErrMissingFeature is a record that lacks a feature which the spec requires.
	ErrMissingFeature = cause.ErrMissing
	// ErrWrongType is a feature of another dtype, such as floats in place of integers.
	ErrWrongType = cause.ErrType
	// ErrWrongShape is a number of values that does not fit a shape, partitions, indices, or the other exploded lists.
	ErrWrongShape = cause.ErrShape
	// ErrBadValue is a value that is not what the spec says: no UTF-8, out of range, or not such an array or tensor.
	ErrBadValue = cause.ErrValue
	// ErrNotInSample is a key that a spec lacks because it was inferred from only some records.
	ErrNotInSample = cause.ErrNotInSample
	// ErrRowTooLarge is a record whose row would pass a limit, on its size or on the number of features.
	ErrRowTooLarge = cause.ErrLimit
)

var errReleased = errors.New("used after Release")

// A RecordError is a record that is damaged, or does not fit the spec.
type RecordError struct {
	// Source is the input's path, or the name given to [Decoder.AppendNamed]. It may be empty.
	Source string
	// Input is the input's index: among the paths, or in a job among the inputs of its report. A Decoder gives -1.
	Input int
	// Record counts from 0: within the input, or since the Decoder was made.
	Record int64
	// Offset and Length are those of the record's frame, or of the bytes lost
	// to damage, after decompression. In an ArrayRecord file they are the offset of its
	// chunk, and its share of that chunk. A Decoder has no frames, and gives -1 and 0.
	Offset, Length int64
	// Records is how many records skipping it gives up: 1, or an estimate for the
	// bytes after a bad header, as from tfrecord's Reader.SkippedRecords.
	// It is 0 for damage to an ArrayRecord file's index or padding.
	Records int64

	// Feature is the column that the record does not fit, if the fault lies in one.
	Feature string
	// Step and Item count from 0, and are -1 outside a feature list or ranking item.
	Step, Item int
	// Err matches the cause, such as [ErrWrongShape].
	Err error

	// Data is the record, if both its checksums hold and it was read from an input; otherwise nil.
	Data []byte
}

// Error gives the place, then [RecordError.Reason].
func (e *RecordError) Error() string { return (*record.Fault)(e).Error() }

// Reason says what is wrong, and where in the record.
func (e *RecordError) Reason() string { return (*record.Fault)(e).Reason() }

func (e *RecordError) Unwrap() error { return e.Err }

// publicError turns the internal form of a bad record into a RecordError, and leaves any other error as it is.
func publicError(err error) error {
	if fault, ok := err.(*record.Fault); ok { //nolint:errorlint // it is never wrapped
		return (*RecordError)(fault)
	}
	return err
}
