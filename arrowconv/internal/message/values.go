package message

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/tfarrow/tfarrow/arrowconv/internal/cause"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wire"
	"github.com/tfarrow/tfarrow/schema"
)

// An enum has the names of its numbers. low is the shortcut for the first few.
type enum struct {
	names map[int32]string
	low   [32][]byte
}

func newEnum(names map[int32]string) *enum {
	e := &enum{names: names}
	for number := range e.low {
		e.low[number] = e.appendName(nil, int32(number))
	}
	return e
}

func (e *enum) appendName(text []byte, number int32) []byte {
	if name, isNamed := e.names[number]; isNamed {
		return append(text, name...)
	}
	return strconv.AppendInt(text, int64(number), 10)
}

// appendValue adds a row to the node of any field but a struct's.
func (d *Decoder) appendValue(f *field, bits uint64, data []byte) error {
	switch f.action {
	case copyNumber:
		f.node.AppendNumber(bits)
	case unzigzag:
		f.node.AppendNumber(uint64(f.integer(bits)))
	case toBool:
		f.node.AppendNumber(min(bits, 1))
	case nameEnum:
		if number := uint32(bits); number < uint32(len(f.enum.low)) {
			data = f.enum.low[number]
		} else {
			d.text = f.enum.appendName(d.text[:0], int32(number))
			data = d.text
		}
		if err := d.spend(int64(len(data))); err != nil {
			return err
		}
		f.node.AppendString(data)
	case copyText:
		if !utf8.Valid(data) {
			return cause.Errorf(cause.ErrValue, "needs UTF-8 text, found %.24q; read it as bytes, with --bytes %s", data, f.path)
		}
		f.node.AppendString(data)
	case convert:
		f.node.AddRows(1)
		err := cause.Default(cause.ErrValue, d.convert(f, bits, data))
		if errors.Is(err, cause.ErrValue) {
			return fmt.Errorf(`%w; correct its type in --decode, or under "as" in the spec`, err)
		}
		return err
	default:
		f.node.AppendString(data)
	}
	return nil
}

// integer returns the value of a field of an integer type that int64 holds.
func (f *field) integer(bits uint64) int64 {
	switch f.declared.Type {
	case "sint32":
		return protowire.DecodeZigZag(uint64(uint32(bits)))
	case "sint64":
		return protowire.DecodeZigZag(bits)
	case "int32", "sfixed32":
		return int64(int32(bits))
	case "uint32":
		return int64(uint32(bits))
	}
	return int64(bits)
}

// convert hands a value to the field's typed leaf. That takes numbers as an Example stores them.
func (d *Decoder) convert(f *field, bits uint64, data []byte) (err error) {
	switch f.declared.DType() {
	case schema.Int64:
		d.text = protowire.AppendVarint(d.text[:0], uint64(f.integer(bits)))
		_, err = f.leaf.Append(wire.Int64, d.text, nil)
	case schema.Float32:
		d.text = protowire.AppendFixed32(d.text[:0], uint32(bits))
		_, err = f.leaf.Append(wire.Float, d.text, nil)
	default:
		err = f.leaf.AppendBytes(data)
	}
	return err
}

var wireTypeNames = [...]string{"a varint", "a 64-bit number", "length-delimited bytes", "a group", "", "a 32-bit number"}

// appendPacked takes a value that is not of the field's own wire type. Only a packed run of a repeated number may be.
func (d *Decoder) appendPacked(f *field, row int, wireType protowire.Type, packed []byte) error {
	if f.list == nil || wireType != protowire.BytesType || f.wireType == protowire.StartGroupType {
		return cause.Errorf(cause.ErrType, "a field of the type %s is stored as %s, but this is %s; the records may be of another message",
			f.declared.Type, wireTypeNames[f.wireType], wireTypeNames[wireType])
	}
	f.padList(row + 1)
	if f.action == copyNumber && f.wireType == protowire.VarintType && len(packed) <= maxShortRun {
		return d.copyVarints(f, packed)
	}
	count, err := countPacked(f.wireType, packed)
	if err == nil {
		err = d.spend(int64(count) * f.rowBytes)
	}
	if err != nil {
		return err
	}
	f.list.ExtendLastRow(count)
	if f.action != copyNumber || f.wireType == protowire.VarintType {
		return d.appendEach(f, packed)
	}
	f.node.AddRows(count)
	f.node.Data.Append(packed)
	return nil
}

// countPacked returns how many numbers a run has.
func countPacked(wireType protowire.Type, packed []byte) (count int, err error) {
	size := 8
	switch wireType {
	case protowire.VarintType:
		return wire.CountVarints(packed)
	case protowire.Fixed32Type:
		size = 4
	}
	if len(packed)%size != 0 {
		return 0, fmt.Errorf("%w: packed numbers are not a multiple of %d bytes", cause.ErrMalformed, size)
	}
	return len(packed) / size, nil
}

// maxShortRun bounds the scratch memory of copyVarints.
const maxShortRun = 256 << 10

// copyVarints is the shortcut for a run of plain integers, which are 4 or 8 bytes wide.
func (d *Decoder) copyVarints(f *field, packed []byte) error {
	if len(d.numbers) < len(packed) {
		d.numbers = make([]int64, min(2*len(packed), maxShortRun))
	}
	count, err := wire.DecodeVarints(d.numbers, packed)
	if err == nil {
		err = d.spend(int64(count) * f.rowBytes)
	}
	if err != nil {
		return err
	}
	f.list.ExtendLastRow(count)
	f.node.AddRows(count)
	out := f.node.Data.Extend(count * f.node.ValueWidth())
	if f.node.ValueWidth() == 8 {
		copy(out, arrow.GetBytes(d.numbers[:count]))
		return nil
	}
	for i, number := range d.numbers[:count] {
		binary.LittleEndian.PutUint32(out[4*i:], uint32(number))
	}
	return nil
}

// appendEach takes any run that countPacked has accepted.
func (d *Decoder) appendEach(f *field, packed []byte) error {
	for len(packed) > 0 {
		bits, _, size := consumeValue(uint64(f.wireType), packed)
		if err := d.appendValue(f, bits, nil); err != nil {
			return err
		}
		packed = packed[size:]
	}
	return nil
}
