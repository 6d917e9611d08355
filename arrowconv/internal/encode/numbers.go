package encode

import (
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tfarrow/tfarrow/arrowconv/internal/typed"
	"github.com/tfarrow/tfarrow/schema"
)

// A class is the type to which numbers are widened.
type class int

const (
	signed   class = iota // in ints; bools too
	unsigned              // uint64, as the bits of ints
	single
	double
)

// numbers are those that a cursor has reached. They are the array's own where its type is their class.
type numbers struct {
	class   class
	first   int // the place in the array of the first
	ints    []int64
	singles []float32
	doubles []float64

	// These are scratch memory: for loading, and for one cell's numbers in another class.
	ownInts, cellInts       []int64
	ownSingles, cellSingles []float32
	ownDoubles, cellDoubles []float64
}

func (n *numbers) load(c *cursor) *fault {
	cover := c.cover()
	n.first = cover.start
	if c.array == nil {
		n.class = signed
		return nil
	}
	if dictionary, ok := c.array.(*array.Dictionary); ok {
		return n.loadDictionary(dictionary, c)
	}
	return n.loadPlain(c.array, cover)
}

func (n *numbers) loadPlain(a arrow.Array, s span) *fault {
	n.class = signed
	switch a := a.(type) {
	case *array.Int64:
		n.ints = a.Values()[s.start:s.end]
	case *array.Uint64:
		n.class = unsigned
		n.ints = arrow.GetData[int64](arrow.GetBytes(a.Values()[s.start:s.end]))
	case *array.Int32:
		widen(n, a.Values()[s.start:s.end])
	case *array.Int16:
		widen(n, a.Values()[s.start:s.end])
	case *array.Int8:
		widen(n, a.Values()[s.start:s.end])
	case *array.Uint32:
		widen(n, a.Values()[s.start:s.end])
	case *array.Uint16:
		widen(n, a.Values()[s.start:s.end])
	case *array.Uint8:
		widen(n, a.Values()[s.start:s.end])
	case *array.Boolean:
		n.ownInts = gather(n.ownInts, s, func(i int) int64 { return oneIf(a.Value(i)) })
		n.ints = n.ownInts
	case *array.Decimal128:
		return n.loadDecimals(a, s)
	case *array.Float16:
		n.class = single
		n.ownSingles = gather(n.ownSingles, s, func(i int) float32 { return math.Float32frombits(typed.Float16To32(a.Value(i).Uint16())) })
		n.singles = n.ownSingles
	case *array.Float32:
		n.class = single
		n.singles = a.Values()[s.start:s.end]
	case *array.Float64:
		n.class = double
		n.doubles = a.Values()[s.start:s.end]
	default:
		return wrongType("numbers", a)
	}
	return nil
}

func wrongType(want string, a arrow.Array) *fault {
	return faultAt(anywhere, "the spec needs %s, found %s; change the spec, or cast the column%s", want, a.DataType(), castOf(a.DataType()))
}

func oneIf(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}

func widen[T int8 | int16 | int32 | uint8 | uint16 | uint32](n *numbers, values []T) {
	n.ownInts = slices.Grow(n.ownInts[:0], len(values))[:len(values)]
	for i, value := range values {
		n.ownInts[i] = int64(value)
	}
	n.ints = n.ownInts
}

// gather fills scratch memory with the value at each place.
func gather[T any](scratch []T, s span, valueAt func(int) T) []T {
	scratch = scratch[:0]
	for i := s.start; i < s.end; i++ {
		scratch = append(scratch, valueAt(i))
	}
	return scratch
}

// loadDecimals takes whole ones, since Spark writes a uint64 as a decimal(20,0).
func (n *numbers) loadDecimals(a *array.Decimal128, s span) *fault {
	if a.DataType().(*arrow.Decimal128Type).Scale != 0 {
		return wrongType("integers or floats", a)
	}
	var isNoInt64, isNoUint64 bool
	n.ownInts = gather(n.ownInts, s, func(i int) int64 {
		high, low := a.Value(i).HighBits(), int64(a.Value(i).LowBits())
		if a.IsValid(i) {
			isNoUint64 = isNoUint64 || high != 0
			isNoInt64 = isNoInt64 || high != low>>63
		}
		return low
	})
	n.ints = n.ownInts
	if isNoInt64 && isNoUint64 {
		return faultAt(anywhere, "its decimals fit neither int64 nor uint64; cast them to strings")
	}
	if isNoInt64 {
		n.class = unsigned
	}
	return nil
}

