package wire

import "bytes"

// A Table holds, for a few rows, where the value of each key lies. A row is a
// record's features, its feature lists, or one ranking item.
type Table struct {
	Keys *Keys
	// OnUnlisted, if set, is told of each key that is not in Keys, and may add or ignore it.
	OnUnlisted func(key []byte) error
	// Hits counts the entries whose key was in Keys.
	Hits int64

	cells   []Cell // column by column; zero beyond the last
	rows    int
	found   []byte // 1 for each key that a row has
	padded  bool
	order   order
	pending [64]keyedCell // scratch of scanShortEntries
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
