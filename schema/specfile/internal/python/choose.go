package python

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tfarrow/tfarrow/schema"
	"github.com/tfarrow/tfarrow/schema/specfile/internal/pyeval"
)

const mostListed = 10 // candidates or lines in a message

// chooseSpec returns the spec of the parse call; else that of the dicts with TensorFlow's
// names; else that of the one dict that was not merged into another.
func (m *machine) chooseSpec() (*schema.Spec, error) {
	m.noteMovedEntries()
	calls := slices.DeleteFunc(slices.Clone(m.found.calls), func(c *candidate) bool { return !m.isPicked(c.line, c.names) })
	dicts := slices.DeleteFunc(slices.Clone(m.found.dicts), func(f *finding) bool { return !m.isPicked(f.line, f.names) })
	candidates := calls
	if len(candidates) == 0 {
		candidates = withTensorFlowNames(dicts)
	}
	if len(candidates) == 0 {
		candidates = single(dicts, func(f *finding) bool { return !f.isMerged && !f.isReplaced })
	}
	if len(candidates) == 0 && m.reader.Pick != "" {
		candidates = single(dicts, func(*finding) bool { return true })
	}
	different := distinct(candidates)
	if _, ordinal := m.pickedLine(); ordinal > 0 && ordinal <= len(different) {
		different = different[ordinal-1 : ordinal]
		candidates = different
	}
	isKnown := func(c *candidate) bool { return c.cause == nil }
	switch {
	case len(different) == 0:
		return nil, m.explainAbsence()
	case !slices.ContainsFunc(different, isKnown):
		return nil, m.explain(different[0].cause)
	case len(different) > 1:
		return nil, m.errorAt(different[0].line, "there are several dicts of features: %s", m.list(different))
	}
	m.warn(candidates)
	return different[0].spec(), nil
}

func (m *machine) isPicked(line int, names []string) bool {
	pick := m.reader.Pick
	pickedLine, _ := m.pickedLine()
	return pick == "" || pickedLine == line || slices.Contains(names, lastName(pick))
}

// pickedLine reads a pick such as 12, or 12_2 for the second spec that line 12 gives. What it lacks is 0.
func (m *machine) pickedLine() (line, ordinal int) {
	first, second, _ := strings.Cut(m.reader.Pick, "_")
	line, _ = strconv.Atoi(first)
	if line > 0 {
		ordinal, _ = strconv.Atoi(second)
	}
	return line, ordinal
}

// single returns a candidate for each dict that may be a spec by itself.
func single(dicts []*finding, isWanted func(*finding) bool) (candidates []*candidate) {
	for _, found := range dicts {
		if isWanted(found) && found.mayBeSpec() {
			candidates = append(candidates, found.candidate(context))
		}
	}
	return candidates
}

// withTensorFlowNames returns the one spec that such dicts make together, or else the different dicts that have one name.
func withTensorFlowNames(dicts []*finding) []*candidate {
	var names []string
	byName := make(map[string][]*candidate)
	hasFeatures := false
	for _, found := range dicts {
		for _, holder := range found.holders {
			name := strings.ToLower(lastName(holder.name))
			if of := sectionOfName(name); of != noSection {
				names = append(names, name)
				byName[name] = append(byName[name], found.candidate(of))
				hasFeatures = hasFeatures || found.mayBeSpec()
			}
		}
	}
	if !hasFeatures {
		return nil
	}
	whole := new(candidate)
	for _, name := range names {
		parts := distinct(byName[name])
		delete(byName, name)
		if len(parts) > 1 {
			return parts
		}
		for _, part := range parts {
			whole.line = cmp.Or(whole.line, part.line)
			whole.format = cmp.Or(whole.format, part.format)
			whole.cause = cmp.Or(whole.cause, part.cause)
			whole.entries = append(whole.entries, part.entries...)
		}
	}
	return []*candidate{whole}
}

