package cmd_test

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"

	"github.com/tfarrow/tfarrow/arrowconv/dataset"
	"github.com/tfarrow/tfarrow/arrowconv/pqread"
	"github.com/tfarrow/tfarrow/schema"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
	"github.com/tfarrow/tfarrow/testdata/testkit/readback"
)

const back = "parquet2tf"

func (f folder) wantBytes(name string, want []byte) {
	f.Helper()
	if got := f.read(name); !bytes.Equal(got, want) {
		f.Errorf("%s: got %d bytes %.60x, want %d bytes %.60x", name, len(got), got, len(want), want)
	}
}

// table converts some records to a file, with the tool for its extension.
func (f folder) table(name string, records []byte, args ...string) {
	tool := map[string]string{".parquet": "tf2parquet", ".arrow": "tf2arrow"}[filepath.Ext(name)]
	kit.Check(f, os.MkdirAll(filepath.Dir(f.path(name)), 0o700))
	f.pipe(0, records, tool, append(args, "-", "-o", name)...)
}

func TestEveryCaseSurvivesTheWayBack(t *testing.T) {
	cases := filepath.Join(testdata, "conformance", "cases")
	for _, entry := range kit.Must(os.ReadDir(cases))(t) {
		dir := filepath.Join(cases, entry.Name())
		c := conformanceCase{Input: "input.tfrecord"}
		kit.Check(t, json.Unmarshal(kit.Must(os.ReadFile(filepath.Join(dir, "case.json")))(t), &c))
		if c.Error != nil || strings.HasPrefix(entry.Name(), "python") {
			continue
		}
		t.Run(entry.Name(), func(t *testing.T) {
			t.Parallel()
			f := newFolder(t)
			args := slices.Concat(c.Args, []string{filepath.Join(dir, c.Input), "-o", "first.parquet"})
			if c.Spec != "" {
				args = append(args, "--spec", filepath.Join(dir, c.Spec))
			}
			f.run(0, "tf2parquet", args...)
			spec := kit.Spec(readback.FooterValue(t, f.read("first.parquet"), schema.MetadataKey))
			if len(spec.Explode) > 0 || spec.Format.IsMessage() || spec.Format.IsRanking() && spec.Format != schema.RankingELWC {
				kit.Mentions(t, f.run(2, back, "first.parquet", "-o", "back").stderr, "first.parquet", "cannot be")
				return
			}
			f.run(0, back, "first.parquet", "-o", "back.gz")
			f.run(0, "tf2parquet", "back.gz", "--spec", "first.parquet", "-o", "second.parquet")
			if spec.ListSize == 0 || spec.SizeFeature == "" { // the size counts items that were cut
				kit.Equal(t, f.rows("second.parquet"), f.rows("first.parquet"))
			}
		})
	}
}

func TestFoldersBecomeFeaturesOnTheWayBack(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.write("in/day=1/to=a%2Fb/x", kit.Framed(kit.Example(kit.Features{"n": kit.Ints(0)})))
	f.write("in/day=2/x", kit.Framed(kit.Example(kit.Features{"n": kit.Ints(1)})))
	first := kit.Example(kit.Features{"n": kit.Ints(0), "day": kit.Ints(1), "to": kit.Strings("a/b")})
	second := kit.Example(kit.Features{"n": kit.Ints(1), "day": kit.Ints(2)})
	f.run(0, "tf2parquet", "in", "-o", "folders/")
	f.run(0, "tf2parquet", "in", "-o", "one.parquet", "--rename", "day=date")
	for _, args := range []string{"folders", "folders --spec n.json", "one.parquet", "one.parquet --spec n.json", "one.parquet --spec one.parquet"} {
		f.run(0, back, append(strings.Fields(args), "-o", "back", "--overwrite")...)
		f.wantBytes("back", kit.Framed(first, second))
	}
	f.run(0, back, "folders", "-o", "picked/", "--columns", "n,day")
	f.wantBytes("picked/day=2/x.tfrecord", kit.Framed(second))

	// The records' own key comes first.
	own := kit.Framed(kit.Example(kit.Features{"day": kit.Ints(7)}))
	f.write("own/day=1/x", own)
	f.run(0, "tf2parquet", "own", "-o", "own.parquet", "--rename", "day=local")
	kit.Mentions(t, f.run(0, back, "own.parquet", "-o", "own.back").stderr, "day=... folders are left out")
	f.wantBytes("own.back", own)
	f.run(1, back, "own.parquet", "-o", "strict.back", "--strict")
}

