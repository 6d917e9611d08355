package cmd_test

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"testing"

	kit "github.com/tfarrow/tfarrow/testdata/testkit"
	"github.com/tfarrow/tfarrow/testdata/testkit/readback"
)

func TestRefusalsSayWhyAndChangeNothing(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.write("in", shard(0, 3))
	f.write("taken", []byte("precious"))
	f.write("bad.json", []byte("{\n,"))
	f.write("lfs", []byte("version https://git-lfs.github.com/spec/v1\n"))
	f.write("empty", nil)
	f.write("docs/README.md", nil)
	f.write("set-00000-of-00002", shard(0, 1))
	f.write("x/a__b", nil)
	f.write("x/a/b", nil)
	before := f.contents(".")
	for _, c := range []struct {
		status     int
		args, want string
	}{
		{2, "", "no INPUT"},
		{2, "in", "no OUTPUT"},
		{2, "in -o out --nope", "unknown flag: --nope"},
		{2, "in -o out --colums n", "did you mean --columns?"},
		{2, "in -o out --max_bad_records 1", "did you mean --max-bad-records?"},
		{2, "in -o out --max-bad 1", "did you mean --max-bad-records?"},
		{2, "in -o out -spec n.json", "did you mean --spec?"},
		{2, "in -overwrite", "did you mean --overwrite?"},
		{2, "in -o out --columns n,_file --source-columns", "it comes with --source-columns"},
		{2, "in -o out --exclude text --bytes text", "after --columns and --exclude"},
		{2, "in --head 2 --columns late", "inference saw only 2 records"},
		{2, "in -o out --hostd x", "unknown flag: --hostd; see --help"},
		{2, "in -o out --columns txet", `did you mean "text"?`},
		{2, "in -o out --exclude Text", `--exclude: there is no column "Text"; did you mean "text"?`},
		{2, "in -o out --exclude *", "leaves no column"},
		{2, "in -o out --columns x*", `no column matches "x*"`},
		{2, "in -o out --columns n,n", `"n" is given twice`},
		{2, "in -o out --utf8 txt", `did you mean "text"?`},
		{2, "in -o out --decode txt=image", `did you mean "text"?`},
		{2, "in -o out --explode txt", `tf2parquet: explode: there is no list column "txt", and none below that name; did you mean "text"?`},
		{2, "in -o out --decode n=image", `tf2parquet: --decode: feature "n"`},
		{2, "in -o out --spec n.json --format raw", "needs no spec"},
		{2, "in -o out --rename n", "want OLD=NEW or auto"},
		{2, "in -o out --rename n=", "needs a new name"},
		{2, "in -o out --rename n=a --rename n=b", "given twice"},
		{2, "in -o out --rename txet=a", `did you mean "text"?`},
		{2, "in -o out --append", "--append needs a directory"},
		{2, "in -o out/ --plan n.json", "--plan is for"},
		{2, "in -o out/ --step finish --plan n.json", "it has no tasks"},
		{2, "in -o out/ --step finish --append", "give it --plan"},
		{2, "in --head 1 --check", "--head and --check"},
		{2, "in --head -1", "--head must not be negative"},
		{2, "in --head 1 --report r", "--head writes no files"},
		{2, "in --check --limit 1", "no --limit"},
		{2, "in --check --report taken", "--overwrite"},
		{2, "in --check --report in --overwrite", "an input is never overwritten"},
		{2, "--check", "no INPUT"},
		{2, "in -o out --workers 0", "--workers"},
		{2, "in -o out --shard 3", "such as 0/8"},
		{2, "in -o out --seed 1", "without --shuffle"},
		{2, "in -o out --drop-last", "need --batch-size"},
		{2, "in --inspect --shuffle", "one OUTPUT"},
		{2, "in -o out --memory lots", "64MiB"},
		{2, "in -o out --compression lz4", "snappy, zstd, gzip, none"},
		{2, "in -o out --format csv", `unknown format "csv"`},
		{2, "in -o out --spec=", "--spec is empty"},
		{2, "in -o out --spec absent.json", "absent.json"},
		{2, "in -o out --spec bad.json", "bad.json: invalid spec: line 2"},
		{2, "in -o out --spec n.json --columns m", `no column "m"`},
		{2, "in -o out --columns m", `--columns: there is no column "m"; the columns are "n", "text"`},
		{2, "in -o out --utf8 n", `"n" does not hold bytes`},
		{2, "in -o out/ --limit 1", "--limit"},
		{2, "in -o out --resume", "directory"},
		{2, "in -o taken", "--overwrite"},
		{2, "in -o out --report taken", "--overwrite"},
		{2, "in -o out --report ./out", "two outputs"},
		{2, "in -o ./in --overwrite", "an input is never overwritten"},
		{2, "in -o n.json --spec n.json --overwrite", "an input is never overwritten"},
		{2, "x -o x/", "both an input and the output"},
		{2, "x -o out/", "would both be written to a__b.parquet"},
		{2, "- - -o out", "only once"},
		{2, "hdfs://host/train -o out", "hdfs:// addresses cannot be opened, only gs://, s3://, local paths"},
		{2, "in -o out --file-size 1MB", "--file-size needs a directory"},
		{2, "in -o out/ --file-size 0", "want a size"},
		{2, "in -o out/ --step middle", "want begin or finish"},
		{2, "in -o out/ --print-plan --file-size 1MB", "takes no --file-size"},
		{2, `-o out/ --task {"input":"in","output":"../in.parquet"}`, "is no output of this command"},
		{1, "absent -o out", "absent: "},
		{1, "in absent* -o out", "absent*: no input files"},
		{1, "docs -o out", "docs: no input files"},
		{1, "set@2 -o out", "a shard is missing: set-00001-of-00002"},
		{1, "in -o absent/out", "cannot write absent/out"},
		{1, "empty -o out", "empty: no features to infer a spec from"},
		{1, "in lfs -o out --max-bad-records 9 --rejects rejects --spec n.json", "lfs: not a TFRecord file: it looks like a Git LFS pointer"},
	} {
		r := f.run(c.status, "tf2parquet", strings.Fields(c.args)...)
		kit.Mentions(t, r.stderr, "tf2parquet: ", c.want)
		if r.stdout != "" || !maps.Equal(f.contents("."), before) {
			t.Fatalf("%s: wrote %q and left %v", c.args, r.stdout, f.names("."))
		}
	}
}

