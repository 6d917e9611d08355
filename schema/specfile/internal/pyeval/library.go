package pyeval

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// settings matches a module's path if it more likely holds flags: FLAGS.float16 is no dtype.
var settings = regexp.MustCompile(`(?i)(^|\.|_)(flags|args|config|cfg|conf|h?params|opts?|options|self)\.[^.]*$`)

// Library returns what a name stands for that the file does not define, or nil. Those of
// TensorFlow and numpy are known under any module, and Python's built-ins under none.
func (e *Evaluator) Library(path string) Value {
	if known := e.library[path]; known != nil {
		return known
	}
	known := e.library["*."+path[strings.LastIndexByte(path, '.')+1:]]
	if known == nil || settings.MatchString(path) {
		return nil
	}
	if function, ok := known.(*starlark.Builtin); ok && arraySignatures[function.Name()] != "" {
		return e.arrayFunction(function.Name(), path)
	}
	return known
}

// newLibrary returns the known names. Those that start with "*." are known under any module.
func (e *Evaluator) newLibrary() map[string]Value {
	library := map[string]Value{
		"None": starlark.None, "True": starlark.True, "False": starlark.False, "*.True_": starlark.True, "*.False_": starlark.False,
		"*.nan": starlark.Float(math.NaN()), "*.NaN": starlark.Float(math.NaN()),
		"*.inf": starlark.Float(math.Inf(1)), "*.Inf": starlark.Float(math.Inf(1)),
		"abs": starlark.Universe["abs"], "range": starlark.Universe["range"], "xrange": starlark.Universe["range"],
	}
	for name := range strings.FieldsSeq("all any enumerate list max min reversed sorted tuple zip") {
		library[name] = e.overElements(name)
	}
	for name := range strings.FieldsSeq("int float str bytes bool object string bytes_ str_ bool_ object_ string_ unicode_ " +
		"int_ intc longlong float_ double single half float16 bfloat16 " +
		"float32 float64 int8 int16 int32 int64 uint8 uint16 uint32 uint64") {
		library["*."+name] = &typeName{name: name, evaluator: e}
	}
	for name := range arraySignatures {
		library["*."+name] = e.arrayFunction(name, name)
	}
	for name := range featureSignatures {
		library["*."+name] = e.featureFunction(name)
	}
	identity := func(args starlark.Tuple, keywords []starlark.Tuple) (Value, error) {
		return argument(append(slices.Clip(args), valuesOf(keywords)...), 0), nil
	}
	for name, function := range map[string]Function{
		"dict": e.newDict, "*.OrderedDict": e.newDict, "dict.fromkeys": e.fromKeys, "len": e.length,
		"*.TensorShape": identity, "*.Dimension": identity,
		"isinstance": isInstance, "math.ceil": rounding(math.Ceil), "math.floor": rounding(math.Floor),
		"sum": e.fold(syntax.PLUS, 0), "*.prod": e.fold(syntax.STAR, 1),
		"copy.copy": func(args starlark.Tuple, _ []starlark.Tuple) (Value, error) { return e.copyOf(argument(args, 0), 1) },
		"*.deepcopy": func(args starlark.Tuple, _ []starlark.Tuple) (Value, error) {
			return e.copyOf(argument(args, 0), MaxDepth)
		},
	} {
		library[name] = NewFunction(strings.TrimPrefix(name, "*."), function)
	}
	return library
}

func valuesOf(keywords []starlark.Tuple) (values []Value) {
	for _, keyword := range keywords {
		values = append(values, keyword[1])
	}
	return values
}

// overElements returns a built-in of Starlark's that loops over its arguments, such as zip, made to loop as Python does.
func (e *Evaluator) overElements(name string) Value {
	return NewFunction(name, func(args starlark.Tuple, keywords []starlark.Tuple) (Value, error) {
		args = slices.Clone(args)
		for i := range args {
			if name == "zip" || len(args) == 1 || i == 0 && name == "enumerate" {
				elements, err := e.Elements(args[i])
				if err != nil {
					return nil, err
				}
				args[i] = elements
			}
		}
		if name == "enumerate" { // whose start has no name in Starlark
			args = append(args, valuesOf(keywords)...)
			keywords = nil
		}
		if err := e.payForLoop(name, args); err != nil {
			return nil, err
		}
		result, err := starlark.Call(e.thread, starlark.Universe[name], args, keywords)
		if view, ok := result.(*starlark.List); ok && (name == "zip" || name == "enumerate" || name == "reversed") {
			e.addView(view)
		}
		return result, err
	})
}

