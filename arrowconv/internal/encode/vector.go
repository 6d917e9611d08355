package encode

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tfarrow/tfarrow/schema"
)

// The fields of a Spark ML vector. One that is dense has only its type and its values.
const (
	vectorType = iota
	vectorSize
	vectorIndices
	vectorValues
)

const (
	sparseVector = 0
	// maxVectorSize is the most floats in a record.
	maxVectorSize = 1<<29 - 1
)

// IsVector reports whether a type is that of Spark ML's vectors.
func IsVector(t arrow.DataType) bool {
	structs, ok := t.(*arrow.StructType)
	if !ok || !hasFields(structs, "type", "size", "indices", "values") {
		return false
	}
	indices, values := elementType(structs.Field(vectorIndices).Type), elementType(structs.Field(vectorValues).Type)
	return structs.Field(vectorType).Type.ID() == arrow.INT8 && structs.Field(vectorSize).Type.ID() == arrow.INT32 &&
		indices != nil && indices.ID() == arrow.INT32 && values != nil && values.ID() == arrow.FLOAT64
}

// IsFile reports whether a struct is that of Hugging Face's Image and Audio.
func IsFile(structs *arrow.StructType) bool {
	holdsBytes := func(f arrow.Field) bool { return storedType(f.Type) == schema.Bytes }
	return (hasFields(structs, "bytes", "path") || hasFields(structs, "path", "bytes")) && holdsBytes(structs.Field(0)) && holdsBytes(structs.Field(1))
}

func hasFields(structs *arrow.StructType, names ...string) bool {
	return structs.NumFields() == len(names) && slices.EqualFunc(structs.Fields(), names, func(f arrow.Field, name string) bool { return f.Name == name })
}

// sparseSize returns the size of a row's vector, and whether that is sparse.
func sparseSize(vectors *array.Struct, row int) (size int, isSparse bool) {
	if vectors.IsNull(row) || vectors.Field(vectorType).(*array.Int8).Value(row) != sparseVector {
		return 0, false
	}
	return int(vectors.Field(vectorSize).(*array.Int32).Value(row)), true
}

// denseVectors returns some rows of vectors as lists of all their numbers.
func denseVectors(vectors *array.Struct, rows span) (arrow.Array, *fault) {
	indices, values := vectors.Field(vectorIndices).(array.ListLike), vectors.Field(vectorValues).(array.ListLike)
	var dense []float64
	offsets := []int64{0}
	validity := make([]byte, bitutil.BytesForBits(int64(rows.size())))
	for row := rows.start; row < rows.end; row++ {
		if vectors.IsNull(row) {
			offsets = append(offsets, int64(len(dense)))
			continue
		}
		places, stored := rowOf(indices, row), rowOf(values, row)
		size, isSparse := sparseSize(vectors, row)
		if !allValid(values.ListValues(), stored) || isSparse && (size < 0 || size > maxVectorSize || places.size() != stored.size()) {
			return nil, faultAt(row-rows.start, "it is no vector that a record can hold: it has a null, or a wrong size")
		}
		numbers := values.ListValues().(*array.Float64).Values()[max(stored.start, 0):][:stored.size()]
		if start := len(dense); isSparse {
			dense = append(dense, make([]float64, size)...)
			for i, number := range numbers {
				index := int(indices.ListValues().(*array.Int32).Value(places.start + i))
				if index < 0 || index >= size {
					return nil, faultAt(row-rows.start, "the index %d lies outside its vector of %d numbers", index, size)
				}
				dense[start+index] = number
			}
		} else {
			dense = append(dense, numbers...)
		}
		bitutil.SetBit(validity, row-rows.start)
		offsets = append(offsets, int64(len(dense)))
	}
	numbers := array.NewData(arrow.PrimitiveTypes.Float64, len(dense), []*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes(dense))}, nil, 0, 0)
	buffers := []*memory.Buffer{memory.NewBufferBytes(validity), memory.NewBufferBytes(arrow.GetBytes(offsets))}
	return array.MakeFromData(array.NewData(arrow.LargeListOf(numbers.DataType()), rows.size(), buffers, []arrow.ArrayData{numbers}, array.UnknownNullCount, 0)), nil
}
