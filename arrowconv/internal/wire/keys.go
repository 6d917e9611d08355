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

	// Ignored keys are in the hash table too, so that passing over one takes no second lookup. In
	// place of an index they have a mark, which is larger than any index. Only the current mark counts.
	ignored map[string]ignoredKey
	mark    uint32
}

const firstMark = 1 << 31

type ignoredKey struct {
	mark  uint32
	short int // its place in Keys.short, or 0
}

type shortKey struct {
	words         [4]uint64
	length, index uint32
}

// NewKeys returns an empty set.
func NewKeys() *Keys {
	return &Keys{
		byName: make(map[string]int), short: make([]shortKey, 1), slots: make([]uint32, 64), mark: firstMark,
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
	if len(name) <= shortKeySize {
		at := k.addShort(name)
		k.short[at].index = uint32(index)
	}
	return index
}

// addShort puts a key into the hash table, and returns its place in k.short.
func (k *Keys) addShort(name string) int {
	var padded [shortKeySize]byte
	copy(padded[:], name)
	key := shortKey{length: uint32(len(name))}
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
	return len(k.short) - 1
}

func (k *Keys) hash(w0, w1, w2, w3 uint64) uint64 {
	a, b := bits.Mul64(w0^k.seeds[0], w1^k.seeds[1])
	c, d := bits.Mul64(w2^k.seeds[2], w3^k.seeds[3])
	return a ^ b ^ c ^ d
}

// Ignore has a table pass over an unlisted key without a call of its OnUnlisted, until [Keys.StopIgnoring].
func (k *Keys) Ignore(name string) {
	if k.ignored == nil {
		k.ignored = make(map[string]ignoredKey)
	}
	key, isKnown := k.ignored[name]
	if !isKnown && len(name) <= shortKeySize {
		key.short = k.addShort(name)
	}
	key.mark = k.mark
	k.short[key.short].index = k.mark
	k.ignored[name] = key
}

// IgnoredCount returns how many keys have ever been ignored.
func (k *Keys) IgnoredCount() int { return len(k.ignored) }

// StopIgnoring has OnUnlisted told of every key again.
func (k *Keys) StopIgnoring() { k.mark = firstMark | (k.mark + 1) }

func (k *Keys) isIgnored(name []byte) bool { return k.ignored[string(name)].mark == k.mark }

// Has reports whether name is in the set.
func (k *Keys) Has(name []byte) bool {
	_, ok := k.byName[string(name)]
	return ok
}