func (e *Evaluator) payForLoop(name string, args starlark.Tuple) error {
	switch name {
	case "zip", "enumerate":
		return e.Spend(starlark.Len(argument(args, 0)) * 4)
	case "sorted", "min", "max":
		const comparisonsOfEach = 16
		before := e.StepsLeft()
		hasNaN := false
		err := e.Walk(args, func(v Value) {
			number, _ := v.(starlark.Float)
			hasNaN = hasNaN || math.IsNaN(float64(number))
		})
		if hasNaN {
			return errors.New("ordering NaN is not supported")
		}
		return errors.Join(err, e.Spend((before-e.StepsLeft()+starlark.Len(argument(args, 0)))*comparisonsOfEach))
	}
	return nil
}

func (e *Evaluator) length(args starlark.Tuple, keywords []starlark.Tuple) (Value, error) {
	if text, ok := argument(args, 0).(starlark.String); ok {
		return starlark.MakeInt(utf8.RuneCountInString(string(text))), e.Spend(len(text) / bytesInStep)
	}
	return starlark.Call(e.thread, starlark.Universe["len"], args, keywords)
}

// isInstance knows Python's own plain types, for values that surely have one.
func isInstance(args starlark.Tuple, _ []starlark.Tuple) (Value, error) {
	actual := map[string]string{"string": "str", "int": "int", "bytes": "bytes", "list": "list", "tuple": "tuple", "dict": "dict", "NoneType": "None"}[argument(args, 0).Type()]
	isOne := false
	for _, class := range itemsOf(argument(args, 1)) {
		named, ok := class.(starlark.Callable)
		if !ok || actual == "" || !slices.Contains([]string{"str", "int", "float", "bool", "bytes", "list", "tuple", "dict"}, named.Name()) {
			return nil, errors.New("isinstance is supported only for plain types, such as str and list")
		}
		isOne = isOne || named.Name() == actual
	}
	return starlark.Bool(isOne), nil
}

// rounding returns math.ceil or math.floor.
func rounding(round func(float64) float64) Function {
	return func(args starlark.Tuple, _ []starlark.Tuple) (Value, error) {
		if number, ok := argument(args, 0).(starlark.Float); ok {
			return starlark.NumberToInt(starlark.Float(round(float64(number))))
		}
		return starlark.NumberToInt(argument(args, 0))
	}
}

// fold returns sum or prod, of integers: Python's versions round a sum of floats differently.
func (e *Evaluator) fold(operator syntax.Token, start int) Function {
	return func(args starlark.Tuple, keywords []starlark.Tuple) (Value, error) {
		items, err := e.Elements(argument(args, 0))
		total := Value(starlark.MakeInt(start))
		for i := 0; err == nil && i < items.Len(); i++ {
			total, err = e.Binary(operator, total, items.Index(i))
		}
		if _, isInt := total.(starlark.Int); err == nil && (!isInt || len(args)+len(keywords) > 1) {
			err = errors.New("sum and prod are supported for one list of integers")
		}
		return total, err
	}
}

// bind names a call's arguments after a signature, in which those after the slash are optional: "shape dtype / default_value".
func bind(function, signature string, args starlark.Tuple, keywords []starlark.Tuple) (map[string]Value, error) {
	required, optional, _ := strings.Cut(signature, "/")
	parameters := strings.Fields(required + optional)
	bound := make(map[string]Value)
	for i, arg := range args[:min(len(args), len(parameters))] {
		bound[parameters[i]] = arg
	}
	for _, keyword := range keywords {
		if name := textOf(keyword[0]); slices.Contains(parameters, name) {
			bound[name] = keyword[1]
		}
	}
	if len(bound) != len(args)+len(keywords) {
		return nil, fmt.Errorf("the arguments do not fit %s(%s)", function, strings.Join(parameters, ", "))
	}
	for name := range strings.FieldsSeq(required) {
		if bound[name] == nil || bound[name] == starlark.None {
			return nil, fmt.Errorf("%s needs the argument %s", function, name)
		}
	}
	return bound, nil
}
