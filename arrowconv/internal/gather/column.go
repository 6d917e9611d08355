package gather

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/tfarrow/tfarrow/arrowconv/internal/builder"
)

// A span is some adjacent rows of one batch, at one level of a column.
type span struct {
	batch    int32
	from, to int
}

// A column is one level of a field in all the held batches, and the node that its rows are copied to.
type column struct {
	dataType arrow.DataType
	node     *builder.Node
	children []*column
	// sources go by the batches' numbers.
	sources []source
	// mayHaveNulls is set once any source has had one.
	mayHaveNulls bool

	// These are scratch memory.
	childSpans []span
	ends       []int64
}

// A source is the buffers of one array. Its row i is at offset+i in each of them.
type source struct {
	offset int
	// values are bits, the bytes of strings, or numbers. Unlike the other buffers, numbers start at row 0.
	values []byte
	// validity is nil without nulls, and offsets is nil unless the rows differ in length.
	validity, offsets []byte
}

func newColumn(dataType arrow.DataType, node *builder.Node) *column {
	c := &column{dataType: dataType, node: node}
	for i, child := range node.Children {
		c.children = append(c.children, newColumn(dataType.(arrow.NestedType).Fields()[i].Type, child))
	}
	return c
}

func (c *column) set(batch int32, data arrow.ArrayData) {
	if int(batch) == len(c.sources) {
		c.sources = append(c.sources, source{})
	}
	s := &c.sources[batch]
	buffers := data.Buffers()
	s.offset = data.Offset()
	if buffers[0] != nil {
		s.validity = buffers[0].Bytes()
		c.mayHaveNulls = true
	}
	if _, hasOffsets := c.dataType.(arrow.OffsetsDataType); hasOffsets {
		s.offsets = buffers[1].Bytes()
	}
	if c.children == nil {
		s.values = buffers[len(buffers)-1].Bytes()
	}
	if c.dataType.ID() != arrow.BOOL {
		s.values = s.values[s.offset*c.node.ValueWidth():]
	}
	for i, child := range c.children {
		child.set(batch, data.Children()[i])
	}
}

func (c *column) forget(batch int32) {
	c.sources[batch] = source{}
	for _, child := range c.children {
		child.forget(batch)
	}
}

// copySpans adds the spans to the node. They have that many rows in all.
func (c *column) copySpans(spans []span, rows int) {
	if c.mayHaveNulls {
		c.copyNulls(spans)
	}
	switch {
	case c.dataType.ID() == arrow.BOOL:
		c.copyBooleans(spans, c.node.Data.Extend(rows))
	case c.node.ValueWidth() > 0:
		c.copyValues(spans, c.node.ValueWidth(), c.node.Data.Extend(rows*c.node.ValueWidth()))
	default:
		c.copyContents(spans)
	}
}

func (c *column) copyNulls(spans []span) {
	for _, part := range spans {
		s := &c.sources[part.batch]
		first := c.node.AddRows(part.to - part.from)
		for row := part.from; row < part.to && s.validity != nil; row++ {
			if bitutil.BitIsNotSet(s.validity, s.offset+row) {
				c.node.Clear(first + row - part.from)
			}
		}
	}
}

// copyBooleans writes a byte for each, as the node wants them.
func (c *column) copyBooleans(spans []span, out []byte) {
	for _, part := range spans {
		s := &c.sources[part.batch]
		for bit := s.offset + part.from; bit < s.offset+part.to; bit++ {
			out[0] = s.values[bit/8] >> (bit % 8) & 1
			out = out[1:]
		}
	}
}

// copyValues copies numbers of that width, or the bytes of strings.
func (c *column) copyValues(spans []span, width int, out []byte) {
	for _, part := range spans {
		values := c.sources[part.batch].values[part.from*width : part.to*width]
		// Most spans are a single number, which takes no call to copy.
		switch len(values) {
		case 4:
			*(*[4]byte)(out) = [4]byte(values)
		case 8:
			*(*[8]byte)(out) = [8]byte(values)
		default:
			copy(out, values)
		}
		out = out[len(values):]
	}
}

// copyContents copies strings, lists or structs: first where each row ends, and then the bytes or the children's rows.
func (c *column) copyContents(spans []span) {
	c.childSpans = append(c.childSpans[:0], spans...)
	switch t := c.dataType.(type) {
	case *arrow.StructType:
		c.followFixedSize(1)
	case *arrow.FixedSizeListType:
		c.followFixedSize(int(t.Len()))
	case *arrow.LargeListType:
		followOffsets[int64](c, spans)
	default:
		followOffsets[int32](c, spans)
	}
	total := 0
	for _, part := range c.childSpans {
		total += part.to - part.from
	}
	for _, child := range c.children {
		child.copySpans(c.childSpans, total)
	}
	if c.children == nil && total <= math.MaxInt32 { // beyond that the node has overflowed
		c.copyValues(c.childSpans, 1, c.node.Data.Extend(total))
	}
}

// followFixedSize turns the childSpans from rows into the children's rows.
func (c *column) followFixedSize(size int) {
	for i := range c.childSpans {
		part := &c.childSpans[i]
		offset := c.sources[part.batch].offset
		part.from = (offset + part.from) * size
		part.to = (offset + part.to) * size
	}
}

// followOffsets does the same for rows that differ in length, and adds their ends to the node.
func followOffsets[T int32 | int64](c *column, spans []span) {
	// Nearly every read here misses the cache. In a loop of their own, many of them are under way at once.
	for i, part := range spans {
		s := &c.sources[part.batch]
		offsets := arrow.GetData[T](s.offsets)[s.offset:]
		c.childSpans[i].from = int(offsets[part.from])
		c.childSpans[i].to = int(offsets[part.to])
	}
	c.ends = c.ends[:0]
	end := c.node.End()
	for i, part := range spans {
		inner := c.childSpans[i]
		for row := part.from + 1; row < part.to; row++ {
			s := &c.sources[part.batch]
			c.ends = append(c.ends, end+int64(arrow.GetData[T](s.offsets)[s.offset+row])-int64(inner.from))
		}
		end += int64(inner.to - inner.from)
		if part.from < part.to {
			c.ends = append(c.ends, end)
		}
	}
	c.node.EndRows(c.ends)
}
