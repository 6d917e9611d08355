package python

import (
	"slices"
	"strings"

	"go.starlark.net/starlark"
)

// A function of another file may change any dict or list that it is handed. These are known not to.
var (
	// harmlessModules go by the name under which they are imported, or else by the usual one.
	harmlessModules = strings.Fields("tf tensorflow tensorflow_ranking tfr tf_slim slim keras nvidia np numpy math json pprint logging absl warnings copy os itertools tqdm IPython")
	// harmlessBuiltins are Python's own.
	harmlessBuiltins = strings.Fields("print pprint str repr type id hash set frozenset iter next dir round super display hasattr getattr open " +
		"ValueError TypeError KeyError RuntimeError")
	// harmlessAnywhere are known by their last name alone, since loggers and the like come from any module.
	harmlessAnywhere = strings.Fields("debug info warning warn error critical exception add_argument read_csv TFExampleDecoder")
	// harmlessMethods are those of files, strings, dicts, lists and tensors. A module's function of such a name may do anything.
	harmlessMethods = strings.Fields("write format join get index count reshape set_shape padded_batch")
	// inPlaceFunctions are numpy's exceptions.
	inPlaceFunctions = strings.Fields("shuffle put putmask place copyto fill_diagonal")
)

// isHarmless reports whether a function that cannot be seen is known to leave its arguments alone.
func (m *machine) isHarmless(path string, given arguments) bool {
	root, _, isDotted := strings.Cut(path, ".")
	v, _ := m.frame.scope.lookup(root)
	u, isUnknown := v.(*unknown)
	module, _, _ := strings.Cut(m.importedPath(path), ".")
	isNumpy := module == "np" || module == "numpy"
	switch {
	case isNumpy && (slices.Contains(inPlaceFunctions, lastName(path)) || given.at(-1, "out") != nil):
		return false
	case isDotted && slices.Contains(harmlessAnywhere, lastName(path)), v == nil && slices.Contains(harmlessBuiltins, path):
		return true
	case isDotted && slices.Contains(harmlessMethods, lastName(path)) && (!isUnknown || u.identity().importedFrom == ""):
		return true
	}
	return slices.Contains(harmlessModules, module)
}

// importedPath returns what a path is called in the module that its first name comes from, such as tensorflow.io for io.
func (m *machine) importedPath(path string) string {
	root, _, _ := strings.Cut(path, ".")
	v, _ := m.frame.scope.lookup(root)
	if u, ok := v.(*unknown); ok && u.identity().importedFrom != "" {
		return u.identity().importedFrom + path[len(root):]
	}
	return path
}

// invalidateHanded makes unknown the dicts and lists in some arguments, at any depth, since a function that cannot be seen may change them.
func (m *machine) invalidateHanded(callee tokens, given arguments) {
	name, rest := callee.Dotted()
	if name == "" || len(rest) > 0 {
		name = "a function that is not known"
	}
	cause := m.fault("a dict or a list is handed to %.60s, which may change it", name)
	cause.advice = "write what that call changes in its place or, " + lastResort
	values := given.all()
	if given.others != nil {
		values = append(values, given.others)
	}
	m.spoilWithin(cause.from(starlark.Tuple(values)), cause)
}
