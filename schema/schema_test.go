package schema_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tfarrow/tfarrow/schema"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

func load(t *testing.T, text string) (*schema.Spec, error) {
	path := filepath.Join(t.TempDir(), "spec.json")
	kit.Check(t, os.WriteFile(path, []byte(strings.ReplaceAll(text, "'", `"`)), 0o600))
	return schema.Load(path)
}

// typeOf marks what may be null with a question mark.
func typeOf(field arrow.Field) string {
	name := field.Type.Name()
	if nested, ok := field.Type.(arrow.NestedType); ok {
		var parts []string
		for _, child := range nested.Fields() {
			parts = append(parts, typeOf(child))
		}
		if fixed, ok := nested.(*arrow.FixedSizeListType); ok {
			name = fmt.Sprint("fixed", fixed.Len())
		}
		name += "<" + strings.Join(parts, ",") + ">"
	}
	return name + map[bool]string{true: "?"}[field.Nullable]
}

func TestArrowTypes(t *testing.T) {
	const (
		context = "'features"
		lists   = "'format': 'sequence_example', 'feature_lists"
		items   = "'format': 'ranking_elwc', 'example_features"
	)
	for _, c := range [][3]string{
		{context, "'fixed_len'", "binary"},
		{context, "'fixed_len', 'shape': [1], 'nullable': true", "fixed1<binary>?"},
		{context, "'fixed_len', 'shape': [2, 3], 'nullable': true, 'default': ''", "fixed2<fixed3<binary>>"},
		{context, "'var_len'", "list<binary>?"},
		{context, "'fixed_len_sequence', 'shape': [2]", "list<fixed2<binary>>?"},
		{context, "'ragged', 'partitions': [{'uniform_row_length': 2}, {'row_splits': 's'}]", "list<fixed2<list<binary>>>?"},
		{context, "'sparse', 'index_keys': ['i', 'j'], 'size': [4, -1]", "struct<list<fixed2<int64>>,list<binary>>?"},
		{lists, "'fixed_len_sequence'", "list<binary>"},
		{lists, "'fixed_len_sequence', 'allow_missing': true", "list<binary>?"},
		{lists, "'ragged', 'row_splits_dtype': 'int64'", "large_list<large_list<binary>?>?"},
		{items, "'ragged', 'row_splits_dtype': 'int64'", "list<large_list<binary>?>"},
		{"'list_size': 5, " + items, "'fixed_len', 'nullable': true", "fixed5<binary?>"},
		{"'format': 'ranking_example', 'example_features", "'fixed_len'", "fixed1<binary>"},
	} {
		spec := kit.Must(load(t, fmt.Sprintf("{%s': [{'name': 'x', 'dtype': 'string', 'kind': %s}]}", c[0], c[1])))(t)
		if got := typeOf(kit.Must(spec.ArrowSchema())(t).Field(0)); got != c[2] {
			t.Errorf("%s: got %s, want %s", c[1], got, c[2])
		}
	}
}

