package pyeval

import (
	"fmt"
	"strings"

	"go.starlark.net/starlark"

	"github.com/tfarrow/tfarrow/schema"
)

// featureSignatures are those of tf.io's features and partitions, as for [bind].
var featureSignatures = map[string]string{
	"FixedLenFeature":         "shape dtype / default_value",
	"VarLenFeature":           "dtype /",
	"FixedLenSequenceFeature": "shape dtype / allow_missing default_value",
	"RaggedFeature":           "dtype / value_key partitions row_splits_dtype validate",
	"SparseFeature":           "index_key value_key dtype size / already_sorted",

	"RowSplits": "key /", "RowLengths": "key /", "RowStarts": "key /", "RowLimits": "key /",
	"ValueRowIds": "key /", "UniformRowLength": "length /",
}

var partitionKinds = map[string]schema.PartitionKind{
	"RowSplits": schema.RowSplits, "RowLengths": schema.RowLengths, "RowStarts": schema.RowStarts,
	"RowLimits": schema.RowLimits, "ValueRowIds": schema.ValueRowIDs, "UniformRowLength": schema.UniformRowLength,
}

// IsFeatureClass reports whether a name is FixedLenFeature or its like.
func IsFeatureClass(name string) bool {
	return featureSignatures[name] != "" && partitionKinds[name] == ""
}

// A Feature is a FixedLenFeature or its like. It has no name yet.
type Feature struct {
	Opaque
	Spec schema.Feature
	Line int
	// MayBeRounded says that its default is an array as numpy printed it.
	MayBeRounded bool

	arguments map[string]Value
	// lists are the arguments that Python would see change. They are frozen, so that a change fails.
	lists []Value
}

type partition struct {
	Opaque
	schema.Partition
}

// A FeatureError is a mistake in a feature's arguments, which its message says how to mend.
type FeatureError struct{ error }

func (e *Evaluator) featureFunction(class string) Value {
	return NewFunction(class, func(args starlark.Tuple, keywords []starlark.Tuple) (Value, error) {
		given, err := bind(class, featureSignatures[class], args, keywords)
		if err != nil && class == "VarLenFeature" && len(args)+len(keywords) > 1 {
			err = fmt.Errorf("%w; for DALI's VarLenFeature, which also has a default, keep only the dtype", err)
		}
		if err != nil {
			return nil, FeatureError{err}
		}
		r := argumentReader{class: class, given: given, evaluator: e}
		var made Value
		if kind, ok := partitionKinds[class]; ok {
			made = r.partition(kind)
		} else {
			made = r.feature()
		}
		if r.err != nil {
			return nil, FeatureError{r.err}
		}
		if feature, ok := made.(*Feature); ok {
			e.observer.MadeFeature(feature)
		}
		return made, e.Spend(8 * StepsOfOperation)
	})
}

// An argumentReader turns a call's arguments into those of package schema. It keeps the first fault.
type argumentReader struct {
	class     string
	given     map[string]Value
	evaluator *Evaluator
	err       error

	defaults     int // values, so far
	mayBeRounded bool
}

func (r *argumentReader) feature() *Feature {
	f := schema.Feature{DType: r.dtype("dtype")}
	switch r.class {
	case "FixedLenFeature", "FixedLenSequenceFeature":
		f.Kind = schema.FixedLen
		f.Shape = integers[int](r, "shape")
		f.Default = r.plain(r.given["default_value"], 0)
		if r.class == "FixedLenSequenceFeature" {
			f.Kind = schema.FixedLenSequence
			f.AllowMissing = r.flag("allow_missing")
		}
	case "VarLenFeature":
		f.Kind = schema.VarLen
	case "RaggedFeature":
		f.Kind = schema.Ragged
		f.ValueKey = r.text("value_key", r.given["value_key"])
		f.Partitions = r.partitions()
		if len(r.items("row_splits_dtype")) > 0 {
			f.RowSplitsDType = r.dtype("row_splits_dtype")
		}
	case "SparseFeature":
		f.Kind = schema.Sparse
		f.ValueKey = r.text("value_key", r.given["value_key"])
		for _, key := range r.items("index_key") {
			f.IndexKeys = append(f.IndexKeys, r.text("index_key", key))
		}
		f.Size = integers[int64](r, "size")
		f.AlreadySorted = r.flag("already_sorted")
	}
	made := &Feature{Spec: f, Line: r.evaluator.Line, MayBeRounded: r.mayBeRounded, arguments: r.given}
	for name, v := range r.given {
		if _, isList := v.(*starlark.List); r.err == nil && (isList || IsArray(v)) {
			made.lists = append(made.lists, v)
		}
		if name != "default_value" { // which has been paid for
			r.fail(r.evaluator.Walk(v, func(Value) {})) // since freezing goes through it all
		}
	}
	if r.err == nil {
		starlark.Tuple(made.lists).Freeze()
	}
	return made
}

