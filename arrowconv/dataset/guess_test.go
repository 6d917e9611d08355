package dataset_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tfarrow/tfarrow/arrowconv"
	"github.com/tfarrow/tfarrow/arrowconv/dataset"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
	"github.com/tfarrow/tfarrow/schema"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

// opens counts how often a job opens each file.
type opens struct {
	mu     sync.Mutex
	byPath map[string]int
}

func countOpens(j *dataset.Job) *opens {
	o := &opens{byPath: make(map[string]int)}
	j.Store = beforeReading(func(path string) error {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.byPath[path]++
		return nil
	})
	return o
}

// usual is a record like the first ones, with some features changed or, if they are nil, left out.
func usual(changes kit.Features) kit.Features {
	features := kit.Features{
		"n":      kit.Ints(1),
		"pair":   kit.Floats(1, 2),
		"text":   kit.Strings(strings.Repeat("word ", 200)),
		"tensor": kit.Strings(kit.Tensor(9, []int64{1}, kit.Varint(10, 5))),
	}
	maps.Copy(features, changes)
	maps.DeleteFunc(features, func(_ string, value []byte) bool { return value == nil })
	return features
}

// firstRecords is more than a guess is made from.
var firstRecords = kit.Framed(slices.Repeat([][]byte{kit.Example(usual(nil))}, 2200)...)

// A transcript is all that a user sees of a job.
type transcript struct {
	output, rejects, err string
	messages             []string
}

func (f folder) transcribe(convert converter, j dataset.Job) (seen transcript) {
	j.RejectsFile = "rejects"
	j.OnSkip = func(bad *arrowconv.RecordError) { seen.messages = append(seen.messages, bad.Error()) }
	o, err := f.tryWith(convert, j)
	seen.messages = append(seen.messages, o.warnings...)
	if err != nil {
		seen.err = err.Error()
		if _, statErr := os.Stat(j.Output); !errors.Is(statErr, os.ErrNotExist) {
			f.Errorf("a job that failed left %s", j.Output)
		}
		return seen
	}
	seen.messages = append(seen.messages, fmt.Sprint(o.Rows, " rows, ", o.Skipped, " skipped"))
	if strings.HasSuffix(j.Output, "/") {
		seen.output = fmt.Sprint(f.contents(j.Output), o.Inputs)
	} else {
		seen.output = string(f.read(j.Output))
	}
	seen.rejects = string(f.read(j.RejectsFile))
	kit.Check(f, errors.Join(os.RemoveAll(j.Output), os.Remove(j.RejectsFile)))
	return seen
}

// checkGuess converts the files first and last in both ways, and returns how often the guess opened the last.
func (f folder) checkGuess(j dataset.Job) int {
	f.Helper()
	j.Inputs = []string{"first", "last"}
	want := f.transcribe(dataset.ConvertWithoutAGuess, j)
	opened := countOpens(&j)
	got := f.transcribe(dataset.Convert, j)
	kit.Equal(f, append(got.messages, got.err), append(want.messages, want.err))
	if got.output != want.output || got.rejects != want.rejects {
		f.Errorf("the files differ for %+v", j)
	}
	return opened.byPath["last"]
}

