package infer

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tfarrow/tfarrow/arrowconv/internal/cause"
	"github.com/tfarrow/tfarrow/arrowconv/internal/diagnose"
	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wording"
	"github.com/tfarrow/tfarrow/schema"
)

// maxVectorValues keeps the vectors of an inferred spec, together, within the limit on an empty row.
const maxVectorValues = 1 << 24

// ErrNoFeatures is wrapped by the error for data from which no column can be inferred.
var ErrNoFeatures = errors.New("no features to infer a spec from")

// Contradiction returns an error if the formats are mixed, or if a picked key has two kinds.
func (s *Survey) Contradiction(choices Choices) error {
	if _, err := s.Format(); err != nil {
		return err
	}
	for _, section := range record.Sections {
		var disputed []string
		for name, tally := range s.Tallies[section] {
			if len(tally.Kinds) > 1 && !s.allowsKinds(choices, record.Key{Section: section, Name: name}, tally) {
				disputed = append(disputed, name)
			}
		}
		if len(disputed) > 0 {
			name := slices.Min(disputed)
			return twoKindsError(s.columnName(record.Key{Section: section, Name: name}), s.Tallies[section][name])
		}
	}
	return nil
}

func twoKindsError(name string, t *Tally) error {
	kinds := t.Kinds.inOrder()
	first := kinds[0]
	second := kinds[1]
	remedy := "leave the column out with --exclude, or give a --spec and skip the records that differ with --max-bad-records"
	if t.hasBothNumbers() {
		remedy = "read both with --decode NAME=float64, or " + remedy
	}
	return fmt.Errorf("%s: feature %q: has %s, but %s has %s; %s",
		t.Kinds[second], name, describeKind(t, second), t.Kinds[first], describeKind(t, first), remedy)
}

// describeKind says what a key held in the first record in which it had that kind.
func describeKind(t *Tally, dtype schema.DType) string {
	if t.Kinds[dtype].IsEmpty {
		return fmt.Sprintf("an empty %s list", dtype)
	}
	return fmt.Sprintf("%s values", dtype)
}

// Spec returns the spec that fits every record that was counted, with the picked columns or all.
func (s *Survey) Spec(choices Choices, log *diagnose.Log) (*schema.Spec, error) {
	if s.Given == schema.Raw {
		return record.RawSpec(), nil
	}
	if err := s.Contradiction(choices); err != nil {
		return nil, err
	}
	hasNothing := s.Records == 0 && s.KeyCount() == 0
	if hasNothing && s.FirstSkip != "" {
		return nil, fmt.Errorf("%w: every record was skipped as bad, starting with %s", ErrNoFeatures, s.FirstSkip)
	}
	if hasNothing {
		return nil, fmt.Errorf("%w: there are no records; give a --spec to get an empty table", ErrNoFeatures)
	}
	picked, err := s.pickedColumns(choices, log)
	if err != nil {
		return nil, err
	}
	isPicked := make(map[string]bool)
	for _, column := range picked {
		isPicked[column] = true
	}
	s.warnOfOtherMessages(log)
	format, _ := s.Format() // mixed formats are a contradiction
	b := specBuilder{
		survey:     s,
		earlier:    choices.Earlier,
		layout:     record.LayoutOf(format),
		spec:       &schema.Spec{Format: format, Columns: picked, Sampled: s.Sampled || s.Skipped > 0},
		columns:    make(map[string]bool),
		vectorRoom: maxVectorValues,
	}
	for key, tally := range s.Each {
		column := s.columnName(key)
		if picked != nil && !isPicked[column] {
			continue
		}
		b.add(column, key, tally)
		if len(tally.Kinds) == 0 && (choices.Earlier == nil || choices.Earlier(column).Feature == nil) {
			text := fmt.Sprintf("feature %q never has a value, so its column is all nulls", column)
			if scope := s.scope(choices); scope != "" {
				text += " (" + scope + ")"
			}
			log.Warn(diagnose.Warning{Kind: diagnose.NoValues, Feature: column, Message: text})
		}
	}
	return b.finish()
}

