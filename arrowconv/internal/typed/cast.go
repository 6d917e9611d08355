package typed

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tfarrow/tfarrow/arrowconv/internal/builder"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wire"
	"github.com/tfarrow/tfarrow/schema"
)

// cast reads stored numbers as another type that holds them exactly.
type cast struct {
	dtype schema.DType
	node  *builder.Node
	work  *Workspace
}

func (c *cast) AppendZeros(count int) { c.node.AppendZeros(count) }

func (c *cast) AppendBytes([]byte) error { return errors.ErrUnsupported }

func (c *cast) Append(kind wire.Kind, encoded []byte, _ []int64) (int, error) {
	if kind == wire.Float {
		return c.appendFloats(encoded)
	}
	most := wire.MaxVarints(encoded)
	c.work.ints = slices.Grow(c.work.ints[:0], most)
	count, err := wire.DecodeVarints(c.work.ints[:most], encoded)
	if err != nil {
		return 0, err
	}
	out, err := c.extend(count)
	if err != nil {
		return 0, err
	}
	return count, c.convertInts(out, c.work.ints[:count])
}

func (c *cast) extend(count int) ([]byte, error) {
	size := count * c.node.ValueWidth()
	if err := c.work.Room.Spend(int64(size)); err != nil {
		return nil, err
	}
	return c.node.Data.Extend(size), nil
}

func (c *cast) appendFloats(packed []byte) (int, error) {
	count := len(packed) / wire.FloatSize
	out, err := c.extend(count)
	if err != nil {
		return 0, err
	}
	if c.dtype == schema.Float32 {
		copy(out, packed)
		return count, nil
	}
	wide := arrow.GetData[float64](out)
	for i := range wide {
		wide[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(packed[i*wire.FloatSize:])))
	}
	return count, nil
}

func (c *cast) convertInts(out []byte, values []int64) error {
	if len(values) == 0 {
		return nil
	}
	if c.dtype == schema.Float64 {
		wide := arrow.GetData[float64](out)
		for i, value := range values {
			if !schema.Float64.Holds(value) {
				return fmt.Errorf("float64 does not hold %d exactly", value)
			}
			wide[i] = float64(value)
		}
		return nil
	}
	// An integer type holds all that lies between two of its values.
	for _, extreme := range [...]int64{slices.Min(values), slices.Max(values)} {
		if !c.dtype.Holds(extreme) {
			return fmt.Errorf("%d does not fit %s", extreme, c.dtype)
		}
	}
	switch c.node.ValueWidth() {
	case 1:
		narrow(out, values)
	case 2:
		narrow(arrow.GetData[uint16](out), values)
	case 4:
		narrow(arrow.GetData[uint32](out), values)
	case 8:
		copy(arrow.GetData[int64](out), values)
	}
	return nil
}

// narrow keeps the low bits of each value, which is right for signed and unsigned alike.
func narrow[T uint8 | uint16 | uint32](out []T, values []int64) {
	for i, value := range values {
		out[i] = T(value)
	}
}
