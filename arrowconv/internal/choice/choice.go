// Package choice picks columns by the names and patterns of --columns and --exclude.
package choice

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tfarrow/tfarrow/arrowconv/internal/cause"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wording"
	"github.com/tfarrow/tfarrow/schema"
)

// addedColumns come after the picking.
var addedColumns = []string{"_file", "_record", "_index"}

// ErrOnlyFolders is the error for a selection that wants some of its Folders, and no other column.
var ErrOnlyFolders = cause.Errorf(schema.ErrInvalid, "only the columns of key=value folders are picked, and this needs one of the records too")

var errNoneLeft = cause.Errorf(schema.ErrInvalid, "--exclude leaves no column, and a table needs one")

// A Selection says which columns are wanted, and in which order. The zero value wants all.
//
// In an entry, * stands for any run of characters, unless a column has that very name.
type Selection struct {
	Columns, Exclude []string
	// IsLiteral takes every entry as a name.
	IsLiteral bool
	// Folders are the keys of the inputs' key=value folders. An entry may stand for one, as for a column.
	Folders []string
	// Unreadable are features that the spec has left out. An entry of Exclude may stand for one.
	Unreadable []string
	// Hints are further names for a message to suggest. They cannot be picked.
	Hints []string
	// OnUnknownExclusion, unless nil, is told of an entry of Exclude that stands for no column, which is then no error.
	OnUnknownExclusion func(error)
}

// Literal returns the selection of just these columns.
func Literal(names []string) Selection {
	return Selection{Columns: slices.Clone(names), IsLiteral: true}
}

// IsEmpty reports whether nothing was chosen.
func (s Selection) IsEmpty() bool { return len(s.Columns)+len(s.Exclude) == 0 }

// Names returns the columns if the selection is only a list of them. Otherwise
// it returns nil, since what is wanted then depends on all the columns that there are.
func (s Selection) Names() []string {
	if len(s.Exclude) > 0 || slices.ContainsFunc(s.Columns, s.mayBePattern) {
		return nil
	}
	return s.Columns
}

func (s Selection) mayBePattern(entry string) bool {
	return !s.IsLiteral && strings.Contains(entry, "*")
}

// Includes reports whether a column is wanted. exists says whether there is a column of some name.
func (s Selection) Includes(column string, exists func(name string) bool) bool {
	standsForIt := func(entry string) bool {
		return entry == column || s.mayBePattern(entry) && Matches(entry, column) && !exists(entry)
	}
	isPicked := len(s.Columns) == 0 || slices.ContainsFunc(s.Columns, standsForIt)
	return isPicked && !slices.ContainsFunc(s.Exclude, standsForIt)
}

// MayIncludeFeature reports whether a column could be wanted that has a feature's name, or a name below it such as "feature/part".
func (s Selection) MayIncludeFeature(feature string) bool {
	below := feature + "/"
	mayPick := func(entry string) bool {
		start, _, isPattern := strings.Cut(entry, "*")
		return entry == feature || strings.HasPrefix(start, below) || isPattern && strings.HasPrefix(below, start)
	}
	isPicked := len(s.Columns) == 0 || slices.ContainsFunc(s.Columns, mayPick)
	return isPicked && !slices.ContainsFunc(s.Exclude, func(entry string) bool { return coversFeature(entry, feature) })
}

// coversFeature reports whether an entry stands for a feature, or for all that is below it.
func coversFeature(entry, feature string) bool {
	return Matches(entry, feature) || strings.HasSuffix(entry, "*") && Matches(entry, feature+"/")
}

// Resolve returns the wanted columns, in order, of all that there are. byDefault are those that
// are wanted without Columns. An entry that stands for no column is an error, as it is most likely a typo.
// The Folders are not among the columns that it returns.
func (s Selection) Resolve(all, byDefault []string) ([]string, error) {
	isOwn := setOf(all)
	folders := slices.DeleteFunc(slices.Clone(s.Folders), func(key string) bool { return isOwn[key] })
	all = slices.Concat(all, folders)
	exists := setOf(all)
	picked := slices.Concat(byDefault, folders)
	if len(s.Columns) > 0 {
		var err error
		picked, err = s.resolveColumns(all, exists)
		if err != nil {
			return nil, err
		}
	}
	for _, entry := range s.Exclude {
		excluded := setOf(s.expand(entry, all, exists))
		isUnreadable := slices.ContainsFunc(s.Unreadable, func(feature string) bool { return coversFeature(entry, feature) })
		if len(excluded) == 0 && !isUnreadable {
			err := s.unknownError("--exclude", entry, all)
			if s.OnUnknownExclusion == nil {
				return nil, err
			}
			s.OnUnknownExclusion(err)
		}
		picked = slices.DeleteFunc(picked, func(name string) bool { return excluded[name] })
	}
	if len(picked) == 0 {
		return nil, errNoneLeft
	}
	picked = slices.DeleteFunc(picked, func(name string) bool { return !isOwn[name] })
	if len(picked) == 0 {
		return nil, ErrOnlyFolders
	}
	return picked, nil
}

