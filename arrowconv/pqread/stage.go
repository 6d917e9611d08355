package pqread

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
)

// maxStep is the most levels that are decoded at once, so that they stay in a cache.
const maxStep = 32 << 10

var errRowTooLarge = unreadableError{errors.New("one of its rows takes over 2 GiB, which no record can hold")}

// A stage holds the next rows of a leaf, with their values looked up, until it is known how many all the leaves have room for.
type stage struct {
	*chunk
	// levelCount is the length of the levels. A leaf that is in no list, or is never null, has none of that kind.
	levelCount        int
	repeated, defined []byte
	// data has the values that are not null, and sizes their sizes if those vary.
	data  []byte
	sizes []int32
	// started counts the rows that start here. In a list, the last may go on in the levels to come.
	started int
	isAtEnd bool

	picked []int32 // scratch, for indices
}

// rows returns how many are whole.
func (s *stage) rows() int {
	if s.leaf.lists > 0 && !s.isAtEnd {
		return max(s.started-1, 0)
	}
	return s.started
}

// size returns about what the staged levels take as an array. There a null takes as much as a number.
func (s *stage) size() int {
	if width := s.leaf.values.width; width > 0 {
		return s.levelCount * width
	}
	return len(s.data) + s.levelCount*arrow.Int32SizeBytes
}

func (s *stage) memory() int {
	return s.chunk.memory() + cap(s.repeated) + cap(s.defined) + cap(s.data) + arrow.Int32SizeBytes*(cap(s.sizes)+cap(s.picked))
}

// fill reads until there are that many rows, or they take that many bytes. It gets at least one row, unless there is none.
func (s *stage) fill(rows, size int) error {
	for !s.isAtEnd && s.rows() < rows && (s.size() < size || s.rows() == 0) {
		hasMore, err := s.hasMore()
		if !hasMore {
			s.isAtEnd = true
			return err
		}
		// A row that is larger than size is read in ever longer steps.
		room := max(size-s.size(), s.size()/8)
		count := min(s.left, maxStep, 1+room/(cmp.Or(s.lookUp, &s.own).largest+arrow.Int32SizeBytes))
		if s.leaf.lists == 0 {
			count = min(count, rows-s.started)
		}
		if err := s.step(count); err != nil {
			return err
		}
		if s.size() > math.MaxInt32 {
			return errRowTooLarge
		}
	}
	return nil
}

// step takes some levels of the current page, and their values.
func (s *stage) step(count int) (err error) {
	leaf := s.leaf
	first := s.levelCount
	s.levelCount += count
	s.left -= count
	started, present := count, count
	if leaf.lists > 0 {
		s.repeated, err = s.repetitions.appendTo(s.repeated, count)
		if err != nil {
			return err
		}
		if s.repeated[0] != 0 {
			return errors.New("its first value starts no row")
		}
		started = bytes.Count(s.repeated[first:], []byte{0})
	}
	s.started += started
	if leaf.present > 0 {
		s.defined, err = s.definitions.appendTo(s.defined, count)
		if err != nil {
			return err
		}
		present = bytes.Count(s.defined[first:], []byte{leaf.present})
		if present < count && slices.Max(s.defined[first:]) > leaf.present {
			return errors.New("a level is higher than its schema allows")
		}
	}
	if s.lookUp != nil {
		return s.appendEntries(present)
	}
	return s.appendOwn(present)
}

func (s *stage) appendOwn(count int) error {
	own := &s.own
	from, to := s.taken, s.taken+count
	s.taken = to
	switch {
	case to > own.count():
		return errFewValues
	case own.width > 0:
		s.data = append(s.data, own.data[from*own.width:to*own.width]...)
	case count > 0:
		s.data = append(s.data, own.data[own.offsets[from]:own.offsets[to]]...)
		for i := from; i < to; i++ {
			s.sizes = append(s.sizes, int32(own.offsets[i+1]-own.offsets[i]))
		}
	}
	return nil
}

func (s *stage) appendEntries(count int) (err error) {
	s.picked, err = s.indices.appendTo(s.picked[:0], count)
	if err != nil {
		return err
	}
	entries := s.lookUp
	entryCount := uint32(entries.count())
	for _, index := range s.picked {
		if uint32(index) >= entryCount {
			return errors.New("an index lies outside its dictionary")
		}
	}
	switch entries.width {
	case 4:
		s.data = appendPicked[[4]byte](s.data, entries.data, s.picked)
	case 8:
		s.data = appendPicked[[8]byte](s.data, entries.data, s.picked)
	default:
		for _, index := range s.picked {
			entry := entries.at(int(index))
			s.data = append(s.data, entry...)
			if entries.width == 0 {
				s.sizes = append(s.sizes, int32(len(entry)))
			}
		}
	}
	return nil
}

// appendPicked is the shortcut for the usual numbers.
func appendPicked[T [4]byte | [8]byte](data, entries []byte, picked []int32) []byte {
	var entry T
	start := len(data)
	data = slices.Grow(data, len(picked)*len(entry))[:start+len(picked)*len(entry)]
	out, in := viewAs[T](data[start:]), viewAs[T](entries)
	for i, index := range picked {
		out[i] = in[index]
	}
	return data
}

func viewAs[T [4]byte | [8]byte](data []byte) []T {
	var element T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/len(element))
}

// A piece is the levels and values of some whole rows.
type piece struct {
	levelCount        int
	repeated, defined []byte
	valueCount        int
	data              []byte
	sizes             []int32
}

// first returns the first rows, which last until they are dropped.
func (s *stage) first(rows int) (p piece) {
	p.levelCount = rows
	if s.leaf.lists > 0 {
		p.levelCount = s.levelCount
		for range s.started - rows {
			p.levelCount = bytes.LastIndexByte(s.repeated[:p.levelCount], 0)
		}
		p.repeated = s.repeated[:p.levelCount]
	}
	p.valueCount = p.levelCount
	if s.leaf.present > 0 {
		p.defined = s.defined[:p.levelCount]
		p.valueCount = bytes.Count(p.defined, []byte{s.leaf.present})
	}
	size := p.valueCount * s.leaf.values.width
	if s.leaf.values.width == 0 {
		p.sizes = s.sizes[:p.valueCount]
		for _, one := range p.sizes {
			size += int(one)
		}
	}
	p.data = s.data[:size]
	return p
}

// drop forgets the piece that first has returned for that many rows.
func (s *stage) drop(p piece, rows int) {
	s.started -= rows
	s.levelCount -= p.levelCount
	s.repeated = withoutFirst(s.repeated, len(p.repeated))
	s.defined = withoutFirst(s.defined, len(p.defined))
	s.data = withoutFirst(s.data, len(p.data))
	s.sizes = withoutFirst(s.sizes, len(p.sizes))
	if cap(s.data) > 2*max(maxKeptBuffer, len(s.data)) {
		s.data = slices.Clone(s.data)
	}
}

func withoutFirst[T any](all []T, count int) []T { return all[:copy(all, all[count:])] }