func TestTheKindsOfTableAndOfOutput(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.table("in/a.tfrecord.parquet", shard(0, 5))
	f.table("in/k/b.arrow", shard(5, 7))
	f.table("none.parquet", nil, "--spec", "n.json")
	f.write("stream", []byte(f.pipe(0, shard(7, 8), "tf2arrow", "-", "-o", "-").stdout))

	kit.Mentions(t, f.run(0, back, "in", "none.parquet", "stream", "-o", "all").stderr, "8 rows from 4 inputs")
	f.wantBytes("all", shard(0, 8))
	for name, want := range map[string][]byte{"in/a.tfrecord.parquet": shard(0, 5), "in/k/b.arrow": shard(5, 7), "stream": shard(7, 8)} {
		kit.Equal(t, []string{f.pipe(0, f.read(name), back, "-", "-o", "-").stdout}, []string{string(want)})
	}

	f.run(0, back, "in", "stream", "--spec", "in/k/b.arrow", "-o", "s@3.rec")
	f.wantBytes("s-00000-of-00003.rec", shard(0, 3))
	f.wantBytes("s-00001-of-00003.rec", shard(3, 6))
	f.wantBytes("s-00002-of-00003.rec", shard(6, 8))
	f.run(0, back, "stream", "-o", "few@2.gz")
	kit.Mentions(t, f.run(0, "tf2arrow", "few@2.gz", "-o", "few.arrow").stderr, "1 row from 2 inputs")

	f.run(0, back, "in", "-o", "out/")
	kit.Equal(t, f.names("out"), []string{"_SUCCESS", "a.tfrecord", "k__b.tfrecord"})
	f.wantBytes("out/k__b.tfrecord", shard(5, 7))
	f.write("out/notes.txt", []byte("mine"))
	kit.Mentions(t, f.run(0, back, "in", "-o", "out", "--overwrite").stderr, "1 other file")
}

func TestNoStaleRecordsStay(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.table("in/a.parquet", shard(0, 5))
	f.write("s/train-00000-of-00009.parquet", nil)
	f.run(0, back, "in", "-o", "s/train@3")
	kit.Mentions(t, f.run(2, back, "in", "-o", "s/train@1").stderr, "train-00000-of-00003", "--overwrite")
	kit.Mentions(t, f.run(1, back, "in", "-o", "s/train@1", "--overwrite", "--strict").stderr, "would be deleted")
	kit.Mentions(t, f.run(0, back, "in", "-o", "s/train@1", "--overwrite").stderr, "deleted s/train-00002-of-00003")
	kit.Equal(t, f.names("s"), []string{"train-00000-of-00001", "train-00000-of-00009.parquet"})

	for _, name := range []string{"original", "k=1/old.tfrecord.gz"} {
		f.write("out/"+name, kit.Gzip(shard(0, 1)))
		kit.Mentions(t, f.run(2, back, "in", "-o", "out/", "--overwrite").stderr, "records that this job would not replace")
		kit.Check(t, os.Remove(f.path("out/"+name)))
	}
}

func TestRefusalsOnTheWayBackChangeNothing(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.table("in/a.parquet", shard(0, 5))
	f.table("floats.parquet", kit.Framed(kit.Example(kit.Features{"n": kit.Floats(1)})))
	f.table("more.parquet", kit.Framed(kit.Example(kit.Features{"n": kit.Ints(1), "m": kit.Ints(2)})))
	stream := []byte(f.pipe(0, shard(0, 1), "tf2arrow", "-", "-o", "-").stdout)
	f.write("cut", stream[:len(stream)-8])
	f.write("two", slices.Concat(stream, stream))
	f.write("old/a.tfrecord", shard(0, 1))
	f.write("s-00001-of-00002", nil)
	before := f.contents(".")
	for _, test := range []struct {
		status int
		args   string
		want   string
	}{
		{2, "in", "no OUTPUT"},
		{2, "in -o o --compression zstd", "want none, gzip or zlib"},
		{2, "in -o o --format ranking_eie", "give --format ranking_elwc"},
		{2, "in -o o --spec missing.parquet", "missing.parquet: no such file"},
		{2, "in -o o@0", "from 1 to"},
		{2, "- -o o@2", "stdin is a pipe"},
		{2, "in -o s@2", "s-00001-of-00002 already exists"},
		{2, "in -o old/", "old/a.tfrecord already exists"},
		{2, "in -o in/a.parquet --overwrite", "is also an input"},
		{2, "floats.parquet -o in/ --overwrite", "holds tables"},
		{1, "old/a.tfrecord -o o", "old/a.tfrecord: it is neither Parquet nor Arrow IPC"},
		{1, "in cut -o o", "cut: the stream is cut short"},
		{1, "two -o o", "two: something follows the end"},
		{1, "in floats.parquet -o o@2", `floats.parquet: the column "n" has another type than in in/a.parquet`},
		{2, "in -o o --exclude other", `there is no column "other"`},
		{1, "more.parquet --spec n.json -o o", `the column "m" is not in the spec`},
	} {
		kit.Mentions(t, f.pipe(test.status, stream, back, strings.Fields(test.args)...).stderr, test.want)
		if !maps.Equal(f.contents("."), before) {
			t.Fatalf("%s has changed the folder: %q", test.args, f.names("."))
		}
	}
	f.run(0, back, "more.parquet", "--spec", "n.json", "--columns", "n", "-o", "picked")
	f.wantBytes("picked", kit.Framed(kit.Example(kit.Features{"n": kit.Ints(1)})))
	kit.Mentions(t, f.run(0, back, "floats.parquet", "--spec", "more.parquet", "-o", "lacking").stderr, `lacks 1 of the spec's columns, such as "m"`)
}

