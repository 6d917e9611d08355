package encode

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/tfarrow/tfarrow/arrowconv/internal/wording"
	"github.com/tfarrow/tfarrow/schema"
)

// A span is the places from start up to end.
type span struct{ start, end int }

// absent is the span of a null. It is empty, so a loop over its places needs no test.
var absent = span{-1, -1}

func (s span) size() int      { return s.end - s.start }
func (s span) isAbsent() bool { return s.start < 0 }

// anySize lets lists differ in size, where [schema.FreeSize] wants those of one cell alike.
const anySize = -2

// A cursor goes down through the lists of a column, and knows which elements belong to each cell.
// For [[1, 2], [3]], null, [[4]] its spans go
//
//	0-1, absent, 2-3   in the column
//	0-2, absent, 2-3   among the inner lists
//	0-3, absent, 3-4   among the numbers
//
// No span has a null in it.
type cursor struct {
	array arrow.Array // nil if there are only nulls, or no column
	spans []span      // in order
}

// storageOf returns the array behind an extension type, and nil for one of the type null.
func storageOf(a arrow.Array) arrow.Array {
	if extension, ok := a.(array.ExtensionArray); ok {
		a = extension.Storage()
	}
	if a.DataType().ID() == arrow.NULL {
		return nil
	}
	return a
}

// elementType returns that of a list whose elements follow each other, or nil.
func elementType(t arrow.DataType) arrow.DataType {
	switch t.ID() {
	case arrow.LIST, arrow.LARGE_LIST, arrow.FIXED_SIZE_LIST:
		return StorageType(t.(arrow.ListLikeType).Elem())
	default:
		return nil
	}
}

// StorageType returns the type behind an extension type, and any other as it is.
func StorageType(t arrow.DataType) arrow.DataType {
	if extension, ok := t.(arrow.ExtensionType); ok {
		return extension.StorageType()
	}
	return t
}

// LeafOf returns the type of the values within a type's lists, and how many lists those are.
func LeafOf(t arrow.DataType) (leaf arrow.DataType, lists int) {
	leaf = StorageType(t)
	for ; elementType(leaf) != nil; lists++ {
		leaf = elementType(leaf)
	}
	return leaf, lists
}

// addCells adds a span for each element of some that stand for a feature each. A null is an absent feature.
func (c *cursor) addCells(elements span) {
	hasNulls := c.array == nil || !allValid(c.array, elements)
	for i := elements.start; i < elements.end; i++ {
		if hasNulls && (c.array == nil || c.array.IsNull(i)) {
			c.spans = append(c.spans, absent)
		} else {
			c.spans = append(c.spans, span{i, i + 1})
		}
	}
}

func allValid(a arrow.Array, elements span) bool {
	bitmap := a.NullBitmapBytes()
	if len(bitmap) == 0 || elements.size() == 0 {
		return true
	}
	return bitutil.CountSetBits(bitmap, a.Data().Offset()+elements.start, elements.size()) == elements.size()
}

// cover returns the span from the first element of any cell to the last.
func (c *cursor) cover() span {
	first := slices.IndexFunc(c.spans, func(s span) bool { return s.size() > 0 })
	if first < 0 {
		return span{}
	}
	last := len(c.spans) - 1
	for c.spans[last].size() == 0 {
		last--
	}
	return span{c.spans[first].start, c.spans[last].end}
}

// forgetTypeIfEmpty lets any type hold no values. DuckDB gives int32 to a column of nulls.
func (c *cursor) forgetTypeIfEmpty() {
	if c.cover().size() == 0 {
		c.array = nil
	}
}

// checkNoNulls is for the elements that the cursor has just reached.
func (c *cursor) checkNoNulls() *fault {
	if c.array != nil && allValid(c.array, c.cover()) {
		return nil
	}
	for cell, s := range c.spans {
		if s.size() > 0 && (c.array == nil || !allValid(c.array, s)) {
			return faultAt(cell, "a record cannot hold a null inside a list; filter such elements out, or give them a value")
		}
	}
	return nil
}

// lists returns the array as lists. It returns nil without a fault if there are only nulls.
func (c *cursor) lists() (array.ListLike, *fault) {
	if c.array == nil {
		return nil, nil
	}
	if elementType(c.array.DataType()) == nil {
		return nil, faultAt(anywhere, "the spec needs a list, found %s; change the spec, or the column's type", c.array.DataType())
	}
	return c.array.(array.ListLike), nil
}

// elementsOf returns those of some lists that follow each other.
func elementsOf(lists array.ListLike, s span) span {
	if s.isAbsent() {
		return absent
	}
	if s.size() == 0 {
		return span{}
	}
	start, end := lists.ValueOffsets(s.start)
	if s.size() > 1 {
		_, end = lists.ValueOffsets(s.end - 1)
	}
	if start < 0 || start > end || end > int64(lists.ListValues().Len()) {
		panic("the offsets of a list are out of order or range") // as a slice would, in any other damaged array
	}
	return span{int(start), int(end)}
}

// descend goes from lists to their elements. The size is that of each list, or anySize or [schema.FreeSize].
func (c *cursor) descend(size int) *fault {
	lists, f := c.lists()
	if lists == nil {
		return f
	}
	fixed, isFixed := lists.DataType().(*arrow.FixedSizeListType)
	needsCheck := size != anySize && (!isFixed || size >= 0 && size != int(fixed.Len()))
	for cell, s := range c.spans {
		if needsCheck {
			if f := checkSizes(lists, s, size); f != nil {
				f.at = cell
				return f
			}
		}
		c.spans[cell] = elementsOf(lists, s)
	}
	c.array = storageOf(lists.ListValues())
	c.forgetTypeIfEmpty()
	return c.checkNoNulls()
}

func checkSizes(lists array.ListLike, s span, want int) *fault {
	for i := s.start; i < s.end; i++ {
		start, end := lists.ValueOffsets(i)
		if want == schema.FreeSize {
			want = int(end - start)
		}
		if int(end-start) != want {
			return faultAt(0, "the shape needs a list of %s, found %d; mend the row, or change the spec", wording.Count(want, "element"), end-start)
		}
	}
	return nil
}

// descendShape goes through a list for each size.
func (c *cursor) descendShape(shape []int) *fault {
	for _, size := range shape {
		if f := c.descend(size); f != nil {
			return f
		}
	}
	return nil
}

// field sets another cursor to a field of the structs that c has reached.
func (c *cursor) field(name string, into *cursor) *fault {
	into.spans = append(into.spans[:0], c.spans...)
	into.array = nil
	if c.array == nil {
		return nil
	}
	structs, ok := c.array.(*array.Struct)
	index := 0
	if ok {
		index, ok = structs.DataType().(*arrow.StructType).FieldIdx(name)
	}
	if !ok || structs.NumField() > 2 {
		return faultAt(anywhere, "the spec needs a struct with the field %s and one more, found %s", name, c.array.DataType())
	}
	into.array = storageOf(structs.Field(index))
	return nil
}
