package pqwrite

import (
	"bytes"
	"math/bits"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
)

// maxConstantRow bounds the levels that are kept for one row.
const maxConstantRow = 1 << 20

// constantLevels serve a leaf below nothing but fixed-size lists and structs,
// none of them null. Its rows all have the same levels, so a page's are copies
// of a unit that is encoded once for the file.
type constantLevels struct {
	leaf       *leaf
	rowEntries int
	unitRows   int

	once sync.Once
	row  []byte // the repetition levels
	unit []byte // those of unitRows, encoded
}

// newConstantLevels returns nil if the leaf's levels vary.
func newConstantLevels(l *leaf) *constantLevels {
	entries := 1
	for _, level := range l.path {
		if level.nullable || level.kind == arrow.LIST || level.kind == arrow.LARGE_LIST || level.kind == arrow.MAP {
			return nil
		}
		if level.kind == arrow.FIXED_SIZE_LIST {
			entries *= level.size
		}
		if entries == 0 || entries > maxConstantRow {
			return nil
		}
	}
	// A unit is whole groups, or its padding would count as levels. It is long, so that readers meet few headers.
	const unitEntries = 1024
	return &constantLevels{leaf: l, rowEntries: entries, unitRows: groupSize * max(1, unitEntries/entries)}
}

// encodeRepetition returns the repetition levels of that many rows.
func (c *constantLevels) encodeRepetition(rows int) []byte {
	c.once.Do(func() {
		c.row = rowRepetition(c.leaf.path)
		c.unit = c.encodeRows(c.unitRows)
	})
	return slices.Concat(bytes.Repeat(c.unit, rows/c.unitRows), c.encodeRows(rows%c.unitRows))
}

func (c *constantLevels) encodeRows(rows int) []byte {
	encoder := levelEncoder{width: bits.Len8(c.leaf.maxRep)}
	for range rows {
		encoder.add(c.row)
	}
	return encoder.finish()
}

// rowRepetition returns the levels of one row: for a shape of [2, 3] they are 0 2 2 1 2 2.
func rowRepetition(path []level) []byte {
	levels := []byte{0}
	for _, level := range slices.Backward(path) {
		if level.kind == arrow.FIXED_SIZE_LIST {
			levels[0] = level.rep + 1
			levels = bytes.Repeat(levels, level.size)
			levels[0] = 0
		}
	}
	return levels
}