func TestHelpAndVersion(t *testing.T) {
	eachTool(t, func(f folder, tool, extension string) {
		help := f.run(0, tool, "--help").stdout
		kit.Mentions(f, help, "Examples:", tool+" data/train* -o train"+extension, "--max-bad-records N", "--requester-pays[=PROJECT] ")
		inOrder := regexp.MustCompile(`(?s)\nCommon flags:\n  -o, --output .*--head N .*\nRunning:\n.*docs/schedulers.md`)
		if !inOrder.MatchString(help) || strings.Contains(help, "--task") || strings.Contains(help+f.run(0, "parquet2tf", "--help").stdout, "[=true") {
			f.Errorf("the help is:\n%s", help)
		}
		kit.Mentions(f, f.run(0, tool, "--version").stdout, tool+" ", "go1.")
	})
}

func TestKindsOfInput(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.write("s-00000-of-00002.gz", kit.Gzip(shard(0, 2)))
	f.write("s-00001-of-00002.gz", shard(2, 4))
	f.write("g/1", shard(4, 5))
	f.write("g/2", shard(5, 6))
	f.write("d/a/x", shard(7, 8))
	f.write("d/b[1]", shard(8, 9))
	for _, companion := range []string{"g/.hidden", "d/_SUCCESS", "d/.x.crc", "d/_tmp/x", "d/info.JSON", "d/a/x.idx"} {
		f.write(companion, []byte("no TFRecord"))
	}
	args := []string{"--spec", "n.json", "s@2.gz", "g/*", "-", "d", "d/b[1]", "-o", "d/out", "--overwrite"}
	for range 2 { // the second run must not read the first one's output
		r := f.pipe(0, shard(6, 7), "tf2arrow", args...)
		kit.Equal(t, f.rows("d/out"), append(numbers(0, 9), "8"))
		kit.Mentions(t, r.stderr, "given more than once", "tf2arrow: 10 rows from 8 inputs")
	}
	f.write("d/notes", []byte("these are notes, not a shard"))
	kit.Mentions(t, f.run(1, "tf2arrow", "d", "-o", "out").stderr, "notes: record 0", "not a TFRecord file")
}

func TestFlagsThatShapeTheOutput(t *testing.T) {
	eachTool(t, func(f folder, tool, _ string) {
		r := f.pipe(0, shard(5, 9), tool, "-", "-o", "-", "--quiet", "--limit", "2", "--columns", "text,n", "--bytes", "text",
			"--source-columns", "--stdin-name", "part 7", "--compression", "zstd")
		schema, rows := readback.Table(f, []byte(r.stdout))
		kit.Equal(f, rows, []string{`"ffffffff" 5 "part 7" 0`, `"ggggggg" 6 "part 7" 1`})
		kit.Equal(f, columnTypes(schema), []string{"text binary", "n int64", "_file utf8", "_record int64"})
		if r.stderr != "" {
			f.Errorf("--quiet printed %s", r.stderr)
		}
	})
}

