package typed

import (
	"errors"
	"fmt"
	"math"

	"github.com/tfarrow/tfarrow/arrowconv/internal/cause"
)

// MaxRecordBytes is the most that the values of one record may inflate, repeat or widen to.
const MaxRecordBytes = math.MaxInt32

// reserveStep is how much may be spent before, and between, calls of Reserve.
const reserveStep = 16 << 20

var errStopped = errors.New("the reading was stopped")

// Room is how many bytes the current records may still become. A few stored
// bytes can ask for gigabytes, so a leaf spends room before it spends memory.
type Room struct {
	// Reserve, unless nil, waits until a budget has that many more bytes, and reports whether to go on.
	Reserve func(bytes int64) bool

	limit, spent, reserved int64
}

// Reset starts on other records, which may become limit bytes.
func (r *Room) Reset(limit int64) {
	r.limit = limit
	r.spent = 0
	r.reserved = reserveStep
}

func (r *Room) left() int64 { return r.limit - r.spent }

// Spend fails if the bytes do not fit, and otherwise waits until the budget has them.
func (r *Room) Spend(bytes int64) error {
	if bytes > r.left() {
		return tooLargeError(bytes)
	}
	r.spent += bytes
	if r.spent <= r.reserved || r.Reserve == nil {
		return nil
	}
	more := max(r.spent-r.reserved, reserveStep)
	r.reserved += more
	if !r.Reserve(more) {
		return errStopped
	}
	return nil
}

// tooLargeError is seen only for a record on its own. Several records have less room, and are then tried one by one.
type tooLargeError int64

func (e tooLargeError) Error() string {
	return fmt.Sprintf("it would become at least %d bytes, which takes the record past the limit of 2 GiB", int64(e))
}

func (tooLargeError) Unwrap() error { return cause.ErrLimit }
