package infer

import (
	"cmp"
	"slices"
	"sync"

	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/schema"
)

// A Vocabulary is the formats, the keys and each key's dtypes that some surveys have. A later survey
// with nothing else can neither add a column nor contradict them. It is for any number of goroutines.
type Vocabulary struct {
	mu      sync.RWMutex
	formats []schema.Format
	dtypes  map[record.Key][]schema.DType
}

// Learn adds what a survey has.
func (v *Vocabulary) Learn(survey *Survey) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.dtypes == nil {
		v.dtypes = make(map[record.Key][]schema.DType)
	}
	v.formats = union(v.formats, survey.Formats)
	for key, tally := range survey.Each {
		v.dtypes[key] = union(v.dtypes[key], tally.Kinds)
	}
}

// Knows reports whether a survey has nothing new.
func (v *Vocabulary) Knows(survey *Survey) bool {
	v.mu.RLock()
	defer v.mu.RUnlock()
	for section, tallies := range survey.Tallies {
		for name, tally := range tallies {
			dtypes, isKnown := v.dtypes[record.Key{Section: section, Name: name}]
			if !isKnown || !covers(dtypes, tally.Kinds) {
				return false
			}
		}
	}
	return covers(v.formats, survey.Formats)
}

func union[K cmp.Ordered](known []K, seen firsts[K]) []K {
	for value := range seen {
		if !slices.Contains(known, value) {
			known = append(known, value)
		}
	}
	return known
}

// covers reports whether known has all that was seen. It is called for each key of each block, and a look-up is quicker than a walk of the map.
func covers[K cmp.Ordered](known []K, seen firsts[K]) bool {
	found := 0
	for _, value := range known {
		if _, isSeen := seen[value]; isSeen {
			found++
		}
	}
	return found == len(seen)
}
