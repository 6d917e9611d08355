// Package message decodes any protobuf message, straight from the wire into builder nodes.
//
// A [Table] is compiled once from a spec. A [Decoder] runs one small loop over it for each message.
//
// A value goes to its node as soon as it is met, at the row of its message. An absent field costs nothing
// then: its node falls behind, and is padded when its next value comes or the tile ends. So fields may come in
// any order. One that comes again finds its node a row ahead, and replaces, merges or extends that last row.
package message

import (
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/tfarrow/tfarrow/arrowconv/internal/builder"
	"github.com/tfarrow/tfarrow/arrowconv/internal/typed"
	"github.com/tfarrow/tfarrow/schema"
)

// An action is what is done with a field's value.
type action uint8

const (
	skip       action = iota // the field is left out
	copyNumber               // keeps as many of its low bits as the node has
	unzigzag
	toBool
	nameEnum
	copyBytes
	copyText
	concatenate // a message that stays serialized, and so merges by concatenation
	descend     // a struct, or the bool of a message without fields
	convert     // by a typed leaf
)

// encodings has, for each type of field, how it is stored and what is usually done with it.
var encodings = map[string]struct {
	wireType protowire.Type
	action   action
}{
	"int32": {protowire.VarintType, copyNumber}, "int64": {protowire.VarintType, copyNumber},
	"uint32": {protowire.VarintType, copyNumber}, "uint64": {protowire.VarintType, copyNumber},
	"sint32": {protowire.VarintType, unzigzag}, "sint64": {protowire.VarintType, unzigzag},
	"bool": {protowire.VarintType, toBool}, "enum": {protowire.VarintType, nameEnum},
	"fixed32": {protowire.Fixed32Type, copyNumber}, "sfixed32": {protowire.Fixed32Type, copyNumber}, "float": {protowire.Fixed32Type, copyNumber},
	"fixed64": {protowire.Fixed64Type, copyNumber}, "sfixed64": {protowire.Fixed64Type, copyNumber}, "double": {protowire.Fixed64Type, copyNumber},
	"bytes": {protowire.BytesType, copyBytes}, "string": {protowire.BytesType, copyText},
	"message": {protowire.BytesType, descend}, "group": {protowire.StartGroupType, descend},
}

// A Table says what becomes of each field of one message, at one path. It is shared, and never changes.
type Table struct {
	name, path string
	fields     []field
	// isRaw says that the whole record is the value of the one field.
	isRaw bool
	// byNumber has the index of each field. byLowNumber is the shortcut for the numbers of a one-byte tag, with -1 for none.
	byNumber    map[protowire.Number]int
	byLowNumber [16]int
	// isScalar says, for each one-byte tag, whether a [run] may have it.
	isScalar [128]bool
}

// A field is an entry of a Table.
type field struct {
	// These are nil in a Table, and are set in the copy that a Decoder has. list is nil unless the field is repeated or a map.
	node, list *builder.Node
	leaf       typed.Leaf
	// rowBytes is what a row of node takes even if it is empty.
	rowBytes int64

	action   action
	wireType protowire.Type
	// oneOf has the indexes of the fields of its oneof, as far as they are picked.
	oneOf []int
	// inner is for descend.
	inner *Table
	// runTag is the tag of a list whose elements may come in a [run], and otherwise 0.
	runTag uint64

	declared schema.MessageField
	path     string
	// child is its index among the nodes of its message.
	child      int
	isNullable bool
	enum       *enum
	meaning    *schema.Meaning
}

// A compiler holds the parts of a spec by name.
type compiler struct {
	messages map[string]schema.Message
	enums    map[string]*enum
	meanings map[string]*schema.Meaning
}

