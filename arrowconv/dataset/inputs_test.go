package dataset_test

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tfarrow/tfarrow/arrowconv"
	"github.com/tfarrow/tfarrow/arrowconv/dataset"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

func TestGlobsMeanWhatTheyMeanInAShell(t *testing.T) {
	f := newFolder(t)
	f.writeShards("d/a/p0", "d/a/p1", "d/a/p]", "d/a/.p2", "d/b/p1", "d/.c/p1", "d/file", "d/s*r/q")
	for glob, want := range map[string]string{
		"d/*/p[!0]":        "d/a/p1 d/a/p] d/b/p1",
		"d/*/p[^0]":        "d/a/p1 d/a/p] d/b/p1",
		"d/a/p[]0]":        "d/a/p0 d/a/p]",
		"d/a/p[[:digit:]]": "d/a/p0 d/a/p1",
		"d/a/*":            "d/a/p0 d/a/p1 d/a/p]",
		"d/a/.*":           "d/a/.p2",
		"d/*/p1":           "d/a/p1 d/b/p1",
		"d/.*/p1":          "d/.c/p1",
		"./?/[b-f]*":       "d/b/p1 d/file",
		"d/[b-f]*/":        "d/b/p1",
		`d/s\*r/?`:         "d/s*r/q",
	} {
		kit.Equal(t, f.convert(job(os.DevNull, glob)).inputs(), strings.Fields(want))
	}
	for _, glob := range []string{"d/a/?p2", "d/[.]c/p1", "missing/*"} {
		f.fails(job(os.DevNull, glob), false, glob, "no input files found")
	}
}

func TestNoShardDropsOutOfAListingUnnoticed(t *testing.T) {
	f := newFolder(t)
	f.writeShards("d/a/part", "d/b/part")
	for _, input := range []string{"d", "d/*/p*"} {
		j := job(os.DevNull, input)
		j.Store = beforeReading(func(path string) error {
			if path == "d/b" {
				return &fs.PathError{Op: "open", Path: path, Err: fs.ErrPermission}
			}
			return nil
		})
		f.fails(j, false, "d/b", "permission denied")
	}
	f.link("d/c", "unmounted")
	f.fails(job(os.DevNull, "d"), false, "d/c", "leads to nothing")
	f.fails(job(os.DevNull, "d/*"), false, "d/c", "leads to nothing")
	f.warns(job(os.DevNull, "d/*/part"), "d/c is a link that leads to nothing")
	f.link("d/a/up", "..")
	f.fails(job(os.DevNull, "d"), false, "d/a/up", "leads back")
}

func TestAGlobPassesOverTheOutputDirectoryButNotOverInputsInIt(t *testing.T) {
	f := newFolder(t)
	f.writeShards("a/x.tfrecord", "b/y.tfrecord")
	both := []string{"a/x.tfrecord", "b/y.tfrecord"}
	j := job("out/", "*")
	j.Overwrite = true
	f.convert(j)
	kit.Equal(t, f.convert(j).inputs(), both)
	kit.Equal(t, f.convert(job("a/", "*/*.tfrecord")).inputs(), both)
}

func TestAPathThroughALinkAndBackUp(t *testing.T) {
	f := newFolder(t)
	f.writeShards("d/x", "far/d/x", "far/away/x")
	f.link("link", "far/away")
	f.convert(job("o.parquet", "link/../d", "far/../d"))
	kit.Equal(t, f.rows("o.parquet"), []string{"1", "0"})
}

func TestADamagedShardIsNoCompanion(t *testing.T) {
	for _, name := range []string{"license_plates.tfrecord", "readme-00000-of-00001"} {
		f := newFolder(t)
		f.write("d/"+name, shard(0, 9)[1:])
		f.fails(job(os.DevNull, "d"), false, name, "record 0")
	}
	f := newFolder(t)
	f.writeShards("d/a")
	f.write("d/licenses", shard(0, 9)[1:])
	f.warns(job(os.DevNull, "d"), "d/licenses is left out for its name, though it is not text")
}

func TestARedirectedFileThatChangesIsAnError(t *testing.T) {
	f := newFolder(t)
	f.writeShards("first")
	f.write("in", shard(0, 10))
	defer func(stdin *os.File) { os.Stdin = stdin }(os.Stdin)
	os.Stdin = kit.Must(os.Open("in"))(t)
	j := job("o.parquet", "first", "-")
	j.Store = beforeReading(func(string) error { return os.Truncate("in", int64(len(shard(0, 4)))) })
	f.fails(j, false, "stdin", "changed")
	kit.Check(t, os.Stdin.Close())
}

