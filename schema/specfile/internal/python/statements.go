package python

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tfarrow/tfarrow/schema/specfile/internal/pyeval"
)

// exits is the set of ways in which some code may end.
type exits uint8

const (
	goesOn exits = 1 << iota
	breaks
	continues
	returns
)

// block runs statements. Those after one that may leave the block are in doubt.
func (m *machine) block(statements []*statement) exits {
	for i, s := range statements {
		ends := m.execute(s)
		if ends&goesOn == 0 {
			return ends
		}
		if ends != goesOn {
			rest, _ := m.perhaps(m.doubtAfter(ends), m.runner(statements[i+1:]))
			return ends&^goesOn | rest
		}
	}
	return goesOn
}

func (m *machine) runner(statements []*statement) func() exits {
	return func() exits { return m.block(statements) }
}

// doubtAfter returns the doubt for the code after a statement that may have left its block.
func (m *machine) doubtAfter(ends exits) doubt {
	uncertain := doubt{cause: m.frame.undecided}
	if ends&^goesOn == returns && m.frame.function != nil {
		uncertain.exempt = m.frame.scope // whose inner functions exist only if it went on
	}
	return uncertain
}

func (m *machine) execute(s *statement) exits {
	if !m.spend(pyeval.StepsOfOperation) {
		return returns
	}
	m.line = s.Line
	switch s.Keyword {
	case "":
		m.assignOrEvaluate(s.Tokens)
	case "if":
		return m.branch(s, s.Clauses)
	case "for", "while":
		return m.loop(s)
	case "try":
		return m.try(s)
	case "with":
		return m.with(s)
	case "match":
		return m.match(s)
	case "def":
		m.defineFunction(s)
	case "class":
		m.defineClass(s)
	case "return":
		m.returnFrom(s.Tokens)
		return returns
	case "break":
		return breaks
	case "continue":
		return continues
	case "import", "from":
		m.importNames(s)
	case "global", "nonlocal":
		m.declareOuter(s)
	case "del":
		m.deleteTargets(s.Tokens)
	case "assert":
		m.valueOf(s.Tokens, "True")
	case "raise":
		m.lastFailure = m.fault("an exception is raised")
	case "elif", "else", "except", "finally", "case":
		ends, _ := m.perhaps(doubt{cause: m.fault("this %s continues no statement", s.Keyword)}, m.runner(s.Body), m.runner(nil))
		return ends
	}
	return goesOn
}

// branch runs an if, elif or else, and the clauses after it.
func (m *machine) branch(s *statement, later []*statement) exits {
	if s.Keyword == "else" {
		return m.block(s.Body)
	}
	m.line = s.Line
	condition := m.condition(s.Tokens, "True")
	otherwise := func() exits {
		if len(later) == 0 {
			return goesOn
		}
		return m.branch(later[0], later[1:])
	}
	cause, isUnknown := condition.(*unknown)
	switch {
	case !isUnknown && bool(condition.Truth()):
		return m.block(s.Body)
	case !isUnknown || raises(s): // a script that raises uses no spec
		return otherwise()
	case len(later) == 1 && later[0].Keyword == "else" && raises(later[0]):
		return m.block(s.Body)
	}
	ends, _ := m.perhaps(doubt{cause: cause}, m.runner(s.Body), otherwise)
	return ends
}

// raises reports whether a block is simple statements that end in a raise.
func raises(s *statement) bool {
	hasBlock := func(inner *statement) bool { return len(inner.Body) > 0 }
	return len(s.Body) > 0 && s.Body[len(s.Body)-1].Keyword == "raise" && !slices.ContainsFunc(s.Body, hasBlock)
}

// try runs a body as certain up to the first statement that may raise: one with something that is passed over.
func (m *machine) try(s *statement) exits {
	var handlers []func() exits
	var otherwise, finally []*statement
	for _, clause := range s.Clauses {
		switch {
		case clause.Keyword == "else":
			otherwise = clause.Body
		case clause.Keyword == "finally":
			finally = clause.Body
		case !raises(clause):
			handlers = append(handlers, func() exits { return m.with(&statement{Tokens: afterAs(clause.Tokens), Body: clause.Body}) })
		}
	}
	ends := m.tryBody(slices.Concat(s.Body, otherwise), handlers)
	last := m.block(finally)
	if last&goesOn == 0 {
		return last
	}
	return ends | last&^goesOn
}

