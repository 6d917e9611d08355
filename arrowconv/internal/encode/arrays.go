package encode

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/klauspost/compress/zlib"

	"github.com/tfarrow/tfarrow/arrowconv/internal/tensorproto"
	"github.com/tfarrow/tfarrow/arrowconv/internal/typed"
	"github.com/tfarrow/tfarrow/schema"
)

// fillArrays is for values whose encoding makes each an array.
func (c *column) fillArrays(values *cursor) *fault {
	work, meaning := c.work, c.Feature.As
	arrays := &work.arrays // with a span for each value
	arrays.array = values.array
	arrays.spans = arrays.spans[:0]
	work.ends = work.ends[:0]
	for _, s := range values.spans {
		arrays.addCells(s)
		work.ends = append(work.ends, len(arrays.spans))
	}
	if f := c.findShapes(arrays); f != nil {
		return f.within(work.ends)
	}
	var stringAt func(int) []byte
	var f *fault
	if meaning.DType == schema.Bytes {
		stringAt, f = bytesOf(arrays)
	} else {
		f = work.numbers.load(arrays)
	}
	if f != nil {
		return f.within(work.ends)
	}
	r, rank := c.runs[0], len(meaning.Shape)
	value := 0
	for cell, s := range values.spans {
		start, firstValue := len(r.own), value
		for ; value < work.ends[cell]; value++ {
			if f := c.addArray(cell, arrays.spans[value], work.shapes[value*rank:][:rank], stringAt); f != nil {
				return f
			}
		}
		r.endCell(start, s.isAbsent())
		c.addShapes(work.shapes[firstValue*rank:value*rank], s.isAbsent())
	}
	return nil
}

// addShapes gives the shapes of one cell's arrays to the runs of the shape key or the size keys.
func (c *column) addShapes(shapes []int64, isAbsent bool) {
	rank := len(c.Feature.As.Shape)
	for _, r := range c.runs {
		start := len(r.own)
		switch r.role {
		case ofValues:
			continue
		case ofShapes:
			r.addInts(shapes...)
		case ofSizes:
			for i := r.dimension; i < len(shapes); i += rank {
				r.addInts(shapes[i])
			}
		}
		r.endCell(start, isAbsent)
		isShown := false
		for first := 0; first < len(shapes); first += rank {
			isShown = isShown || !slices.Contains(shapes[first:first+r.dimension], 0)
		}
		r.fitsAnySize = append(r.fitsAnySize, !isShown)
	}
}

// findShapes takes a cursor to the arrays' elements, and lists their shapes one after another. Below an empty list a free size is 0.
func (c *column) findShapes(arrays *cursor) *fault {
	declared := c.Feature.As.Shape
	rank := len(declared)
	c.work.shapes = c.work.shapes[:0]
	for range arrays.spans {
		c.work.shapes = typed.AppendSizes(c.work.shapes, declared, 0)
	}
	for dimension, size := range declared {
		lists, f := arrays.lists()
		if f != nil {
			return f
		}
		for value, s := range arrays.spans {
			if s.size() > 0 {
				c.work.shapes[value*rank+dimension] = int64(rowOf(lists, s.start).size())
			}
		}
		if f := arrays.descend(size); f != nil {
			return f
		}
	}
	return nil
}

func (c *column) addArray(cell int, elements span, shape []int64, stringAt func(int) []byte) *fault {
	work, meaning := c.work, c.Feature.As
	if meaning.Encoding == schema.FlatEncoding {
		return c.addFlat(cell, elements)
	}
	work.raw = work.raw[:0]
	if meaning.Encoding == schema.TensorEncoding {
		work.raw = tensorproto.AppendStart(work.raw, meaning.DType, shape, elements.size())
	}
	if meaning.DType == schema.Bytes {
		for i := elements.start; i < elements.end; i++ {
			work.raw = tensorproto.AppendString(work.raw, stringAt(i))
		}
	} else if f := c.addRaw(cell, elements); f != nil {
		return f
	}
	value := work.raw
	var err error
	switch meaning.Encoding {
	case schema.ZlibEncoding:
		value = work.deflate(value)
	case schema.PNGEncoding:
		value, err = typed.EncodePNG(value, int(shape[0]), int(shape[1]))
	}
	if err != nil {
		return faultAt(cell, "%v", err)
	}
	c.runs[0].addBytes(value)
	return nil
}

// addFlat adds an array's elements as plain numbers.
func (c *column) addFlat(cell int, elements span) *fault {
	r, numbers := c.runs[0], &c.work.numbers
	if r.kind == int64List {
		ints, f := numbers.asInts(cell, elements, c.Feature.As.DType)
		r.addInts(ints...)
		return f
	}
	singles, f := numbers.asSingles(cell, elements, &c.rounded)
	r.own = append(r.own, arrow.GetBytes(singles)...)
	return f
}

// addRaw adds some numbers to the workspace's raw bytes, little-endian.
func (c *column) addRaw(cell int, elements span) *fault {
	work, dtype := c.work, c.Feature.As.DType
	switch dtype {
	case schema.Float64:
		doubles, f := work.numbers.asDoubles(cell, elements)
		work.raw = append(work.raw, arrow.GetBytes(doubles)...)
		return f
	case schema.Float32:
		singles, f := work.numbers.asSingles(cell, elements, &c.rounded)
		work.raw = append(work.raw, arrow.GetBytes(singles)...)
		return f
	case schema.Float16, schema.BFloat16:
		return c.addHalves(cell, elements)
	default:
		ints, f := work.numbers.asInts(cell, elements, dtype)
		size := dtype.Size()
		for _, number := range ints {
			work.raw = binary.LittleEndian.AppendUint64(work.raw, uint64(number))[:len(work.raw)+size]
		}
		return f
	}
}

func (c *column) addHalves(cell int, elements span) *fault {
	work, dtype := c.work, c.Feature.As.DType
	singles, f := work.numbers.asSingles(cell, elements, &c.rounded)
	for _, number := range singles {
		bits := math.Float32bits(number)
		half := uint16(bits >> 16)
		back := uint32(half) << 16
		if dtype == schema.Float16 {
			half = cutToFloat16(bits)
			back = typed.Float16To32(half)
		}
		if back != bits {
			return faultAt(cell, `%s does not hold %v exactly; round it, or change the feature's "as"`, dtype, number)
		}
		work.raw = binary.LittleEndian.AppendUint16(work.raw, half)
	}
	return f
}

// cutToFloat16 is right for the bits of a float32 that a float16 holds exactly.
func cutToFloat16(bits uint32) uint16 {
	const (
		shift          = 23 - 10 // the mantissa's extra bits
		rebias         = (127 - 15) << 23
		infinity       = 0x7f800000
		smallestNormal = rebias + 1<<23
	)
	sign := uint16(bits>>16) & 0x8000
	switch magnitude := bits &^ (1 << 31); {
	case magnitude >= infinity:
		return sign | uint16(magnitude>>shift)&0x7fff
	case magnitude < smallestNormal:
		return sign | uint16(math.Float32frombits(magnitude)*0x1p24)
	default:
		return sign | uint16((magnitude-rebias)>>shift)
	}
}

// deflate returns bytes that last until the next call. Writes to memory cannot fail.
func (w *workspace) deflate(raw []byte) []byte {
	if w.deflater == nil {
		w.deflated = new(bytes.Buffer)
		w.deflater = zlib.NewWriter(w.deflated)
	}
	w.deflated.Reset()
	w.deflater.Reset(w.deflated)
	_, _ = w.deflater.Write(raw)
	_ = w.deflater.Close()
	return w.deflated.Bytes()
}
