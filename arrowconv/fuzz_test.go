package arrowconv

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/tfarrow/tfarrow/arrowconv/internal/decode"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wire"
	"github.com/tfarrow/tfarrow/schema"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

// checkAgainstReference decodes a record between two good ones, both with the
// shortcuts that look past its end and without them.
func checkAgainstReference(t *testing.T, spec *schema.Spec, good, record []byte) {
	columns := kit.Must(spec.Layout())(t)
	want, wantErr := referenceRow(spec, columns, record)
	if errors.Is(wantErr, errTooLarge) {
		return
	}
	goodRow := kit.Must(referenceRow(spec, columns, good))(t)
	plan := kit.Must(decode.NewPlan(spec, decode.Additions{}))(t)
	d := decode.NewRecords(plan, kit.Allocator(t), nil)
	defer d.Release()
	appendGood := func() {
		if fault := d.Append(good, 0); fault != nil {
			t.Fatal(fault)
		}
	}
	var outcomes []string
	for _, trailer := range []string{"", strings.Repeat("\x0a\x03\x81", 40)} {
		appendGood()
		appendGood() // by now the order of its keys is predicted
		fault := d.AppendTile(slices.Clip(append(slices.Clone(record), trailer...)), []wire.Cell{wire.Span(0, len(record))}, 0)
		appendGood()
		batch := d.Flush()
		rows := kit.Rows(t, batch)
		batch.Release()
		outcomes = append(outcomes, strings.Join(rows, "\n"))
		switch {
		case fault != nil:
			kit.Equal(t, rows, []string{goodRow, goodRow, goodRow})
			if found := causesOf(fault); len(found) != 1 {
				t.Fatalf("%v has the causes %q, want one", fault, found)
			}
			// Two refusals are ours alone: other formats' records, and the limit summed over steps.
			isOtherFormat := strings.Contains(fault.Error(), "none of the spec's keys") ||
				strings.Contains(fault.Error(), "serialized_context needs 1 value, found 0; it looks like")
			if wantErr == nil && !isOtherFormat && !strings.Contains(fault.Error(), "2^24") {
				t.Fatalf("refused a good record %x: %v", record, fault)
			}
		case wantErr == nil:
			kit.Equal(t, rows, []string{goodRow, goodRow, want, goodRow})
		case errors.Is(wantErr, errMisfit):
			t.Fatalf("accepted a record %x that does not fit, as %s", record, rows[2])
		}
	}
	kit.Equal(t, outcomes[:1], outcomes[1:])
}

// specFor goes through the formats, and gives typed values to every other round of them.
func specFor(seed uint16) (generator, *schema.Spec) {
	g := newGenerator(uint64(seed))
	spec := g.spec(allFormats[int(seed)%len(allFormats)])
	if round := int(seed) / len(allFormats); round%2 == 1 {
		g.addMeanings(spec)
	}
	return g, spec
}

func FuzzDecoder(f *testing.F) {
	for seed := range uint16(120) {
		g, spec := specFor(seed)
		f.Add(seed, g.record(spec)) // the same as its good neighbours
		f.Add(seed, g.record(spec))
	}
	kit.LimitMinimizing(f)
	f.Fuzz(func(t *testing.T, seed uint16, record []byte) {
		g, spec := specFor(seed)
		checkAgainstReference(t, spec, g.record(spec), record)
	})
}

// FuzzTensor compares the TensorProto reader with protobuf-go's.
func FuzzTensor(f *testing.F) {
	meaningOf := func(dtype, rank uint8) *schema.Meaning {
		shape := slices.Repeat([]int{schema.FreeSize}, int(rank%3))
		return &schema.Meaning{Encoding: schema.TensorEncoding, DType: tensorTypes[int(dtype)%len(tensorTypes)].dtype, Shape: shape}
	}
	for seed := range uint8(6 * len(tensorTypes)) {
		value, _ := newGenerator(uint64(seed)).encoded(meaningOf(seed, seed))
		f.Add(seed, seed, []byte(value))
	}
	kit.LimitMinimizing(f)
	f.Fuzz(func(t *testing.T, dtype, rank uint8, message []byte) {
		feature := schema.Feature{Name: "x", Kind: schema.FixedLen, DType: schema.Bytes, As: meaningOf(dtype, rank)}
		good, _ := newGenerator(0).encoded(feature.As)
		checkAgainstReference(t, &schema.Spec{Features: []schema.Feature{feature}},
			kit.Example(kit.Features{"x": kit.Strings(good)}), kit.Example(kit.Features{"x": kit.Strings(string(message))}))
	})
}

