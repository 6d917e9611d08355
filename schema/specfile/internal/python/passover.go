package python

import (
	"cmp"
	"slices"

	"go.starlark.net/starlark"

	"github.com/tfarrow/tfarrow/schema/specfile/internal/pyeval"
	"github.com/tfarrow/tfarrow/schema/specfile/internal/pysource"
)

const stepsOfFailure = 64

// passOver returns the unknown for an expression that failed. It still looks at each call
// in it, since one may be the parse call, lead to it, or change a dict.
func (m *machine) passOver(expr tokens, failure *unknown) *unknown {
	m.spend(stepsOfFailure)
	result := m.describe(expr, failure)
	scope := m.frame.scope
	own := make(map[string]bool)
	ownVariables(expr, own)
	if len(own) > 0 {
		m.frame.scope = m.newScope(scope)
		m.frame.scope.isOfExpression = true
		hidden := failure.from(result)
		hidden.mayBeSpec = false
		hidden.isParameter = true
		for name := range own {
			m.frame.scope.values[name] = hidden
		}
	}
	if parts := expr.Split(","); len(parts) > 1 && len(own) == 0 {
		m.passOverTuple(parts, result)
	} else if !isPath(expr) {
		m.inDoubt(doubt{cause: failure, isPassedOver: true}, func() { m.tryCalls(expr, failure) })
	}
	if len(own) > 0 {
		m.closeScope(m.frame.scope)
	}
	m.frame.scope = scope
	m.lastFailure = result
	return result
}

func isPath(expr tokens) bool {
	_, rest := expr.Dotted()
	return len(rest) == 0
}

// passOverTuple keeps the values of "a, b" that are known, for an assignment that takes it apart again.
func (m *machine) passOverTuple(parts []tokens, tuple *unknown) {
	tuple.mayBeSpec = false
	m.inDoubt(doubt{cause: tuple}, func() {
		for _, part := range parts {
			tuple.items = append(tuple.items, m.argument(part))
		}
	})
	// An item that holds anything may have been changed since, and one from a call may differ from the first try.
	for i, item := range tuple.items {
		if isContainer(item) || slices.ContainsFunc(parts[i], isCall) {
			tuple.items[i] = firstUnknown(item, tuple).from(item)
		}
	}
}

func isCall(token pysource.Token) bool {
	return token.Text == "(" || slices.ContainsFunc(token.Inner, isCall)
}

// describe returns the unknown for a failed expression, with what its text shows of its value.
func (m *machine) describe(expr tokens, failure *unknown) *unknown {
	path, rest := expr.Dotted()
	first, attributes := m.frame.scope.lookup(path)
	named, isUnknown := first.(*unknown)
	if path != "" && rest.Is(0, "(") && expr.PrimaryEnd(0) == len(expr) && m.isForeign(path) && path != "getattr" && !hasMutator(expr[:len(expr)-len(rest)]) {
		return failure.from() // nothing shows what another file's function returns
	}
	var sources []value
	var mayBeSpec, makesFeatures bool
	var parseFunction string
	m.eachUse(expr, func(u use) {
		if !u.isCalled {
			parseFunction = cmp.Or(parseFunction, m.parseFunctionAt(u.path))
		}
		makesFeatures = makesFeatures || u.isCalled && pyeval.IsFeatureClass(lastName(u.path))
		mayBeSpec = mayBeSpec || m.mayHoldFeatures(u.value)
		if _, isFunction := u.value.(*function); isFunction && u.isCalled {
			return
		}
		if u.takesParts {
			sources = append(sources, partsOf(u.value)...)
			m.spend(starlark.Len(u.value))
		} else {
			sources = append(sources, u.value)
		}
	})
	result := failure.from(sources...)
	result.mayBeSpec = mayBeSpec || makesFeatures
	result.makesFeatures = makesFeatures
	result.parseFunction = parseFunction
	if len(rest) == 0 { // another name for the same thing, as in io = tf.io
		result.isModule = first == nil || isUnknown && named.isModule
		result.isCopy = failure.isCopy
		result.isParameter = isUnknown && named.isParameter
	}
	if len(rest) == 0 && len(attributes) == 0 && isUnknown {
		result.original = named.identity()
		result.sources = named.sources
	}
	return result
}

// isForeign reports whether a path names something of another file's, which the evaluator does not know.
func (m *machine) isForeign(path string) bool {
	v, _ := m.frame.scope.lookup(path)
	u, isUnknown := v.(*unknown)
	return (v == nil || isUnknown && !u.mayBeSpec && len(u.sources) == 0) && m.eval.Library(path) == nil
}

// tryCalls goes through the calls in an expression, at any depth.
func (m *machine) tryCalls(expr tokens, cause *unknown) {
	start := 0 // of the value that the token in hand belongs to, with its attributes, calls and subscripts
	for i := 0; i < len(expr) && m.spend(1); i++ {
		token := expr[i]
		continues := expr.Is(i, ".") || expr.Is(i-1, ".") || token.Kind == pysource.Group && expr.EndsOperand(i-1)
		if !continues {
			start = i
		}
		switch {
		case expr.Is(i-1, ".") && slices.Contains(pyeval.Mutators, token.Text):
			m.tryChange(expr[start:i-1], expr[i+1:min(i+2, len(expr))], cause)
		case expr.Is(i+1, ":="):
			m.setPath([]string{token.Text}, m.fault(":= is not supported"))
		case token.Text == "(" && continues && (!expr.Is(i-2, ".") || !hasMutator(expr[i-1:i]) || m.ownCallee(expr[start:i]) != nil):
			m.tryCall(expr[start:i], token, cause)
		default:
			m.tryCalls(token.Inner, cause)
		}
	}
}

// tryChange is for a method such as update, with the brackets after it.
func (m *machine) tryChange(receiver, call tokens, cause *unknown) {
	container := m.valueOf(receiver, "{}")
	if _, isOwn := container.(*object); isOwn { // whose method is followed as a call
		return
	}
	added := m.describe(call, cause)
	if _, isClass := container.(*starlark.Builtin); isClass { // as in dict.update(spec, more)
		container = added
	}
	if foreign, ok := container.(*unknown); ok && len(foreign.sources) == 0 { // a module or an object of another file's, as in schema.update(spec)
		m.invalidateHanded(nil, arguments{others: added})
	}
	m.loseTrackOf(receiver, container, cause, added.mayBeSpec)
}

func (m *machine) tryCall(callee tokens, call pysource.Token, cause *unknown) {
	name := callee[len(callee)-1].Text
	if own := m.ownCallee(callee); own != nil {
		m.callOwn(own, m.argumentsOf(call))
		return
	}
	if path, rest := callee.Dotted(); len(rest) == 0 && m.eval.Library(path) != nil {
		if pyeval.IsFeatureClass(name) {
			m.found.passedOverLines = append(m.found.passedOverLines, int(call.Line))
		}
		m.tryCalls(call.Inner, cause)
		return
	}
	m.tryUnknownCall(callee, m.argumentsOf(call), int(call.Line), cause)
}
