package pqwrite

import (
	"errors"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/memory"
)

var errUnexpectedNull = errors.New("a null in a field that is not nullable")

// A run is consecutive values, none of them null, in one leaf array.
type run struct {
	array    *view
	from, to int
}

// A shredder turns rows of one leaf into Parquet's entries: a repetition level
// and a definition level each, and the values of those that are fully defined.
//
// Both levels start out at their maximum, so the walk writes only the
// exceptions, and its cost follows the number of lists, not of values.
type shredder struct {
	leaf     *leaf
	rep, def []byte // empty where the maximum is 0
	entries  int
	runs     []run
	values   int

	views []*view // along the leaf's path, in the current piece
	err   error
}

func (s *shredder) shred(l *leaf, pieces []piece) error {
	s.leaf, s.entries, s.values, s.runs, s.err = l, 0, 0, s.runs[:0], nil
	most := 0
	for _, p := range pieces {
		s.bind(p)
		most += s.mostEntries(p)
	}
	s.rep, s.def = filled(s.rep, most, l.maxRep), filled(s.def, most, l.maxDef)
	for _, p := range pieces {
		s.bind(p)
		s.walk(0, s.views[0].offset+p.from, s.views[0].offset+p.to, 0)
	}
	s.rep, s.def = s.rep[:min(len(s.rep), s.entries)], s.def[:min(len(s.def), s.entries)]
	return s.err
}

func filled(levels []byte, n int, level uint8) []byte {
	if level == 0 {
		return levels[:0]
	}
	levels = slices.Grow(levels[:0], n)[:n]
	memory.Set(levels, level)
	return levels
}

func (s *shredder) bind(p piece) {
	s.views = append(s.views[:0], p.columns[s.leaf.field])
	for i, level := range s.leaf.path[:len(s.leaf.path)-1] {
		s.views = append(s.views, s.views[i].children[level.child])
	}
}

// mostEntries counts the rows at every level, since each entry ends at one of them.
func (s *shredder) mostEntries(p piece) (most int) {
	from, to := p.from, p.to
	for _, v := range s.views {
		if from == to {
			break
		}
		most += to - from
		from, to = v.start(v.offset+from), v.start(v.offset+to)
	}
	return most
}

// walk emits the rows from..to of the array at depth. They are siblings, and the first repeats at level rep.
func (s *shredder) walk(depth, from, to int, rep uint8) {
	v, level := s.views[depth], &s.leaf.path[depth]
	first := s.entries
	for from < to {
		valid := to
		if v.validity != nil {
			valid = nextBit(v.validity, from, to, 0xff)
		}
		if valid > from {
			s.walkValid(depth, from, valid)
		}
		if from = valid; from < to {
			from = nextBit(v.validity, from, to, 0)
			if !level.nullable {
				s.err = errUnexpectedNull
				return
			}
			for range from - valid {
				s.undefined(level.rep, level.def-1)
			}
		}
	}
	if len(s.rep) > 0 {
		s.rep[first] = rep
	}
}

// nextBit returns the first bit in from..to that differs from those of same, or to.
func nextBit(bitmap []byte, from, to int, same byte) int {
	for from < to {
		if differ := (bitmap[from>>3] ^ same) >> (from & 7); differ != 0 {
			return min(to, from+bits.TrailingZeros8(differ))
		}
		from = from&^7 + 8
	}
	return to
}

func (s *shredder) undefined(rep, def uint8) {
	if len(s.rep) > 0 {
		s.rep[s.entries] = rep
	}
	s.def[s.entries] = def
	s.entries++
}

// walkValid emits rows that are not null, each repeating at its own level.
func (s *shredder) walkValid(depth, from, to int) {
	v, level := s.views[depth], &s.leaf.path[depth]
	if depth == len(s.views)-1 {
		s.addValues(v, from, to)
		s.entries += to - from
		return
	}
	child := s.views[depth+1]
	switch {
	case s.leaf.path[depth+1].rep == level.rep: // a struct
		s.walk(depth+1, child.offset+from, child.offset+to, level.rep)
	case depth == len(s.views)-2 && child.validity == nil:
		s.walkPlainLists(v, level, from, to)
		s.addValues(child, child.offset+v.start(from), child.offset+v.start(to))
	default:
		for i := from; i < to && s.err == nil; i++ {
			if start, end := v.start(i), v.start(i+1); start == end {
				s.undefined(level.rep, level.def)
			} else {
				s.walk(depth+1, child.offset+start, child.offset+end, level.rep)
			}
		}
	}
}

// walkPlainLists emits the levels of lists of values without nulls.
func (s *shredder) walkPlainLists(v *view, level *level, from, to int) {
	rep, def, entries := s.rep, s.def, s.entries
	start := v.start(from)
	for i := from; i < to; i++ {
		end := v.start(i + 1)
		listDef := s.leaf.maxDef
		if end == start {
			listDef = level.def
		}
		rep[entries], def[entries] = level.rep, listDef
		entries, start = entries+max(end-start, 1), end
	}
	s.entries = entries
}

func (s *shredder) addValues(array *view, from, to int) {
	s.values += to - from
	if last := len(s.runs) - 1; last >= 0 && s.runs[last].to == from && s.runs[last].array == array {
		s.runs[last].to = to
	} else if to > from {
		s.runs = append(s.runs, run{array, from, to})
	}
}
