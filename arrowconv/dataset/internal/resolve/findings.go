package resolve

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"github.com/tfarrow/tfarrow/arrowconv/internal/column"
	"github.com/tfarrow/tfarrow/arrowconv/internal/infer"
	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/schema"
)

// findings are what a survey saw in the bytes columns of a spec.
type findings []finding

type finding struct {
	column schema.Column // whose Feature points into the spec
	// isEmpty is set if no record has a value.
	isText, isEmpty bool
	tensor          *schema.Meaning // nil unless the values are all tensors
}

// bytesColumns returns the columns of a valid spec that are plain bytes, and the keys of their values.
func bytesColumns(spec *schema.Spec) (columns []schema.Column, keys []string) {
	all, _ := spec.Layout()
	for _, c := range all {
		if c.Feature != nil && c.Feature.DType == schema.Bytes && c.Feature.As == nil {
			columns = append(columns, c)
			keys = append(keys, c.Feature.Keys()[0])
		}
	}
	return columns, keys
}

// newFindings looks a spec's columns up in a survey, which may be nil.
func newFindings(spec *schema.Spec, survey *infer.Survey) (found findings) {
	if survey == nil {
		return nil
	}
	layout := record.LayoutOf(spec.Format)
	columns, keys := bytesColumns(spec)
	for i, c := range columns {
		seen := cmp.Or(survey.Tallies[layout.WireSection(c.Section)][keys[i]], new(infer.Tally))
		found = append(found, finding{column: c, isEmpty: seen.Most == 0, isText: slices.Contains(seen.DTypes(), schema.UTF8), tensor: seen.TensorMeaning()})
	}
	return found
}

// markText makes strings of the columns whose values, and default, are all text.
func (found findings) markText() {
	for _, f := range found {
		defaults, _ := f.column.Default.([]string)
		if f.isText && !slices.ContainsFunc(defaults, func(value string) bool { return !utf8.ValidString(value) }) {
			f.column.Feature.DType = schema.UTF8
		}
	}
}

// markTensors decodes the columns whose values, and default, are all tensors.
func (found findings) markTensors() {
	for _, f := range found {
		if f.tensor == nil {
			continue
		}
		feature := f.column.Feature
		feature.As = f.tensor
		if !defaultFits(*feature) {
			feature.As = nil
		}
	}
}

// defaultFits reports whether a feature's meaning can read its default, if it has one.
func defaultFits(feature schema.Feature) bool {
	if feature.Default == nil {
		return true
	}
	columns, err := (&schema.Spec{Features: []schema.Feature{feature}}).Layout()
	return err == nil && column.CheckDefault(columns[0]) == nil
}

// undecodedTensors returns the columns of tensors that are still bytes.
func (found findings) undecodedTensors() (names []string) {
	for _, f := range found {
		if f.tensor != nil && f.column.Feature.As == nil {
			names = append(names, f.column.Field.Name)
		}
	}
	return names
}
