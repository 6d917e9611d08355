package python

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/tfarrow/tfarrow/schema"
	"github.com/tfarrow/tfarrow/schema/specfile/internal/pyeval"
)

// A section is one of a spec's lists of features.
type section int

const (
	noSection section = iota
	context           // or all the features of an Example
	steps
	items
)

// sectionOfName returns the section that a variable's name stands for: those of TensorFlow's arguments do.
func sectionOfName(name string) section {
	switch strings.ToLower(lastName(name)) {
	case "context_features", "context_feature_spec":
		return context
	case "sequence_features":
		return steps
	case "example_feature_spec":
		return items
	}
	return noSection
}

// A candidate is a spec as the file gives it in one place, or the reason that it is not known.
type candidate struct {
	line    int
	names   []string // that pick it
	format  schema.Format
	entries []entry
	cause   *unknown
}

type entry struct {
	section section
	name    string
	feature *pyeval.Feature
}

// add puts the entries of a dict in a section, as they are now.
func (c *candidate) add(to section, dict *starlark.Dict) {
	if to == steps {
		c.format = cmp.Or(c.format, schema.SequenceExample)
	}
	for key, v := range dict.Entries() {
		name, isText := pyeval.Text(key)
		feature, isFeature := v.(*pyeval.Feature)
		switch {
		case !isText:
			c.fail(fmt.Sprintf("a feature's name must be a string, found %s", pyeval.Describe(key)))
		case !isFeature && c.cause == nil && hasTypeNames(dict):
			c.fail(typeNamesAdvice)
		case !isFeature:
			c.fail(fmt.Sprintf("%.80q must be a feature such as FixedLenFeature, found %s", name, pyeval.Describe(v)))
		default:
			c.entries = append(c.entries, entry{to, name, feature})
		}
	}
}

const typeNamesAdvice = "this dict has the names of types, and no features such as FixedLenFeature; leave out --spec, and the types are read from the data"

// hasTypeNames reports whether a dict is like {"x": "float"}.
func hasTypeNames(dict *starlark.Dict) bool {
	for _, v := range dict.Entries() {
		if !pyeval.IsTypeName(v) {
			return false
		}
	}
	return dict.Len() > 0
}

func (c *candidate) fail(reason string) {
	c.cause = cmp.Or(c.cause, &unknown{line: c.line, reason: reason, advice: noAdvice})
}

// candidate returns the finding as one section of a spec.
func (f *finding) candidate(of section) *candidate {
	c := &candidate{line: f.line, names: f.names, cause: f.cause}
	if f.cause == nil {
		c.add(of, f.dict)
	}
	return c
}

// ending words the last feature, which most often tells candidates of one place apart.
func (c *candidate) ending() string {
	if len(c.entries) == 0 {
		return ""
	}
	last := c.entries[len(c.entries)-1]
	return fmt.Sprintf(", ending in %.40q of shape %v", last.name, last.feature.Spec.Shape)
}

func (c *candidate) spec() *schema.Spec {
	spec := &schema.Spec{Format: c.format}
	lists := map[section]*[]schema.Feature{context: &spec.Features, steps: &spec.FeatureLists, items: &spec.ExampleFeatures}
	for _, e := range c.entries {
		feature := e.feature.Spec
		feature.Name = e.name
		if feature.ValueKey == e.name {
			feature.ValueKey = ""
		}
		*lists[e.section] = append(*lists[e.section], feature)
	}
	return spec
}

// distinct joins the candidates that say the same, such as those of a function that is called twice.
func distinct(candidates []*candidate) (kept []*candidate) {
	if len(candidates) < 2 {
		return candidates
	}
	numbers := make(map[*pyeval.Feature]int) // equal features have one number
	byText := make(map[string]int)
	first := make(map[string]*candidate)
	for _, c := range candidates {
		key := fmt.Appendln(nil, c.format)
		for _, e := range c.entries {
			if numbers[e.feature] == 0 {
				text := fmt.Sprintf("%#v", e.feature.Spec)
				byText[text] = cmp.Or(byText[text], len(byText)+1)
				numbers[e.feature] = byText[text]
			}
			key = fmt.Appendf(key, "%d %q %d\n", e.section, e.name, numbers[e.feature])
		}
		if c.cause != nil {
			key = fmt.Appendln(nil, c.cause.line, c.cause.reason)
		}
		if same := first[string(key)]; same != nil {
			same.names = slices.Concat(same.names, c.names[:min(len(c.names), max(0, 64-len(same.names)))])
			continue
		}
		first[string(key)] = c
		kept = append(kept, c)
	}
	return kept
}
