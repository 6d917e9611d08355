package arrowconv

import (
	"github.com/tfarrow/tfarrow/arrowconv/internal/wire"
	"github.com/tfarrow/tfarrow/schema"
)

// index says where the features of a tile of records lie. It is the one place
// where formats are cut apart, for decoding and inference alike.
//
// A tile is a few records that fit the cache together. They are indexed first
// and then decoded column by column, so that each column runs a tight loop.
type index struct {
	scanner *wire.Scanner
	// context and lists have a row per record; items is filled a chunk at a time.
	context, lists, items *wire.Table

	itemCells []wire.Cell
	itemEnds  []int // in itemCells, for each record
}

func newIndex(scanner *wire.Scanner) index {
	return index{scanner: scanner, context: wire.NewTable(), lists: wire.NewTable(), items: wire.NewTable()}
}

func (x *index) reset(records int) {
	x.context.Reset(records)
	x.lists.Reset(records)
	x.itemCells, x.itemEnds = x.itemCells[:0], x.itemEnds[:0]
}

// add indexes a record as a row, and reports whether it has feature lists.
func (x *index) add(format schema.Format, record wire.Cell, row int) (hasLists bool, err error) {
	switch format {
	case schema.Example:
		return x.scanner.Example(record, row, x.context, nil)
	case schema.SequenceExample, schema.RankingSequence:
		return x.scanner.Example(record, row, x.context, x.lists)
	case schema.RankingExample:
		hasLists, err = x.scanner.Example(record, row, x.context, nil)
		x.itemCells = append(x.itemCells, record)
	case schema.RankingELWC:
		x.itemCells, err = x.scanner.ELWC(record, row, x.context, x.itemCells)
	default:
		x.itemCells, err = x.scanner.EIE(record, row, x.context, x.itemCells)
	}
	x.itemEnds = append(x.itemEnds, len(x.itemCells))
	return hasLists, err
}

// itemsOf returns the items of the record in a row.
func (x *index) itemsOf(row int) []wire.Cell {
	if row == 0 {
		return x.itemCells[:x.itemEnds[0]]
	}
	return x.itemCells[x.itemEnds[row-1]:x.itemEnds[row]]
}

// eachItemChunk indexes items into x.items, and calls use for each chunk with its first item.
func (x *index) eachItemChunk(items []wire.Cell, use func(first int) *RecordError) *RecordError {
	for first := 0; first < len(items); first += x.items.Rows() {
		x.items.Reset(min(len(items)-first, rowsPerTile(x.items)))
		for row, item := range items[first : first+x.items.Rows()] {
			if item == wire.Padding {
				x.items.Pad(row)
			} else if err := x.scanner.Nested(item, row, x.items); err != nil {
				return recordFault(err).inItem(first + row)
			}
		}
		if fault := use(first); fault != nil {
			return fault
		}
	}
	return nil
}

func (x *index) hits() int64 { return x.context.Hits + x.lists.Hits + x.items.Hits }

func (x *index) table(section schema.Section) *wire.Table {
	switch section {
	case schema.FeatureLists:
		return x.lists
	case schema.ExampleFeatures:
		return x.items
	}
	return x.context
}

var sections = [...]schema.Section{schema.Features, schema.FeatureLists, schema.ExampleFeatures}

// rowsPerTile keeps tables in cache. It is an odd number of cache lines, so
// that a row's cells do not all fall into one cache set.
func rowsPerTile(tables ...*wire.Table) int {
	keys := 1
	for _, table := range tables {
		keys += len(table.Keys.Names())
	}
	const cellsPerLine = 8
	return (min(65536/keys, 248)/cellsPerLine | 1) * cellsPerLine
}
