package message_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/tfarrow/tfarrow/arrowconv"
	"github.com/tfarrow/tfarrow/schema"
	"github.com/tfarrow/tfarrow/schema/specfile"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

const everyProto = "testdata/every.proto"

var (
	loadEvery sync.Once
	everySpec *schema.Spec
	everyRoot protoreflect.MessageDescriptor
	// Each of these leaves out other members of the oneofs, and other fields of a run.
	picks = [][]string{nil, {"a.point.x", "c", "points.label", "points.x", "by_name.value.scores"}, {"b", "inner.raw", "boxed.z", "kinds"}}
)

func every(t testing.TB) (schema.Spec, protoreflect.MessageDescriptor) {
	loadEvery.Do(func() {
		everySpec = kit.Must(specfile.Load(everyProto))(t)
		compiler := protocompile.Compiler{Resolver: new(protocompile.SourceResolver)}
		everyRoot = kit.Must(compiler.Compile(t.Context(), everyProto))(t)[0].Messages().ByName("Root")
	})
	return *everySpec, everyRoot
}

func wireTypeOf(field protoreflect.FieldDescriptor) protowire.Type {
	switch field.Kind() {
	case protoreflect.GroupKind:
		return protowire.StartGroupType
	case protoreflect.MessageKind, protoreflect.StringKind, protoreflect.BytesKind:
		return protowire.BytesType
	case protoreflect.DoubleKind, protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind:
		return protowire.Fixed64Type
	case protoreflect.FloatKind, protoreflect.Fixed32Kind, protoreflect.Sfixed32Kind:
		return protowire.Fixed32Type
	}
	return protowire.VarintType
}

func isPackable(field protoreflect.FieldDescriptor) bool {
	return field.IsList() && wireTypeOf(field) != protowire.BytesType && wireTypeOf(field) != protowire.StartGroupType
}

// randomMessage has its fields in any order, and many of them more than once.
func randomMessage(random *rand.Rand, message protoreflect.MessageDescriptor, depth int) (b []byte) {
	for range random.IntN(max(1, 12-3*depth)) * min(1, message.Fields().Len()) {
		field := message.Fields().Get(random.IntN(message.Fields().Len()))
		count := 1
		if field.Cardinality() == protoreflect.Repeated && random.IntN(3) == 0 {
			count = random.IntN(70>>(2*depth) | 3)
		}
		var packed []byte
		for range count {
			if value := randomValue(random, field, depth); isPackable(field) && count%2 == 0 {
				packed = append(packed, value...)
			} else {
				b = append(protowire.AppendTag(b, field.Number(), wireTypeOf(field)), value...)
			}
		}
		if packed != nil {
			b = append(b, kit.Field(field.Number(), packed)...)
		}
	}
	return b
}

func randomValue(random *rand.Rand, field protoreflect.FieldDescriptor, depth int) []byte {
	number := []uint64{0, 1, 2, 70000, math.MaxUint64, random.Uint64()}[random.IntN(6)]
	switch wireType := wireTypeOf(field); {
	case wireType == protowire.StartGroupType:
		return protowire.AppendTag(randomMessage(random, field.Message(), depth+1), field.Number(), protowire.EndGroupType)
	case field.Message() != nil:
		return protowire.AppendBytes(nil, randomMessage(random, field.Message(), depth+1))
	case wireType == protowire.BytesType:
		return protowire.AppendString(nil, []string{"", "a", "héron", strconv.Itoa(random.IntN(9))}[random.IntN(4)])
	case wireType == protowire.Fixed64Type:
		return protowire.AppendFixed64(nil, number)
	case wireType == protowire.Fixed32Type:
		return protowire.AppendFixed32(nil, uint32(number))
	}
	return protowire.AppendVarint(nil, number)
}

// isSound reports whether a message is well formed as far as it is picked, and each picked field has its own wire type and its text.
func isSound(b []byte, message protoreflect.MessageDescriptor, picked []arrow.Field) bool {
	for len(b) > 0 {
		number, wireType, size := protowire.ConsumeField(b)
		if size < 0 || !number.IsValid() {
			return false
		}
		_, _, tagSize := protowire.ConsumeTag(b)
		value := b[tagSize:size]
		b = b[size:]
		field := message.Fields().ByNumber(number)
		at := slices.IndexFunc(picked, func(f arrow.Field) bool { return field != nil && f.Name == string(field.Name()) })
		if at >= 0 && !isSoundValue(value, wireType, field, picked[at].Type) {
			return false
		}
	}
	return true
}

func isSoundValue(value []byte, wireType protowire.Type, field protoreflect.FieldDescriptor, target arrow.DataType) bool {
	if list, isList := target.(arrow.ListLikeType); isList {
		target = list.Elem()
	}
	contents, _ := protowire.ConsumeBytes(value)
	if wireType == protowire.StartGroupType {
		contents, _ = protowire.ConsumeGroup(field.Number(), value)
	}
	switch {
	case wireType == protowire.BytesType && isPackable(field):
		for len(contents) > 0 {
			size := protowire.ConsumeFieldValue(1, wireTypeOf(field), contents)
			if size < 0 {
				return false
			}
			contents = contents[size:]
		}
	case wireType != wireTypeOf(field):
		return false
	case target.ID() == arrow.STRUCT:
		return isSound(contents, field.Message(), target.(*arrow.StructType).Fields())
	case field.Message() != nil && target.ID() == arrow.BOOL:
		return isSound(contents, field.Message(), nil)
	case field.Kind() == protoreflect.StringKind:
		return utf8.Valid(contents)
	}
	return true
}

