package objects

import (
	"cmp"
	"context"
	"math/rand/v2"
	"time"

	"github.com/tfarrow/tfarrow/arrowconv/storage"
)

// The bound on the pause before a retry doubles from the first of these to the second.
const (
	firstPause   = 100 * time.Millisecond
	longestPause = 10 * time.Second
)

// Retries say when to give up, as in [storage.BucketOptions].
//
// They alone decide whether a request to a bucket is repeated. If a client also retried by
// its own rules, the attempts of the two layers would multiply.
type Retries struct {
	Attempts int
	Timeout  time.Duration
}

// RetriesOf fills in the defaults.
func RetriesOf(options storage.BucketOptions) Retries {
	return Retries{Attempts: cmp.Or(options.Attempts, 10), Timeout: cmp.Or(options.Timeout, time.Minute)}
}

// WaitToRetry is for a request that has failed so many times in a row, the last time with err.
// If another attempt is due, it pauses and returns true.
func (r Retries) WaitToRetry(ctx context.Context, failures int, err error) bool {
	if failures >= r.Attempts || !explain(err).IsTransient {
		return false
	}
	doublings := min(failures-1, 16) // more would overflow
	select {
	case <-time.After(rand.N(min(firstPause<<doublings, longestPause))):
		return true
	case <-ctx.Done():
		return false
	}
}

// Do calls attempt until it succeeds or must be given up. Its error is a [Failure], or that of ctx.
func (r Retries) Do(ctx context.Context, attempt func() error) error {
	for failures := 1; ; failures++ {
		err := attempt()
		if err == nil || !r.WaitToRetry(ctx, failures, err) {
			return finalError(ctx, err)
		}
	}
}

// Retry is [Retries.Do] for a request that has a result.
func Retry[T any](ctx context.Context, retries Retries, attempt func() (T, error)) (result T, err error) {
	err = retries.Do(ctx, func() (err error) {
		result, err = attempt()
		return err
	})
	return result, err
}
