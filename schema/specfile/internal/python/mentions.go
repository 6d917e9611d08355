package python

import (
	"slices"

	"go.starlark.net/starlark"

	"github.com/tfarrow/tfarrow/schema/specfile/internal/pyeval"
	"github.com/tfarrow/tfarrow/schema/specfile/internal/pysource"
)

// mentions is what the text of a function or a class shows, without running it.
type mentions struct {
	names map[string]bool
	// hasClosures says that its variables may be read after it has returned.
	hasClosures bool
	// changesOuter says that it may set or change what is not its own.
	changesOuter  bool
	makesFeatures bool
}

func (m *machine) mentionsOf(s *statement) *mentions {
	if known := m.mentions[s]; known != nil {
		return known
	}
	found := &mentions{names: make(map[string]bool)}
	for name := range s.Tokens.Names { // such as a class's bases
		found.names[name] = true
	}
	locals := make(map[string]bool)
	for inner := range s.Inner {
		m.spend(1)
		found.names[inner.Keyword] = true
		for name := range inner.Tokens.Names {
			found.names[name] = true
			found.makesFeatures = found.makesFeatures || pyeval.IsFeatureClass(name)
		}
		if inner.Keyword != "" || len(inner.Tokens) < 2 {
			continue
		}
		root := inner.Tokens[0].Text
		locals[root] = locals[root] || inner.Tokens.Is(1, "=")
		isChange := inner.Tokens.Index("=") > 0 || hasMutator(inner.Tokens)
		found.changesOuter = found.changesOuter || isChange && !locals[root]
	}
	found.changesOuter = found.changesOuter || found.names["global"] || found.names["nonlocal"]
	found.hasClosures = found.names["def"] || found.names["class"] || found.names["lambda"]
	m.mentions[s] = found
	return found
}

func hasMutator(expr tokens) bool {
	for name := range expr.Names {
		if slices.Contains(pyeval.Mutators, name) {
			return true
		}
	}
	return false
}

// A use is a place where an expression names something.
type use struct {
	path  string
	value value // that of the longest start of the path, or nil
	// takesParts says that the expression takes what the value holds, as in x[i], x.values(), *x or a loop over x.
	takesParts bool
	isCalled   bool
}

// eachUse visits the uses in an expression, at any depth.
func (m *machine) eachUse(expr tokens, visit func(use)) {
	for i := 0; i < len(expr) && m.spend(1); i++ {
		if !expr.Is(i-1, "len") { // whose result holds nothing of its argument
			m.eachUse(expr[i].Inner, visit)
		}
		if expr[i].Kind != pysource.Name || expr.Is(i-1, ".") || expr.Is(i+1, "=") {
			continue
		}
		path, rest := expr[i:].Dotted()
		m.spend(pyeval.StepsOfOperation)
		v, attributes := m.frame.scope.lookup(path)
		takesParts := len(attributes) > 0 || rest.Is(0, "[") || expr.Is(i-1, "in") || expr.Is(i-1, "*") || expr.Is(i-1, "**")
		visit(use{path: path, value: v, takesParts: takesParts, isCalled: rest.Is(0, "(")})
	}
}

// partsOf returns what a value holds directly. An unknown may be a part of itself.
func partsOf(v value) []value {
	switch v := v.(type) {
	case *starlark.Dict:
		return slices.Concat(v.Items()...)
	case *starlark.List, starlark.Tuple:
		return slices.Collect(starlark.Elements(v.(starlark.Iterable)))
	case *unknown:
		return []value{v}
	}
	return nil
}

// mayHoldFeatures reports whether v has features in it, or may have, or is a function that makes some.
func (m *machine) mayHoldFeatures(v value) (found bool) {
	_ = m.eval.Walk(v, func(part value) { // after an error, what was reached still counts
		switch part := part.(type) {
		case *pyeval.Feature:
			found = true
		case *unknown:
			found = found || part.mayBeSpec
		case *function:
			found = found || m.mentionsOf(part.statement).makesFeatures
		}
	})
	return found
}

// ownVariables adds those of an expression's comprehensions and lambdas to a set.
func ownVariables(expr tokens, names map[string]bool) {
	inTargets, inParameters := false, false
	for i, token := range expr {
		isParameter := inParameters && slices.Contains([]string{"lambda", ",", "*", "**"}, expr[i-1].Text)
		switch {
		case token.Text == "for" || token.Text == "in":
			inTargets = token.Text == "for"
		case token.Text == "lambda" || token.Text == ":":
			inParameters = token.Text == "lambda"
		case inTargets || isParameter:
			for name := range expr[i : i+1].Names {
				names[name] = true
			}
		default:
			ownVariables(token.Inner, names)
		}
	}
}
