package encode

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

const (
	// keyBytes is about what a record spends on a key, and valueBytes on a number or on the length of a string.
	keyBytes   = 24
	valueBytes = 4
)

// Weight returns about how many bytes the rows take as records. That may be far more
// than they take in their batch, where many can share a value of a dictionary or a view.
func (rows Rows) Weight() (weight int64) {
	all := span{rows.Start, rows.End}
	for _, place := range rows.Places {
		if place >= 0 {
			weight += weigh(rows.Batch.Column(place), all)
		}
	}
	return weight + int64(all.size())*keyBytes*int64(1+len(rows.Places))
}

func weigh(a arrow.Array, s span) (weight int64) {
	if s.size() == 0 {
		return 0
	}
	weight = valueBytes * int64(s.size())
	switch a := storageOf(a).(type) {
	case *array.List, *array.LargeList, *array.FixedSizeList:
		lists := a.(array.ListLike)
		weight += weigh(lists.ListValues(), elementsOf(lists, s))
	case *array.Struct:
		weight += weighStructs(a, s)
	case *array.Dictionary:
		for i := s.start; i < s.end; i++ {
			if a.IsValid(i) {
				weight += weigh(a.Dictionary(), span{a.GetValueIndex(i), a.GetValueIndex(i) + 1})
			}
		}
	case *array.FixedSizeBinary:
		weight += int64(s.size()) * int64(a.DataType().(*arrow.FixedSizeBinaryType).ByteWidth)
	case array.BinaryLike:
		weight += a.ValueOffset64(s.end-1) - a.ValueOffset64(s.start) + int64(a.ValueLen(s.end-1))
	case array.ViewLike:
		for i := s.start; i < s.end; i++ {
			if a.IsValid(i) {
				weight += int64(a.ValueHeader(i).Len())
			}
		}
	}
	return weight
}

func weighStructs(structs *array.Struct, s span) (weight int64) {
	for i := range structs.NumField() {
		weight += weigh(structs.Field(i), s)
	}
	if IsVector(structs.DataType()) {
		for row := s.start; row < s.end; row++ {
			size, _ := sparseSize(structs, row)
			weight += int64(max(size, 0)) * int64(arrow.Float64SizeBytes)
		}
	}
	return weight
}
