package message

import (
	"encoding/binary"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tfarrow/tfarrow/arrowconv/internal/builder"
	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/arrowconv/internal/tensorproto"
	"github.com/tfarrow/tfarrow/arrowconv/internal/typed"
	"github.com/tfarrow/tfarrow/schema"
)

// These are the parts of TensorFlow's Event and Summary.Value that the format TensorBoard needs.
var (
	eventSpec = schema.Spec{Format: schema.Protobuf, Messages: []schema.Message{
		{Name: "tensorflow.Event", Fields: []schema.MessageField{
			{Name: "wall_time", Number: 1, Type: "double"},
			{Name: "step", Number: 2, Type: "int64"},
			{Name: "summary", Number: 5, Type: "message", Of: "tensorflow.Summary", Label: schema.Optional},
		}},
		{Name: "tensorflow.Summary", Fields: []schema.MessageField{{Name: "value", Number: 1, Type: "bytes", Label: schema.Repeated}}},
	}}
	valueSpec = schema.Spec{Format: schema.Protobuf, Columns: []string{"tag", "node_name", "simple_value", "tensor"}, Messages: []schema.Message{
		{Name: "tensorflow.Summary.Value", Fields: []schema.MessageField{
			{Name: "tag", Number: 1, Type: "string"},
			{Name: "node_name", Number: 7, Type: "string"},
			{Name: "simple_value", Number: 2, Type: "float", Label: schema.Optional, OneOf: "value"},
			{Name: "image", Number: 4, Type: "bytes", Label: schema.Optional, OneOf: "value"},
			{Name: "histo", Number: 5, Type: "bytes", Label: schema.Optional, OneOf: "value"},
			{Name: "audio", Number: 6, Type: "bytes", Label: schema.Optional, OneOf: "value"},
			{Name: "tensor", Number: 8, Type: "bytes", Label: schema.Optional, OneOf: "value"},
		}},
	}}
)

// A view decodes one message at a time into nodes of its own, to be looked at.
type view struct {
	*Decoder
	nodes []*builder.Node
}

func newView(spec *schema.Spec, env *Env) view {
	arrowSchema, _ := spec.ArrowSchema() // the two specs are valid
	arena := &builder.Arena{Allocator: memory.NewGoAllocator()}
	var v view
	for _, column := range arrowSchema.Fields() {
		v.nodes = append(v.nodes, builder.NewNode(arena, column.Type))
	}
	v.Decoder = NewDecoder(Compile(spec, arrowSchema.Fields()), v.nodes, env)
	return v
}

func (v view) read(data []byte) *record.Fault {
	for _, node := range v.nodes {
		node.Truncate(0)
	}
	v.StartTile()
	fault := v.Append(data)
	if fault == nil {
		v.EndTile()
	}
	return fault
}

// Events is a [Decoder] for the records of a TensorBoard log. It gives each a row, whose lists have an element for each value of its summary.
type Events struct {
	event, value view
	tensor       tensorproto.Tensor

	wallTimes, steps *builder.Node
	// lists are the columns tag, value and summary, whose elements are the next three.
	lists                    []*builder.Node
	tags, scalars, summaries *builder.Node
}

// NewEvents returns a decoder into the nodes of all the format's columns, by name.
func NewEvents(nodes map[string]*builder.Node, env *Env) *Events {
	e := &Events{event: newView(&eventSpec, env), value: newView(&valueSpec, env), wallTimes: nodes["wall_time"], steps: nodes["step"]}
	e.lists = []*builder.Node{nodes["tag"], nodes["value"], nodes["summary"]}
	e.tags = e.lists[0].Children[0]
	e.scalars = e.lists[1].Children[0]
	e.summaries = e.lists[2].Children[0]
	return e
}

// StartTile has nothing to do, since every row is complete at once.
func (e *Events) StartTile() {}

// EndTile has nothing to do either.
func (e *Events) EndTile() {}

// Append decodes a record. After a fault the nodes must be truncated.
func (e *Events) Append(data []byte) *record.Fault {
	if fault := e.event.read(data); fault != nil {
		return fault
	}
	wallTime, step, values := e.event.nodes[0], e.event.nodes[1], e.event.nodes[2].Children[0].Children[0]
	e.wallTimes.CopyRows(wallTime, 0, 1)
	e.steps.CopyRows(step, 0, 1)
	for _, list := range e.lists {
		list.AddRows(1)
		list.EndRow(values.Rows())
	}
	for i := range values.Rows() {
		if fault := e.appendValue(values.Value(i)); fault != nil {
			return fault
		}
	}
	return nil
}

func (e *Events) appendValue(data []byte) *record.Fault {
	if fault := e.value.read(data); fault != nil {
		return fault
	}
	tag, nodeName, simple, tensor := e.value.nodes[0], e.value.nodes[1], e.value.nodes[2], e.value.nodes[3]
	if len(tag.Value(0)) == 0 { // as early releases of TensorFlow named a tensor
		tag = nodeName
	}
	e.tags.CopyRows(tag, 0, 1)
	scalar, isScalar := e.scalarOf(tensor.Value(0))
	if !simple.IsNull(0) {
		scalar, isScalar = float64(math.Float32frombits(binary.LittleEndian.Uint32(simple.Value(0)))), true
	}
	if isScalar {
		e.scalars.AppendNumber(math.Float64bits(scalar))
		e.summaries.AppendNulls(1)
	} else {
		e.scalars.AppendNulls(1)
		e.summaries.AppendString(data)
	}
	return nil
}

// scalarOf returns the value of a serialized tensor, if it is one number that float64 holds exactly.
func (e *Events) scalarOf(serialized []byte) (scalar float64, isScalar bool) {
	t := &e.tensor
	if t.Parse(serialized) != nil || len(t.Shape) > 0 || t.DType == schema.Bytes || t.DType == schema.Bool || t.Check() != nil {
		return 0, false
	}
	var word [8]byte
	copy(word[:], t.Content)
	bits := binary.LittleEndian.Uint64(word[:])
	if values := t.Values(); len(t.Content) == 0 && values.Next() {
		bits = values.Bits
	}
	unused := 64 - 8*t.DType.Size()
	switch {
	case t.DType == schema.Float64:
		return math.Float64frombits(bits), true
	case t.DType == schema.Float32:
		return float64(math.Float32frombits(uint32(bits))), true
	case t.DType == schema.BFloat16:
		return float64(math.Float32frombits(uint32(bits) << 16)), true
	case t.DType == schema.Float16:
		return float64(math.Float32frombits(typed.Float16To32(uint16(bits)))), true
	case arrow.IsUnsignedInteger(t.DType.ArrowType().ID()):
		number := int64(bits << unused >> unused)
		return float64(number), number >= 0 && schema.Float64.Holds(number)
	}
	number := int64(bits) << unused >> unused
	return float64(number), schema.Float64.Holds(number)
}
