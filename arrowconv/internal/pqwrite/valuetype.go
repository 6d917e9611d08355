package pqwrite

import (
	"errors"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
)

// A valueType is how Parquet stores the values of one Arrow type.
type valueType struct {
	physical physicalType
	logical  *logicalType // nil for none
	width    int          // of a number in Parquet
	unsigned bool
	text     bool

	// convert, unless nil, turns numbers of arrowWidth into Parquet's.
	convert    func(out, in []byte) error
	arrowWidth int
	// readBack, unless nil, is the Arrow type of the converted values.
	readBack arrow.DataType
}

// valueTypes holds every type that needs no parameter.
var valueTypes = map[arrow.Type]valueType{
	arrow.BOOL:         {physical: booleanType},
	arrow.INT8:         narrowInteger[int8](),
	arrow.INT16:        narrowInteger[int16](),
	arrow.INT32:        {physical: int32Type, width: 4},
	arrow.INT64:        {physical: int64Type, width: 8},
	arrow.UINT8:        narrowInteger[uint8](),
	arrow.UINT16:       narrowInteger[uint16](),
	arrow.UINT32:       {physical: int32Type, width: 4, unsigned: true, logical: integerLogical(32, false)},
	arrow.UINT64:       {physical: int64Type, width: 8, unsigned: true, logical: integerLogical(64, false)},
	arrow.FLOAT32:      {physical: floatType, width: 4},
	arrow.FLOAT64:      {physical: doubleType, width: 8},
	arrow.BINARY:       {physical: byteArrayType},
	arrow.LARGE_BINARY: {physical: byteArrayType},
	arrow.STRING:       {physical: byteArrayType, text: true, logical: stringLogical},
	arrow.LARGE_STRING: {physical: byteArrayType, text: true, logical: stringLogical},
	arrow.DATE32:       {physical: int32Type, width: 4, logical: dateLogical},
	arrow.DATE64: {
		physical: int32Type, width: 4, logical: dateLogical,
		convert: millisecondsToDays, arrowWidth: 8, readBack: arrow.FixedWidthTypes.Date32,
	},
}

func valueTypeOf(dataType arrow.DataType) (valueType, error) {
	if timestamp, ok := dataType.(*arrow.TimestampType); ok {
		return timestampType(timestamp), nil
	}
	t, ok := valueTypes[dataType.ID()]
	if !ok {
		return t, fmt.Errorf("cannot write the type %s to Parquet: want bool, an integer, float32, float64, binary, utf8, a date or a timestamp, "+
			"or lists, maps or structs of them", dataType)
	}
	return t, nil
}

func (t *valueType) isFloat() bool {
	return t.physical == floatType || t.physical == doubleType
}

// isNarrow reports whether the values are integers of 8 or 16 bits.
func (t *valueType) isNarrow() bool { return t.arrowWidth == 1 || t.arrowWidth == 2 }

type narrow interface{ int8 | int16 | uint8 | uint16 }

// narrowInteger describes an integer that Parquet stores in 32 bits.
func narrowInteger[T narrow]() valueType {
	arrowType := arrow.GetDataType[T]()
	bits := arrowType.(arrow.FixedWidthDataType).BitWidth()
	signed := arrow.IsSignedInteger(arrowType.ID())
	return valueType{
		physical:   int32Type,
		logical:    integerLogical(bits, signed),
		width:      4,
		unsigned:   !signed,
		arrowWidth: bits / 8,
		convert: func(out, in []byte) error {
			wide := arrow.GetData[int32](out)
			for i, value := range arrow.GetData[T](in) {
				wide[i] = int32(value)
			}
			return nil
		},
	}
}

// timestampType stores seconds, which Parquet lacks, as milliseconds.
func timestampType(timestamp *arrow.TimestampType) valueType {
	units := map[arrow.TimeUnit]int16{
		arrow.Second:      millisUnit,
		arrow.Millisecond: millisUnit,
		arrow.Microsecond: microsUnit,
		arrow.Nanosecond:  nanosUnit,
	}
	isInstant := timestamp.TimeZone != ""
	t := valueType{physical: int64Type, width: 8, logical: timestampLogical(units[timestamp.Unit], isInstant)}
	if timestamp.Unit == arrow.Second {
		t.convert = secondsToMilliseconds
		t.arrowWidth = 8
		t.readBack = &arrow.TimestampType{Unit: arrow.Millisecond, TimeZone: timestamp.TimeZone}
	}
	return t
}

func secondsToMilliseconds(out, in []byte) error {
	milliseconds := arrow.GetData[int64](out)
	for i, seconds := range arrow.GetData[int64](in) {
		if seconds > math.MaxInt64/1000 || seconds < math.MinInt64/1000 {
			return fmt.Errorf("the timestamp of %d seconds does not fit Parquet's milliseconds", seconds)
		}
		milliseconds[i] = 1000 * seconds
	}
	return nil
}

var errNotADay = errors.New("a date64 is not a whole number of days that fits 32 bits")

func millisecondsToDays(out, in []byte) error {
	const day = 24 * 60 * 60 * 1000
	days := arrow.GetData[int32](out)
	for i, milliseconds := range arrow.GetData[int64](in) {
		days[i] = int32(milliseconds / day)
		if int64(days[i])*day != milliseconds {
			return errNotADay
		}
	}
	return nil
}
