package dataset_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tfarrow/tfarrow/arrowconv"
	"github.com/tfarrow/tfarrow/arrowconv/dataset"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
	"github.com/tfarrow/tfarrow/testdata/testkit/readback"
)

const partSize = 100_000

func noise(random *rand.Rand, size int) string {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(random.Uint32())
	}
	return string(data)
}

// blobShard has numbered records of about a kilobyte, which do not compress.
func blobShard(from, to int) []byte {
	var records [][]byte
	for n := from; n < to; n++ {
		blob := noise(rand.New(rand.NewPCG(uint64(n), 0)), 1000)
		records = append(records, kit.Example(kit.Features{"n": kit.Ints(int64(n)), "b": kit.Strings(blob)}))
	}
	return kit.Framed(records...)
}

func joinJob(format dataset.Format, inputs ...string) dataset.Job {
	return dataset.Job{Inputs: inputs, Output: "out/", Format: format, FileSize: partSize, Resume: true}
}

func eachFormat(t *testing.T, test func(folder, dataset.Format)) {
	for _, format := range formats {
		t.Run(string(format), func(t *testing.T) { test(newFolder(t), format) })
	}
}

// parts returns the names of a directory's files, but for _SUCCESS, in order.
func (f folder) parts(dir string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f.contents(dir))), func(name string) bool { return name == "_SUCCESS" })
}

func (f folder) allRows(dir string) (rows []string) {
	for _, name := range f.parts(dir) {
		rows = append(rows, f.rows(path.Join(dir, name))...)
	}
	return rows
}

// wantAsFresh compares the output with that of a job which starts afresh, on other workers and memory.
func (f folder) wantAsFresh(j dataset.Job, got outcome) {
	f.Helper()
	kit.Check(f, os.RemoveAll("fresh"))
	j.Output = "fresh/"
	j.Workers = 3
	j.Memory = 100 << 20
	fresh := f.convert(j)
	kit.Equal(f, f.parts("out"), f.parts("fresh"))
	if !maps.Equal(f.contents("out"), f.contents("fresh")) {
		f.Error("the files differ from those of a fresh job")
	}
	for i, in := range got.Inputs {
		in.Kept = false
		kit.Equal(f, []string{fmt.Sprint(in)}, []string{fmt.Sprint(fresh.Inputs[i])})
	}
}

var kindsOfData = map[string]struct {
	records int
	make    func(random *rand.Rand, n int) kit.Features
}{
	"blobs": {700, func(r *rand.Rand, _ int) kit.Features { return kit.Features{"b": kit.Strings(noise(r, 1000))} }},
	"large rows": {40, func(r *rand.Rand, _ int) kit.Features {
		return kit.Features{"b": kit.Strings(noise(r, r.IntN(48_000)))}
	}},
	"few values": {150_000, func(r *rand.Rand, _ int) kit.Features { return kit.Features{"n": kit.Ints(r.Int64N(1 << 20))} }},
	"dictionary": {30_000, func(r *rand.Rand, _ int) kit.Features {
		return kit.Features{"s": kit.Strings(repetitive(r.IntN(9000)))}
	}},
	"token lists": {8000, func(r *rand.Rand, _ int) kit.Features { return kit.Features{"t": kit.Ints(tokens(r)...)} }},
	"sparse keys": {12_000, func(r *rand.Rand, _ int) kit.Features {
		return kit.Features{fmt.Sprint("k", r.IntN(40)): kit.Floats(r.Float32(), r.Float32()), "n": kit.Ints(r.Int64(), r.Int64(), r.Int64())}
	}},
	"zeros, then noise": {3000, func(r *rand.Rand, n int) kit.Features {
		if n%1000 < 800 {
			return kit.Features{"b": kit.Strings(strings.Repeat("\xff", 1000))}
		}
		return kit.Features{"b": kit.Strings(noise(r, 1000))}
	}},
}

func repetitive(n int) string { return fmt.Sprintf("https://example.org/%x/index.html", n*2654435761) }

