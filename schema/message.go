package schema

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
)

// A Message describes one type of protobuf message. Package specfile makes these from .proto files and descriptor sets.
type Message struct {
	Name string `json:"name"`
	// Fields are in the order of their columns. They include the known extensions, under their full
	// names. No name is a path into another field, so each path stands for one field.
	Fields []MessageField `json:"fields,omitempty"`
}

// A MessageField describes one field of a [Message].
type MessageField struct {
	Name   string `json:"name"`
	Number int32  `json:"number"`
	// Type is a scalar type as a .proto file spells it, or enum, message or group.
	Type string `json:"type"`
	// Of names the enum, or the message of a message or a group. That of a map has just the key and the value.
	Of    string `json:"of,omitempty"`
	Label Label  `json:"label,omitempty"`
	// OneOf, unless empty, is shared by the fields that replace each other.
	OneOf string `json:"oneof,omitempty"`
}

// A Label says how many values a field has. A field without one has one value, which is zero if it is absent.
type Label string

// The labels.
const (
	Optional Label = "optional" // null if it is absent
	Repeated Label = "repeated"
	Map      Label = "map"
)

const maxFieldNumber = 1<<29 - 1

// fieldTypes has the Arrow type of each field type, and the dtype that a feature has to retype it, if one can.
var fieldTypes = map[string]struct {
	arrow, stored DType
}{
	"int32": {Int32, Int64}, "sint32": {Int32, Int64}, "sfixed32": {Int32, Int64},
	"int64": {Int64, Int64}, "sint64": {Int64, Int64}, "sfixed64": {Int64, Int64},
	"uint32": {Uint32, Int64}, "fixed32": {Uint32, Int64}, "uint64": {Uint64, ""}, "fixed64": {Uint64, ""},
	"float": {Float32, Float32}, "double": {Float64, ""}, "bool": {Bool, ""},
	"string": {UTF8, UTF8}, "bytes": {Bytes, Bytes}, "enum": {UTF8, ""},
	"message": {Bytes, ""}, "group": {Bytes, ""}, // where they stay serialized
}

// DType returns the dtype of a feature that retypes the field. It is empty if there can be none.
func (f MessageField) DType() DType { return fieldTypes[f.Type].stored }

func (f MessageField) arrowType() arrow.DataType { return fieldTypes[f.Type].arrow.ArrowType() }

func (f MessageField) isMessage() bool { return f.Type == "message" || f.Type == "group" }

// UnmarshalJSON replaces the message.
func (m *Message) UnmarshalJSON(text []byte) error {
	*m = Message{}
	if _, err := decodeObject(text, map[string]any{"name": &m.Name, "fields": &m.Fields}); err != nil {
		return fmt.Errorf("message %q: %w", m.Name, err)
	}
	return nil
}

// UnmarshalJSON replaces the field.
func (f *MessageField) UnmarshalJSON(text []byte) error {
	*f = MessageField{}
	_, err := decodeObject(text, map[string]any{"name": &f.Name, "number": &f.Number, "type": &f.Type, "of": &f.Of, "label": &f.Label, "oneof": &f.OneOf})
	if err != nil {
		return fmt.Errorf("field %q: %w", f.Name, err)
	}
	return nil
}

// WalkFields visits the fields of a [Protobuf] spec's record in order, each under its path, such as tracks.states.x.
// It goes into the message of a field only if visit returns true, and never into one that stays serialized.
// A few messages can have billions of paths, so visit must set a limit.
func (s *Spec) WalkFields(visit func(path string, field MessageField) (descend bool)) {
	byName := s.messagesByName()
	var walk func(prefix string, around []string)
	walk = func(prefix string, around []string) {
		for _, f := range byName[around[len(around)-1]].Fields {
			if visit(prefix+f.Name, f) && f.isMessage() && !slices.Contains(around, f.Of) {
				walk(prefix+f.Name+".", append(around, f.Of))
			}
		}
	}
	if len(s.Messages) > 0 {
		walk("", []string{s.Messages[0].Name})
	}
}

func (s *Spec) messagesByName() map[string]Message {
	byName := make(map[string]Message, len(s.Messages))
	for _, m := range s.Messages {
		byName[m.Name] = m
	}
	return byName
}

