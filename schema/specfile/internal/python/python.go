// Package python works out the feature spec in a Python file, without running Python.
//
// The statements are followed one by one, and package pyeval evaluates their expressions.
// A statement that cannot be worked out is passed over, and what it assigns or changes
// becomes [unknown]. So does all that is changed by code that may or may not run. An
// unknown is an error only if the spec depends on it.
package python

import (
	"errors"
	"fmt"
	"strings"

	"go.starlark.net/starlark"

	"github.com/tfarrow/tfarrow/schema"
	"github.com/tfarrow/tfarrow/schema/internal/spectext"
	"github.com/tfarrow/tfarrow/schema/specfile/internal/pyeval"
	"github.com/tfarrow/tfarrow/schema/specfile/internal/pysource"
)

type (
	value     = pyeval.Value
	statement = pysource.Statement
	tokens    = pysource.Tokens
)

// A Reader reads specs from Python.
type Reader struct {
	// File is the file's name, for advice.
	File string
	// Pick, unless empty, chooses among the dicts: by a variable, a function or a line.
	Pick string
	// Warn is told of features that are left out, and of values that may be rounded.
	Warn func(message string)
}

// Script returns the spec in a script or a snippet, not yet validated.
func (r Reader) Script(text []byte) (*schema.Spec, error) {
	return r.read(string(text), func(line int) string { return fmt.Sprintf("line %d", line) })
}

// Notebook returns the spec in the code cells of a Jupyter notebook, not yet validated.
func (r Reader) Notebook(text []byte) (*schema.Spec, error) {
	notebook, err := pysource.ReadNotebook(text)
	if err != nil {
		return nil, err
	}
	return r.read(notebook.Code, notebook.Place)
}

func (r Reader) read(code string, place func(line int) string) (*schema.Spec, error) {
	if strings.Count(code, "Feature(") > spectext.MaxFeatures {
		return nil, spectext.ErrTooManyFeatures
	}
	statements, err := pysource.Parse(code)
	if fault := new(pysource.Error); errors.As(err, &fault) {
		return nil, fmt.Errorf("%s: %w", place(fault.Line), err)
	}
	m := newMachine(r, place)
	m.eval = pyeval.New(m, len(code))
	m.maySuppress = strings.Contains(code, "contextlib") && strings.Contains(code, "suppress") || strings.Contains(code, "suppress(")
	m.module = m.newScope(nil)
	m.module.values["__name__"] = starlark.String("__main__")
	m.frame = &frame{scope: m.module}
	for _, s := range statements {
		m.execute(s) // a return ends nothing here, since the lines may be pasted from a function
	}
	m.runUncalled()
	if err := m.eval.Spend(0); err != nil {
		return nil, m.errorAt(m.line, "%v; %s", err, lastResort)
	}
	return m.chooseSpec()
}

// A machine holds the state of one file's reading.
type machine struct {
	reader Reader
	place  func(line int) string
	eval   *pyeval.Evaluator

	line   int // where the statement in hand starts
	module *scope
	frame  *frame
	doubt  *doubt // the innermost, or nil
	// scopes are those that may still be read.
	scopes []*scope
	calls  int // that have not ended
	called map[function]bool

	found findings
	// sharedFeatures were given a variable before any dict had them.
	sharedFeatures map[*pyeval.Feature]bool

	// loopFloor is the steps that the outermost loop leaves over if it is a training loop, or 0 outside loops.
	loopFloor int
	// lastFailure is that of the latest thing that was passed over, or that may have raised an exception.
	lastFailure *unknown
	// maySuppress says that the file may use contextlib.suppress, under any name.
	maySuppress bool
	// unknownTruth, unless nil, says why the expression in hand may have gone the wrong way.
	unknownTruth *unknown

	// These keep what is worked out from the text alone.
	mentions   map[*statement]*mentions
	lambdas    map[*pysource.Token]bool
	generators map[*pysource.Token]tokens
}

func newMachine(reader Reader, place func(line int) string) *machine {
	return &machine{
		reader:         reader,
		place:          place,
		called:         make(map[function]bool),
		found:          findings{byValue: make(map[value]*finding)},
		sharedFeatures: make(map[*pyeval.Feature]bool),
		mentions:       make(map[*statement]*mentions),
		lambdas:        make(map[*pysource.Token]bool),
		generators:     make(map[*pysource.Token]tokens),
	}
}

func (m *machine) errorAt(line int, format string, args ...any) error {
	return fmt.Errorf("%s: %s", m.place(line), fmt.Sprintf(format, args...))
}

// spend takes some steps, and reports whether the reading goes on.
func (m *machine) spend(steps int) bool { return m.eval.Spend(steps) == nil }