func tokens(random *rand.Rand) (ids []int64) {
	for range random.IntN(80) {
		ids = append(ids, random.Int64N(30_000))
	}
	return ids
}

func TestPartsHaveTheirSizeAndKeepEveryRowInOrder(t *testing.T) {
	for name, kind := range kindsOfData {
		t.Run(name, func(t *testing.T) {
			f := newFolder(t)
			random := rand.New(rand.NewPCG(1, 2))
			var records [][]byte
			for n := range kind.records {
				records = append(records, kit.Example(kind.make(random, n)))
			}
			// Twenty small inputs, and a large one.
			small := len(records) / 40
			for i := range 20 {
				f.write(fmt.Sprintf("d/%02d", i), kit.Framed(records[i*small:][:small]...))
			}
			f.write("d/large", kit.Framed(records[20*small:]...))
			f.convert(dataset.Job{Inputs: []string{"d"}, Output: "whole.arrow"})
			want := f.rows("whole.arrow")

			for _, format := range formats {
				for _, compression := range format.Compressions()[:2] {
					j := joinJob(format, "d")
					j.Compression = compression
					j.Output = fmt.Sprint(format, compression, "/")
					f.convert(j)
					f.wantSizes(j.Output)
					kit.Equal(t, f.allRows(j.Output), want)
				}
			}
		})
	}
}

func TestLevelsAndRowGroupsCountTowardsTheSize(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	sparse := func() []byte {
		return kit.Example(kit.Features{fmt.Sprint("k", random.IntN(60)): kit.Floats(random.Float32())})
	}
	emptyLists := func() []byte { return kit.Example(kit.Features{fmt.Sprint("k", random.IntN(60)): kit.Floats()}) }
	number := func() []byte { return kit.Example(kit.Features{"k0": kit.Floats(random.Float32())}) }
	for name, c := range map[string]struct {
		first, then  func() []byte
		rowGroupSize int64
	}{
		"numbers, then empty lists": {number, emptyLists, 0},
		"small row groups":          {sparse, sparse, 400_000},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFolder(t)
			var records [][]byte
			for range 6000 {
				records = append(records, c.first())
			}
			for range 70_000 {
				records = append(records, c.then())
			}
			f.write("in", kit.Framed(records...))
			j := joinJob(dataset.Parquet, "in")
			j.RowGroupSize = c.rowGroupSize
			f.convert(j)
			f.wantSizes("out")
			j.BatchSize = 77
			j.Output = "other/"
			f.convert(j)
			kit.Equal(t, f.parts("other"), f.parts("out"))
			for _, name := range f.parts("out") {
				if rows := len(f.rows("out/" + name)); rows != len(f.rows("other/"+name)) {
					t.Errorf("%s has %d rows only with one batch size", name, rows)
				}
			}
		})
	}
}

func (f folder) wantSizes(dir string) {
	f.Helper()
	var sizes []int
	for _, name := range f.parts(dir) {
		sizes = append(sizes, len(f.read(path.Join(dir, name))))
	}
	if len(sizes) < 2 || slices.Min(sizes[:len(sizes)-1]) < 0.8*partSize || slices.Max(sizes) > 1.5*partSize {
		f.Errorf("%s has files of %v bytes", dir, sizes)
	}
}

func TestEachFolderAndSplitHasItsOwnSeries(t *testing.T) {
	f, j := newToy(t)
	j.FileSize = partSize
	f.warns(j)
	kit.Equal(t, f.parts("out"), []string{"test-00000.parquet", "train-00000.parquet"})
	kit.Equal(t, f.rows("out/train-00000.parquet"), numbers(0, 3))

	f.writeShards("d/a/k=1/x", "d/a/k=2/x", "d/a__z", "d/a/z", "d/b/k=1/x")
	f.write("d/k=3/empty", nil)
	j = job("folders/", "d")
	j.FileSize = partSize
	f.warns(j, "d/k=3/empty has 0 bytes")
	kit.Equal(t, f.parts("folders"), []string{"k=1/part-00000.parquet", "k=2/part-00000.parquet", "k=3/part-00000.parquet", "part-00000.parquet"})
	kit.Equal(t, f.allRows("folders"), []string{"0", "4", "1", "3", "2"})
}

