package infer

import (
	"fmt"
	"slices"

	"github.com/tfarrow/tfarrow/arrowconv/internal/choice"
	"github.com/tfarrow/tfarrow/arrowconv/internal/diagnose"
	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wording"
	"github.com/tfarrow/tfarrow/schema"
)

// columnName returns the column that a key becomes. It has its section as a prefix if the context has the same key.
func (s *Survey) columnName(key record.Key) string {
	_, inContext := s.Tallies[schema.Features][key.Name]
	if !inContext || key.Section == schema.Features {
		return key.Name
	}
	return record.LayoutOf(s.Given).PrefixedColumn(key)
}

// columnNames returns the column of each key, in the order of an inferred spec.
func (s *Survey) columnNames() (names []string) {
	for key := range s.Each {
		names = append(names, s.columnName(key))
	}
	return names
}

func (s *Survey) hasColumn(name string) bool {
	return slices.ContainsFunc(record.Sections[:], func(section schema.Section) bool {
		key := record.Key{Section: section, Name: withoutSectionPrefix(name)}
		return s.Tallies[section][name] != nil || s.Tallies[section][key.Name] != nil && s.columnName(key) == name
	})
}

// Choices are what the user has said of the columns.
type Choices struct {
	Selection choice.Selection
	// Widened are the names or patterns of columns that will be read as float64, so they may have both int64 and float32 values.
	Widened []string
	// IsLimited is set if the survey may have stopped at a limit on rows.
	IsLimited bool
	// Earlier, unless nil, returns the column of earlier files that one is to go together with. Its Feature is nil if there is none.
	Earlier func(column string) schema.Column
}

// allowsKinds reports whether a key may have the several kinds that it has.
func (s *Survey) allowsKinds(choices Choices, key record.Key, t *Tally) bool {
	column := s.columnName(key)
	isWidened := slices.ContainsFunc(choices.Widened, func(pattern string) bool { return choice.Matches(pattern, column) })
	return !choices.Selection.Includes(column, s.hasColumn) || t.hasBothNumbers() && isWidened
}

// scope returns the words for a survey that may not have seen all records, or "".
func (s *Survey) scope(choices Choices) string {
	if !s.Sampled && !choices.IsLimited {
		return ""
	}
	return "inference saw only " + wording.Total(s.Records, "record")
}

// pickedColumns resolves a selection. It returns nil for an empty one.
func (s *Survey) pickedColumns(choices Choices, log *diagnose.Log) ([]string, error) {
	selection := choices.Selection
	if selection.IsEmpty() {
		return nil, nil
	}
	selection.Hints = s.OtherKeys
	scope := s.scope(choices)
	if scope != "" {
		// The column may well be in a later record.
		selection.OnUnknownExclusion = func(err error) { log.Note(fmt.Sprintf("%v (%s)", err, scope)) }
	}
	if choices.Earlier != nil {
		// A key that is always excluded is in no earlier file either, and these records may just lack it.
		selection.OnUnknownExclusion = func(error) {}
	}
	counted := s.columnNames()
	picked, err := selection.Resolve(counted, counted)
	switch {
	case err == nil:
		return picked, nil
	case s.OtherMessages > 0 && s.OtherMessages == s.Records:
		return nil, fmt.Errorf("%w, since the records are some other protobuf message than an Example; --format raw reads them as bytes", err)
	case scope != "":
		return nil, fmt.Errorf("%w (%s; if a later one has the column, read more of them, or give a --spec)", err, scope)
	}
	return nil, err
}

// Narrow drops the tallies of the keys that a selection does not want. An error says that it names a column which no record has.
func (s *Survey) Narrow(selection choice.Selection) error {
	_, err := s.pickedColumns(Choices{Selection: selection}, nil)
	var unwanted []record.Key
	for key := range s.Each {
		// A plain name shows its key in every section, also where the column would have a prefix.
		if !selection.Includes(s.columnName(key), s.hasColumn) && !slices.Contains(selection.Names(), key.Name) {
			unwanted = append(unwanted, key)
		}
	}
	for _, key := range unwanted {
		delete(s.Tallies[key.Section], key.Name)
	}
	return err
}
