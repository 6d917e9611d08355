package python

import (
	"cmp"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/tfarrow/tfarrow/schema/specfile/internal/pyeval"
)

// findings are what a file has shown that may be its spec.
type findings struct {
	calls    []*candidate
	dicts    []*finding
	byValue  map[value]*finding
	features []*pyeval.Feature
	// passedOverLines have features in expressions that failed.
	passedOverLines []int
}

// A finding is a dict, or an unknown that may be one.
type finding struct {
	dict   *starlark.Dict // or nil
	cause  *unknown       // why its contents are not known, or nil
	line   int
	serial int // its place among the findings
	// changedAt is the steps that were left when it was made or last changed.
	changedAt int
	// names are those that pick it: of its variables, and of the functions and classes in which it was made or returned.
	names   []string
	holders []variable // that have it now

	isMerged   bool // into another dict
	isReplaced bool // in its only variable, at the top level
}

// A mark is a moment in the findings.
type mark struct{ dicts, features int }

func (f *findings) mark() mark { return mark{len(f.dicts), len(f.features)} }

// dropSince forgets the dicts and features that were made in an expression that failed.
func (f *findings) dropSince(start mark) {
	f.dicts = f.dicts[:start.dicts]
	f.features = f.features[:start.features]
}

// of returns the finding for a value, or nil.
func (f *findings) of(v value) *finding {
	switch v.(type) {
	case *starlark.Dict, *unknown:
		return f.byValue[v]
	}
	return nil
}

func (m *machine) addFinding(v value, line int) *finding {
	added := &finding{line: line, serial: len(m.found.dicts), changedAt: m.eval.StepsLeft(), names: m.frame.names()}
	added.dict, _ = v.(*starlark.Dict)
	added.cause, _ = v.(*unknown)
	m.found.dicts = append(m.found.dicts, added)
	m.found.byValue[v] = added
	m.spend(4 * pyeval.StepsOfOperation)
	return added
}

// names returns those of the function in hand, and of its class.
func (f *frame) names() (names []string) {
	if f.class != nil {
		names = append(names, f.class.name)
	}
	if f.function != nil {
		names = append(names, f.function.name)
	}
	if f.function != nil && f.function.self != nil {
		names = append(names, f.function.self.name)
	}
	return names
}

// MadeDict notes a new dict.
func (m *machine) MadeDict(dict *starlark.Dict) { m.addFinding(dict, m.eval.Line) }

// MadeFeature notes a new feature.
func (m *machine) MadeFeature(feature *pyeval.Feature) {
	m.found.features = append(m.found.features, feature)
}

// Merges notes that a dict is copied, or merged into another.
func (m *machine) Merges(source *starlark.Dict) {
	if found := m.found.of(source); found != nil {
		found.isMerged = true
	}
}

// keep notes a value that a statement gives. If it is unknown and made from features, the spec may be lost in it.
func (m *machine) keep(v value) {
	found := m.found.of(v)
	if u, ok := v.(*unknown); ok && u.mayBeSpec && found == nil {
		m.addFinding(u, m.line)
	} else if found != nil {
		found.addNames(m.frame.names()...)
	}
}

func (f *finding) addNames(names ...string) {
	const most = 16
	for _, name := range names {
		if len(f.names) < most && !slices.Contains(f.names, name) {
			f.names = append(f.names, name)
		}
	}
}

// noteAssignment notes that a variable's value goes from old to v.
func (m *machine) noteAssignment(target variable, old, v value) {
	cause, isUnknown := v.(*unknown)
	if former := m.found.of(old); former != nil {
		m.spend(len(former.holders))
		former.holders = slices.DeleteFunc(former.holders, func(holder variable) bool { return holder == target })
		if len(former.holders) == 0 {
			former.cause = cmp.Or(former.cause, cause)
			former.isReplaced = !isUnknown && m.calls == 0 && m.loopFloor == 0
		}
	}
	found := m.found.of(v)
	if isUnknown && found == nil && sectionOfName(target.name) != noSection {
		found = m.addFinding(v, m.line)
	}
	if found != nil {
		found.isReplaced = false
		found.holders = append(found.holders, target)
		found.addNames(lastName(target.name))
	}
	if feature, ok := v.(*pyeval.Feature); ok && feature.Line >= m.line {
		m.sharedFeatures[feature] = true
	}
}

// lastName returns the last part of a dotted name.
func lastName(path string) string { return path[strings.LastIndexByte(path, '.')+1:] }

// noteMovedEntries marks as merged the dicts whose features a loop or a comprehension has all put into another.
// A feature that has a variable of its own shows nothing, since any two dicts may share it.
func (m *machine) noteMovedEntries() {
	holders := make(map[*pyeval.Feature][]*finding)
	for _, found := range m.found.dicts {
		for _, feature := range found.features() {
			holders[feature] = append(holders[feature], found)
		}
	}
	const mostCompared = 8
	for _, found := range m.found.dicts {
		features := found.features()
		shared := make(map[*finding]int)
		for _, feature := range features {
			for _, other := range holders[feature][:min(mostCompared, len(holders[feature]))] {
				if !m.sharedFeatures[feature] && !other.isMerged && other != found {
					shared[other]++
				}
			}
		}
		for other, count := range shared {
			isLater := other.changedAt < found.changedAt
			found.isMerged = found.isMerged || count >= len(features) && isLater
		}
	}
}

// features returns those among a dict's values.
func (f *finding) features() (features []*pyeval.Feature) {
	if f.dict == nil {
		return nil
	}
	for _, v := range f.dict.Entries() {
		if feature, ok := v.(*pyeval.Feature); ok {
			features = append(features, feature)
		}
	}
	return features
}

// mayBeSpec reports whether it has features, or is unknown and was made from some.
func (f *finding) mayBeSpec() bool {
	return len(f.features()) > 0 || f.cause != nil && f.cause.mayBeSpec
}
