package dataset_test

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/tfarrow/tfarrow/arrowconv"
	"github.com/tfarrow/tfarrow/arrowconv/dataset"
	"github.com/tfarrow/tfarrow/schema"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
	"github.com/tfarrow/tfarrow/tfrecord"
)

// writeTyped writes one record with a flag, raw bytes that look like text, and a serialized tensor.
func (f folder) writeTyped(path string) {
	tensor := kit.Tensor(kit.DTUint8, []int64{2}, kit.Field(4, []byte{200, 7}))
	f.write(path, kit.Framed(kit.Example(kit.Features{"a=b": kit.Ints(1), "raw": kit.Strings("abcd"), "tensor": kit.Strings(tensor)})))
}

func TestDecodeRetypesOnlyWhatItNames(t *testing.T) {
	f := newFolder(t)
	f.writeTyped("in")
	for want, entries := range map[string][]string{
		`1 "abcd"`:                     nil,
		`true [97 98 99 100]`:          {"a=b=bool", "raw=uint8"},
		`1 [[97 98] [99 100]]`:         {"raw=raw:int8[-1, 2]"},
		`1 [[[97] [98]] [[99] [100]]]`: {"raw=uint8[2 2 1]"},
		`1 1684234849`:                 {"raw=int32[]"},
		`1 ["abcd" null]`:              {"raw=image"},
	} {
		f.convert(dataset.Job{Inputs: []string{"in"}, Output: "out.arrow", Overwrite: true, Columns: []string{"a=b", "raw"}, Decode: entries})
		kit.Equal(t, f.rows("out.arrow"), []string{want})
	}
}

func TestBadDecodingsAreRefused(t *testing.T) {
	f := newFolder(t)
	f.writeTyped("in")
	for want, entries := range map[string][]string{
		"want auto, NAME=image, ":    {"raw"},
		"the encodings are raw":      {"raw=gzip:uint8"},
		"[ENCODING:]DTYPE[SHAPE]":    {"raw=tensor"},
		"grid=uint8[height,width]":   {"raw=uint8[-2]"},
		`no column matches "z*"`:     {"z*=bool"},
		`has the feature "shape"`:    {"raw=uint8[@shape]"},
		"once for each column":       {"raw=uint8[2,2],tensor=image"},
		`unknown dtype "float"`:      {"raw=float"},
		`there is no column "other"`: {"other=bool"},
		`"raw" is given twice`:       {"raw=uint8", "raw=int8"},
	} {
		f.refuses(dataset.Job{Inputs: []string{"in"}, Output: "out.arrow", Decode: entries}, "--decode", want)
	}
	f.refuses(dataset.Job{Inputs: []string{"in"}, Output: "out.arrow", Decode: []string{"raw=uint8"}, UTF8: []string{"raw"}}, "cannot be in both")
}

func TestShapesAndTheirWayBack(t *testing.T) {
	f := newFolder(t)
	features := kit.Features{
		"h": kit.Ints(1), "w": kit.Ints(2), "shape": kit.Ints(2, 1), "both": kit.Ints(2, 1, 1, 2), "zero": kit.Ints(0), "none": kit.Strings(""),
		"ints": kit.Ints(1, 0), "floats": kit.Floats(1, 2), "raw": kit.Strings("ab"), "raws": kit.Strings("ab", "cd"),
	}
	record := kit.Sequence(features, kit.Lists{"steps": {kit.Ints(1, 2), kit.Ints(3, 4, 5, 6)}})
	f.write("in", kit.Framed(record))
	inferred := kit.Must(dataset.Spec(t.Context(), dataset.Job{Inputs: []string{"in"}}))(t)
	for entry, want := range map[string]string{
		"ints=bool[-1,1]": "[[true] [false]]", "floats=float32[1,2]": "[[1 2]]", "floats=float64[w,h]": "[[1] [2]]", "ints=int8[@shape]": "[[1] [0]]",
		"floats=float32[-1,h]": "[[1] [2]]", "steps=int16[-1,2]": "[[[1 2]] [[3 4] [5 6]]]",
		"none=uint8[zero,w]": "[]", "raw=uint8[h,w,1]": "[[[97] [98]]]", "raw=uint8[w,-1]": "[[97] [98]]", "raw=uint8[@shape]": "[[97] [98]]",
		"raws=uint8[h,w]": "[[[97 98]] [[99 100]]]", "raws=uint8[@both]": "[[[97] [98]] [[99 100]]]", "raw=audio": `["ab" null]`,
	} {
		column, _, _ := strings.Cut(entry, "=")
		for _, spec := range []*schema.Spec{nil, inferred} {
			f.convert(dataset.Job{Inputs: []string{"in"}, Output: "out.arrow", Overwrite: true, Spec: spec, Columns: []string{column}, Decode: []string{entry}})
			kit.Equal(t, f.rows("out.arrow"), []string{want})
		}

		// With all the columns, the sizes are in the table twice. The spec's JSON must say all that the flag did.
		j := dataset.Job{Inputs: []string{"in"}, Decode: []string{entry}}
		printed := kit.Spec(string(kit.Must(kit.Must(dataset.Spec(t.Context(), j))(t).MarshalJSON())(t)))
		reader := kit.Must(dataset.NewReader(t.Context(), dataset.Job{Inputs: j.Inputs, Spec: printed}))(t)
		var back bytes.Buffer
		for reader.Next() {
			kit.Check(t, kit.Must(arrowconv.NewEncoder(printed))(t).Encode(reader.RecordBatch(), tfrecord.NewWriter(&back).Write))
		}
		reader.Release()
		if !bytes.Equal(back.Bytes(), f.read("in")) {
			t.Errorf("%s gives other records back: %q", entry, back.Bytes())
		}
	}
}

