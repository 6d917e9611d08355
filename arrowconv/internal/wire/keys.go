package wire

import (
	"encoding/binary"
	"math/bits"
	"math/rand/v2"
)

// shortKeySize is the longest key that is matched as machine words.
const shortKeySize = 32

// keyMasks[n] keeps the first n bytes of four words.
var keyMasks = func() (masks [shortKeySize + 1][4]uint64) {
	for n := range masks {
		for i := range n {
			masks[n][i/8] |= 0xff << (i % 8 * 8)
		}
	}
	return masks
}()

// Keys numbers a set of feature keys.
//
// Short keys are also in a hash table whose lookup does not branch on the key
// or its length, so that it costs the same whatever the order in a record.
type Keys struct {
	names  []string
	byName map[string]int

	short []shortKey // short[0] is unused, so that slot value 0 means empty
	slots []uint32
	seeds [4]uint64
}

type shortKey struct {
	words         [4]uint64
	length, index uint32
}

// NewKeys returns an empty set.
func NewKeys() *Keys {
	return &Keys{
		byName: make(map[string]int), short: make([]shortKey, 1), slots: make([]uint32, 64),
		seeds: [4]uint64{rand.Uint64(), rand.Uint64(), rand.Uint64(), rand.Uint64()},
	}
}

// Names returns the keys by number.
func (k *Keys) Names() []string { return k.names }

// Add returns the number of name, adding it if it is new.
func (k *Keys) Add(name string) int {
	if index, ok := k.byName[name]; ok {
		return index
	}
	index := len(k.names)
	k.names, k.byName[name] = append(k.names, name), index
	if len(name) > shortKeySize {
		return index
	}
	var padded [shortKeySize]byte
	copy(padded[:], name)
	key := shortKey{length: uint32(len(name)), index: uint32(index)}
	for i := range key.words {
		key.words[i] = binary.LittleEndian.Uint64(padded[8*i:])
	}
	k.short = append(k.short, key)

	// A sparse table makes a second probe, and its mispredicted branch, rare.
	unplaced := len(k.short) - 1
	if len(k.slots) < 16*len(k.short) {
		k.slots, unplaced = make([]uint32, 2*len(k.slots)), 1
	}
	for i := unplaced; i < len(k.short); i++ {
		w, mask := k.short[i].words, uint64(len(k.slots)-1)
		slot := k.hash(w[0], w[1], w[2], w[3]) & mask
		for k.slots[slot] != 0 {
			slot = (slot + 1) & mask
		}
		k.slots[slot] = uint32(i)
	}
	return index
}

func (k *Keys) hash(w0, w1, w2, w3 uint64) uint64 {
	a, b := bits.Mul64(w0^k.seeds[0], w1^k.seeds[1])
	c, d := bits.Mul64(w2^k.seeds[2], w3^k.seeds[3])
	return a ^ b ^ c ^ d
}

// hasShort is [Keys.Has] for the words and the length of a short key.
func (k *Keys) hasShort(key shortKey) bool {
	w := key.words
	for slot := k.hash(w[0], w[1], w[2], w[3]); ; slot++ {
		at := k.slots[slot&uint64(len(k.slots)-1)]
		if at == 0 || k.short[at].words == w && k.short[at].length == key.length {
			return at != 0
		}
	}
}

// Has reports whether name is in the set.
func (k *Keys) Has(name []byte) bool {
	_, ok := k.byName[string(name)]
	return ok
}
