package diagnose

import (
	"cmp"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wording"
)

const (
	// maxHintBytes is the length of the longest key that a Summary keeps as a hint.
	maxHintBytes = 256
	// maxHintPairs bounds the comparisons of keys for each output, where both kinds are many.
	maxHintPairs = 50_000
)

// A Summary is what the warnings need of one output's counts, as JSON that is
// small enough to store with it. It has a meaning only beside its spec.
type Summary struct {
	Totals // embedded, so that the JSON is flat
	// Unseen has a bit for each key of the spec, in the columns' order and from the
	// lowest bit up. It is set if no record has the key. Trailing zero bytes are left out.
	Unseen []byte `json:"unseen,omitempty"`
	// OtherKeys are a few keys that the spec does not read, and that an unseen one may have meant.
	OtherKeys []record.Key `json:"other_keys,omitempty"`
	// LeftOut are the first keys, by name, that the records have and a given spec does not read.
	LeftOut []record.Key `json:"left_out,omitempty"`
	// Unknown are the first fields, by number, that the records have and their protobuf schema lacks.
	Unknown []UnknownField `json:"unknown,omitempty"`
	// NotPictures are the features that are read as pictures, and have a value that is none.
	NotPictures []string `json:"not_pictures,omitempty"`
}

// Summary returns the summary of the log's counts. The log must have an expectation.
func (l *Log) Summary() *Summary {
	l.mu.Lock()
	defer l.mu.Unlock()
	summary := &Summary{Totals: l.counts.totals, LeftOut: slices.Clone(l.counts.leftOut), Unknown: slices.Clone(l.counts.unknown), NotPictures: l.counts.notPictures}
	var unseen []record.Key
	for i, wanted := range l.expected.wantedKeys() {
		if !l.counts.seen[wanted.key] {
			summary.setUnseen(i)
			unseen = append(unseen, wanted.key)
		}
	}
	// Once a worker has seen every key it stops its sampling, so only then would the sample depend on timing.
	if len(unseen) > 0 {
		summary.OtherKeys = hintsFor(unseen, l.counts.otherKeys())
	}
	return summary
}

// hintsFor picks at most maxListed of the other keys: all if they are few, or else those nearest to an unseen one.
func hintsFor(unseen, other []record.Key) []record.Key {
	other = slices.DeleteFunc(other, func(key record.Key) bool { return len(key.Name) > maxHintBytes || !utf8.ValidString(key.Name) })
	if len(other) <= maxListed {
		return other
	}
	distances := make(map[record.Key]int)
	for _, key := range unseen[:min(len(unseen), max(maxListed, maxHintPairs/len(other)))] {
		nearest, _ := nearestKey(key, other, anyDistance)
		distance := wording.Distance(key.Name, nearest.Name)
		if known, ok := distances[nearest]; !ok || distance < known {
			distances[nearest] = distance
		}
	}
	hints := slices.SortedFunc(maps.Keys(distances), func(a, b record.Key) int { return cmp.Or(distances[a]-distances[b], a.Compare(b)) })
	return hints[:min(len(hints), maxListed)]
}

func (s *Summary) setUnseen(key int) {
	for len(s.Unseen) <= key/8 {
		s.Unseen = append(s.Unseen, 0)
	}
	s.Unseen[key/8] |= 1 << (key % 8)
}

func (s *Summary) isUnseen(key int) bool {
	return key/8 < len(s.Unseen) && s.Unseen[key/8]&(1<<(key%8)) != 0
}

// AddSummary merges a summary that was made under the log's own expectation.
func (l *Log) AddSummary(summary *Summary) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.counts.totals.add(summary.Totals)
	for i, wanted := range l.expected.wantedKeys() {
		if !summary.isUnseen(i) {
			l.counts.seen.add(wanted.key)
		}
	}
	for _, key := range summary.OtherKeys {
		l.counts.addOtherKey(key)
	}
	for _, key := range summary.LeftOut {
		l.counts.addLeftOut(key)
	}
	for _, field := range summary.Unknown {
		l.counts.AddUnknownField(field)
	}
	l.counts.AddNotPictures(summary.NotPictures)
}
