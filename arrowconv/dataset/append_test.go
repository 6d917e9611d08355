package dataset_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tfarrow/tfarrow/arrowconv/dataset"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
	"github.com/tfarrow/tfarrow/testdata/testkit/readback"
)

// wantUntouched fails unless a directory still has every file of before, as it was.
func (f folder) wantUntouched(dir string, before map[string]string) {
	f.Helper()
	now := f.contents(dir)
	for name, data := range before {
		if own, exists := now[name]; !exists || own != data {
			f.Errorf("%s/%s is gone, or has changed", dir, name)
		}
	}
}

func records(all ...kit.Features) []byte {
	var encoded [][]byte
	for _, features := range all {
		encoded = append(encoded, kit.Example(features))
	}
	return kit.Framed(encoded...)
}

func appendJob() dataset.Job {
	return dataset.Job{Inputs: []string{"in"}, Output: "lake/", Format: dataset.IPC, Append: true}
}

func (f folder) columns(path string) (columns []string) {
	table, _ := readback.Table(f, f.read(path))
	for _, field := range table.Fields() {
		columns = append(columns, field.Name+" "+field.Type.Name())
	}
	return columns
}

func TestAnOutputBelongsToTheInputThatMadeIt(t *testing.T) {
	for _, fileSize := range []int64{0, partSize} {
		f := newFolder(t)
		f.writeShards("monday/part-0", "tuesday/part-0")
		for _, name := range []string{"monday/part-0", "tuesday/part-0"} {
			kit.Check(t, os.Chtimes(name, time.Time{}, time.Unix(1, 0)))
		}
		resume := func(input string) dataset.Job {
			j := job("out/", input)
			j.Resume = true
			j.FileSize = fileSize
			return j
		}
		f.link("latest", "monday")
		f.convert(resume("latest"))
		kit.Check(t, os.Remove("latest"))
		f.link("latest", "tuesday")
		f.refuses(resume("latest"), "an input that is not in this job")
		f.refuses(resume("tuesday"), "an input that is not in this job")

		kit.Check(t, os.Rename("monday", "archive"))
		kit.Equal(t, f.convert(resume("archive")).kept(), []string{"archive/part-0"})
		kit.Equal(t, f.allRows("out"), numbers(0, 1))
		if stored := fmt.Sprint(f.contents("out")); strings.Contains(stored, "monday") {
			t.Error("the output holds its input's address")
		}
	}
}

func TestAnInputIsFoundUnderAnotherOutputName(t *testing.T) {
	f := newFolder(t)
	f.writeShards("in/x/a", "in/y/a")
	f.convert(job("resumed/", "in/x"))
	f.convert(job("appended/", "in/x"))

	j := job("resumed/", "in")
	j.Resume = true
	f.warns(j, "deleted resumed/a.parquet")
	kit.Equal(t, f.parts("resumed"), []string{"x__a.parquet", "y__a.parquet"})
	j = job("appended/", "in")
	j.Append = true
	f.warns(j)
	kit.Equal(t, f.parts("appended"), []string{"a.parquet", "y__a.parquet"})
}

func TestResumeSaysWhatItRedoes(t *testing.T) {
	f := newFolder(t)
	f.writeShards("a", "b", "c")
	j := job("out/", "a", "b", "c")
	j.Resume = true
	f.hints(j)
	f.hints(j)
	f.write("a", shard(0, 2))
	j.Compression = "zstd"
	f.hints(j, "redoing 3 earlier files: 1 because its input has another size or time, 2 because the flags that shape it differ")
}

