package pyeval

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/tfarrow/tfarrow/schema/specfile/internal/pysource"
)

// namesParameter cannot be written in Python, and nor can the names of the hooks.
const namesParameter = "$names"

func (e *Evaluator) compile(tokens pysource.Tokens, example string) (Value, error) {
	if err := e.Spend(stepsOfToken * tokens.Count()); err != nil {
		return nil, err
	}
	expr, err := pysource.Expression(tokens)
	if err != nil {
		return nil, err
	}
	g := guard{at: syntax.MakePosition(new(string), tokens[0].Line, 1), example: example}
	function := &syntax.LambdaExpr{Lambda: g.at, Params: []syntax.Expr{g.name(namesParameter)}, Body: g.expr(expr)}
	if g.isTooDeep {
		return nil, errors.New("the expression is nested too deeply")
	}
	return starlark.EvalExprOptions(dialect, e.thread, function, e.hooks)
}

// A guard rewrites an expression so that names, and the operations that need a check,
// go through hooks: a + b is $binary(line, PLUS, a, b). Starlark does the rest.
type guard struct {
	// at is the place of new nodes. It follows the text, since Starlark stores each jump between lines in small steps.
	at        syntax.Position
	locals    map[string]bool // of the comprehensions and lambdas around, which Starlark looks up
	example   string          // of a value that suits a name in the place in hand
	depth     int
	isTooDeep bool
}

func (g *guard) name(name string) syntax.Expr { return &syntax.Ident{NamePos: g.at, Name: name} }

func (g *guard) number(n int) syntax.Expr {
	return &syntax.Literal{Token: syntax.INT, TokenPos: g.at, Value: int64(n)}
}

func (g *guard) text(text string) syntax.Expr {
	return &syntax.Literal{Token: syntax.STRING, TokenPos: g.at, Value: strings.ReplaceAll(text, pysource.Marker, "")}
}

func (g *guard) hook(name string, at syntax.Position, args ...syntax.Expr) syntax.Expr {
	g.at = at
	args = append([]syntax.Expr{g.number(int(at.Line))}, args...)
	return &syntax.CallExpr{Fn: g.name(name), Lparen: at, Args: args, Rparen: at}
}

func (g *guard) each(exprs ...*syntax.Expr) {
	for _, expr := range exprs {
		*expr = g.expr(*expr)
	}
}

// like guards an expression in whose place the example would suit.
func (g *guard) like(example string, expr syntax.Expr) syntax.Expr {
	outer := g.example
	g.example = example
	defer func() { g.example = outer }()
	return g.expr(expr)
}

func (g *guard) expr(expr syntax.Expr) syntax.Expr {
	g.depth++
	defer func() { g.depth-- }()
	g.isTooDeep = g.isTooDeep || g.depth > 2*MaxDepth
	if g.isTooDeep {
		return expr
	}
	if path, at := g.dotted(expr); path != "" {
		g.at = at
		return g.hook("$name", at, g.name(namesParameter), g.text(path), g.text(g.example))
	}
	switch e := expr.(type) {
	case *syntax.ParenExpr:
		g.each(&e.X)
	case *syntax.ListExpr:
		g.items(e.List)
	case *syntax.TupleExpr:
		g.items(e.List)
	case *syntax.DictExpr: // as pairs, since Python lets a key come twice
		return g.hook("$dict", e.Lbrace, &syntax.ListExpr{Lbrack: e.Lbrace, List: g.items(e.List), Rbrack: e.Rbrace})
	case *syntax.DictEntry:
		return &syntax.TupleExpr{List: []syntax.Expr{g.like("'name'", e.Key), g.expr(e.Value)}}
	case *syntax.Comprehension:
		return g.comprehension(e)
	case *syntax.CondExpr:
		e.Cond = g.like("True", e.Cond)
		g.each(&e.True, &e.False)
	case *syntax.UnaryExpr:
		return g.unary(e)
	case *syntax.BinaryExpr:
		return g.binary(e)
	case *syntax.DotExpr:
		return g.hook("$attribute", e.Dot, g.expr(e.X), g.text(e.Name.Name))
	case *syntax.IndexExpr:
		e.X = g.hook("$indexed", e.Lbrack, g.like("{...}", e.X))
		e.Y = g.hook("$key", e.Lbrack, g.like(cmp.Or(g.example, "'name'"), e.Y))
	case *syntax.SliceExpr:
		e.X = g.hook("$copied", e.Lbrack, g.like("[...]", e.X))
		g.each(&e.Lo, &e.Hi, &e.Step)
	case *syntax.CallExpr:
		return g.call(e)
	case *syntax.LambdaExpr:
		g.lambda(e)
	}
	return expr
}