func (r *argumentReader) partition(kind schema.PartitionKind) Value {
	made := &partition{Partition: schema.Partition{Kind: kind, Key: r.text("key", r.given["key"])}}
	if length := r.given["length"]; length != nil && starlark.AsInt(length, &made.Length) != nil {
		r.refuse("length", "an integer", length)
	}
	return made
}

func (r *argumentReader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *argumentReader) refuse(name, want string, found Value) {
	r.fail(fmt.Errorf("the %s of %s must be %s, found %s", name, r.class, want, Describe(found)))
}

// items returns those of an argument. A bare value is a list of one.
func (r *argumentReader) items(name string) []Value {
	items := itemsOf(r.given[name])
	r.fail(r.evaluator.Spend(2 * len(items)))
	return items
}

func integers[T int | int64](r *argumentReader, name string) (numbers []T) {
	for _, item := range r.items(name) {
		var n T
		if starlark.AsInt(item, &n) != nil {
			r.refuse(name, "integers that fit an int64", item)
			return nil
		}
		numbers = append(numbers, n)
	}
	return numbers
}

// Text returns the contents of a string or of bytes.
func Text(v Value) (string, bool) {
	if data, ok := v.(starlark.Bytes); ok {
		return string(data), true
	}
	return starlark.AsString(v)
}

func (r *argumentReader) text(name string, v Value) string {
	text, ok := Text(v)
	if !ok && v != nil && v != starlark.None {
		r.refuse(name, "a string", v)
	}
	return text
}

func (r *argumentReader) flag(name string) bool {
	return r.given[name] != nil && bool(r.given[name].Truth())
}

func (r *argumentReader) dtype(name string) schema.DType {
	given := r.given[name]
	dtype := schema.DType(dtypeOf(given))
	switch {
	case dtype == "string":
		return schema.Bytes
	case Describe(given) == "int" || Describe(given) == "float": // Python's own, which TensorFlow does not take here
	case dtype == schema.Int64, dtype == schema.Float32, dtype == schema.Int32 && name == "row_splits_dtype":
		return dtype
	case dtype.Size() > 0 && name == "dtype":
		stored := schema.Int64
		if strings.Contains(string(dtype), "float") {
			stored = schema.Float32
		}
		r.fail(fmt.Errorf("the dtype of %s is %s, but records hold only float32, int64 and strings; write the stored type, "+
			"such as tf.%s, and use --decode to get %[2]s from it", r.class, dtype, stored))
	}
	r.refuse(name, "tf.int64, tf.float32 or tf.string", given)
	return ""
}

func (r *argumentReader) partitions() (partitions []schema.Partition) {
	for _, item := range r.items("partitions") {
		given, ok := item.(*partition)
		if !ok {
			r.refuse("partitions", "partitions such as RowLengths", item)
			return nil
		}
		partitions = append(partitions, given.Partition)
	}
	return partitions
}

// plain returns a default as the slices and scalars that package schema takes.
func (r *argumentReader) plain(v Value, depth int) any {
	if r.err != nil || v == nil || v == starlark.None && depth == 0 {
		return nil
	}
	switch v := boolAsInt(v).(type) {
	case *array:
		r.mayBeRounded = r.mayBeRounded || v.mayBeRounded
		return r.plain(v.values, depth)
	case starlark.Tuple, *starlark.List:
		return r.plainRows(v.(starlark.Indexable), depth)
	case starlark.Float:
		return float64(v)
	case starlark.String, starlark.Bytes:
		return r.text("default_value", v)
	case starlark.Int:
		if n, fits := v.Int64(); fits {
			return n
		}
	}
	r.refuse("default_value", "strings, floats, or integers that fit an int64", v)
	return nil
}

func (r *argumentReader) plainRows(rows starlark.Indexable, depth int) []any {
	r.defaults += max(rows.Len(), 1)
	if r.defaults > MaxValues || depth > MaxDepth {
		r.fail(fmt.Errorf("the default's values pass the limit of %d (a default of one value fills any shape)", MaxValues))
		return nil
	}
	r.fail(r.evaluator.Spend(rows.Len()))
	items := make([]any, rows.Len())
	for i := 0; i < len(items) && r.err == nil; i++ {
		items[i] = r.plain(rows.Index(i), depth+1)
	}
	return items
}
