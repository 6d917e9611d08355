package wire

import "encoding/binary"

// scanMap indexes a Features or FeatureLists message. The last entry for a key wins.
//
// An entry takes the first of three paths that fits: it is the one that the
// order of earlier records predicts, or it is short, or it is anything.
func (s *Scanner) scanMap(message Cell, t *Table, row int) error {
	entries, predicting := s.fields(message), t.order.begin()
	last, hits, misses := &t.order.start, t.Hits, 0
	for {
		if predicting {
			entries.pos, last = t.scanPredicted(s.Buf, entries.pos, entries.end, row, last)
		} else {
			entries.pos = t.scanShortEntries(s.Buf, entries.pos, entries.end, row)
		}
		if !entries.next() {
			break
		} else if entries.tag != tag1 {
			continue
		}
		key, err := s.scanEntry(entries.value, t, row)
		if err != nil {
			return err
		}
		if predicting {
			last, misses = t.order.learn(last, t.Keys, key), misses+1
			predicting = t.order.keepTrying(misses, int(t.Hits-hits))
		}
	}
	return entries.err
}

// scanEntry returns the number of the entry's key, or -1 if it is not listed.
func (s *Scanner) scanEntry(entry Cell, t *Table, row int) (int, error) {
	key, value, _, err := s.entry(entry)
	if err != nil {
		return -1, err
	}
	index, listed := t.Keys.byName[string(key)]
	if !listed && t.OnUnlisted != nil && !t.Keys.isIgnored(key) {
		err = t.OnUnlisted(key)
		t.fitKeys()
		index, listed = t.Keys.byName[string(key)]
	}
	if !listed {
		return -1, err
	}
	t.cells[index*t.rows+row], t.found[index] = value, 1
	t.Hits++
	return index, err
}

// entry reads a map entry in any valid encoding.
func (s *Scanner) entry(entry Cell) (key []byte, value Cell, hasValue bool, err error) {
	value = Cell{Start: entry.Start}
	f := s.fields(entry)
	for f.next() {
		switch {
		case f.tag == tag1:
			key = s.Bytes(f.value)
		case f.tag == tag2 && hasValue:
			value = Cell{entry.Start, entry.Len | merged}
		case f.tag == tag2:
			value, hasValue = f.value, true
		}
	}
	return key, value, hasValue, f.err
}

// scanShortEntries indexes entries of the form
//
//	0a LEN 0a KEYLEN key 12 VALUELEN value
//
// with one-byte lengths and a short key, and returns where it met anything else.
//
// Cells go to the table some dozens at a time. A store whose address waits for
// a lookup would hold up the next entry's loads, and then no two lookups could overlap.
func (t *Table) scanShortEntries(buf []byte, pos, end, row int) int {
	const window = 4 + shortKeySize + 2
	keys, count := t.Keys, 0
entries:
	for pos < end && pos+window <= len(buf) {
		w := (*[window]byte)(buf[pos : pos+window])
		head := binary.LittleEndian.Uint32(w[:])
		entryLen, keyLen := head>>8&0xff, head>>24
		if head&0x00ff80ff != tag1<<16|tag1 || keyLen > shortKeySize {
			break
		}
		valueLen, next := entryLen-keyLen-4, pos+2+int(entryLen)
		if uint32(w[4+keyLen])|uint32(w[5+keyLen])<<8 != valueLen<<8|tag2 || next > end {
			break
		}
		mask := &keyMasks[keyLen]
		w0, w1 := binary.LittleEndian.Uint64(w[4:])&mask[0], binary.LittleEndian.Uint64(w[12:])&mask[1]
		w2, w3 := binary.LittleEndian.Uint64(w[20:])&mask[2], binary.LittleEndian.Uint64(w[28:])&mask[3]
		for slot := keys.hash(w0, w1, w2, w3); ; slot++ {
			at := keys.slots[slot&uint64(len(keys.slots)-1)]
			if at == 0 {
				if t.OnUnlisted != nil {
					break entries
				}
				break
			}
			key := &keys.short[at]
			if (key.words[0]^w0)|(key.words[1]^w1)|(key.words[2]^w2)|(key.words[3]^w3)|uint64(key.length^keyLen) == 0 {
				if key.index == keys.mark {
					break
				}
				if key.index >= firstMark {
					break entries // it is no longer ignored
				}
				t.pending[count] = keyedCell{key.index, Cell{uint32(next) - valueLen, valueLen}}
				count++
				break
			}
		}
		pos = next
		if count == len(t.pending) {
			t.store(t.pending[:], row)
			count = 0
		}
	}
	t.store(t.pending[:count], row)
	return pos
}

// A keyedCell is a cell on its way to the column of a key.
type keyedCell struct {
	key  uint32
	cell Cell
}

func (t *Table) store(pending []keyedCell, row int) {
	cells, found, rows := t.cells, t.found, t.rows
	for _, next := range pending {
		cells[int(next.key)*rows+row] = next.cell
		found[next.key] = 1
	}
	t.Hits += int64(len(pending))
}
