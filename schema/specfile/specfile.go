// Package specfile reads a spec in the form that its owner already has: JSON,
// a Python dict, or a TensorFlow Metadata schema.
//
// It is apart from package schema so that only its callers link a Python parser.
package specfile

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tfarrow/tfarrow/schema"
	"github.com/tfarrow/tfarrow/schema/internal/spectext"
)

// Load reads and validates a spec. The extension, in any case, tells the form:
//
//	.json   this project's own, as for [schema.Load]
//	.py     a dict of tf.io features, which is parsed and never run
//	.pbtxt  a TensorFlow Metadata schema, as text
//	.pb     the same, binary
func Load(path string) (*schema.Spec, error) { return LoadAs(path, "") }

// LoadAs is [Load] with a format that, unless empty, replaces the file's own.
// A Python file with ranking features needs one, since it cannot name any.
func LoadAs(path string, format schema.Format) (*schema.Spec, error) {
	read, parse := spectext.Read, parseJSON
	switch strings.ToLower(filepath.Ext(path)) {
	case ".json":
	case ".py":
		parse = parsePython
	case ".pbtxt":
		parse = parseTextSchema
	case ".pb":
		read, parse = spectext.ReadBytes, parseBinarySchema
	default:
		return nil, fmt.Errorf("%s: a spec file must end in .json, .py, .pbtxt or .pb", path)
	}
	data, err := read(path)
	if err != nil {
		return nil, err
	}
	spec, err := parse(data)
	if err == nil {
		if format != "" {
			spec.Format = format
		}
		err = spec.Validate()
	} else if !errors.Is(err, schema.ErrInvalid) {
		err = fmt.Errorf("%w: %w", schema.ErrInvalid, err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return spec, nil
}

func parseJSON(text []byte) (*schema.Spec, error) {
	spec := new(schema.Spec)
	return spec, spec.UnmarshalJSON(text)
}

// renamed gives a feature its column name, and drops a value key that says the same.
func renamed(f schema.Feature, name string) schema.Feature {
	if f.Name = name; f.ValueKey == name {
		f.ValueKey = ""
	}
	return f
}
