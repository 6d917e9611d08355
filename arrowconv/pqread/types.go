package pqread

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

// A valueType says how a leaf's values are stored, and what they become.
type valueType struct {
	physical format.Type
	// storedWidth and width are the bytes of a value in Parquet and in a builder, or 0 if that varies. A bool is a byte in both.
	storedWidth, width int
	arrow              arrow.DataType
	// convert is nil if a value's bytes stay as they are.
	convert func(value, stored []byte)
}

var physicalTypes = map[format.Type]valueType{
	format.Boolean:   {storedWidth: 1, arrow: arrow.FixedWidthTypes.Boolean},
	format.Int32:     {storedWidth: 4, arrow: arrow.PrimitiveTypes.Int32},
	format.Int64:     {storedWidth: 8, arrow: arrow.PrimitiveTypes.Int64},
	format.Int96:     {storedWidth: 12, arrow: &arrow.TimestampType{Unit: arrow.Nanosecond}, convert: convertInt96},
	format.Float:     {storedWidth: 4, arrow: arrow.PrimitiveTypes.Float32},
	format.Double:    {storedWidth: 8, arrow: arrow.PrimitiveTypes.Float64},
	format.ByteArray: {arrow: arrow.BinaryTypes.Binary},
}

// A meaning is the Arrow type for an annotation, and the physical type that this annotation is for.
type meaning struct {
	physical format.Type
	arrow    arrow.DataType
}

// meanings has those of the older annotations, which stand for the newer ones too where they can.
var meanings = map[deprecated.ConvertedType]meaning{
	deprecated.UTF8: {format.ByteArray, arrow.BinaryTypes.String}, deprecated.Enum: {format.ByteArray, arrow.BinaryTypes.String},
	deprecated.Json: {format.ByteArray, arrow.BinaryTypes.String}, deprecated.Date: {format.Int32, arrow.FixedWidthTypes.Date32},
	deprecated.Int8: {format.Int32, arrow.PrimitiveTypes.Int8}, deprecated.Uint8: {format.Int32, arrow.PrimitiveTypes.Uint8},
	deprecated.Int16: {format.Int32, arrow.PrimitiveTypes.Int16}, deprecated.Uint16: {format.Int32, arrow.PrimitiveTypes.Uint16},
	deprecated.Uint32: {format.Int32, arrow.PrimitiveTypes.Uint32}, deprecated.Uint64: {format.Int64, arrow.PrimitiveTypes.Uint64},
	deprecated.TimeMillis: {format.Int32, arrow.FixedWidthTypes.Time32ms}, deprecated.TimeMicros: {format.Int64, arrow.FixedWidthTypes.Time64us},
	deprecated.TimestampMillis: {format.Int64, arrow.FixedWidthTypes.Timestamp_ms}, deprecated.TimestampMicros: {format.Int64, arrow.FixedWidthTypes.Timestamp_us},
}

var integerAnnotations = map[format.IntType]deprecated.ConvertedType{
	{BitWidth: 8, IsSigned: true}: deprecated.Int8, {BitWidth: 16, IsSigned: true}: deprecated.Int16,
	{BitWidth: 8}: deprecated.Uint8, {BitWidth: 16}: deprecated.Uint16, {BitWidth: 32}: deprecated.Uint32, {BitWidth: 64}: deprecated.Uint64,
}

