package arrowconv

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"testing"

	"github.com/tfarrow/tfarrow/schema"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

func newTestDecoder(t *testing.T, spec *schema.Spec, opts ...Option) *Decoder {
	d := kit.Must(NewDecoder(spec, append(opts, WithAllocator(kit.Allocator(t)))...))(t)
	t.Cleanup(d.Release)
	return d
}

func TestErrorsNameThePlaceAndTheCause(t *testing.T) {
	const grid = `{'name': 'grid', 'kind': 'fixed_len', 'dtype': 'int64', 'shape': [2, 3]}`
	const rows = `{'name': 'r', 'kind': 'ragged', 'dtype': 'int64', 'partitions': [{'value_rowids': 'ids'}]}`
	const word = `{'name': 'w', 'kind': 'var_len', 'dtype': 'utf8'}`
	six, one := kit.Features{"grid": kit.Ints(1, 2, 3, 4, 5, 6)}, kit.Ints(1)
	for _, c := range []struct {
		spec   string
		record []byte
		want   string
	}{
		{`'features': [` + grid, kit.Example(kit.Features{"grid": kit.Ints(1, 2, 3, 4, 5)}), `feature "grid": shape [2 3] needs 6 values, found 5`},
		{`'features': [` + grid, kit.Example(kit.Features{"grid": kit.Floats()}), `feature "grid": needs int64 values, found float32 (an empty list)`},
		{`'features': [` + word, kit.Field(1, []byte("a name, in some other message")), "the record is not an Example: it is some other protobuf message"},
		{`'features': [` + word, kit.Example(six)[:9], "malformed"},
		{`'format': 'sequence_example', 'feature_lists': [{'name': 's', 'kind': 'fixed_len_sequence', 'dtype': 'int64', 'shape': [1000000, 0]}`,
			kit.Sequence(nil, kit.Lists{"s": slices.Repeat([][]byte{kit.Ints()}, 100)}), `feature "s": the empty lists of 100 steps pass the limit of 256 MiB`},
		{`'features': [` + grid, kit.Example(kit.Features{"Grids": one}), `feature "grid": is missing; the nearest key is "Grids"`},
		{`'features': [` + grid, kit.Sequence(nil, kit.Lists{"grid": {one}}), `feature "grid": is missing; the data has it in feature_lists`},
		{`'features': [` + word, []byte("\x09\x00\x00\x00\x00\x00\x00\x00\x00"), "the record is not an Example: it is some other protobuf message; give its schema as --spec FILE.proto"},
		{`'features': [` + word, kit.ELWC(nil, six), "the record has none of the spec's keys; it looks like an ExampleListWithContext, but the spec's format is example; try --format ranking_elwc"},
		{`'features': [` + word, kit.EIE(nil, six), "the record has none of the spec's keys; it looks like an Example-in-Example"},
		{`'features': [` + rows, kit.Example(kit.Features{"r": one, "ids": kit.Ints(4e9)}), `feature "r": value_rowids "ids": asks for 4000000001 rows, more than the limit of 2^24`},
		{`'features': [` + rows, kit.Example(kit.Features{"r": one, "ids": kit.Ints(1<<63 - 1)}), `feature "r": value_rowids "ids": asks for 9223372036854775808 rows`},
		{`'format': 'sequence_example', 'feature_lists': [` + rows, kit.Sequence(nil, kit.Lists{"r": {one, one}, "ids": {kit.Ints(1), kit.Ints(1<<24 - 1)}}), `feature "r": step 1: value_rowids "ids": asks for 16777218 rows`},
		{`'format': 'sequence_example', 'feature_lists': [` + rows, kit.Sequence(nil, kit.Lists{"r": {one, one}, "ids": {one}}), `feature "r": the key "ids" needs the 2 steps of the values, found 1`},
		{`'format': 'sequence_example', 'feature_lists': [` + word, kit.Sequence(nil, kit.Lists{"w": {nil, nil, kit.Strings("a", "\x1b\xff")}}), `feature "w": step 2: needs UTF-8 text, but value 1 is "\x1b\xff"`},
		{`'format': 'ranking_elwc', 'example_features': [` + grid, kit.ELWC(nil, append(slices.Repeat([]kit.Features{six}, 1000), nil)...), `feature "grid": item 1000: is missing`},
		{`'format': 'ranking_elwc', 'example_features': [` + grid, kit.Example(six), "the record has none of the spec's keys; it looks like an Example, but"},
		{`'format': 'ranking_eie', 'example_features': [` + grid, kit.Example(six), "serialized_context needs 1 value, found 0; it looks like an Example"},
		{`'format': 'ranking_sequence', 'example_features': [` + word, kit.Sequence(nil, kit.Lists{"w": {nil, one}}), `feature "w": item 1: needs bytes values, found int64`},
		{`'format': 'ranking_elwc', 'example_features': [{'name': 'big', 'kind': 'fixed_len', 'dtype': 'int64', 'shape': [1000000], 'default': 0}`,
			bytes.Repeat([]byte{0x0a, 0}, 5000), "the defaults of 5000 items pass the limit of 256 MiB in one row"},
	} {
		err := newTestDecoder(t, kit.Spec("{"+c.spec+"]}")).AppendNamed("query 7", c.record)
		kit.Mentions(t, err, "query 7: record 0: "+c.want)
	}
}

