package specfile

import (
	"slices"
	"strings"

	"go.starlark.net/syntax"

	"github.com/tfarrow/tfarrow/schema"
)

// signatures lists the parameters of each known function. Those after the slash are optional.
var signatures = map[symbol]string{
	"FixedLenFeature":         "shape dtype / default_value",
	"VarLenFeature":           "dtype /",
	"FixedLenSequenceFeature": "shape dtype / allow_missing default_value",
	"RaggedFeature":           "dtype / value_key partitions row_splits_dtype validate",
	"SparseFeature":           "index_key value_key dtype size / already_sorted",

	"RowSplits": "key /", "RowLengths": "key /", "RowStarts": "key /", "RowLimits": "key /",
	"ValueRowIds": "key /", "UniformRowLength": "length /",

	"TensorShape": "dims /", "Dimension": "value /",
	"array": "object / dtype", "asarray": "object / dtype", "constant": "value / dtype",
	"zeros": "shape / dtype", "ones": "shape / dtype", "full": "shape fill_value / dtype",
	"float": "x /", "float32": "x /", "float64": "x /", "int": "x /", "int32": "x /", "int64": "x /",
}

var partitionKinds = map[symbol]schema.PartitionKind{
	"RowSplits": schema.RowSplits, "RowLengths": schema.RowLengths, "RowStarts": schema.RowStarts,
	"RowLimits": schema.RowLimits, "ValueRowIds": schema.ValueRowIDs,
}

func calls(expr syntax.Expr, function string) bool {
	call, ok := expr.(*syntax.CallExpr)
	if !ok {
		return false
	}
	name, ok := call.Fn.(*syntax.Ident)
	return ok && name.Name == function
}

// keyword splits name=value.
func keyword(arg syntax.Expr) (name string, value syntax.Expr) {
	if binary, ok := arg.(*syntax.BinaryExpr); ok && binary.Op == syntax.EQ {
		return binary.X.(*syntax.Ident).Name, binary.Y
	}
	return "", arg
}

func (in *interpreter) evalCall(call *syntax.CallExpr) (any, error) {
	callee, err := in.eval(call.Fn)
	if err != nil {
		return nil, err
	}
	function, _ := callee.(symbol)
	if function == "dict" || function == "OrderedDict" {
		return in.callDict(call)
	}
	a, err := in.bind(function, call)
	if err != nil {
		return nil, err
	}
	result := in.apply(a)
	return result, a.err
}

func (in *interpreter) bind(function symbol, call *syntax.CallExpr) (*arguments, error) {
	required, optional, known := strings.Cut(signatures[function], "/")
	if !known {
		return nil, unsupported(call.Lparen, "the function %.40s is not supported", string(function))
	}
	parameters := strings.Fields(required + optional)
	a := &arguments{function: function, at: call.Lparen, values: make(map[string]any)}
	for i, arg := range call.Args {
		name, expr := keyword(arg)
		if name == "" && i < len(parameters) {
			name = parameters[i]
		}
		if _, repeated := a.values[name]; repeated || !slices.Contains(parameters, name) {
			return nil, unsupported(operatorOf(arg), "%s takes each of %s once, and nothing else", function, strings.Join(parameters, ", "))
		}
		var err error
		if a.values[name], err = in.eval(expr); err != nil {
			return nil, err
		}
	}
	for name := range strings.FieldsSeq(required) {
		if a.values[name] == nil {
			return nil, unsupported(a.at, "%s needs the argument %s", function, name)
		}
	}
	return a, nil
}

func (in *interpreter) callDict(call *syntax.CallExpr) (any, error) {
	d := newDict(call.Lparen)
	for _, arg := range call.Args {
		name, expr := keyword(arg)
		value, err := in.eval(expr)
		if err != nil {
			return nil, err
		}
		pairs, ok := value.(list)
		if name != "" {
			pairs, ok = list{items: []any{list{items: []any{name, value}}}}, true
		} else if whole, isDict := value.(*dict); isDict && len(call.Args) == 1 {
			return whole, nil
		}
		for _, item := range pairs.items {
			pair, _ := item.(list)
			if ok = ok && len(pair.items) == 2; !ok {
				break
			}
			if err := d.set(operatorOf(arg), pair.items[0], pair.items[1]); err != nil {
				return nil, err
			}
		}
		if !ok {
			return nil, unsupported(operatorOf(arg), "want pairs of a name and a feature")
		}
	}
	return d, nil
}

func (in *interpreter) apply(a *arguments) any {
	switch a.function {
	case "FixedLenFeature", "FixedLenSequenceFeature":
		f := schema.Feature{Kind: schema.FixedLen, Shape: a.shape("shape"), DType: a.dtype("dtype"), Default: a.plain("default_value", a.values["default_value"])}
		if a.function == "FixedLenSequenceFeature" {
			f.Kind, f.AllowMissing = schema.FixedLenSequence, a.flag("allow_missing")
		}
		return f
	case "VarLenFeature":
		return schema.Feature{Kind: schema.VarLen, DType: a.dtype("dtype")}
	case "RaggedFeature":
		f := schema.Feature{Kind: schema.Ragged, DType: a.dtype("dtype"), ValueKey: a.text("value_key"), Partitions: itemsOf[schema.Partition](a, "partitions", "partitions")}
		if a.values["row_splits_dtype"] != nil {
			f.RowSplitsDType = a.dtype("row_splits_dtype")
		}
		return f
	case "SparseFeature":
		return schema.Feature{
			Kind: schema.Sparse, DType: a.dtype("dtype"), ValueKey: a.text("value_key"), AlreadySorted: a.flag("already_sorted"),
			IndexKeys: itemsOf[string](a, "index_key", "strings"), Size: itemsOf[int64](a, "size", "integers"),
		}
	case "UniformRowLength":
		return schema.Partition{Kind: schema.UniformRowLength, Length: int(valueOf[int64](a, "length", "an integer"))}
	case "TensorShape":
		return a.values["dims"]
	case "Dimension":
		return a.values["value"]
	case "array", "asarray", "constant":
		value := a.values[strings.Fields(signatures[a.function])[0]]
		if l, ok := value.(list); ok {
			l.isArray = true
			return l
		}
		return value
	case "zeros":
		return in.fill(a, int64(0))
	case "ones":
		return in.fill(a, int64(1))
	case "full":
		return in.fill(a, a.values["fill_value"])
	case "float", "float32", "float64", "int", "int32", "int64":
		return a.number()
	}
	return schema.Partition{Kind: partitionKinds[a.function], Key: a.text("key")}
}

func (in *interpreter) fill(a *arguments, value any) any {
	for _, dim := range slices.Backward(a.shape("shape")) {
		filled, err := in.repeat(a.at, list{items: []any{value}, weight: 1 + weightOf(value)}, int64(dim))
		if err != nil {
			a.err = err
			return nil
		}
		filled.isArray = true
		value = filled
	}
	return value
}
