package wire

import (
	"bytes"
	"encoding/binary"
)

// A Table holds, for a few rows, where the value of each key lies. A row is a
// record's features, its feature lists, or one ranking item.
type Table struct {
	Keys *Keys
	// OnUnlisted, if set, is told of each key that is not in Keys, and may add it.
	OnUnlisted func(key []byte) error
	// Hits counts the entries whose key was in Keys.
	Hits int64

	cells  []Cell // column by column; zero beyond the last
	rows   int
	found  []byte // 1 for each key that a row has
	padded bool
}

// NewTable returns a table with no keys.
func NewTable() *Table { return &Table{Keys: NewKeys()} }

// Reset makes the table rows long, with every key absent.
func (t *Table) Reset(rows int) {
	if t.padded || len(t.cells) <= 8192 {
		clear(t.cells)
	} else {
		for key := range t.Found {
			clear(t.Column(key))
		}
	}
	clear(t.found)
	t.rows, t.padded = rows, false
	t.fitKeys()
}

func (t *Table) fitKeys() {
	keys := len(t.Keys.names)
	if t.rows*keys > cap(t.cells) {
		t.cells = append(make([]Cell, 0, 2*t.rows*keys), t.cells...)
	}
	t.cells = t.cells[:t.rows*keys]
	for len(t.found) < keys {
		t.found = append(t.found, 0)
	}
}

// Found yields the keys that some row has. With many rare keys, that is much less than all.
func (t *Table) Found(yield func(key int) bool) {
	for key := 0; ; key++ {
		skip := bytes.IndexByte(t.found[key:], 1)
		if key += skip; skip < 0 || !yield(key) {
			return
		}
	}
}

// Rows returns the length of the table.
func (t *Table) Rows() int { return t.rows }

// Column returns the cells of a key.
func (t *Table) Column(key int) []Cell { return t.cells[key*t.rows : (key+1)*t.rows] }

// Pad makes a row Padding.
func (t *Table) Pad(row int) {
	t.padded = true
	for i := row; i < len(t.cells); i += t.rows {
		t.cells[i] = Padding
	}
}

// scanMap indexes a Features or FeatureLists message. The last entry for a key wins.
func (s *Scanner) scanMap(message Cell, t *Table, row int) error {
	for entries := s.fields(message); ; {
		entries.pos = t.scanShortEntries(s.Buf, entries.pos, entries.end, row)
		if !entries.next() {
			return entries.err
		}
		if entries.tag == tag1 {
			if err := s.scanEntry(entries.value, t, row); err != nil {
				return err
			}
		}
	}
}

func (s *Scanner) scanEntry(entry Cell, t *Table, row int) error {
	key, value, _, err := s.entry(entry)
	if err != nil {
		return err
	}
	index, listed := t.Keys.byName[string(key)]
	if !listed && t.OnUnlisted != nil {
		err = t.OnUnlisted(key)
		t.fitKeys()
		index, listed = t.Keys.byName[string(key)]
	}
	if listed {
		t.cells[index*t.rows+row], t.found[index] = value, 1
		t.Hits++
	}
	return err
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
func (t *Table) scanShortEntries(buf []byte, pos, end, row int) int {
	const window = 4 + shortKeySize + 2
	keys, hits := t.Keys, int64(0)
	cells := t.cells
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
				cells[int(key.index)*t.rows+row] = Cell{uint32(next) - valueLen, valueLen}
				t.found[key.index] = 1
				hits++
				break
			}
		}
		pos = next
	}
	t.Hits += hits
	return pos
}