func TestRecordErrorFields(t *testing.T) {
	d := newTestDecoder(t, kit.Spec(`{'format': 'sequence_example', 'feature_lists': [{'name': 's', 'kind': 'fixed_len_sequence', 'dtype': 'int64'}]}`))
	good, bad := kit.Sequence(nil, kit.Lists{"s": {kit.Ints(1)}}), kit.Sequence(nil, kit.Lists{"s": {kit.Ints(2), nil}})
	n, err := d.AppendAll([][]byte{good, good, bad, good})
	var fault *RecordError
	if !errors.As(err, &fault) || n != 2 || d.Len() != 2 || fault.Record != 2 || fault.Feature != "s" || fault.Step != 1 || fault.Item != -1 {
		t.Errorf("appended %d: %#v", n, err)
	}
	d.Release()
	kit.Mentions(t, d.Append(good), "after Release")
}

// seedCount is for a test on one goroutine. The race detector runs with -short, and has no race to find there.
func seedCount(all uint16) uint16 {
	if testing.Short() {
		return all / 10
	}
	return all
}

func TestAppendAllEqualsAppend(t *testing.T) {
	for seed := range seedCount(60) {
		g, spec := specFor(seed)
		var records [][]byte
		for range 400 {
			records = append(records, g.record(spec))
		}
		bad := g.IntN(len(records))
		records[bad] = []byte{0x0a, 0x7f}

		oneByOne := newTestDecoder(t, spec)
		var wantErr error
		for _, record := range records {
			wantErr = cmp.Or(oneByOne.Append(record), wantErr)
		}
		tiled := newTestDecoder(t, spec)
		count, err := tiled.AppendAll(records)
		if count != bad {
			t.Fatalf("seed %d: appended %d, want %d", seed, count, bad)
		}
		kit.Mentions(t, err, wantErr.Error())
		kit.Must(tiled.AppendAll(records[bad+1:]))(t)
		kit.Equal(t, flushRows(t, tiled), flushRows(t, oneByOne))
		kit.Mentions(t, tiled.Append(records[bad]), "record 400:")
	}
}

func flushRows(t *testing.T, d *Decoder) []string {
	batch := d.Flush()
	defer batch.Release()
	return kit.Rows(t, batch)
}

func TestEmptyListsCountTowardsABatch(t *testing.T) {
	spec := kit.Spec(`{'features': [{'name': 'x', 'kind': 'fixed_len', 'dtype': 'int64', 'shape': [1000000, 0]}]}`)
	file := kit.Framed(slices.Repeat([][]byte{kit.Example(kit.Features{"x": kit.Ints()})}, 100)...)
	r := kit.Must(NewReader(t.Context(), bytes.NewReader(file), spec))(t)
	defer r.Release()
	if !r.Next() || r.RecordBatch().NumRows() > 5 {
		t.Errorf("want a first batch of at most 5 rows of 4 MB; the error is %v", r.Err())
	}
}

