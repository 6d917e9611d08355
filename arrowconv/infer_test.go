package arrowconv

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tfarrow/tfarrow/schema"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

// outline shows a spec's format and the type of each column.
func outline(t *testing.T, spec *schema.Spec) string {
	parts := []string{string(spec.Format)}
	for _, c := range kit.Must(spec.Layout())(t) {
		parts = append(parts, fmt.Sprint(c.Field.Name, ":", c.Feature.Kind, c.Feature.Shape, c.Feature.DType, map[bool]string{true: "?"}[c.Feature.Nullable]))
	}
	return strings.NewReplacer(" [", "[", "] ", "]").Replace(strings.Join(parts, " "))
}

func TestInference(t *testing.T) {
	one, two := kit.Ints(1), kit.Ints(1, 2)
	a := kit.Features{"a": one}
	clash := kit.Sequence(a, kit.Lists{"a": {two}, "b": {one, nil}})
	for _, c := range []struct {
		records [][]byte
		opts    []Option
		want    string
	}{
		{[][]byte{kit.Example(kit.Features{"v": two}), nil}, nil, "example v:var_len[]int64"},
		{[][]byte{kit.Example(kit.Features{"": one, "c1": kit.Strings("\u0085"), "del": kit.Strings("01234567\x7f2345678"), "ok": kit.Strings("a long line of tëxt\r\n")})}, nil,
			"example :fixed_len[]int64 c1:fixed_len[]bytes del:fixed_len[]bytes ok:fixed_len[]utf8"},
		{[][]byte{clash}, nil, "sequence_example a:fixed_len[]int64 feature_lists/a:fixed_len_sequence[2]int64 b:var_len[]int64"},
		{[][]byte{clash}, []Option{WithColumns("b", "feature_lists/a")}, "sequence_example b:var_len[]int64 feature_lists/a:fixed_len_sequence[2]int64"},
		{[][]byte{clash}, []Option{WithFormat(schema.Example)}, "example a:fixed_len[]int64"},
		{[][]byte{clash}, []Option{WithFormat(schema.RankingSequence)}, "ranking_sequence a:fixed_len[]int64 example_features/a:fixed_len[2]int64? b:fixed_len[]int64?"},
		{[][]byte{kit.Example(a)}, []Option{WithFormat(schema.RankingExample)}, "ranking_example a:fixed_len[]int64"},
		{[][]byte{kit.ELWC(a), kit.ELWC(a)}, nil, "ranking_elwc a:fixed_len[]int64"},
		{[][]byte{kit.ELWC(nil, nil), kit.ELWC(nil, a)}, nil, "ranking_elwc a:fixed_len[]int64?"},
		{[][]byte{nil, kit.EIE(nil, a), kit.Example(nil)}, nil, "ranking_eie a:fixed_len[]int64"},
		{[][]byte{kit.EIE(nil, a)}, []Option{WithFormat(schema.Example), WithColumns("serialized_examples")}, "example serialized_examples:fixed_len[]bytes"},
		{[][]byte{kit.Example(a), kit.Example(kit.Features{"a": kit.Floats()})}, []Option{WithLimit(1)}, "example a:fixed_len[]int64"},
		{[][]byte{kit.Example(kit.Features{"a": one, "x": one}), kit.Example(kit.Features{"a": one, "x": kit.Floats()})}, []Option{WithColumns("a")}, "example a:fixed_len[]int64"},
		{[][]byte{kit.Example(kit.Features{"a": one, "v": two})}, []Option{WithSample(5, 0)}, "example a:fixed_len[]int64? v:fixed_len[2]int64?"},
	} {
		paths, files := inMemory(nil, kit.Framed(c.records...), kit.Gzip(nil))
		spec := kit.Must(Infer(t.Context(), paths, append(c.opts, files)...))(t)
		if got := outline(t, spec); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
		kit.Must(kit.Drain(t, kit.Must(Open(t.Context(), paths, spec, append(c.opts, files, WithAllocator(kit.Allocator(t)))...))(t)))(t)
	}
}

func TestInferenceRefusals(t *testing.T) {
	a := kit.Features{"a": kit.Ints(1)}
	var manyKeys [][]byte
	for i := range schema.MaxFeatures + 1 {
		manyKeys = append(manyKeys, kit.Example(kit.Features{fmt.Sprint(i): nil}))
	}
	for want, records := range map[string][][]byte{
		`file1: record 1 (offset 16): feature "a": has an empty float32 list, but file0: record 0 (offset 0) has int64 values`: {nil, kit.Example(kit.Features{"a": kit.Floats()})},
		"file1: record 0 (offset 0): the formats are mixed: this record is ranking_elwc, but file0: record 0":                  {kit.ELWC(a)},
		`the key "\xff" is not UTF-8`: {kit.Example(kit.Features{"\xff": nil})},
		"limit of 50000 features":     manyKeys,
	} {
		paths, files := inMemory(kit.Framed(kit.Example(a)), kit.Framed(records...))
		_, err := Infer(t.Context(), paths, files)
		kit.Mentions(t, err, want)
	}
	for _, file := range [][]byte{nil, kit.Framed(kit.Field(9))} {
		paths, files := inMemory(file)
		if _, err := Infer(t.Context(), paths, files); !errors.Is(err, ErrNoFeatures) {
			t.Errorf("got %v", err)
		}
	}
}