func (s *Survey) warnOfOtherMessages(log *diagnose.Log) {
	if s.OtherMessages > 0 {
		text := fmt.Sprintf("%s of %d gave no values, being some other protobuf message than an Example; --format raw reads records as bytes",
			wording.Count(s.OtherMessages, "record"), s.Records)
		log.Warn(diagnose.Warning{Kind: diagnose.OtherMessages, Count: s.OtherMessages, Message: text})
	}
}

// specBuilder gathers the features of an inferred spec.
type specBuilder struct {
	survey     *Survey
	earlier    func(column string) schema.Column
	layout     record.Layout
	spec       *schema.Spec
	columns    map[string]bool
	vectorRoom int // the values that further vectors may have
}

func (b *specBuilder) add(column string, key record.Key, tally *Tally) {
	b.columns[column] = true
	feature := b.feature(key, tally)
	if b.earlier != nil {
		earlier := b.earlier(column)
		if earlier.Section == b.layout.SpecSection(key.Section) && HasOwnKey(earlier.Feature) && earlier.Feature.Keys()[0] == key.Name {
			feature = follow(feature, earlier, tally, b.isEverywhere(key, tally))
		}
	}
	if column != key.Name && !b.columns[key.Name] {
		// The context's feature was not picked, and without it the column would lose its prefix.
		feature.Name = column
		feature.ValueKey = key.Name
	}
	switch b.layout.SpecSection(key.Section) {
	case schema.FeatureLists:
		b.spec.FeatureLists = append(b.spec.FeatureLists, feature)
	case schema.ExampleFeatures:
		b.spec.ExampleFeatures = append(b.spec.ExampleFeatures, feature)
	default:
		b.spec.Features = append(b.spec.Features, feature)
	}
}

// isEverywhere reports whether a key has a kind in every record, every item, or every step of its lists.
func (b *specBuilder) isEverywhere(key record.Key, t *Tally) bool {
	_, places := b.survey.Presence(key.Section, t)
	if key.Section == schema.FeatureLists {
		places = t.Steps
	}
	return t.Present == places
}

// feature chooses the narrowest kind that holds all of a key's values.
func (b *specBuilder) feature(key record.Key, t *Tally) schema.Feature {
	f := schema.Feature{Name: key.Name, Kind: schema.FixedLen, DType: schema.Bytes}
	if dtypes := t.DTypes(); len(dtypes) > 0 {
		f.DType = dtypes[0]
	}
	if t.hasBothNumbers() {
		f.DType = schema.Float32
	}
	isList := key.Section == schema.FeatureLists
	everywhere := b.isEverywhere(key, t)

	isScalar := t.Least == 1 && t.Most == 1 || t.Present == 0
	isVector := t.Least > 1 && t.Least == t.Most && everywhere && t.Most <= b.vectorRoom
	if isVector {
		f.Shape = []int{t.Most}
		b.vectorRoom -= t.Most
	}
	switch {
	case !isScalar && !isVector:
		f.Kind = schema.VarLen
	case !isList:
		f.Nullable = !everywhere || b.survey.Sampled
	case b.layout.HasItems():
		f.Nullable = true // its steps are items, and shorter lists are padded
	case everywhere && t.Present > 0:
		f.Kind = schema.FixedLenSequence
		f.AllowMissing = true
	default:
		f.Kind = schema.VarLen
	}
	return f
}

func (b *specBuilder) finish() (*schema.Spec, error) {
	if len(b.columns) == 0 {
		return nil, fmt.Errorf("%w in %s: they are empty, or some other protobuf message than an Example; --format raw reads records as bytes",
			ErrNoFeatures, wording.Count(b.survey.Records, "record"))
	}
	// The user gave no spec, so the message must not blame one.
	return b.spec, cause.Unlabelled(schema.ErrInvalid, b.spec.Validate())
}