func (g *guard) items(exprs []syntax.Expr) []syntax.Expr {
	for i := range exprs {
		g.each(&exprs[i])
	}
	return exprs
}

// dotted returns the path that an expression such as a.b.c is, unless it starts at a local.
func (g *guard) dotted(expr syntax.Expr) (string, syntax.Position) {
	var names []string
	for dot, ok := expr.(*syntax.DotExpr); ok; dot, ok = expr.(*syntax.DotExpr) {
		names = append(names, dot.Name.Name)
		expr = dot.X
	}
	root, ok := expr.(*syntax.Ident)
	if !ok || g.locals[root.Name] {
		return "", g.at
	}
	names = append(names, root.Name)
	slices.Reverse(names)
	return strings.Join(names, "."), root.NamePos
}

func (g *guard) unary(e *syntax.UnaryExpr) syntax.Expr {
	_, isLiteral := e.X.(*syntax.Literal)
	switch {
	case e.Op == syntax.MINUS && !isLiteral:
		return g.hook("$binary", e.OpPos, g.number(int(syntax.STAR)), g.number(-1), g.hook("$number", e.OpPos, g.expr(e.X)))
	case e.Op == syntax.STAR:
		e.X = g.hook("$elements", e.OpPos, g.like("[...]", e.X))
	case e.Op == syntax.STARSTAR:
		e.X = g.hook("$copied", e.OpPos, g.like("{...}", e.X))
	default:
		g.each(&e.X)
	}
	return e
}

func (g *guard) binary(e *syntax.BinaryExpr) syntax.Expr {
	switch e.Op {
	case syntax.EQ: // a keyword argument, or a default
		g.each(&e.Y)
	case syntax.AND, syntax.OR:
		e.X = g.like(g.exampleBeside(e.Y), e.X)
		g.each(&e.Y)
	case syntax.IN, syntax.NOT_IN:
		return g.hook("$binary", e.OpPos, g.number(int(e.Op)), g.like("'name'", e.X), g.like("[...]", e.Y))
	case syntax.PIPE:
		return g.hook("$binary", e.OpPos, g.number(int(e.Op)), g.like("{...}", e.X), g.like("{...}", e.Y))
	default:
		left, right := g.exampleBeside(e.Y), g.example
		if e.Op == syntax.PLUS { // and not STAR, which takes a list and a number
			right = g.exampleBeside(e.X)
		}
		return g.hook("$binary", e.OpPos, g.number(int(e.Op)), g.like(left, e.X), g.like(right, e.Y))
	}
	return e
}

// exampleBeside returns the example for an operand, which is most likely of the other one's type.
func (g *guard) exampleBeside(other syntax.Expr) string {
	switch other := other.(type) {
	case *syntax.Literal:
		return other.Raw
	case *syntax.ListExpr:
		return "[...]"
	case *syntax.Ident:
		if other.Name == "None" {
			return "..."
		}
	}
	return g.example
}

