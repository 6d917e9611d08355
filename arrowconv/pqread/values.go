package pqread

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/plain"
	"github.com/parquet-go/parquet-go/format"
)

var errFewValues = errors.New("a page has fewer values than it says")

// encodings are those of values. The others hold indices, as [runs].
var encodings = map[format.Encoding]encoding.Encoding{
	format.Plain:                new(plain.Encoding),
	format.DeltaBinaryPacked:    new(delta.BinaryPackedEncoding),
	format.DeltaLengthByteArray: new(delta.LengthByteArrayEncoding),
	format.DeltaByteArray:       new(delta.ByteArrayEncoding),
	format.ByteStreamSplit:      new(bytestreamsplit.Encoding),
}

// values are those of a page or a dictionary, in the form that a builder takes.
type values struct {
	// data may be the page's own bytes.
	data []byte
	// width is that of each value. If it is 0, offsets has where each starts, and where the last ends.
	width   int
	offsets []uint32
	// largest is the size of the largest.
	largest int

	decoded, converted []byte // kept for the next page
}

// booleans are the dictionary of a page whose bools are stored as runs.
var booleans = &values{data: []byte{0, 1}, width: 1, largest: 1}

func (v *values) count() int {
	if v.width > 0 {
		return len(v.data) / v.width
	}
	return max(len(v.offsets)-1, 0)
}

func (v *values) at(i int) []byte {
	if v.width > 0 {
		return v.data[i*v.width:][:v.width]
	}
	return v.data[v.offsets[i]:v.offsets[i+1]]
}

func (v *values) memory() int { return cap(v.decoded) + cap(v.converted) + 4*cap(v.offsets) }

// decode replaces the values with those of a page, which has no more than most.
func (v *values) decode(t *valueType, code format.Encoding, page []byte, most int) (err error) {
	v.width = t.storedWidth
	v.offsets = v.offsets[:0]
	v.data = page
	switch decoder := encodings[code]; {
	case decoder == nil:
		return unreadableError{fmt.Errorf("its encoding %d cannot be read", code)}
	case len(page) == 0: // the page has only nulls
	case code == format.Plain && t.physical == format.Boolean:
		v.decoded = appendBits(v.decoded[:0], page)
		v.data = v.decoded
	case code == format.Plain && v.width > 0:
	case code != format.Plain && code != format.ByteStreamSplit && deltaCount(page) > uint64(most):
		return errors.New("a page has more values than it says")
	default:
		if err := v.decodeWith(decoder, t.physical, page); err != nil {
			return err
		}
	}
	if t.convert != nil {
		v.convertAll(t)
	}
	v.largest = v.width
	for i := 1; i < len(v.offsets); i++ {
		v.largest = max(v.largest, int(v.offsets[i]-v.offsets[i-1]))
	}
	return nil
}

// deltaCount returns the number of values that a page in a delta encoding claims. The decoder allocates by it.
func deltaCount(page []byte) (count uint64) {
	for range 3 { // after the size of a block, and the number of its parts
		var length int
		count, length = binary.Uvarint(page)
		page = page[max(length, 0):]
	}
	return count
}

func (v *values) decodeWith(decoder encoding.Encoding, physical format.Type, page []byte) (err error) {
	switch physical {
	case format.Int32:
		if decoder.Encoding() != format.DeltaBinaryPacked {
			v.decoded, err = decodeNumbers(decoder.DecodeInt32, v.decoded, page)
			break
		}
		// DuckDB stores differences of 33 bits, which the decoder for int32 silently gets wrong. Other
		// writers let them wrap around. Either way the low halves of the 64-bit sums are right.
		v.decoded, err = decodeNumbers(decoder.DecodeInt64, v.decoded, page)
		narrow := arrow.GetData[int32](v.decoded)
		for i, sum := range arrow.GetData[int64](v.decoded) {
			narrow[i] = int32(sum)
		}
		v.decoded = v.decoded[:len(v.decoded)/2]
	case format.Int64:
		v.decoded, err = decodeNumbers(decoder.DecodeInt64, v.decoded, page)
	case format.Float:
		v.decoded, err = decodeNumbers(decoder.DecodeFloat, v.decoded, page)
	case format.Double:
		v.decoded, err = decodeNumbers(decoder.DecodeDouble, v.decoded, page)
	case format.ByteArray:
		v.decoded, v.offsets, err = decoder.DecodeByteArray(slices.Grow(v.decoded[:0], len(page)), page, v.offsets)
	default:
		v.decoded, err = decoder.DecodeFixedLenByteArray(v.decoded[:0], page, v.width)
	}
	v.data = v.decoded
	return err
}

func decodeNumbers[T int32 | int64 | float32 | float64](decode func([]T, []byte) ([]T, error), room, page []byte) ([]byte, error) {
	numbers, err := decode(arrow.GetData[T](room[:cap(room)])[:0], page)
	return arrow.GetBytes(numbers), err
}

// appendBits appends a byte for each bit.
func appendBits(dst, bits []byte) []byte {
	for _, eight := range bits {
		for bit := range 8 {
			dst = append(dst, eight>>bit&1)
		}
	}
	return dst
}

func (v *values) convertAll(t *valueType) {
	count := v.count()
	v.converted = slices.Grow(v.converted[:0], count*t.width)[:count*t.width]
	for i := range count {
		t.convert(v.converted[i*t.width:][:t.width], v.at(i))
	}
	v.data = v.converted
	v.width = t.width
	v.offsets = v.offsets[:0]
}
