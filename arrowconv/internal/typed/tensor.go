package typed

import (
	"encoding/binary"
	"fmt"

	"github.com/tfarrow/tfarrow/arrowconv/internal/builder"
	"github.com/tfarrow/tfarrow/arrowconv/internal/tensorproto"
	"github.com/tfarrow/tfarrow/schema"
)

func (a *array) appendTensor(message []byte) error {
	tensor := &a.work.tensor
	if err := tensor.Parse(message); err != nil {
		return err
	}
	if tensor.DType != a.meaning.DType || !a.allows(tensor.Shape) {
		return fmt.Errorf("needs a tensor of %s%v, found %s%v", a.meaning.DType, a.meaning.Shape, tensor.DType, tensor.Shape)
	}
	if err := tensor.Check(); err != nil {
		return err
	}
	count, err := a.addLists(tensor.Shape)
	if err != nil {
		return err
	}
	if tensor.DType == schema.Bytes {
		return a.appendStrings(tensor.Values(), count)
	}
	raw := a.elements.extend(count)
	if len(tensor.Content) > 0 {
		copy(raw, tensor.Content)
	} else if err := a.elements.fillRaw(raw, tensor.Values()); err != nil {
		return err
	}
	return a.elements.complete(count)
}

// fillRaw writes the numbers of a typed field in their raw form, and repeats the last to the end.
func (e *elements) fillRaw(raw []byte, values tensorproto.Values) error {
	var word [8]byte
	for values.Next() {
		if !fitsField(e.dtype, int64(values.Bits)) {
			return fmt.Errorf("%d does not fit %s", int64(values.Bits), e.dtype)
		}
		binary.LittleEndian.PutUint64(word[:], values.Bits)
		raw = raw[copy(raw, word[:e.rawSize]):]
	}
	builder.Repeat(raw, word[:e.rawSize])
	return nil
}

// fitsField checks a number of a typed field, which may be wider than the dtype. TensorFlow would wrap it.
func fitsField(dtype schema.DType, bits int64) bool {
	switch dtype {
	case schema.Float32, schema.Float64:
		return true
	case schema.Float16, schema.BFloat16:
		return schema.Uint16.Holds(bits) || schema.Int16.Holds(bits)
	default:
		return dtype.Holds(bits)
	}
}

// appendStrings adds a tensor's strings, and repeats the last until there are count.
func (a *array) appendStrings(values tensorproto.Values, count int) error {
	node := a.elements.node
	add := func(value []byte, times int) error {
		if err := a.work.Room.Spend(int64(len(value)) * int64(times)); err != nil {
			return err
		}
		builder.Repeat(node.Data.Extend(len(value)*times), value)
		for range times {
			node.EndRow(len(value))
		}
		return nil
	}
	for values.Next() {
		if err := add(values.String, 1); err != nil {
			return err
		}
		count--
	}
	return add(values.String, count)
}
