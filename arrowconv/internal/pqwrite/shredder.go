package pqwrite

import (
	"bytes"
	"errors"
	"math/bits"
	"slices"
	"sort"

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
	leaf *leaf
	// rep and def have a byte for each entry, and some more. Neither is used if the leaf's levels are constant.
	rep, def []byte
	entries  int
	runs     []run
	values   int

	views []*view // along the leaf's path, in the current piece
	err   error
}

func (s *shredder) shred(l *leaf, pieces []piece) error {
	s.forget()
	*s = shredder{leaf: l, rep: s.rep[:0], def: s.def[:0], runs: s.runs, views: s.views}
	for i := range pieces {
		p := &pieces[i]
		s.bind(p)
		top := s.views[0]
		if l.constant != nil {
			s.walkConstant(top.offset+p.from, top.offset+p.to)
		} else {
			s.walk(0, top.offset+p.from, top.offset+p.to, 0)
		}
	}
	return s.err
}

// forget drops the references to batches.
func (s *shredder) forget() {
	clear(s.runs)
	clear(s.views[:cap(s.views)])
	s.runs = s.runs[:0]
}

func (s *shredder) memory() int {
	const runSize = 24
	return cap(s.rep) + cap(s.def) + runSize*cap(s.runs)
}

func (s *shredder) bind(p *piece) {
	s.views = append(s.views[:0], &p.columns[s.leaf.field])
	for i, level := range s.leaf.path[:len(s.leaf.path)-1] {
		s.views = append(s.views, &s.views[i].children[level.child])
	}
}

// prepare makes sure that the levels of count more entries are at their maximum.
func (s *shredder) prepare(count int) {
	const ahead = 512 // spares most calls the filling
	if missing := s.entries + count - len(s.def); missing > 0 {
		s.rep = appendRepeated(s.rep, s.leaf.maxRep, missing+ahead)
		s.def = appendRepeated(s.def, s.leaf.maxDef, missing+ahead)
	}
}

func appendRepeated(levels []byte, level uint8, count int) []byte {
	levels = slices.Grow(levels, count)[:len(levels)+count]
	memory.Set(levels[len(levels)-count:], level)
	return levels
}

// walkConstant only finds the values, since every row has the same levels.
func (s *shredder) walkConstant(from, to int) {
	for depth, v := range s.views {
		if v.nextNull(from, to) < to {
			s.err = errUnexpectedNull
		}
		if depth+1 < len(s.views) {
			from = s.views[depth+1].offset + v.start(from)
			to = s.views[depth+1].offset + v.start(to)
		}
	}
	s.addValues(s.views[len(s.views)-1], from, to)
	s.entries += to - from
}

// walk emits the rows from..to of the array at depth. They are siblings, and the first repeats at level rep.
func (s *shredder) walk(depth, from, to int, rep uint8) {
	v := s.views[depth]
	level := &s.leaf.path[depth]
	first := s.entries
	if depth == len(s.views)-1 && level.nullable && !v.isMostlyNull(from, to) {
		s.walkValues(v, from, to)
		from = to
	}
	for from < to {
		null := v.nextNull(from, to)
		if null > from {
			s.walkValid(depth, from, null)
		}
		if null == to {
			break
		}
		if !level.nullable {
			s.err = errUnexpectedNull
		}
		from = v.nextValid(null, to)
		s.addUndefined(from-null, level.rep, level.def-1)
	}
	s.rep[first] = rep
}

// walkValues is the shortcut for the leaf's own rows, if nulls are scattered among them. It marks each by itself.
func (s *shredder) walkValues(v *view, from, to int) {
	s.prepare(to - from)
	def := s.def[s.entries:]
	s.entries += to - from
	valid := from // the start of the current run
	for word := from; v.validity != nil && word < to; word += nullWordRows {
		for nulls := v.nullWord(word, to); nulls != 0; nulls &= nulls - 1 {
			null := word + bits.TrailingZeros64(nulls)
			s.addValues(v, valid, null)
			def[null-from]--
			valid = null + 1
		}
	}
	s.addValues(v, valid, to)
}

