package scan

import (
	"context"
	"errors"

	"github.com/tfarrow/tfarrow/arrowconv/internal/decode"
	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
)

// A Skipper decides on a bad record. It returns nil to skip it, or the error that ends the reading.
type Skipper func(*record.Fault) error

// Rows is a [Scan] for a consumer that must have every record: each is a row, or was skipped, or ends the reading.
type Rows struct {
	scan  *Scan
	skip  Skipper
	input int
	// pending is the first bad record of a reading that skips none, while the consumer has the rows before it.
	pending error
}

// StartRows is [Start] with a decision on bad records. If skip is nil, the first of them ends the reading.
func StartRows(ctx context.Context, config Config, skip Skipper) *Rows {
	config.SkipsBad = skip != nil
	return &Rows{scan: Start(ctx, config), skip: skip}
}

// Next returns the next step, whose faults have been skipped, or nil after the last.
func (r *Rows) Next() (*Step, error) {
	if r.pending != nil {
		return nil, r.pending
	}
	step, err := r.scan.Next()
	if step == nil {
		return nil, err
	}
	r.input = step.Input
	if step.Mismatch != nil {
		return nil, step.Mismatch
	}
	for _, fault := range step.Faults {
		if r.skip == nil {
			r.pending = fault
			break
		}
		if errors.Is(fault, decode.ErrFolderDiffers) {
			return nil, fault
		}
		if err := r.skip(fault); err != nil {
			return nil, err // the step is withheld, since it has rows from after that record
		}
	}
	return step, nil
}

// Input returns the input of the last step or, during a call of the Skipper, of the bad record.
func (r *Rows) Input() int { return r.input }

// Stop is as in [Scan].
func (r *Rows) Stop() { r.scan.Stop() }