func TestAppendDoesNotAllocate(t *testing.T) {
	for seed := range seedCount(60) {
		g, spec := specFor(seed)
		d, record := newTestDecoder(t, spec), g.record(spec)
		if allocations := testing.AllocsPerRun(5000, func() { _ = d.Append(record) }); allocations > 0 || d.Len() == 0 {
			t.Errorf("%s: %v allocations per record, %d rows", spec.Format, allocations, d.Len())
		}
		d.Release()
	}
}

func TestSizeDoesNotDependOnThePickedColumns(t *testing.T) {
	d := newTestDecoder(t, kit.Spec(`{'format': 'ranking_sequence', 'size_feature': 'n', 'columns': ['n', 'a'], 'example_features': [
		{'name': 'a', 'kind': 'fixed_len', 'dtype': 'int64'}, {'name': 'b', 'kind': 'var_len', 'dtype': 'int64'}]}`))
	kit.Check(t, d.Append(kit.Sequence(nil, kit.Lists{"a": {kit.Ints(5)}, "b": {kit.Floats(), nil}})))
	batch := d.Flush()
	defer batch.Release()
	kit.Equal(t, kit.Rows(t, batch), []string{"2 [5 0]"})
}

func TestWarnings(t *testing.T) {
	item := kit.Features{"a": kit.Ints(1)}
	const a = `{'name': 'a', 'kind': 'var_len', 'dtype': 'int64'}`
	for _, c := range []struct {
		spec   string
		record []byte
		want   []string
	}{
		{`'features': [` + a + `]`, kit.Example(item), nil},
		{`'format': 'ranking_example', 'example_features': [` + a + `]`, kit.Example(item), nil},
		{`'format': 'ranking_sequence', 'example_features': [` + a + `]`, kit.Sequence(nil, kit.Lists{"a": nil}), nil},
		{`'features': [{'name': 'lable', 'kind': 'var_len', 'dtype': 'int64'}]`, kit.Example(kit.Features{"label": nil, "weight": nil}),
			[]string{`the key "lable", which the spec lists under features, occurs in no record; the nearest key is "label"`}},
		{`'features': [` + a + `]`, kit.Sequence(nil, kit.Lists{"a": nil}), []string{
			`the key "a", which the spec lists under features, occurs in no record; the data has it in feature_lists`,
			"the feature lists of 2 records are left out: the format is example, and sequence_example reads them"}},
		{`'format': 'ranking_elwc', 'list_size': 1, 'example_features': [` + a + `]`, kit.ELWC(nil, item, item, item), []string{"list_size 1 cut 4 items from 2 records; leave it out of the spec to keep every item"}},
		{`'format': 'ranking_elwc', 'list_size': 2, 'example_features': [` + a + `]`, kit.ELWC(item, nil),
			[]string{`the key "a", which the spec lists under example_features, occurs in no record; the data has it in features (the context)`}},
		{`'features': [` + a + `, {'name': 'A', 'value_key': 'a', 'kind': 'var_len', 'dtype': 'int64'}]`, kit.Example(item),
			[]string{`the columns "a" and "A" differ only by case, which Spark refuses; for Spark, --rename or --exclude one`}},
	} {
		var fromDecoder, fromReader Warnings
		spec := kit.Spec("{" + c.spec + "}")
		d := newTestDecoder(t, spec, WithWarnings(&fromDecoder))
		kit.Must(d.AppendAll([][]byte{c.record, c.record}))(t)
		d.Flush().Release()
		kit.Equal(t, fromDecoder.List(), c.want)
		r := kit.Must(NewReader(t.Context(), bytes.NewReader(kit.Framed(c.record, c.record)), spec, WithWarnings(&fromReader)))(t)
		kit.Must(kit.Drain(t, r))(t)
		kit.Equal(t, fromReader.List(), c.want)
	}
}