func TestFaultsOfAFeatureNameIt(t *testing.T) {
	const dense = "'kind': 'fixed_len', 'dtype': 'int64', "
	for fields, want := range map[string]string{
		dense + "'Shape': []":                                          `unknown field "Shape"`,
		dense + "'dtype': 'int64'":                                     `the field "dtype" is given twice`,
		dense + "'shape': 3":                                           "shape: want a list of whole numbers, found number",
		dense + "'shape': [null]":                                      "shape: want a list of whole numbers, found null",
		dense + "'shape': [-1, -1]":                                    "do not follow from the number of values",
		dense + "'shape': [4294967296, 4294967296]":                    "past the limit",
		dense + "'shape': [40000000]":                                  "limit of 256 MiB",
		dense + "'shape': [" + strings.Repeat("1,", 32) + "1]":         "33 levels of nesting",
		dense + "'default': 1.5":                                       `"1.5" is not an int64`,
		dense + "'default': 9223372036854775808":                       "is not an int64",
		dense + "'default': 1e999999999":                               "is not an int64",
		dense + "'default': '7'":                                       "is not an int64",
		dense + "'shape': [3], 'default': [1, 2]":                      "one value or 3, found 2",
		dense + "'shape': [2, 3], 'default': [[1, 2], [3, 4], [5, 6]]": "has shape [3 2]",
		dense + "'shape': [3], 'default': [[1, 2], [3]]":               "differ in length",
		dense + "'partitions': [{'row_splits': 's'}]":                  "a fixed_len feature has no partitions",

		"'kind': 'dense', 'dtype': 'int64'":                                             `unknown kind "dense"`,
		"'kind': 'var_len', 'dtype': 'float64'":                                         `unknown dtype "float64"`,
		"'kind': 'fixed_len', 'dtype': 'float32', 'default': 1e39":                      "is not a float32",
		"'kind': 'fixed_len', 'dtype': 'utf8', 'default': {'base64': '/w=='}":           "is not UTF-8 text",
		"'kind': 'fixed_len_sequence', 'dtype': 'int64', 'shape': [0]":                  "cannot be cut into blocks",
		"'kind': 'ragged', 'dtype': 'int64', 'partitions': [{'row_split': 's'}]":        `unknown field "row_split"`,
		"'kind': 'ragged', 'dtype': 'int64', 'partitions': [{'uniform_row_length': 0}]": "found 0",
		"'kind': 'sparse', 'dtype': 'int64', 'index_keys': ['i']":                       "found 1 and 0",
	} {
		_, err := load(t, "{'features': [{"+fields+", 'name': 'x'}]}")
		if kit.Mentions(t, err, "spec.json", `feature "x"`, want); !errors.Is(err, schema.ErrInvalid) {
			t.Errorf("%v is not ErrInvalid", err)
		}
	}
}

func TestFaultsOfASpec(t *testing.T) {
	const x = "[{'name': 'x', 'kind': 'fixed_len', 'dtype': 'int64'}]"
	for text, want := range map[string]string{
		"":                               "line 1",
		"{\r\n'features': [\r\n,]}":      "line 3",
		"{\n'format': '\xe9'}":           "line 2: the text is not UTF-8",
		"[]":                             "want a JSON object",
		"{}":                             "no features",
		"{'features': [{'name': null}]}": "a feature has no name",
		"{'format': 'csv'}":              `unknown format "csv"`,
		strings.Repeat(" ", 64<<20):      "smaller than 64 MiB",

		"{'feature_lists': " + x + "}":                                                       "need the format sequence_example",
		"{'format': 'sequence_example', 'feature_lists': " + x + "}":                         "cannot be fixed_len",
		"{'format': 'ranking_eie', 'size_feature': 'x', 'features': " + x + "}":              `"x": duplicate column`,
		"{'format': 'ranking_elwc', 'list_size': 2000000000, 'example_features': " + x + "}": "256 MiB",
		"{'columns': ['y'], 'features': " + x + "}":                                          `no column "y"`,
		"{'columns': ['x', 'x'], 'features': " + x + "}":                                     `duplicate column "x"`,
	} {
		_, err := load(t, text)
		kit.Mentions(t, err, want)
	}
	kit.Mentions(t, (&schema.Spec{Features: make([]schema.Feature, 50_001)}).Validate(), "limit of 50000")
}

func TestDefaultsSurviveJSON(t *testing.T) {
	for _, c := range []struct {
		dtype schema.DType
		value any
		want  string
	}{
		{schema.Int64, [2][2]int64{{math.MinInt64, 1<<53 + 1}, {0, math.MaxInt64}}, "[-9223372036854775808,9007199254740993,0,9223372036854775807]"},
		{schema.Int64, uint8(0), "0"},
		{schema.Float32, []float64{math.NaN(), math.Inf(-1), math.Copysign(0, -1), 0.1}, `["NaN","-Infinity",-0.0,0.1]`},
		{schema.Bytes, []byte{0xff, 0}, `{"base64":"/wA="}`},
		{schema.UTF8, "", `""`},
	} {
		spec := schema.Spec{Features: []schema.Feature{{Name: "x", Kind: schema.FixedLen, DType: c.dtype, Shape: []int{2, 2}, Default: c.value}}}
		text := string(kit.Must(spec.MarshalJSON())(t))
		kit.Mentions(t, text, `"default":`+c.want+"}")
		kit.Equal(t, []string{string(kit.Must(kit.Must(load(t, "\ufeff"+text))(t).MarshalJSON())(t))}, []string{text})
	}
}
