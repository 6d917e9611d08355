package resolve

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/arrowconv/internal/choice"
	"github.com/tfarrow/tfarrow/arrowconv/internal/infer"
	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/schema"
)

// expandPatterns returns a decoding for each column that the job's Decode stands for.
// A pattern leaves out the columns that a flag names, also as sizes, and those of an earlier pattern.
func (r *Resolver) expandPatterns(spec *schema.Spec, columns []schema.Column) (expanded []Decoding, err error) {
	isTaken := make(map[string]bool)
	for _, name := range slices.Concat(r.options.UTF8, r.options.Bytes) {
		isTaken[name] = true
	}
	for _, d := range r.options.Decodings {
		for _, key := range append([]string{d.meaning.ShapeKey}, d.meaning.SizeKeys...) {
			isTaken[key] = key != ""
		}
	}
	var patterns []Decoding
	for _, d := range r.options.Decodings {
		isColumn := slices.ContainsFunc(columns, func(c schema.Column) bool { return c.Field.Name == d.Column })
		if strings.Contains(d.Column, "*") && !isColumn {
			patterns = append(patterns, d)
			continue
		}
		isTaken[d.Column] = true
		expanded = append(expanded, d)
	}
	if len(patterns) == 0 {
		return expanded, nil
	}
	names := retypableNames(spec)
	for _, d := range patterns {
		pattern := d.Column
		matching := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !choice.Matches(pattern, name) })
		if len(matching) == 0 {
			return nil, refusal.Errorf("--decode: %s", choice.NoMatch(pattern, names))
		}
		for _, d.Column = range matching {
			if !isTaken[d.Column] {
				isTaken[d.Column] = true
				expanded = append(expanded, d)
			}
		}
	}
	return expanded, nil
}

// retypableNames returns the picked columns of a valid spec that are features or, for a message, the paths of such fields.
func retypableNames(spec *schema.Spec) (names []string) {
	columns, _ := spec.Layout()
	for _, c := range columns {
		if c.Feature != nil {
			names = append(names, c.Field.Name)
		}
	}
	visited := 0
	spec.WalkFields(func(path string, field schema.MessageField) bool {
		if field.DType() != "" {
			names = append(names, path)
		}
		visited++
		return visited < schema.MaxFeatures
	})
	return names
}

// decode gives a column's feature the meaning, with the defaults for its stored dtype. The spec's validation checks the result.
func (r *Resolver) decode(d Decoding, column schema.Column, tallies map[string]*infer.Tally) error {
	feature := column.Feature
	meaning := d.meaning
	if meaning.Encoding != "" && r.given != nil && !holdsStrings(feature) {
		// The spec declares the array that the records hold as one value.
		makeSingle(feature, column.Section)
		feature.DType = schema.Bytes
	}
	if meaning.ShapeKey != "" {
		rank, err := rankOf(feature, meaning.ShapeKey, tallies)
		if err != nil {
			return err
		}
		meaning.Shape = slices.Repeat([]int{schema.FreeSize}, rank)
	}
	if feature.As != nil && meaning.DType != "" && arrow.IsInteger(meaning.DType.ArrowType().ID()) {
		meaning.Labels = feature.As.Labels
	}
	if old := feature.As; old != nil && old.Encoding == schema.FlatEncoding && meaning.Encoding == "" && !d.hasShape {
		meaning.Encoding, meaning.Shape, meaning.ShapeKey, meaning.SizeKeys = old.Encoding, old.Shape, old.ShapeKey, old.SizeKeys
	}
	feature.As = &meaning

	switch {
	case holdsStrings(feature):
		feature.DType = schema.Bytes // raw bytes may well look like text
		if meaning.Encoding == "" {
			meaning.Encoding = schema.RawEncoding
		}
		if !d.hasShape && !meaning.Encoding.IsFile() {
			meaning.Shape = []int{schema.FreeSize}
		}
	case d.hasShape && meaning.Encoding == "":
		shapeNumbers(feature, column.Section)
	}
	return nil
}

