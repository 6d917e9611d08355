package arrowconv

import (
	"slices"

	"github.com/tfarrow/tfarrow/arrowconv/internal/infer"
	"github.com/tfarrow/tfarrow/arrowconv/internal/settings"
	"github.com/tfarrow/tfarrow/schema"
	"github.com/tfarrow/tfarrow/tfrecord"
)

// A Survey is the counts that a spec is inferred from. Unlike specs, the
// surveys of separate shards can be merged, and they travel between machines
// as JSON. The zero value is the survey of no records.
type Survey infer.Sealed

func (s *Survey) counts() *infer.Survey { return (*infer.Sealed)(s).Open() }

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
	// LeastSteps and MostSteps count the steps of a feature list, in the records that have it.
	LeastSteps, MostSteps int
	// Sample shows a few values, with control characters escaped. A picture or other file is shown by its kind and size.
	Sample string
	// Tensor says how to read the values if all are serialized tensors of one dtype and rank, and is otherwise nil.
	Tensor *schema.Meaning
	// Declared is the feature that has its values under the key, in the inspection of a TensorFlow Datasets folder. It is otherwise nil.
	Declared *schema.Feature
}

// Merge adds the survey of later records. If only one of the two was made
// [WithFormat], that format holds for both. It fails if the formats do not fit
// together, or if there are too many features.
func (s *Survey) Merge(later *Survey) error { return s.counts().Merge(later.counts()) }

// Records returns the number of records that were counted.
func (s *Survey) Records() int64 { return s.counts().Records }

// OtherMessages returns how many of those records have no features, being protobuf messages of no format that is read.
func (s *Survey) OtherMessages() int64 { return s.counts().OtherMessages }

// ItemsPerRecord returns the least and the most items in a record, for the formats ranking_elwc and ranking_eie.
func (s *Survey) ItemsPerRecord() (least, most int) { return s.counts().ItemsPerRecord.Bounds() }

// Compressions returns the compressions of the inputs, each once.
func (s *Survey) Compressions() []tfrecord.Compression { return slices.Clone(s.counts().Compressions) }

// Format returns the format of the records, or an error if they are mixed.
func (s *Survey) Format() (schema.Format, error) { return s.counts().Format() }

// Features returns every key, by section and then by name.
func (s *Survey) Features() []FeatureStats {
	declared := make(map[string]*schema.Feature)
	if spec := s.counts().Declared; spec != nil {
		for _, feature := range spec.Features {
			declared[feature.Keys()[0]] = &feature
		}
	}
	var features []FeatureStats
	for key, tally := range s.counts().Each {
		present, total := s.counts().Presence(key.Section, tally)
		leastSteps, mostSteps := tally.StepsPerList.Bounds()
		features = append(features, FeatureStats{
			Section:    key.Section,
			Key:        key.Name,
			DTypes:     tally.DTypes(),
			Present:    present,
			Total:      total,
			Least:      tally.Least,
			Most:       tally.Most,
			LeastSteps: leastSteps,
			MostSteps:  mostSteps,
			Sample:     tally.Sample,
			Tensor:     tally.TensorMeaning(),
			Declared:   declared[key.Name],
		})
	}
	return features
}

// Spec returns the spec that fits every record that was counted, with the
// columns of each section sorted by name. It takes [WithColumns] and [WithWarnings].
func (s *Survey) Spec(opts ...Option) (*schema.Spec, error) {
	options, err := settings.Resolve(opts)
	if err != nil {
		return nil, err
	}
	return s.counts().Spec(choicesOf(options), options.Log)
}

// MarshalJSON writes the counts, in a form that is only for [Survey.UnmarshalJSON].
func (s *Survey) MarshalJSON() ([]byte, error) { return s.counts().Encode() }

// UnmarshalJSON replaces the survey.
func (s *Survey) UnmarshalJSON(text []byte) error {
	counts, err := infer.Decode(text)
	if err != nil {
		return err
	}
	*s.counts() = *counts
	return nil
}
