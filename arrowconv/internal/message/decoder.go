package message

import (
	"encoding/binary"
	"errors"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/tfarrow/tfarrow/arrowconv/internal/builder"
	"github.com/tfarrow/tfarrow/arrowconv/internal/cause"
	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/arrowconv/internal/typed"
)

// Env is what a decoder shares with its caller.
type Env struct {
	// Typed has the room that records may expand to.
	Typed typed.Workspace
	// OnUnknown is told of each field that its message does not declare.
	OnUnknown func(message string, number int32)
	// SawKnown is set at every field that is declared, picked or not.
	SawKnown bool
}

// A Decoder appends a row for each record to its nodes. It is for one goroutine.
type Decoder struct {
	env  *Env
	root *Table
	// firstNode gives the number of rows at the start of a tile, and row is that of the next record.
	firstNode *builder.Node
	row       int

	// owed is what the records have expanded to since room was last spent for it.
	owed int64

	maps []*mapField
	// These are scratch memory.
	run     run
	numbers []int64
	text    []byte
}

// NewDecoder returns a decoder into the nodes of the table's columns.
func NewDecoder(table *Table, nodes []*builder.Node, env *Env) *Decoder {
	d := &Decoder{env: env, root: table.bind(nodes, &env.Typed), firstNode: nodes[0]}
	d.findMaps(d.root)
	return d
}

// StartTile is called before some records, which [Decoder.EndTile] follows unless the nodes are truncated.
func (d *Decoder) StartTile() {
	d.row = d.firstNode.Rows()
	d.owed = 0
	for _, m := range d.maps {
		m.firstRow = m.list.Rows()
	}
}

// Append decodes a record. After a fault the nodes must be truncated.
func (d *Decoder) Append(data []byte) *record.Fault {
	d.row++
	if d.root.isRaw {
		return d.take(d.root, &d.root.fields[0], d.row-1, protowire.BytesType, 0, data)
	}
	return d.decode(d.root, data, d.row-1)
}

// EndTile completes the rows of the records.
func (d *Decoder) EndTile() {
	for i := range d.root.fields {
		d.root.fields[i].padAll(d.row)
	}
	for _, m := range d.maps {
		m.dropReplaced()
	}
}

// decode reads the fields of a message into one row of its nodes.
func (d *Decoder) decode(t *Table, b []byte, row int) *record.Fault {
	for len(b) > 0 {
		// The shortcuts here take a tag of one byte, a fixed number, and a varint or a length of one byte.
		tag, size := uint64(b[0]), 1
		var index int
		if tag < 0x80 {
			index = t.byLowNumber[tag>>3]
		} else {
			tag, size = protowire.ConsumeVarint(b)
			index = t.find(tag)
		}
		if index < 0 {
			if size = d.skipUnknown(t, b); size < 0 {
				return t.malformed()
			}
			b = b[size:]
			continue
		}
		f := &t.fields[index]
		d.env.SawKnown = true
		if tag == f.runTag && size == 1 {
			taken, fault := d.takeRun(f, row, b)
			if fault != nil {
				return fault
			}
			if taken > 0 {
				b = b[taken:]
				continue
			}
		}
		b = b[size:]

		var bits uint64
		var data []byte
		wireType := protowire.Type(tag & 7)
		switch {
		case wireType == protowire.VarintType && len(b) > 0 && b[0] < 0x80:
			bits, b = uint64(b[0]), b[1:]
		case wireType == protowire.Fixed64Type && len(b) >= 8:
			bits, b = binary.LittleEndian.Uint64(b), b[8:]
		case wireType == protowire.Fixed32Type && len(b) >= 4:
			bits, b = uint64(binary.LittleEndian.Uint32(b)), b[4:]
		case wireType == protowire.BytesType && len(b) > 0 && b[0] < 0x80 && int(b[0]) < len(b):
			data, b = b[1:1+b[0]], b[1+b[0]:]
		default:
			if bits, data, size = consumeValue(tag, b); size < 0 {
				return record.NewFault(cause.ErrMalformed).InFeature(f.path)
			}
			b = b[size:]
		}

		// Most fields are a number that is its node's next row.
		if f.action == copyNumber && wireType == f.wireType && f.list == nil && f.oneOf == nil && f.node.Rows() == row {
			f.node.AppendNumber(bits)
		} else if fault := d.take(t, f, row, wireType, bits, data); fault != nil {
			return fault
		}
	}
	return nil
}

