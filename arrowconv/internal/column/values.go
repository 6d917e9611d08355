package column

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tfarrow/tfarrow/arrowconv/internal/builder"
	"github.com/tfarrow/tfarrow/arrowconv/internal/cause"
	"github.com/tfarrow/tfarrow/arrowconv/internal/typed"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wire"
	"github.com/tfarrow/tfarrow/schema"
)

const int64Size = arrow.Int64SizeBytes

// ErrFoundBytes is matched by the fault of a record that has bytes in place of numbers.
var ErrFoundBytes = cause.Errorf(cause.ErrType, "found bytes")

var kindOfDType = map[schema.DType]wire.Kind{
	schema.Int64: wire.Int64, schema.Float32: wire.Float, schema.Bytes: wire.Bytes, schema.UTF8: wire.Bytes,
}

// values appends a feature's flat values to the node that has a row for each. Every kind uses it.
type values struct {
	env  *Env
	leaf *builder.Node
	kind wire.Kind
	text bool

	// typed is nil if the values stay as they are stored. Only those have shortcuts.
	typed    typed.Leaf
	meaning  *schema.Meaning
	sizeKeys []typed.SizeKey
	// takesAnyNumber is for float64, which reads both int64 and float32.
	takesAnyNumber bool
}

func newValues(f *schema.Feature, leaf *builder.Node, env *Env) values {
	v := values{env: env, leaf: leaf, kind: kindOfDType[f.DType], text: f.DType == schema.UTF8}
	if f.As == nil {
		return v
	}
	isCast := f.As.Encoding == ""
	if !isCast || f.As.DType != f.DType {
		v.typed = typed.New(f.Name, f.As, leaf, &env.Typed)
		v.meaning = f.As
		v.sizeKeys = typed.SizeKeysOf(f.As)
		v.takesAnyNumber = v.kind != wire.Bytes && f.As.DType == schema.Float64
	}
	return v
}

// read returns the encoded values of a cell, which must be of the wanted kind or missing.
func (e *Env) read(cell wire.Cell, want wire.Kind) (encoded []byte, present bool, err error) {
	kind, encoded, err := e.Scanner.Values(cell)
	if kind != want && kind != wire.NoKind && err == nil {
		err = wrongKindError(want, kind, encoded)
	}
	return encoded, kind != wire.NoKind, err
}

func wrongKindError(want, found wire.Kind, encoded []byte) error {
	switch {
	case len(encoded) == 0:
		return cause.Errorf(cause.ErrType, "needs %s values, found %s (an empty list)", want, found)
	case found == wire.Bytes:
		return cause.Errorf(ErrFoundBytes, "needs %s values, found %s", want, found)
	}
	return cause.Errorf(cause.ErrType, "needs %s values, found %s", want, found)
}

// readInts appends the values of an int64 cell to dst.
func (e *Env) readInts(dst []int64, cell wire.Cell) (_ []int64, present bool, err error) {
	packed, present, err := e.read(cell, wire.Int64)
	if err != nil {
		return dst, present, err
	}
	dst = slices.Grow(dst, wire.MaxVarints(packed))
	n, err := wire.DecodeVarints(dst[len(dst):cap(dst)], packed)
	return dst[:len(dst)+n], present, err
}

// stored is the values of one row, as the record has them. They last until the next cell is read.
type stored struct {
	kind    wire.Kind // NoKind if the feature is missing
	encoded []byte
	shapes  []int64 // that other features give them
}

// append adds the values of a row, given the cells of all the feature's keys.
func (v *values) append(keys [][]wire.Cell, row int) (count int, present bool, err error) {
	if v.typed != nil {
		s, err := v.readRow(keys, row)
		if err != nil || s.kind == wire.NoKind {
			return 0, false, err
		}
		count, err = v.appendStored(s)
		return count, true, err
	}
	encoded, present, err := v.env.read(keys[0][row], v.kind)
	if err != nil || len(encoded) == 0 {
		return 0, present, err
	}
	count, err = v.appendUnchanged(encoded)
	return count, true, err
}

func (v *values) readRow(keys [][]wire.Cell, row int) (stored, error) {
	// The shapes come first, since the values last only until another cell is read.
	shapes, err := v.readShapes(keys, row)
	if err != nil {
		return stored{}, err
	}
	kind, encoded, err := v.env.Scanner.Values(keys[0][row])
	fits := kind == v.kind || kind == wire.NoKind || v.takesAnyNumber && kind != wire.Bytes
	if err == nil && !fits {
		err = wrongKindError(v.kind, kind, encoded)
	}
	return stored{kind: kind, encoded: encoded, shapes: shapes}, err
}

func (v *values) appendStored(s stored) (count int, err error) {
	if v.typed != nil {
		count, err = v.typed.Append(s.kind, s.encoded, s.shapes)
		return count, cause.Default(cause.ErrValue, err)
	}
	return v.appendUnchanged(s.encoded)
}

func (v *values) appendUnchanged(encoded []byte) (count int, err error) {
	data := &v.leaf.Data
	switch v.kind {
	case wire.Float:
		data.Append(encoded)
		count = len(encoded) / wire.FloatSize
	case wire.Int64:
		count, err = wire.DecodeVarints(arrow.GetData[int64](data.Spare(int64Size*wire.MaxVarints(encoded))), encoded)
		data.Commit(int64Size * count)
	case wire.Bytes:
		count, err = v.appendStrings(encoded)
	}
	return count, err
}

func (v *values) appendStrings(list []byte) (count int, err error) {
	for len(list) > 0 {
		value, rest, err := wire.NextBytes(list)
		if value == nil {
			return count, err
		}
		if v.text && !utf8.Valid(value) {
			return 0, cause.Errorf(cause.ErrValue, "needs UTF-8 text, but value %d is %.24q; read the feature as bytes, as --bytes does", count, value)
		}
		v.leaf.Data.Append(value)
		v.leaf.EndRow(len(value))
		list = rest
		count++
	}
	return count, nil
}

func (v *values) appendZeros(count int) {
	if v.typed != nil {
		v.typed.AppendZeros(count)
	} else {
		v.leaf.AppendZeros(count)
	}
}

// validStrings returns how many of the strings that follow data[:start] are UTF-8.
func validStrings(data []byte, start int, ends []int32) int {
	if len(ends) == 0 || isASCII(data[start:ends[len(ends)-1]]) {
		return len(ends)
	}
	for i, end := range ends {
		if !utf8.Valid(data[start:end]) {
			return i
		}
		start = int(end)
	}
	return len(ends)
}

func isASCII(data []byte) bool {
	var seen uint64
	for ; len(data) >= 32; data = data[32:] {
		seen |= binary.LittleEndian.Uint64(data) | binary.LittleEndian.Uint64(data[8:]) |
			binary.LittleEndian.Uint64(data[16:]) | binary.LittleEndian.Uint64(data[24:])
	}
	for ; len(data) >= 8; data = data[8:] {
		seen |= binary.LittleEndian.Uint64(data)
	}
	for _, b := range data {
		seen |= uint64(b)
	}
	return seen&0x8080808080808080 == 0
}
