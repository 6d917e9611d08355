// Package infer counts the features of records, and derives a spec from the counts.
//
// [Blocks] gives a [Survey] of each block. Surveys merge, so that blocks, files
// and machines can be counted apart, and [Survey.Spec] comes last.
package infer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/tfarrow/tfarrow/arrowconv/internal/cause"
	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/schema"
	"github.com/tfarrow/tfarrow/tfrecord"
)

const surveyVersion = 1

// ErrTooManyKeys ends a survey. No single record is to blame, so skipping one does not help.
var ErrTooManyKeys = cause.Errorf(cause.ErrLimit, "the data has more than the limit of %d features; name the ones that you need with --columns, or give a --spec", schema.MaxFeatures)

// A Survey is the counts that a spec is inferred from. The zero value is that of no records.
type Survey struct {
	Version int `json:"version"` // set only in JSON
	// Given is the format that the user named, if any.
	Given   schema.Format `json:"given_format,omitempty"`
	Sampled bool          `json:"sampled,omitempty"`
	Records int64         `json:"records"`
	// Skipped counts intact records that were malformed, whose keys the spec may lack.
	Skipped int64 `json:"skipped,omitempty"`
	// FirstSkip is the fault of the first record that was left out, intact or not.
	FirstSkip string `json:"first_skip,omitempty"`
	// Items counts ranking items. Among them are the BlankItems: those that
	// records without any feature have, should the format be ranking_elwc.
	Items      int64 `json:"items,omitempty"`
	BlankItems int64 `json:"blank_items,omitempty"`
	// ItemsPerRecord is over all records.
	ItemsPerRecord *Range `json:"items_per_record,omitempty"`
	// OtherMessages counts the records that have no features, but fields of no format that is read.
	OtherMessages int64 `json:"other_messages,omitempty"`
	// OtherKeys are some keys that were not counted, sorted. They are noted only where a picked column is missing, which may be a typo.
	OtherKeys []string `json:"other_keys,omitempty"`
	// Formats has the first record that is evidence of each format.
	Formats      firsts[schema.Format]  `json:"formats,omitempty"`
	Compressions []tfrecord.Compression `json:"compressions,omitempty"`
	// Tallies go by wire section, and then by key.
	Tallies map[schema.Section]map[string]*Tally `json:"tallies,omitempty"`
	// Declared, unless nil, is the spec that the dataset itself brings. It is only to be shown beside the tallies.
	Declared *schema.Spec `json:"-"`
}

// A Sealed is a Survey whose fields are hidden. An arrowconv.Survey is one of these under another name.
type Sealed struct{ survey Survey }

// Seal takes over a survey.
func Seal(survey *Survey) *Sealed { return &Sealed{survey: *survey} }

// Open returns the survey inside.
func (s *Sealed) Open() *Survey { return &s.survey }

// Merge adds the survey of later records. A format that was given to only one of them holds for both.
func (s *Survey) Merge(later *Survey) error {
	if s.Given != "" && later.Given != "" && s.Given != later.Given {
		return fmt.Errorf("surveys of the formats %s and %s cannot be merged", s.Given, later.Given)
	}
	given := cmp.Or(s.Given, later.Given)
	if err := cmp.Or(s.checkFits(given), later.checkFits(given)); err != nil {
		return err
	}
	s.Given = given
	s.Sampled = s.Sampled || later.Sampled
	s.Records += later.Records
	s.Items += later.Items
	s.BlankItems += later.BlankItems
	s.ItemsPerRecord = s.ItemsPerRecord.merged(later.ItemsPerRecord)
	s.OtherMessages += later.OtherMessages
	s.addOtherKeys(later.OtherKeys)
	s.Skipped += later.Skipped
	s.FirstSkip = cmp.Or(s.FirstSkip, later.FirstSkip)
	s.Formats.merge(later.Formats)
	for _, compression := range later.Compressions {
		s.AddCompression(compression)
	}
	return s.mergeTallies(later)
}

// checkFits returns an error if the survey had no format, and has records that the given one does not read.
func (s *Survey) checkFits(given schema.Format) error {
	if s.Given == given {
		return nil
	}
	for _, format := range s.Formats.inOrder() {
		if !record.LayoutOf(format).SharesContainer(record.LayoutOf(given)) {
			return fmt.Errorf("%s: it was surveyed as %s, but the format is %s", s.Formats[format], format, given)
		}
	}
	return nil
}

