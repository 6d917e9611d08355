package dataset_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/tfarrow/tfarrow/arrowconv/dataset"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

func (f folder) tableRows(j dataset.Job, columns ...string) ([]string, error) {
	j.Columns = columns
	reader, err := dataset.NewReader(f.Context(), j)
	if err != nil {
		return nil, err
	}
	return kit.Drain(f, reader)
}

func TestATableIsReadAnywhereAsItWasListed(t *testing.T) {
	f := newFolder(t)
	f.write("d/day=1/a", records(kit.Features{"n": kit.Ints(1), "s": kit.Strings("x")}))
	f.write("d/day=2/a", records(kit.Features{"n": kit.Ints(2)}))
	made := kit.Must(dataset.NewTable(t.Context(), dataset.Job{Inputs: []string{"d"}, Rename: map[string]string{"s": "text"}, SourceColumns: true}))(t)
	if _, isCounted := made.Rows(); isCounted {
		t.Error("NewTable has counted")
	}
	j := dataset.Job{Allocator: kit.Allocator(t)}
	kit.Check(t, json.Unmarshal(kit.Must(json.Marshal(made))(t), &j.Table))
	f.write("d/day=3/a", shard(0, 1))
	t.Chdir("d")

	kit.Equal(t, kit.Must(f.tableRows(j))(t), []string{`1 "x" 1 "d/day=1/a" 0`, `2 null 2 "d/day=2/a" 0`})
	kit.Equal(t, kit.Must(f.tableRows(j, "_record", "day", "text"))(t), []string{`0 1 "x"`, `0 2 null`})
	kit.Equal(t, kit.Must(f.tableRows(j, "day"))(t), []string{"1", "2"})

	f.write("day=2/a", shard(0, 2))
	_, err := f.tableRows(j)
	kit.Mentions(t, err, "d/day=2/a", "changed")
}

func TestTheRowsOfATableDoNotDependOnItsColumns(t *testing.T) {
	f := newFolder(t)
	f.write("a", records(
		kit.Features{"n": kit.Ints(1), "x": kit.Ints(5), "a": kit.Ints(7, 8)},
		kit.Features{"n": kit.Ints(2), "x": kit.Floats(5), "a": kit.Ints(9)},
		kit.Features{"n": kit.Ints(3), "x": kit.Ints(5), "a": kit.Ints()},
	))
	spec := kit.Spec(`{'features': [{'name': 'n', 'kind': 'fixed_len', 'dtype': 'int64'}, {'name': 'x', 'kind': 'fixed_len', 'dtype': 'int64'},
		{'name': 'a', 'kind': 'var_len', 'dtype': 'int64'}]}`)
	for _, c := range []struct {
		explode []string
		maxBad  int64
		want    []string
	}{{nil, 0, []string{"1", "2", "3"}}, {nil, 1, []string{"1", "3"}}, {[]string{"a"}, 0, []string{"1", "1", "2"}}, {[]string{"a"}, 1, []string{"1", "1"}}} {
		table := kit.Must(dataset.Count(t.Context(), dataset.Job{Inputs: []string{"a"}, Spec: spec, Explode: c.explode, MaxBadRecords: c.maxBad}))(t)
		if rows, _ := table.Rows(); rows != int64(len(c.want)) {
			t.Errorf("%+v: counted %d rows", c, rows)
		}
		kit.Equal(t, kit.Must(f.tableRows(dataset.Job{Table: table, MaxBadRecords: c.maxBad}, "n"))(t), c.want)
	}
}

func TestAnInputWithOtherRowsThanWereCountedFails(t *testing.T) {
	f := newFolder(t)
	two := kit.Framed(nil, nil)
	f.write("a", two)
	table := kit.Must(dataset.Count(t.Context(), dataset.Job{Inputs: []string{"a"}, RecordFormat: "raw"}))(t)
	modified := kit.Must(os.Stat("a"))(t).ModTime()
	f.write("a", kit.Framed(make([]byte, len(two)/2)))
	kit.Check(t, os.Chtimes("a", modified, modified))
	_, err := f.tableRows(dataset.Job{Table: table})
	kit.Mentions(t, err, "there were 2, and now there are 1")
}

func TestATableRefusesWhatItCannotHonour(t *testing.T) {
	f := newFolder(t)
	f.writeShards("a")
	table := kit.Must(dataset.NewTable(t.Context(), job("", "a")))(t)
	f.refuses(dataset.Job{Table: table, Output: "out", Inputs: []string{"a"}}, "has its inputs and its spec")
	f.refuses(dataset.Job{Table: table, Output: "out", Explode: []string{"n"}}, "has its inputs and its spec")
	f.refuses(dataset.Job{Table: table, Output: "out/"}, "a single output")
	_, err := f.tableRows(dataset.Job{Table: table}, "text")
	kit.Mentions(t, err, `no column "text"`)
	for want, j := range map[string]dataset.Job{"takes no OUTPUT": job("out", "a"), "must be a file": job("", os.DevNull)} {
		_, err := dataset.NewTable(t.Context(), j)
		kit.Mentions(t, err, want)
	}
}
