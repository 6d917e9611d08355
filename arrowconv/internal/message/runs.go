package message

import (
	"encoding/binary"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/tfarrow/tfarrow/arrowconv/internal/builder"
	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
)

// Large records are mostly long lists of small messages: points, boxes, states. This file is the shortcut for
// those. It reads a run of such elements into a small table, and then fills each node in a loop of its own.
//
// An element is part of a run if it is shorter than 128 bytes, and has only scalars, with numbers below 16 and each once.

// maxRun is how many elements a run has at most. A word has a bit for each.
const maxRun = builder.MaxClearBits

// A run is some elements of a list. Both arrays go by the fields' numbers.
type run struct {
	// values are the bits of numbers. Of a string they are its start in the high half, and its length.
	values  [16][64]uint64
	present [16]uint64
}

// scalarTags returns, for each one-byte tag, whether a run may have it. It may not have the field of a oneof, which would have to clear the others.
func scalarTags(fields []field) (tags [128]bool) {
	for _, f := range fields {
		isScalar := !f.isList() && f.oneOf == nil && encodings[f.declared.Type].action != descend
		if tag := protowire.EncodeTag(protowire.Number(f.declared.Number), f.wireType); isScalar && tag < 128 {
			tags[tag] = true
		}
	}
	return tags
}

// read takes elements from b, which starts with the one-byte tag of the first. It returns how many, and their size.
func (r *run) read(b []byte, isScalar *[128]bool) (count, size int) {
	r.present = [16]uint64{}
	for listTag := b[0]; count < maxRun && size+1 < len(b) && b[size] == listTag; count++ {
		at := size + 2
		end := at + int(b[size+1])
		if b[size+1] >= 0x80 || end > len(b) {
			break
		}
		element := b[:end]
		bit := uint64(1) << (count & 63)
		for at+1 < len(element) {
			tag := element[at]
			number := tag >> 3 & 15
			if tag >= 0x80 || !isScalar[tag] || r.present[number]&bit != 0 {
				return count, size
			}
			at++
			value := uint64(element[at])
			switch wireType := protowire.Type(tag & 7); {
			case wireType == protowire.Fixed64Type && at+8 <= len(element):
				value = binary.LittleEndian.Uint64(element[at:])
				at += 8
			case wireType == protowire.Fixed32Type && at+4 <= len(element):
				value = uint64(binary.LittleEndian.Uint32(element[at:]))
				at += 4
			case wireType == protowire.VarintType && value < 0x80:
				at++
			case wireType == protowire.BytesType && value < 0x80:
				at++
				value |= uint64(at) << 32
				at += int(uint32(value))
			case wireType == protowire.VarintType:
				var length int
				if value, length = protowire.ConsumeVarint(element[at:]); length < 0 {
					return count, size
				}
				at += length
			default:
				return count, size
			}
			r.values[number][count&63] = value
			r.present[number] |= bit
		}
		if at != end {
			break
		}
		size = end
	}
	return count, size
}

// takeRun adds the elements that b starts with to the list of a field, and returns their size. That is 0 if the first is not for a run.
func (d *Decoder) takeRun(list *field, row int, b []byte) (size int, fault *record.Fault) {
	count, size := d.run.read(b, &list.inner.isScalar)
	if count == 0 {
		return 0, nil
	}
	if err := d.spend(int64(count) * list.rowBytes); err != nil {
		return 0, record.NewFault(err).InFeature(list.path)
	}
	list.padList(row + 1)
	list.list.ExtendLastRow(count)
	first := list.node.AddRows(count)
	for number, present := range d.run.present {
		present &= 1<<count - 1 // the element that ended the run may have set a bit
		if present == 0 {
			continue
		}
		f := &list.inner.fields[list.inner.byLowNumber[number]]
		if err := d.takeColumn(f, first, d.run.values[number][:count], present, b); err != nil {
			return 0, record.NewFault(err).InFeature(f.path)
		}
	}
	return size, nil
}

// takeColumn adds one field of a run, from the row first on. Only the values that have a bit in present count.
func (d *Decoder) takeColumn(f *field, first int, values []uint64, present uint64, b []byte) error {
	switch f.action {
	case skip:
	case copyNumber, toBool:
		f.pad(first)
		f.copyNumbers(values, present)
	default:
		for ; present != 0; present &= present - 1 {
			i := bits.TrailingZeros64(present)
			var data []byte
			if f.wireType == protowire.BytesType {
				data = b[values[i]>>32:][:uint32(values[i])]
			}
			f.pad(first + i)
			if err := d.appendValue(f, values[i], data); err != nil {
				return err
			}
		}
	}
	return nil
}

// copyNumbers adds a row for each value, which is absent unless it has its bit.
func (f *field) copyNumbers(values []uint64, present uint64) {
	first := f.node.AddRows(len(values))
	absent := ^present & (1<<len(values) - 1)
	if f.isNullable {
		f.node.ClearBits(first, absent)
	}
	for ; absent != 0; absent &= absent - 1 {
		values[bits.TrailingZeros64(absent)] = 0
	}
	switch out := f.node.Data.Extend(len(values) * f.node.ValueWidth()); f.node.ValueWidth() {
	case 8:
		copy(out, arrow.GetBytes(values))
	case 4:
		for i, value := range values {
			binary.LittleEndian.PutUint32(out[4*i:], uint32(value))
		}
	default:
		for i, value := range values {
			out[i] = byte(min(value, 1))
		}
	}
}
