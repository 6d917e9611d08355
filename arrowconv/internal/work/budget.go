package work

import (
	"math"
	"slices"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// The default budget is the larger of these.
const (
	leastDefaultBudget = 256 << 20
	budgetPerWorker    = 64 << 20
)

// DefaultBudget returns the budget for that many workers. It is at most a quarter of what the process may use.
func DefaultBudget(workers int) int64 { return defaultBudget(workers, usableMemory()) }

func defaultBudget(workers int, usable int64) int64 {
	wanted := max(leastDefaultBudget, budgetPerWorker*min(int64(workers), math.MaxInt32))
	return min(wanted, usable/4)
}

// usableMemory returns the machine's memory or the container's limit, whichever is less.
var usableMemory = sync.OnceValue(func() int64 {
	usable := uint64(math.MaxInt64)
	for _, find := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup} {
		if limit, err := find(); err == nil {
			usable = min(usable, limit)
		}
	}
	return int64(usable)
})

// Budget returns what may be charged, which leaves out the workers' scratch memory. It needs no lock.
func (p *Pool) Budget() int64 { return p.budget }

// Charge counts memory against the budget, or gives it back if bytes is
// negative. It needs no lock, but those who wait see it only at the next Unlock.
func (p *Pool) Charge(bytes int64) { p.charged.Add(bytes) }

// HasRoom reports whether that many more bytes fit the budget. It needs no lock.
func (p *Pool) HasRoom(bytes int64) bool { return p.charged.Load()+bytes <= p.budget }

// MayOverdraw reports whether a producer may pass the budget to feed a consumer
// that would starve. Only one of the lowest rank may, and producers share a rank only if they share
// their consumer. So the job always moves on, and it passes the budget by one task, however many shards are open.
func (p *Pool) MayOverdraw(producer Producer) bool {
	at := slices.IndexFunc(p.producers, func(ranked rankedProducer) bool { return ranked.producer == producer })
	return at >= 0 && p.producers[at].rank == p.producers[0].rank
}

// Metered returns an allocator whose memory counts against the budget until it is freed. Neither needs the lock.
func (p *Pool) Metered(allocator memory.Allocator) memory.Allocator {
	return &meteredAllocator{allocator: allocator, pool: p}
}

// PoolOf returns the pool that an allocator from [Pool.Metered] belongs to, and nil for any other.
// So a public function that takes only an allocator can still share its job's workers and budget.
func PoolOf(allocator memory.Allocator) *Pool {
	if metered, ok := allocator.(*meteredAllocator); ok {
		return metered.pool
	}
	return nil
}

type meteredAllocator struct {
	allocator memory.Allocator
	pool      *Pool
}

func (m *meteredAllocator) Allocate(size int) []byte {
	m.pool.Charge(int64(size))
	return m.allocator.Allocate(size)
}

func (m *meteredAllocator) Reallocate(size int, b []byte) []byte {
	m.pool.Charge(int64(size - len(b)))
	return m.allocator.Reallocate(size, b)
}

func (m *meteredAllocator) Free(b []byte) {
	m.pool.Charge(-int64(len(b)))
	m.allocator.Free(b)
}
