package python

import (
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/tfarrow/tfarrow/schema/specfile/internal/pyeval"
	"github.com/tfarrow/tfarrow/schema/specfile/internal/pysource"
)

// An object is a class that the file defines, or an instance of one.
type object struct {
	pyeval.Opaque
	name       string // of the class
	attributes *scope
	// inherited are the classes in which an attribute is looked for next, in order.
	inherited []*object

	body           *statement // of a class; nil in an instance
	instances      []*object
	methodsDefined []*function
	hasOtherBases  bool // than the file's
	// isExtended says that the file makes an instance of a subclass.
	isExtended bool
}

func (m *machine) defineClass(s *statement) {
	if len(s.Tokens) == 0 {
		return
	}
	class := &object{name: s.Tokens[0].Text, body: s, attributes: m.newScope(m.frame.scope)}
	for _, base := range s.Tokens[len(s.Tokens)-1].Inner.Split(",") {
		if parent, ok := m.valueOf(base, "128").(*object); ok {
			class.inherit(parent)
		} else if !base.Is(0, "object") {
			class.hasOtherBases = true
		}
	}
	outer := m.frame
	m.frame = &frame{scope: class.attributes, function: outer.function, class: class}
	m.block(s.Body)
	for _, inner := range m.frame.defined {
		if method, ok := inner.(*function); ok {
			class.methodsDefined = append(class.methodsDefined, method)
		} else {
			outer.defined = append(outer.defined, inner)
		}
	}
	m.frame = outer
	if (class.hasOtherBases || len(s.Decorators) > 0) && !s.IsDecorated("dataclass") {
		m.hideFields(class)
	}
	m.frame.defined = append(m.frame.defined, class)
	m.bind(m.frame.scope.variable(class.name), class)
}

// inherit adds a base. A class that two bases share comes after both, as in Python.
func (o *object) inherit(base *object) {
	added := slices.Concat([]*object{base}, base.inherited)
	o.hasOtherBases = o.hasOtherBases || base.hasOtherBases
	o.attributes.machine.spend(len(added) * (len(o.inherited) + 1))
	o.inherited = slices.DeleteFunc(o.inherited, func(class *object) bool { return slices.Contains(added, class) })
	o.inherited = append(o.inherited, added...)
}

// hideFields makes unknown what only looks like a constant: the field of a NamedTuple
// or its like, which a constructor may set, and the member of an enumeration.
func (m *machine) hideFields(class *object) {
	isEnum := false
	for name := range class.body.Tokens.Names {
		isEnum = isEnum || strings.HasSuffix(name, "Enum")
	}
	for _, s := range class.body.Body {
		if s.Keyword != "" || !isEnum && !s.Tokens.Is(1, ":") {
			continue
		}
		field := variable{class.attributes, s.Tokens[0].Text}
		if !m.mayHoldFeatures(field.scope.values[field.name]) {
			m.bind(field, &unknown{line: s.Line, reason: "it is a field of " + class.name})
		}
	}
}

// shadowedInClass is for an expression with a comprehension or a lambda, right in a class body. Python's do not see the class's
// names, and ours do. It returns a name for which that makes a difference, or "".
func (m *machine) shadowedInClass(expr tokens) string {
	class := m.frame.scope
	if m.frame.class == nil || class != m.frame.class.attributes {
		return ""
	}
	hasInnerScope := false
	for name := range expr.Names {
		hasInnerScope = hasInnerScope || name == "for" || name == "lambda"
	}
	if !hasInnerScope {
		return ""
	}
	for _, name := range sortedNames(class) {
		if outer, _ := class.parent.lookup(name); outer != nil && mayName(expr, name) {
			return name
		}
	}
	return ""
}

// mayName reports whether an expression has a name, perhaps in an f-string.
func mayName(expr tokens, name string) bool {
	return slices.ContainsFunc(expr, func(token pysource.Token) bool {
		_, fields, _ := strings.Cut(token.Text, "{")
		return token.Text == name || strings.Contains(fields, name) || mayName(token.Inner, name)
	})
}

// hasOwnTruth reports whether the object is an instance that may be false.
func (o *object) hasOwnTruth() bool {
	return o.body == nil && (o.hasOtherBases || o.findIn(o.inherited, "__bool__") != nil || o.findIn(o.inherited, "__len__") != nil)
}

func (o *object) unknownTruth() *unknown {
	return o.attributes.machine.fault("whether an instance of %.60s is true may depend on __bool__ or __len__, which are not followed", o.name)
}

// Truth is for Starlark. See [machine.evaluate].
func (o *object) Truth() starlark.Bool {
	if o.hasOwnTruth() {
		o.attributes.machine.unknownTruth = o.unknownTruth()
	}
	return true
}

