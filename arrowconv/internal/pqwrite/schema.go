package pqwrite

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// maxDepth keeps definition levels within a byte, and below its top bit.
const maxDepth = 60

// A leaf is one Parquet column: the way from a field of the Arrow schema down to its values.
type leaf struct {
	field          int
	name           string
	path           []level
	physical       parquet.Type
	width          int // of a number
	text           bool
	maxDef, maxRep uint8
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
	parquet *schema.Schema
	stored  *arrow.Schema
	leaves  []leaf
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
		nodes, stored = append(nodes, node), append(stored, storedField(field, false))
	}
	root, err := schema.NewGroupNode("schema", parquet.Repetitions.Required, nodes, -1)
	if err != nil {
		return nil, err
	}
	metadata := s.Metadata()
	l.parquet, l.stored = schema.NewSchema(root), arrow.NewSchema(stored, &metadata)
	return l, nil
}

// addNode returns the Parquet node of a field, and adds its leaves, which extend above.
func (l *layout) addNode(field arrow.Field, name string, above leaf) (schema.Node, error) {
	if len(above.path) >= maxDepth {
		return nil, fmt.Errorf("more than %d levels of nesting", maxDepth)
	}
	repetition := parquet.Repetitions.Required
	if field.Nullable {
		repetition = parquet.Repetitions.Optional
		above.maxDef++
	}
	here := level{kind: field.Type.ID(), nullable: field.Nullable, def: above.maxDef, rep: above.maxRep}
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
		element, err := l.addNode(field.Type.(arrow.ListLikeType).ElemField(), "element", below(here))
		if err != nil {
			return nil, err
		}
		repeated, err := schema.NewGroupNode("list", parquet.Repetitions.Repeated, schema.FieldList{element}, -1)
		if err != nil {
			return nil, err
		}
		return schema.NewGroupNodeLogical(name, repetition, schema.FieldList{repeated}, schema.NewListLogicalType(), -1)
	default:
		return l.addLeaf(field.Type, name, repetition, below(here))
	}
}

func (l *layout) addLeaf(dataType arrow.DataType, name string, repetition parquet.Repetition, leaf leaf) (schema.Node, error) {
	var logical schema.LogicalType = schema.NoLogicalType{}
	switch dataType.ID() {
	case arrow.BOOL:
		leaf.physical = parquet.Types.Boolean
	case arrow.INT32:
		leaf.physical, leaf.width = parquet.Types.Int32, 4
	case arrow.INT64:
		leaf.physical, leaf.width = parquet.Types.Int64, 8
	case arrow.FLOAT32:
		leaf.physical, leaf.width = parquet.Types.Float, 4
	case arrow.BINARY:
		leaf.physical = parquet.Types.ByteArray
	case arrow.STRING:
		leaf.physical, leaf.text, logical = parquet.Types.ByteArray, true, schema.StringLogicalType{}
	default:
		return nil, fmt.Errorf("cannot write the type %s to Parquet: want bool, int32, int64, float32, binary or utf8, or lists or structs of them", dataType)
	}
	l.leaves = append(l.leaves, leaf)
	return schema.NewPrimitiveNodeLogical(name, repetition, logical, leaf.physical, -1, -1)
}

// storedField makes a list of each fixed-size list that may be null or is empty, which pyarrow cannot read.
func storedField(field arrow.Field, inNullableStruct bool) arrow.Field {
	mayBeNull := field.Nullable || inNullableStruct
	switch t := field.Type.(type) {
	case *arrow.StructType:
		children := t.Fields()
		for i, child := range children {
			children[i] = storedField(child, mayBeNull)
		}
		field.Type = arrow.StructOf(children...)
	case *arrow.ListType:
		field.Type = arrow.ListOfField(storedField(t.ElemField(), false))
	case *arrow.LargeListType:
		field.Type = arrow.LargeListOfField(storedField(t.ElemField(), false))
	case *arrow.FixedSizeListType:
		if element := storedField(t.ElemField(), false); mayBeNull || t.Len() == 0 {
			field.Type = arrow.ListOfField(element)
		} else {
			field.Type = arrow.FixedSizeListOfField(t.Len(), element)
		}
	}
	return field
}
