package epoch

import (
	"math"
	"slices"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
)

// maxGroup is the most inputs whose rows are mixed.
const maxGroup = 16

// toEnd ends a span that takes all the remaining rows. Its input is then read to the end, where its last checks are made.
const toEnd = math.MaxInt64

// A span is the rows from one number up to, but not including, another.
type span struct{ from, to int64 }

// A part is the rows that a shard takes of one input.
type part struct {
	input inputs.Input
	// spans are in order. There are two only if the shard's stretch wraps around within this input.
	spans []span
}

// rows is for an input that was counted.
func (p part) rows() (rows int64) {
	for _, s := range p.spans {
		rows += min(s.to, *p.input.Rows) - s.from
	}
	return rows
}

func (p part) isWhole() bool { return p.spans[0] == span{to: toEnd} }

func countRows(parts []part) (rows int64) {
	for _, p := range parts {
		rows += p.rows()
	}
	return rows
}

func inputsOf(parts []part) (some []inputs.Input) {
	for _, p := range parts {
		some = append(some, p.input)
	}
	return some
}

// parts returns those of the shard. A single shard has all inputs whole, and its order never depends on their counts.
func (o Options) parts(all []inputs.Input) []part {
	var parts []part
	for _, in := range all {
		parts = append(parts, part{input: in, spans: []span{{to: toEnd}}})
	}
	common := o.random(0, -1) // every shard draws the same
	if o.Shuffle {
		common.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
	}
	if o.Shards == 1 {
		return parts
	}
	total := countRows(parts)
	shards, shard := int64(o.Shards), int64(o.Shard)
	length, leftOver := total/shards, total%shards
	from := shard * length
	if !o.DropLast { // the first shards take one more row each
		from += min(shard, leftOver)
		if shard < leftOver {
			length++
		}
	}
	// The first shard starts at a random row, so that even a single file is cut elsewhere in each epoch.
	if o.Shuffle && total > 0 {
		from = (from + common.Int64N(total)) % total
	}
	if wrapped := from + length - total; wrapped > 0 {
		return cut(parts, span{to: wrapped}, span{from: from, to: total})
	}
	return cut(parts, span{from: from, to: from + length})
}

// cut returns what some stretches take of whole inputs, whose rows are numbered one input after the other.
func cut(whole []part, stretches ...span) (parts []part) {
	var first int64
	for _, p := range whole {
		rows := p.rows()
		p.spans = nil
		for _, stretch := range stretches {
			switch s := (span{from: max(stretch.from-first, 0), to: stretch.to - first}); {
			case rows == 0 && s.from == 0 && s.to >= 0: // it is read for its skips and warnings
				p.spans = []span{{to: toEnd}}
			case s.from >= min(s.to, rows):
			case s.to >= rows:
				p.spans = append(p.spans, span{from: s.from, to: toEnd})
			default:
				p.spans = append(p.spans, s)
			}
		}
		if p.spans != nil {
			parts = append(parts, p)
		}
		first += rows
	}
	return parts
}

// groups divides the parts evenly, so that 17 are mixed as 8 and 9. Without shuffling, each part stands alone.
func (o Options) groups(parts []part) (groups [][]part) {
	if !o.Shuffle {
		return slices.Collect(slices.Chunk(parts, 1))
	}
	for left := (len(parts) + maxGroup - 1) / maxGroup; left > 0; left-- {
		size := len(parts) / left
		groups = append(groups, parts[:size])
		parts = parts[size:]
	}
	return groups
}
