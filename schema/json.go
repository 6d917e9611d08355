package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tfarrow/tfarrow/schema/internal/spectext"
)

// Load reads and validates a JSON spec.
func Load(path string) (*Spec, error) {
	spec := new(Spec)
	text, err := spectext.Read(nil, path)
	if err != nil {
		return nil, err
	}
	err = spec.UnmarshalJSON(text)
	if err == nil {
		err = spec.Validate()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return spec, nil
}

// UnmarshalJSON replaces the spec. It refuses unknown and repeated fields, and
// leaves the rest to [Spec.Validate].
func (s *Spec) UnmarshalJSON(text []byte) error {
	if syntax := new(json.SyntaxError); errors.As(json.Unmarshal(text, new(struct{})), &syntax) {
		return invalid("line %d: %w", spectext.Line(text, max(int(syntax.Offset)-1, 0)), syntax)
	}
	*s = Spec{}
	_, err := decodeObject(text, map[string]any{
		"format": &s.Format, "features": &s.Features, "feature_lists": &s.FeatureLists,
		"example_features": &s.ExampleFeatures, "size_feature": &s.SizeFeature, "mask_feature": &s.MaskFeature,
		"messages": &s.Messages, "enums": &s.Enums, "list_size": &s.ListSize, "columns": &s.Columns, "explode": &s.Explode,
	})
	if err != nil {
		return invalid("%w", err)
	}
	return nil
}

// MarshalJSON writes the form that [Load] reads.
func (s Spec) MarshalJSON() ([]byte, error) {
	type plain Spec
	if s.Format == "" {
		s.Format = Example
	}
	return json.Marshal(plain(s))
}

// UnmarshalJSON replaces the feature. Numbers in its default stay exact, as json.Number.
func (f *Feature) UnmarshalJSON(text []byte) error {
	*f = Feature{}
	var name *string // "" is a name, and null is none
	_, err := decodeObject(text, map[string]any{
		"name": &name, "kind": &f.Kind, "dtype": &f.DType, "value_key": &f.ValueKey, "as": &f.As,
		"shape": &f.Shape, "default": &f.Default, "nullable": &f.Nullable, "allow_missing": &f.AllowMissing,
		"partitions": &f.Partitions, "row_splits_dtype": &f.RowSplitsDType,
		"index_keys": &f.IndexKeys, "size": &f.Size, "already_sorted": &f.AlreadySorted,
	})
	if name != nil {
		f.Name = *name
	}
	if f.DType == "string" {
		f.DType = Bytes
	}
	switch {
	case err != nil:
		return fmt.Errorf("feature %q: %w", f.Name, err)
	case name == nil:
		return fmt.Errorf("a feature has no name: %.80q", text)
	}
	return nil
}

// MarshalJSON writes the feature, with its default flat.
func (f Feature) MarshalJSON() (text []byte, err error) {
	type plain Feature
	f.Default, err = f.jsonDefault()
	if err != nil {
		return nil, invalid("feature %q: %w", f.Name, err)
	}
	return json.Marshal(plain(f))
}

// UnmarshalJSON replaces the meaning. With labels, the dtype may be left out for int64.
func (m *Meaning) UnmarshalJSON(text []byte) error {
	*m = Meaning{}
	_, err := decodeObject(text, map[string]any{
		"encoding": &m.Encoding, "dtype": &m.DType, "shape": &m.Shape, "shape_key": &m.ShapeKey, "size_keys": &m.SizeKeys, "labels": &m.Labels,
	})
	if err != nil {
		return fmt.Errorf("as: %w", err)
	}
	if m.Encoding == "none" {
		m.Encoding = ""
	}
	switch {
	case m.DType == "string":
		m.DType = Bytes
	case m.DType == "" && m.Encoding == "" && len(m.Labels) > 0:
		m.DType = Int64
	}
	return nil
}

// UnmarshalJSON reads {"row_lengths": KEY} and its like, or {"uniform_row_length": N}.
func (p *Partition) UnmarshalJSON(text []byte) error {
	*p = Partition{}
	seen, err := decodeObject(text, map[string]any{
		string(RowSplits): &p.Key, string(RowLengths): &p.Key, string(RowStarts): &p.Key,
		string(RowLimits): &p.Key, string(ValueRowIDs): &p.Key, string(UniformRowLength): &p.Length,
	})
	if err == nil && len(seen) != 1 {
		return fmt.Errorf("a partition has one field, found %d", len(seen))
	}
	for kind := range seen {
		p.Kind = PartitionKind(kind)
	}
	return err
}

// MarshalJSON writes the form that [Partition.UnmarshalJSON] reads.
func (p Partition) MarshalJSON() ([]byte, error) {
	if p.Kind == UniformRowLength {
		return json.Marshal(map[PartitionKind]int{p.Kind: p.Length})
	}
	return json.Marshal(map[PartitionKind]string{p.Kind: p.Key})
}

// decodeObject fills targets by exact field name. It goes on after a fault, so
// that the caller can name the feature wherever its name stands.
func decodeObject(text []byte, targets map[string]any) (seen map[string]bool, first error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if token, err := decoder.Token(); err != nil || token != json.Delim('{') {
		return nil, fmt.Errorf("want a JSON object, found %.40q", bytes.TrimSpace(text))
	}
	seen = make(map[string]bool)
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		name, _ := token.(string)
		target, known := targets[name]
		if !known {
			target = new(json.RawMessage)
		}
		switch target := target.(type) {
		case *[]Feature:
			if err := decodeFeatures(decoder, name, target); err != nil {
				return nil, err
			}
		case *[]int:
			err = decodeList(decoder, target)
		case *[]int64:
			err = decodeList(decoder, target)
		case *[]string:
			err = decodeList(decoder, target)
		default:
			err = decoder.Decode(target)
		}
		if mismatch := new(json.UnmarshalTypeError); errors.As(err, &mismatch) {
			err = fmt.Errorf("%s: want %s, found %s", name, describeTarget(target), mismatch.Value)
		}
		if !known {
			err = fmt.Errorf("unknown field %q: want %s", name, strings.Join(slices.Sorted(maps.Keys(targets)), ", "))
		} else if seen[name] {
			err = fmt.Errorf("the field %q is given twice", name)
		}
		seen[name] = true
		if first == nil {
			first = err
		}
	}
	return seen, first
}

