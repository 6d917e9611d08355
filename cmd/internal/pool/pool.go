// Package pool is an Arrow allocator that reuses memory without zeroing it.
//
// A conversion allocates the same few sizes over and over. Fresh memory would
// cost a page fault, a clearing and a collection each time.
package pool

import (
	"math/bits"
	"sync"
)

// maxPooled leaves the buffers of outsized records to the garbage collector.
const maxPooled = 32 << 20

// An Allocator is a memory.Allocator for any number of goroutines.
type Allocator struct {
	mu   sync.Mutex
	free map[int][][]byte // by capacity
	idle int64
	most int64
}

// New returns an Allocator that keeps at most maxIdle unused bytes.
func New(maxIdle int64) *Allocator {
	return &Allocator{free: make(map[int][][]byte), most: maxIdle}
}

// capacityFor rounds size up to one of four steps per power of two.
func capacityFor(size int) int {
	step := max(64, 1<<bits.Len(uint(size))/8)
	return (size + step - 1) &^ (step - 1)
}

// Allocate returns size bytes of any content.
func (a *Allocator) Allocate(size int) []byte {
	if size > maxPooled {
		return make([]byte, size)
	}
	capacity := capacityFor(size)
	if b := a.reuse(capacity); b != nil {
		return b[:size]
	}
	return make([]byte, size, capacity)
}

// reuse also takes the next size up, since the sizes asked for waver.
func (a *Allocator) reuse(capacity int) []byte {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, capacity := range [...]int{capacity, capacityFor(capacity + 1)} {
		if free := a.free[capacity]; len(free) > 0 {
			b := free[len(free)-1]
			free[len(free)-1] = nil
			a.free[capacity], a.idle = free[:len(free)-1], a.idle-int64(capacity)
			return b
		}
	}
	return nil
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
	if cap(b) > maxPooled || cap(b) == 0 {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.idle+int64(cap(b)) > a.most {
		// The sizes in use have changed, or there is a surplus: start afresh.
		clear(a.free)
		a.idle = 0
	}
	a.free[cap(b)], a.idle = append(a.free[cap(b)], b), a.idle+int64(cap(b))
}
