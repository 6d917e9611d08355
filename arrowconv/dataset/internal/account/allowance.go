package account

import (
	"fmt"

	"github.com/tfarrow/tfarrow/arrowconv"
	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
)

// An Allowance is how many bad records one pass over the inputs may skip. It is for one goroutine at a time.
type Allowance struct {
	Most int64
	used int64
}

// Spend counts a bad record, or returns the error that ends the job if it is one too many.
func (a *Allowance) Spend(bad *record.Fault) error {
	switch {
	case bad.Records <= a.Most-a.used:
		a.used += bad.Records
		return nil
	case bad.Records == 1:
		return fmt.Errorf("%w (one more than --max-bad-records %d allows)", Public(bad), a.Most)
	}
	return fmt.Errorf("%w (more than --max-bad-records %d allows)", Public(bad), a.Most)
}

// Public turns the engine's form of a bad record into the error that users know, and leaves any other error as it is.
func Public(err error) error {
	if fault, ok := err.(*record.Fault); ok { //nolint:errorlint // the engine never wraps it
		return (*arrowconv.RecordError)(fault)
	}
	return err
}
