package specfile

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.starlark.net/syntax"

	"github.com/tfarrow/tfarrow/schema"
	"github.com/tfarrow/tfarrow/schema/internal/spectext"
)

// Starlark's grammar is the part of Python that specs use, except for imports and indentation.
var (
	indentation = regexp.MustCompile(`(?m)^[ \t]+`)
	importLine  = regexp.MustCompile(`(?m)^(?:from[ \t]+[\w.]+[ \t]+)?import\b(?:[ \t]*\([^)]*\)|(?:\\\r?\n|[^\n;])*)`)
)

func parsePython(text []byte) (spec *schema.Spec, err error) {
	if bytes.Count(text, []byte("Feature(")) > spectext.MaxFeatures {
		return nil, spectext.ErrTooManyFeatures
	}
	text = importLine.ReplaceAllFunc(indentation.ReplaceAll(text, nil), func(lines []byte) []byte {
		return append([]byte("pass"), bytes.Repeat([]byte("\n"), bytes.Count(lines, []byte("\n")))...)
	})
	file, err := new(syntax.FileOptions).Parse("", text, 0)
	if failure := new(syntax.Error); errors.As(err, failure) {
		lines := bytes.SplitN(text, []byte("\n"), int(failure.Pos.Line)+1)
		if line := lines[min(max(int(failure.Pos.Line), 1), len(lines))-1]; bytes.Contains(line, []byte("...")) {
			return nil, fmt.Errorf("line %d: numpy cut an array short with ...; call np.set_printoptions(threshold=sys.maxsize) before print(spec)", failure.Pos.Line)
		}
		return nil, unsupported(failure.Pos, "%s", failure.Msg)
	} else if err != nil {
		return nil, err
	}
	in := interpreter{names: make(map[string]any)}
	for _, statement := range file.Stmts {
		if err := in.statement(statement); err != nil {
			return nil, err
		}
	}
	return in.spec()
}

func unsupported(at syntax.Position, format string, args ...any) error {
	return fmt.Errorf("line %d: %s; a spec file is parsed, never run, so paste the output of print(spec) instead", at.Line, fmt.Sprintf(format, args...))
}

// An interpreter works out constants. It knows a fixed list of functions, and calls none.
type interpreter struct {
	names map[string]any
	dicts []namedDict // at the top level, in order
	depth int
	spent int64 // of maxElements
}

type namedDict struct {
	name string // empty for a bare one
	*dict
}

func (in *interpreter) statement(statement syntax.Stmt) error {
	var at syntax.Position
	switch s := statement.(type) {
	case *syntax.LoadStmt:
		at = s.Load
	case *syntax.DefStmt:
		at = s.Def
	case *syntax.ForStmt:
		at = s.For
	case *syntax.WhileStmt:
		at = s.While
	case *syntax.IfStmt:
		at = s.If
	case *syntax.BranchStmt:
		if at = s.TokenPos; s.Token == syntax.PASS {
			return nil
		}
	case *syntax.ReturnStmt:
		if at = s.Return; s.Result != nil {
			return in.assign("", s.Result)
		}
	case *syntax.ExprStmt:
		if _, isDocstring := s.X.(*syntax.Literal); isDocstring || calls(s.X, "print") {
			return nil
		}
		return in.assign("", s.X)
	case *syntax.AssignStmt:
		at = s.OpPos
		if name, ok := s.LHS.(*syntax.Ident); ok && s.Op == syntax.EQ {
			return in.assign(name.Name, s.RHS)
		}
		if item, ok := s.LHS.(*syntax.IndexExpr); ok && s.Op == syntax.EQ {
			return in.assignItem(item, s.RHS)
		}
	}
	return unsupported(at, "this statement is not supported")
}

func (in *interpreter) assign(name string, expr syntax.Expr) error {
	value, err := in.eval(expr)
	if err != nil {
		return err
	}
	d, isDict := value.(*dict)
	if name == "" && !isDict {
		return unsupported(operatorOf(expr), "want a dict of features")
	}
	if name != "" {
		in.names[name] = value
	} else if slices.ContainsFunc(in.dicts, func(named namedDict) bool { return named.dict == d }) {
		return nil
	}
	in.dicts = slices.DeleteFunc(in.dicts, func(old namedDict) bool { return name != "" && old.name == name || old.dict == d })
	if isDict {
		in.dicts = append(in.dicts, namedDict{name, d})
	}
	return nil
}

func (in *interpreter) assignItem(item *syntax.IndexExpr, expr syntax.Expr) error {
	target, err := in.eval(item.X)
	if err != nil {
		return err
	}
	d, ok := target.(*dict)
	if !ok {
		return unsupported(item.Lbrack, "only an item of a dict can be assigned")
	}
	return in.setItem(d, item.Y, expr)
}

// spec tells the dicts apart by the names of TensorFlow's arguments.
func (in *interpreter) spec() (*schema.Spec, error) {
	spec := new(schema.Spec)
	if len(in.dicts) == 0 {
		return nil, errors.New("there is no dict of features")
	}
	for _, d := range in.dicts {
		section := &spec.Features
		switch strings.ToLower(d.name) {
		case "context_features", "context_feature_spec":
		case "sequence_features":
			section, spec.Format = &spec.FeatureLists, schema.SequenceExample
		case "example_feature_spec":
			section = &spec.ExampleFeatures
		default:
			if len(in.dicts) > 1 {
				return nil, fmt.Errorf("line %d: there are several dicts; name them context_features and sequence_features, or context_feature_spec and example_feature_spec", d.line)
			}
		}
		for _, key := range d.keys {
			*section = append(*section, renamed(d.features[key], key))
		}
	}
	return spec, nil
}
