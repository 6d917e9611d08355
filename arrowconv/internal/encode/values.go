package encode

import (
	"unicode/utf8"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/tfarrow/tfarrow/schema"
)

// fillValues fills the run of a feature's values, from a cursor that has reached them.
func (c *column) fillValues(values *cursor) *fault {
	meaning := c.Feature.As
	switch {
	case meaning != nil && meaning.Encoding != "" && !meaning.Encoding.IsFile():
		return c.fillArrays(values)
	case c.runs[0].kind == int64List:
		return c.fillInts(values)
	case c.runs[0].kind == floatList:
		return c.fillFloats(values)
	}
	return c.fillBytesOrFiles(values)
}

func (c *column) fillInts(values *cursor) *fault {
	r, numbers := c.runs[0], &c.work.numbers
	if f := numbers.load(values); f != nil {
		return f
	}
	dtype := schema.Int64
	if c.Feature.As != nil {
		dtype = c.Feature.As.DType
	}
	for cell, s := range values.spans {
		ints, f := numbers.asInts(cell, s, dtype)
		if f != nil {
			return f
		}
		start := len(r.own)
		r.addInts(ints...)
		r.endCell(start, s.isAbsent())
	}
	return nil
}

func (c *column) fillFloats(values *cursor) *fault {
	r, numbers := c.runs[0], &c.work.numbers
	if f := numbers.load(values); f != nil {
		return f
	}
	if _, isPacked := values.array.(*array.Float32); isPacked { // Arrow has them as the wire format does
		r.data = arrow.GetBytes(numbers.singles)
		for _, s := range values.spans {
			if start, end := numbers.local(s); !s.isAbsent() {
				s = span{arrow.Float32SizeBytes * start, arrow.Float32SizeBytes * end}
			}
			r.cells = append(r.cells, s)
		}
		return nil
	}
	for cell, s := range values.spans {
		singles, f := numbers.asSingles(cell, s, &c.rounded)
		if f != nil {
			return f
		}
		start := len(r.own)
		r.own = append(r.own, arrow.GetBytes(singles)...)
		r.endCell(start, s.isAbsent())
	}
	return nil
}

// bytesOf returns a function for the strings or bytes that a cursor has reached.
func bytesOf(values *cursor) (func(int) []byte, *fault) {
	switch a := values.array.(type) {
	case nil:
		return nil, nil
	case *array.Dictionary:
		entry, f := bytesOf(&cursor{array: a.Dictionary()})
		if f != nil {
			return nil, f
		}
		return func(i int) []byte { return entry(a.GetValueIndex(i)) }, checkEntries(a, values)
	case interface{ Value(int) []byte }:
		return a.Value, nil
	case interface{ Value(int) string }:
		return func(i int) []byte {
			text := a.Value(i)
			return unsafe.Slice(unsafe.StringData(text), len(text))
		}, nil
	}
	return nil, wrongType("strings or bytes", values.array)
}

func (c *column) fillBytes(values *cursor) *fault {
	r := c.runs[0]
	valueAt, f := bytesOf(values)
	if f != nil {
		return f
	}
	mustBeText := c.Feature.DType == schema.UTF8
	for cell, s := range values.spans {
		start := len(r.own)
		for i := s.start; i < s.end; i++ {
			value := valueAt(i)
			if mustBeText && !utf8.Valid(value) {
				return faultAt(cell, "a value is not UTF-8; give the feature the dtype bytes")
			}
			r.addBytes(value)
		}
		r.endCell(start, s.isAbsent())
	}
	return nil
}

func (r *run) addBytes(value []byte) { r.own = protowire.AppendBytes(append(r.own, tagOf(1)), value) }

// fillBytesOrFiles takes plain bytes, or Hugging Face's struct around them.
func (c *column) fillBytesOrFiles(files *cursor) *fault {
	if _, isStruct := files.array.(*array.Struct); !isStruct {
		return c.fillBytes(files)
	}
	part := &c.work.arrays
	if f := files.field("path", part); f != nil {
		return f
	}
	for cell, s := range part.spans {
		for i := s.start; i < s.end && part.array != nil; i++ {
			if part.array.IsValid(i) {
				return faultAt(cell, "the spec has no place for a file's path; add the feature %q to it", c.Field.Name+"/path")
			}
		}
	}
	if f := files.field("bytes", part); f != nil {
		return f
	}
	if f := part.checkNoNulls(); f != nil {
		return faultAt(f.at, "a picture or a sound has no bytes; make the whole value null")
	}
	return c.fillBytes(part)
}
