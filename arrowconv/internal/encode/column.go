package encode

import (
	"bytes"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/klauspost/compress/zlib"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/tfarrow/tfarrow/arrowconv/internal/typed"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wording"
	"github.com/tfarrow/tfarrow/schema"
)

// A workspace is the scratch memory that the columns of an encoder share.
type workspace struct {
	cells, field, inner, arrays cursor
	numbers                     numbers
	shapes                      []int64
	ends                        []int
	raw                         []byte
	deflated                    *bytes.Buffer
	deflater                    *zlib.Writer
}

// A column fills the runs of one feature's keys.
type column struct {
	schema.Column
	work *workspace
	// runs are in the order of [schema.Feature.Keys]. The size and the mask have none.
	runs           []*run
	encodedDefault []byte

	array arrow.Array // nil if the batch lacks it, or it has only nulls
	// steps are the cells of each row of a feature list, and stepEnds where they end.
	steps    []span
	stepEnds []int
	rounded  int64
}

func newColumn(layout schema.Column, work *workspace) *column {
	c := &column{Column: layout, work: work}
	if layout.Feature == nil {
		return c
	}
	for _, name := range layout.Feature.Keys() {
		c.runs = append(c.runs, &run{key: name, kind: int64List, column: c})
	}
	c.runs[0].kind = kindOf(layout.Feature.DType)
	if layout.Feature.Kind == schema.FixedLen {
		c.encodedDefault = encodedDefault(layout.Default)
	}
	if meaning := layout.Feature.As; meaning != nil {
		assignRoles(c.runs, meaning)
	}
	return c
}

// assignRoles marks the runs of a meaning's keys, which are the last.
func assignRoles(runs []*run, meaning *schema.Meaning) {
	if meaning.ShapeKey != "" {
		runs[len(runs)-1].role = ofShapes
		runs[len(runs)-1].dimension = max(len(meaning.Shape)-1, 0)
	}
	sizeKeys := typed.SizeKeysOf(meaning)
	for i, r := range runs[len(runs)-len(sizeKeys):] {
		r.role = ofSizes
		r.dimension = sizeKeys[i].Dimension
	}
}

func encodedDefault(flat any) (encoded []byte) {
	switch values := flat.(type) {
	case []int64:
		return appendVarints(nil, values)
	case []float32:
		return arrow.GetBytes(values)
	case []string:
		for _, value := range values {
			encoded = protowire.AppendString(append(encoded, tagOf(1)), value)
		}
	}
	return encoded
}

// fill makes the runs for a tile.
func (c *column) fill(tile span, itemEnds []int) *fault {
	if c.Feature == nil {
		return nil
	}
	for _, r := range c.runs {
		r.reset()
	}
	cells := &c.work.cells
	f := c.findCells(cells, tile, itemEnds)
	if f == nil {
		cells.forgetTypeIfEmpty()
		f = c.toRow(c.fillKind(cells), itemEnds)
	}
	return c.named(f)
}

func (c *column) named(f *fault) *fault {
	if f != nil {
		f.column = c.Field.Name
	}
	return f
}

// toRow turns the place of a fault from a cell into a row.
func (c *column) toRow(f *fault, itemEnds []int) *fault {
	switch c.Section {
	case schema.FeatureLists:
		return f.within(c.stepEnds)
	case schema.ExampleFeatures:
		return f.within(itemEnds)
	default:
		return f
	}
}

// findCells sets a cursor to the rows, steps or items of a tile.
func (c *column) findCells(cells *cursor, tile span, itemEnds []int) *fault {
	cells.array = c.array
	cells.spans = cells.spans[:0]
	if vectors, ok := c.array.(*array.Struct); ok && c.Section == schema.Features && IsVector(vectors.DataType()) {
		var f *fault
		cells.array, f = denseVectors(vectors, tile)
		cells.addCells(span{0, tile.size()})
		return f
	}
	if c.Section == schema.Features {
		cells.addCells(tile)
		return nil
	}
	lists, f := cells.lists()
	if f != nil {
		return f
	}
	if lists != nil {
		cells.array = storageOf(lists.ListValues())
	}
	c.steps = c.steps[:0]
	c.stepEnds = c.stepEnds[:0]
	for row := range tile.size() {
		elements := rowOf(lists, tile.start+row)
		if c.Section == schema.FeatureLists {
			c.addSteps(cells, elements)
		} else {
			addItems(cells, elements, itemEnds[row]-len(cells.spans))
		}
	}
	return nil
}