func TestABadRecordLeavesNoTraceInInference(t *testing.T) {
	good := kit.Example(kit.Features{"a": kit.Ints(1)})
	bad := kit.Example(kit.Features{"a": kit.Floats(1, 2), "new": kit.Ints(1), "z": kit.Field(3, kit.Field(1, []byte{0x80}))})
	paths, files := inMemory(kit.Framed(good, bad, good))
	var skipped []int64
	spec := kit.Must(Infer(t.Context(), paths, files, WithBadRecords(func(e *RecordError) error {
		skipped = append(skipped, e.Record)
		return nil
	})))(t)
	if got := fmt.Sprint(outline(t, spec), skipped); got != "example a:fixed_len[]int64[1]" || !spec.Sampled {
		t.Errorf("got %s, sampled %t", got, spec.Sampled)
	}
}

func TestWhatASampleMissedIsABadRecord(t *testing.T) {
	a := kit.Features{"a": kit.Strings("x")}
	for want, later := range map[string][]byte{
		`the key "b" was not in the sample`: kit.Example(kit.Features{"b": kit.Ints()}),
		"it has feature lists":              kit.Sequence(a, kit.Lists{"s": nil}),
		"needs 1 value, found 2":            kit.Example(kit.Features{"a": kit.Strings("x", "y")}),
		"needs UTF-8":                       kit.Example(kit.Features{"a": kit.Strings("\xff")}),
	} {
		paths, files := inMemory(kit.Framed(kit.Example(a), kit.Example(nil), later))
		for _, sample := range []Option{WithSample(1, 0), WithSample(100, 10)} {
			spec := kit.Must(Infer(t.Context(), paths, files, sample))(t)
			_, err := kit.Drain(t, kit.Must(Open(t.Context(), paths, spec, files, WithAllocator(kit.Allocator(t))))(t))
			kit.Mentions(t, err, "record 2", want, "inferred from a sample")
		}
	}
}

func TestMergedSurveysEqualOneSurvey(t *testing.T) {
	for seed := range uint16(60) {
		g, spec := specFor(seed)
		var shards [][]byte
		for range 4 {
			shards = append(shards, kit.Framed([][]byte{g.record(spec), g.record(spec)}[:g.IntN(3)]...))
		}
		paths, files := inMemory(shards...)
		var merged Survey
		for _, path := range paths {
			var part Survey
			kit.Check(t, json.Unmarshal(kit.Must(json.Marshal(kit.Must(Scan(t.Context(), []string{path}, files))(t)))(t), &part))
			kit.Check(t, merged.Merge(&part))
		}
		whole := kit.Must(Scan(t.Context(), paths, files))(t)
		kit.Equal(t, []string{string(kit.Must(json.Marshal(&merged))(t))}, []string{string(kit.Must(json.Marshal(whole))(t))})
	}
}

func TestInferenceSaysWhyEveryRecordWasSkipped(t *testing.T) {
	event := []byte("\x09\x00\x00\x00\x00\x00\x00\x00\x00")
	paths, files := inMemory(kit.Framed(event, event))
	_, err := Infer(t.Context(), paths, files, WithBadRecords(func(*RecordError) error { return nil }))
	kit.Mentions(t, err, "every record was skipped", "file0: record 0", "FILE.proto")
}

func TestAGivenFormatHoldsForMergedSurveys(t *testing.T) {
	a := kit.Features{"a": kit.Ints(1)}
	sequence := kit.Sequence(a, kit.Lists{"b": {kit.Ints(1)}})
	for _, record := range [][]byte{kit.Example(a), sequence, kit.ELWC(a, a), kit.EIE(a, a)} {
		paths, files := inMemory(kit.Framed(record, kit.Example(nil)))
		for _, format := range allFormats {
			merged := kit.Must(Scan(t.Context(), nil, WithFormat(format)))(t)
			mergeErr := merged.Merge(kit.Must(Scan(t.Context(), paths, files))(t))
			direct, err := Infer(t.Context(), paths, files, WithFormat(format))
			if mergeErr != nil {
				kit.Mentions(t, mergeErr, "file0: record 0", "but the format is "+string(format))
				// Only the envelope of an Example-in-Example can be read as another format.
				if err == nil && !strings.Contains(outline(t, direct), "serialized_context") {
					t.Errorf("%s: the merge is refused, but the data can be inferred", format)
				}
				continue
			}
			spec, specErr := merged.Spec()
			if err != nil {
				kit.Mentions(t, specErr, err.Error())
				continue
			}
			kit.Check(t, specErr)
			kit.Equal(t, []string{outline(t, spec)}, []string{outline(t, direct)})
		}
	}
}

func TestSurveysOfOtherVersionsOrFormatsAreRefused(t *testing.T) {
	var survey Survey
	kit.Mentions(t, json.Unmarshal([]byte(`{"version": 2, "records": 1}`), &survey), "version 1, found version 2")
	kit.Mentions(t, json.Unmarshal([]byte(`{"features": []}`), &survey), "found version 0")

	examples := kit.Must(Scan(t.Context(), nil, WithFormat(schema.Example)))(t)
	sequences := kit.Must(Scan(t.Context(), nil, WithFormat(schema.SequenceExample)))(t)
	kit.Mentions(t, examples.Merge(sequences), "example and sequence_example cannot be merged")
}