func TestBytesDoNotDependOnWorkersOrMemory(t *testing.T) {
	eachTool(t, func(f folder, tool, _ string) {
		for i := range 3 {
			f.write(fmt.Sprint("in/", i), kit.Gzip(kit.Framed(kit.Numbered(i*20_000, 20_000, 300)...)))
		}
		args := []string{"in", "--overwrite", "-o", "out"}
		if tool == "tf2parquet" {
			args = append(args, "--row-group-size", "3MB")
		}
		f.run(0, tool, append(args, "--workers", "1")...)
		want := f.read("out")
		for _, flags := range []string{"--workers 8", "--workers 3 --memory 1", "--memory 20MiB"} {
			if f.run(0, tool, append(args, strings.Fields(flags)...)...); !bytes.Equal(f.read("out"), want) {
				f.Errorf("%s changes the output", flags)
			}
		}
	})
}

func TestAPipeIsInferredFromASample(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.pipe(0, kit.Gzip(shard(0, 30_000)), "tf2arrow", "-", "-o", "out", "--columns", "n")
	kit.Equal(t, f.rows("out"), numbers(0, 30_000))

	late := append(shard(0, 10_000), kit.Framed(kit.Example(kit.Features{"late": kit.Ints(1)}))...)
	kit.Mentions(t, f.pipe(1, late, "tf2arrow", "-", "-o", "out2").stderr, "stdin: record 10000", `"late" was not in the sample`)
	f.pipe(0, late, "tf2arrow", "-", "-o", "out2", "--infer-records", "10001")
	f.write("late", late)
	kit.Mentions(t, f.run(1, "tf2arrow", "late", "-o", "out3", "--infer-records", "5").stderr, "record 10000", "infer from more records")
}

func TestUTF8Auto(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.write("in", kit.Framed(kit.Sequence(kit.Features{"a": kit.Strings("text"), "b": kit.Strings("text"), "c": kit.Strings("\x00")}, kit.Lists{"a": {kit.Strings("\xff")}})))
	f.write("s.py", []byte("v = VarLenFeature(tf.string)\ncontext_features = dict(a=v, b=v, c=v, never=v)\nsequence_features = dict(a=v)"))
	r := f.run(0, "tf2arrow", "in", "-o", "out", "--spec", "s.py", "--utf8", "auto", "--bytes", "b", "--quiet")
	schema, _ := readback.Table(t, f.read("out"))
	kit.Equal(t, columnTypes(schema), []string{"a list<utf8>", "b list<binary>", "c list<binary>", "never list<binary>", "feature_lists/a list<list<binary>>"})
	kit.Mentions(t, r.stderr, `warning: the key "never", which the spec lists under features, occurs in no record`)
}

func TestSurveysOfShardsMerge(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.write("in/0", kit.Framed(kit.Example(kit.Features{"a": nil, "v": kit.Ints(1, 2)})))
	f.write("in/1", nil)
	f.write("in/2", kit.Framed(kit.Example(kit.Features{"a": kit.Floats(1), "v": kit.Ints(3, 4)})))
	var surveys []byte
	for _, name := range f.names("in") {
		surveys = append(surveys, f.pipe(0, f.read("in/"+name), "tf2arrow", "--print-survey", "-").stdout...)
	}
	merged := f.pipe(0, surveys, "tf2arrow", "--from-surveys", "-", "--print-spec").stdout
	kit.Equal(t, []string{merged}, []string{f.run(0, "tf2arrow", "in", "--print-spec").stdout})
	kit.Mentions(t, merged, `"float32", "nullable": true`, `"shape": [2]`)
}

func TestASpecFromAScript(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	script := "train = {'n': FixedLenFeature([], tf.int64)}\ntest = {'m': VarLenFeature(tf.int64)}\nlabel = VarLenFeature(tf.string)"
	f.write("train.py", []byte(script))
	f.write("in.tfrecord", kit.Framed(kit.Example(kit.Features{"n": kit.Ints(7)})))
	kit.Mentions(t, f.run(2, "tf2arrow", "in.tfrecord", "--spec", "train.py", "-o", "out").stderr, "--spec train.py:train")
	kit.Mentions(t, f.run(0, "tf2arrow", "in.tfrecord", "--spec", "train.py:train", "-o", "out").stderr, "train.py: line 3: a feature is left out")
	kit.Equal(t, f.rows("out"), []string{"7"})
	kit.Mentions(t, f.run(2, "tf2arrow", "in.tfrecord", "--spec", "train.py:train", "-o", "train.py", "--overwrite").stderr, "is also the spec")
}
