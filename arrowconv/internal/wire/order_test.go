package wire

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

// orderedTable returns a table that expects keys of every length that a pattern can have, one after the other.
func orderedTable() *Table {
	t := NewTable()
	last := &t.order.start
	for length := range patternSize - 4 {
		last = t.order.learn(last, t.Keys, t.Keys.Add(strings.Repeat(fmt.Sprint(length%10), length)))
	}
	t.Reset(3)
	return t
}

// The assembly must stop where its plain twin does, and leave the same table.
func FuzzPredictedEntries(f *testing.F) {
	for seed := range uint64(200) {
		rng := rand.New(rand.NewPCG(seed, 1))
		var entries []byte
		for _, key := range orderedTable().Keys.Names() {
			if rng.IntN(8) > 0 {
				entries = append(entries, kit.Entry(key, make([]byte, rng.IntN(1+int(seed%110))))...)
			}
		}
		if seed%2 == 0 {
			entries[rng.IntN(len(entries))] ^= 1 << rng.IntN(8)
		}
		f.Add(entries, uint8(rng.IntN(80)))
	}
	f.Fuzz(func(t *testing.T, buf []byte, beyond uint8) {
		end := max(0, len(buf)-int(beyond))
		fast, plain := orderedTable(), orderedTable()
		gotStop, got := fast.scanPredicted(buf, 0, end, 1, &fast.order.start)
		wantStop, want := plain.scanPredictedPlain(buf, 0, end, 1, &plain.order.start)
		if gotStop != wantStop || got.index != want.index || fast.Hits != plain.Hits {
			t.Errorf("stopped at %d after key %d with %d hits, want %d, %d and %d", gotStop, got.index, fast.Hits, wantStop, want.index, plain.Hits)
		}
		if !slices.Equal(fast.cells, plain.cells) || !slices.Equal(fast.found, plain.found) {
			t.Errorf("got the cells %v, want %v", fast.cells, plain.cells)
		}
	})
}
