package pool

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestBuffersInUseNeverOverlap(t *testing.T) {
	a, rng := New(1<<20, 0), rand.New(rand.NewPCG(1, 1))
	held := make([][]byte, 50)
	for range 20_000 {
		i, size := rng.IntN(len(held)), rng.IntN(1<<rng.IntN(18))
		if bytes.Count(held[i], []byte{byte(i)}) != len(held[i]) {
			t.Fatal("a buffer in use was handed out again")
		}
		if kept := min(size, len(held[i])); rng.IntN(4) == 0 {
			if held[i] = a.Reallocate(size, held[i]); bytes.Count(held[i][:kept], []byte{byte(i)}) != kept {
				t.Fatal("Reallocate lost bytes")
			}
		} else {
			a.Free(held[i])
			held[i] = a.Allocate(size)
		}
		if copy(held[i], slices.Repeat([]byte{byte(i)}, size)); len(held[i]) != size || a.idle > a.maxIdle {
			t.Fatalf("%d bytes for %d, with %d idle", len(held[i]), size, a.idle)
		}
	}
}