// list words some candidates, and how to pick one: by a name that no other has, or else by its line.
func (m *machine) list(candidates []*candidate) string {
	owners := make(map[string]int)
	onLine := make(map[int][]*candidate)
	for _, c := range candidates {
		onLine[c.line] = append(onLine[c.line], c)
		for _, name := range slices.Compact(slices.Sorted(slices.Values(c.names))) {
			owners[name]++
		}
	}
	var texts, picks []string
	for _, c := range candidates[:min(len(candidates), mostListed)] {
		pick, place := strconv.Itoa(c.line), m.place(c.line)
		if rivals := onLine[c.line]; len(rivals) > 1 {
			pick += fmt.Sprint("_", 1+slices.Index(rivals, c))
			place += c.ending()
		}
		for _, name := range c.names {
			if owners[name] == 1 {
				pick = name
			}
		}
		text := fmt.Sprintf("%.80s (%s)", pick, place)
		if c.cause != nil {
			text += fmt.Sprintf(", which cannot be worked out, since %.200s", c.cause.reason)
		}
		texts = append(texts, text)
		picks = append(picks, pick)
	}
	if len(candidates) > mostListed {
		texts = append(texts, fmt.Sprintf("and %d more", len(candidates)-mostListed))
	}
	return fmt.Sprintf("%s; pick one, as in --spec %s:%.80s", strings.Join(texts, "; "), m.reader.File, picks[0])
}

func (m *machine) explainAbsence() error {
	isWritten := func(f *finding) bool { return !f.isMerged || len(f.holders) > 0 } // and no step on the way to another
	all := distinct(append(m.found.calls, single(m.found.dicts, isWritten)...))
	if pick := m.reader.Pick; pick != "" {
		if u, ok := m.module.values[pick].(*unknown); ok {
			return m.explain(u)
		}
		if len(all) > 0 {
			return fmt.Errorf("no dict of features goes by %.80q; there are: %s", pick, m.list(all))
		}
	}
	for _, found := range m.found.dicts {
		if found.dict != nil && hasTypeNames(found.dict) {
			return m.errorAt(found.line, typeNamesAdvice)
		}
	}
	if len(m.found.features) > 0 {
		return m.errorAt(m.found.features[0].Line, "this feature is in no dict; write one, as in {'name': FixedLenFeature([], tf.int64)}")
	}
	return errors.New("there is no dict of features such as FixedLenFeature; give the file that has it, or leave out --spec to infer one")
}

// warn tells of the features that are not in the spec, and of defaults that may be rounded. The candidates all say the same.
func (m *machine) warn(chosen []*candidate) {
	usedLines := make(map[int]bool)
	rounded := make(map[int]bool)
	inDict := make(map[*pyeval.Feature]bool)
	for _, c := range chosen {
		for _, e := range c.entries {
			usedLines[e.feature.Line] = true
			inDict[e.feature] = true
			if e.feature.MayBeRounded {
				rounded[e.feature.Line] = true
			}
		}
	}
	for _, found := range m.found.dicts {
		for _, feature := range found.features() {
			inDict[feature] = true
		}
	}
	leftOut := make(map[int]bool)
	isUnused := func(line int) bool { return !usedLines[line] && m.reader.Pick == "" }
	for _, feature := range m.found.features {
		if !inDict[feature] || isUnused(feature.Line) {
			leftOut[feature.Line] = true
		}
	}
	for _, line := range m.found.passedOverLines {
		if isUnused(line) {
			leftOut[line] = true
		}
	}
	m.warnAt(leftOut, "a feature is left out, since it is not in the dict that is the spec")
	m.warnAt(rounded, "numpy may have rounded the floats of a default as it printed them; "+
		"call np.set_printoptions(floatmode='unique') before print(spec)")
}

func (m *machine) warnAt(lines map[int]bool, message string) {
	var places []string
	for _, line := range slices.Sorted(maps.Keys(lines))[:min(len(lines), mostListed)] {
		places = append(places, m.place(line))
	}
	if len(lines) > mostListed {
		places = append(places, fmt.Sprintf("and %d more", len(lines)-mostListed))
	}
	if len(places) > 0 {
		m.reader.Warn(strings.Join(places, "; ") + ": " + message)
	}
}
