package specfile

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tfarrow/tfarrow/schema"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

func load(t *testing.T, name, text string, format schema.Format) (*schema.Spec, error) {
	path := filepath.Join(t.TempDir(), name)
	kit.Check(t, os.WriteFile(path, []byte(text), 0o600))
	return LoadAs(path, format)
}

func same(t *testing.T, got *schema.Spec, want string) {
	t.Helper()
	kit.Equal(t, []string{string(kit.Must(got.MarshalJSON())(t))}, []string{string(kit.Must(kit.Spec(want).MarshalJSON())(t))})
}

// Each file ends in a syntax error, which a parser that read it all would report instead.
func TestTooManyFeaturesAreRefusedBeforeParsing(t *testing.T) {
	for name, feature := range map[string]string{"s.py": "s['x'] = VarLenFeature(tf.int64)\n", "s.pbtxt": "feature: { name: 'x' }\n", "s.pb": "\x0a\x00"} {
		_, err := load(t, name, strings.Repeat(feature, 60_000)+"}", "")
		kit.Mentions(t, err, "limit of 50000")
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	for name, text := range map[string]string{
		"s.json": strings.ReplaceAll(tfmdJSON, "'", `"`), "s.pbtxt": tfmdText,
		"s.py": pythonPrelude + "spec = {\n    'é': tf.io.FixedLenFeature([N], \\\n tf.int64),  # note\n}\n",
	} {
		want := string(kit.Must(kit.Must(load(t, name, text, ""))(t).MarshalJSON())(t))
		windows := strings.ReplaceAll(text, "\n", "\r\n")
		for _, saved := range []string{windows, strings.ReplaceAll(text, "\n", "\r"), "\ufeff" + windows, kit.Must(utf16.String(windows))(t), strings.TrimSpace(text)} {
			same(t, kit.Must(load(t, strings.ToUpper(name), saved, ""))(t), want)
		}
	}
	_, err := load(t, "spec.yaml", "", "")
	kit.Mentions(t, err, ".json, .py, .ipynb, .pbtxt, .txtpb, .pb, .proto")
}

// parser returns a function that loads a file of some name from memory.
func parser(name string) func([]byte) (*schema.Spec, error) {
	return func(text []byte) (*schema.Spec, error) { return loaderOf(string(text), nil).Load(name) }
}

// loaderOf returns a loader whose first file has a text, and which adds its warnings to a list.
func loaderOf(text string, warnings *[]string) Loader {
	isOpened := false
	loader := Loader{Open: func(string) (io.ReadCloser, error) {
		if isOpened {
			return nil, fs.ErrNotExist
		}
		isOpened = true
		return io.NopCloser(strings.NewReader(text)), nil
	}}
	if warnings != nil {
		loader.Warn = func(message string) { *warnings = append(*warnings, message) }
	}
	return loader
}

var parseJSON = parser("spec.json")

// fuzzParser checks that any valid spec that a parser returns survives its own JSON.
func fuzzParser(f *testing.F, parse func([]byte) (*schema.Spec, error)) {
	kit.LimitMinimizing(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		spec, err := parse(data)
		if err != nil {
			return
		}
		text := kit.Must(spec.MarshalJSON())(t)
		again := kit.Must(parseJSON(text))(t)
		if !kit.Must(spec.ArrowSchema())(t).Equal(kit.Must(again.ArrowSchema())(t)) || string(kit.Must(again.MarshalJSON())(t)) != string(text) {
			t.Errorf("the spec changed: %s", text)
		}
	})
}

func FuzzJSON(f *testing.F) {
	f.Add([]byte(strings.ReplaceAll(tfmdJSON, "'", `"`)))
	for _, fields := range pythonFeatures {
		f.Add([]byte(strings.ReplaceAll("{'features': [{'name': 'x', 'kind': "+fields+"}]}", "'", `"`)))
	}
	fuzzParser(f, parseJSON)
}

func FuzzPython(f *testing.F) {
	for source := range pythonFeatures {
		f.Add([]byte(pythonPrelude + "s = dict(x=" + source + ")\ns['y'] = VarLenFeature(tf.string)"))
	}
	for _, table := range []map[string]string{pythonScripts, pythonUnknowns} {
		for source := range table {
			f.Add([]byte(expand(source)))
		}
	}
	fuzzParser(f, parser("s.py"))
}

func FuzzTextSchema(f *testing.F) {
	f.Add([]byte(tfmdText))
	fuzzParser(f, parser("s.pbtxt"))
}

func FuzzBinarySchema(f *testing.F) {
	f.Add(tfmdBinary(f))
	fuzzParser(f, parser("s.pb"))
}
