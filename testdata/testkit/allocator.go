package testkit

import (
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/memory"
)

// A CountingAllocator hands out memory that is not zeroed, as a pool does, and overwrites it when it is freed.
//
// Unlike arrow-go's CheckedAllocator it does not note who asked for each buffer, which
// takes a tenth of the property tests' time. To find a leak, wrap it in one of those.
type CountingAllocator struct{ inUse atomic.Int64 }

// Allocator returns a CountingAllocator. The test fails if it ends
// with memory or goroutines left over, so it must not be a parallel one.
func Allocator(t testing.TB) *CountingAllocator {
	allocator := new(CountingAllocator)
	goroutines := runtime.NumGoroutine()
	t.Cleanup(func() {
		if leaked := allocator.CurrentAlloc(); leaked != 0 {
			t.Errorf("%d bytes were allocated and not freed", leaked)
		}
		for deadline := time.Now().Add(time.Minute); runtime.NumGoroutine() > goroutines; time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				stacks := make([]byte, 1<<16)
				t.Fatalf("leaked goroutines:\n%s", stacks[:runtime.Stack(stacks, true)])
			}
		}
	})
	return allocator
}

// CurrentAlloc returns the bytes that are in use.
func (a *CountingAllocator) CurrentAlloc() int { return int(a.inUse.Load()) }

// Allocate is part of memory.Allocator.
func (a *CountingAllocator) Allocate(size int) []byte {
	a.inUse.Add(int64(size))
	buffer := memory.NewGoAllocator().Allocate(size)
	memory.Set(buffer, 0xa5)
	return buffer
}

// Reallocate is part of memory.Allocator.
func (a *CountingAllocator) Reallocate(size int, buffer []byte) []byte {
	a.inUse.Add(int64(size - len(buffer)))
	return memory.NewGoAllocator().Reallocate(size, buffer)
}

// Free is part of memory.Allocator.
func (a *CountingAllocator) Free(buffer []byte) {
	a.inUse.Add(-int64(len(buffer)))
	memory.Set(buffer, 0x5a)
}