func TestAGuessGivesWhatTwoPassesGive(t *testing.T) {
	late := func(changes kit.Features) []byte { return kit.Framed(kit.Example(usual(changes))) }
	damaged := late(nil)
	damaged[40] ^= 1
	for name, c := range map[string]struct {
		last    []byte
		isRight bool
	}{
		"alike":          {late(kit.Features{"n": kit.Ints(-7)}), true},
		"an empty shard": {nil, true},
		"a new key":      {late(kit.Features{"new": kit.Ints(1)}), false},
		"a kindless key": {kit.Framed(kit.Example(kit.Features{"n": kit.Ints(1), "none": nil})), false},
		"a missing key":  {late(kit.Features{"n": nil}), false},
		"a longer list":  {late(kit.Features{"pair": kit.Floats(1, 2, 3)}), false},
		"an empty list":  {late(kit.Features{"pair": kit.Floats()}), false},
		"another dtype":  {late(kit.Features{"n": kit.Floats(1)}), false},
		"no text":        {late(kit.Features{"text": kit.Strings("\xff")}), false},
		"feature lists":  {kit.Framed(kit.Sequence(usual(nil), kit.Lists{"steps": {kit.Ints(1)}})), false},
		"no protobuf":    {kit.Framed([]byte("\xff\xff")), false},
		"damage":         {slices.Concat(damaged, late(nil)), false},
		"no TFRecord":    {[]byte("<html>not a shard</html>"), false},
		"a cut":          {late(nil)[:99], false},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFolder(t)
			f.write("first", firstRecords)
			f.write("last", c.last)
			for variant, j := range map[string]dataset.Job{
				"parquet": {Output: "out.parquet"},
				"ipc":     {Output: "out.arrow", SourceColumns: true},
				"skips":   {Output: "out.parquet", MaxBadRecords: 5},
				"picked":  {Output: "out.parquet", Columns: []string{"text", "pair"}},
				"shards":  {Output: "out/", Workers: 2},
				"parts":   {Output: "out/", FileSize: 1 << 20, MaxBadRecords: 5},
				"strict":  {Output: "out/", Resume: true, Strict: true, MaxBadRecords: 5},
				"typed":   {Output: "out.parquet", FindTensors: true, MaxBadRecords: 5},
			} {
				if opened := f.checkGuess(j); opened > 2 || c.isRight && opened != 1 {
					t.Errorf("%s: the last input was read %d times", variant, opened)
				}
			}
		})
	}
}

func TestAGuessForManyShardsFailsAtTheFirstFault(t *testing.T) {
	f := newFolder(t)
	f.write("d/day=0/a", firstRecords)
	for day := 1; day < 9; day++ {
		f.write(fmt.Sprintf("d/day=%d/a", day), kit.Framed(kit.Example(usual(nil)), []byte("\xff")))
	}
	for _, allowed := range []int64{0, 5, 8} {
		j := dataset.Job{Inputs: []string{"d"}, Output: "out/", Workers: 4, MaxBadRecords: allowed}
		want := f.transcribe(dataset.ConvertWithoutAGuess, j)
		got := f.transcribe(dataset.Convert, j)
		kit.Equal(t, append(got.messages, got.err), append(want.messages, want.err))
		if got.output != want.output {
			t.Errorf("with %d bad records allowed, the files differ", allowed)
		}
	}
}

func TestABrokenJobOnAGuessIsResumedToTheSameFiles(t *testing.T) {
	for name, last := range map[string]kit.Features{"right": nil, "wrong": {"new": kit.Ints(1)}} {
		f := newFolder(t)
		f.write("d/a", firstRecords)
		f.write("d/b", kit.Framed(kit.Example(usual(last))))
		j := dataset.Job{Inputs: []string{"d"}, Output: "out/", Workers: 1, Resume: true}
		broken := j
		broken.Store = beforeReading(func(path string) error {
			if path == "d/b" {
				return errors.New("the network is down")
			}
			return nil
		})
		f.fails(broken, false, "the network is down")
		kit.Equal(t, slices.Collect(maps.Keys(f.contents("out"))), []string{"a.parquet"})

		resumed := f.convert(j)
		j.Output = "unbroken/"
		f.convert(j)
		if !maps.Equal(f.contents("out"), f.contents("unbroken")) || (len(resumed.kept()) == 1) != (last == nil) {
			t.Errorf("%s: the files differ, or the job has kept %v", name, resumed.kept())
		}
	}
}

