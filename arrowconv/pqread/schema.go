package pqread

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

// maxDepth keeps a level within a byte.
const maxDepth = 250

// An element is one of Parquet's schema, in a tree. A leaf has no children, and a column in each row group.
type element struct {
	*format.SchemaElement
	children []*element
	column   int
}

// A node is a list, a struct or a leaf of an Arrow field.
//
// Parquet stores only the leaves, each value with two levels. The definition level says how many of the optional
// and repeated elements above the value are there. The repetition level says how many of the lists go on from the value before.
// For an optional list of optional numbers, the rows [1, null], [] and null give the pairs (3, 0), (2, 1), (1, 0) and (0, 0).
type node struct {
	arrow.Field
	children []*node
	levels
	// A leaf has these.
	column int
	values *valueType
}

// levels are those by which a node's slots are found. A slot is a row, or an element of the nearest list above.
type levels struct {
	// A value starts a slot if its repetition level is at most lists, and its definition level at least slot.
	lists, slot byte
	// The slot is null if its definition level is less than present.
	present byte
}

// fieldsOf returns the fields of a schema, and how many leaves it has.
func fieldsOf(schema []format.SchemaElement) (fields []*node, leaves int, err error) {
	t := treeReader{rest: schema}
	root := t.next(0)
	if t.isBroken || len(t.rest) > 0 {
		return nil, 0, errors.New("its schema is no tree, or is nested too deeply")
	}
	return structOf(root, levels{}).children, t.leaves, nil
}

// A treeReader reads the elements of a schema, which are stored depth first.
type treeReader struct {
	rest     []format.SchemaElement
	leaves   int
	isBroken bool
}

func (t *treeReader) next(depth int) *element {
	if len(t.rest) == 0 || depth > maxDepth {
		t.isBroken = true
		return nil
	}
	e := &element{SchemaElement: &t.rest[0], column: t.leaves}
	t.rest = t.rest[1:]
	if e.NumChildren.V == 0 && e.Type.Valid && depth > 0 {
		t.leaves++
	}
	for i := int32(0); i < e.NumChildren.V && !t.isBroken; i++ {
		before := t.leaves
		if child := t.next(depth + 1); t.leaves > before { // a group without a leaf stores nothing
			e.children = append(e.children, child)
		}
	}
	return e
}

func (e *element) is(repetition format.FieldRepetitionType) bool {
	return e.RepetitionType.Valid && e.RepetitionType.V == repetition
}

func (e *element) wasConvertedFrom(converted deprecated.ConvertedType) bool {
	return e.ConvertedType.Valid && e.ConvertedType.V == converted
}

// nodeOf returns the node of an element whose parent has those levels.
func nodeOf(e *element, at levels) (n *node) {
	switch {
	case e.is(format.Repeated):
		n = listOf(contentsOf(e, at.inList()), at)
	case e.is(format.Optional):
		at.present++
		n = contentsOf(e, at)
		n.Nullable = true
	default:
		n = contentsOf(e, at)
	}
	n.Name = e.Name
	return n
}

func (l levels) inList() levels {
	return levels{lists: l.lists + 1, slot: l.present + 1, present: l.present + 1}
}

// contentsOf is nodeOf for an element whose own repetition is already in the levels.
func contentsOf(e *element, at levels) *node {
	if len(e.children) == 0 {
		values := valueTypeOf(e)
		return &node{Field: arrow.Field{Type: values.arrow}, levels: at, column: e.column, values: values}
	}
	_, isList := e.LogicalType.Value.(*format.ListType)
	_, isMap := e.LogicalType.Value.(*format.MapType)
	isList = isList || e.wasConvertedFrom(deprecated.List)
	isMap = isMap || e.wasConvertedFrom(deprecated.Map) || e.wasConvertedFrom(deprecated.MapKeyValue)
	repeated := e.children[0]
	switch {
	case !isList && !isMap || len(e.children) > 1 || !repeated.is(format.Repeated):
		return structOf(e, at)
	case isMap || repeated.isOldElementOf(e):
		return listOf(contentsOf(repeated, at.inList()), at)
	}
	return listOf(nodeOf(repeated.children[0], at.inList()), at)
}

// isOldElementOf reports whether the repeated child of a list is its element, and not the usual wrapper around that.
// These are the rules for backward compatibility in the format's LogicalTypes.md.
func (e *element) isOldElementOf(list *element) bool {
	return len(e.children) != 1 || e.children[0].is(format.Repeated) || e.Name == "array" || e.Name == list.Name+"_tuple"
}

func listOf(item *node, at levels) *node {
	item.Name = "item"
	return &node{Field: arrow.Field{Type: arrow.ListOfField(item.Field)}, children: []*node{item}, levels: at}
}

func structOf(e *element, at levels) *node {
	n := &node{levels: at}
	var fields []arrow.Field
	for _, child := range e.children {
		n.children = append(n.children, nodeOf(child, at))
		fields = append(fields, n.children[len(fields)].Field)
	}
	n.Type = arrow.StructOf(fields...)
	return n
}

// eachLeaf visits the leaves from n down.
func (n *node) eachLeaf(visit func(*node)) {
	if n.values != nil {
		visit(n)
	}
	for _, child := range n.children {
		child.eachLeaf(visit)
	}
}
