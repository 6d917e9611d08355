package pool

import "testing"

func TestLargeBuffersGoBackToTheSystem(t *testing.T) {
	a := New(4*minMapped, 0) // so one large buffer may stay idle, and the region has room for two
	var held [][]byte
	for _, size := range []int{minMapped, minMapped, minMapped, minMapped, minMapped, maxPooled + 1} {
		b := a.Allocate(size)
		b[0] = 1
		b[size-1] = 1
		held = append(held, b)
	}
	mappings := func() (count int) {
		for _, from := range a.origins {
			if from == fromOwnMapping {
				count++
			}
		}
		return count
	}
	if got := mappings(); got != 4 {
		t.Fatalf("%d buffers are mapped, want the 4 past the region", got)
	}
	for _, b := range held {
		a.Free(b[:1])
	}
	if got := mappings(); got != 1 {
		t.Errorf("%d buffers are still mapped, want the 1 that may stay idle", got)
	}
}