// A killed job takes nothing back, and --append keeps what it finds. So no file may appear that drops a value.
func TestNoFileOfAGuessLacksAValueOfItsRecords(t *testing.T) {
	records := func(count int, more kit.Features) []byte {
		var all [][]byte
		for i := range count {
			text := strings.Repeat("x", 500+i%500) // varied, or a dictionary would fit all into one part
			features := kit.Features{"words": kit.Strings(text, text+"y")}
			maps.Copy(features, more)
			all = append(all, kit.Example(features))
		}
		return kit.Framed(all...)
	}
	for name, j := range map[string]dataset.Job{
		"shards": {},
		"parts":  {FileSize: 100_000, Compression: "none", Explode: []string{"words"}, BatchSize: 300},
	} {
		f := newFolder(t)
		f.write("d/a", records(3000, nil))
		f.write("d/b", slices.Concat(records(1, kit.Features{"late": kit.Ints(77)}), records(400, nil)))
		f.write("d/c", records(1, nil))
		j.Inputs, j.Output, j.Workers = []string{"d"}, "out/", 1
		killed := j
		killed.Store = undeletable{beforeReading(func(path string) error {
			if path == "d/c" {
				return errors.New("killed")
			}
			return nil
		})}
		f.fails(killed, false, "killed")
		j.Append = true
		f.convert(j)
		if !slices.ContainsFunc(f.allRows("out"), func(row string) bool { return strings.Contains(row, "77") }) {
			t.Errorf("%s: no file has the late value", name)
		}
	}
}

type undeletable struct{ storage.Store }

func (undeletable) Remove(context.Context, string) error { return nil }

func TestAnInterruptedJobTakesARefutedGuessBack(t *testing.T) {
	f := newFolder(t)
	f.write("d/a", firstRecords)
	f.write("d/b", kit.Framed(kit.Example(usual(kit.Features{"new": kit.Ints(1)}))))
	f.write("d/c", firstRecords)
	ctx, interrupt := context.WithCancel(t.Context())
	j := dataset.Job{Inputs: []string{"d"}, Output: "out/", Workers: 1}
	j.Store = beforeReading(func(path string) error {
		if path == "d/c" {
			f.awaitPresence("out/a.parquet", true)
			interrupt()
		}
		return nil
	})
	if _, err := dataset.Convert(ctx, j); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	f.awaitPresence("out/a.parquet", false)
}

// awaitPresence waits for a file to appear or to go, which a job has done in the background.
func (f folder) awaitPresence(path string, want bool) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if _, err := os.Stat(path); (err == nil) == want {
			return
		}
	}
	f.Errorf("%s is there: %t, want %t", path, !want, want)
}

func TestTheFirstContradictionIsReportedWhateverTheWorkers(t *testing.T) {
	f := newFolder(t)
	f.write("d/a", slices.Repeat(firstRecords, 8))
	f.write("d/b", slices.Concat(
		kit.Framed(kit.Example(usual(kit.Features{"text": kit.Ints(1)}))), firstRecords,
		kit.Framed(kit.Example(usual(kit.Features{"n": kit.Floats(1)}))), firstRecords))
	f.fails(dataset.Job{Inputs: []string{"d"}, Output: "out/", Workers: 4}, false, `d/b: record 0`, `"text"`)
}

func TestNoEarlierOutputIsReplacedOnAGuess(t *testing.T) {
	f := newFolder(t)
	f.write("d/a", firstRecords)
	j := dataset.Job{Inputs: []string{"d"}, Output: "out/", Overwrite: true}
	f.convert(j)
	want := f.contents("out")
	f.write("d/b", kit.Framed(kit.Example(usual(kit.Features{"n": kit.Floats(1)}))))
	j.Compression = "zstd"
	f.fails(j, false, "d/b", `"n"`)
	if !maps.Equal(f.contents("out"), want) {
		t.Error("the directory has changed")
	}
}

