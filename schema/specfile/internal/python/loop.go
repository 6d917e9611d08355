package python

import (
	"go.starlark.net/starlark"
)

// trainingShare is the part of the steps left that a loop gets, if it does things that are passed over.
// After that its other rounds are in doubt, so that a long training loop is no reason to refuse a script.
const trainingShare = 8

// A rounds function starts a loop's next round. It returns True if there is one, False at the end, or an unknown.
type rounds func() value

// loop runs a for or a while.
func (m *machine) loop(s *statement) exits {
	if m.loopFloor == 0 {
		m.loopFloor = m.eval.StepsLeft() - m.eval.StepsLeft()/trainingShare
		defer func() { m.loopFloor = 0 }()
	}
	next, inDoubt := m.roundsOf(s)
	for m.spend(1) {
		failureBefore := m.lastFailure
		m.line = s.Line
		hasRound := next()
		if cause, ok := hasRound.(*unknown); ok {
			return m.roundsInDoubt(s, inDoubt, cause)
		}
		if !hasRound.Truth() {
			return m.loopElse(s)
		}
		switch ends := m.block(s.Body); {
		case ends&(goesOn|continues) == 0 && ends&breaks == 0:
			return returns
		case ends&(goesOn|continues) == 0:
			return ends&returns | goesOn
		case ends&(breaks|returns) != 0:
			return ends&returns | m.roundsInDoubt(s, inDoubt, m.frame.undecided)
		case m.lastFailure != failureBefore && m.eval.StepsLeft() < m.loopFloor:
			return m.roundsInDoubt(s, inDoubt, &unknown{line: s.Line, reason: "this loop is too long to follow"})
		}
	}
	return returns
}

// roundsOf returns how a round starts, and how one starts whose place in the loop is not known.
func (m *machine) roundsOf(s *statement) (next rounds, inDoubt func(cause *unknown)) {
	if s.Keyword == "while" {
		next = func() value { return m.condition(s.Tokens, "False") }
		return next, func(*unknown) { next() }
	}
	target, source, _ := s.Tokens.Cut("in")
	iterable := m.valueOf(source, "['a', 'b']")
	inDoubt = func(cause *unknown) { m.assign(target, cause.from(partsOf(iterable)...)) }
	elements, failure := m.elementsOf(iterable)
	position := 0
	return func() value {
		if failure != nil {
			return failure
		}
		if position >= elements.Len() {
			return starlark.False
		}
		m.assign(target, elements.Index(position))
		position++
		return starlark.True
	}, inDoubt
}

func (m *machine) elementsOf(v value) (starlark.Indexable, *unknown) {
	if u, ok := v.(*unknown); ok {
		return nil, u
	}
	elements, err := m.eval.Elements(v)
	if err != nil {
		return nil, m.fault("%v", err)
	}
	return elements, nil
}

// roundsInDoubt stands for any number of rounds: it runs one after another, until one makes nothing more unknown.
func (m *machine) roundsInDoubt(s *statement, start func(cause *unknown), cause *unknown) exits {
	ends := goesOn
	for hasLost := true; hasLost && m.spend(1); {
		var round exits
		round, hasLost = m.perhaps(doubt{cause: cause}, func() exits {
			m.line = s.Line
			start(cause)
			return m.block(s.Body)
		})
		ends |= round & returns
	}
	last, _ := m.perhaps(doubt{cause: cause}, func() exits { return m.loopElse(s) })
	m.frame.undecided = cause
	return ends | last
}

func (m *machine) loopElse(s *statement) exits {
	if len(s.Clauses) == 0 {
		return goesOn
	}
	return m.block(s.Clauses[0].Body)
}
