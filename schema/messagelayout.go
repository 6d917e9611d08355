package schema

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
)

// An expansion maps the messages of a valid Protobuf spec to Arrow types.
//
// It looks only into the fields that are picked, and stops at the first leaf past a
// limit. So a short schema that stands for billions of leaves is refused at once.
type expansion struct {
	byName  map[string]Message
	retypes map[string]*Feature
	// unseen are the spec's Columns that have not been met. places is as [placesOfPrefixes] returns it for them all.
	unseen map[string]bool
	places map[string]int
	leaves int
}

// A position is where an expansion is.
type position struct {
	path string
	// around are the names of the messages that hold it, and depth counts the lists and structs.
	around []string
	depth  int
	// isWhole is set if all that lies below it is picked.
	isWhole bool
}

// messageColumns returns the columns of a Protobuf spec that are picked.
func (s *Spec) messageColumns() ([]Column, error) {
	if err := s.validateMessages(); err != nil {
		return nil, err
	}
	e := expansion{byName: s.messagesByName(), retypes: make(map[string]*Feature), unseen: make(map[string]bool), places: placesOfPrefixes(s.Columns)}
	for i, f := range s.Features {
		e.retypes[f.Name] = &s.Features[i]
	}
	for _, path := range s.Columns {
		if e.unseen[path] {
			return nil, invalid("columns: duplicate column %q", path)
		}
		e.unseen[path] = true
	}
	fields, err := e.members(s.Messages[0], position{isWhole: len(s.Columns) == 0})
	if err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(s.Columns, func(path string) bool { return e.unseen[path] }); at >= 0 {
		return nil, invalid("columns: there is no column %q", s.Columns[at])
	}
	if len(fields) == 0 {
		return nil, invalid("the message %q has no fields, and a table needs a column", s.Messages[0].Name)
	}
	slices.SortStableFunc(fields, func(a, b arrow.Field) int { return e.places[a.Name] - e.places[b.Name] })
	var columns []Column
	for _, field := range fields {
		columns = append(columns, Column{Field: field, Section: MessageFields, EmptyBytes: emptyBytesOf(field.Type)})
	}
	return columns, nil
}

// members returns the fields of a message that are picked, or that have something picked below them.
func (e *expansion) members(m Message, at position) (fields []arrow.Field, err error) {
	for _, f := range m.Fields {
		if _, isOnTheWay := e.places[at.pathOf(f)]; !isOnTheWay && !at.isWhole {
			continue
		}
		field, err := e.field(f, m, at)
		if err != nil {
			return nil, err
		}
		if field.Type != nil {
			fields = append(fields, field)
		}
	}
	return fields, nil
}

func (at position) pathOf(f MessageField) string {
	if at.path == "" {
		return f.Name
	}
	return at.path + "." + f.Name
}

// field maps a field of the message m, which is at a position. The result has no type if nothing in it is picked.
func (e *expansion) field(f MessageField, m Message, at position) (field arrow.Field, err error) {
	at.path = at.pathOf(f)
	at.around = append(at.around, m.Name)
	at.isWhole = at.isWhole || e.unseen[at.path]
	delete(e.unseen, at.path)
	if f.Label == Repeated || f.Label == Map {
		at.depth++
	}
	switch {
	case at.depth > maxNesting:
		return field, invalid("the field %.200q lies in more than the limit of %d levels of nesting; leave it out with --columns or --exclude", at.path, maxNesting)
	case slices.Contains(at.around, f.Of) && f.Label == Map:
		return field, invalid("the map %q has entries of a message that holds it", at.path)
	case f.Label == Map:
		field.Type, err = e.mapType(e.byName[f.Of], at)
	case f.isMessage() && !slices.Contains(at.around, f.Of) && len(e.byName[f.Of].Fields) > 0:
		field.Type, err = e.structType(e.byName[f.Of], at)
	case at.isWhole:
		field, err = e.leaf(f, at)
	}
	if f.Label == Repeated && field.Type != nil {
		field = list(arrow.Field{Type: field.Type})
	}
	field.Name = f.Name
	field.Nullable = field.Nullable || f.Label == Optional
	return field, err
}

func (e *expansion) structType(m Message, at position) (arrow.DataType, error) {
	at.depth++
	fields, err := e.members(m, at)
	if len(fields) == 0 {
		return nil, err
	}
	return arrow.StructOf(fields...), nil
}

// mapType always has the key, and has the whole value unless a part of it is picked.
func (e *expansion) mapType(entry Message, at position) (arrow.DataType, error) {
	at.depth++
	whole := at
	whole.isWhole = true
	if _, isValuePicked := e.places[at.pathOf(entry.Fields[1])]; !isValuePicked {
		at = whole
	}
	key, err := e.field(entry.Fields[0], entry, whole)
	if err != nil {
		return nil, err
	}
	if retype := e.retypes[at.pathOf(entry.Fields[0])]; retype != nil && retype.As != nil {
		return nil, invalid("feature %q: the key of a map cannot be decoded", retype.Name)
	}
	value, err := e.field(entry.Fields[1], entry, at)
	if value.Type == nil {
		return nil, err
	}
	return arrow.MapOfFields(key, value), nil
}

func (e *expansion) leaf(f MessageField, at position) (arrow.Field, error) {
	e.leaves++
	switch retype := e.retypes[at.path]; {
	case e.leaves > MaxFeatures:
		return arrow.Field{}, invalid("the message has more leaves than the limit of %d; pick some of them with --columns", MaxFeatures)
	case retype != nil && at.depth+retype.As.nesting() > maxNesting:
		return arrow.Field{}, invalid("feature %q: it has more than the limit of %d levels of nesting", at.path, maxNesting)
	case retype != nil:
		field := retype.valueField()
		field.Nullable = retype.As != nil && retype.As.Encoding != "" // no array or picture stands for zero
		return field, nil
	case f.isMessage() && !slices.Contains(at.around, f.Of): // it has no fields
		return arrow.Field{Type: Bool.ArrowType()}, nil
	}
	return arrow.Field{Type: f.arrowType()}, nil
}

// emptyBytesOf returns what a null or zero of a type takes.
func emptyBytesOf(dataType arrow.DataType) (size int64) {
	switch t := dataType.(type) {
	case *arrow.StructType:
		for _, field := range t.Fields() {
			size += emptyBytesOf(field.Type)
		}
		return size
	case *arrow.FixedSizeListType:
		return max(offsetBytes, int64(t.Len())*emptyBytesOf(t.Elem()))
	case arrow.FixedWidthDataType:
		return int64(t.BitWidth()+7) / 8
	}
	return offsetBytes
}

// eventColumns returns all the columns of the format TensorBoard. An event has a list of each of the last three.
func eventColumns() []Column {
	columns := []Column{
		{Field: arrow.Field{Name: "wall_time", Type: Float64.ArrowType()}},
		{Field: arrow.Field{Name: "step", Type: Int64.ArrowType()}},
		{Field: arrow.Field{Name: "tag", Type: UTF8.ArrowType()}},
		{Field: arrow.Field{Name: "value", Type: Float64.ArrowType(), Nullable: true}},
		{Field: arrow.Field{Name: "summary", Type: Bytes.ArrowType(), Nullable: true}},
	}
	for i := range columns {
		c := &columns[i]
		c.Section = MessageFields
		c.EmptyBytes = emptyBytesOf(c.Field.Type)
		if i >= 2 {
			c.Exploded = list(c.Field).Type
		}
	}
	return columns
}
