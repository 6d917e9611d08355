package testkit

import (
	"sync"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/memory"
)

// A Crowd holds goroutines back until enough of them wait at once. It shows parallel work on a machine with few cores.
type Crowd struct {
	open func()
	gate chan struct{}

	mu      sync.Mutex
	missing int
}

// NewCrowd fails the test unless size goroutines come together.
func NewCrowd(t testing.TB, size int) *Crowd {
	c := &Crowd{gate: make(chan struct{}), missing: size}
	c.open = sync.OnceFunc(func() { close(c.gate) })
	givingUp := time.AfterFunc(2*time.Minute, c.open) // so that a failure is no hang
	t.Cleanup(func() {
		givingUp.Stop()
		if c.missing > 0 {
			t.Errorf("%d goroutines were busy at once, want %d", size-c.missing, size)
		}
	})
	return c
}

// Join waits for the others. Once they have come, it returns at once.
func (c *Crowd) Join() {
	select {
	case <-c.gate:
		return
	default:
	}
	c.mu.Lock()
	c.missing--
	if c.missing == 0 {
		c.open()
	}
	c.mu.Unlock()
	<-c.gate
}

// Allocator returns one that joins the crowd before it allocates from least to most bytes.
func (c *Crowd) Allocator(allocator memory.Allocator, least, most int) memory.Allocator {
	return crowdedAllocator{Allocator: allocator, crowd: c, least: least, most: most}
}

type crowdedAllocator struct {
	memory.Allocator
	crowd       *Crowd
	least, most int
}

func (a crowdedAllocator) Allocate(size int) []byte {
	if a.least <= size && size <= a.most {
		a.crowd.Join()
	}
	return a.Allocator.Allocate(size)
}