// malformed returns the fault of a message that cannot be cut into fields.
func (t *Table) malformed() *record.Fault {
	if t.path == "" {
		return record.NewFault(cause.ErrMalformed)
	}
	return record.NewFault(cause.ErrMalformed).InFeature(t.path)
}

// find returns the index of the field that a tag names, or -1.
func (t *Table) find(tag uint64) int {
	if index, isKnown := t.byNumber[protowire.Number(tag>>3)]; isKnown && tag>>3 <= uint64(protowire.MaxValidNumber) {
		return index
	}
	return -1
}

// skipUnknown returns the size of the field that b starts with, which is negative if it is malformed.
func (d *Decoder) skipUnknown(t *Table, b []byte) int {
	number, _, size := protowire.ConsumeField(b)
	if size < 0 || !number.IsValid() {
		return -1
	}
	d.env.OnUnknown(t.name, int32(number))
	return size
}

// consumeValue reads what follows a tag: the bits of a number, or else the data. The size is negative if that is malformed.
func consumeValue(tag uint64, b []byte) (bits uint64, data []byte, size int) {
	switch number, wireType := protowire.DecodeTag(tag); wireType {
	case protowire.VarintType:
		bits, size = protowire.ConsumeVarint(b)
	case protowire.Fixed64Type:
		bits, size = protowire.ConsumeFixed64(b)
	case protowire.Fixed32Type:
		var narrow uint32
		narrow, size = protowire.ConsumeFixed32(b)
		bits = uint64(narrow)
	case protowire.BytesType:
		data, size = protowire.ConsumeBytes(b)
	case protowire.StartGroupType:
		data, size = protowire.ConsumeGroup(number, b)
	default:
		size = -1
	}
	return bits, data, size
}

// take is the general path. It puts one occurrence of a field of the table t into a row of that table.
func (d *Decoder) take(t *Table, f *field, row int, wireType protowire.Type, bits uint64, data []byte) *record.Fault {
	var err error
	if f.oneOf != nil && wireType == f.wireType {
		err = d.clearOthers(t, f, row)
	}
	switch {
	case f.action == skip || err != nil:
	case wireType != f.wireType:
		err = d.appendPacked(f, row, wireType, data)
	case f.list != nil:
		f.padList(row + 1)
		f.list.ExtendLastRow(1)
		if err = d.spend(f.rowBytes); err != nil {
			break
		}
		if f.action == descend {
			return d.decode(f.inner, data, f.addMessage())
		}
		err = d.appendValue(f, bits, data)
	case f.action == descend:
		if f.node.Rows() <= row { // or else the two messages merge
			f.pad(row)
			f.addMessage()
		}
		return d.decode(f.inner, data, row)
	case f.node.Rows() <= row:
		f.pad(row)
		err = d.appendValue(f, bits, data)
	case f.action == concatenate:
		f.node.Data.Append(data)
		f.node.ExtendLastRow(len(data))
	default:
		f.node.Truncate(row)
		err = d.appendValue(f, bits, data)
	}
	if err != nil {
		return record.NewFault(err).InFeature(f.path)
	}
	return nil
}

// clearOthers takes back what another field of a oneof has put into the row.
func (d *Decoder) clearOthers(t *Table, f *field, row int) error {
	for _, index := range f.oneOf {
		if other := &t.fields[index]; other != f && other.node.Rows() > row {
			// This takes time for each leaf, so it counts against the record's room as a new row would.
			if err := d.spend(other.rowBytes); err != nil {
				return err
			}
			other.padAll(row + 1)
			other.node.Truncate(row)
		}
	}
	return nil
}

// spend counts what a record expands to, before the memory is taken: two bytes can stand for a row of many leaves.
func (d *Decoder) spend(bytes int64) error {
	const negligible = 64 << 10
	d.owed += bytes
	if d.owed < negligible {
		return nil
	}
	return d.pay()
}

var errExpands = cause.Errorf(cause.ErrLimit, "it expands the record past the limit of 2 GiB; pick fewer of its leaves with --columns")

func (d *Decoder) pay() error {
	owed := d.owed
	d.owed = 0
	err := d.env.Typed.Room.Spend(owed)
	if errors.Is(err, cause.ErrLimit) {
		return errExpands
	}
	return err
}