// parse returns nil if protobuf-go fails. It panics at a map's key that comes again with another wire type.
func parse(descriptor protoreflect.MessageDescriptor, data []byte) *dynamicpb.Message {
	defer func() { _ = recover() }()
	if message := dynamicpb.NewMessage(descriptor); proto.Unmarshal(data, message) == nil {
		return message
	}
	return nil
}

// holdsField reports whether a row of an array has what protobuf-go has parsed of a field.
func holdsField(values arrow.Array, row int, message protoreflect.Message, name string) bool {
	field := message.Descriptor().Fields().ByName(protoreflect.Name(name))
	want := message.Get(field)
	if isAbsent := field.HasPresence() && !message.Has(field); isAbsent || values.IsNull(row) {
		return isAbsent && values.IsNull(row)
	}
	lists, isList := values.(array.ListLike)
	if !isList {
		return holdsValue(values, row, field, want)
	}
	start, end := lists.ValueOffsets(row)
	var wanted, found int
	if field.IsList() {
		wanted = want.List().Len()
		for i := range min(wanted, int(end-start)) {
			if holdsValue(lists.ListValues(), int(start)+i, field, want.List().Get(i)) {
				found++
			}
		}
	} else {
		entries := lists.ListValues().(*array.Struct)
		for key, value := range want.Map().Range {
			wanted++
			for i := int(start); i < int(end); i++ {
				if holdsValue(entries.Field(0), i, field.MapKey(), key.Value()) && holdsValue(entries.Field(1), i, field.MapValue(), value) {
					found++
				}
			}
		}
	}
	return found == wanted && wanted == int(end-start)
}

func holdsValue(values arrow.Array, row int, field protoreflect.FieldDescriptor, want protoreflect.Value) bool {
	switch values := values.(type) {
	case *array.Struct:
		for i, child := range values.DataType().(*arrow.StructType).Fields() {
			if !holdsField(values.Field(i), row, want.Message(), child.Name) {
				return false
			}
		}
		return values.IsValid(row)
	case *array.Binary:
		if field.Message() == nil {
			return bytes.Equal(values.Value(row), want.Bytes())
		}
		got := parse(field.Message(), values.Value(row))
		return got != nil && proto.Equal(got, want.Message().Interface())
	case *array.Float32, *array.Float64:
		got, _ := strconv.ParseFloat(values.ValueStr(row), 8*values.DataType().(arrow.FixedWidthDataType).Bytes())
		return math.Float64bits(got) == math.Float64bits(want.Float()) || got != got && math.IsNaN(want.Float())
	}
	switch {
	case field.Message() != nil:
		return values.ValueStr(row) == "true"
	case field.Enum() != nil && field.Enum().Values().ByNumber(want.Enum()) != nil:
		return values.ValueStr(row) == string(field.Enum().Values().ByNumber(want.Enum()).Name())
	}
	return values.ValueStr(row) == want.String()
}

// checkAgainstProtobuf decodes a record between two good ones, in one tile.
func checkAgainstProtobuf(t *testing.T, seed uint64, record []byte) {
	spec, root := every(t)
	spec.Columns = picks[seed%uint64(len(picks))]
	decoder := kit.Must(arrowconv.NewDecoder(&spec, arrowconv.WithAllocator(kit.Allocator(t))))(t)
	defer decoder.Release()
	good := randomMessage(rand.New(rand.NewPCG(seed, 1)), root, 1)
	records := [][]byte{good, record, good}
	count, err := decoder.AppendAll(records)
	if isSound(record, root, decoder.Schema().Fields()) != (err == nil) {
		t.Fatalf("seed %d, record %x: the error is %v", seed, record, err)
	}
	if err != nil {
		kit.Check(t, decoder.Append(good))
		records = append(records[:count], good)
	}
	batch := decoder.Flush()
	defer batch.Release()
	kit.Check(t, array.ValidateRecordFull(batch))
	for row, data := range records {
		want := parse(root, data)
		if want == nil {
			continue // the fault lies in what is left out, or stays serialized
		}
		for i, column := range batch.Columns() {
			if !holdsField(column, row, want, batch.ColumnName(i)) {
				t.Fatalf("seed %d, record %x: %s is %s, want it as in %v", seed, data, batch.ColumnName(i), kit.Value(column, row), want)
			}
		}
	}
}

func TestRandomAndMutatedMessagesMatchProtobuf(t *testing.T) {
	_, root := every(t)
	for seed := range uint64(400) {
		random := rand.New(rand.NewPCG(seed, 0))
		record := randomMessage(random, root, 0)
		checkAgainstProtobuf(t, seed, record)
		if len(record) > 0 {
			record[random.IntN(len(record))] ^= 1 << random.IntN(8)
			checkAgainstProtobuf(t, seed, record)
		}
	}
}

func FuzzMessage(f *testing.F) {
	_, root := every(f)
	for seed := range uint64(60) {
		f.Add(seed, randomMessage(rand.New(rand.NewPCG(seed, 2)), root, int(seed%3)))
	}
	kit.LimitMinimizing(f)
	f.Fuzz(checkAgainstProtobuf)
}
