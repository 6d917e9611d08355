package cmd_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	kit "github.com/tfarrow/tfarrow/testdata/testkit"
	"github.com/tfarrow/tfarrow/testdata/testkit/readback"
)

func TestOutputNames(t *testing.T) {
	eachTool(t, func(f folder, tool, extension string) {
		f.write("in/train/day=1/x/part.gz", kit.Gzip(shard(0, 2)))
		f.write("in/eval/part", kit.Framed(kit.Example(kit.Features{"rare": kit.Floats(1)})))
		f.write("in/_explicit", nil)
		for range 2 { // the output directory is no input
			f.run(0, tool, "in", "in/_explicit", "-o", "in/out/", "--overwrite")
			want := []string{".huggingface.yaml", "_SUCCESS", "day=1/train__x__part.gz" + extension, "eval__part" + extension, "part_explicit" + extension}
			kit.Equal(f, f.names("in/out"), want)
			for _, name := range want[2:] {
				schema, _ := readback.Table(f, f.read("in/out/"+name))
				kit.Equal(f, columnTypes(schema), []string{"n int64", "rare float32", "text utf8"})
			}
		}
	})
}

func TestResumeRedoesOnlyWhatChanged(t *testing.T) {
	eachTool(t, func(f folder, tool, extension string) {
		for i := range 4 {
			f.write(fmt.Sprint("in/", i), shard(i, i+1))
		}
		resume := func(kept string, more ...string) {
			f.Helper()
			r := f.run(0, tool, append(more, "in", "-o", "out/", "--resume")...)
			if _, got, _ := strings.Cut(strings.TrimSpace(r.stderr), " s, "); got != kept {
				f.Errorf("%v: want %q: %s", more, kept, r.stderr)
			}
			f.run(0, tool, append(more, "in", "-o", "fresh/", "--overwrite")...)
			if !maps.Equal(f.contents("out"), f.contents("fresh")) {
				f.Errorf("%v: a resumed run differs from a fresh one", more)
			}
		}
		resume("")
		resume("4 outputs kept", "--workers", "5", "--memory", "1GB", "--max-bad-records", "1")
		kit.Check(f, os.Remove(f.path("out/0"+extension)))
		kit.Check(f, os.Chtimes(f.path("in/1"), time.Time{}, time.Unix(1, 0)))
		f.write("out/.tfarrow-0123abcd-ABCDEFGH23.tmp", []byte("partial"))
		resume("2 outputs kept")
		resume("", "--compression", "zstd")
		resume("", "--compression", "zstd", "--source-columns")
		resume("", "--compression", "zstd", "--source-columns", "--bytes", "text")
	})
}

func TestEarlierOutputsNeverMixIn(t *testing.T) {
	eachTool(t, func(f folder, tool, extension string) {
		f.write("in/k=1/a", shard(0, 1))
		f.write("in/b", shard(1, 2))
		f.run(0, tool, "in", "-o", "out/")
		kit.Mentions(f, f.run(2, tool, "in", "-o", "out").stderr, "--resume", "--overwrite")
		kit.Mentions(f, f.run(2, tool, "in/b", "-o", "out", "--resume").stderr, "a"+extension, "not in this job")

		f.write("out/notes.txt", []byte("mine"))
		for _, foreign := range [][]byte{[]byte("PAR1 mine PAR1"), f.read("out/b" + extension), []byte(f.run(0, tool, "in", "-o", "-").stdout)} {
			f.write("out/mine"+extension, foreign)
			before := f.contents("out")
			kit.Mentions(f, f.run(2, tool, "in/b", "-o", "out", "--overwrite").stderr, "mine"+extension, "no conversion to this directory wrote it")
			if !maps.Equal(before, f.contents("out")) {
				f.Error("a refused run changed the directory")
			}
		}
		kit.Check(f, os.Remove(f.path("out/mine"+extension)))
		kit.Mentions(f, f.run(0, tool, "in/b", "-o", "out", "--overwrite").stderr, "warning", "notes.txt")
		kit.Equal(f, f.names("out"), []string{"_SUCCESS", "b" + extension, "notes.txt"})

		old := f.read("out/b" + extension)
		f.write("in/b", shard(1, 2)[:20])
		f.run(1, tool, "in/b", "-o", "out", "--overwrite", "--spec", "n.json")
		if !maps.Equal(f.contents("out"), map[string]string{"b" + extension: string(old), "notes.txt": "mine"}) {
			f.Errorf("a failed run must leave the old output and no _SUCCESS: %v", f.names("out"))
		}
	})
}

func TestKillAndResumeEqualsAnUnbrokenRun(t *testing.T) {
	eachTool(t, func(f folder, tool, _ string) {
		const shards = 30
		for i := range shards {
			data := kit.Framed(kit.Numbered(i*2000, 2000, 100)...)
			if i%7 == 0 {
				data[1000]++
				data = kit.Gzip(append(data, kit.Framed([]byte{0x0a, byte(i + 1)})...))
			}
			f.write(fmt.Sprintf("in/k=%d/%d", i%3, i), data)
		}
		args := func(dir string) []string {
			kit.Check(f, os.MkdirAll(f.path(dir), 0o700))
			return []string{"in", "--resume", "--max-bad-records", "99", "-o", dir + "/out/", "--rejects", dir + "/rejects", "--report", dir + "/report"}
		}
		f.run(0, tool, args("whole")...)
		// Only the report may show which files were kept.
		contents := func(dir string) map[string]string {
			files := f.contents(dir)
			if report, exists := files["report"]; exists {
				files["report"] = strings.ReplaceAll(report, `"kept": true`, `"kept": false`)
			}
			return files
		}
		want := contents("whole")
		rng := rand.New(rand.NewPCG(1, 1))
		killsInMidRun := 0
		for round := range 20 {
			dir := fmt.Sprint("round", round)
			for range 3 {
				killOnceWritten(f, f.command(tool, args(dir)...), fmt.Sprintf("%s/out/k=%d", dir, rng.IntN(3)), rng.IntN(10))
				got := contents(dir)
				maps.DeleteFunc(got, func(name, _ string) bool { return strings.HasSuffix(name, ".tmp") })
				for name, data := range got {
					if data != want[name] || name == "out/_SUCCESS" && len(got) != len(want) {
						f.Fatalf("after a kill, %s is partial or early", name)
					}
				}
				if len(got) > 0 && len(got) < shards {
					killsInMidRun++
				}
			}
			f.run(0, tool, args(dir)...)
			if !maps.Equal(contents(dir), want) {
				f.Fatalf("the resumed run differs: %v", f.names(dir))
			}
			kit.Check(f, os.RemoveAll(f.path(dir)))
		}
		if killsInMidRun == 0 {
			f.Error("no kill landed between the first output and the last")
		}
	})
}

// killOnceWritten starts a command, and kills it when a folder has more than that many files, finished or not.
func killOnceWritten(f folder, cmd *exec.Cmd, dir string, files int) {
	kit.Check(f, cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for len(ended) == 0 {
		if entries, _ := os.ReadDir(f.path(dir)); len(entries) > files {
			_ = cmd.Process.Kill() // it may just have ended
			break
		}
		time.Sleep(100 * time.Microsecond)
	}
	<-ended
}