func TestSizesThatDoNotFitAreBadRecords(t *testing.T) {
	f := newFolder(t)
	f.write("in", kit.Framed(kit.Example(kit.Features{
		"minus": kit.Ints(-1), "three": kit.Ints(3), "huge": kit.Ints(1 << 62), "zero": kit.Ints(0), "pair": kit.Ints(1, 2), "raw": kit.Strings("ab"), "none": kit.Strings(""),
	})))
	for entry, want := range map[string]string{
		"raw=uint8[minus]": "negative size -1", "raw=uint8[three]": "uint8[3] needs 3 bytes, found 2", "raw=uint8[other]": `the feature "other", which is missing`,
		"raw=uint8[pair]": "2 numbers for 1 array", "raw=uint8[three,-1]": "a multiple of 3 bytes", "raw=uint8[zero,-1]": "needs 0 bytes",
		"raw=uint8[huge,huge]": "found 2", "none=uint8[huge,zero]": "2 GiB", "pair=int8[three]": "needs 3 values, found 2", "raw=uint8[none]": "needs int64 values",
		"raw=png:float32[-1,-1]": "needs a PNG picture",
	} {
		f.fails(dataset.Job{Inputs: []string{"in"}, Output: "out.arrow", Decode: []string{entry}}, false, "record 0", want)
	}
}

func TestAShapeFromOtherFeaturesLosesNothingUnsaid(t *testing.T) {
	f := newFolder(t)
	f.write("d/1", kit.Framed(kit.Example(kit.Features{"x": kit.Floats(1, 2), "h": kit.Ints(1), "s": kit.Ints(1, 2)})))
	f.write("night/2", kit.Framed(kit.Example(kit.Features{"s": kit.Ints(2)})))
	for _, entry := range []string{"x=float32[h,2]", "x=float32[@s]"} {
		j := dataset.Job{Inputs: []string{"d"}, Output: entry + "/", Columns: []string{"x"}, Decode: []string{entry}, Append: true}
		f.convert(j)
		j.Inputs = []string{"night"}
		f.convert(j)
		kit.Equal(t, f.rows(entry+"/2.parquet"), []string{"null"})
	}
	j := dataset.Job{Inputs: []string{"d", "night"}, Output: "out.arrow", Decode: []string{"x=float32[@s]"}}
	f.refuses(j, "one rank", "1 to 2")
	j.Spec = kit.Spec(`{'features': [{'name': 'x', 'kind': 'fixed_len', 'dtype': 'float32', 'shape': [2], 'default': [7, 8]}]}`)
	j.Decode = []string{"x=float32[h,2]"}
	f.fails(j, false, "night/2", "is missing")
}

func TestAPatternLeavesOutWhatIsNamed(t *testing.T) {
	f := newFolder(t)
	f.write("in", kit.Framed(kit.Example(kit.Features{"a/1": kit.Ints(1), "a/2": kit.Ints(0), "a/3": kit.Ints(1), "a/t": kit.Strings("x"), "b": kit.Ints(1)})))
	f.convert(dataset.Job{Inputs: []string{"in"}, Output: "out.arrow", Decode: []string{"a/*=bool", "*=int8[1]", "a/3=uint8"}, UTF8: []string{"a/t"}})
	kit.Equal(t, f.rows("out.arrow"), []string{`true false 1 "x" [1]`})
}