// A spec of nothing but lists decodes any record, so only the survey can show that it is wrong.
func TestAGuessThatEveryRecordFitsIsStillChecked(t *testing.T) {
	f := newFolder(t)
	word := strings.Repeat("x", 1000)
	short := kit.Example(kit.Features{"words": kit.Strings(word)})
	long := kit.Example(kit.Features{"words": kit.Strings(word, word)})
	f.write("first", kit.Framed(slices.Repeat([][]byte{short, long}, 2000)...))
	other := kit.Features{"other": kit.Ints(1)}
	for _, last := range [][]byte{
		kit.Example(nil),
		kit.Example(other),
		kit.Sequence(nil, kit.Lists{"steps": {kit.Ints(1)}}),
		kit.ELWC(nil, other, other),
		kit.EIE(other, other),
		kit.Varint(7, 1),
	} {
		f.write("last", kit.Framed(last))
		f.checkGuess(dataset.Job{Output: "out.parquet"})
		f.checkGuess(dataset.Job{Output: "out.parquet", MaxBadRecords: 1})
		f.checkGuess(dataset.Job{Output: "out.parquet", RecordFormat: schema.Example})
		f.checkGuess(dataset.Job{Output: "out.parquet", Explode: []string{"words"}})
	}
}

func TestNoGuessIsMadeFromManyRareKeys(t *testing.T) {
	f := newFolder(t)
	var all []kit.Features
	for i := range 60_000 {
		all = append(all, kit.Features{fmt.Sprint("key", i): kit.Ints(1)})
	}
	f.write("in", records(all...))
	j := dataset.Job{Inputs: []string{"in"}, Output: "out.parquet"}
	j.OnProgress = func(progress dataset.Progress) {
		if !progress.Inferring {
			t.Error("records are decoded into tens of thousands of columns")
		}
	}
	f.fails(j, false, "limit of 50000")
}

func TestAResumedJobReadsNoKeptInput(t *testing.T) {
	for _, format := range formats {
		f := newFolder(t)
		f.write("d/kept", kit.Framed(kit.Example(usual(kit.Features{"only here": kit.Ints(1, 2), "never": kit.Ints()}))))
		f.write("d/redone", kit.Framed(kit.Example(usual(kit.Features{"pair": kit.Floats(1)}))))
		f.write("d/skips", kit.Framed(kit.Example(usual(nil)), []byte("\xff")))
		j := dataset.Job{Inputs: []string{"d"}, Output: "out/", Format: format, Resume: true, MaxBadRecords: 1}
		unbroken := f.convert(j)
		want := f.contents("out")
		kit.Check(t, os.Remove("out/redone"+format.Extension()))

		opened := countOpens(&j)
		resumed := f.convert(j)
		kit.Equal(t, resumed.kept(), []string{"d/kept", "d/skips"})
		kit.Equal(t, resumed.warnings, unbroken.warnings)
		if !maps.Equal(f.contents("out"), want) || opened.byPath["d/kept"] > 0 || resumed.Skipped != 1 {
			t.Errorf("%s: the files differ, or %s after opening %v", format, resumed.Report, opened.byPath)
		}
	}
}

func TestAStoredSurveyServesOnlyItsOwnInputAndColumns(t *testing.T) {
	f := newFolder(t)
	f.write("d/a", kit.Framed(kit.Example(usual(nil))))
	f.write("d/b", kit.Framed(kit.Example(usual(nil))))
	j := dataset.Job{Inputs: []string{"d"}, Output: "out/", Resume: true}
	resumesLikeAFreshJob := func() {
		t.Helper()
		f.convert(j)
		fresh := j
		fresh.Output = t.TempDir()
		f.convert(fresh)
		if !maps.Equal(f.contents("out"), f.contents(fresh.Output)) {
			t.Error("the files differ")
		}
	}
	j.Columns = []string{"n"}
	resumesLikeAFreshJob()
	j.Columns = nil
	resumesLikeAFreshJob()
	f.write("d/a", kit.Framed(kit.Example(usual(kit.Features{"new": kit.Ints(1)}))))
	resumesLikeAFreshJob()

	// A stored survey names the place of a contradiction as a fresh one does.
	f.write("d/c", kit.Framed(kit.Example(usual(kit.Features{"new": kit.Floats(1)}))))
	f.fails(j, false, "d/a", "d/c", `"new"`)
}
