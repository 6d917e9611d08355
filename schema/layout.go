package schema

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
)

// Section is the part of a spec that a column comes from, named as in JSON.
type Section string

// The sections, in column order.
const (
	Features        Section = "features"
	FeatureLists    Section = "feature_lists"
	ExampleFeatures Section = "example_features"
	SizeFeature     Section = "size_feature"
	MaskFeature     Section = "mask_feature"
	// MessageFields is that of the columns of the formats Protobuf and TensorBoard.
	MessageFields Section = "messages"
	// ExplodeIndex is that of the column _index, an exploded row's place in its lists.
	ExplodeIndex Section = "explode"
)

// A Column ties a field of the Arrow schema to the part of the spec that fills it.
type Column struct {
	Field   arrow.Field
	Section Section
	// Feature points into the spec. It is nil for the size, the mask, _index and the MessageFields.
	Feature *Feature
	// Exploded, unless nil, is the type of a record's list, whose elements are the rows of Field.
	Exploded arrow.DataType
	// Default is the feature's default as a flat []int64, []float32 or
	// []string that holds one value or one per element of the shape, or nil.
	// It is in the stored form.
	Default any
	// EmptyBytes is about what the column takes in the row of an empty
	// record, or for an example feature in each empty item.
	EmptyBytes int64
}

// Layout validates the spec and returns its columns in order.
func (s *Spec) Layout() ([]Column, error) {
	if err := s.validateSections(); err != nil {
		return nil, err
	}
	columns, err := s.pickedColumns()
	if err != nil {
		return nil, err
	}
	if err := s.checkEmptyRow(columns); err != nil {
		return nil, err
	}
	columns, err = s.explode(columns)
	if err != nil {
		return nil, err
	}
	markForHuggingFace(columns)
	return columns, nil
}

func (s *Spec) pickedColumns() ([]Column, error) {
	switch s.Format {
	case Protobuf:
		return s.messageColumns()
	case TensorBoard:
		return s.pick(eventColumns())
	}
	columns, err := s.featureColumns()
	if err != nil {
		return nil, err
	}
	if s.SizeFeature != "" {
		field := arrow.Field{Name: s.SizeFeature, Type: arrow.PrimitiveTypes.Int32}
		columns = append(columns, Column{Field: field, Section: SizeFeature, EmptyBytes: 4})
	}
	if s.MaskFeature != "" {
		field := s.itemList(arrow.Field{Type: arrow.FixedWidthTypes.Boolean})
		field.Name = s.MaskFeature
		columns = append(columns, Column{Field: field, Section: MaskFeature, EmptyBytes: 1})
	}
	return s.pick(columns)
}

// ColumnNames returns the names of all the columns that could be picked, in order. Unlike [Spec.Layout], it does not validate the spec.
func (s *Spec) ColumnNames() (names []string) {
	switch s.Format {
	case Protobuf:
		s.WalkFields(func(name string, _ MessageField) bool {
			names = append(names, name)
			return false
		})
		return names
	case TensorBoard:
		for _, column := range eventColumns() {
			names = append(names, column.Field.Name)
		}
		return names
	}
	for column := range s.eachFeature {
		names = append(names, column.Field.Name)
	}
	for _, name := range []string{s.SizeFeature, s.MaskFeature} {
		if name != "" {
			names = append(names, name)
		}
	}
	return names
}

// eachFeature yields a column for each feature, with only its name, section and feature set.
// The name has its section as a prefix if the context has a feature of the same name.
func (s *Spec) eachFeature(yield func(Column) bool) {
	context := make(map[string]bool, len(s.Features))
	for _, part := range []struct {
		section  Section
		features []Feature
	}{{Features, s.Features}, {FeatureLists, s.FeatureLists}, {ExampleFeatures, s.ExampleFeatures}} {
		for i := range part.features {
			f := &part.features[i]
			name := f.Name
			if part.section == Features {
				context[name] = true
			} else if context[name] {
				name = fmt.Sprintf("%s/%s", part.section, name)
			}
			if !yield(Column{Field: arrow.Field{Name: name}, Section: part.section, Feature: f}) {
				return
			}
		}
	}
}

func (s *Spec) featureColumns() ([]Column, error) {
	var columns []Column
	for named := range s.eachFeature {
		column, err := s.column(named.Feature, named.Section)
		if err != nil {
			return nil, invalid("feature %q: %w", named.Feature.Name, err)
		}
		column.Field.Name = named.Field.Name
		columns = append(columns, column)
	}
	return columns, nil
}

func (s *Spec) column(f *Feature, section Section) (Column, error) {
	if err := f.validate(section); err != nil {
		return Column{}, err
	}
	values, err := f.flatDefault()
	if err != nil {
		return Column{}, err
	}
	if f.As != nil {
		if err := f.As.checkCastDefault(values); err != nil {
			return Column{}, err
		}
	}
	return Column{Field: s.field(f, section), Section: section, Feature: f, Default: values, EmptyBytes: f.emptyBytes(values)}, nil
}

// pick refuses duplicates and applies Columns.
func (s *Spec) pick(all []Column) ([]Column, error) {
	if len(all) == 0 {
		return nil, invalid("there are no features, and a table needs a column")
	}
	byName := make(map[string]int, len(all))
	for i, column := range all {
		if _, taken := byName[column.Field.Name]; taken {
			return nil, invalid("feature %q: duplicate column name; give one of the two another name, and its key as value_key", column.Field.Name)
		}
		byName[column.Field.Name] = i
	}
	if len(s.Columns) == 0 {
		return all, nil
	}
	var picked []Column
	for at, name := range s.Columns {
		i, ok := byName[name]
		if !ok && slices.Contains(s.Columns[:at], name) {
			return nil, invalid("columns: duplicate column %q", name)
		}
		if !ok {
			return nil, invalid("columns: there is no column %q", name)
		}
		delete(byName, name)
		picked = append(picked, all[i])
	}
	return picked, nil
}

func (s *Spec) checkEmptyRow(columns []Column) error {
	total := 0.0
	for _, column := range columns {
		size := float64(column.EmptyBytes)
		if column.Section == ExampleFeatures || column.Section == MaskFeature {
			size *= float64(max(s.ListSize, 1))
		}
		total += size
		if total > maxEmptyRowBytes {
			return invalid("feature %q: the shapes and list_size make even an empty record a row of more than the limit of 256 MiB", column.Field.Name)
		}
	}
	return nil
}
