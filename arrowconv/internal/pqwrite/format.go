package pqwrite

import "github.com/apache/thrift/lib/go/thrift"

// These are the numbers of parquet.thrift. arrow-go's packages for them would link brotli, and add 2 MB to a program.

type physicalType int

const (
	booleanType   physicalType = 0
	int32Type     physicalType = 1
	int64Type     physicalType = 2
	floatType     physicalType = 4
	doubleType    physicalType = 5
	byteArrayType physicalType = 6
)

type encoding int

const (
	plainEncoding      encoding = 0
	rleEncoding        encoding = 3
	dictionaryEncoding encoding = 8
)

// A Compression is the codec of the pages.
type Compression int

const (
	uncompressed Compression = 0
	snappyCodec  Compression = 1
	gzipCodec    Compression = 2
	zstdCodec    Compression = 6
)

type repetition int

const (
	ofRoot   repetition = -1 // which has none
	required repetition = 0
	optional repetition = 1
	repeated repetition = 2
)

// A logicalType says what a group or a physical type stands for.
type logicalType struct {
	// member is its field in the union LogicalType, and describe, unless nil, writes the fields of that.
	member   int16
	describe func(*thriftWriter)
	// converted is the same as a ConvertedType, for older readers, or -1.
	converted int
}

var (
	stringLogical = &logicalType{member: 1, converted: 0}
	mapLogical    = &logicalType{member: 2, converted: 1}
	listLogical   = &logicalType{member: 3, converted: 3}
	dateLogical   = &logicalType{member: 6, converted: 6}
)

func integerLogical(bits int, isSigned bool) *logicalType {
	converted := map[int]int{8: 11, 16: 12, 32: 13, 64: 14}[bits] // UINT_8 to UINT_64, which INT_8 to INT_64 follow
	if isSigned {
		converted += 4
	}
	return &logicalType{member: 10, converted: converted, describe: func(t *thriftWriter) {
		t.field(1, thrift.BYTE)
		_ = t.protocol.WriteByte(t.ctx, int8(bits))
		t.bool(2, isSigned)
	}}
}

// The fields of the union TimeUnit.
const (
	millisUnit int16 = 1
	microsUnit int16 = 2
	nanosUnit  int16 = 3
)

func timestampLogical(unit int16, isInstant bool) *logicalType {
	converted := -1
	if isInstant && unit != nanosUnit {
		converted = 8 + int(unit) // TIMESTAMP_MILLIS or TIMESTAMP_MICROS
	}
	return &logicalType{member: 8, converted: converted, describe: func(t *thriftWriter) {
		t.bool(1, isInstant)
		t.structure(2, func() { t.structure(unit, func() {}) })
	}}
}

// A schemaElement is a group if it has children, which then follow it, and otherwise a leaf.
type schemaElement struct {
	name       string
	repetition repetition
	children   int
	physical   physicalType
	logical    *logicalType // nil for none
}

func (e schemaElement) describe(t *thriftWriter) {
	if e.children == 0 {
		t.int32(1, int(e.physical))
	}
	if e.repetition != ofRoot {
		t.int32(3, int(e.repetition))
	}
	t.binary(4, []byte(e.name))
	if e.children > 0 {
		t.int32(5, e.children)
	}
	if e.logical == nil {
		return
	}
	if e.logical.converted >= 0 {
		t.int32(6, e.logical.converted)
	}
	t.structure(10, func() {
		t.structure(e.logical.member, func() {
			if e.logical.describe != nil {
				e.logical.describe(t)
			}
		})
	})
}
