package infer

import (
	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/schema"
)

// One night's records may suggest a narrower type than earlier ones did: a list may
// happen to have one value each time. Where a key has an earlier feature, inference prefers that one's form.

// Expect adds a key that earlier records of some format had, without counting anything. It is left out if these records cannot have it.
func (s *Survey) Expect(format schema.Format, key record.Key) {
	own, err := s.Format()
	isBlank := s.Given == "" && len(s.Formats) == 0
	if err != nil || !isBlank && !record.LayoutOf(own).SharesContainer(record.LayoutOf(format)) {
		return
	}
	if s.Given == "" && format != schema.RankingExample && format != schema.RankingSequence && format != schema.Raw { // which records cannot show
		s.Formats.merge(firsts[schema.Format]{format: {}})
		own, _ = s.Format()
	}
	if key.Section != schema.FeatureLists || record.LayoutOf(own).ReadsLists() {
		s.tally(key)
	}
}

// HasOwnKey reports whether a feature, which may be nil, has all its values under one key. Other keys may still give the sizes of its arrays.
func HasOwnKey(f *schema.Feature) bool {
	if f == nil {
		return false
	}
	stored := *f
	stored.As = nil
	return len(stored.Keys()) == 1
}

// follow returns an inferred feature in the form of an earlier one, as far as that holds all of the key's values.
func follow(inferred schema.Feature, column schema.Column, t *Tally, isEverywhere bool) schema.Feature {
	earlier := *column.Feature
	f := inferred
	if len(t.Kinds) == 0 && t.Steps == 0 {
		f = earlier
		f.Name = inferred.Name
		f.ValueKey = ""
		f.Default = nil
		f.Nullable = f.Kind == schema.FixedLen
		f.AllowMissing = f.Kind == schema.FixedLenSequence
		return f
	}
	if earlier.DType == schema.Bytes && f.DType == schema.UTF8 || len(t.Kinds) == 0 {
		f.DType = earlier.DType
	}
	count := 1
	for _, size := range earlier.Shape {
		count *= size
	}
	hasCount := t.Least == count && t.Most == count || t.Present == 0
	switch {
	case earlier.Kind == schema.VarLen || earlier.Kind == schema.Ragged && len(earlier.Partitions) == 0:
		return schema.Feature{Name: f.Name, DType: f.DType, Kind: earlier.Kind, RowSplitsDType: earlier.RowSplitsDType}
	case earlier.Kind == schema.FixedLen && hasCount:
		return schema.Feature{Name: f.Name, DType: f.DType, Kind: schema.FixedLen, Shape: earlier.Shape, Nullable: f.Nullable || earlier.Nullable || !isEverywhere}
	case earlier.Kind == f.Kind && hasCount:
		f.Shape = earlier.Shape
	case column.Exploded != nil && column.Section == schema.Features:
		// Its elements are the rows, so their number is no part of the type.
		return schema.Feature{Name: f.Name, DType: f.DType, Kind: schema.VarLen}
	}
	return f
}
