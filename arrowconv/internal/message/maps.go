package message

import (
	"bytes"
	"slices"

	"github.com/tfarrow/tfarrow/arrowconv/internal/builder"
	"github.com/tfarrow/tfarrow/schema"
)

// A map is decoded as a list of its entries. Of those with one key only the last counts, and no writer of
// protobuf stores two. So the earlier ones are looked for when the tile ends, and only then are rows moved.

// A mapField is the nodes of a map.
type mapField struct {
	list, entries, keys *builder.Node
	// firstRow is the first of the current tile.
	firstRow int
	// These are scratch memory.
	keyed    []keyedEntry
	replaced []int
}

type keyedEntry struct {
	key   []byte
	entry int
}

// findMaps lists the maps below a table. Inner ones come first, since moving the entries of an outer map moves their rows.
func (d *Decoder) findMaps(t *Table) {
	for i := range t.fields {
		f := &t.fields[i]
		if f.inner == nil {
			continue
		}
		d.findMaps(f.inner)
		if f.declared.Label == schema.Map {
			d.maps = append(d.maps, &mapField{list: f.list, entries: f.node, keys: f.node.Children[0]})
		}
	}
}

// findReplaced notes the entries of one map whose key comes again.
func (m *mapField) findReplaced(from, to int) {
	const few = 8 // for which a comparison of all pairs is quicker than sorting
	m.keyed = m.keyed[:0]
	for entry := from; entry < to; entry++ {
		m.keyed = append(m.keyed, keyedEntry{key: m.keys.Value(entry), entry: entry})
	}
	reach := few
	if len(m.keyed) > few {
		slices.SortStableFunc(m.keyed, func(a, b keyedEntry) int { return bytes.Compare(a.key, b.key) })
		reach = 2
	}
	for i, earlier := range m.keyed {
		for _, later := range m.keyed[i+1 : min(i+reach, len(m.keyed))] {
			if bytes.Equal(earlier.key, later.key) {
				m.replaced = append(m.replaced, earlier.entry)
			}
		}
	}
}

// dropReplaced removes those entries from the maps of the tile.
func (m *mapField) dropReplaced() {
	m.replaced = m.replaced[:0]
	rows := m.list.Rows()
	for row := m.firstRow; row < rows; row++ {
		if from, to := m.list.ChildLen(row), m.list.ChildLen(row+1); to-from > 1 {
			m.findReplaced(from, to)
		}
	}
	if len(m.replaced) == 0 {
		return
	}
	slices.Sort(m.replaced)
	firstEntry := m.list.ChildLen(m.firstRow)
	old := m.list.NewLike()
	defer old.Release()
	old.CopyRows(m.list, m.firstRow, rows)
	m.list.Truncate(m.firstRow)
	for row := range old.Rows() {
		m.list.AddRows(1)
		m.list.EndRow(0)
		for entry := old.ChildLen(row); entry < old.ChildLen(row+1); entry++ {
			if _, isReplaced := slices.BinarySearch(m.replaced, firstEntry+entry); !isReplaced {
				m.entries.CopyRows(old.Children[0], entry, entry+1)
				m.list.ExtendLastRow(1)
			}
		}
	}
}
