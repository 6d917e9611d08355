package encode

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tfarrow/tfarrow/schema"
)

// SpecOfTypes returns the spec that a table's types suggest. In the format SequenceExample, lists of lists become feature lists.
func SpecOfTypes(fields []arrow.Field, format schema.Format) (*schema.Spec, error) {
	spec := &schema.Spec{Format: cmp.Or(format, schema.Example)}
	for _, field := range fields {
		if IsVector(field.Type) {
			field.Type = arrow.ListOf(arrow.PrimitiveTypes.Float64)
		}
		_, lists := LeafOf(field.Type)
		isFeatureList := lists > 1 && format == schema.SequenceExample
		if isFeatureList {
			field.Type = elementType(StorageType(field.Type))
		}
		feature, err := featureOf(field)
		switch {
		case err != nil:
			return nil, err
		case !isFeatureList:
			spec.Features = append(spec.Features, feature)
			continue
		case feature.Kind == schema.FixedLen:
			feature.Kind = schema.FixedLenSequence
			feature.Nullable = false
			feature.AllowMissing = true
		}
		spec.FeatureLists = append(spec.FeatureLists, feature)
	}
	return spec, nil
}

func featureOf(field arrow.Field) (schema.Feature, error) {
	var shape []int
	for t := StorageType(field.Type); t != nil; t = elementType(t) {
		if fixed, ok := t.(*arrow.FixedSizeListType); ok {
			shape = append(shape, int(fixed.Len()))
		}
	}
	leaf, lists := LeafOf(field.Type)
	f := schema.Feature{Name: field.Name, DType: storedType(leaf)}
	switch {
	case f.DType == "":
		return f, fmt.Errorf("column %q: a record has no counterpart of %s; cast it to numbers, strings or plain lists of them%s, or leave it out with --exclude or --columns",
			field.Name, leaf, castOf(leaf))
	case len(shape) == lists:
		f.Kind = schema.FixedLen
		f.Shape = shape
		f.Nullable = field.Nullable
	case lists == 1:
		f.Kind = schema.VarLen
	default:
		f.Kind = schema.Ragged
		f.ValueKey = field.Name + "/values"
		for level := range lists - 1 {
			f.Partitions = append(f.Partitions, schema.Partition{Kind: schema.RowLengths, Key: fmt.Sprintf("%s/row_lengths_%d", field.Name, level)})
		}
	}
	return f, nil
}

// castOf returns, for the middle of a sentence, the cast that makes numbers of a type, or "".
func castOf(t arrow.DataType) string {
	switch t.ID() {
	case arrow.DATE32, arrow.DATE64:
		return ", as x - DATE '1970-01-01' does in DuckDB"
	case arrow.TIMESTAMP, arrow.TIME32, arrow.TIME64:
		return ", as epoch_us(x) does in DuckDB"
	case arrow.DECIMAL128:
		return ", as x::DOUBLE does in DuckDB"
	default:
		return ""
	}
}

// storedType returns "" for a type with no counterpart.
func storedType(t arrow.DataType) schema.DType {
	if dictionary, ok := t.(*arrow.DictionaryType); ok {
		t = dictionary.ValueType
	}
	decimal, isDecimal := t.(*arrow.Decimal128Type)
	switch id := t.ID(); {
	case arrow.IsInteger(id) || id == arrow.BOOL || isDecimal && decimal.Scale == 0:
		return schema.Int64
	case arrow.IsFloating(id):
		return schema.Float32
	case arrow.IsBaseBinary(id), slices.Contains([]arrow.Type{arrow.STRING_VIEW, arrow.BINARY_VIEW, arrow.FIXED_SIZE_BINARY, arrow.NULL}, id):
		return schema.Bytes
	}
	return ""
}

// HasOnlyNulls reports whether a type is that of nulls, or of lists of them, and so says nothing of a feature.
func HasOnlyNulls(t arrow.DataType) bool {
	leaf, _ := LeafOf(t)
	return leaf.ID() == arrow.NULL
}
