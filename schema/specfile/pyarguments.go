package specfile

import (
	"math"
	"strconv"
	"strings"

	"go.starlark.net/syntax"

	"github.com/tfarrow/tfarrow/schema"
)

// arguments are a call's values by parameter. The accessors keep the first fault.
type arguments struct {
	function symbol
	at       syntax.Position
	values   map[string]any
	err      error
}

func (a *arguments) refuse(name, want string, found any) {
	if a.err == nil {
		a.err = unsupported(a.at, "the %s of %s must be %s, found %s", name, a.function, want, describe(found))
	}
}

// valueOf returns an argument, or the zero value for None.
func valueOf[T any](a *arguments, name, want string) T {
	value, ok := a.values[name].(T)
	if !ok && a.values[name] != nil {
		a.refuse(name, want, a.values[name])
	}
	return value
}

// itemsOf returns the items of a list. A bare value is a list of one.
func itemsOf[T any](a *arguments, name, want string) (items []T) {
	l, ok := a.values[name].(list)
	if !ok && a.values[name] != nil {
		l.items = []any{a.values[name]}
	}
	for _, item := range l.items {
		value, ok := item.(T)
		if !ok {
			a.refuse(name, want, item)
		}
		items = append(items, value)
	}
	return items
}

func (a *arguments) text(name string) string { return valueOf[string](a, name, "a string") }
func (a *arguments) flag(name string) bool   { return valueOf[bool](a, name, "True or False") }

func (a *arguments) shape(name string) (shape []int) {
	for _, dim := range itemsOf[int64](a, name, "integers") {
		shape = append(shape, int(dim))
	}
	return shape
}

func (a *arguments) dtype(name string) schema.DType {
	text, _ := a.values[name].(string)
	if named, ok := a.values[name].(symbol); ok {
		text = string(named)
	}
	switch text {
	case "int64":
		return schema.Int64
	case "int32":
		return schema.Int32
	case "float32":
		return schema.Float32
	case "string":
		return schema.Bytes
	}
	a.refuse(name, "tf.int64, tf.float32 or tf.string", a.values[name])
	return ""
}

// plain returns a default as the slices and scalars that package schema takes.
func (a *arguments) plain(name string, value any) any {
	switch v := value.(type) {
	case nil, int64, float64, string:
	case list:
		items := make([]any, len(v.items))
		for i, item := range v.items {
			items[i] = a.plain(name, item)
		}
		return items
	default:
		a.refuse(name, "numbers or strings", value)
	}
	return value
}

func (a *arguments) number() any {
	value := a.values["x"]
	x, ok := asFloat(value)
	if text, isText := value.(string); isText {
		var err error
		x, err = strconv.ParseFloat(text, 64)
		ok = err == nil
	}
	_, isInt := value.(int64)
	switch wantsInt := strings.HasPrefix(string(a.function), "int"); {
	case ok && !wantsInt:
		return x
	case isInt:
		return value
	case ok && math.Abs(x) <= 1<<53:
		return int64(x)
	}
	a.refuse("argument", "a number", value)
	return nil
}
