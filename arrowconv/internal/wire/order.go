package wire

import "encoding/binary"

const (
	patternSize = 32
	// predictedWindow is how much of an entry is read, which is up to the length of its value.
	predictedWindow = patternSize + 8
	// restRecords is how many records go without prediction after it has failed.
	restRecords = 64
)

// order remembers which key followed which. Most writers keep one order, and
// then comparing an entry with a pattern takes a third of the work of a lookup.
type order struct {
	start    pattern    // before the first key
	patterns []*pattern // by key
	resting  int
}

// A pattern is the start of an entry for one key, with the entry's length masked out:
//
//	0a ?? 0a KEYLEN key 12
type pattern struct {
	words, mask   [patternSize / 8]uint64
	keyLen, index uint32
	next          *pattern
}

func (o *order) begin() (predict bool) {
	if o.resting > 0 {
		o.resting--
		return false
	}
	return true
}

// keepTrying gives up on a record whose entries the general path would mostly have to take.
func (o *order) keepTrying(misses, entries int) bool {
	if misses > 4+entries/4 {
		o.resting = restRecords
	}
	return o.resting == 0
}

// learn notes that key, unless it is -1, came after last, and returns the pattern to go on from.
func (o *order) learn(last *pattern, keys *Keys, key int) *pattern {
	if key < 0 || len(keys.names[key]) > patternSize-5 {
		return last
	}
	if key >= len(o.patterns) {
		o.patterns = append(o.patterns, make([]*pattern, len(keys.names)-len(o.patterns))...)
	}
	if o.patterns[key] == nil {
		name := keys.names[key]
		p := &pattern{keyLen: uint32(len(name)), index: uint32(key), mask: keyMasks[len(name)+5]}
		p.mask[0] &^= 0x7f << 8 // the length may be anything that takes one byte
		bytes := [patternSize]byte{tag1, 0, tag1, byte(len(name))}
		bytes[4+copy(bytes[4:], name)] = tag2
		for i := range p.words {
			p.words[i] = binary.LittleEndian.Uint64(bytes[8*i:])
		}
		o.patterns[key] = p
	}
	last.next = o.patterns[key]
	return last.next
}

// scanPredictedPlain indexes entries for as long as each is the successor of the
// last, or the one after that, as when a feature is absent.
func (t *Table) scanPredictedPlain(buf []byte, pos, end, row int, last *pattern) (int, *pattern) {
	p := last.next
	for p != nil && pos < end && pos <= len(buf)-predictedWindow {
		w := (*[predictedWindow]byte)(buf[pos : pos+predictedWindow])
		if (binary.LittleEndian.Uint64(w[:])^p.words[0])&p.mask[0]|(binary.LittleEndian.Uint64(w[8:])^p.words[1])&p.mask[1]|
			(binary.LittleEndian.Uint64(w[16:])^p.words[2])&p.mask[2]|(binary.LittleEndian.Uint64(w[24:])^p.words[3])&p.mask[3] != 0 {
			if p != last.next || p == p.next {
				break
			}
			p = p.next
			continue
		}
		valueLen, next := uint32(w[5+p.keyLen%patternSize]), pos+2+int(w[1])
		if valueLen+p.keyLen+4 != uint32(w[1]) || next > end {
			break
		}
		t.cells[int(p.index)*t.rows+row], t.found[p.index] = Cell{uint32(next) - valueLen, valueLen}, 1
		t.Hits++
		pos, last, p = next, p, p.next
	}
	return pos, last
}