func TestNewFilesKeepTheEarlierTypes(t *testing.T) {
	f := newFolder(t)
	j := appendJob()
	j.FindText = true
	j.FindTensors = true
	j.Exclude = []string{"debug"}
	tensor := func(size int64) []byte { return kit.Strings(kit.Tensor(9, []int64{size}, kit.Varint(10, 5))) }
	f.write("in/1", kit.Framed(
		kit.Sequence(kit.Features{"blob": kit.Strings("\xff"), "debug": kit.Ints(1), "list": kit.Ints(1, 2), "pair": kit.Floats(1, 2), "tensor": tensor(1)}, kit.Lists{"steps": {kit.Ints(1)}}),
		kit.Example(kit.Features{"blob": kit.Strings(""), "list": kit.Ints(), "pair": kit.Floats(3, 4), "tensor": tensor(2)})))
	f.warns(j)

	// Alone, this night would give text, a scalar, a list, a tensor of one size, and no steps.
	f.write("in/2", records(
		kit.Features{"blob": kit.Strings("text"), "list": kit.Ints(7), "pair": kit.Floats(5, 6), "tensor": tensor(1)},
		kit.Features{"blob": kit.Strings("text"), "list": kit.Ints(8), "tensor": tensor(1)}))
	f.warns(j, `they allow nulls in "pair"; read the directory with union_by_name`)
	kit.Equal(t, f.rows("lake/2.arrow"), []string{`"text" [7] [5 6] [5] null`, `"text" [8] null [5] null`})

	f.write("in/3", kit.Gzip(nil))
	f.warns(j, `they allow nulls in "blob", "tensor"`)
	f.write("in/4", records(kit.Features{}))
	f.warns(j)
	for _, name := range []string{"2", "3", "4"} {
		kit.Equal(t, f.columns("lake/"+name+".arrow"), f.columns("lake/1.arrow"))
	}
}

func TestAColumnWhoseTypeChangesNeedsAnotherName(t *testing.T) {
	for want, later := range map[string][]byte{"float32": kit.Floats(1), "utf8": kit.Strings("x"), "fixed_size_list<int64>[2]": kit.Ints(1, 2)} {
		f := newFolder(t)
		j := appendJob()
		f.write("in/1", records(kit.Features{"x": kit.Ints(1)}))
		f.convert(j)
		before := f.contents("lake")
		f.write("in/2", records(kit.Features{"x": later}))
		f.refuses(j, `"x" is int64 in the earlier files, and would be `+want, "--rename x=NEW")
		f.wantUntouched("lake", before)

		j.Rename = map[string]string{"x": "y"}
		f.warns(j, `they add "y"`)
		f.write("in/3", records(kit.Features{"x": later}))
		f.warns(j)
		kit.Equal(t, f.columns("lake/3.arrow"), f.columns("lake/2.arrow")[:1])
	}
}

func TestAppendCountsOnlyWhatItConverts(t *testing.T) {
	f := newFolder(t)
	j := appendJob()
	j.MaxBadRecords = 1
	f.write("in/a-00000-of-00002", slices.Concat(shard(0, 2), kit.Framed([]byte("\xff"))))
	f.warns(j, "a-00001-of-00002 is not among the inputs")

	f.write("in/b", slices.Concat(shard(2, 3), kit.Framed([]byte("\xff"))))
	j.RejectsFile = "rejects"
	opened := countOpens(&j)
	night := f.convert(j)
	if night.Rows != 3 || night.Skipped != 1 || len(night.warnings) > 0 || opened.byPath["in/a-00000-of-00002"] > 0 {
		t.Errorf("%s, with the warnings %q, after opening %v", night.Report, night.warnings, opened.byPath)
	}
	f.convert(j)
	kit.Equal(t, []string{string(f.read("rejects"))}, []string{string(kit.Framed([]byte("\xff")))})
}

func TestAnInputWithAnotherTimeMayHaveChangedPastItsFingerprint(t *testing.T) {
	f := newFolder(t)
	shards := appendJob()
	parts := appendJob()
	parts.Output = "parts/"
	parts.FileSize = partSize
	for i, last := range []int{100, 101} {
		f.write("in/a", slices.Concat(blobShard(0, 100), blobShard(last, last+1)))
		kit.Check(t, os.Chtimes("in/a", time.Time{}, time.Unix(int64(i), 0)))
		f.convert(shards)
		kit.Mentions(t, f.rows("lake/a.arrow")[100], fmt.Sprint(" ", last))
		f.warns(parts, []string{"such as in/a, got another time"}[:i]...)
	}
}

func TestACopyOfTheInputsRewritesNothing(t *testing.T) {
	f := newFolder(t)
	f.write("in/a", blobShard(0, 100))
	j := appendJob()
	f.convert(j)
	before := f.contents("lake")
	f.write("copy/a", blobShard(0, 100))
	kit.Check(t, os.Chtimes("copy/a", time.Time{}, time.Unix(1, 0)))
	j.Inputs = []string{"copy"}
	j.Exclude = []string{"b"}
	f.warns(j, "the earlier rows stay")
	f.wantUntouched("lake", before)
}

