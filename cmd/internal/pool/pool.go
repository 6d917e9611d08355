// Package pool is an Arrow allocator that reuses memory without zeroing it.
//
// A conversion allocates the same few sizes over and over. Fresh memory would
// cost a page fault, a clearing and a collection each time.
package pool

import (
	"math/bits"
	"sync"
)

const (
	// maxPooled keeps the buffers of outsized records from being held for reuse.
	maxPooled = 32 << 20
	maxRegion = 96 << 20
	// From minMapped on, a buffer is mapped by itself, so that its memory goes back to
	// the system at once. In the heap the peak would depend on when the collector runs.
	minMapped = 4 << 20
)

// An origin is where a buffer's memory comes from.
type origin uint8

const (
	fromHeap origin = iota
	fromRegion
	fromOwnMapping
)

// An Allocator is a memory.Allocator for any number of goroutines. It is for
// a whole process, since it never gives its region back.
type Allocator struct {
	mu sync.Mutex
	// The first buffers are cut from a region outside Go's heap.
	region []byte
	// origins knows a buffer by its first byte. It leaves out those of the heap.
	origins map[*byte]origin
	// Free buffers by capacity. Those outside the region are dropped when they pass maxIdle.
	freeInRegion, freeOutside map[int][][]byte
	idle, maxIdle             int64
}

// New returns an Allocator whose unused memory stays well within budget. held is what the job
// keeps on top of that, in bytes. It gets room in the region, since the collector lets the heap grow by half.
func New(budget, held int64) *Allocator {
	return &Allocator{
		region:       mapMemory(int(min(budget/2, maxRegion) + held)),
		origins:      make(map[*byte]origin),
		freeInRegion: make(map[int][][]byte),
		freeOutside:  make(map[int][][]byte),
		maxIdle:      budget / 4,
	}
}

// capacityFor rounds size up to one of four steps per power of two.
func capacityFor(size int) int {
	step := max(64, 1<<bits.Len(uint(size))/8)
	return (size + step - 1) &^ (step - 1)
}

// Allocate returns size bytes of any content.
func (a *Allocator) Allocate(size int) []byte {
	switch {
	case size == 0:
		return []byte{}
	case size > maxPooled:
		return a.newBuffer(size)
	}
	capacity := capacityFor(size)
	if b := a.take(capacity); b != nil {
		return b[:size]
	}
	return a.newBuffer(capacity)[:size]
}

// take returns a free buffer or a piece of the region, if there is one.
func (a *Allocator) take(capacity int) []byte {
	a.mu.Lock()
	defer a.mu.Unlock()
	// The sizes asked for waver, so the next one up will do.
	for _, capacity := range [...]int{capacity, capacityFor(capacity + 1)} {
		if b := pop(a.freeInRegion, capacity); b != nil {
			return b
		}
		if b := pop(a.freeOutside, capacity); b != nil {
			a.idle -= int64(capacity)
			return b
		}
	}
	if capacity > len(a.region) {
		return nil
	}
	b := a.region[:capacity:capacity]
	a.region = a.region[capacity:]
	a.origins[&b[0]] = fromRegion
	return b
}

func pop(free map[int][][]byte, capacity int) (b []byte) {
	if stack := free[capacity]; len(stack) > 0 {
		last := len(stack) - 1
		b = stack[last]
		stack[last] = nil
		free[capacity] = stack[:last]
	}
	return b
}

func (a *Allocator) newBuffer(size int) []byte {
	var mapping []byte
	if size >= minMapped {
		mapping = mapMemory(size)
	}
	if mapping == nil {
		return make([]byte, size)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.origins[&mapping[0]] = fromOwnMapping
	return mapping
}

// Reallocate returns size bytes that start with those of b.
func (a *Allocator) Reallocate(size int, b []byte) []byte {
	if size <= cap(b) {
		return b[:size]
	}
	grown := a.Allocate(size)
	copy(grown, b)
	a.Free(b)
	return grown
}

// Free takes back memory from Allocate.
func (a *Allocator) Free(b []byte) {
	b = b[:cap(b)]
	if len(b) == 0 {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case len(b) > maxPooled:
		a.drop(b)
	case a.origins[&b[0]] == fromRegion:
		a.freeInRegion[len(b)] = append(a.freeInRegion[len(b)], b)
	default:
		if a.idle+int64(len(b)) > a.maxIdle {
			// The sizes in use have changed, or there is a surplus: start afresh.
			a.dropIdle()
		}
		a.idle += int64(len(b))
		a.freeOutside[len(b)] = append(a.freeOutside[len(b)], b)
	}
}

func (a *Allocator) dropIdle() {
	for _, stack := range a.freeOutside {
		for _, b := range stack {
			a.drop(b)
		}
	}
	clear(a.freeOutside)
	a.idle = 0
}

// drop unmaps a buffer, or leaves it to the garbage collector.
func (a *Allocator) drop(b []byte) {
	if a.origins[&b[0]] == fromOwnMapping {
		delete(a.origins, &b[0])
		unmapMemory(b)
	}
}