// rowOf returns the elements of one list. lists may be nil.
func rowOf(lists array.ListLike, row int) span {
	if lists == nil || lists.IsNull(row) {
		return absent
	}
	return elementsOf(lists, span{row, row + 1})
}

func (c *column) addSteps(cells *cursor, elements span) {
	steps := span{len(cells.spans), len(cells.spans) + elements.size()}
	c.stepEnds = append(c.stepEnds, steps.end)
	if elements.isAbsent() {
		steps = absent
	}
	c.steps = append(c.steps, steps)
	cells.addCells(elements)
}

// fillKind is for cells of any section.
func (c *column) fillKind(cells *cursor) *fault {
	feature := c.Feature
	var f *fault
	switch {
	case feature.Kind == schema.Sparse:
		return c.fillSparse(cells)
	case len(feature.Partitions) > 0:
		f = c.fillPartitions(cells)
	case feature.Kind == schema.FixedLen || feature.Kind == schema.FixedLenSequence && c.Section == schema.FeatureLists:
		f = c.descendOrFlat(cells, feature.Shape)
	default:
		f = c.descendOrFlat(cells, slices.Concat([]int{schema.FreeSize}, feature.Shape))
	}
	if f != nil {
		return f
	}
	return c.fillValues(cells)
}

// descendOrFlat goes through a shape. A scalar or a flat list does too, if it has the right number of values.
func (c *column) descendOrFlat(cells *cursor, shape []int) *fault {
	if cells.array == nil || c.Feature.As != nil && len(c.Feature.As.Shape) > 0 {
		return cells.descendShape(shape)
	}
	_, depth := LeafOf(cells.array.DataType())
	if depth == len(shape) || depth > 1 {
		return cells.descendShape(shape)
	}
	if f := cells.descendShape(slices.Repeat([]int{anySize}, depth)); f != nil {
		return f
	}
	block := 1
	for _, size := range shape {
		if size != schema.FreeSize {
			block *= size
		}
	}
	isFree := slices.Contains(shape, schema.FreeSize) && block > 0
	for cell, s := range cells.spans {
		if !s.isAbsent() && s.size() != block && (!isFree || s.size()%block != 0) {
			return faultAt(cell, "%s cannot fill the shape %v; mend the row, or change the spec", wording.Count(s.size(), "value"), shape)
		}
	}
	return nil
}

// fillSparse is for structs of indices and values.
func (c *column) fillSparse(cells *cursor) *fault {
	indices, values := &c.work.inner, &c.work.field
	rank := len(c.Feature.IndexKeys)
	if f := listsInField(cells, "values", values); f != nil {
		return f
	}
	if f := listsInField(cells, "indices", indices); f != nil {
		return f
	}
	for cell, s := range indices.spans {
		if s.size() != values.spans[cell].size() {
			return faultAt(cell, "it has %d indices for %s; give each value one", s.size(), wording.Count(values.spans[cell].size(), "value"))
		}
	}
	if f := indices.descend(rank); f != nil {
		return f
	}
	if f := c.work.numbers.load(indices); f != nil {
		return f
	}
	for cell, s := range indices.spans {
		all, f := c.work.numbers.asInts(cell, s, schema.Int64)
		if f != nil {
			return f
		}
		for dimension, r := range c.runs[1 : 1+rank] {
			start := len(r.own)
			for i := dimension; i < len(all); i += rank {
				r.addInts(all[i])
			}
			r.endCell(start, s.isAbsent())
		}
	}
	return c.fillValues(values)
}

// listsInField sets a cursor to the elements of the lists in a field of some structs.
func listsInField(structs *cursor, name string, into *cursor) *fault {
	if f := structs.field(name, into); f != nil {
		return f
	}
	if f := into.checkNoNulls(); f != nil {
		return f
	}
	return into.descend(anySize)
}