func TestAppendWarnsWhereTheRulesMayNotBeWhatWasMeant(t *testing.T) {
	f := newFolder(t)
	f.writeShards("in/day=1/a")
	j := appendJob()
	f.convert(j)
	kit.Check(t, os.Rename("in/day=1/a", "in/day=1/a.done"))
	f.warns(j, "in/day=1/a.done looks like day=1/a under a new path")
	f.write("in/day=2/b", shard(1, 2))
	j.Inputs = []string{"in/day=2"}
	f.warns(j, "lake/b.arrow is not in the same kind of key=value folders")

	f.write("cut/a", slices.Concat(blobShard(0, 150), []byte("cut")))
	j = dataset.Job{Inputs: []string{"cut"}, Output: "parts/", Append: true, FileSize: partSize, Spec: kit.Spec(`{'features': [{'name': 'b', 'kind': 'var_len', 'dtype': 'bytes'}], 'columns': ['b']}`)}
	f.fails(j, false, "cut/a")
	kit.Check(t, os.Remove("cut/a"))
	f.write("cut/b", blobShard(0, 1))
	f.warns(j, "holds only the first")
	f.warns(j)
}

func TestAnExplodedListMayHaveAnyLength(t *testing.T) {
	f := newFolder(t)
	j := appendJob()
	j.Explode = []string{"v"}
	for night, values := range [][]int64{{1, 2}, {3}, {4, 5, 6}} {
		f.write(fmt.Sprint("in/", night), records(kit.Features{"v": kit.Ints(values...)}))
		f.convert(j)
	}
	kit.Equal(t, f.allRows("lake"), []string{"1 0", "2 1", "3 0", "4 0", "5 1", "6 2"})
}

func TestAppendRefusesWhatItCouldNotTellApart(t *testing.T) {
	f := newFolder(t)
	f.write("in/a", blobShard(0, 300))
	j := appendJob()
	j.FileSize = partSize
	f.convert(j)

	twice := j
	twice.Inputs = []string{"in", "in/a"}
	f.refuses(twice, "are one input")
	parquet := j
	parquet.Format = dataset.Parquet
	f.refuses(parquet, "another format")
	grown := j
	grown.Inputs = []string{"moved"}
	f.write("moved/a", blobShard(0, 301))
	f.refuses(grown, "moved/a is not as it was")
	kit.Check(t, os.Remove("lake/part-00001.arrow"))
	f.refuses(j, "lack some before those in lake/part-00002.arrow")
}

func TestStrictFailsBeforeTheOutputIsComplete(t *testing.T) {
	f := newFolder(t)
	f.writeShards("a", "b")
	for _, output := range []string{"one", "out/"} {
		j := job(output, "a", "b")
		j.Overwrite = true
		j.Strict = true
		j.ReportFile = "report"
		f.warns(j)
		kit.Check(t, os.RemoveAll(output))

		j.Columns = nil // so that the key text is left out unasked
		f.fails(j, false, "--strict", `"text"`)
		for _, marker := range []string{"one", "out/_SUCCESS", "report"} {
			if _, err := os.Stat(marker); err == nil {
				t.Errorf("%s is there", marker)
			}
		}
	}
	j := job("out/", "a")
	j.Overwrite = true
	j.Strict = true
	f.fails(j, false, "out/b.parquet would be deleted")
	kit.Equal(t, f.allRows("out"), numbers(0, 2))
}

func TestAFailedJobRemovesOnlyAReport(t *testing.T) {
	f := newFolder(t)
	f.writeShards("a", "b")
	j := job("out/", "a")
	j.Append = true
	j.ReportFile = "report"
	f.convert(j)
	j.Inputs = []string{"missing"}
	f.fails(j, false, "missing")
	j.ReportFile = "b"
	f.fails(j, false, "missing")
	kit.Equal(t, slices.Sorted(maps.Keys(f.contents("."))), []string{"a", "b", "out/_SUCCESS", "out/a.parquet"})
}
