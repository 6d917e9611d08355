package python

import (
	"cmp"
	"slices"

	"go.starlark.net/starlark"

	"github.com/tfarrow/tfarrow/schema/specfile/internal/pysource"
)

// arguments are those of a call. Any of them may be an unknown.
type arguments struct {
	positional []value
	keywords   []starlark.Tuple // of a name and a value
	// others, unless nil, says why the call may have more, as in f(**options).
	others *unknown
	// isMadeUp says that the file has no such call.
	isMadeUp bool
}

// and returns the arguments of a partial, which may be nil, with those of its call. The later of two keywords comes first.
func (a *arguments) and(later arguments) arguments {
	if a == nil {
		return later
	}
	later.positional = slices.Concat(a.positional, later.positional)
	later.keywords = slices.Concat(later.keywords, a.keywords)
	later.others = cmp.Or(a.others, later.others)
	return later
}

// valueOf returns an expression's value, or an unknown. The example is a value that would suit a name in it, for advice.
func (m *machine) valueOf(expr tokens, example string) value {
	if last := len(expr) - 1; last > 0 && expr.Is(last, "(") {
		if callee := m.ownCallee(expr[:last]); callee != nil {
			return m.callOwn(callee, m.argumentsOf(expr[last]))
		}
		if path, rest := expr.Dotted(); len(rest) == 1 && lastName(path) == "partial" && m.isForeign(path) {
			return m.partial(m.argumentsOf(expr[last]))
		}
	}
	if m.hidesEffects(expr) {
		return m.passOver(expr, m.fault("this lambda is not followed"))
	}
	if name := m.shadowedInClass(expr); name != "" {
		return m.passOver(expr, m.fault("a comprehension in a class body is not followed if both the class and the code around it set %.60s", name))
	}
	start := m.found.mark()
	v, err := m.evaluate(expr, example)
	if err == nil {
		return v
	}
	failure := m.unknownOf(err)
	m.found.dropSince(start) // what is still of use is made again
	return m.passOver(expr, failure)
}

// evaluate fails if the expression has taken an object for true that Python may not. Starlark gives an object no way to fail there itself.
func (m *machine) evaluate(expr tokens, example string) (value, error) {
	outer := m.unknownTruth
	defer func() { m.unknownTruth = outer }()
	m.unknownTruth = nil
	v, err := m.eval.Evaluate(expr, m.frame.scope, example)
	if err == nil && m.unknownTruth != nil {
		return nil, m.unknownTruth
	}
	return v, err
}

// condition is valueOf for an expression whose truth decides what runs.
func (m *machine) condition(expr tokens, example string) value {
	v := m.valueOf(expr, example)
	if o, ok := v.(*object); ok && o.hasOwnTruth() {
		return o.unknownTruth()
	}
	return v
}

// partial is that of functools.
func (m *machine) partial(given arguments) value {
	callee := given.at(0, "")
	if callee != nil {
		given.positional = given.positional[1:]
	}
	if f, ok := callee.(*function); ok {
		all := f.given.and(given)
		return &function{definition: f.definition, self: f.self, given: &all}
	}
	if u, ok := callee.(*unknown); ok && !m.noteParseCall(u.parseFunction, m.line, given) {
		m.invalidateHanded(nil, given)
	}
	m.lastFailure = m.fault("partial is supported only for the file's functions").from(callee)
	return m.lastFailure
}

// hidesEffects reports whether an expression has a lambda that parses records or changes something. Unknown code may call it.
func (m *machine) hidesEffects(expr tokens) bool {
	if len(expr) == 0 {
		return false
	}
	hides, isKnown := m.lambdas[&expr[0]]
	if !isKnown {
		hides = hasLambdaWithEffects(expr)
		m.lambdas[&expr[0]] = hides
	}
	return hides
}

func hasLambdaWithEffects(expr tokens) bool {
	for i, token := range expr {
		if token.Text == "lambda" {
			return hasMutator(expr[i:]) || hasParseFunction(expr[i:])
		}
		if hasLambdaWithEffects(token.Inner) {
			return true
		}
	}
	return false
}

// ownCallee returns the function or the class of the file's that some tokens name, or nil.
// Such a call is followed even if some arguments are unknown, since it may not need them.
func (m *machine) ownCallee(callee tokens) value {
	var v value
	var attributes []string
	if path, rest := callee.Dotted(); len(rest) == 0 {
		v, attributes = m.frame.scope.lookup(path)
	} else if path == "super" && len(rest) == 3 {
		v = m.superAttribute(rest[2].Text)
	}
	_, isObject := v.(*object)
	if f, ok := v.(*function); len(attributes) == 0 && (isObject || ok && !f.isProperty()) {
		return v
	}
	return nil
}

func (m *machine) callOwn(callee value, given arguments) value {
	if class, ok := callee.(*object); ok {
		return m.instantiate(class, given)
	}
	return m.call(callee.(*function), given)
}

// argumentsOf evaluates each argument of a call by itself.
func (m *machine) argumentsOf(call pysource.Token) (given arguments) {
	parts := call.Inner.Split(",")
	if call.Inner.Index("for") >= 0 { // a generator, which is a list to us
		parts = []tokens{m.asList(call)}
	}
	for _, part := range parts {
		switch {
		case part.Is(0, "*") || part.Is(0, "**"):
			m.spread(&given, part[0].Text, m.valueOf(part[1:], "{...}"))
		case part.Is(1, "="):
			given.keywords = append(given.keywords, starlark.Tuple{starlark.String(part[0].Text), m.argument(part[2:])})
		case given.others != nil: // its position is not known
			given.others = given.others.from(given.others, m.argument(part))
		default:
			given.positional = append(given.positional, m.argument(part))
		}
	}
	return given
}

// asList returns the list comprehension for a generator. It is the same tokens each time, since compiled code is kept by them.
func (m *machine) asList(generator pysource.Token) tokens {
	key := &generator.Inner[0]
	if m.generators[key] == nil {
		generator.Text = "["
		m.generators[key] = tokens{generator}
	}
	return m.generators[key]
}

func (m *machine) argument(expr tokens) value {
	if expr.Is(0, "lambda") {
		passedOver := m.passOver(expr, m.fault("this lambda may or may not be called"))
		if m.hidesEffects(expr) {
			return passedOver
		}
	}
	v := m.valueOf(expr, "128")
	if u, ok := v.(*unknown); ok && u.makesFeatures {
		m.keep(u)
	}
	return v
}

// spread adds *v or **v to some arguments.
func (m *machine) spread(given *arguments, stars string, v value) {
	elements, failure := m.elementsOf(v)
	dict, isDict := v.(*starlark.Dict)
	switch {
	case failure != nil:
		given.others = failure.from(v)
	case stars == "**" && isDict:
		m.Merges(dict)
		given.keywords = append(given.keywords, dict.Items()...)
	default:
		for i := range elements.Len() {
			given.positional = append(given.positional, elements.Index(i))
		}
	}
}

// at returns the argument at a position or of a name, or nil. A position of -1 is none.
func (a arguments) at(position int, name string) value {
	if position >= 0 && position < len(a.positional) {
		return a.positional[position]
	}
	for _, keyword := range a.keywords {
		if keyword[0] == starlark.String(name) {
			return keyword[1]
		}
	}
	return nil
}
