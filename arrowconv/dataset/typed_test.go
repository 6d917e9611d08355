package dataset_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/tfarrow/tfarrow/arrowconv/dataset"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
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
		"want auto, NAME=image or":   {"raw"},
		"the encodings are raw":      {"raw=gzip:uint8"},
		"[ENCODING:]DTYPE[SHAPE]":    {"raw=tensor"},
		"once for each column":       {"raw=uint8[2,2],tensor=image"},
		`unknown dtype "float"`:      {"raw=float"},
		`there is no column "other"`: {"other=bool"},
		`"raw" is given twice`:       {"raw=uint8", "raw=int8"},
	} {
		f.refuses(dataset.Job{Inputs: []string{"in"}, Output: "out.arrow", Decode: entries}, "--decode", want)
	}
	f.refuses(dataset.Job{Inputs: []string{"in"}, Output: "out.arrow", Decode: []string{"raw=uint8"}, UTF8: []string{"raw"}}, "cannot be in both")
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
