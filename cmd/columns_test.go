package cmd_test

import (
	"strings"
	"testing"

	kit "github.com/tfarrow/tfarrow/testdata/testkit"
	"github.com/tfarrow/tfarrow/testdata/testkit/readback"
)

func TestPatternsPickColumns(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	one := kit.Ints(1)
	f.write("in", kit.Framed(
		kit.Example(kit.Features{"box/x": one, "box/y": one, "box/z/w": one, "a*": one, "ab": one, "mixed": one, "n": one}),
		kit.Example(kit.Features{"mixed": kit.Strings("text")})))
	f.run(0, "tf2arrow", "in", "--exclude", "mixed", "-o", "all")
	f.write("spec.json", []byte(f.run(0, "tf2arrow", "--spec", "all", "--print-spec").stdout))
	for flags, want := range map[string]string{
		"--columns n,box/* --exclude */y":   "n box/x box/z/w",
		"--columns *b*,box/x,n":             "ab box/y box/z/w box/x n",
		"--columns a*":                      "a*",
		"--columns a**":                     "a* ab",
		"--columns n,ab --exclude b*,a*,n*": "ab",
	} {
		for _, spec := range []string{"", " --spec spec.json", " --spec all"} {
			f.run(0, "tf2arrow", strings.Fields("in -o out --overwrite "+flags+spec)...)
			schema, _ := readback.Table(t, f.read("out"))
			kit.Equal(t, []string{strings.ReplaceAll(strings.Join(columnTypes(schema), " "), " int64", "")}, []string{want})
		}
	}
	kit.Mentions(t, f.run(2, "tf2arrow", "in", "--head", "1", "--columns", "box").stderr, `did you mean "box/*"?`)
	f.run(0, "parquet2tf", "all", "--columns", "*x*", "-o", "back")
	kit.Equal(t, lines(f.run(0, "tf2arrow", "back", "--head", "1").stdout), []string{`{"box/x": 1, "box/y": 1, "box/z/w": 1}`})
}

func TestAKeyAfterTheSampleIsRefusedIfAPatternWouldPickIt(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.write("in", append(shard(0, 5), kit.Framed(kit.Example(kit.Features{"next": kit.Ints(1)}))...))
	for flags, status := range map[string]int{"--exclude text": 1, "--columns n*": 1, "--exclude *ext": 0, "--exclude next": 0, "--columns t*": 0, "--columns n": 0} {
		r := f.run(status, "tf2arrow", strings.Fields("in -o out --overwrite --infer-records 3 "+flags)...)
		if status != 0 {
			kit.Mentions(t, r.stderr, "record 5", `"next" was not in the sample`)
		}
	}
}

func TestALateKeyThatIsInTwoSectionsIsNotLost(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	one := kit.Ints(1)
	record := func(inContext, inLists bool) []byte {
		context := kit.Features{"both": one}
		lists := kit.Lists{"both": {one}}
		if inContext {
			context["x"] = one
		}
		if inLists {
			lists["x"] = append(lists["x"], one)
		}
		return kit.Sequence(context, lists)
	}
	for _, first := range [][]byte{record(true, false), record(false, true)} {
		f.write("in", kit.Framed(first, record(true, true)))
		for flags, status := range map[string]int{"--exclude x": 1, "--columns feature_lists/*": 1, "--exclude *x": 0, "--columns *both": 0} {
			f.run(status, "tf2arrow", strings.Fields("in -o out --overwrite --infer-records 1 "+flags)...)
		}
	}
	f.write("in", kit.Framed(record(false, false), record(true, true)))
	f.run(1, "tf2arrow", "in", "-o", "out", "--overwrite", "--infer-records", "1", "--columns", "feature_lists/*")
}