// decodeList refuses a null item, which encoding/json would take for zero.
func decodeList[T any](decoder *json.Decoder, list *[]T) error {
	var items []*T
	if err := decoder.Decode(&items); err != nil {
		return err
	}
	for _, item := range items {
		if item == nil {
			return &json.UnmarshalTypeError{Value: "null"}
		}
		*list = append(*list, *item)
	}
	return nil
}

// decodeFeatures goes one by one, to refuse too many before it has read them all.
func decodeFeatures(decoder *json.Decoder, section string, features *[]Feature) error {
	if token, err := decoder.Token(); token == nil {
		return err
	} else if token != json.Delim('[') {
		return fmt.Errorf("%s: want a list of objects", section)
	}
	for decoder.More() {
		var f Feature
		if err := decoder.Decode(&f); err != nil {
			return err
		}
		*features = append(*features, f)
		if len(*features) > spectext.MaxFeatures {
			return spectext.ErrTooManyFeatures
		}
	}
	_, err := decoder.Token()
	return err
}

func describeTarget(target any) string {
	switch name := fmt.Sprintf("%T", target); {
	case strings.HasPrefix(name, "*[]int"):
		return "a list of whole numbers"
	case name == "*[]string":
		return "a list of strings"
	case strings.HasPrefix(name, "*[]"):
		return "a list of objects"
	case strings.HasPrefix(name, "*map"):
		return `an object such as {"Kind": {"1": "CAR"}}`
	case name == "*int" || name == "*int32":
		return "a whole number"
	case name == "*bool":
		return "true or false"
	}
	return "a string"
}
