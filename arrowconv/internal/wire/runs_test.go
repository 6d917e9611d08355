package wire

import (
	"math/rand/v2"
	"slices"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

func TestARunOfIntegerListsGivesWhatWasPacked(t *testing.T) {
	for seed := range uint64(300) {
		rng := rand.New(rand.NewPCG(seed, 2))
		var s Scanner
		var cells []Cell
		var want, wantEnds []int64
		for range 300 {
			var packed, list []byte
			for range rng.IntN(1 + int(seed%12)) {
				value := rng.Uint64() >> (63 - rng.Uint64N(1+seed%64))
				packed, want = protowire.AppendVarint(packed, value), append(want, int64(value))
			}
			if len(packed) > 0 || rng.IntN(2) == 0 {
				list = kit.Field(1, packed)
			}
			start := len(s.Buf)
			s.Buf = append(s.Buf, kit.Field(3, list)...)
			cells, wantEnds = append(cells, Span(start, len(s.Buf))), append(wantEnds, int64(len(want)))
		}
		s.Buf = append(s.Buf, make([]byte, 32)...)
		got, ends := make([]int64, len(want)+1024), make([]int64, len(cells))
		for row, base := 0, int64(0); row < len(cells); base = ends[row-1] {
			taken := s.Int64ListRun(cells[row:], got[base:][:200+rng.IntN(800)], base, ends[row:])
			if taken == 0 {
				t.Fatalf("seed %d: the run does not take row %d", seed, row)
			}
			row += taken
		}
		if !slices.Equal(got[:len(want)], want) || !slices.Equal(ends, wantEnds) {
			t.Fatalf("seed %d: got %v ending at %v, want %v and %v", seed, got[:len(want)], ends, want, wantEnds)
		}
	}
}

func TestARunOfIntegerListsLeavesAnOverlongInteger(t *testing.T) {
	overlong := append(slices.Repeat([]byte{0xff}, 10), 1)
	feature := kit.Field(3, kit.Field(1, overlong))
	s := Scanner{Buf: append(feature, make([]byte, 32)...)}
	if taken := s.Int64ListRun([]Cell{Span(0, len(feature))}, make([]int64, 1024), 0, make([]int64, 1)); taken != 0 {
		t.Error("the run takes an integer of 11 bytes")
	}
}