func TestAResumedSeriesIsThatOfAnUnbrokenJob(t *testing.T) {
	eachFormat(t, func(f folder, format dataset.Format) {
		for i := range 10 {
			f.write(fmt.Sprint("d/", i), blobShard(30*i, 30*i+30))
		}
		f.write("d/large", blobShard(300, 700))
		j := joinJob(format, "d")
		j.Workers = 1
		f.convert(j)
		parts := f.parts("out")
		resume := func(wantKept int) outcome {
			f.Helper()
			resumed := f.convert(j)
			if resumed.KeptFiles != int64(wantKept) {
				f.Errorf("%d files were kept, want %d", resumed.KeptFiles, wantKept)
			}
			f.wantAsFresh(j, resumed)
			return resumed
		}

		if read := resume(len(parts)).BytesRead; read > 0 {
			f.Errorf("%d bytes were read, though every file was kept", read)
		}
		for i, name := range parts {
			kit.Check(f, os.Remove("out/"+name))
			resume(i)
		}
		f.write("d/more", blobShard(700, 710))
		resume(len(parts) - 1)

		// The fifth input starts in the second file.
		kit.Check(f, os.Chtimes("d/4", time.Time{}, time.Unix(1, 0)))
		resume(1)

		f.write("d/large", blobShard(300, 301))
		kit.Mentions(f, resume(2).warnings, "deleted out/part-00005", "a part that the dataset no longer needs")

		j.FileSize *= 2
		resume(0)
	})
}

func TestPartsOfOtherInputsNeedOverwrite(t *testing.T) {
	f := newFolder(t)
	f.writeShards("d/a", "d/b")
	f.convert(joinJob(dataset.Parquet, "d"))
	before := f.contents("out")
	fewer := joinJob(dataset.Parquet, "d/a")
	f.refuses(fewer, "out/part-00000.parquet is the output of an input that is not in this job", "--overwrite")
	unjoined := dataset.Job{Inputs: []string{"d"}, Output: "out/", Resume: true}
	f.refuses(unjoined, "an output of a job with --file-size")
	if !maps.Equal(f.contents("out"), before) {
		t.Error("a refused job has changed the directory")
	}

	unjoined.Overwrite = true
	f.warns(unjoined, "deleted out/part-00000.parquet")
	f.refuses(fewer, "an output of a job without --file-size")
	fewer.Overwrite = true
	f.warns(fewer, "deleted out/a.parquet", "deleted out/b.parquet")
	kit.Equal(t, f.parts("out"), []string{"part-00000.parquet"})
}

func TestAResumedSeriesReportsAndWarnsAsAnUnbrokenOneDoes(t *testing.T) {
	eachFormat(t, func(f folder, format dataset.Format) {
		bad := kit.Framed(kit.Example(kit.Features{"n": kit.Floats(1)}))
		f.write("d/a", slices.Concat(blobShard(0, 5), bad, blobShard(5, 150), bad))
		f.write("d/b", slices.Concat(blobShard(150, 300), kit.Framed(kit.Sequence(kit.Features{"n": kit.Ints(300)}, kit.Lists{"steps": {kit.Ints(1)}}))))
		f.write("d/c", kit.Framed(kit.Example(kit.Features{"n": kit.Ints(301), "rare": kit.Ints(1), "wieght": kit.Ints(1)})))
		j := joinJob(format, "d")
		j.Spec = kit.Spec(`{'features': [{'name': 'n', 'kind': 'fixed_len', 'dtype': 'int64'}, {'name': 'b', 'kind': 'var_len', 'dtype': 'bytes'},
			{'name': 'rare', 'kind': 'var_len', 'dtype': 'int64'}, {'name': 'weight', 'kind': 'var_len', 'dtype': 'int64'}]}`)
		j.MaxBadRecords = 2
		j.RejectsFile = "rejects"
		j.ReportFile = "report"
		var skips []string
		j.OnSkip = func(bad *arrowconv.RecordError) { skips = append(skips, fmt.Sprint(bad.Source, " ", bad.Record)) }
		run := func() string {
			skips = nil
			f.warns(j, `"weight", which the spec lists under features, occurs in no record; the nearest key is "wieght"`, `leaves out: "wieght";`, "the feature lists of 1 record are left out")
			kit.Equal(f, skips, []string{"d/a 5", "d/a 151"})
			return string(f.read("rejects")) + strings.ReplaceAll(string(f.read("report")), `"kept": true`, `"kept": false`)
		}
		want := run()
		for _, name := range f.parts("out") {
			kit.Equal(f, []string{run()}, []string{want})
			kit.Check(f, os.Remove("out/"+name))
		}
	})
}