func (s *Spec) validateMessages() error {
	byName := s.messagesByName()
	switch {
	case len(s.Messages) == 0:
		return invalid("the format protobuf needs the records' message; give --spec FILE.proto")
	case len(byName) < len(s.Messages):
		return invalid("two messages have one name")
	}
	for _, m := range s.Messages {
		names, numbers := make(map[string]bool), make(map[int32]bool)
		for _, f := range slices.SortedStableFunc(slices.Values(m.Fields), func(a, b MessageField) int { return len(a.Name) - len(b.Name) }) {
			err := s.validateField(f, byName)
			for start := range startsOf(f.Name) {
				if names[start] { // which would make a path ambiguous
					err = fmt.Errorf("its name is that of the field %q, or a path into it", start)
				}
			}
			if numbers[f.Number] {
				err = errors.New("another field has the same number")
			}
			if err != nil {
				return invalid("message %q: field %q: %w", m.Name, f.Name, err)
			}
			names[f.Name] = true
			numbers[f.Number] = true
		}
	}
	return s.validateRetypes()
}

func (s *Spec) validateField(f MessageField, byName map[string]Message) error {
	of, isKnown := byName[f.Of]
	switch {
	case f.Name == "" || !utf8.ValidString(f.Name):
		return errors.New("it needs a name in UTF-8")
	case f.Number < 1 || f.Number > maxFieldNumber:
		return fmt.Errorf("the number %d is not between 1 and 2^29-1", f.Number)
	case f.arrowType() == nil:
		return fmt.Errorf("unknown type %q: want a scalar type of protobuf, enum, message or group", f.Type)
	case !slices.Contains([]Label{"", Optional, Repeated, Map}, f.Label):
		return fmt.Errorf("unknown label %q: want optional, repeated or map", f.Label)
	case f.isMessage() && !isKnown || f.Type == "enum" && s.Enums[f.Of] == nil:
		return fmt.Errorf("there is no %s %q", f.Type, f.Of)
	case f.OneOf != "" && f.Label != Optional:
		return errors.New("the field of a oneof must be optional")
	case f.Label == Map && (f.Type != "message" || !of.isMapEntry()):
		return errors.New("a map needs a message of just a scalar key and a value, without labels")
	}
	return nil
}

func (m Message) isMapEntry() bool {
	return len(m.Fields) == 2 && m.Fields[0].Name == "key" && m.Fields[1].Name == "value" &&
		!m.Fields[0].isMessage() && m.Fields[0].Label == "" && m.Fields[1].Label == ""
}

// validateRetypes checks the features of a Protobuf spec. Each says how the values at one path are read.
func (s *Spec) validateRetypes() error {
	var paths []string
	for _, f := range s.Features {
		paths = append(paths, f.Name)
	}
	onTheWay := placesOfPrefixes(paths)
	stored := make(map[string]DType)
	s.WalkFields(func(path string, field MessageField) bool {
		stored[path] = field.DType()
		_, descend := onTheWay[path]
		return descend
	})
	holdsStrings := func(dtype DType) bool { return dtype == Bytes || dtype == UTF8 }
	for _, f := range s.Features {
		err := f.validate(Features)
		switch dtype := stored[f.Name]; {
		case err != nil:
		case f.Kind != FixedLen || len(f.Shape) > 0 || f.Default != nil || f.Nullable || f.ValueKey != "" || len(f.Keys()) > 1:
			err = errors.New("it retypes a field of a message, so it is a fixed_len with no more than a dtype and as")
		case f.As != nil && f.As.Encoding == FlatEncoding:
			err = errors.New("each number of a message is a value of its own, so it cannot have the encoding flat")
		case f.DType != dtype && (!holdsStrings(f.DType) || !holdsStrings(dtype)):
			err = fmt.Errorf("no field with that path holds %s values, or it is retyped twice", f.DType)
		}
		if err != nil {
			return invalid("feature %q: %w", f.Name, err)
		}
		delete(stored, f.Name)
	}
	return nil
}

// startsOf yields a path and those that lead to it: for "a.b.c" also "a.b" and "a".
func startsOf(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for end := len(path); end >= 0 && yield(path[:end]); {
			end = strings.LastIndexByte(path[:end], '.')
		}
	}
}

// placesOfPrefixes has a key for each of the paths, and for each that leads to one. Its value
// is the index of the first path that starts so: for "a.b" and "c", "a" and "a.b" have 0, and "c" has 1.
func placesOfPrefixes(paths []string) map[string]int {
	places := make(map[string]int)
	for i, path := range slices.Backward(paths) {
		for start := range startsOf(path) {
			places[start] = i
		}
	}
	return places
}
