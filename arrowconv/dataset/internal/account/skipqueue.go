package account

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
)

const (
	// maxQueuedBytes bounds the skips that wait for their turn. Past it, their scans wait too.
	maxQueuedBytes = 16 << 20
	// skipSize is about the memory of a skip without its record.
	skipSize = 512
)

// A skipQueue puts the skips of scans that run side by side into the order of their ranks. So the
// messages, the rejects and the report do not depend on timing, and a resumed job has those of an unbroken one.
//
// Scans start in the order of their ranks. The one whose turn it is has therefore always started, and waiting cannot deadlock.
type skipQueue struct {
	publish func(*record.Fault) error

	mu          sync.Mutex
	turn        int           // the lowest rank that is not finished
	turnPassed  chan struct{} // closed, and replaced, when turn moves on
	finished    map[int]bool  // the ranks after turn that are
	queued      map[int][]*record.Fault
	queuedBytes int
}

func newSkipQueue(publish func(*record.Fault) error) *skipQueue {
	return &skipQueue{
		publish:    publish,
		turnPassed: make(chan struct{}),
		finished:   make(map[int]bool),
		queued:     make(map[int][]*record.Fault),
	}
}

// add publishes a skip at once if it is its scan's turn, and else when that comes.
func (q *skipQueue) add(ctx context.Context, rank int, bad *record.Fault) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if rank == q.turn {
		return q.publish(bad)
	}
	q.queued[rank] = append(q.queued[rank], bad)
	q.queuedBytes += skipSize + len(bad.Data)
	for q.queuedBytes > maxQueuedBytes && rank != q.turn && ctx.Err() == nil {
		q.waitForNextTurn(ctx)
	}
	return ctx.Err()
}

// waitForNextTurn is called, and returns, with the lock held.
func (q *skipQueue) waitForNextTurn(ctx context.Context) {
	turnPassed := q.turnPassed
	q.mu.Unlock()
	defer q.mu.Lock()
	select {
	case <-turnPassed:
	case <-ctx.Done():
	}
}

// finish notes that a scan has no more skips, and publishes those whose turn that makes it.
func (q *skipQueue) finish(rank int) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.finished[rank] = true
	for q.finished[q.turn] {
		delete(q.finished, q.turn)
		q.turn++
		close(q.turnPassed)
		q.turnPassed = make(chan struct{})
		if err := q.publishQueued(q.turn); err != nil {
			return err
		}
	}
	return nil
}

func (q *skipQueue) publishQueued(rank int) error {
	skips := q.queued[rank]
	delete(q.queued, rank)
	for _, bad := range skips {
		q.queuedBytes -= skipSize + len(bad.Data)
		if err := q.publish(bad); err != nil {
			return err
		}
	}
	return nil
}

// waiting yields the skips whose turn has not come, in order.
func (q *skipQueue) waiting(yield func(*record.Fault) bool) {
	for _, rank := range slices.Sorted(maps.Keys(q.queued)) {
		for _, bad := range q.queued[rank] {
			if !yield(bad) {
				return
			}
		}
	}
}
