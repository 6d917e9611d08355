package pqwrite

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tfarrow/tfarrow/schema"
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
	// elements are Parquet's schema, from its root on.
	elements []schemaElement
	stored   *arrow.Schema
	leaves   []leaf
}

func newLayout(s *arrow.Schema) (*layout, error) {
	if s.NumFields() == 0 {
		return nil, errors.New("a Parquet file needs a column: without one, readers fail or lose the row count")
	}
	l := &layout{elements: []schemaElement{{name: "schema", repetition: ofRoot, children: s.NumFields()}}}
	var stored []arrow.Field
	for i, field := range s.Fields() {
		if err := l.addNode(field, schemaElement{name: field.Name, repetition: required}, leaf{field: i, name: field.Name}); err != nil {
			return nil, fmt.Errorf("column %q: %w", field.Name, err)
		}
		stored = append(stored, storedField(field, false))
	}
	metadata := s.Metadata()
	l.stored = arrow.NewSchema(stored, &metadata)
	for i := range l.leaves {
		l.leaves[i].constant = newConstantLevels(&l.leaves[i])
	}
	return l, nil
}

// addNode completes the element of a field, and adds it and those below it. Their leaves extend above.
func (l *layout) addNode(field arrow.Field, element schemaElement, above leaf) error {
	if len(above.path) >= maxDepth {
		return fmt.Errorf("more than %d levels of nesting", maxDepth)
	}
	above.nodeNames = append(slices.Clip(above.nodeNames), element.name)
	if field.Nullable {
		element.repetition = optional
		above.maxDef++
	}
	here := level{kind: field.Type.ID(), nullable: mayBeNull(field), def: above.maxDef, rep: above.maxRep}
	if fixed, ok := field.Type.(*arrow.FixedSizeListType); ok {
		here.size = int(fixed.Len())
	}
	below := func(here level) leaf {
		extended := above
		extended.path = append(slices.Clone(above.path), here)
		return extended
	}
	switch here.kind {
	case arrow.STRUCT:
		children := field.Type.(*arrow.StructType).Fields()
		if len(children) == 0 {
			return errors.New("cannot write a struct without fields to Parquet")
		}
		element.children = len(children)
		l.elements = append(l.elements, element)
		for i, child := range children {
			here.child = i
			if err := l.addNode(child, schemaElement{name: child.Name}, below(here)); err != nil {
				return err
			}
		}
		return nil
	case arrow.LIST, arrow.LARGE_LIST, arrow.FIXED_SIZE_LIST, arrow.MAP:
		above.maxDef++
		above.maxRep++
		return l.addList(field.Type.(arrow.ListLikeType), element, below(here))
	default:
		return l.addLeaf(field.Type, element, below(here))
	}
}

// addList adds a list or a map. A list has a repeated group around its element, and a map repeats the struct of its entries itself.
func (l *layout) addList(dataType arrow.ListLikeType, element schemaElement, above leaf) error {
	element.children = 1
	if dataType.ID() == arrow.MAP {
		element.logical = mapLogical
		l.elements = append(l.elements, element)
		return l.addNode(arrow.Field{Type: dataType.Elem()}, schemaElement{name: "key_value", repetition: repeated}, above)
	}
	element.logical = listLogical
	l.elements = append(l.elements, element, schemaElement{name: "list", repetition: repeated, children: 1})
	above.nodeNames = append(slices.Clip(above.nodeNames), "list")
	return l.addNode(dataType.ElemField(), schemaElement{name: "element"}, above)
}

func (l *layout) addLeaf(dataType arrow.DataType, element schemaElement, leaf leaf) (err error) {
	if leaf.valueType, err = valueTypeOf(dataType); err != nil {
		return err
	}
	element.physical = leaf.physical
	element.logical = leaf.logical
	l.elements = append(l.elements, element)
	l.leaves = append(l.leaves, leaf)
	return nil
}

// mayBeNull is false for a field that is nullable only in name.
func mayBeNull(field arrow.Field) bool {
	return field.Nullable && field.Metadata.FindKey(schema.NeverNullKey) < 0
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
