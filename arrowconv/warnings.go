package arrowconv

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/tfarrow/tfarrow/schema"
)

// Warnings collects what is no error, but may not be what the user meant: a
// key that no record has, feature lists or ranking items that are left out, and
// names that other tools refuse. The zero value is ready for [WithWarnings].
// Readers of one spec may share it, to be judged as one job.
type Warnings struct {
	mu    sync.Mutex
	plan  *plan
	notes notes
	seen  map[sectionKey]bool
	other map[sectionKey]bool // a sample of the keys that the spec does not read
	given []string
}

const (
	maxOtherKeys = 10_000
	// maxListed keeps a spec for other data from flooding the terminal.
	maxListed = 20
)

// List returns the warnings for the records so far, one line each.
func (w *Warnings) List() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	list := slices.Clone(w.given)
	if w.plan == nil {
		return list
	}
	list = append(list, w.unseenKeys()...)
	if n := w.notes.listsLeftOut; n > 0 {
		list = append(list, fmt.Sprintf("the feature lists of %s are left out: the format is %s, and sequence_example reads them", count(n, "record"), w.plan.format))
	}
	if w.notes.itemsCut > 0 {
		list = append(list, fmt.Sprintf("list_size %d cut %s from %s", w.plan.listSize, count(w.notes.itemsCut, "item"), count(w.notes.listsCut, "record")))
	}
	folded := make(map[string]string)
	for _, field := range w.plan.schema.Fields() {
		if twin, ok := folded[strings.ToLower(field.Name)]; ok {
			list = append(list, fmt.Sprintf("the columns %q and %q differ only by case, which Spark refuses", twin, field.Name))
		}
		folded[strings.ToLower(field.Name)] = field.Name
	}
	return list
}

func count(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func (w *Warnings) unseenKeys() (list []string) {
	if w.notes.records == 0 {
		return nil
	}
	// A key that the spec reads elsewhere may be the one that was meant, too.
	others := slices.AppendSeq(slices.Collect(maps.Keys(w.other)), maps.Keys(w.seen))
	unseen := make(map[sectionKey]bool)
	for _, column := range w.plan.columns {
		if column.Feature == nil {
			continue
		}
		for _, key := range column.Feature.Keys() {
			wanted := sectionKey{stored(w.plan.format, column.Section), key}
			if w.seen[wanted] || unseen[wanted] {
				continue
			}
			if unseen[wanted] = true; len(unseen) > maxListed {
				continue
			}
			text := fmt.Sprintf("the key %q of %s occurs in no record", key, column.Section)
			if hint := suggestKey(wanted, others, anyDistance); hint != "" {
				text += "; " + hint
			}
			list = append(list, text)
		}
	}
	if len(unseen) > maxListed {
		list = append(list, fmt.Sprintf("%d more keys occur in no record", len(unseen)-maxListed))
	}
	return list
}

// update changes w, which may be nil.
func (w *Warnings) update(change func()) {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.seen == nil {
		w.seen, w.other = make(map[sectionKey]bool), make(map[sectionKey]bool)
	}
	change()
}

func (w *Warnings) expect(p *plan) { w.update(func() { w.plan = p }) }

func (w *Warnings) add(text string) { w.update(func() { w.given = append(w.given, text) }) }

func (w *Warnings) addNotes(n notes, seen []sectionKey) {
	w.update(func() {
		w.notes.add(n)
		for _, key := range seen {
			w.seen[key] = true
		}
	})
}

func (w *Warnings) addOtherKeys(keys []sectionKey) {
	w.update(func() {
		for _, key := range keys[:min(len(keys), maxOtherKeys-len(w.other))] {
			w.other[key] = true
		}
	})
}

// The edit distances within which suggestKey names a key.
const (
	maxTypo     = 2
	anyDistance = 1 << 30
)

// suggestKey names the section that has the wanted key, or else the nearest key.
func suggestKey(wanted sectionKey, keys []sectionKey, within int) string {
	if len(keys) == 0 {
		return ""
	}
	slices.SortFunc(keys, func(a, b sectionKey) int { return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.section, b.section)) })
	var nearest sectionKey
	least := within + 1
	for _, key := range keys {
		if key.key == wanted.key {
			return fmt.Sprintf("the data has it in %s", describeSection(key.section))
		}
		if distance := editDistance(wanted.key, key.key); distance < least {
			nearest, least = key, distance
		}
	}
	switch {
	case least > within:
		return ""
	case nearest.section != wanted.section:
		return fmt.Sprintf("the nearest key is %q, in %s", nearest.key, describeSection(nearest.section))
	}
	return fmt.Sprintf("the nearest key is %q", nearest.key)
}

func describeSection(section schema.Section) string {
	if section == schema.Features {
		return "features (the context)"
	}
	return string(section)
}

// editDistance ignores case, and all but the start of very long keys.
func editDistance(a, b string) int {
	const longest = 100
	a, b = strings.ToLower(a[:min(len(a), longest)]), strings.ToLower(b[:min(len(b), longest)])
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