// valueTypeOf returns that of a leaf. An annotation that is unknown, or is not for its physical type, is ignored.
func valueTypeOf(e *element) *valueType {
	t, isKnown := physicalTypes[e.Type.V]
	t.physical = e.Type.V
	if !isKnown {
		if t.physical != format.FixedLenByteArray || e.TypeLength.V < 1 {
			panic("the schema has a type that Parquet does not")
		}
		t.storedWidth = int(e.TypeLength.V)
		t.arrow = &arrow.FixedSizeBinaryType{ByteWidth: t.storedWidth}
	}
	_, isHalf := e.LogicalType.Value.(*format.Float16Type)
	_, isNull := e.LogicalType.Value.(*format.NullType)
	decimal := decimalOf(e)
	switch m := meaningOf(e); {
	case m.arrow != nil && m.physical == t.physical:
		t.arrow = m.arrow
	case decimal != nil && (t.physical == format.Int32 || t.physical == format.Int64):
		t.arrow, t.convert = decimal, extendSign
	case decimal != nil && (t.physical == format.ByteArray || !isKnown):
		t.arrow, t.convert = decimal, convertBigEndian
	case isHalf && t.storedWidth == 2:
		t.arrow = arrow.FixedWidthTypes.Float16
	case e.wasConvertedFrom(deprecated.Interval) && t.storedWidth == 12:
		t.arrow, t.convert = arrow.FixedWidthTypes.MonthDayNanoInterval, convertInterval
	}
	if fixed, isFixed := t.arrow.(arrow.FixedWidthDataType); isFixed {
		t.width = (fixed.BitWidth() + 7) / 8
	}
	if t.width < t.storedWidth && t.convert == nil {
		t.convert = extendSign // which then only cuts
	}
	if isNull {
		t.arrow = arrow.Null
	}
	return &t
}

func meaningOf(e *element) meaning {
	switch logical := e.LogicalType.Value.(type) {
	case *format.StringType, *format.EnumType, *format.JsonType:
		return meanings[deprecated.UTF8]
	case *format.DateType:
		return meanings[deprecated.Date]
	case *format.IntType:
		if converted, differs := integerAnnotations[*logical]; differs {
			return meanings[converted]
		}
	case *format.TimeType:
		if unit := unitOf(logical.Unit); unit != arrow.Millisecond {
			return meaning{format.Int64, &arrow.Time64Type{Unit: unit}}
		}
		return meanings[deprecated.TimeMillis]
	case *format.TimestampType:
		timestamp := &arrow.TimestampType{Unit: unitOf(logical.Unit)}
		if logical.IsAdjustedToUTC {
			timestamp.TimeZone = "UTC"
		}
		return meaning{format.Int64, timestamp}
	}
	if e.ConvertedType.Valid {
		return meanings[e.ConvertedType.V]
	}
	return meaning{}
}

func unitOf(unit format.TimeUnit) arrow.TimeUnit {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return arrow.Millisecond
	case *format.MicroSeconds:
		return arrow.Microsecond
	}
	return arrow.Nanosecond
}

// decimalOf returns nil for a leaf that is no decimal.
func decimalOf(e *element) arrow.DataType {
	const mostIn128Bits = 38
	decimal, isDecimal := e.LogicalType.Value.(*format.DecimalType)
	switch {
	case !isDecimal && !e.wasConvertedFrom(deprecated.Decimal):
		return nil
	case !isDecimal:
		decimal = &format.DecimalType{Precision: e.Precision.V, Scale: e.Scale.V}
	}
	if decimal.Precision > mostIn128Bits {
		return &arrow.Decimal256Type{Precision: decimal.Precision, Scale: decimal.Scale}
	}
	return &arrow.Decimal128Type{Precision: decimal.Precision, Scale: decimal.Scale}
}

// extendSign widens a little-endian integer.
func extendSign(value, stored []byte) {
	for i := copy(value, stored); i < len(value); i++ {
		value[i] = byte(int8(value[i-1]) >> 7)
	}
}

// convertBigEndian drops leading bytes that do not fit, which within a decimal's precision only repeat its sign.
func convertBigEndian(value, stored []byte) {
	size := min(len(value), len(stored))
	value[0] = 0
	for i := range size {
		value[i] = stored[len(stored)-1-i]
	}
	extendSign(value, value[:max(size, 1)])
}

// convertInt96 takes the nanoseconds of a day, and then its Julian number.
func convertInt96(value, stored []byte) {
	const epochDay, nanosecondsInDay = 2440588, 24 * 60 * 60 * 1e9
	days := uint64(binary.LittleEndian.Uint32(stored[8:])) - epochDay
	binary.LittleEndian.PutUint64(value, days*nanosecondsInDay+binary.LittleEndian.Uint64(stored))
}

// convertInterval takes months, days and milliseconds.
func convertInterval(value, stored []byte) {
	copy(value, stored[:8])
	binary.LittleEndian.PutUint64(value[8:], 1e6*uint64(binary.LittleEndian.Uint32(stored[8:])))
}
