package schema

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"unicode/utf8"
)

// flatDefault returns the default as []int64, []float32 or []string, or nil.
func (f *Feature) flatDefault() (any, error) {
	if f.Default == nil {
		return nil, nil
	}
	leaves, shape, err := flatten(f.Default, 0)
	switch {
	case err != nil:
		return nil, err
	case f.Kind == FixedLenSequence && len(leaves) != 1:
		return nil, fmt.Errorf("the default of a fixed_len_sequence is one pad value, found %d", len(leaves))
	case slices.Contains(f.Shape, FreeSize):
		// Such a shape cannot be filled, so the default is all the values.
		if block := elements(f.Shape); block == 0 || len(leaves)%block != 0 {
			return nil, fmt.Errorf("shape %v needs a default of a multiple of %d values, such as [], found %d", f.Shape, block, len(leaves))
		}
	case len(leaves) != 1 && len(leaves) != elements(f.Shape):
		return nil, fmt.Errorf("shape %v needs a default of one value or %d, found %d", f.Shape, elements(f.Shape), len(leaves))
	case len(leaves) > 1 && len(shape) > 1 && !slices.Equal(shape, f.Shape):
		return nil, fmt.Errorf("the default has shape %v, want %v", shape, f.Shape)
	}
	switch f.DType {
	case Int64:
		return convertAll(leaves, "an int64", toInt64)
	case Float32:
		return convertAll(leaves, "a float32", toFloat32)
	case UTF8:
		return convertAll(leaves, "UTF-8 text", func(v any) (string, bool) {
			text, ok := toBytes(v)
			return text, ok && utf8.ValidString(text)
		})
	case Bytes:
		return convertAll(leaves, `a string or {"base64": "..."}`, toBytes)
	}
	return nil, fmt.Errorf("no values are stored as %q", f.DType)
}

// defaultLen returns the number of values in a flat default.
func defaultLen(flat any) int {
	if flat == nil {
		return 0
	}
	return reflect.ValueOf(flat).Len()
}

func flatten(v any, depth int) (leaves []any, shape []int, err error) {
	value := reflect.ValueOf(v)
	if _, isBytes := v.([]byte); isBytes || value.Kind() != reflect.Slice && value.Kind() != reflect.Array {
		return []any{v}, nil, nil
	}
	if depth > maxNesting {
		return nil, nil, fmt.Errorf("the default is nested deeper than the limit of %d", maxNesting)
	}
	for i := range value.Len() {
		part, partShape, err := flatten(value.Index(i).Interface(), depth+1)
		if err != nil {
			return nil, nil, err
		}
		if i > 0 && !slices.Equal(partShape, shape) {
			return nil, nil, errors.New("the rows of the default differ in length")
		}
		leaves = append(leaves, part...)
		shape = partShape
	}
	return leaves, append([]int{value.Len()}, shape...), nil
}

func convertAll[T any](leaves []any, want string, convert func(any) (T, bool)) (any, error) {
	values := make([]T, len(leaves))
	for i, leaf := range leaves {
		value, ok := convert(leaf)
		if !ok {
			return nil, fmt.Errorf("the default %.40q is not %s", fmt.Sprint(leaf), want)
		}
		values[i] = value
	}
	return values, nil
}

func toInt64(v any) (int64, bool) {
	if number, ok := v.(json.Number); ok {
		// 1e3 and 7.0 are integers too, and float64 would round large ones.
		exact, _, err := big.ParseFloat(string(number), 10, 256, big.ToNearestEven)
		if err != nil {
			return 0, false
		}
		n, accuracy := exact.Int64()
		return n, accuracy == big.Exact && exact.IsInt()
	}
	switch value := reflect.ValueOf(v); {
	case value.CanInt():
		return value.Int(), true
	case value.CanUint():
		return int64(value.Uint()), value.Uint() <= math.MaxInt64
	case value.CanFloat():
		x := value.Float()
		return int64(x), x == math.Trunc(x) && math.Abs(x) <= 1<<53
	}
	return 0, false
}

var floatNames = map[string]float64{"NaN": math.NaN(), "Infinity": math.Inf(1), "-Infinity": math.Inf(-1)}

func toFloat32(v any) (float32, bool) {
	switch v := v.(type) {
	case json.Number:
		x, err := strconv.ParseFloat(string(v), 32)
		return float32(x), err == nil
	case string:
		x, ok := floatNames[v]
		return float32(x), ok
	}
	switch value := reflect.ValueOf(v); {
	case value.CanInt():
		return float32(value.Int()), true
	case value.CanUint():
		return float32(value.Uint()), true
	case value.CanFloat():
		x := value.Float()
		return float32(x), math.IsInf(x, 0) == math.IsInf(float64(float32(x)), 0)
	}
	return 0, false
}

func toBytes(v any) (string, bool) {
	switch v := v.(type) {
	case string:
		return v, true
	case []byte:
		return string(v), true
	case map[string]any:
		encoded, ok := v["base64"].(string)
		data, err := base64.StdEncoding.DecodeString(encoded)
		return string(data), ok && len(v) == 1 && err == nil
	}
	return "", false
}

// jsonDefault returns the default in its one JSON form: a lone value, or a flat list.
func (f *Feature) jsonDefault() (any, error) {
	flat, err := f.flatDefault()
	if flat == nil {
		return nil, err
	}
	values := reflect.ValueOf(flat)
	list := make([]any, values.Len())
	for i := range list {
		list[i] = jsonValue(values.Index(i).Interface())
	}
	if len(list) == 1 {
		return list[0], nil
	}
	return list, nil
}

func jsonValue(v any) any {
	switch v := v.(type) {
	case float32:
		if v == 0 && math.Signbit(float64(v)) {
			return json.Number("-0.0") // Python would read -0 as an integer, which has no such sign
		}
		for name, x := range floatNames {
			if float64(v) == x || math.IsNaN(float64(v)) && math.IsNaN(x) {
				return name
			}
		}
	case string:
		if !utf8.ValidString(v) {
			return map[string][]byte{"base64": []byte(v)}
		}
	}
	return v
}
