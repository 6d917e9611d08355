package message_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/tfarrow/tfarrow/arrowconv"
	"github.com/tfarrow/tfarrow/arrowconv/internal/cause"
	"github.com/tfarrow/tfarrow/schema"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

func decode(t *testing.T, spec *schema.Spec, records ...[]byte) ([]string, error) {
	decoder := kit.Must(arrowconv.NewDecoder(spec, arrowconv.WithAllocator(kit.Allocator(t))))(t)
	defer decoder.Release()
	_, err := decoder.AppendAll(records)
	batch := decoder.Flush()
	defer batch.Release()
	return kit.Rows(t, batch), err
}

func TestAFaultNamesItsPathAndItsCause(t *testing.T) {
	spec, _ := every(t)
	for _, c := range []struct {
		record []byte
		cause  error
		want   string
	}{
		{kit.Field(2, kit.Varint(1, 5)), cause.ErrType, `"points.x": a field of the type double is stored as a 64-bit number, but this is a varint`},
		{kit.Field(2, kit.Field(4, []byte{0xff})), cause.ErrValue, "--bytes points.label"},
		{kit.Field(9, kit.Field(2, kit.Field(4, []byte{1, 2, 3}))), cause.ErrMalformed, `"by_name.value.floats"`},
		{kit.Field(3, []byte{0x3a, 9, 'a'}), cause.ErrMalformed, `"inner.words"`},
		{kit.Field(3, []byte{0xff}), cause.ErrMalformed, `"inner"`},
	} {
		_, err := decode(t, &spec, c.record)
		if kit.Mentions(t, err, c.want); !errors.Is(err, c.cause) {
			t.Errorf("%v is not %v", err, c.cause)
		}
	}
}

func TestEmptyMessagesOfManyLeavesAreRefusedBeforeTheyTakeMemory(t *testing.T) {
	wide := schema.Message{Name: "Wide"}
	for number := range int32(1000) {
		wide.Fields = append(wide.Fields, schema.MessageField{Name: fmt.Sprint("f", number), Number: number + 1, Type: "double"})
	}
	root := schema.Message{Name: "Root", Fields: []schema.MessageField{{Name: "all", Number: 1, Type: "message", Of: "Wide", Label: schema.Repeated}}}
	allocator := kit.Allocator(t)
	decoder := kit.Must(arrowconv.NewDecoder(&schema.Spec{Format: schema.Protobuf, Messages: []schema.Message{root, wide}}, arrowconv.WithAllocator(allocator)))(t)
	defer decoder.Release()
	err := decoder.Append(bytes.Repeat(kit.Field(1), 1_000_000))
	if !errors.Is(err, cause.ErrLimit) || allocator.CurrentAlloc() > 1<<20 {
		t.Errorf("with %d bytes in use, the error is %v", allocator.CurrentAlloc(), err)
	}
}

func TestFieldsAreRetypedByTheirPaths(t *testing.T) {
	spec, _ := every(t)
	spec.Columns = []string{"points.label", "points.blob", "points.z", "points.y", "inner.ints", "inner.raw", "by_name.value.words"}
	spec.Features = kit.Spec(`{'features': [
		{'name': 'points.label', 'kind': 'fixed_len', 'dtype': 'bytes'},
		{'name': 'points.blob', 'kind': 'fixed_len', 'dtype': 'bytes', 'as': {'encoding': 'raw', 'dtype': 'uint8', 'shape': [2]}},
		{'name': 'points.z', 'kind': 'fixed_len', 'dtype': 'int64', 'as': {'dtype': 'int8'}},
		{'name': 'points.y', 'kind': 'fixed_len', 'dtype': 'float32', 'as': {'dtype': 'float64'}},
		{'name': 'inner.ints', 'kind': 'fixed_len', 'dtype': 'int64', 'as': {'dtype': 'bool'}},
		{'name': 'inner.raw', 'kind': 'fixed_len', 'dtype': 'bytes', 'as': {'encoding': 'image'}},
		{'name': 'by_name.key', 'kind': 'fixed_len', 'dtype': 'bytes'}]}`).Features
	point := kit.Field(2, kit.Field(4, []byte{0xff}), kit.Field(8, []byte{1, 2}), kit.Varint(6, 5), []byte{0x15, 0, 0, 0xc0, 0x3f})
	inner := kit.Field(3, kit.Field(1, []byte{1, 0}), kit.Field(10, []byte("old")), kit.Field(10, []byte("new")))
	rows, err := decode(t, &spec, slices.Concat(point, kit.Field(2), inner, kit.Field(9, kit.Field(1, []byte{0xfe}))), nil, kit.Field(2, kit.Varint(6, 256)))
	kit.Equal(t, rows, []string{`[[1.5 "\xff" -3 [1 2]] [0 null null null]] [[true false] ["new" null]] [["\xfe" [[]]]]`, `[] null []`})
	kit.Mentions(t, err, `"points.z": 128 does not fit int8`, "--decode")
}

