// Package specfile reads a spec in the form that its owner already has: JSON,
// Python code, a TensorFlow Metadata schema, a .proto file, or TFDS's features.json.
//
// It is apart from package schema so that only its callers link an interpreter.
package specfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tfarrow/tfarrow/schema"
	"github.com/tfarrow/tfarrow/schema/internal/spectext"
	"github.com/tfarrow/tfarrow/schema/specfile/internal/protofile"
	"github.com/tfarrow/tfarrow/schema/specfile/internal/python"
	"github.com/tfarrow/tfarrow/schema/specfile/internal/tfds"
	"github.com/tfarrow/tfarrow/schema/specfile/internal/tfmd"
)

// Load reads and validates a spec. The extension, in any case, tells the form:
//
//	.json            this project's own, as for [schema.Load], or TFDS's features.json
//	.py, .ipynb      a script or a notebook with a dict of tf.io features; Python is never started
//	.pbtxt, .txtpb   a TensorFlow Metadata schema, as text
//	.pb              the same, binary
//	.proto           the protobuf message that the records are
//	.desc, .binpb, .protoset   the same, as a descriptor set
//
// A path such as "train.py:NAME" picks one of several dicts, by its variable, its function or class, or its line.
// "scene.proto:Scene" picks a message, by its full name or a short one that is unique.
func Load(path string) (*schema.Spec, error) { return LoadAs(path, "") }

// LoadAs is [Load] with a format that, unless empty, replaces the file's own.
// A Python file with ranking features needs one, unless a parse call shows it.
func LoadAs(path string, format schema.Format) (*schema.Spec, error) {
	setFormat := func(spec *schema.Spec) error {
		spec.Format = cmp.Or(format, spec.Format)
		return nil
	}
	return Loader{Prepare: setFormat}.Load(path)
}

// A Loader is [Load] with more choices. The zero value makes none.
type Loader struct {
	// Prepare, unless nil, may change the spec before it is validated, for example to set its Format or Columns.
	Prepare func(*schema.Spec) error
	// CanOmit, unless nil, is asked of a feature in a features.json that cannot be read. If it agrees, the feature is left out.
	CanOmit func(feature string) bool
	// StoresBytes, unless nil, reports whether the records have bytes under a key. It is asked of each
	// Audio in a features.json, which does not say whether samples or sound files are stored.
	StoresBytes func(key string) bool
	// Open, unless nil, opens the file in place of os.Open, the class names beside a features.json, and the imports of a .proto file.
	Open func(path string) (io.ReadCloser, error)
	// ProtoPaths are searched for the imports of a .proto file, before its own folder and those above it.
	ProtoPaths []string
	// Warn, unless nil, is told of what the file has that the spec leaves out.
	Warn func(message string)
}

var pickPattern = regexp.MustCompile(`^(.*\.(?i:py|ipynb|proto|desc|binpb|protoset)):[\pL\pN_.]+$`)

// File returns the file that [Load] opens for a path: "train.py" for "train.py:NAME".
func File(path string) string {
	if parts := pickPattern.FindStringSubmatch(path); parts != nil {
		return parts[1]
	}
	return path
}

// Load reads and validates a spec.
func (l Loader) Load(pathAndName string) (*schema.Spec, error) {
	path := File(pathAndName)
	warn := func(message string) {
		if l.Warn != nil {
			l.Warn(path + ": " + message)
		}
	}
	pick := strings.TrimPrefix(pathAndName[len(path):], ":")
	pythonReader := python.Reader{File: path, Pick: pick, Warn: warn}
	protoReader := protofile.Reader{File: path, Pick: pick, ImportPaths: l.ProtoPaths, Open: l.Open}
	read := spectext.Read
	var parse func([]byte) (*schema.Spec, error)
	switch strings.ToLower(filepath.Ext(path)) {
	case ".json":
		parse = func(text []byte) (*schema.Spec, error) { return l.parseJSON(path, text) }
	case ".py":
		parse = pythonReader.Script
	case ".ipynb":
		parse = pythonReader.Notebook
	case ".pbtxt", ".txtpb":
		parse = tfmd.Reader{Warn: warn}.Text
	case ".pb":
		read = spectext.ReadBytes
		parse = tfmd.Reader{Warn: warn}.Binary
	case ".proto":
		parse = protoReader.Source
	case ".desc", ".binpb", ".protoset":
		read = spectext.ReadBytes
		parse = protoReader.DescriptorSet
	default:
		return nil, fmt.Errorf("%s: a spec file must end in .json, .py, .ipynb, .pbtxt, .txtpb, .pb, .proto, .desc, .binpb or .protoset", path)
	}
	data, err := read(l.Open, path)
	if err != nil {
		return nil, err
	}
	spec, err := parse(data)
	if err == nil {
		err = l.complete(spec)
	} else if !errors.Is(err, schema.ErrInvalid) {
		err = fmt.Errorf("%w: %w", schema.ErrInvalid, err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return spec, nil
}

// complete applies the loader's choices, and validates the result.
func (l Loader) complete(spec *schema.Spec) error {
	if l.Prepare != nil {
		if err := l.Prepare(spec); err != nil {
			return err
		}
	}
	return spec.Validate()
}

func (l Loader) parseJSON(path string, text []byte) (*schema.Spec, error) {
	spec := new(schema.Spec)
	err := spec.UnmarshalJSON(text)
	if err == nil || !tfds.IsDescription(text) {
		return spec, err
	}
	folder, _ := filepath.Split(path) // unlike filepath.Dir, this leaves a URL whole
	reader := tfds.Reader{
		CanOmit:     l.CanOmit,
		StoresBytes: l.StoresBytes,
		ReadBeside:  func(name string) ([]byte, error) { return spectext.Read(l.Open, folder+name) },
	}
	return reader.Spec(text)
}
