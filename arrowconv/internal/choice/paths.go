package choice

import (
	"slices"
	"strings"

	"github.com/tfarrow/tfarrow/arrowconv/internal/cause"
	"github.com/tfarrow/tfarrow/schema"
)

// maxPaths bounds the fields of a message that a pattern is tried on. Structs count as well as leaves.
const maxPaths = 4 * schema.MaxFeatures

// IsWithin reports whether a path is that of a field, or leads into it.
func IsWithin(path, field string) bool {
	rest, ok := strings.CutPrefix(path, field)
	return ok && (rest == "" || rest[0] == '.')
}

// A tree has the paths of a message's fields, as far as a selection needs them.
type tree struct {
	all []string
	// parentOf is "" for a column.
	parentOf   map[string]string
	childrenOf map[string][]string
	isMap      map[string]bool
}

// newTree goes only into the fields that an entry leads into, unless there is a pattern.
func (s Selection) newTree(spec *schema.Spec) (*tree, error) {
	entries := slices.Concat(s.Columns, s.Exclude, spec.Columns)
	needsAll := slices.ContainsFunc(entries, func(entry string) bool { return entry != "*" && s.mayBePattern(entry) })
	t := &tree{parentOf: make(map[string]string), childrenOf: make(map[string][]string), isMap: make(map[string]bool)}
	isOnTheWay := make(map[string]bool)
	for _, entry := range entries {
		for end := strings.LastIndexByte(entry, '.'); end >= 0; end = strings.LastIndexByte(entry[:end], '.') {
			isOnTheWay[entry[:end]] = true
		}
	}
	spec.WalkFields(func(path string, field schema.MessageField) bool {
		parent := strings.TrimSuffix(strings.TrimSuffix(path, field.Name), ".")
		t.all = append(t.all, path)
		t.parentOf[path] = parent
		t.childrenOf[parent] = append(t.childrenOf[parent], path)
		t.isMap[path] = field.Label == schema.Map
		return len(t.all) <= maxPaths && (needsAll || isOnTheWay[path])
	})
	if len(t.all) > maxPaths {
		return nil, cause.Errorf(schema.ErrInvalid, "the message has too many fields to try a pattern on them all; give --columns and --exclude whole paths")
	}
	return t, nil
}

// isBelowAny reports whether a path lies inside one of some fields.
func (t *tree) isBelowAny(path string, fields map[string]bool) bool {
	for path = t.parentOf[path]; path != "" && !fields[path]; {
		path = t.parentOf[path]
	}
	return path != ""
}

// ResolvePaths is [Selection.Resolve] for a Protobuf spec, whose entries may be paths. It returns the spec's new Columns.
func (s Selection) ResolvePaths(spec *schema.Spec) ([]string, error) {
	t, err := s.newTree(spec)
	if err != nil {
		return nil, err
	}
	byDefault := spec.Columns
	if len(byDefault) == 0 {
		byDefault = t.childrenOf[""]
	}
	picked, err := s.Resolve(t.all, byDefault)
	if err != nil {
		return nil, err
	}
	isExcluded, holdsExcluded := make(map[string]bool), make(map[string]bool)
	exists := setOf(t.all)
	for _, entry := range s.Exclude {
		for _, path := range s.expand(entry, t.all, exists) {
			isExcluded[path] = true
			for holder := t.parentOf[path]; holder != ""; holder = t.parentOf[holder] {
				holdsExcluded[holder] = true
			}
		}
	}
	// A map has no keys without values, so its key alone stands for all of it.
	for i, path := range picked {
		if t.isKey(path) && !t.hasMoreOfMap(picked, path) {
			picked[i] = t.parentOf[path]
		}
	}
	isPicked := setOf(picked)
	var paths []string
	for _, path := range picked {
		if !t.isBelowAny(path, isPicked) && !t.isBelowAny(path, isExcluded) {
			paths = t.appendRest(paths, path, isExcluded, holdsExcluded)
		}
	}
	for _, key := range t.all {
		if !t.isKey(key) {
			continue
		}
		if hasValue := t.hasMoreOfMap(paths, key); hasValue && isExcluded[key] || !hasValue && slices.Contains(paths, key) {
			return nil, cause.Errorf(schema.ErrInvalid, "--exclude: the map %q needs both its key and its value; leave it out as a whole", t.parentOf[key])
		}
	}
	if len(paths) == 0 {
		return nil, errNoneLeft
	}
	return paths, nil
}

func (t *tree) isKey(path string) bool {
	return t.isMap[t.parentOf[path]] && strings.HasSuffix(path, ".key")
}

// hasMoreOfMap reports whether some paths have more of a map than that key.
func (t *tree) hasMoreOfMap(paths []string, key string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return path != key && IsWithin(path, t.parentOf[key]) })
}

// appendRest appends the paths of all that lies in a field and is not excluded.
func (t *tree) appendRest(paths []string, field string, isExcluded, holdsExcluded map[string]bool) []string {
	switch {
	case isExcluded[field]:
		return paths
	case !holdsExcluded[field]:
		return append(paths, field)
	}
	for _, child := range t.childrenOf[field] {
		paths = t.appendRest(paths, child, isExcluded, holdsExcluded)
	}
	return paths
}
