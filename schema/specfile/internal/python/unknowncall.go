package python

import "slices"

// recordCallers call the function that they are given at once, with one argument, and leave its defaults.
var recordCallers = []string{"map", "map_and_batch", "flat_map", "interleave", "run"}

// tryUnknownCall does what a call may do whose callee is not known.
func (m *machine) tryUnknownCall(callee tokens, given arguments, line int, cause *unknown) {
	name := callee[len(callee)-1].Text
	path, rest := callee.Dotted()
	if len(rest) > 0 {
		path = "(...)." + name
	}
	isParseCall := m.noteParseCall(m.parseFunctionAt(path), line, given)
	m.tryOwnCallees(callee, given, cause)
	if !isParseCall && !m.isHarmless(path, given) {
		m.invalidateHanded(callee, given)
	}
	if last := len(callee) - 1; len(rest) == 0 && last > 0 { // a method, such as config.merge_from_file
		receiver, attributes := m.frame.scope.lookup(path[:len(path)-len(name)-1])
		if u, ok := receiver.(*unknown); ok && len(attributes) == 0 {
			m.forgetAttributes(u, m.fault("the call %.80s(...) may set it", path))
		}
	}
	m.forgetAttributes(given.at(-1, "namespace"), m.fault("%.60s may set it", name))
	switch name {
	case "setattr":
		m.forgetAttributes(given.at(0, ""), m.fault("setattr may set it"))
	case "exec":
		m.forget(m.module, m.fault("exec may set it"))
	}
	for _, argument := range given.all() {
		if f, ok := argument.(*function); ok {
			m.handOver(f, name, cause)
		}
	}
}

// tryOwnCallees calls those of the file's functions and methods that a callee may be, as in HANDLERS[mode](spec).
func (m *machine) tryOwnCallees(callee tokens, given arguments, cause *unknown) {
	given.others = cause // a decorator may add some
	var possible []value
	m.eachSource(m.describe(callee, cause), func(source value) {
		if o, ok := source.(*object); ok && callee.Is(0, "getattr") {
			possible = append(possible, o.methods()...)
		} else if ok {
			possible = append(possible, o.find(callee[len(callee)-1].Text))
		} else {
			possible = append(possible, source)
		}
	})
	for _, v := range possible {
		if f, ok := v.(*function); ok && f.running == 0 && m.mentionsOf(f.statement).changesOuter {
			m.call(f, given)
		}
	}
}

// handOver is for a function that is given to unknown code. Unless that is known to call it at once, it may
// call it now or later; so one that only reads still counts as uncalled, and is tried again with the file's last values.
func (m *machine) handOver(f *function, receiver string, cause *unknown) {
	switch {
	case slices.Contains(recordCallers, receiver):
		m.call(f, arguments{positional: []value{m.fault("it is given by %s", receiver)}})
	case f.running == 0 && m.concernsSpec(f, make(map[*statement]bool)):
		wasCalled := m.wasCalled(f)
		m.call(f, arguments{others: cause})
		m.called[f.unbound()] = wasCalled || f.given != nil || m.mentionsOf(f.statement).changesOuter
	}
}

func (a arguments) all() []value {
	values := slices.Clone(a.positional)
	for _, keyword := range a.keywords {
		values = append(values, keyword[1])
	}
	return values
}