func TestBytesInPlaceOfNumbersCanBeDecodedAsAdvised(t *testing.T) {
	f := newFolder(t)
	f.write("in", kit.Framed(kit.Example(kit.Features{"x": kit.Strings("\x00\x00\x80\x3f")})))
	j := dataset.Job{Inputs: []string{"in"}, Output: "out.arrow", Spec: kit.Spec(`{'features': [{'name': 'x', 'kind': 'fixed_len', 'dtype': 'float32', 'shape': [1]}]}`)}
	f.fails(j, false, "needs float32 values, found bytes", "--decode", "raw:float32[-1]")
	j.Decode = []string{"x=raw:float32[-1]"}
	f.convert(j)
	kit.Equal(t, f.rows("out.arrow"), []string{"[1]"})
}

func TestAnImageThatIsNoPictureGetsAWarning(t *testing.T) {
	f := newFolder(t)
	f.write("in", kit.Framed(kit.Example(kit.Features{"photo": kit.Strings("\xff\xd8\xff\xe0", ""), "pixels": kit.Strings("\x00\x01")})))
	j := dataset.Job{Inputs: []string{"in"}, Output: "out/", Decode: []string{"*=image"}, Resume: true}
	for range 2 { // the second run keeps the file, and warns by its footer
		f.warns(j, `"pixels" is read as an image, but has a value that is no known kind of picture; if it holds raw pixels, give --decode a type such as uint8[`)
	}
}

func TestTensorsAreHintedAtAndFoundOnRequest(t *testing.T) {
	f := newFolder(t)
	f.writeTyped("in")
	j := dataset.Job{Inputs: []string{"in"}, Output: "out.arrow", Overwrite: true}
	f.hints(j, `the column "tensor" holds serialized tensors; add --decode auto`)
	plain := kit.Must(dataset.Spec(t.Context(), j))(t)

	j.Decode = []string{"tensor=uint8"}
	f.warns(j, "their headers become numbers too; use --decode auto, or give its type as tensor:uint8[2]")
	j.Decode = []string{"tensor=raw:uint8"}
	f.warns(j)

	j.Decode = nil
	j.FindTensors = true
	f.hints(j)
	kit.Equal(t, f.rows("out.arrow"), []string{`1 "abcd" [200 7]`})
	j.Spec = plain
	f.hints(j)
	kit.Equal(t, f.rows("out.arrow"), []string{`1 "abcd" [200 7]`})
	if plain.Features[2].As != nil {
		t.Error("the job changed the caller's spec")
	}
}

func TestAnExplodingJobCountsRecordsAndRowsApart(t *testing.T) {
	for _, format := range formats {
		f := newFolder(t)
		list := func(values ...int64) []byte { return kit.Example(kit.Features{"n": kit.Ints(values...)}) }
		f.write("d/a", kit.Framed(list(0, 1, 2), list(), list(3, 4, 5)))
		f.write("d/b", kit.Framed(list(), []byte("bad"), list(6, 7)))
		j := dataset.Job{Inputs: []string{"d"}, Output: "out/", Format: format, Explode: []string{"n"}, Resume: true, MaxBadRecords: 1, ReportFile: "report.json"}
		for _, kept := range [][]string{nil, {"d/a", "d/b"}, {"d/a"}} {
			if len(kept) == 1 {
				kit.Check(t, os.Remove("out/b"+format.Extension()))
			}
			done := f.convert(j)
			kit.Equal(t, done.kept(), kept)
			kit.Mentions(t, done.Report, "8 rows of 5 records", "1 bad record")
			kit.Mentions(t, done.warnings, "2 records gave no row")
			var report struct {
				Inputs []struct{ Rows, Records, Skipped int }
			}
			kit.Check(t, json.Unmarshal(f.read("report.json"), &report))
			kit.Mentions(t, report, "[{6 3 0} {2 2 1}]")
		}
		kit.Equal(t, f.rows("out/b"+format.Extension()), []string{"6 0", "7 1"})

		j.Explode = nil
		kit.Equal(t, f.convert(j).kept(), nil)
	}
}

func TestTheJobsExplodeReplacesTheSpecs(t *testing.T) {
	f := newFolder(t)
	spec := kit.Spec(`{'explode': ['a'], 'features': [{'name': 'a', 'kind': 'var_len', 'dtype': 'int64'}, {'name': 'b', 'kind': 'var_len', 'dtype': 'int64'}]}`)
	f.write("spec.json", kit.Must(spec.MarshalJSON())(t))
	f.write("in", kit.Framed(kit.Example(kit.Features{"b": kit.Ints(7, 8)})))
	for _, j := range []dataset.Job{{Spec: spec}, {SpecFile: "spec.json"}} {
		j.Inputs = []string{"in"}
		j.Output = "out.arrow"
		j.Overwrite = true
		j.Columns = []string{"b"}
		_, err := f.try(j)
		kit.Mentions(t, err, `the columns that are picked have no list "a"`)
		j.Explode = []string{"b"}
		f.convert(j)
		kit.Equal(t, f.rows("out.arrow"), []string{"7 0", "8 1"})
	}
}
