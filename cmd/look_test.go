package cmd_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	kit "github.com/tfarrow/tfarrow/testdata/testkit"
	"github.com/tfarrow/tfarrow/testdata/testkit/readback"
)

func lines(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") }

func TestInspect(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.write("in", kit.Gzip(kit.Framed(
		kit.Sequence(kit.Features{"id": kit.Ints(1, 2, 3, 4), "evil\x1b[2J\u009b": kit.Strings("\x1b]0;title\a"), "none": nil}, kit.Lists{"words": {kit.Strings("héllo")}}),
		kit.Sequence(kit.Features{"id": kit.Floats(0.5)}, nil))))
	kit.Equal(t, strings.Split(f.run(0, "tf2arrow", "--inspect", "in").stdout, "\n"), strings.Split(`format:       sequence_example
compression:  gzip
records:      2

FEATURE            TYPE               PRESENT  VALUES  SAMPLE
evil\x1b[2J\u009b  bytes              50.0%    1       "\x1b]0;titl"...
id                 int64 and float32  100%     1 to 4  1, 2, 3, ...
none               (no values)        0%       0       

FEATURE LIST  TYPE  PRESENT  STEPS  PER STEP  SAMPLE
words         utf8  50.0%    1      1         "héllo"
`, "\n"))
	r := f.run(0, "tf2arrow", "--print-spec", "in", "--limit", "1")
	kit.Mentions(t, r.stdout, "\n"+`    {"name": "evil\u001b[2J\u009b", "kind": "fixed_len", "dtype": "bytes"},`+"\n")
	kit.Mentions(t, r.stderr, `"none" never has a value`)
	kit.Mentions(t, f.run(1, "tf2arrow", "--inspect", "a\x1b[2J").stderr, `a\x1b[2J`)
}

func TestInspectCountsStepsAndItemsAndNamesFiles(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	one := kit.Ints(1)
	context := func(rows int64) kit.Features {
		return kit.Features{
			"jpeg":   kit.Strings("\xff\xd8\xff\xe0" + strings.Repeat("x", 2000)),
			"png":    kit.Strings("\x89PNG\r\n\x1a\n", "\x89PNG\r\n\x1a\n\x00"),
			"tensor": kit.Strings(kit.Tensor(1, []int64{rows, 2}, kit.Field(4, make([]byte, 8*rows)))),
			"word":   kit.Strings("GIF89a is a format"),
		}
	}
	f.write("lists", kit.Framed(kit.Sequence(context(1), kit.Lists{"a": {one, one, one}}), kit.Sequence(context(3), kit.Lists{"a": {one, one}})))
	kit.Equal(t, lines(f.run(0, "tf2arrow", "--inspect", "lists", "--batch-size", "1").stdout)[4:], lines(`FEATURE  TYPE   PRESENT  VALUES  SAMPLE
jpeg     bytes  100%     1       JPEG (2.0 kB)
png      bytes  100%     2       PNG (8 B), PNG (9 B)
tensor   bytes  100%     1       tensor float32[-1,2]
word     utf8   100%     1       "GIF89a is a format"

FEATURE LIST  TYPE   PRESENT  STEPS   PER STEP  SAMPLE
a             int64  100%     2 to 3  1         1`))

	item := kit.Features{"x": one}
	f.write("r/0", kit.Framed(kit.ELWC(item, item, item), kit.ELWC(item, item, item, item, item, item)))
	f.write("r/1", kit.Framed(kit.ELWC(item, item, item, item)))
	kit.Mentions(t, f.run(0, "tf2arrow", "--inspect", "r").stdout, "items:        2 to 5 per record\n")

	r := f.run(0, "tf2arrow", "--inspect", "lists", "--columns", "*g,tensro,a", "--exclude", "jpeg")
	kit.Mentions(t, r.stderr, `warning: --columns: there is no column "tensro"; did you mean "tensor"?`)
	var shown []string
	for _, line := range lines(r.stdout)[4:] {
		name, _, _ := strings.Cut(line, " ")
		shown = append(shown, name)
	}
	kit.Equal(t, shown, []string{"FEATURE", "png", "", "FEATURE", "a"})
}

func TestInspectSaysWhatItCannotShow(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.write("in", shard(0, 2))
	kit.Mentions(t, f.run(0, "tf2arrow", "--inspect", "in", "--spec", "n.json").stderr, "warning: ", "ignores all of --spec but its format", "--head")

	f.write("other", kit.Framed(kit.Varint(7, 1), kit.Varint(7, 2)))
	kit.Mentions(t, f.run(0, "tf2arrow", "--inspect", "other").stdout, "format:       unknown: the records are some other protobuf message", "--format raw")
	kit.Mentions(t, f.run(0, "tf2arrow", "--inspect", "in", "other").stdout, "example, but some other protobuf message in 2 of the records")
	f.write("text", kit.Framed([]byte("a line of text")))
	kit.Mentions(t, f.run(1, "tf2arrow", "--inspect", "text").stderr, "text: record 0", "--format raw")
	kit.Mentions(t, f.run(0, "tf2arrow", "--inspect", "text", "--format", "raw").stdout, "format:       raw", `"a line of text"`)
}

func TestInferenceWarnsOfOtherMessagesAmongExamples(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.write("in", slices.Concat(shard(0, 2), kit.Framed(kit.Varint(7, 1))))
	for _, output := range []string{"out", "dir/", "dir/ --resume"} {
		r := f.run(0, "tf2arrow", strings.Fields("in -o "+output)...)
		kit.Mentions(t, r.stderr, "warning: 1 record of 3 gave no values, being some other protobuf message")
	}
}

func TestHeadPrintsRowsAndReadsNoFurther(t *testing.T) {
	eachTool(t, func(f folder, tool, _ string) {
		record := kit.Example(kit.Features{
			"b": kit.Strings("\xff", "<é>\x1b\u009b"),
			"f": kit.Floats(float32(math.NaN()), float32(math.Inf(-1)), 0.1, 2),
			"n": kit.Ints(1<<62 + 1),
		})
		const row = `{"b": [{"base64": "/w=="}, "<é>\u001b\u009b"], "f": ["NaN", "-Infinity", 0.1, 2.0], "n": 4611686018427387905}`
		f.write("in", append(kit.Framed(record, record), "damage, of more than a header"...))
		f.write("later", []byte("<html>"))
		r := f.run(0, tool, "in", "later", "--head", "2")
		kit.Equal(f, append(lines(r.stdout), r.stderr), []string{row, row, ""})
		kit.Equal(f, []string{f.run(0, tool, "in", "--head", "0").stdout}, []string{""})
		kit.Mentions(f, f.run(1, tool, "in", "--head", "3").stderr, "in: record 2", "--check")

		r = f.run(0, tool, "in", "--head", "3", "--explode", "f", "--columns", "f", "--source-columns", "-o", "out", "--max-bad-records", "1")
		kit.Equal(f, lines(r.stdout)[2:], []string{`{"f": 0.1, "_index": 2, "_file": "in", "_record": 0}`})
		kit.Mentions(f, r.stderr, "nothing is written to out")
		kit.Equal(f, f.names("."), []string{"in", "later", "n.json"})
	})
}

func TestHeadDoesNotWaitForTheEndOfAPipe(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	reader, writer, err := os.Pipe()
	kit.Check(t, err)
	defer func() { _ = writer.Close() }()
	defer func() { _ = reader.Close() }()
	kit.Must(writer.Write(shard(0, 50)))(t)
	cmd := f.command("tf2arrow", "-", "--head", "2", "--exclude", "text")
	cmd.Stdin = reader
	kit.Equal(t, lines(f.expect(0, cmd).stdout), []string{`{"n": 0}`, `{"n": 1}`})
}

func TestCheckGoesToTheEndOfEveryInput(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	data := shard(0, 100)
	f.write("d/a-text", kit.Gzip(kit.Framed([]byte("any"), nil, []byte("bytes"))))
	f.write("d/b-empty", nil)
	r := f.run(0, "tf2parquet", "d", "--check")
	kit.Equal(t, lines(r.stdout), []string{"d/a-text: 3 good records", "d/b-empty: 0 good records"})
	kit.Mentions(t, r.stderr, "hint: only the checksums were checked", "found no faults")

	flipped := slices.Clone(data)
	flipped[20] ^= 1
	flipped[len(data)-9] ^= 1
	f.write("d/c-cut", data[:len(data)-3])
	f.write("d/d-page", []byte("<!doctype html><title>404</title>"))
	f.write("d/e-flipped", flipped)
	r = f.pipe(1, shard(0, 7), "tf2parquet", "d", "d/d-page", "-", "--check", "--report", "report.json")
	printed := lines(r.stdout)
	if len(printed) != 10 {
		t.Fatalf("printed %s", r.stdout)
	}
	for i, want := range []string{
		"d/c-cut: record 99", "d/c-cut: 99 good records, 1 bad record",
		"d/d-page: 0 good records, and an error: not a TFRecord file: it looks like an HTML page",
		"d/e-flipped: record 0 (offset 0)", "d/e-flipped: record 99", "d/e-flipped: 98 good records, 2 bad records",
		"d/d-page: 0 good records, and an error", "stdin: 7 good records",
	} {
		kit.Mentions(t, printed[2+i], want)
	}
	kit.Mentions(t, r.stderr, "found faults in 4 of 7 inputs")

	var report struct {
		Inputs []struct {
			Rows, Skipped int
			Error         string
			Skips         []struct{ Record int }
		}
	}
	kit.Check(t, json.Unmarshal(f.read("report.json"), &report))
	var entries []string
	for _, in := range report.Inputs {
		entries = append(entries, fmt.Sprint(in.Rows, in.Skipped, in.Error != "", in.Skips))
	}
	kit.Equal(t, entries, []string{"3 0 false []", "0 0 false []", "99 1 false [{99}]", "0 0 true []", "98 2 false [{0} {99}]", "0 0 true []", "7 0 false []"})
}

func TestCheckWithASpecDecodes(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	misfit := kit.Example(kit.Features{"n": kit.Ints(1, 2)})
	f.write("in", slices.Concat(shard(0, 2), kit.Framed(misfit, []byte("text")), shard(4, 5)))
	f.run(0, "tf2arrow", "in", "--check")
	r := f.run(1, "tf2arrow", "in", "--check", "--spec", "n.json", "--max-bad-records", "9", "--rejects", "rejects")
	kit.Mentions(t, r.stdout, `in: record 2`, "needs 1 value, found 2", "in: record 3", "in: 3 good records, 2 bad records\n")
	kit.Equal(t, []string{string(f.read("rejects"))}, []string{string(kit.Framed(misfit, []byte("text")))})
	kit.Mentions(t, f.run(1, "tf2arrow", "in", "--check", "--format", "example").stdout, "in: 4 good records, 1 bad record\n")
	if r := f.run(0, "tf2arrow", "in", "--check", "--report", "-"); !json.Valid([]byte(r.stdout)) {
		t.Errorf("the report is %s", r.stdout)
	}
}

func TestCheckGoesOnWhereInferenceCannot(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.write("d/a", slices.Concat(shard(0, 2), kit.Framed(kit.Example(kit.Features{"n": kit.Strings("text")}))))
	f.write("d/b", shard(0, 3)[1:])
	r := f.run(1, "tf2arrow", "d", "--check", "--format", "example", "--report", "report.json")
	kit.Mentions(t, r.stdout, "d/a: 3 good records\n", "d/b: 2 good records, 1 bad record\n")
	kit.Mentions(t, r.stderr, "no spec could be inferred: d/a: record 2", `feature "n": has bytes values`)
	kit.Mentions(t, string(f.read("report.json")), `"skipped": 1`)
}

func TestRawGivesEveryRecordAsItIs(t *testing.T) {
	eachTool(t, func(f folder, tool, _ string) {
		// The lengths are on both sides of each step in the size of a varint.
		records := [][]byte{nil, []byte("\x09not an Example"), kit.Example(kit.Features{"record": kit.Strings("inner")})}
		for _, step := range []int{1 << 7, 1 << 14, 1 << 21} {
			for size := step - 32; size <= step; size += 1 + step>>18 {
				records = append(records, []byte(strings.Repeat("x", size)))
			}
		}
		var want []string
		for _, record := range records {
			want = append(want, fmt.Sprintf("%q", record))
		}
		f.pipe(0, kit.Framed(records...), tool, "-", "--format", "raw", "-o", "out")
		schema, rows := readback.Table(f, f.read("out"))
		kit.Equal(f, columnTypes(schema), []string{"record binary"})
		kit.Equal(f, rows, want)
		kit.Mentions(f, f.run(2, "parquet2tf", "out", "-o", "back").stderr, "the format raw cannot be written")

		f.write("spec.json", []byte(f.run(0, tool, "--format", "raw", "--print-spec").stdout))
		f.write("empty", nil)
		f.run(0, tool, "empty", "--spec", "spec.json", "-o", "none")
		kit.Equal(f, f.rows("none"), nil)
	})
}

func TestRawRecordsCanBeTyped(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	tensor := []byte(kit.Tensor(4, []int64{2}, kit.Field(4, []byte{7, 9})))
	f.write("tensors", kit.Framed(tensor, tensor))
	f.write("text", kit.Framed([]byte("one"), []byte("two")))
	for _, output := range []string{"out", "dir/"} {
		f.run(0, "tf2arrow", "tensors", "--format", "raw", "--decode", "auto", "-o", output)
	}
	kit.Equal(t, append(f.rows("out"), f.rows("dir/tensors.arrow")...), slices.Repeat([]string{"[7 9]"}, 4))
	kit.Mentions(t, f.run(0, "tf2arrow", "text", "--format", "raw", "--utf8", "auto", "--print-spec").stdout, `"utf8"`)
}

func TestInspectShowsWhatTFDSDeclares(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	for name, want := range map[string][]string{"float-image": {"float32[2,3,1]", "float32[-1,-1,1]"}, "classification": {"image  ", "int64 (3 classes)"}} {
		shown := f.run(0, "tf2arrow", "--inspect", "--tfds", filepath.Join(testdata, "conformance", "cases", "tfds-"+name, "dataset")).stdout
		kit.Mentions(t, shown, append(want, "DECLARED")...)
	}
}