func (n *numbers) loadDictionary(a *array.Dictionary, c *cursor) *fault {
	var entries numbers
	if f := entries.loadPlain(a.Dictionary(), span{0, a.Dictionary().Len()}); f != nil {
		return f
	}
	if f := checkEntries(a, c); f != nil {
		return f
	}
	n.class = entries.class
	n.ownInts = lookUp(n.ownInts, entries.ints, a, c.cover())
	n.ownSingles = lookUp(n.ownSingles, entries.singles, a, c.cover())
	n.ownDoubles = lookUp(n.ownDoubles, entries.doubles, a, c.cover())
	n.ints = n.ownInts
	n.singles = n.ownSingles
	n.doubles = n.ownDoubles
	return nil
}

func lookUp[T any](scratch, entries []T, a *array.Dictionary, s span) []T {
	return gather(scratch, s, func(i int) (value T) {
		if len(entries) > 0 && a.IsValid(i) {
			value = entries[a.GetValueIndex(i)]
		}
		return value
	})
}

// checkEntries refuses a null that stands in the dictionary, and not among the indices.
func checkEntries(a *array.Dictionary, c *cursor) *fault {
	entries := a.Dictionary()
	if allValid(entries, span{0, entries.Len()}) {
		return nil
	}
	for cell, s := range c.spans {
		for i := s.start; i < s.end; i++ {
			if entries.IsNull(a.GetValueIndex(i)) {
				return faultAt(cell, "its dictionary has a null; cast the column to a plain type")
			}
		}
	}
	return nil
}

// local returns the places of a cell's numbers among those that are loaded.
func (n *numbers) local(s span) (start, end int) {
	if s.size() == 0 {
		return 0, 0
	}
	return s.start - n.first, s.end - n.first
}

// asInts returns a cell's numbers, which an integer dtype must hold exactly. For uint64 they are its bits.
func (n *numbers) asInts(cell int, s span, dtype schema.DType) ([]int64, *fault) {
	if s.size() == 0 {
		return nil, nil
	}
	start, end := n.local(s)
	var ints []int64
	if n.class <= unsigned {
		ints = n.ints[start:end]
	} else {
		doubles, _ := n.asDoubles(cell, s)
		n.cellInts = n.cellInts[:0]
		for _, number := range doubles {
			if number != math.Trunc(number) || number < -(1<<63) || number >= 1<<63 {
				return nil, faultAt(cell, "%v is no int64; round it, or make the feature float32", number)
			}
			n.cellInts = append(n.cellInts, int64(number))
		}
		ints = n.cellInts
	}
	if n.class != unsigned && dtype == schema.Int64 {
		return ints, nil
	}
	return ints, n.checkRange(cell, ints, dtype)
}

func (n *numbers) checkRange(cell int, ints []int64, dtype schema.DType) *fault {
	least, most := slices.Min(ints), slices.Max(ints)
	switch {
	case least < 0 && n.class == unsigned && dtype != schema.Uint64:
		return faultAt(cell, `%d is beyond int64; give the feature "as": {"dtype": "uint64"} to store its bits`, uint64(least))
	case least < 0 && n.class != unsigned && dtype == schema.Uint64, !dtype.Holds(least):
		return faultAt(cell, `%d does not fit %s; change the feature's "as"`, least, dtype)
	case !dtype.Holds(most):
		return faultAt(cell, `%d does not fit %s; change the feature's "as"`, most, dtype)
	}
	return nil
}

// asDoubles returns a cell's numbers, exactly.
func (n *numbers) asDoubles(cell int, s span) ([]float64, *fault) {
	start, end := n.local(s)
	if n.class == double {
		return n.doubles[start:end], nil
	}
	n.cellDoubles = n.cellDoubles[:0]
	for i := start; i < end; i++ {
		if n.class == single {
			n.cellDoubles = append(n.cellDoubles, float64(n.singles[i]))
			continue
		}
		if number := n.ints[i]; !schema.Float64.Holds(number) || number < 0 && n.class == unsigned {
			return nil, faultAt(cell, "a float does not hold so large an integer exactly; make the feature int64, or cast the column")
		}
		n.cellDoubles = append(n.cellDoubles, float64(n.ints[i]))
	}
	return n.cellDoubles, nil
}

// asSingles returns a cell's numbers, and counts the float64 values that it rounds.
func (n *numbers) asSingles(cell int, s span, rounded *int64) ([]float32, *fault) {
	if start, end := n.local(s); n.class == single {
		return n.singles[start:end], nil
	}
	doubles, f := n.asDoubles(cell, s)
	n.cellSingles = n.cellSingles[:0]
	for _, number := range doubles {
		narrow := float32(number)
		switch {
		case float64(narrow) == number || math.IsNaN(number):
		case n.class != double:
			return nil, faultAt(cell, "float32 does not hold %.0f exactly; make the feature int64, or cast the column", number)
		case math.IsInf(float64(narrow), 0):
			return nil, faultAt(cell, "%v is beyond float32; scale or clip it", number)
		default:
			*rounded++
		}
		n.cellSingles = append(n.cellSingles, narrow)
	}
	return n.cellSingles, f
}
