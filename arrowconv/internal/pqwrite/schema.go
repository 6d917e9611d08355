package pqwrite

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"

	spec "github.com/tfarrow/tfarrow/schema"
)

// maxDepth keeps definition levels within a byte, and below its top bit.
const maxDepth = 60

// A leaf is one Parquet column: the way from a field of the Arrow schema down to its values.
type leaf struct {
	valueType      // embedded, since the encoder asks for little else
	field          int
	name           string
	path           []level
	nodeNames      []string // from the field down, as Parquet's schema has them
	maxDef, maxRep uint8
	constant       *constantLevels // nil unless all rows have the same levels
}

// A level is one Arrow array on a leaf's path.
type level struct {
	kind     arrow.Type
	child    int // which field of a struct
	size     int // of a fixed-size list
	nullable bool
	def      uint8 // the definition level when this one is not null
	rep      uint8 // the repetition level of its siblings
}

type layout struct {
	root   *schema.GroupNode
	stored *arrow.Schema
	leaves []leaf
}

func newLayout(s *arrow.Schema) (*layout, error) {
	if s.NumFields() == 0 {
		return nil, errors.New("a Parquet file needs a column: without one, readers fail or lose the row count")
	}
	l := new(layout)
	var nodes schema.FieldList
	var stored []arrow.Field
	for i, field := range s.Fields() {
		node, err := l.addNode(field, field.Name, leaf{field: i, name: field.Name})
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", field.Name, err)
		}
		nodes = append(nodes, node)
		stored = append(stored, storedField(field, false))
	}
	root, err := schema.NewGroupNode("schema", parquet.Repetitions.Required, nodes, -1)
	if err != nil {
		return nil, err
	}
	metadata := s.Metadata()
	l.root = root
	l.stored = arrow.NewSchema(stored, &metadata)
	for i := range l.leaves {
		l.leaves[i].constant = newConstantLevels(&l.leaves[i])
	}
	return l, nil
}

// addNode returns the Parquet node of a field, and adds its leaves, which extend above.
func (l *layout) addNode(field arrow.Field, name string, above leaf) (schema.Node, error) {
	if len(above.path) >= maxDepth {
		return nil, fmt.Errorf("more than %d levels of nesting", maxDepth)
	}
	above.nodeNames = append(slices.Clip(above.nodeNames), name)
	repetition := parquet.Repetitions.Required
	if field.Nullable {
		repetition = parquet.Repetitions.Optional
		above.maxDef++
	}
	here := level{kind: field.Type.ID(), nullable: mayBeNull(field), def: above.maxDef, rep: above.maxRep}
	below := func(here level) leaf {
		extended := above
		extended.path = append(slices.Clone(above.path), here)
		return extended
	}
	switch here.kind {
	case arrow.STRUCT:
		var children schema.FieldList
		for i, child := range field.Type.(*arrow.StructType).Fields() {
			here.child = i
			node, err := l.addNode(child, child.Name, below(here))
			if err != nil {
				return nil, err
			}
			children = append(children, node)
		}
		if len(children) == 0 {
			return nil, errors.New("cannot write a struct without fields to Parquet")
		}
		return schema.NewGroupNode(name, repetition, children, -1)
	case arrow.LIST, arrow.LARGE_LIST, arrow.FIXED_SIZE_LIST:
		if fixed, ok := field.Type.(*arrow.FixedSizeListType); ok {
			here.size = int(fixed.Len())
		}
		above.maxDef++
		above.maxRep++
		above.nodeNames = append(slices.Clip(above.nodeNames), "list")
		element, err := l.addNode(field.Type.(arrow.ListLikeType).ElemField(), "element", below(here))
		if err != nil {
			return nil, err
		}
		repeated, err := schema.NewGroupNode("list", parquet.Repetitions.Repeated, schema.FieldList{element}, -1)
		if err != nil {
			return nil, err
		}
		return schema.NewGroupNodeLogical(name, repetition, schema.FieldList{repeated}, schema.NewListLogicalType(), -1)
	case arrow.MAP:
		above.maxDef++
		above.maxRep++
		return l.addMap(field.Type.(*arrow.MapType), name, repetition, below(here))
	default:
		return l.addLeaf(field.Type, name, repetition, below(here))
	}
}

// addMap is like a list of structs, but that Parquet has one repeated group for the two levels.
func (l *layout) addMap(dataType *arrow.MapType, name string, repetition parquet.Repetition, above leaf) (schema.Node, error) {
	node, err := l.addNode(arrow.Field{Type: dataType.Elem()}, "key_value", above)
	if err != nil {
		return nil, err
	}
	entry := node.(*schema.GroupNode)
	repeated, err := schema.NewGroupNode("key_value", parquet.Repetitions.Repeated, schema.FieldList{entry.Field(0), entry.Field(1)}, -1)
	if err != nil {
		return nil, err
	}
	return schema.NewGroupNodeLogical(name, repetition, schema.FieldList{repeated}, schema.MapLogicalType{}, -1)
}

func (l *layout) addLeaf(dataType arrow.DataType, name string, repetition parquet.Repetition, leaf leaf) (schema.Node, error) {
	values, err := valueTypeOf(dataType)
	if err != nil {
		return nil, err
	}
	leaf.valueType = values
	l.leaves = append(l.leaves, leaf)
	logical := values.logical
	if logical == nil {
		logical = schema.NoLogicalType{}
	}
	return schema.NewPrimitiveNodeLogical(name, repetition, logical, values.physical, -1, -1)
}

// mayBeNull is false for a field that is nullable only in name.
func mayBeNull(field arrow.Field) bool {
	return field.Nullable && field.Metadata.FindKey(spec.NeverNullKey) < 0
}

// storedField returns a field as readers should take it. It makes a list of each
// fixed-size list that may be null or is empty, which pyarrow cannot read.
func storedField(field arrow.Field, inNullableStruct bool) arrow.Field {
	hasNulls := mayBeNull(field) || inNullableStruct
	switch t := field.Type.(type) {
	case *arrow.StructType:
		children := t.Fields()
		for i, child := range children {
			children[i] = storedField(child, hasNulls)
		}
		field.Type = arrow.StructOf(children...)
	case *arrow.ListType:
		field.Type = arrow.ListOfField(storedField(t.ElemField(), false))
	case *arrow.MapType:
		field.Type = arrow.MapOfFields(storedField(t.KeyField(), false), storedField(t.ItemField(), false))
	case *arrow.LargeListType:
		field.Type = arrow.LargeListOfField(storedField(t.ElemField(), false))
	case *arrow.FixedSizeListType:
		element := storedField(t.ElemField(), false)
		if hasNulls || t.Len() == 0 {
			field.Type = arrow.ListOfField(element)
		} else {
			field.Type = arrow.FixedSizeListOfField(t.Len(), element)
		}
	default:
		if values, _ := valueTypeOf(t); values.readBack != nil {
			field.Type = values.readBack
		}
	}
	return field
}