func (m *machine) tryBody(body []*statement, handlers []func() exits) exits {
	if len(handlers) == 0 {
		return m.block(body)
	}
	for i, s := range body {
		before := m.lastFailure
		ends := m.execute(s)
		if m.lastFailure == before && ends == goesOn {
			continue
		}
		if m.lastFailure == before && ends&goesOn == 0 {
			return ends
		}
		rest := func() exits {
			if ends&goesOn == 0 {
				return ends
			}
			return ends&^goesOn | m.block(body[i+1:])
		}
		cause := &unknown{
			line:   s.Line,
			reason: fmt.Sprintf("this statement may raise an exception (%.200s)", m.lastFailure.reason),
			advice: "take out the try or the with around it",
		}
		ends, _ = m.perhaps(doubt{cause: cause}, append(handlers, rest)...)
		return ends
	}
	return goesOn
}

// afterAs returns "as name" from the end of a header, or nothing.
func afterAs(header tokens) tokens {
	if at := header.Index("as"); at >= 0 {
		return header[at:]
	}
	return nil
}

func (m *machine) with(s *statement) exits {
	items := s.Tokens
	if len(items) == 1 && items.Is(0, "(") {
		items = items[0].Inner
	}
	for _, item := range items.Split(",") {
		manager, target, _ := item.Cut("as")
		if len(manager) > 0 {
			m.valueOf(manager, "128")
		}
		m.assign(target, m.fault("it is set by as"))
	}
	if m.maySuppress && s.Keyword == "with" { // it may then be a try whose handler does nothing
		return m.tryBody(s.Body, []func() exits{m.runner(nil)})
	}
	return m.block(s.Body)
}

// match takes any of its cases, or none.
func (m *machine) match(s *statement) exits {
	cause := m.fault("match is not supported").from(m.valueOf(s.Tokens, "128"))
	alternatives := []func() exits{m.runner(nil)}
	for _, option := range s.Body {
		alternatives = append(alternatives, func() exits {
			pattern, _, _ := option.Tokens.Cut("if")
			for name := range pattern.Names {
				if m.eval.Library(name) == nil {
					m.bind(m.frame.scope.variable(name), cause)
				}
			}
			return m.block(option.Body)
		})
	}
	ends, _ := m.perhaps(doubt{cause: cause}, alternatives...)
	return ends
}

func (m *machine) importNames(s *statement) {
	m.lastFailure = m.fault("an import may fail")
	items := s.Tokens
	prefix := ""
	if s.Keyword == "from" {
		var module tokens
		module, items, _ = items.Cut("import")
		prefix, _ = module.Dotted()
		prefix += "."
	}
	if items.Is(0, "*") {
		m.forgetAllNames(m.fault("import * may set it"))
		return
	}
	if items.Is(0, "(") {
		items = items[0].Inner
	}
	for _, item := range items.Split(",") {
		path, alias := item.Dotted()
		name, _, _ := strings.Cut(path, ".")
		module := &unknown{line: m.line, reason: "it is imported", isModule: true, importedFrom: prefix + name, parseFunction: m.parseFunctionAt(path)}
		var imported value = module
		if len(alias) == 2 {
			name = alias[1].Text
			module.importedFrom = prefix + path
			if known := m.eval.Library(path); known != nil && s.Keyword == "from" {
				imported = known
			}
		}
		m.bind(m.frame.scope.variable(name), imported)
	}
}

// forgetAllNames is [machine.forget] for the current scope, with its functions and classes, and the attributes of its unknowns.
func (m *machine) forgetAllNames(cause *unknown) {
	s := m.frame.scope
	for _, name := range sortedNames(s) {
		old := s.values[name]
		if u, isUnknown := old.(*unknown); isUnknown {
			m.forgetAttributes(u, cause)
		} else if name != "__name__" {
			m.setVariable(variable{s, name}, cause.from(old))
		}
	}
}

// declareOuter is global or nonlocal.
func (m *machine) declareOuter(s *statement) {
	for name := range s.Tokens.Names {
		owner := m.module
		for outer := m.frame.scope.parent; outer != nil && s.Keyword == "nonlocal"; outer = outer.parent {
			if outer.values[name] != nil {
				owner = outer
				break
			}
		}
		m.frame.scope.owners[name] = owner
	}
}
