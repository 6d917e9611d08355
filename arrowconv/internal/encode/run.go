package encode

import (
	"bytes"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/tfarrow/tfarrow/schema"
)

// A kind is the number of a Feature's field for a list of values.
type kind protowire.Number

const (
	bytesList kind = 1
	floatList kind = 2
	int64List kind = 3
)

func kindOf(dtype schema.DType) kind {
	return map[schema.DType]kind{schema.Bytes: bytesList, schema.UTF8: bytesList, schema.Float32: floatList, schema.Int64: int64List}[dtype]
}

// A role says what a run holds.
type role uint8

const (
	ofValues role = iota // or of their partitions or indices
	ofShapes             // of arrays
	ofSizes              // of one dimension of arrays
)

// A run is what one column gives one key in a tile. A cell is a row, a step or an item.
type run struct {
	key    string
	kind   kind
	column *column
	role   role
	// dimension is that of the size or, for shapes, the last.
	dimension int
	// fitsAnySize says, for each cell of the other two roles, that its arrays are too empty to show the size.
	fitsAnySize []bool
	// cells are the places in data of each one's values: packed numbers, or the fields of a BytesList.
	cells []span
	// data is own, or else the batch's own floats.
	data, own []byte
}

func (r *run) reset() {
	r.cells = r.cells[:0]
	r.own = r.own[:0]
	r.fitsAnySize = r.fitsAnySize[:0]
	r.data = nil
}

// endCell takes what was added to own since start as the values of a cell, unless that is absent.
func (r *run) endCell(start int, isAbsent bool) {
	r.data = r.own
	if isAbsent {
		r.cells = append(r.cells, absent)
	} else {
		r.cells = append(r.cells, span{start, len(r.own)})
	}
}

func (r *run) addInts(numbers ...int64) { r.own = appendVarints(r.own, numbers) }

func appendVarints(dst []byte, numbers []int64) []byte {
	const longest = 10
	dst = slices.Grow(dst, longest*len(numbers))
	out := dst[len(dst):cap(dst)]
	size := 0
	for _, number := range numbers {
		bits := uint64(number)
		for ; bits >= 0x80; bits >>= 7 {
			out[size] = byte(bits) | 0x80
			size++
		}
		out[size] = byte(bits)
		size++
	}
	return dst[:len(dst)+size]
}

func (r *run) values(cell int) []byte { return r.data[r.cells[cell].start:r.cells[cell].end] }

// A key is one of a section's, with the run that is written and those of other columns that share it.
type key struct {
	*run
	others []*run
	// field is the key as the first field of a map's entry.
	field []byte
}

func newKey(r *run) *key {
	return &key{run: r, field: protowire.AppendString([]byte{tagOf(1)}, r.key)}
}

// merge checks that the columns agree, and leaves what is to be written in the first run.
func (k *key) merge(itemEnds []int) *fault {
	for i, other := range k.others {
		if other.column.array == nil {
			continue
		}
		// The first run must be of a column that the table has. A column that holds the sizes goes before the arrays that have them.
		if k.column.array == nil || k.role != ofValues && other.role == ofValues {
			k.others[i], k.run = k.run, other
			other = k.others[i]
		}
		if other.column.array == nil {
			continue
		}
		at := k.reconcile(other, itemEnds)
		if at >= 0 {
			f := faultAt(at, "it shares the key %q with the column %q, and they differ; make them agree, or pick one with --columns",
				k.key, k.column.Field.Name)
			f.column = other.column.Field.Name
			return f
		}
	}
	return nil
}

// reconcile drops the cells of the first run that come from a missing key. It returns
// the first row in which the two runs cannot come from one record, or -1.
func (k *key) reconcile(other *run, itemEnds []int) int {
	hasOneKey := len(k.column.runs) == 1 && len(other.column.runs) == 1
	for row, steps := range k.column.steps {
		otherSteps := other.column.steps[row]
		if steps.size() != otherSteps.size() || hasOneKey && steps.isAbsent() != otherSteps.isAbsent() {
			return row
		}
	}
	for cell := range k.cells {
		arePresent := !k.cells[cell].isAbsent() && !other.cells[cell].isAbsent()
		switch {
		case arePresent && k.kind == other.kind && bytes.Equal(k.values(cell), other.values(cell)):
		case other.role != ofValues && other.fitsAnySize[cell]:
		case arePresent && other.role == ofSizes && k.kind == other.kind && repeatsOneNumber(other.values(cell), k.values(cell)):
		case k.fitsMissingKey(cell) && other.fitsMissingKey(cell):
			k.cells[cell] = absent
		default:
			return k.column.toRow(faultAt(cell, ""), itemEnds).at
		}
	}
	return -1
}

// repeatsOneNumber reports whether number is a single varint, and all the varints are that one.
func repeatsOneNumber(varints, number []byte) bool {
	_, length := protowire.ConsumeVarint(number)
	return length == len(number) && bytes.Equal(varints, bytes.Repeat(number, len(varints)/length))
}

// fitsMissingKey reports whether a record without the key gives the cell: as
// a null, as the default, or as an empty part of a feature with several keys.
func (r *run) fitsMissingKey(cell int) bool {
	c := r.column
	if r.cells[cell].isAbsent() {
		return true
	}
	values := r.values(cell)
	switch {
	case len(c.runs) > 1 && len(values) == 0:
		return true
	case r != c.runs[0] || c.Feature.Kind != schema.FixedLen || c.Feature.Default == nil:
		return false
	case len(c.encodedDefault) == 0 || slices.Contains(c.Feature.Shape, schema.FreeSize):
		return bytes.Equal(values, c.encodedDefault)
	}
	for bytes.HasPrefix(values, c.encodedDefault) { // one value fills a shape
		values = values[len(c.encodedDefault):]
	}
	return len(values) == 0
}