func TestCompanionsAreLeftOutUnlessTheyHoldRecords(t *testing.T) {
	f := newFolder(t)
	for _, name := range []string{"LICENSE", "Readme.rst", "a.yaml", "a.yml", "a.py", "a.npy", "a.log", "a.JSON"} {
		f.write("d/"+name, []byte("something of another kind\n"))
	}
	f.write("d/empty.txt", nil)
	f.writeShards("d/README-shard", "d/train.log", "d/train.spec")
	f.write("d/packed.txt", kit.Gzip(shard(0, 1)))
	kit.Equal(t, f.convert(job(os.DevNull, "d")).inputs(), []string{"d/README-shard", "d/packed.txt", "d/train.log"})

	j := job(os.DevNull, "d")
	j.Store = beforeReading(func(path string) error {
		if path == "d/train.log" {
			return fs.ErrPermission
		}
		return nil
	})
	f.warns(j, "d/train.log is left out")
}

func TestOneFileUnderTwoNames(t *testing.T) {
	f := newFolder(t)
	f.writeShards("d/2024/a")
	f.link("d/latest", "2024")
	kit.Check(t, os.Link("d/2024/a", "hard"))
	f.warns(job(os.DevNull, "d"), "d/latest/a is the same file as d/2024/a")
	f.warns(job(os.DevNull, "hard", "d/2024"), "d/2024/a is the same file as hard")
	f.warns(job(os.DevNull, "hard", "./hard"), "./hard is the same file as hard")

	warnings := f.convert(job(os.DevNull, slices.Repeat([]string{"hard"}, 100)...)).warnings
	kit.Equal(t, warnings[9:], []string{"hard is given more than once, and is read each time", "89 more inputs are repeats"})

	f.link("device", os.DevNull)
	f.refuses(job("o.parquet", "device", os.DevNull), "the same pipe as device")
}

func TestGapsInASetOfShards(t *testing.T) {
	f := newFolder(t)
	f.writeShards("d/a-00000-of-00004.gz", "d/a-00001-of-00004.gz", "d/a-00003-of-00004.gz", "d/b-00000-of-00001",
		"from1/a_1-of-3", "from1/a_3-of-3", "from1/b-1-of-2", "from1/b-2-of-2", "lone/a-00007-of-999999999")
	f.warns(job(os.DevNull, "d"), "d/a-00002-of-00004.gz is not among the inputs, which have 3 of the 4 shards")
	f.warns(job(os.DevNull, "d/a-00001-of-00004.gz", "d/a-00003-of-00004.gz"), "d/a-00000-of-00004.gz is not")
	f.warns(job(os.DevNull, "from1"), "from1/a_2-of-3 is not")
	f.warns(job(os.DevNull, "lone/*"), "lone/a-00000-of-999999999 is not")
	f.warns(job(os.DevNull, "d/a-00001-of-00004.gz"))
	f.fails(job(os.DevNull, "d/a@4.gz"), false, "a shard is missing", "d/a-00002-of-00004.gz")
}

func TestAnInputThatChangesIsAnError(t *testing.T) {
	for _, output := range []string{"o.parquet", "out/"} {
		for _, size := range []int{0, len(shard(0, 4)), len(shard(0, 20))} {
			f := newFolder(t)
			f.write("in", shard(0, 10))
			j := job(output, "in")
			j.MaxBadRecords = 100
			j.Store = beforeReading(func(path string) error {
				if path == "in" {
					return os.Truncate(path, int64(size))
				}
				return nil
			})
			f.fails(j, false, "in", "changed")
			if files := f.contents("."); len(files) != 1 {
				t.Errorf("%d files are left beside the input", len(files)-1)
			}
		}
	}
}

func TestOpenTakesTheInputsOfAJob(t *testing.T) {
	f := newFolder(t)
	f.write("d/a-00000-of-00003", shard(0, 2))
	f.write("d/a-00001-of-00003", append(kit.Framed([]byte{0x0a, 0x7f}), shard(2, 4)...))
	f.write("d/README", []byte("two of three"))
	var warnings arrowconv.Warnings
	var skips []string
	skip := func(bad *arrowconv.RecordError) error {
		skips = append(skips, fmt.Sprint(bad.Source, " ", bad.Record))
		return nil
	}
	r := kit.Must(dataset.Open(t.Context(), []string{"d"}, nil, arrowconv.WithColumns("n"),
		arrowconv.WithWarnings(&warnings), arrowconv.WithBadRecords(skip), arrowconv.WithAllocator(kit.Allocator(t))))(t)
	kit.Equal(t, kit.Must(kit.Drain(t, r))(t), numbers(0, 4))
	kit.Equal(t, skips, []string{"d/a-00001-of-00003 0"})
	kit.Mentions(t, warnings.List(), "a-00002-of-00003")
}

func TestASavedDatasetIsNamed(t *testing.T) {
	f := newFolder(t)
	f.writeShards("saved/123/00000000.shard/00000000.snapshot")
	f.write("saved/snapshot.metadata", []byte{8, 1})
	f.refuses(job("out.parquet", "saved"), "saved is a folder from tf.data.Dataset.save")
}