// storedPart is the metadata of a part, as docs/large-jobs.md describes it.
type storedPart struct {
	Version int
	Inputs  []struct {
		Input    string
		FirstRow int `json:"first_row"`
		Rows     int
		Records  struct{ First, Last int }
	}
}

func TestAPartRecordsItsRangesOfRecords(t *testing.T) {
	for _, explode := range [][]string{nil, {"steps"}} {
		f := newFolder(t)
		random := rand.New(rand.NewPCG(3, 4))
		for _, name := range []string{"a", "b", "c"} {
			var records [][]byte
			for range 400 {
				steps := []string{noise(random, 400), noise(random, 400), noise(random, 400)}[:random.IntN(4)]
				features := kit.Features{"steps": kit.Strings(steps...)}
				if random.IntN(5) == 0 {
					features["steps"] = kit.Ints(1)
				}
				records = append(records, kit.Example(features))
			}
			f.write("d/"+name, kit.Framed(records...))
		}
		j := joinJob(dataset.Parquet, "d")
		j.Spec = kit.Spec(`{'features': [{'name': 'steps', 'kind': 'var_len', 'dtype': 'bytes'}]}`)
		j.Explode = explode
		j.SourceColumns = true
		j.MaxBadRecords = 1000
		j.BatchSize = 7
		f.convert(j)

		rowsBefore := make(map[string]int)
		for _, name := range f.parts("out") {
			var part storedPart
			kit.Check(t, json.Unmarshal([]byte(readback.FooterValue(t, f.read("out/"+name), "tfarrow.source")), &part))
			rows := f.rows("out/" + name)
			for _, span := range part.Inputs {
				if part.Version != 3 || span.FirstRow != rowsBefore[span.Input] {
					t.Fatalf("%s stores %+v", name, part)
				}
				rowsBefore[span.Input] += span.Rows
				for row, record := range map[int]int{0: span.Records.First, span.Rows - 1: span.Records.Last} {
					if want := fmt.Sprintf(`"d/%s" %d`, span.Input, record); span.Rows > 0 && !strings.HasSuffix(rows[row], want) {
						t.Errorf("%s: a row ends in %q, want %s", name, rows[row][len(rows[row])-20:], want)
					}
				}
				rows = rows[span.Rows:]
			}
			kit.Equal(t, rows, nil)
		}
	}
}

func TestAFailedSeriesKeepsItsFinishedParts(t *testing.T) {
	eachFormat(t, func(f folder, format dataset.Format) {
		f.write("d/a", blobShard(0, 250))
		f.write("d/b", blobShard(250, 260)[:5000])
		j := joinJob(format, "d")
		j.Spec = kit.Spec(`{'features': [{'name': 'b', 'kind': 'fixed_len', 'dtype': 'bytes'}]}`)
		f.fails(j, false, "d/b: record 4")
		kit.Equal(f, slices.Sorted(maps.Keys(f.contents("out"))), []string{"part-00000" + format.Extension(), "part-00001" + format.Extension()})

		f.write("d/b", blobShard(250, 260))
		resumed := f.convert(j)
		if resumed.KeptFiles != 2 || resumed.Rows != 260 {
			f.Error(resumed.Report)
		}
		f.wantAsFresh(j, resumed)
	})
}
