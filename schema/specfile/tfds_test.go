package specfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tfarrow/tfarrow/schema"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

// The tests' JSON has ' for a double quote, and TFDS. for the start of the name of one of its classes.
var tfdsShorthand = strings.NewReplacer("'", `"`, "TFDS.", "tensorflow_datasets.core.features.module.")

func dictOf(children string) string {
	return "{'pythonClassName': 'TFDS.FeaturesDict', 'featuresDict': {'features': {" + children + "}}}"
}

func sequenceOf(feature string) string {
	return "{'sequence': {'length': '-1', 'feature': " + feature + "}}"
}

// loadFeatures loads a features.json that has other files beside it.
func loadFeatures(text string, beside map[string]string, columns ...string) (*schema.Spec, error) {
	open := func(path string) (io.ReadCloser, error) {
		content, ok := beside[strings.TrimPrefix(path, "d/")]
		if path == "d/features.json" {
			content = tfdsShorthand.Replace(text)
		} else if !ok {
			return nil, fs.ErrNotExist
		}
		return io.NopCloser(strings.NewReader(content)), nil
	}
	canOmit := func(feature string) bool { return len(columns) > 0 && !slices.Contains(columns, feature) }
	pick := func(spec *schema.Spec) error {
		spec.Columns = columns
		return nil
	}
	return Loader{CanOmit: canOmit, Prepare: pick, Open: open}.Load("d/features.json")
}

func TestEveryFormOfATFDSFeatureGivesOneSpec(t *testing.T) {
	const want = "{'features': [{'name': 'x', 'kind': 'fixed_len', 'dtype': 'int64', 'shape': [-1, 2], 'default': [], 'as': {'dtype': 'uint8'}}]}"
	for _, feature := range []string{
		`{'pythonClassName': 'TFDS.Tensor', 'tensor': {'shape': {'dimensions': ['-1', '2']}, 'dtype': 'uint8', 'encoding': 'none', 'new': 1}}`,
		`{'pythonClassName': 'mine.Pairs', 'tensor': {'shape': {'dimensions': [-1, 2]}, 'dtype': 'uint8'}}`,
		`{'python_class_name': 'TFDS.Tensor', 'json_feature': {'json': '{\'shape\': [null, 2], \'dtype\': \'uint8\'}'}}`,
		`{'type': 'TFDS.Tensor', 'content': {'shape': [null, 2], 'dtype': 'uint8'}}`,
		`{'type': 'mine.Pairs', 'content': {'shape': [null, 2], 'dtype': 'uint8'}}`,
		`{'type': 'TFDS.Tensor', 'proto_cls': 'tensorflow_datasets.TensorFeature', 'content': '{\'shape\': {\'dimensions\': [-1, 2]}, \'dtype\': \'uint8\'}'}`,
		sequenceOf(`{'tensor': {'shape': {'dimensions': [2]}, 'dtype': 'uint8'}}`),
	} {
		same(t, kit.Must(loadFeatures(dictOf("'x': "+feature), nil))(t), want)
	}
}

func TestClassNamesComeFromTheFileBeside(t *testing.T) {
	text := dictOf("'objects': " + dictOf("'kind': {'classLabel': {'numClasses': '2'}}"))
	const plain = "{'features': [{'name': 'objects/kind', 'kind': 'fixed_len', 'dtype': 'int64'"
	same(t, kit.Must(loadFeatures(text, nil))(t), plain+", 'as': {'dtype': 'int64', 'labels': ['0', '1']}}]}")
	for _, names := range []string{"café\ntea pot\n", "café\ntea pot", "\ufeffcafé\r\ntea pot\r\n\r\n"} {
		spec := kit.Must(loadFeatures(text, map[string]string{"objects-kind.labels.txt": names}))(t)
		same(t, spec, plain+", 'as': {'dtype': 'int64', 'labels': ['café', 'tea pot']}}]}")
	}
	_, err := loadFeatures(text, map[string]string{"objects-kind.labels.txt": "one\n"})
	kit.Mentions(t, err, `feature "objects/kind": it has 2 classes, but objects-kind.labels.txt names 1`)
	_, err = loadFeatures(text, map[string]string{"objects-kind.labels.txt": ""})
	kit.Mentions(t, err, "names 0")
}

func TestABrokenTFDSFeatureIsNamedAndCanBeLeftOut(t *testing.T) {
	for feature, want := range map[string]string{
		"7":  "want a JSON object",
		"{}": "it has no class",
		"{'pythonClassName': 'mine.Mesh', 'jsonFeature': {'json': '{}'}}": `only the Python class "mine.Mesh" knows how it is stored`,
		"{'tensor': {'dtype': 'complex64'}}":                              `dtype: want bool, an integer, a float or string, found "complex64"`,
		"{'tensor': {'dtype': 'int8', 'encoding': 'lz4'}}":                `encoding: want none`,
		"{'tensor': {'dtype': 'int8', 'shape': {'dimensions': ['2.5']}}}": "dimensions: want a whole number",
		"{'tensor': {'dtype': 'int8', 'shape': {'dimensions': [-1]}}}":    "TFDS cannot store",
		"{'sequence': {}}": "want a JSON object",
		"{'video': {}}":    "a video needs a shape",
		strings.Repeat("{'sequence': {'feature': ", 99) + "{}" + strings.Repeat("}}", 99): "deeper than the limit",
	} {
		text := dictOf("'id': {'text': {}}, 'steps': " + sequenceOf(dictOf("'x': "+feature)))
		_, err := loadFeatures(text, nil)
		if kit.Mentions(t, err, "d/features.json", `feature "steps/x": `, want); !errors.Is(err, schema.ErrInvalid) {
			t.Errorf("%v is not ErrInvalid", err)
		}
		same(t, kit.Must(loadFeatures(text, nil, "id"))(t), "{'columns': ['id'], 'features': [{'name': 'id', 'kind': 'fixed_len', 'dtype': 'utf8'}]}")
	}
}

func FuzzTFDS(f *testing.F) {
	paths := kit.Must(filepath.Glob("../../testdata/conformance/cases/tfds-*/dataset/features.json"))(f)
	if len(paths) == 0 {
		f.Fatal("there are no seeds")
	}
	for _, path := range paths {
		f.Add([]byte(strings.Join(strings.Fields(string(kit.Must(os.ReadFile(path))(f))), "")))
	}
	fuzzParser(f, parseJSON)
}
