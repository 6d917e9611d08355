package arrowconv

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/tfarrow/tfarrow/schema"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

func decodeBatch(t testing.TB, spec *schema.Spec, records [][]byte) arrow.RecordBatch {
	d := kit.Must(NewDecoder(spec, WithAllocator(kit.Allocator(t))))(t)
	defer d.Release()
	kit.Must(d.AppendAll(records))(t)
	batch := d.Flush()
	t.Cleanup(batch.Release)
	return batch
}

func encodeBatch(spec *schema.Spec, batch arrow.RecordBatch) (records [][]byte, err error) {
	e, err := NewEncoder(spec)
	if err != nil {
		return nil, err
	}
	err = e.Encode(batch, func(record []byte) error {
		records = append(records, slices.Clone(record))
		return nil
	})
	return records, err
}

func TestEncodingIsDeterministicProtobufAndDecodesToTheBatch(t *testing.T) {
	messages := map[schema.Format]protoreflect.Name{schema.Example: "Example", schema.SequenceExample: "Sequence", schema.RankingELWC: "ELWC"}
	for seed := range seedCount(1500) {
		g, spec := specFor(seed)
		if messages[spec.Format] == "" {
			continue
		}
		spec.SizeFeature = "" // which counts the items that list_size cut
		originals := make([][]byte, pick(g, 1, 5, 5, 30, 30, 30))
		if seed < seedCount(24) {
			originals = make([][]byte, 2100) // several tiles
		}
		for i := range originals {
			originals[i] = g.record(spec)
		}
		whole := decodeBatch(t, spec, originals)
		batch := whole.NewSlice(int64(g.IntN(min(len(originals), 4))), whole.NumRows())
		records, err := encodeBatch(spec, batch)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		for _, record := range records {
			want := kit.Must(proto.MarshalOptions{Deterministic: true}.Marshal(parseMessage(messages[spec.Format], record).Interface()))(t)
			if !bytes.Equal(record, want) {
				t.Fatalf("seed %d:\n got %x\nwant %x", seed, record, want)
			}
		}
		kit.Equal(t, kit.Rows(t, decodeBatch(t, spec, records)), kit.Rows(t, batch))
		batch.Release()
	}
}

func TestEncodingAllocatesNothingPerRecord(t *testing.T) {
	for seed := range uint16(12) {
		g, spec := specFor(seed)
		e, err := NewEncoder(spec)
		if err != nil {
			kit.Mentions(t, err, "cannot be written")
			continue
		}
		batch := decodeBatch(t, spec, slices.Repeat([][]byte{g.record(spec)}, 1000))
		allocations := testing.AllocsPerRun(3, func() { kit.Check(t, e.Encode(batch, func([]byte) error { return nil })) })
		if allocations > float64(3*batch.NumCols()) {
			t.Errorf("seed %d: %v allocations for 1000 rows of %d columns", seed, allocations, batch.NumCols())
		}
	}
}

// A tableColumn is a type, and values in JSON.
type tableColumn struct {
	dataType arrow.DataType
	values   string
}

// tableOf names its columns x, y and z.
func tableOf(t *testing.T, columns ...tableColumn) arrow.RecordBatch {
	var fields []arrow.Field
	var arrays []arrow.Array
	for i, column := range columns {
		a, _, err := array.FromJSON(memory.DefaultAllocator, column.dataType, strings.NewReader(column.values))
		kit.Check(t, err)
		fields = append(fields, arrow.Field{Name: "xyz"[i : i+1], Type: a.DataType(), Nullable: true})
		arrays = append(arrays, a)
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, int64(arrays[0].Len()))
}

var (
	types      = arrow.PrimitiveTypes
	intList    = arrow.ListOf(types.Int32)
	intLists   = arrow.LargeListOf(intList)
	enumerated = &arrow.DictionaryType{IndexType: types.Int8, ValueType: arrow.BinaryTypes.String}
)

func onlyX(fields string) *schema.Spec {
	return kit.Spec("{'features': [{'name': 'x', " + fields + "}]}")
}

