// Package tfds makes a spec of the features.json of a TensorFlow Datasets folder.
//
// That file is a tree of dicts and sequences. Each leaf becomes a column that is
// named by its path, with a list for each sequence above it.
package tfds

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tfarrow/tfarrow/schema"
	"github.com/tfarrow/tfarrow/schema/internal/spectext"
)

// maxDepth bounds the dicts and sequences above a leaf.
const maxDepth = 64

// A Reader reads a features.json.
type Reader struct {
	// CanOmit, unless nil, says whether a feature that cannot be read may be left out.
	CanOmit func(feature string) bool
	// StoresBytes, unless nil, reports whether the records have bytes under a key.
	StoresBytes func(key string) bool
	// ReadBeside returns the text of a file in the same folder, or an error that wraps fs.ErrNotExist.
	ReadBeside func(name string) ([]byte, error)

	features []schema.Feature
}

// A place is where in the tree a feature stands.
type place struct {
	keys    []string // of the dicts above it
	lengths []int    // of the sequences above it, outermost first
}

func (p place) name() string { return strings.Join(p.keys, "/") }

func (p place) inDict(key string) place {
	p.keys = append(slices.Clip(p.keys), key)
	return p
}

func (p place) inSequence(length int) place {
	if length == 0 { // protobuf's value for a length that was not set
		length = schema.FreeSize
	}
	p.lengths = append(slices.Clip(p.lengths), length)
	return p
}

// placedError is an error that already names its feature.
type placedError struct{ error }

func (e placedError) Unwrap() error { return e.error }

// Spec returns the spec of a features.json, with the columns sorted by name. It is not yet validated.
func (r *Reader) Spec(text []byte) (*schema.Spec, error) {
	if err := r.add(text, place{}); err != nil {
		return nil, err
	}
	slices.SortFunc(r.features, func(a, b schema.Feature) int { return cmp.Compare(a.Name, b.Name) })
	return &schema.Spec{Format: schema.Example, Features: r.features}, nil
}

// add adds the leaves of the feature at a place.
func (r *Reader) add(text json.RawMessage, at place) error {
	c, err := parseConnector(text)
	if err == nil {
		err = r.addConnector(c, at)
	}
	switch {
	case err == nil || len(at.keys) == 0 || errors.As(err, new(placedError)) || errors.Is(err, spectext.ErrTooManyFeatures):
		return err
	case r.CanOmit != nil && r.CanOmit(at.name()):
		return nil
	}
	return placedError{fmt.Errorf("feature %q: %w", at.name(), err)}
}

func (r *Reader) addConnector(c connector, at place) error {
	if len(at.keys)+len(at.lengths) > maxDepth {
		return fmt.Errorf("it lies deeper than the limit of %d dicts and sequences", maxDepth)
	}
	switch c.kind {
	case dictKind:
		return r.addDict(c.content, at)
	case sequenceKind:
		length, err := c.content.size("length")
		if err != nil {
			return err
		}
		return r.add(c.content.field("feature"), at.inSequence(length))
	case videoKind:
		return r.addVideo(c.content, at)
	case translationKind:
		return r.addTranslation(c.content, at)
	default:
		l, err := r.parseLeaf(c, at)
		if err != nil {
			return err
		}
		return r.addLeaf(l, at)
	}
}

func (r *Reader) addDict(children object, at place) error {
	for _, key := range slices.Sorted(maps.Keys(children)) {
		if err := r.add(children[key], at.inDict(key)); err != nil {
			return err
		}
	}
	return nil
}

// addVideo adds a sequence of pictures.
func (r *Reader) addVideo(content object, at place) error {
	shape, err := content.shape()
	if err != nil {
		return err
	}
	if len(shape) == 0 {
		return errors.New("a video needs a shape")
	}
	return r.addLeaf(fileLeaf(schema.ImageEncoding), at.inSequence(shape[0]))
}

// addTranslation adds a text per language or, if the languages vary, a sequence of languages and texts.
func (r *Reader) addTranslation(content object, at place) error {
	keys, keysErr := get[[]string](content, "languages", "a list of strings")
	varies, variesErr := content.flag(variableLanguagesField)
	if err := cmp.Or(keysErr, variesErr); err != nil {
		return err
	}
	if varies {
		keys = []string{"language", "translation"}
		at = at.inSequence(schema.FreeSize)
	}
	if len(keys) == 0 {
		return errors.New("a translation needs languages")
	}
	for _, key := range keys {
		if err := r.addLeaf(leaf{stored: schema.UTF8}, at.inDict(key)); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) addLeaf(l leaf, at place) error {
	switch {
	case len(at.keys) == 0:
		return errors.New("the features must be a dict, whose keys name the columns")
	case len(r.features) == spectext.MaxFeatures:
		return spectext.ErrTooManyFeatures
	}
	feature, err := l.feature(at)
	if err != nil {
		return err
	}
	r.features = append(r.features, feature)
	return nil
}
