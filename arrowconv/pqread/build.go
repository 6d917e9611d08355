package pqread

import (
	"bytes"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tfarrow/tfarrow/arrowconv/internal/builder"
)

// A column builds the arrays of one field from the stages of its leaves.
type column struct {
	field   *node
	stages  []*stage
	arena   builder.Arena
	builder *builder.Node
	ends    []int64 // scratch, for offsets
}

// build takes that many rows from the stages.
func (c *column) build(rows int) (arrow.Array, error) {
	pieces := make([]piece, len(c.stages))
	for i, s := range c.stages {
		pieces[i] = s.first(rows)
	}
	if _, err := c.fill(c.field, c.builder, pieces, rows); err != nil {
		return nil, err
	}
	if c.arena.Overflow {
		return nil, errRowTooLarge
	}
	for i, s := range c.stages {
		s.drop(pieces[i], rows)
	}
	return c.builder.Finish(rows), nil
}

// fill builds a node that should have that many slots. The pieces start with those
// of its leaves, and it returns the others. Any leaf shows all the lists and nulls above it.
func (c *column) fill(n *node, out *builder.Node, pieces []piece, slots int) (rest []piece, err error) {
	p := &pieces[0]
	var found int
	switch {
	case n.values != nil:
		found = c.fillLeaf(n, out, p)
		pieces = pieces[1:]
	case n.Type.ID() == arrow.LIST:
		found = c.fillList(n, out, p)
	default:
		found = markNulls(n, out, p)
	}
	if found != slots {
		return nil, errors.New("the levels of its leaves do not agree")
	}
	for i, child := range n.children {
		pieces, err = c.fill(child, out.Children[i], pieces, out.ChildLen(slots))
		if err != nil {
			return nil, err
		}
	}
	return pieces, nil
}

// markNulls is for a struct. Like the other two, it returns the number of slots.
func markNulls(n *node, out *builder.Node, p *piece) (slots int) {
	if p.defined == nil {
		return p.levelCount
	}
	for i, defined := range p.defined {
		if defined < n.slot || p.repeated != nil && p.repeated[i] > n.lists {
			continue
		}
		if defined < n.present {
			out.Clear(slots)
		}
		slots++
	}
	return slots
}

func (c *column) fillList(n *node, out *builder.Node, p *piece) (slots int) {
	item := n.children[0]
	c.ends = c.ends[:0]
	if item.values != nil && n.lists == 0 && p.valueCount == p.levelCount {
		// Each level is an element, so each row ends where the next starts.
		for end := 0; end < p.levelCount; {
			length := bytes.IndexByte(p.repeated[end+1:], 0)
			if length < 0 {
				length = p.levelCount - end - 1
			}
			end += 1 + length
			c.ends = append(c.ends, int64(end))
		}
		out.EndRows(c.ends)
		return len(c.ends)
	}
	var elements int64
	for i, defined := range p.defined {
		repeated := p.repeated[i]
		if repeated <= n.lists && defined >= n.slot {
			if defined < n.present {
				out.Clear(len(c.ends))
			}
			c.ends = append(c.ends, elements)
		}
		if repeated <= item.lists && defined >= item.slot {
			elements++
			c.ends[len(c.ends)-1] = elements
		}
	}
	out.EndRows(c.ends)
	return len(c.ends)
}

func (c *column) fillLeaf(n *node, out *builder.Node, p *piece) (slots int) {
	slots = p.valueCount
	for level := n.slot; level < n.present && p.valueCount < p.levelCount; level++ {
		slots += bytes.Count(p.defined, []byte{level})
	}
	if slots > p.valueCount {
		c.spread(n, out, p, slots)
		return slots
	}
	out.Data.Append(p.data)
	c.ends = c.ends[:0]
	var end int64
	for _, size := range p.sizes {
		end += int64(size)
		c.ends = append(c.ends, end)
	}
	out.EndRows(c.ends)
	return slots
}

// spread is fillLeaf for values with nulls among them.
func (c *column) spread(n *node, out *builder.Node, p *piece, slots int) {
	width := n.values.width
	data := out.Data.Extend(max(slots*width, len(p.data)))
	if width == 0 {
		copy(data, p.data)
	}
	c.ends = c.ends[:0]
	slot, value := 0, 0
	var end int64
	for _, defined := range p.defined {
		switch {
		case defined < n.slot:
			continue
		case defined < n.present:
			out.Clear(slot)
			clear(data[slot*width:][:width])
		case width > 0:
			copy(data[slot*width:][:width], p.data[value*width:])
			value++
		default:
			end += int64(p.sizes[value])
			value++
		}
		if width == 0 {
			c.ends = append(c.ends, end)
		}
		slot++
	}
	out.EndRows(c.ends)
}