func TestMutatedRecordsMatchTheReference(t *testing.T) {
	for seed := range seedCount(600) {
		g, spec := specFor(seed)
		good := g.record(spec)
		for range 10 {
			record := pick(g, g.record(spec), slices.Clone(good))
			at := g.IntN(len(record))
			record[at] = pick(g, record[at]+1, record[at]-1, record[at]^8, 0, 0x80)
			checkAgainstReference(t, spec, good, record)
		}
	}
}

func TestRandomFilesMatchTheReference(t *testing.T) {
	for seed := range uint16(120) {
		g, spec := specFor(seed)
		columns := kit.Must(spec.Layout())(t)
		var records [][]byte
		var want []string
		var wantBad, gotBad []int64
		for i := range int64(g.IntN(300)) {
			record := g.record(spec)
			if g.IntN(100) == 0 {
				record, wantBad = append(record, 0x0a, 0x7f), append(wantBad, i)
			} else {
				want = append(want, kit.Must(referenceRow(spec, columns, record))(t))
			}
			records = append(records, record)
		}
		r := kit.Must(NewReader(t.Context(), bytes.NewReader(kit.Framed(records...)), spec,
			WithAllocator(kit.Allocator(t)), WithWorkers(1+g.IntN(4)), WithBatchSize(pick(g, 1, 7, 100, 1000)),
			WithBadRecords(func(bad *RecordError) error {
				gotBad = append(gotBad, bad.Record)
				return nil
			})))(t)
		kit.Equal(t, kit.Must(kit.Drain(t, r))(t), want)
		if !slices.Equal(gotBad, wantBad) {
			t.Errorf("seed %d: bad records %v, want %v", seed, gotBad, wantBad)
		}
	}
}

// Whatever inference accepts, its spec must decode.
func FuzzInference(f *testing.F) {
	for seed := range uint16(30) {
		g, spec := specFor(seed)
		f.Add(g.record(spec), g.record(spec))
		f.Add(g.record(spec), []byte{})
		f.Add(kit.Example(nil), g.record(spec))
	}
	kit.LimitMinimizing(f)
	f.Fuzz(func(t *testing.T, first, second []byte) {
		paths, files := inMemory(kit.Framed(first, second))
		spec, err := Infer(t.Context(), paths, files, WithWorkers(1))
		if err != nil {
			return
		}
		spec.Sampled = true // so that a key without a column is an error
		rows, err := kit.Drain(t, kit.Must(Open(t.Context(), paths, spec, files, WithWorkers(1), WithAllocator(kit.Allocator(t))))(t))
		if err != nil || len(rows) != 2 {
			t.Fatalf("%d rows: %v", len(rows), err)
		}
	})
}

// Inference counts runs of scalars and of short lists in tight loops. One record per input keeps it to the general path.
func FuzzSurveyRuns(f *testing.F) {
	for _, feature := range [][]byte{kit.Ints(7), kit.Ints(-1), kit.Floats(1), kit.Strings("abc"), kit.Strings("a\x7f"), kit.Strings("longer than a wörd"), kit.Strings("0123456789\x00"), kit.Strings(kit.Tensor(kit.DTUint8, []int64{2}, kit.Field(4, []byte("ab")))), nil} {
		f.Add(kit.Strings("a"), feature)
		f.Add(feature, feature)
	}
	cutVarint := kit.Field(3, kit.Field(1, []byte{1, 0x80}))
	longVarint := kit.Field(3, kit.Field(1, bytes.Repeat([]byte{0x80}, 11), []byte{1}))
	cutFloat := kit.Field(2, kit.Field(1, make([]byte, 6)))
	for _, feature := range [][]byte{kit.Ints(), kit.Ints(300, 1, 70_000), kit.Ints(-1, 2, 3), kit.Floats(), kit.Floats(1, 2, 3), cutVarint, longVarint, cutFloat} {
		f.Add(kit.Ints(1, 2), feature)
		f.Add(kit.Floats(1, 2), feature)
	}
	kit.LimitMinimizing(f)
	f.Fuzz(func(t *testing.T, first, second []byte) {
		var files [][]byte
		for _, feature := range [][]byte{first, nil, second, first} {
			files = append(files, kit.Framed(kit.Example(kit.Features{"a": feature, "z": kit.Ints(1, 2, 3, 4, 5, 6, 7, 8, 9)})))
		}
		var outcomes []string
		for _, inputs := range [][][]byte{files, {slices.Concat(files...)}} {
			paths, opener := inMemory(inputs...)
			features := kit.Must(Scan(t.Context(), paths, opener, WithBadRecords(func(*RecordError) error { return nil })))(t).Features()
			outcomes = append(outcomes, string(kit.Must(json.Marshal(features))(t)))
		}
		kit.Equal(t, outcomes[:1], outcomes[1:])
	})
}