func (g *guard) call(e *syntax.CallExpr) syntax.Expr {
	if dot, ok := e.Fn.(*syntax.DotExpr); ok && dot.Name.Name == pysource.Power && len(e.Args) == 1 {
		return g.binary(&syntax.BinaryExpr{X: dot.X, OpPos: dot.Dot, Op: syntax.STARSTAR, Y: e.Args[0]})
	}
	path, _ := g.dotted(e.Fn)
	example := "128"
	if slices.Contains(strings.Fields("len list tuple zip enumerate sorted reversed dict.fromkeys"), path) {
		example = "['a', 'b']"
	}
	if name, ok := e.Fn.(*syntax.Ident); ok && (name.Name == pysource.List || name.Name == pysource.Tuple) {
		e.Fn = g.name("$" + strings.TrimPrefix(name.Name, pysource.Marker))
		example = "[...]"
	} else {
		e.Fn = g.like("", e.Fn)
	}
	for i, arg := range e.Args {
		if isDType(path, i, arg) {
			e.Args[i] = g.like("tf.int64", arg)
		} else {
			e.Args[i] = g.like(example, arg)
		}
	}
	e.Args = g.withinArgumentLimit(e.Args)
	// A feature's line is that of its call, and not that of its last argument.
	e.Fn = g.hook("$callee", e.Lparen, e.Fn)
	return e
}

// isDType reports whether an argument of a call is a dtype.
func isDType(callee string, position int, arg syntax.Expr) bool {
	if keyword, ok := arg.(*syntax.BinaryExpr); ok && keyword.Op == syntax.EQ {
		return keyword.X.(*syntax.Ident).Name == "dtype"
	}
	parameters := strings.Fields(featureSignatures[callee[strings.LastIndexByte(callee, '.')+1:]])
	return slices.Index(parameters, "dtype") == position
}

// withinArgumentLimit passes keywords as **{...} if there are more than Starlark takes, as in a long dict(a=..., b=...).
func (g *guard) withinArgumentLimit(args []syntax.Expr) []syntax.Expr {
	const limit = 255
	if len(args) <= limit {
		return args
	}
	keywords := &syntax.DictExpr{Lbrace: g.at, Rbrace: g.at}
	others := slices.DeleteFunc(args, func(arg syntax.Expr) bool {
		keyword, ok := arg.(*syntax.BinaryExpr)
		if ok && keyword.Op == syntax.EQ {
			keywords.List = append(keywords.List, &syntax.DictEntry{Key: g.text(keyword.X.(*syntax.Ident).Name), Colon: keyword.OpPos, Value: keyword.Y})
		}
		return ok && keyword.Op == syntax.EQ
	})
	return append(others, &syntax.UnaryExpr{OpPos: g.at, Op: syntax.STARSTAR, X: keywords})
}

// declare adds a loop's variables or a lambda's parameter to the locals.
func (g *guard) declare(target syntax.Expr) {
	locals := make(map[string]bool)
	maps.Copy(locals, g.locals)
	syntax.Walk(target, func(node syntax.Node) bool {
		if name, ok := node.(*syntax.Ident); ok {
			locals[name.Name] = true
		}
		return true
	})
	g.locals = locals
}

func (g *guard) comprehension(e *syntax.Comprehension) syntax.Expr {
	outer := g.locals
	defer func() { g.locals = outer }()
	g.isTooDeep = g.isTooDeep || len(e.Clauses) > MaxDepth
	for _, clause := range e.Clauses[:min(len(e.Clauses), MaxDepth)] {
		switch c := clause.(type) {
		case *syntax.ForClause:
			c.X = g.hook("$elements", c.In, g.like("['a', 'b']", c.X))
			g.declare(c.Vars)
		case *syntax.IfClause:
			c.Cond = g.like("True", c.Cond)
		}
	}
	g.each(&e.Body)
	if e.Curly {
		e.Curly = false
		return g.hook("$dict", e.Lbrack, e)
	}
	return e
}

func (g *guard) lambda(e *syntax.LambdaExpr) {
	outer := g.locals
	defer func() { g.locals = outer }()
	parameters := new(syntax.TupleExpr)
	for _, parameter := range e.Params {
		if optional, ok := parameter.(*syntax.BinaryExpr); ok {
			g.each(&optional.Y)
			parameter = optional.X
		}
		parameters.List = append(parameters.List, parameter)
	}
	g.declare(parameters)
	g.each(&e.Body)
}