func TestAnEventGivesARowForEachValue(t *testing.T) {
	const dtInt64, dtHalf = 9, 19
	value := func(tag string, fields ...[]byte) []byte {
		return slices.Concat(kit.Field(1, []byte(tag)), slices.Concat(fields...))
	}
	tensor := func(tag string, dataType int64, shape []int64, fields ...[]byte) []byte {
		return value(tag, kit.Field(8, []byte(kit.Tensor(dataType, shape, fields...))))
	}
	values := [][]byte{
		value("simple", []byte{0x15, 0, 0, 0xc0, 0x3f}),
		tensor("byte", kit.DTUint8, nil, kit.Field(4, []byte{200})),
		tensor("long", dtInt64, nil, kit.Varint(10, -7)),
		tensor("half", dtHalf, nil, kit.Varint(13, 0x3800)),
		slices.Concat(tensor("", kit.DTFloat, nil), kit.Field(7, []byte("zero"))),
		tensor("inexact", dtInt64, nil, kit.Varint(10, 1<<60+1)),
		tensor("vector", kit.DTUint8, []int64{1}, kit.Field(4, []byte{1})),
		value("picture", []byte{0x15, 0, 0, 0, 0}, kit.Field(4)),
	}
	var summary []byte
	for _, v := range values {
		summary = append(summary, kit.Field(1, v)...)
	}
	wallTime := protowire.AppendFixed64([]byte{0x09}, math.Float64bits(2.5))
	records := [][]byte{slices.Concat(wallTime, kit.Field(3, []byte("brain.Event:2"))), slices.Concat(wallTime, kit.Varint(2, 9), kit.Field(5, summary))}
	want := []string{`2.5 9 "simple" 1.5 null`, `2.5 9 "byte" 200 null`, `2.5 9 "long" -7 null`, `2.5 9 "half" 0.5 null`, `2.5 9 "zero" 0 null`}
	for i, tag := range []string{"inexact", "vector", "picture"} {
		want = append(want, fmt.Sprintf("2.5 9 %q null %q", tag, values[5+i]))
	}
	kit.Equal(t, kit.Must(decode(t, &schema.Spec{Format: schema.TensorBoard}, records...))(t), want)
	kit.Equal(t, kit.Must(decode(t, &schema.Spec{Format: schema.TensorBoard, Columns: []string{"step"}}, records...))(t), slices.Repeat([]string{"9"}, len(values)))
}

func TestNothingIsAllocatedForARecord(t *testing.T) {
	spec, root := every(t)
	decoder := kit.Must(arrowconv.NewDecoder(&spec))(t)
	defer decoder.Release()
	record := slices.Concat(kit.Field(2, randomMessage(rand.New(rand.NewPCG(1, 1)), root.Fields().ByName("points").Message(), 0)),
		kit.Field(9, kit.Field(1, []byte("a"))), kit.Field(9, kit.Field(1, []byte("b"))), kit.Field(3, kit.Field(1, []byte{1, 2})), kit.Varint(300, 77))
	if allocations := testing.AllocsPerRun(1000, func() { kit.Check(t, decoder.Append(record)) }); allocations > 0 {
		t.Errorf("%v allocations for each record", allocations)
	}
}