// addUndefined emits entries without a value: nulls, or empty lists.
func (s *shredder) addUndefined(count int, rep, def uint8) {
	s.prepare(count)
	if count == 1 {
		s.rep[s.entries] = rep
		s.def[s.entries] = def
	} else {
		memory.Set(s.rep[s.entries:][:count], rep)
		memory.Set(s.def[s.entries:][:count], def)
	}
	s.entries += count
}

// walkValid emits rows that are not null, each repeating at its own level.
func (s *shredder) walkValid(depth, from, to int) {
	v := s.views[depth]
	if depth == len(s.views)-1 {
		s.prepare(to - from)
		s.addValues(v, from, to)
		s.entries += to - from
		return
	}
	level := &s.leaf.path[depth]
	child := s.views[depth+1]
	elements := v.start(to) - v.start(from)
	isSparse := 16*elements < to-from
	switch {
	case s.leaf.path[depth+1].rep == level.rep: // a struct
		s.walk(depth+1, child.offset+from, child.offset+to, level.rep)
	case depth == len(s.views)-2 && child.validity == nil && !isSparse:
		s.prepare(to - from + elements)
		s.walkPlainLists(v, level, from, to)
		s.addValues(child, child.offset+v.start(from), child.offset+v.start(to))
	default:
		s.walkLists(depth, from, to)
	}
}

// walkLists emits any lists, and passes over a stretch of empty ones at once.
func (s *shredder) walkLists(depth, from, to int) {
	v := s.views[depth]
	level := &s.leaf.path[depth]
	childOffset := s.views[depth+1].offset
	for from < to {
		start := v.start(from)
		if end := v.start(from + 1); end > start {
			s.walk(depth+1, childOffset+start, childOffset+end, level.rep)
			from++
			continue
		}
		empty := sort.Search(to-from, func(i int) bool { return v.start(from+i+1) > start })
		s.addUndefined(empty, level.rep, level.def)
		from += empty
	}
}

// walkPlainLists is the shortcut for lists of values without nulls. It has no branch on their lengths.
func (s *shredder) walkPlainLists(v *view, level *level, from, to int) {
	rep := s.rep
	def := s.def
	entries := s.entries
	if size := v.fanOut; !v.hasOffsets() && size > 0 {
		s.entries += (to - from) * size
		for starts := rep[:s.entries]; entries < len(starts); entries += size {
			starts[entries] = level.rep
		}
		return
	}
	maxDef, emptyDef := int(s.leaf.maxDef), int(level.def) // a choice between bytes would compile to a branch
	start := v.start(from)
	for i := from; i < to; i++ {
		end := v.start(i + 1)
		listDef := maxDef
		if end == start {
			listDef = emptyDef
		}
		rep[entries] = level.rep
		def[entries] = uint8(listDef)
		entries += max(end-start, 1)
		start = end
	}
	s.entries = entries
}

func (s *shredder) addValues(array *view, from, to int) {
	s.values += to - from
	if last := len(s.runs) - 1; last >= 0 && s.runs[last].to == from && s.runs[last].array == array {
		s.runs[last].to = to
	} else if to > from {
		s.runs = append(s.runs, run{array: array, from: from, to: to})
	}
}

// valuesIn returns how many of some entries have a value.
func (s *shredder) valuesIn(from, to int) int {
	switch {
	case s.values == s.entries:
		return to - from
	case to-from == s.entries:
		return s.values
	}
	return bytes.Count(s.def[from:to], []byte{s.leaf.maxDef})
}

// cutsInRows returns the entries before which a row is cut, so that no part has more than most.
func (s *shredder) cutsInRows(most int) (cuts []int) {
	if s.entries <= most || s.leaf.maxRep == 0 || s.leaf.constant != nil {
		return nil
	}
	for start := 0; start < s.entries; {
		length := 1 + bytes.IndexByte(s.rep[start+1:s.entries], 0)
		if length == 0 {
			length = s.entries - start
		}
		for cut := start + most; cut < start+length; cut += most {
			cuts = append(cuts, cut)
		}
		start += length
	}
	return cuts
}