// shapeNumbers makes the shape of a feature's meaning that of all its numbers together.
// The feature's own shape says that where it can, since decoding by it is faster.
func shapeNumbers(feature *schema.Feature, section schema.Section) {
	meaning := feature.As
	fallback := feature.Default
	makeSingle(feature, section)
	hasKeys := meaning.ShapeKey != "" || len(meaning.SizeKeys) > 0
	if hasKeys || section == schema.FeatureLists && slices.Contains(meaning.Shape, schema.FreeSize) {
		meaning.Encoding = schema.FlatEncoding
		return
	}
	feature.Shape = meaning.Shape
	meaning.Shape = nil
	if fallback != nil {
		feature.Default = fallback
		feature.Nullable = false
	}
	if meaning.DType == feature.DType && len(meaning.Labels) == 0 {
		feature.As = nil
	}
}

// makeSingle has a feature take one value in each record, step or item. A record that it let lack the key
// still may, unless a default had values for that. They are not for the new form, and a null in their place would be a loss.
// A feature with partitions or indices keeps its kind, which validation then refuses if it does not fit.
func makeSingle(feature *schema.Feature, section schema.Section) {
	if len(feature.Partitions)+len(feature.IndexKeys) > 0 {
		return
	}
	single := schema.Feature{Name: feature.Name, ValueKey: feature.ValueKey, DType: feature.DType, As: feature.As}
	if section == schema.FeatureLists {
		single.Kind = schema.FixedLenSequence
		single.AllowMissing = feature.AllowMissing || feature.Kind != single.Kind
	} else {
		single.Kind = schema.FixedLen
		fallback, isList := feature.Default.([]any)
		single.Nullable = feature.Nullable || feature.Kind != single.Kind || isList && len(fallback) == 0
	}
	*feature = single
}

// rankOf returns how many numbers a shape key has for each of a feature's arrays.
func rankOf(feature *schema.Feature, shapeKey string, tallies map[string]*infer.Tally) (int, error) {
	shapes := tallies[shapeKey]
	values := tallies[feature.Keys()[0]]
	arrays := 1
	if values != nil && holdsStrings(feature) {
		arrays = max(values.Most, 1)
	}
	switch {
	case feature.As != nil && feature.As.ShapeKey == shapeKey: // by a given spec, or by the earlier files
		return len(feature.As.Shape), nil
	case shapes == nil || shapes.Present == 0:
		return 0, refusal.Errorf("--decode: no record that was read has the feature %q, which is to hold the shape of %q", shapeKey, feature.Name)
	case shapes.Most%arrays != 0 || arrays == 1 && shapes.Least != shapes.Most && shapes.Least > 0:
		return 0, refusal.Errorf("--decode: the feature %q must have equally many numbers for each array of %q, since a column has one rank, "+
			"but has %d to %d in a record; to skip the odd records, give the shape and its shape_key in a spec", shapeKey, feature.Name, shapes.Least, shapes.Most)
	}
	return shapes.Most / arrays, nil
}

// typedBytesKeys returns the keys of a valid spec's columns that are stored as bytes, and already have another type.
func typedBytesKeys(spec *schema.Spec) (keys []string) {
	columns, _ := spec.Layout()
	for _, c := range columns {
		if f := c.Feature; f != nil && holdsStrings(f) && (f.DType == schema.UTF8 || f.As != nil) {
			keys = append(keys, f.Keys()[0])
		}
	}
	return keys
}

// talliesOf returns what a survey, which may be nil, has seen of the keys in a column's section.
func talliesOf(survey *infer.Survey, format schema.Format, column schema.Column) map[string]*infer.Tally {
	if survey == nil {
		return nil
	}
	return survey.Tallies[record.LayoutOf(format).WireSection(column.Section)]
}
