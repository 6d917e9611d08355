package python

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/tfarrow/tfarrow/schema/specfile/internal/pyeval"
)

const lastResort = "as a last resort, pass the dict itself from Python, as in tfarrow.convert(inputs, output, spec=features)"

// An unknown stands in a variable for a value that could not be worked out.
// Reading the variable fails, with an unknown as the error.
type unknown struct {
	pyeval.Opaque
	line   int
	reason string
	// advice says what to do. If there is none yet, it is to set the variable that holds the unknown.
	advice string
	// example is a value to end the advice with, for a variable that it says to set.
	example string
	// isCopy says that it was only passed on, so that the place where it is used knows a better example.
	isCopy bool

	// isModule says that it is imported, so that its attributes may be TensorFlow's or numpy's.
	isModule bool
	// importedFrom is its full path, such as tensorflow.io, if an import statement has set it.
	importedFrom string
	isParameter  bool
	fallback     string // a parameter's default, which is the best example
	// sources are the containers, objects and other unknowns that it may be, or be part of. To change it is to change them.
	sources []value
	// mayBeSpec says that it was made from features, and makesFeatures that its own expression has some.
	mayBeSpec     bool
	makesFeatures bool
	// parseFunction is the name of the one that it is or may be, or empty.
	parseFunction string
	// original, unless nil, is the unknown that this one is another name for. That has the attributes, or nil.
	original   *unknown
	attributes *scope
	// items are its values, if it is a tuple of which some are known.
	items starlark.Tuple
}

func (u *unknown) Error() string { return u.reason }

func (u *unknown) identity() *unknown { return cmp.Or(u.original, u) }

func undefined(name string) *unknown {
	return &unknown{reason: "the file does not define " + name, isModule: true}
}

// firstUnknown returns the first of some values that is one, or nil.
func firstUnknown(values ...value) *unknown {
	for _, v := range values {
		if u, ok := v.(*unknown); ok {
			return u
		}
	}
	return nil
}

// known returns a value to an expression, which an unknown ends.
func known(v value) (value, error) {
	if u, ok := v.(*unknown); ok {
		return nil, u
	}
	return v, nil
}

func (m *machine) fault(format string, args ...any) *unknown {
	return &unknown{line: m.line, reason: fmt.Sprintf(format, args...)}
}

// unknownOf returns the unknown for an expression's error.
func (m *machine) unknownOf(err error) *unknown {
	if cause := new(unknown); errors.As(err, &cause) {
		return cause.usedLike("")
	}
	if evaluation := new(starlark.EvalError); errors.As(err, &evaluation) && evaluation.Unwrap() != nil {
		err = evaluation.Unwrap()
	}
	u := &unknown{line: m.eval.Line, reason: fmt.Sprintf("%.300s", err)}
	if errors.As(err, new(pyeval.FeatureError)) {
		u.advice = noAdvice
	}
	return u
}

// noAdvice is that of an unknown whose reason says it all.
const noAdvice = " "

// from returns an unknown with the same cause as u, which may be any of some values.
func (u *unknown) from(values ...value) *unknown {
	made := &unknown{line: u.line, reason: u.reason, advice: u.advice, example: u.example}
	for _, v := range values {
		isSource := isContainer(v)
		switch v := v.(type) {
		case *unknown:
			made.mayBeSpec = made.mayBeSpec || v.mayBeSpec
			isSource = len(v.sources) > 0 || v.identity().attributes != nil
		case *pyeval.Feature:
			made.mayBeSpec = true
		case starlark.Tuple, *object, *function:
			isSource = true
		}
		if isSource {
			made.sources = append(made.sources, v)
		}
	}
	return made
}

// usedLike returns u's cause, for a place that an example suits. An empty one says nothing.
func (u *unknown) usedLike(example string) *unknown {
	cause := u.from()
	cause.isCopy = u.isCopy
	if u.isCopy && u.example != "" {
		cause.example = cmp.Or(example, u.example)
	}
	return cause
}

// eachSource visits all that an unknown may be or hold. Of other unknowns, it visits those with attributes.
func (m *machine) eachSource(u *unknown, visit func(value)) {
	seen := map[value]bool{u: true}
	pending := slices.Clone(u.sources)
	take := func(v value) {
		var attributes *scope
		switch v := v.(type) {
		case *object:
			attributes = v.attributes
		case *unknown:
			attributes = v.identity().attributes
		default:
			visit(v)
			return
		}
		if seen[v] {
			return
		}
		seen[v] = true
		if other, ok := v.(*unknown); ok {
			pending = append(pending, other.sources...)
		}
		if attributes != nil {
			for _, name := range sortedNames(attributes) {
				pending = append(pending, attributes.values[name])
			}
			visit(v)
		}
	}
	for len(pending) > 0 && m.spend(pyeval.StepsOfOperation) {
		next := pending[0]
		pending = pending[1:]
		_ = m.eval.Walk(next, take) // after an error, what was reached still counts
	}
}

// readUnknown returns the error for reading a path, of which u is all but some attributes.
// The example is empty for a function that is called.
func (m *machine) readUnknown(path string, u *unknown, attributes []string, example string) *unknown {
	line := m.eval.Line
	last := len(attributes) - 1
	isCall := example == ""
	switch {
	case u.mayBeSpec, len(u.sources) > 0 && !u.isParameter, u.advice != "" && last < 0 && !isCall:
		return u.usedLike(example) // the first cause is the one to mend
	case isCall && last >= 0 && slices.Contains([]string{"items", "keys", "values"}, attributes[last]):
		return m.readUnknown(strings.TrimSuffix(path, "."+attributes[last]), u, attributes[:last], "{...}")
	case isCall:
		return &unknown{line: line, reason: fmt.Sprintf("the call %.80s(...) is not followed", path)}
	}
	why := u.reason
	if u.example != "" { // which has a reason in brackets of its own
		why, _, _ = strings.Cut(why, " (")
	}
	if u.line != 0 {
		why = m.place(u.line) + ": " + why
	}
	return &unknown{
		line:    line,
		reason:  fmt.Sprintf("%.80s is not known (%.400s)", path, why),
		advice:  fmt.Sprintf("set it just before %s, as in `%.80s = ", m.place(m.line), path),
		example: cmp.Or(u.fallback, example),
		isCopy:  u.fallback == "",
	}
}

// explain words the error for a spec that depends on an unknown.
func (m *machine) explain(u *unknown) error {
	if u.advice == noAdvice {
		return m.errorAt(u.line, "%s", u.reason)
	}
	advice := cmp.Or(u.advice, "write its value in its place or, "+lastResort)
	if u.example != "" {
		advice += fmt.Sprintf("%.40s`", u.example)
	}
	return m.errorAt(u.line, "the spec cannot be worked out, since %s; %s", u.reason, advice)
}
