package wire

import (
	"math/rand/v2"
	"slices"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
)

// The bytes past the end must not count, and nothing may be written past out.
func FuzzShortVarints(f *testing.F) {
	for seed := range uint64(300) {
		rng := rand.New(rand.NewPCG(seed, 1))
		var packed []byte
		for range rng.IntN(70) {
			packed = protowire.AppendVarint(packed, rng.Uint64N(2<<rng.Uint64N(1+seed%36)))
		}
		f.Add(packed, byte(seed), uint8(seed%12))
	}
	f.Fuzz(func(t *testing.T, packed []byte, beyond byte, spare uint8) {
		if len(packed) > 0 && packed[len(packed)-1] >= 0x80 {
			return
		}
		want := make([]int64, len(packed))
		wantCount, wantOK := decodeShortVarintsPlain(want, packed)
		const untouched = -7
		room := wantCount + int(spare)
		got := slices.Repeat([]int64{untouched}, room+1)
		padded := slices.Concat(packed, slices.Repeat([]byte{beyond}, readSlack))
		count, ok := decodeShortVarints(got[:room], padded[:len(packed)])
		if ok != wantOK || ok && !slices.Equal(got[:count], want[:wantCount]) || got[room] != untouched {
			t.Errorf("got %d of %v (%t), want %v (%t)", count, got, ok, want[:wantCount], wantOK)
		}
	})
}