func TestAColumnMayHaveAnyTypeThatHoldsItsValues(t *testing.T) {
	for _, test := range []struct {
		fields string
		column tableColumn
		want   []byte
	}{
		{"'kind': 'fixed_len', 'dtype': 'int64'", tableColumn{arrow.FixedWidthTypes.Boolean, "[true, null]"}, kit.Ints(1)},
		{"'kind': 'fixed_len', 'dtype': 'int64', 'shape': [1]", tableColumn{types.Float64, "[-3, null]"}, kit.Ints(-3)},
		{"'kind': 'fixed_len', 'dtype': 'int64', 'shape': [2, 2]", tableColumn{intLists, "[[[1, 2], [3, 4]], null]"}, kit.Ints(1, 2, 3, 4)},
		{"'kind': 'fixed_len', 'dtype': 'int64', 'shape': [2, 2]", tableColumn{intList, "[[1, 2, 3, 4], null]"}, kit.Ints(1, 2, 3, 4)},
		{"'kind': 'var_len', 'dtype': 'float32'", tableColumn{types.Uint8, "[255, null]"}, kit.Floats(255)},
		{"'kind': 'var_len', 'dtype': 'float32'", tableColumn{arrow.FixedWidthTypes.Float16, "[0.5, null]"}, kit.Floats(0.5)},
		{"'kind': 'var_len', 'dtype': 'bytes'", tableColumn{arrow.ListOf(arrow.Null), "[[], null]"}, kit.Field(1)},
		{"'kind': 'var_len', 'dtype': 'bytes'", tableColumn{intList, "[[], null]"}, kit.Field(1)},
		{"'kind': 'fixed_len', 'dtype': 'utf8'", tableColumn{enumerated, `["é", null]`}, kit.Strings("é")},
		{"'kind': 'fixed_len', 'dtype': 'bytes'", tableColumn{arrow.BinaryTypes.StringView, `["a", null]`}, kit.Strings("a")},
		{
			"'kind': 'fixed_len', 'dtype': 'int64', 'as': {'dtype': 'uint64'}",
			tableColumn{&arrow.Decimal128Type{Precision: 20}, `["18446744073709551615", null]`}, kit.Ints(-1),
		},
		{
			"'kind': 'fixed_len', 'dtype': 'bytes', 'as': {'encoding': 'raw', 'dtype': 'int16', 'shape': [-1]}",
			tableColumn{intList, "[[1, -2], null]"}, kit.Strings("\x01\x00\xfe\xff"),
		},
		{ // as tf.io.serialize_tensor([[7]]) gives it
			"'kind': 'fixed_len', 'dtype': 'bytes', 'as': {'encoding': 'tensor', 'dtype': 'int32', 'shape': [-1, 1]}",
			tableColumn{intLists, "[[[7]], null]"}, kit.Strings("\x08\x03\x12\x08\x12\x02\x08\x01\x12\x02\x08\x01\x22\x04\x07\x00\x00\x00"),
		},
	} {
		got := kit.Must(encodeBatch(onlyX(test.fields), tableOf(t, test.column)))(t)
		want := [][]byte{kit.Example(kit.Features{"x": test.want}), kit.Example(nil)}
		if !slices.EqualFunc(got, want, bytes.Equal) {
			t.Errorf("%s: got %x, want %x", test.fields, got, want)
		}
	}
}

