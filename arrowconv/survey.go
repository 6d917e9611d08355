package arrowconv

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/tfarrow/tfarrow/arrowconv/internal/pipeline"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wire"
	"github.com/tfarrow/tfarrow/schema"
	"github.com/tfarrow/tfarrow/tfrecord"
)

const (
	maxFeatures   = 50_000
	surveyVersion = 1
)

var errTooManyKeys = fmt.Errorf("the data has more than the limit of %d features; pick columns, or give a spec", maxFeatures)

// A Survey is the counts that a spec is inferred from. Unlike specs, the
// surveys of separate shards can be merged, and they travel between machines
// as JSON. The zero value is the survey of no records.
type Survey struct{ counts surveyCounts }

type surveyCounts struct {
	Version int           `json:"version"`
	Given   schema.Format `json:"given_format,omitempty"`
	Sampled bool          `json:"sampled,omitempty"`
	Records int64         `json:"records"`
	// Skipped counts intact records that were malformed, whose keys the spec may lack.
	Skipped int64 `json:"skipped,omitempty"`
	Items   int64 `json:"items,omitempty"`
	// Formats has the first record of each format.
	Formats      map[schema.Format]position           `json:"formats,omitempty"`
	Compressions []tfrecord.Compression               `json:"compressions,omitempty"`
	Tallies      map[schema.Section]map[string]*tally `json:"tallies,omitempty"`
}

// tally is what was seen of one key.
type tally struct {
	// Kinds has the first record of each kind.
	Kinds map[schema.DType]position `json:"kinds,omitempty"`
	sums
	Sample string `json:"sample,omitempty"`
}

type sums struct {
	Present int64 `json:"present"` // records, steps or items in which the key has a kind
	Least   int   `json:"least"`
	Most    int   `json:"most"`
	Binary  bool  `json:"binary,omitempty"`
	Lists   int64 `json:"lists,omitempty"` // records that have the feature list
	Steps   int64 `json:"steps,omitempty"`
}

func (s *sums) add(other sums) {
	if s.Present == 0 || other.Present > 0 && other.Least < s.Least {
		s.Least = other.Least
	}
	s.Most, s.Binary = max(s.Most, other.Most), s.Binary || other.Binary
	s.Present, s.Lists, s.Steps = s.Present+other.Present, s.Lists+other.Lists, s.Steps+other.Steps
}

// Scan surveys every record of the files at paths, in parallel. It takes the
// options of [Open], and [WithFormat], [WithColumns] and [WithSample].
func Scan(ctx context.Context, paths []string, opts ...Option) (*Survey, error) {
	return scan(ctx, paths, opts, func(*Survey) error { return nil })
}

// scan calls check as the survey grows, to end early.
func scan(ctx context.Context, paths []string, opts []Option, check func(*Survey) error) (*Survey, error) {
	c, err := newConfig(opts)
	if err != nil {
		return nil, err
	}
	if c.sampleRecords > 0 && (c.limit < 0 || c.sampleRecords < c.limit) {
		c.limit = c.sampleRecords
	}
	c.ordered, c.batchSize = true, 64<<10
	f := startFeed(ctx, paths, c, c.sampleBytes, func() pipeline.Processor[*surveyed] { return newBlockSurveyor(c, paths) })
	defer f.Stop()
	survey := &Survey{surveyCounts{Given: c.format, Sampled: c.sampleRecords > 0}}
	for {
		event, err := f.next()
		if err == io.EOF { //nolint:errorlint // an opener's or handler's error may wrap it
			return survey, nil
		} else if err != nil {
			return nil, err
		}
		survey.addCompressions(event.Compression)
		if !event.HasResult {
			continue
		}
		if i := slices.IndexFunc(event.Result.faults, func(e *RecordError) bool { return errors.Is(e, errTooManyKeys) }); i >= 0 {
			return nil, event.Result.faults[i]
		}
		if err := cmp.Or(survey.Merge(event.Result.survey), check(survey)); err != nil {
			return nil, err
		}
		if err := f.settleAll(event.Result.faults); err != nil {
			return nil, err
		}
		for _, fault := range event.Result.faults {
			if fault.Data != nil {
				survey.counts.Skipped++
			}
		}
	}
}

