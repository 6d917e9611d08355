package specfile

import (
	"fmt"
	"math"
	"math/big"
	"strings"

	"go.starlark.net/syntax"

	"github.com/tfarrow/tfarrow/schema"
)

const (
	// maxElements bounds what [0] * n and its like may build in one file.
	maxElements = 1 << 22
	maxDepth    = 200
)

// A Python value is nil, a bool, int64, float64 or string, a schema.Feature,
// a schema.Partition, or one of these.
type (
	// A symbol is the last part of a name that the file does not define, such as tf.int64.
	symbol string
	list   struct {
		items   []any
		weight  int64 // the values in it at any depth, and the lists that hold them
		isArray bool  // numpy's operators differ from a list's
	}
	dict struct {
		line     int32
		keys     []string
		features map[string]schema.Feature
	}
)

func weightOf(value any) int64 {
	if l, ok := value.(list); ok {
		return l.weight
	}
	return 1
}

func (in *interpreter) spend(at syntax.Position, elements float64) error {
	if elements > float64(maxElements-in.spent) {
		return unsupported(at, "the lists pass the limit of %d values (a default of one value fills any shape)", maxElements)
	}
	in.spent += int64(elements)
	return nil
}

var constants = map[string]any{
	"None": nil, "True": true, "False": false,
	"nan": math.NaN(), "NaN": math.NaN(), "inf": math.Inf(1), "Inf": math.Inf(1),
}

func (in *interpreter) eval(expr syntax.Expr) (any, error) {
	if in.depth++; in.depth > maxDepth {
		return nil, unsupported(operatorOf(expr), "the expression is nested too deeply")
	}
	defer func() { in.depth-- }()
	switch e := expr.(type) {
	case *syntax.Literal:
		return literal(e)
	case *syntax.Ident:
		if value, ok := in.names[e.Name]; ok {
			return value, in.spend(e.NamePos, float64(weightOf(value)))
		}
		return named(e.Name), nil
	case *syntax.DotExpr:
		if in.isModulePath(e.X) {
			return named(e.Name.Name), nil
		}
	case *syntax.ParenExpr:
		return in.eval(e.X)
	case *syntax.ListExpr:
		return in.evalList(e.List)
	case *syntax.TupleExpr:
		return in.evalList(e.List)
	case *syntax.DictExpr:
		return in.evalDict(e)
	case *syntax.UnaryExpr:
		return in.evalUnary(e)
	case *syntax.BinaryExpr:
		return in.evalBinary(e)
	case *syntax.CallExpr:
		return in.evalCall(e)
	}
	return nil, unsupported(operatorOf(expr), "this expression is not supported")
}

// operatorOf places an expression without the recursion of syntax.Start, which a long chain would overflow.
func operatorOf(expr syntax.Expr) syntax.Position {
	switch e := expr.(type) {
	case *syntax.BinaryExpr:
		return e.OpPos
	case *syntax.DotExpr:
		return e.Dot
	case *syntax.CallExpr:
		return e.Lparen
	case *syntax.IndexExpr:
		return e.Lbrack
	case *syntax.SliceExpr:
		return e.Lbrack
	case *syntax.CondExpr:
		return e.If
	}
	return syntax.Start(expr)
}

func named(name string) any {
	if value, ok := constants[name]; ok {
		return value
	}
	return symbol(name)
}

// isModulePath reports whether expr is like tf.io, and not a value of the file.
func (in *interpreter) isModulePath(expr syntax.Expr) bool {
	for {
		switch e := expr.(type) {
		case *syntax.DotExpr:
			expr = e.X
		case *syntax.Ident:
			value, defined := in.names[e.Name]
			_, isAlias := value.(symbol)
			return !defined || isAlias
		default:
			return false
		}
	}
}

func literal(e *syntax.Literal) (any, error) {
	if strings.Contains(e.Raw, "\n") { // its indentation is gone
		return nil, unsupported(e.TokenPos, "a string of several lines is not supported")
	}
	if huge, ok := e.Value.(*big.Int); ok {
		return nil, unsupported(e.TokenPos, "%.40s is not an int64", huge.String())
	}
	return e.Value, nil
}

func (in *interpreter) evalList(exprs []syntax.Expr) (any, error) {
	l := list{items: make([]any, len(exprs)), weight: 1}
	for i, expr := range exprs {
		var err error
		if l.items[i], err = in.eval(expr); err != nil {
			return nil, err
		}
		l.weight += weightOf(l.items[i])
	}
	return l, nil
}

func newDict(at syntax.Position) *dict {
	return &dict{line: at.Line, features: make(map[string]schema.Feature)}
}

func (in *interpreter) evalDict(e *syntax.DictExpr) (any, error) {
	d := newDict(e.Lbrace)
	for _, expr := range e.List {
		entry := expr.(*syntax.DictEntry)
		if err := in.setItem(d, entry.Key, entry.Value); err != nil {
			return nil, err
		}
	}
	return d, nil
}

func (in *interpreter) setItem(d *dict, keyExpr, valueExpr syntax.Expr) error {
	key, err := in.eval(keyExpr)
	if err != nil {
		return err
	}
	value, err := in.eval(valueExpr)
	if err != nil {
		return err
	}
	return d.set(operatorOf(keyExpr), key, value)
}

func (d *dict) set(at syntax.Position, key, value any) error {
	name, ok := key.(string)
	if !ok {
		return unsupported(at, "a feature's name must be a string, found %s", describe(key))
	}
	feature, ok := value.(schema.Feature)
	if !ok {
		return unsupported(at, "feature %q: want a FixedLenFeature or its like, found %s", name, describe(value))
	}
	if _, ok := d.features[name]; !ok {
		d.keys = append(d.keys, name)
	}
	d.features[name] = feature
	return nil
}

func describe(value any) string {
	switch v := value.(type) {
	case nil:
		return "None"
	case symbol:
		return fmt.Sprintf("the unknown name %.40s", string(v))
	case string:
		return fmt.Sprintf("%.40q", v)
	case list:
		if v.isArray {
			return "an array"
		}
		return "a list"
	case *dict:
		return "a dict"
	case schema.Feature:
		return "a feature"
	case schema.Partition:
		return "a partition"
	}
	return fmt.Sprint(value)
}
