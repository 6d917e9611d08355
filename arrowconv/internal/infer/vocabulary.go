package infer

import (
	"sync"

	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/schema"
)

// A Vocabulary is the formats, the keys and each key's dtypes that some surveys have. A later survey
// with nothing else can neither add a column nor contradict them. It is for any number of goroutines.
type Vocabulary struct{ terms sync.Map }

// A term is a format, a key, or a key with a dtype. Its other fields are zero.
type term struct {
	format schema.Format
	key    record.Key
	dtype  schema.DType
}

// Learn adds what a survey has.
func (v *Vocabulary) Learn(survey *Survey) {
	for next := range survey.terms {
		v.terms.Store(next, nil)
	}
}

// Knows reports whether a survey has nothing new.
func (v *Vocabulary) Knows(survey *Survey) bool {
	for next := range survey.terms {
		if _, isKnown := v.terms.Load(next); !isKnown {
			return false
		}
	}
	return true
}

func (s *Survey) terms(yield func(term) bool) {
	for format := range s.Formats {
		if !yield(term{format: format}) {
			return
		}
	}
	for section, tallies := range s.Tallies {
		for name, tally := range tallies {
			key := record.Key{Section: section, Name: name}
			if !yield(term{key: key}) {
				return
			}
			for dtype := range tally.Kinds {
				if !yield(term{key: key, dtype: dtype}) {
					return
				}
			}
		}
	}
}
