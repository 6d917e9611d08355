package reverse

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tfarrow/tfarrow/arrowconv/internal/encode"
)

// A record has no structs, so each of a struct's fields becomes a column with the lists that were around it.
// A column clicks of list<struct<n: int64>> gives clicks/n of list<int64>.

// A flatColumn is a table's column, or one field of the structs in it.
type flatColumn struct {
	arrow.Field
	// source is the name of the table's column, and path has the index of the field at each struct on the way.
	source string
	path   []int
	// parents are the names that those structs would have as columns.
	parents []string
	// isFilePath marks the path of a picture or a sound, which is seldom there.
	isFilePath bool
}

// flatten returns the columns of some fields. keepsWhole says whether the spec takes the struct of a name as it is.
func flatten(fields []arrow.Field, keepsWhole func(name string) bool) (columns []flatColumn) {
	for _, field := range fields {
		columns = flatColumn{Field: field, source: field.Name}.appendFlat(columns, keepsWhole)
	}
	return columns
}

func (c flatColumn) appendFlat(columns []flatColumn, keepsWhole func(string) bool) []flatColumn {
	structs := structIn(c.Type)
	if structs == nil || keepsWhole(c.Name) || encode.IsVector(structs) {
		return append(columns, c)
	}
	isFile := encode.IsFile(structs)
	for i, field := range structs.Fields() {
		part := flatColumn{
			Field:      arrow.Field{Name: c.Name + "/" + field.Name, Type: withField(c.Type, i), Nullable: c.Nullable || field.Nullable},
			source:     c.source,
			path:       append(slices.Clip(c.path), i),
			parents:    append(slices.Clip(c.parents), c.Name),
			isFilePath: isFile && field.Name == "path",
		}
		if isFile && !part.isFilePath {
			part.Name = c.Name
		}
		columns = part.appendFlat(columns, keepsWhole)
	}
	return columns
}

// structIn returns the struct that a type is, or that its lists hold, or nil.
func structIn(t arrow.DataType) *arrow.StructType {
	switch t := encode.StorageType(t).(type) {
	case *arrow.StructType:
		return t
	case *arrow.ListType, *arrow.LargeListType, *arrow.FixedSizeListType, *arrow.MapType:
		return structIn(t.(arrow.ListLikeType).Elem())
	}
	return nil
}

// withField returns a type with its outermost struct replaced by one field of that.
func withField(t arrow.DataType, field int) arrow.DataType {
	switch t := encode.StorageType(t).(type) {
	case *arrow.StructType:
		return t.Field(field).Type
	case *arrow.LargeListType:
		return arrow.LargeListOf(withField(t.Elem(), field))
	case *arrow.FixedSizeListType:
		return arrow.FixedSizeListOf(t.Len(), withField(t.Elem(), field))
	default:
		return arrow.ListOf(withField(t.(arrow.ListLikeType).Elem(), field))
	}
}

// takeFrom returns the column's array, given that of its source. The caller must release it.
func (c *flatColumn) takeFrom(source arrow.Array) arrow.Array {
	data := source.Data()
	data.Retain()
	for _, field := range c.path {
		whole := data
		data = takeField(whole, field)
		whole.Release()
	}
	defer data.Release()
	taken := array.MakeFromData(data)
	if _, isList := taken.(array.ListLike); !isList || !c.isFilePath {
		return taken
	}
	// A list of files without paths has no paths, and not a list of nulls.
	defer taken.Release()
	withPaths := withNulls(data, func(row int) bool { return !hasValue(taken, row, row+1) })
	defer withPaths.Release()
	return array.MakeFromData(withPaths)
}

// takeField is [withField] for an array. It copies no values.
func takeField(data arrow.ArrayData, field int) arrow.ArrayData {
	if encode.StorageType(data.DataType()).ID() != arrow.STRUCT {
		elements := takeField(data.Children()[0], field)
		defer elements.Release()
		return array.NewData(withField(data.DataType(), field), data.Len(), data.Buffers(), []arrow.ArrayData{elements}, data.NullN(), data.Offset())
	}
	values := array.NewSliceData(data.Children()[field], int64(data.Offset()), int64(data.Offset()+data.Len()))
	if data.NullN() == 0 || data.Buffers()[0] == nil || values.DataType().ID() == arrow.NULL {
		return values
	}
	defer values.Release()
	validity := data.Buffers()[0].Bytes()
	return withNulls(values, func(row int) bool { return bitutil.BitIsNotSet(validity, data.Offset()+row) })
}

// withNulls returns an array in which some more rows are null.
func withNulls(data arrow.ArrayData, isNull func(row int) bool) arrow.ArrayData {
	validity := slices.Repeat([]byte{0xff}, int(bitutil.BytesForBits(int64(data.Offset()+data.Len()))))
	buffers := slices.Clone(data.Buffers())
	if buffers[0] != nil {
		copy(validity, buffers[0].Bytes())
	}
	for row := range data.Len() {
		if isNull(row) {
			bitutil.ClearBit(validity, data.Offset()+row)
		}
	}
	buffers[0] = memory.NewBufferBytes(validity)
	result := array.NewData(data.DataType(), data.Len(), buffers, data.Children(), array.UnknownNullCount, data.Offset())
	if data.DataType().ID() == arrow.DICTIONARY {
		result.SetDictionary(data.Dictionary())
	}
	return result
}

// hasValue reports whether any of some rows has a value that is not null, below all its lists.
func hasValue(a arrow.Array, from, to int) bool {
	lists, isList := a.(array.ListLike)
	for row := from; row < to && a.DataType().ID() != arrow.NULL; row++ {
		if a.IsNull(row) {
			continue
		}
		if !isList {
			return true
		}
		if start, end := lists.ValueOffsets(row); hasValue(lists.ListValues(), int(start), int(end)) {
			return true
		}
	}
	return false
}