// Name is for Starlark.
func (o *object) Name() string { return o.name }

// CallInternal is a call from within an expression.
func (o *object) CallInternal(_ *starlark.Thread, args starlark.Tuple, keywords []starlark.Tuple) (value, error) {
	return known(o.attributes.machine.instantiate(o, arguments{positional: args, keywords: keywords}))
}

func (m *machine) instantiate(class *object, given arguments) value {
	if class.body == nil {
		return m.fault("calling an instance of %.60s is not supported", class.name)
	}
	instance := &object{name: class.name, attributes: m.newScope(nil)}
	instance.inherit(class)
	class.instances = append(class.instances, instance)
	for _, base := range class.inherited {
		base.isExtended = base.isExtended || !given.isMadeUp
	}
	if initializer, ok := instance.find("__init__").(*function); ok {
		m.call(initializer, given)
		return instance
	}
	if class.body.IsDecorated("dataclass") {
		m.setFields(instance, given)
	} else if len(given.positional)+len(given.keywords) > 0 {
		m.forgetAttributes(instance, m.fault("the arguments of %.60s may set it", class.name))
	}
	if initializer, ok := instance.find("__post_init__").(*function); ok {
		m.call(initializer, arguments{})
	}
	return instance
}

// setFields is the constructor of a dataclass, whose parameters are the annotated names of it and its bases.
func (m *machine) setFields(instance *object, given arguments) {
	constructor := &definition{statement: instance.inherited[0].body, name: instance.name}
	for _, class := range slices.Backward(instance.inherited) {
		m.spend(len(class.body.Body) * (1 + len(constructor.parameters)))
		for _, s := range class.body.Body {
			if s.Keyword != "" || !s.Tokens.Is(1, ":") || s.Tokens.Index("ClassVar") >= 0 || !class.body.IsDecorated("dataclass") {
				continue
			}
			name := s.Tokens[0].Text
			if !slices.ContainsFunc(constructor.parameters, func(p parameter) bool { return p.name == name }) {
				constructor.parameters = append(constructor.parameters, parameter{name: name, fallback: instance.findIn(instance.inherited, name)})
			}
		}
	}
	if len(given.positional) > 0 && instance.inherited[0].hasOtherBases { // whose fields would come first
		given = arguments{keywords: given.keywords, others: m.fault("a base of %.60s is not known", instance.name)}
	}
	m.bindParameters(&function{definition: constructor}, given, instance.attributes)
}

// find returns an attribute. One that the file does not set is an unknown.
func (o *object) find(name string) value {
	v := o.findIn(slices.Concat([]*object{o}, o.inherited), name)
	if v == nil {
		v = &unknown{reason: "the file does not set it"}
	}
	return v
}

func (o *object) findIn(holders []*object, name string) value {
	for _, holder := range holders {
		v := holder.attributes.values[name]
		if method, ok := v.(*function); ok && method.class == holder && method.self == nil {
			return &function{definition: method.definition, self: o.selfFor(method)}
		}
		if v != nil {
			return v
		}
	}
	return nil
}

// setterOf returns that of a property, or nil.
func (o *object) setterOf(name string) *function {
	for _, class := range o.inherited {
		for _, method := range class.methodsDefined {
			if method.name == name && method.IsDecorated("setter") {
				return &function{definition: method.definition, self: o}
			}
		}
	}
	return nil
}

// selfFor returns the first argument that a method gets when it is taken from o, or nil.
func (o *object) selfFor(method *function) *object {
	isClass := o.body != nil
	switch {
	case method.IsDecorated("classmethod") && !isClass:
		return o.inherited[0]
	case method.IsDecorated("classmethod"), !isClass && !method.IsDecorated("staticmethod"):
		return o
	}
	return nil
}

// Read is for an attribute in an expression.
func (o *object) Read(name, example string) (value, []string, error) {
	return o.attributes.machine.read(o.name+"."+name, o.find(name), nil, example)
}

// bases is what super() gives.
type bases struct {
	pyeval.Opaque
	machine *machine
}

// Read is for an attribute in an expression.
func (b bases) Read(name, example string) (value, []string, error) {
	return b.machine.read("super()."+name, b.machine.superAttribute(name), nil, example)
}

// superAttribute is super().name.
func (m *machine) superAttribute(name string) (v value) {
	if method := m.frame.function; method != nil && method.self != nil {
		classes := method.self.inherited
		v = method.self.findIn(classes[slices.Index(classes, method.class)+1:], name)
	}
	if v == nil {
		return &unknown{reason: "no base in the file has it"}
	}
	return v
}