// Merge adds the survey of later records. It fails if that makes too many features.
func (s *Survey) Merge(later *Survey) error {
	c, other := &s.counts, &later.counts
	if c.Given != "" && other.Given != "" && c.Given != other.Given {
		return fmt.Errorf("surveys of the formats %s and %s cannot be merged", c.Given, other.Given)
	}
	c.Given, c.Sampled = cmp.Or(c.Given, other.Given), c.Sampled || other.Sampled
	c.Records, c.Items, c.Skipped = c.Records+other.Records, c.Items+other.Items, c.Skipped+other.Skipped
	c.Formats = keepFirst(c.Formats, other.Formats)
	s.addCompressions(other.Compressions...)
	keys := 0
	for _, section := range sections {
		for key, from := range other.Tallies[section] {
			to := s.tally(section, key)
			to.Kinds, to.Sample = keepFirst(to.Kinds, from.Kinds), cmp.Or(to.Sample, from.Sample)
			to.add(from.sums)
		}
		keys += len(c.Tallies[section])
	}
	if keys > maxFeatures {
		return errTooManyKeys
	}
	return nil
}

func keepFirst[K comparable](first, later map[K]position) map[K]position {
	for key, at := range later {
		first = noteFirst(first, key, at)
	}
	return first
}

func noteFirst[K comparable](first map[K]position, key K, at position) map[K]position {
	if first == nil {
		first = make(map[K]position)
	}
	if _, ok := first[key]; !ok {
		first[key] = at
	}
	return first
}

func (s *Survey) addCompressions(compressions ...tfrecord.Compression) {
	for _, compression := range compressions {
		if !slices.Contains(s.counts.Compressions, compression) {
			s.counts.Compressions = append(s.counts.Compressions, compression)
		}
	}
}

func (s *Survey) tally(section schema.Section, key string) *tally {
	c := &s.counts
	if c.Tallies == nil {
		c.Tallies = make(map[schema.Section]map[string]*tally)
	}
	if c.Tallies[section] == nil {
		c.Tallies[section] = make(map[string]*tally)
	}
	if c.Tallies[section][key] == nil {
		c.Tallies[section][key] = new(tally)
	}
	return c.Tallies[section][key]
}

// Records returns the number of records that were counted.
func (s *Survey) Records() int64 { return s.counts.Records }

// Compressions returns the compressions of the inputs, each once.
func (s *Survey) Compressions() []tfrecord.Compression { return slices.Clone(s.counts.Compressions) }

// Format returns the format of the records, or an error if they are mixed.
func (s *Survey) Format() (schema.Format, error) {
	if s.counts.Given != "" {
		return s.counts.Given, nil
	}
	format := schema.Example
	seen := inOrder(s.counts.Formats)
	for _, other := range seen {
		if family(other) != family(seen[0]) {
			return "", fmt.Errorf("%s: the formats are mixed: this record is %s, but %s is %s",
				s.counts.Formats[other], other, s.counts.Formats[seen[0]], seen[0])
		}
		if other != schema.Example {
			format = other
		}
	}
	return format, nil
}

// inOrder returns the keys by their positions.
func inOrder[K cmp.Ordered](first map[K]position) []K {
	return slices.SortedFunc(maps.Keys(first), func(a, b K) int {
		return cmp.Or(cmp.Compare(first[a].Source, first[b].Source), cmp.Compare(first[a].Record, first[b].Record), cmp.Compare(a, b))
	})
}

// formatOf returns the format that reads records of a shape, if there is one.
func formatOf(shape wire.Shape) schema.Format {
	return [...]schema.Format{
		wire.ExampleShape: schema.Example, wire.SequenceShape: schema.SequenceExample,
		wire.ELWCShape: schema.RankingELWC, wire.EIEShape: schema.RankingEIE,
	}[shape]
}

// family is the same for formats that can read each other's records.
func family(format schema.Format) schema.Format {
	if format == schema.RankingELWC || format == schema.RankingEIE {
		return format
	}
	return schema.Example
}

// MarshalJSON writes the counts, in a form that is only for [Survey.UnmarshalJSON].
func (s *Survey) MarshalJSON() ([]byte, error) {
	counts := s.counts
	counts.Version = surveyVersion
	return json.Marshal(counts)
}

// UnmarshalJSON replaces the survey.
func (s *Survey) UnmarshalJSON(text []byte) error {
	var counts surveyCounts
	if err := json.Unmarshal(text, &counts); err != nil {
		return err
	}
	if counts.Version != surveyVersion {
		return fmt.Errorf("want a survey of version %d, found version %d", surveyVersion, counts.Version)
	}
	for _, tallies := range counts.Tallies {
		maps.DeleteFunc(tallies, func(_ string, t *tally) bool { return t == nil })
	}
	s.counts = counts
	return nil
}
