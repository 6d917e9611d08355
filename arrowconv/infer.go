package arrowconv

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tfarrow/tfarrow/schema"
)

// maxInferredRowBytes keeps the vectors of an inferred spec within the limit on an empty row.
const maxInferredRowBytes = 128 << 20

// ErrNoFeatures is wrapped by the error for data from which no column can be inferred.
var ErrNoFeatures = errors.New("no features to infer a spec from")

// Infer derives a spec that holds for every record of the files at paths, so
// that no value is lost. It is [Scan] and then [Survey.Spec], with their
// options, except that it ends as soon as records contradict each other.
func Infer(ctx context.Context, paths []string, opts ...Option) (*schema.Spec, error) {
	c, err := newConfig(opts)
	if err != nil {
		return nil, err
	}
	survey, err := scan(ctx, paths, opts, func(s *Survey) error { return s.contradiction(c.columns) })
	if err != nil {
		return nil, err
	}
	return survey.Spec(opts...)
}

// FeatureStats is what a [Survey] saw of one key.
type FeatureStats struct {
	Section schema.Section // where the records have it
	Key     string
	// DTypes are the types of its values: one, or none if it never has a kind,
	// or several if records disagree. Bytes are UTF8 if they are all text.
	DTypes []schema.DType
	// Present of Total records have it; for example features, items.
	Present, Total int64
	// Least and Most count the values in one record, step or item.
	Least, Most int
	// Sample shows a few values, with control characters escaped.
	Sample string
}

// Features returns every key, by section and then by name.
func (s *Survey) Features() []FeatureStats {
	var features []FeatureStats
	for _, section := range sections {
		for _, key := range slices.Sorted(maps.Keys(s.counts.Tallies[section])) {
			t := s.counts.Tallies[section][key]
			f := FeatureStats{
				Section: section, Key: key, DTypes: inOrder(t.Kinds),
				Present: t.Present, Total: s.counts.Records, Least: t.Least, Most: t.Most, Sample: t.Sample,
			}
			if i := slices.Index(f.DTypes, schema.Bytes); i >= 0 && !t.Binary {
				f.DTypes[i] = schema.UTF8
			}
			switch section {
			case schema.FeatureLists:
				f.Present = t.Lists
			case schema.ExampleFeatures:
				f.Total = s.counts.Items
			default:
			}
			features = append(features, f)
		}
	}
	return features
}

// columnName returns the column that a key becomes, and whether it is among the picked ones.
func (s *Survey) columnName(section schema.Section, key string, picked []string) (string, bool) {
	if _, clash := s.counts.Tallies[schema.Features][key]; clash && section != schema.Features {
		if s.counts.Given == schema.RankingSequence {
			section = schema.ExampleFeatures
		}
		key = fmt.Sprintf("%s/%s", section, key)
	}
	return key, len(picked) == 0 || slices.Contains(picked, key)
}

// contradiction reports mixed formats, or the first picked key with two kinds.
func (s *Survey) contradiction(picked []string) error {
	if _, err := s.Format(); err != nil {
		return err
	}
	for _, section := range sections {
		var disputed []string
		for key, t := range s.counts.Tallies[section] {
			if len(t.Kinds) > 1 {
				if _, ok := s.columnName(section, key, picked); ok {
					disputed = append(disputed, key)
				}
			}
		}
		if len(disputed) > 0 {
			first := s.counts.Tallies[section][slices.Min(disputed)].Kinds
			kinds := inOrder(first)
			return fmt.Errorf("%s: feature %q: has %s values, but %s has %s values; leave the column out, or give a spec and skip the records that differ",
				first[kinds[1]], slices.Min(disputed), kinds[1], first[kinds[0]], kinds[0])
		}
	}
	return nil
}

// Spec returns the spec that fits every record that was counted, with the
// columns of each section sorted by name. It takes [WithColumns] and [WithWarnings].
func (s *Survey) Spec(opts ...Option) (*schema.Spec, error) {
	c, err := newConfig(opts)
	if err != nil {
		return nil, err
	}
	if err := s.contradiction(c.columns); err != nil {
		return nil, err
	}
	spec := &schema.Spec{Columns: c.columns, Sampled: s.counts.Sampled || s.counts.Skipped > 0}
	spec.Format, _ = s.Format()
	found, room := make(map[string]bool), maxInferredRowBytes
	for _, stats := range s.Features() {
		name, picked := s.columnName(stats.Section, stats.Key, c.columns)
		if !picked {
			continue
		}
		found[name] = true
		f := s.feature(stats, spec.Format, &room)
		if name != stats.Key && !found[stats.Key] {
			// Without its namesake in the spec, the column would lose its prefix.
			f.Name, f.ValueKey = name, stats.Key
		}
		if len(stats.DTypes) == 0 {
			c.warnings.add(fmt.Sprintf("feature %q never has a value, so its column is all nulls", name))
		}
		switch {
		case stats.Section == schema.Features && spec.Format != schema.RankingExample:
			spec.Features = append(spec.Features, f)
		case spec.Format.IsRanking():
			spec.ExampleFeatures = append(spec.ExampleFeatures, f)
		default:
			spec.FeatureLists = append(spec.FeatureLists, f)
		}
	}
	if s.counts.Records == 0 {
		return nil, fmt.Errorf("%w: there are no records; give a spec", ErrNoFeatures)
	}
	for _, name := range c.columns {
		if !found[name] {
			return nil, fmt.Errorf("%w: columns: no record has a feature %q", schema.ErrInvalid, name)
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%w in %s: they are empty, or some other protobuf message than an Example", ErrNoFeatures, count(s.counts.Records, "record"))
	}
	return spec, spec.Validate()
}

// feature chooses the narrowest kind that holds all values. Vectors take from room.
func (s *Survey) feature(stats FeatureStats, format schema.Format, room *int) schema.Feature {
	t := s.counts.Tallies[stats.Section][stats.Key]
	f := schema.Feature{Name: stats.Key, Kind: schema.FixedLen, DType: schema.Bytes}
	if len(stats.DTypes) > 0 {
		f.DType = stats.DTypes[0]
	}
	isList := stats.Section == schema.FeatureLists
	everywhere := t.Present == stats.Total
	if isList {
		everywhere = t.Present == t.Steps
	}
	scalar := t.Least == 1 && t.Most == 1 || t.Present == 0
	vector := t.Least > 1 && t.Least == t.Most && everywhere && t.Most <= *room/8
	if vector {
		f.Shape = []int{t.Most}
		*room -= 8 * t.Most
	}
	switch {
	case isList && format == schema.RankingSequence && (scalar || vector):
		f.Nullable = true // shorter lists are padded
	case isList && (scalar || vector) && everywhere && t.Present > 0:
		f.Kind, f.AllowMissing = schema.FixedLenSequence, true
	case !isList && (scalar || vector):
		f.Nullable = !everywhere || s.counts.Sampled
	default:
		f.Kind = schema.VarLen
	}
	return f
}
