package arrowconv

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tfarrow/tfarrow/arrowconv/internal/column"
)

// ErrBatchFull is a Decoder's answer to a record that would overflow the
// batch's 32-bit offsets. Flush, and append the record again.
var ErrBatchFull = errors.New("the batch is full: flush it first")

var (
	errReleased    = errors.New("used after Release")
	errRowTooLarge = errors.New("the row passes the limit of 2 GiB or 2^31 values in one column")
)

// A RecordError is a record that is damaged, or does not fit the spec.
type RecordError struct {
	// Source is the input's path, or the name given to [Decoder.AppendNamed]. It may be empty.
	Source string
	// Record counts from 0: within the input, or since the Decoder was made.
	Record int64
	// Offset and Length are those of the record's frame, or of the bytes lost
	// to damage, after decompression. A Decoder has no frames, and gives -1 and 0.
	Offset, Length int64

	// Feature is the column that the record does not fit, if the fault lies in one.
	Feature string
	// Step and Item count from 0, and are -1 outside a feature list or ranking item.
	Step, Item int
	Err        error

	// Data is the record, if both its checksums hold and it was read from an input; otherwise nil.
	Data []byte

	inFeature bool // a column may be named ""
}

// Error gives the place, then [RecordError.Reason].
func (e *RecordError) Error() string {
	return fmt.Sprintf("%s: %s", position{e.Source, e.Record, e.Offset}, e.Reason())
}

// Reason says what is wrong, and where in the record.
func (e *RecordError) Reason() string {
	var reason strings.Builder
	if e.inFeature || e.Feature != "" {
		fmt.Fprintf(&reason, "feature %q: ", e.Feature)
	}
	if e.Item >= 0 {
		fmt.Fprintf(&reason, "item %d: ", e.Item)
	}
	if e.Step >= 0 {
		fmt.Fprintf(&reason, "step %d: ", e.Step)
	}
	fmt.Fprint(&reason, e.Err)
	return reason.String()
}

func (e *RecordError) Unwrap() error { return e.Err }

// recordFault starts the error of a record whose position is not yet known.
func recordFault(err error) *RecordError {
	return &RecordError{Offset: -1, Step: -1, Item: -1, Err: err}
}

func featureFault(name string, err error) *RecordError {
	e := recordFault(err)
	e.Feature, e.inFeature = name, true
	if step := new(column.StepError); errors.As(err, &step) {
		e.Step, e.Err = step.Step, step.Err
	}
	return e
}

func (e *RecordError) inItem(item int) *RecordError {
	e.Item = item
	return e
}

// position is a record's place.
type position struct {
	Source string `json:"source"`
	Record int64  `json:"record"`
	Offset int64  `json:"offset"`
}

func (p position) String() string {
	text := fmt.Sprintf("record %d", p.Record)
	if p.Offset >= 0 {
		text += fmt.Sprintf(" (offset %d)", p.Offset)
	}
	return prefixed(p.Source, text)
}

func prefixed(source, text string) string {
	if source == "" {
		return text
	}
	return source + ": " + text
}