func TestWhatWouldBeLostIsRefused(t *testing.T) {
	const scalar, ints = "'kind': 'fixed_len', 'dtype': ", "'kind': 'var_len', 'dtype': 'int64'"
	const raw = "'bytes', 'as': {'encoding': 'raw', "
	for _, test := range []struct {
		fields string
		column tableColumn
		want   string
	}{
		{ints, tableColumn{intList, "[[], null, [1, null]]"}, `row 2: column "x": a record cannot hold a null inside a list`},
		{ints, tableColumn{arrow.ListOf(arrow.Null), "[[], [null]]"}, `row 1: column "x": a record cannot hold a null`},
		{ints, tableColumn{intLists, "[[[1]]]"}, `column "x": the spec needs numbers, found list`},
		{ints, tableColumn{arrow.FixedWidthTypes.Date32, "[1]"}, "the spec needs numbers, found date32"},
		{ints, tableColumn{types.Uint64, "[1, 9223372036854775808]"}, `row 1: column "x": 9223372036854775808 is beyond int64`},
		{ints, tableColumn{types.Float64, "[0.5]"}, "0.5 is no int64"},
		{ints, tableColumn{&arrow.Decimal128Type{Precision: 30}, `["18446744073709551616"]`}, "fit neither int64 nor uint64"},
		{ints + ", 'as': {'dtype': 'uint64'}", tableColumn{types.Int8, "[-1]"}, "-1 does not fit uint64"},
		{ints + ", 'as': {'dtype': 'bool'}", tableColumn{types.Int8, "[2]"}, "2 does not fit bool"},
		{scalar + "'float32'", tableColumn{types.Int64, "[16777217]"}, "float32 does not hold 16777217 exactly"},
		{scalar + "'float32'", tableColumn{types.Float64, "[1e300]"}, "beyond float32"},
		{scalar + "'utf8'", tableColumn{arrow.BinaryTypes.Binary, `["/w=="]`}, "not UTF-8"},
		{scalar + "'bytes'", tableColumn{types.Int8, "[1]"}, "needs strings or bytes"},
		{scalar + "'int64'", tableColumn{intList, "[[1], [1, 2]]"}, `row 1: column "x": 2 values cannot fill the shape []`},
		{scalar + "'int64', 'shape': [2]", tableColumn{intList, "[[1]]"}, "needs a list of 2 elements, found 1"},
		{scalar + "'int64', 'shape': [2, -1]", tableColumn{intLists, "[[[1], [2, 3, 4]]]"}, "needs a list of 1 element, found 3"},
		{scalar + raw + "'dtype': 'uint8', 'shape': [-1]}", tableColumn{intList, "[[], [256]]"}, `row 1: column "x": 256 does not fit uint8`},
		{scalar + raw + "'dtype': 'float16'}", tableColumn{types.Float32, "[0.1]"}, "float16 does not hold 0.1 exactly"},
		{"'kind': 'ragged', 'dtype': 'int64', 'partitions': [{'value_rowids': 'r'}]", tableColumn{intLists, "[[[1], []]]"}, "use row_lengths"},
		{
			scalar + "'bytes', 'as': {'encoding': 'image'}",
			tableColumn{arrow.StructOf(
				arrow.Field{Name: "bytes", Type: arrow.BinaryTypes.Binary}, arrow.Field{Name: "path", Type: arrow.BinaryTypes.String},
			), `[{"bytes": "", "path": "a.png"}]`}, "no place for a file's path",
		},
	} {
		_, err := encodeBatch(onlyX(test.fields), tableOf(t, test.column))
		kit.Mentions(t, err, test.want)
	}
	_, err := encodeBatch(onlyX(ints), tableOf(t, tableColumn{intList, "[]"}, tableColumn{intList, "[]"}))
	kit.Mentions(t, err, `the column "y" is not in the spec`)
	_, err = NewEncoder(kit.Spec("{'features': [{'name': 'x', " + ints + "}], 'explode': ['x']}"))
	kit.Mentions(t, err, "without --explode")
}

func TestColumnsThatShareAKeyMustAgree(t *testing.T) {
	spec := kit.Spec(`{'features': [{'name': 'x', 'kind': 'fixed_len', 'dtype': 'int64', 'default': 9},
		{'name': 'y', 'value_key': 'x', 'kind': 'var_len', 'dtype': 'int64'}]}`)
	got := kit.Must(encodeBatch(spec, tableOf(t, tableColumn{types.Int64, "[1, 9]"}, tableColumn{intList, "[[1], null]"})))(t)
	kit.Equal(t, []string{fmt.Sprint(got)}, []string{fmt.Sprint([][]byte{kit.Example(kit.Features{"x": kit.Ints(1)}), kit.Example(nil)})})
	for _, values := range []string{"[[1], [3]]", "[[1], null]"} {
		_, err := encodeBatch(spec, tableOf(t, tableColumn{types.Int64, "[1, 2]"}, tableColumn{intList, values}))
		kit.Mentions(t, err, `row 1: column "y": it shares the key "x" with the column "x"`)
	}
}