// Place returns the index of the entry of Columns that gives a wanted column its place.
func (s Selection) Place(column string) int {
	if at := slices.Index(s.Columns, column); at >= 0 {
		return at
	}
	if at := slices.IndexFunc(s.Columns, func(entry string) bool { return s.mayBePattern(entry) && Matches(entry, column) }); at >= 0 {
		return at
	}
	return slices.IndexFunc(s.Columns, func(path string) bool { return strings.HasPrefix(path, column+".") })
}

// resolveColumns gives a column that is named the place of its name, so that "*,label" puts that one last.
// Any other has the place of the first pattern that it matches.
func (s Selection) resolveColumns(all []string, exists map[string]bool) (picked []string, err error) {
	isNamed := setOf(s.Columns)
	isPlaced := make(map[string]bool)
	for _, entry := range s.Columns {
		found := s.expand(entry, all, exists)
		switch {
		case len(found) == 0:
			return nil, s.unknownError("--columns", entry, all)
		case isPlaced[entry]:
			return nil, cause.Errorf(schema.ErrInvalid, "--columns: the column %q is given twice", entry)
		}
		for _, name := range found {
			if name == entry || !isNamed[name] && !isPlaced[name] {
				isPlaced[name] = true
				picked = append(picked, name)
			}
		}
	}
	return picked, nil
}

// expand returns the columns that an entry stands for.
func (s Selection) expand(entry string, all []string, exists map[string]bool) []string {
	switch {
	case exists[entry]:
		return []string{entry}
	case s.mayBePattern(entry):
		return slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !Matches(entry, name) })
	}
	return nil
}

func (s Selection) unknownError(flag, entry string, all []string) error {
	known := slices.Concat(all, s.Hints)
	text := NoSuchColumn(entry, known)
	switch {
	case s.mayBePattern(entry):
		text = NoMatch(entry, known)
	case slices.Contains(addedColumns, entry):
		text = fmt.Sprintf("%q cannot be picked or left out; it comes with --source-columns or --explode", entry)
	case !s.IsLiteral && slices.ContainsFunc(known, func(name string) bool { return strings.HasPrefix(name, entry+"/") }):
		text = fmt.Sprintf("there is no column %q; did you mean %q?", entry, entry+"/*")
	}
	return cause.Errorf(schema.ErrInvalid, "%s: %s", flag, text)
}

// NoSuchColumn says that a name is not among all the columns, and what may have been meant.
func NoSuchColumn(name string, all []string) string {
	return fmt.Sprintf("there is no column %q%s", name, cmp.Or(wording.DidYouMean(name, all), describeColumns(all)))
}

// NoMatch says that a pattern stands for none of all the columns.
func NoMatch(pattern string, all []string) string {
	return fmt.Sprintf("no column matches %q%s", pattern, describeColumns(all))
}

// describeColumns ends a message with the first few columns.
func describeColumns(all []string) string {
	const mostShown = 8
	if len(all) == 0 {
		return ""
	}
	var shown []string
	for _, name := range all[:min(len(all), mostShown)] {
		shown = append(shown, fmt.Sprintf("%.60q", name))
	}
	if len(all) > mostShown {
		shown = append(shown, "and more")
	}
	return "; the columns are " + strings.Join(shown, ", ")
}

// Matches reports whether a name fits a pattern. It is unlike path.Match in that * also takes slashes, and no other character has a meaning.
func Matches(pattern, name string) bool {
	parts := strings.Split(pattern, "*")
	if len(parts) == 1 {
		return pattern == name
	}
	rest, ok := strings.CutPrefix(name, parts[0])
	for _, middle := range parts[1 : len(parts)-1] {
		if !ok {
			return false
		}
		_, rest, ok = strings.Cut(rest, middle)
	}
	return ok && strings.HasSuffix(rest, parts[len(parts)-1])
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
