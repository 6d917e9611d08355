package schema

import (
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
)

// ArrowSchema validates the spec and returns the schema of its batches, with
// the spec itself under [MetadataKey].
func (s *Spec) ArrowSchema() (*arrow.Schema, error) {
	_, arrowSchema, err := s.LayoutAndSchema()
	return arrowSchema, err
}

// LayoutAndSchema returns what [Spec.Layout] and [Spec.ArrowSchema] do, and validates the spec only once.
func (s *Spec) LayoutAndSchema() ([]Column, *arrow.Schema, error) {
	columns, err := s.Layout()
	if err != nil {
		return nil, nil, err
	}
	text, err := s.MarshalJSON()
	if err != nil {
		return nil, nil, err
	}
	fields := make([]arrow.Field, len(columns))
	for i, column := range columns {
		fields[i] = column.Field
	}
	pairs := map[string]string{MetadataKey: string(text)}
	if features := huggingFaceMetadata(columns); features != "" {
		pairs[huggingFaceKey] = features
	}
	metadata := arrow.MetadataFrom(pairs)
	return columns, arrow.NewSchema(fields, &metadata), nil
}

// ErrNoSpec is the error of [FromArrow] for a schema that holds no spec.
var ErrNoSpec = errors.New("the schema holds no spec under " + MetadataKey)

// FromArrow returns the spec that a schema has under [MetadataKey], as that of
// every batch and every output file does. It is valid, and is not compared with the fields.
func FromArrow(arrowSchema *arrow.Schema) (*Spec, error) {
	text, ok := arrowSchema.Metadata().GetValue(MetadataKey)
	if !ok {
		return nil, ErrNoSpec
	}
	spec := new(Spec)
	if err := spec.UnmarshalJSON([]byte(text)); err != nil {
		return nil, err
	}
	if err := spec.Validate(); err != nil {
		return nil, err
	}
	return spec, nil
}

// field returns the unnamed field of a feature in its section.
func (s *Spec) field(f *Feature, section Section) arrow.Field {
	field := f.field()
	switch {
	case section == ExampleFeatures:
		return s.itemList(field)
	case section == FeatureLists && f.Kind == FixedLenSequence:
		field.Nullable = f.AllowMissing
	case section == FeatureLists:
		return nullable(f.rows(field))
	}
	return field
}

func (f *Feature) field() arrow.Field {
	field := inShape(f.Shape, f.valueField())
	for _, p := range slices.Backward(f.Partitions) {
		if p.Kind == UniformRowLength {
			field = fixedSizeList(field, p.Length)
		} else {
			field = f.rows(field)
		}
	}
	switch f.Kind {
	case FixedLen:
		field.Nullable = f.Nullable && f.Default == nil
		return field
	case Sparse:
		indices := list(fixedSizeList(arrow.Field{Type: Int64.ArrowType()}, len(f.IndexKeys)))
		indices.Name = "indices"
		values := list(field)
		values.Name = "values"
		return arrow.Field{Type: arrow.StructOf(indices, values), Nullable: true}
	default:
		return nullable(f.rows(field))
	}
}

// valueField returns the field of one stored value.
func (f *Feature) valueField() arrow.Field {
	switch {
	case f.As == nil:
		return arrow.Field{Type: f.DType.ArrowType()}
	case f.As.Encoding.IsFile():
		return arrow.Field{Type: fileType}
	}
	return inShape(f.As.Shape, arrow.Field{Type: f.As.DType.ArrowType()})
}

// inShape puts a field into a list for each dimension.
func inShape(shape []int, field arrow.Field) arrow.Field {
	for _, size := range slices.Backward(shape) {
		if size == FreeSize {
			field = list(field)
		} else {
			field = fixedSizeList(field, size)
		}
	}
	return field
}

func (s *Spec) itemList(item arrow.Field) arrow.Field {
	switch {
	case s.Format == RankingExample:
		return fixedSizeList(item, 1)
	case s.ListSize > 0:
		return fixedSizeList(item, s.ListSize)
	}
	return list(item)
}

func (f *Feature) rows(item arrow.Field) arrow.Field {
	if f.RowSplitsDType == Int64 {
		return arrow.Field{Type: arrow.LargeListOfField(asItem(item))}
	}
	return list(item)
}

func list(item arrow.Field) arrow.Field {
	return arrow.Field{Type: arrow.ListOfField(asItem(item))}
}

func fixedSizeList(item arrow.Field, size int) arrow.Field {
	return arrow.Field{Type: arrow.FixedSizeListOfField(int32(size), asItem(item))}
}

func asItem(field arrow.Field) arrow.Field {
	field.Name = "item"
	return field
}

func nullable(field arrow.Field) arrow.Field {
	field.Nullable = true
	return field
}