func TestStepsAndItemsNameTheirRow(t *testing.T) {
	const x, y = "{'name': 'x', 'kind': 'var_len', 'dtype': 'int64'}", "{'name': 'y', 'kind': 'var_len', 'dtype': 'int64'}"
	gaps := tableOf(t, tableColumn{intLists, "[[[1], null], null, [], [[2], [null]]]"})
	for _, text := range []string{"'sequence_example', 'feature_lists'", "'ranking_elwc', 'example_features'"} {
		_, err := encodeBatch(kit.Spec("{'format': "+text+": ["+x+"]}"), gaps)
		kit.Mentions(t, err, `row 3: column "x"`)
	}
	uneven := tableOf(t, tableColumn{intLists, "[[[1]], [[1], [2]]]"}, tableColumn{intLists, "[null, [[1]]]"})
	_, err := encodeBatch(kit.Spec("{'format': 'ranking_elwc', 'example_features': ["+x+", "+y+"]}"), uneven)
	kit.Mentions(t, err, `row 1: column "y": it has 1 item, and an earlier column 2`)
}

func TestRoundedValuesAreCounted(t *testing.T) {
	e := kit.Must(NewEncoder(onlyX("'kind': 'fixed_len', 'dtype': 'float32'")))(t)
	for range 2 {
		kit.Check(t, e.Encode(tableOf(t, tableColumn{types.Float64, `[0.1, 0.5, null, "NaN", 1e-300]`}), func([]byte) error { return nil }))
	}
	if e.Rounded() != 4 {
		t.Errorf("%d values were rounded, want 4", e.Rounded())
	}
}

func TestTheSizeAndTheMaskTellPaddingFromItems(t *testing.T) {
	const refused = -1
	masks := arrow.ListOf(arrow.FixedWidthTypes.Boolean)
	for _, test := range []struct {
		listSize         int
		list, size, mask string
		items            int
	}{
		{3, "[1, 2, 0]", "2", "[true, true, false]", 2},
		{3, "[1, 2, 3]", "9", "null", 3},
		{3, "[1, 2, 3, 4]", "4", "[true, true, true, true]", 4},
		{0, "[1]", "3", "[true, true, true]", 1},
		{0, "null", "2", "null", 2},
		{3, "[1, 2, 3]", "null", "[true, false, true]", refused},
		{0, "[1, 2]", "null", "[true, false]", refused},
		{3, "[1, 2, 0]", "1", "[true, true, false]", refused},
		{3, "[1, 2, 3]", "-1", "null", refused},
		{3, "[1, 2, 3, 4]", "3", "null", refused},
		{3, "[1, 2, 3, 4]", "null", "[true, true, true]", refused},
	} {
		spec := kit.Spec("{'format': 'ranking_elwc', 'example_features': [{'name': 'x', 'kind': 'fixed_len', 'dtype': 'int64'}], " +
			"'size_feature': 'y', 'mask_feature': 'z'}")
		spec.ListSize = test.listSize
		records, err := encodeBatch(spec, tableOf(t,
			tableColumn{intList, "[" + test.list + "]"}, tableColumn{types.Int32, "[" + test.size + "]"}, tableColumn{masks, "[" + test.mask + "]"}))
		if test.items == refused {
			kit.Mentions(t, err, "row 0", "disagree")
		} else if err != nil || fieldOf(parseMessage("ELWC", records[0]), 1).List().Len() != test.items {
			t.Errorf("%v: got %x and %v", test, records, err)
		}
	}
}

func TestDefaultsOfASharedKeyMeanThatItIsMissing(t *testing.T) {
	const shared = "{'features': [{'name': 'x', 'kind': 'fixed_len', 'dtype': 'int64', %s}, {'name': 'y', 'value_key': 'x', 'dtype': 'int64', %s}]}"
	twoDefaults := kit.Spec(fmt.Sprintf(shared, "'shape': [2], 'default': 5", "'kind': 'fixed_len', 'default': 6"))
	got := kit.Must(encodeBatch(twoDefaults, tableOf(t, tableColumn{intList, "[[5, 5]]"}, tableColumn{types.Int8, "[6]"})))(t)
	kit.Equal(t, []string{string(got[0])}, []string{string(kit.Example(nil))})
	free := kit.Spec(fmt.Sprintf(shared, "'shape': [-1], 'default': [5]", "'kind': 'var_len'"))
	_, err := encodeBatch(free, tableOf(t, tableColumn{intList, "[[5], [5, 5]]"}, tableColumn{intList, "[null, null]"}))
	kit.Mentions(t, err, "row 1", "they differ")
}