func TestCompressedRecordsAreOneStreamWhateverTheWorkers(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	records := shard(0, 300_000)
	f.table("in.parquet", records, "--row-group-size", "500KB")
	for compression, open := range map[string]func(io.Reader) (io.Reader, error){
		"zlib": func(r io.Reader) (io.Reader, error) { return zlib.NewReader(r) },
		"gzip": func(r io.Reader) (io.Reader, error) {
			member, err := gzip.NewReader(r)
			if err == nil {
				member.Multistream(false)
			}
			return member, err
		},
	} {
		f.run(0, back, "in.parquet", "--compression", compression, "--workers", "8", "-o", compression)
		f.write("plain", kit.Must(io.ReadAll(kit.Must(open(bytes.NewReader(f.read(compression))))(t)))(t))
		f.wantBytes("plain", records)
		f.run(0, back, "in.parquet", "--compression", compression, "--workers", "1", "--memory", "1", "-o", "again", "--overwrite")
		f.wantBytes("again", f.read(compression))
	}
}

func TestADamagedPageIsFoundByItsChecksum(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.write("in", noisyShard(0, 100))
	f.run(0, "tf2parquet", append(slices.Repeat([]string{"in"}, 30), "--compression", "none", "-o", "in.parquet")...)
	file := kit.Must(os.OpenFile(f.path("in.parquet"), os.O_RDWR, 0))(t)
	defer func() { kit.Check(t, file.Close()) }()
	flip := func(at int64) {
		b := make([]byte, 1)
		kit.Must(file.ReadAt(b, at))(t)
		b[0] ^= 1
		kit.Must(file.WriteAt(b, at))(t)
	}
	size := kit.Must(file.Stat())(t).Size()
	if size < 300e6 {
		t.Fatalf("%d bytes are too few for several row groups", size)
	}
	for _, at := range []int64{size / 5, size / 2, size * 4 / 5} {
		flip(at)
		kit.Mentions(t, f.run(1, back, "in.parquet", "-o", os.DevNull).stderr, "in.parquet: column ", "does not match its checksum")
		flip(at)
	}
}

func TestNoCutOrFlippedByteOfATablePanicsOrTakesMuchMemory(t *testing.T) {
	f := newFolder(t) // and not in parallel, since it measures the whole process's allocations
	records := kit.Framed(kit.Example(kit.Features{"n": kit.Ints(1, 2), "s": kit.Strings("a")}), kit.Example(kit.Features{"n": kit.Ints(3)}))
	f.table("in.parquet", records)
	f.table("in.arrow", records, "--compression", "zstd")
	f.write("stream", []byte(f.pipe(0, records, "tf2arrow", "-", "-o", "-").stdout))
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	for _, name := range []string{"in.parquet", "in.arrow", "stream"} {
		intact := f.read(name)
		for at := range intact {
			damaged := slices.Clone(intact)
			damaged[at] ^= []byte{0x7f, 0x80, 0xff, 0x01, 0x40}[at%5]
			for _, bad := range [][]byte{damaged, intact[:at]} {
				f.write("bad", bad)
				metrics.Read(allocated)
				before := allocated[0].Value.Uint64()
				// This is the command's own job, without the time that it takes to start. A panic ends the tests.
				_, err := dataset.Reverse(t.Context(), dataset.ReverseJob{Inputs: []string{f.path("bad")}, Output: os.DevNull, ReadParquet: pqread.Open})
				metrics.Read(allocated)
				taken := allocated[0].Value.Uint64() - before
				if taken > 100<<20 || err == nil && len(bad) == at || err != nil && !strings.Contains(err.Error(), "bad: ") {
					t.Fatalf("%s, byte %d of %d: it took %d bytes: %.300v", name, at, len(bad), taken, err)
				}
			}
		}
	}
}
