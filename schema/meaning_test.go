package schema_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tfarrow/tfarrow/schema"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

func columnTypes(t *testing.T, spec *schema.Spec) string {
	var columns []string
	for _, field := range kit.Must(spec.ArrowSchema())(t).Fields() {
		columns = append(columns, field.Name+":"+typeOf(field))
	}
	return strings.Join(columns, " ")
}

func TestAMeaningReplacesTheStoredType(t *testing.T) {
	for fields, want := range map[string]string{
		"'fixed_len', 'dtype': 'int64', 'shape': [-1, 7], 'as': {'dtype': 'uint16'}":                      "list<fixed7<uint16>>",
		"'var_len', 'dtype': 'bytes', 'as': {'encoding': 'zlib', 'dtype': 'bfloat16', 'shape': [2, -1]}":  "list<fixed2<list<float32>>>?",
		"'fixed_len', 'dtype': 'bytes', 'as': {'encoding': 'tensor', 'dtype': 'bytes', 'shape': [-1,-1]}": "list<list<binary>>",
		"'sparse', 'dtype': 'int64', 'index_keys': ['i'], 'size': [4], 'as': {'dtype': 'bool'}":           "struct<list<fixed1<int64>>,list<bool>>?",
		"'fixed_len', 'dtype': 'bytes', 'shape': [2], 'as': {'encoding': 'image'}":                        "fixed2<struct<binary?,utf8?>?>?",
	} {
		spec := kit.Must(load(t, "{'features': [{'name': 'x', 'kind': "+fields+"}]}"))(t)
		kit.Equal(t, []string{columnTypes(t, spec)}, []string{"x:" + want})
	}
}

func TestFaultsOfAMeaningNameTheFeature(t *testing.T) {
	for fields, want := range map[string]string{
		"'int64', 'as': {'dtype': 'float32'}":                                                                    `int64 values cannot become "float32"`,
		"'int64', 'as': {'dtype': 'int128'}":                                                                     `cannot become "int128"`,
		"'int64', 'as': {'dtype': 'bool', 'Shape': []}":                                                          `unknown field "Shape"`,
		"'int64', 'as': {'dtype': 'int8', 'shape': [2]}":                                                         "a shape needs an encoding",
		"'int64', 'as': {'dtype': 'uint8'}, 'default': -1":                                                       "the default -1 does not fit uint8",
		"'int64', 'as': {'encoding': 'raw', 'dtype': 'int8'}":                                                    "needs a feature of dtype bytes",
		"'float32', 'as': {'dtype': 'int32'}":                                                                    "want float32 or float64",
		"'float32', 'as': {'dtype': 'float64', 'labels': ['a']}":                                                 "labels need an integer dtype",
		"'bytes', 'as': {'dtype': 'uint8'}":                                                                      "bytes need an encoding",
		"'bytes', 'as': {'encoding': 'gif'}":                                                                     `unknown encoding "gif"`,
		"'bytes', 'as': {'encoding': 'png', 'dtype': 'float32', 'shape': [2, 2, 3]}":                             "[height, width, 1]",
		"'int64', 'as': {'encoding': 'flat', 'dtype': 'int8'}, 'shape': [2]":                                     "without a shape or a default",
		"'bytes', 'as': {'encoding': 'raw', 'dtype': 'int8', 'shape': [-1, 2], 'size_keys': ['a', 'b']}":         "an entry for each -1",
		"'bytes', 'as': {'encoding': 'raw', 'dtype': 'int8', 'shape': [-1, -1, -1], 'size_keys': ['a', '', '']}": "only one size",
		"'bytes', 'as': {'encoding': 'image', 'shape': [2]}":                                                     "leaves a file as it is",
		"'bytes', 'as': {'encoding': 'raw', 'dtype': 'bytes'}":                                                   `unknown dtype "bytes"`,
		"'bytes', 'as': {'encoding': 'raw', 'dtype': 'int8', 'shape': [-1, -1]}":                                 "give a shape_key",
		"'bytes', 'as': {'encoding': 'raw', 'dtype': 'int8', 'shape': [-2]}":                                     "negative size",
		"'bytes', 'as': {'encoding': 'tensor', 'dtype': 'int8', 'shape_key':'s'}":                                "brings its own shape",

		"'bytes', 'as': {'encoding': 'raw', 'dtype': 'int8', 'shape': [1000000000, 0]}": "limit of 256 MiB",
	} {
		_, err := load(t, "{'features': [{'name': 'x', 'kind': 'fixed_len', 'dtype': "+fields+"}]}")
		if kit.Mentions(t, err, `feature "x"`, want); !errors.Is(err, schema.ErrInvalid) {
			t.Errorf("%v is not ErrInvalid", err)
		}
	}
}

func TestHuggingFaceMetadata(t *testing.T) {
	for fields, want := range map[string]string{
		"'fixed_len', 'dtype': 'bytes', 'as': {'encoding': 'image'}":                            `{"_type":"Image"}`,
		"'fixed_len', 'dtype': 'bytes', 'as': {'encoding': 'audio'}":                            `{"_type":"Audio"}`,
		"'fixed_len', 'dtype': 'bytes', 'shape': [2], 'as': {'encoding': 'image'}":              `{"_type":"Sequence","feature":{"_type":"Image"},"length":2}`,
		"'var_len', 'dtype': 'int64', 'as': {'dtype': 'int64', 'labels': ['cat', 'dog']}":       `{"_type":"Sequence","feature":{"_type":"ClassLabel","names":["cat","dog"]}}`,
		"'fixed_len', 'dtype': 'int64', 'as': {'dtype': 'int64', 'labels': ['crane', 'crane']}": "",
		"'fixed_len', 'dtype': 'int64', 'as': {'dtype': 'int8', 'labels': ['cat', 'dog']}":      "",
	} {
		spec := kit.Must(load(t, "{'features': [{'name': 'x', 'kind': "+fields+"}]}"))(t)
		if want != "" {
			want = `{"info":{"features":{"x":` + want + `}}}`
		}
		got, _ := kit.Must(spec.ArrowSchema())(t).Metadata().GetValue("huggingface")
		kit.Equal(t, []string{got}, []string{want})
	}
}

func TestWhatExplodeNames(t *testing.T) {
	const template = `{'format': 'ranking_elwc', 'mask_feature': 'mask', 'explode': ['%s'],
		'features': [{'name': 's/a', 'kind': 'var_len', 'dtype': 'int64'}, {'name': 's/n', 'kind': 'fixed_len', 'dtype': 'int64'}],
		'example_features': [{'name': 'score', 'kind': 'fixed_len', 'dtype': 'int64'}]}`
	for name, want := range map[string]string{
		"s":                "s/a:int64? s/n:int64 score:list<int64> mask:list<bool> _index:int64",
		"score":            "s/a:list<int64>? s/n:int64 score:int64 mask:list<bool> _index:int64",
		"example_features": "s/a:list<int64>? s/n:int64 score:int64 mask:bool _index:int64",
	} {
		kit.Equal(t, []string{columnTypes(t, kit.Must(load(t, fmt.Sprintf(template, name)))(t))}, []string{want})
	}
	for name, want := range map[string]string{"s/n": "is not a list", "sco": "no list column", "feature_lists": "no list column"} {
		_, err := load(t, fmt.Sprintf(template, name))
		kit.Mentions(t, err, `"`+name+`"`, want)
	}
	_, err := load(t, "{'explode': ['_index'], 'features': [{'name': '_index', 'kind': 'var_len', 'dtype': 'int64'}]}")
	kit.Mentions(t, err, "duplicate column")
}