// Compile returns the table of a valid spec of the format Protobuf or Raw. columns are the fields of its nodes, before any is exploded.
func Compile(spec *schema.Spec, columns []arrow.Field) *Table {
	c := compiler{messages: make(map[string]schema.Message), enums: make(map[string]*enum), meanings: make(map[string]*schema.Meaning)}
	for _, m := range spec.Messages {
		c.messages[m.Name] = m
	}
	for name, values := range spec.Enums {
		c.enums[name] = newEnum(maps.Clone(values))
	}
	for _, f := range spec.Features {
		if f.As != nil {
			c.meanings[f.Name] = new(*f.As)
		}
	}
	if spec.Format != schema.Raw {
		return c.table(spec.Messages[0], "", columns)
	}
	t := c.table(schema.Message{Fields: []schema.MessageField{{Name: columns[0].Name, Number: 1, Type: "bytes"}}}, "", columns)
	t.isRaw = true
	return t
}

// table follows the Arrow fields, so that what is picked and what stays serialized is decided only in package schema.
func (c *compiler) table(m schema.Message, prefix string, picked []arrow.Field) *Table {
	t := &Table{name: m.Name, path: strings.TrimSuffix(prefix, "."), byNumber: make(map[protowire.Number]int)}
	childOf := make(map[string]int)
	for i, target := range picked {
		childOf[target.Name] = i
	}
	members := make(map[string][]int) // of each oneof
	for i, declared := range m.Fields {
		f := field{declared: declared, path: prefix + declared.Name, wireType: encodings[declared.Type].wireType}
		if child, isPicked := childOf[declared.Name]; isPicked {
			f.child = child
			c.complete(&f, picked[child])
		}
		if f.action != skip && declared.OneOf != "" {
			members[declared.OneOf] = append(members[declared.OneOf], i)
		}
		t.fields = append(t.fields, f)
		t.byNumber[protowire.Number(declared.Number)] = i
	}
	for i := range t.fields {
		t.fields[i].oneOf = members[t.fields[i].declared.OneOf]
	}
	t.isScalar = scalarTags(t.fields)
	for number := range t.byLowNumber {
		t.byLowNumber[number] = slices.IndexFunc(m.Fields, func(f schema.MessageField) bool { return int(f.Number) == number })
	}
	return t
}

// complete fills in a field that is picked.
func (c *compiler) complete(f *field, target arrow.Field) {
	if f.isList() {
		target = target.Type.(arrow.ListLikeType).ElemField()
	}
	f.isNullable = target.Nullable
	f.action = encodings[f.declared.Type].action
	f.enum = c.enums[f.declared.Of]
	f.meaning = c.meanings[f.path]
	switch kind := target.Type.ID(); {
	case f.meaning != nil:
		f.action = convert
	case f.action == descend && kind == arrow.BINARY:
		f.action = concatenate
	case f.action == descend && kind == arrow.BOOL:
		f.inner = c.table(c.messages[f.declared.Of], f.path+".", nil)
	case f.action == descend:
		f.inner = c.table(c.messages[f.declared.Of], f.path+".", target.Type.(*arrow.StructType).Fields())
		if tag := protowire.EncodeTag(protowire.Number(f.declared.Number), f.wireType); f.isList() && f.wireType == protowire.BytesType && tag < 128 {
			f.runTag = tag
		}
	case kind == arrow.BINARY:
		f.action = copyBytes
	case kind == arrow.STRING && f.action == copyBytes:
		f.action = copyText
	}
}

func (f *field) isList() bool {
	return f.declared.Label == schema.Repeated || f.declared.Label == schema.Map
}

// bind returns a copy of the table whose fields have their nodes.
func (t *Table) bind(nodes []*builder.Node, work *typed.Workspace) *Table {
	bound := *t
	bound.fields = slices.Clone(t.fields)
	for i := range bound.fields {
		f := &bound.fields[i]
		if f.action == skip {
			continue
		}
		f.node = nodes[f.child]
		if f.isList() {
			f.list = f.node
			f.node = f.list.Children[0]
		}
		f.rowBytes = f.node.NullSize()
		if f.inner != nil {
			f.inner = f.inner.bind(f.node.Children, work)
		}
		if f.meaning != nil {
			f.leaf = typed.New(f.path, f.meaning, f.node, work)
		}
	}
	return &bound
}