func (s *Survey) mergeTallies(later *Survey) error {
	for _, section := range record.Sections {
		if section == schema.FeatureLists && s.Given != "" && !record.LayoutOf(s.Given).ReadsLists() {
			delete(s.Tallies, section)
			continue
		}
		for name, tally := range later.Tallies[section] {
			s.tally(record.Key{Section: section, Name: name}).merge(tally)
		}
	}
	if s.KeyCount() > schema.MaxFeatures {
		return ErrTooManyKeys
	}
	return nil
}

// addOtherKeys keeps the first few by name, which do not depend on the order of merging.
func (s *Survey) addOtherKeys(keys []string) {
	const maxOtherKeys = 1000
	if len(keys) == 0 {
		return
	}
	all := slices.Concat(s.OtherKeys, keys)
	slices.Sort(all)
	all = slices.Compact(all)
	s.OtherKeys = all[:min(len(all), maxOtherKeys)]
}

// AddCompression notes the compression of an input.
func (s *Survey) AddCompression(compression tfrecord.Compression) {
	if !slices.Contains(s.Compressions, compression) {
		s.Compressions = append(s.Compressions, compression)
	}
}

// AddSkip notes a bad record that was left out of the counts.
func (s *Survey) AddSkip(fault *record.Fault) {
	if isIntact := fault.Data != nil; isIntact {
		s.Skipped++
	}
	if s.FirstSkip == "" {
		s.FirstSkip = fault.Error()
	}
}

// tally returns the tally of a key, which it adds if it is new.
func (s *Survey) tally(key record.Key) *Tally {
	if s.Tallies == nil {
		s.Tallies = make(map[schema.Section]map[string]*Tally)
	}
	if s.Tallies[key.Section] == nil {
		s.Tallies[key.Section] = make(map[string]*Tally)
	}
	if s.Tallies[key.Section][key.Name] == nil {
		s.Tallies[key.Section][key.Name] = new(Tally)
	}
	return s.Tallies[key.Section][key.Name]
}

// KeyCount returns the number of keys, in all sections.
func (s *Survey) KeyCount() (count int) {
	for _, tallies := range s.Tallies {
		count += len(tallies)
	}
	return count
}

// Each yields every key and its tally, by section and then by name.
func (s *Survey) Each(yield func(record.Key, *Tally) bool) {
	for _, section := range record.Sections {
		for _, name := range slices.Sorted(maps.Keys(s.Tallies[section])) {
			if !yield(record.Key{Section: section, Name: name}, s.Tallies[section][name]) {
				return
			}
		}
	}
}

// Presence returns in how many records a key is present, and of how many. For an example feature both count items.
func (s *Survey) Presence(section schema.Section, t *Tally) (present, total int64) {
	switch section {
	case schema.FeatureLists:
		return t.Lists, s.Records
	case schema.ExampleFeatures:
		return t.Present, s.itemCount()
	}
	return t.Present, s.Records
}

func (s *Survey) itemCount() int64 {
	if _, isELWC := s.Formats[schema.RankingELWC]; isELWC {
		return s.Items
	}
	return s.Items - s.BlankItems
}

// Format returns the format of the records, or an error if they are mixed.
func (s *Survey) Format() (schema.Format, error) {
	if s.Given != "" {
		return s.Given, nil
	}
	format := schema.Example
	seen := s.Formats.inOrder()
	for _, other := range seen {
		if !record.LayoutOf(other).SharesContainer(record.LayoutOf(seen[0])) {
			return "", fmt.Errorf("%s: the formats are mixed: this record is %s, but %s is %s; convert the files of each format apart",
				s.Formats[other], other, s.Formats[seen[0]], seen[0])
		}
		format = record.Widest(format, other)
	}
	return format, nil
}

// Encode returns the survey as JSON.
func (s *Survey) Encode() ([]byte, error) {
	versioned := *s
	versioned.Version = surveyVersion
	return json.Marshal(versioned)
}

// Decode reads what [Survey.Encode] wrote.
func Decode(text []byte) (*Survey, error) {
	s := new(Survey)
	if err := json.Unmarshal(text, s); err != nil {
		return nil, err
	}
	if s.Version != surveyVersion {
		return nil, fmt.Errorf("want a survey of version %d, found version %d", surveyVersion, s.Version)
	}
	for _, tallies := range s.Tallies {
		maps.DeleteFunc(tallies, func(_ string, t *Tally) bool { return t == nil })
	}
	return s, nil
}
