package dataset_test

import (
	"strings"
	"testing"

	"github.com/tfarrow/tfarrow/arrowconv/dataset"
	"github.com/tfarrow/tfarrow/schema"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

// readAll returns the column names and the rows of a job.
func (f folder) readAll(j dataset.Job) (table []string, err error) {
	j.Output = ""
	j.Allocator = kit.Allocator(f)
	reader, err := dataset.NewReader(f.Context(), j)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, field := range reader.Schema().Fields() {
		names = append(names, field.Name)
	}
	rows, err := kit.Drain(f, reader)
	return append([]string{strings.Join(names, ",")}, rows...), err
}

func TestFoldersAreColumns(t *testing.T) {
	f := newFolder(t)
	f.write("d/day=-1/id=07/to=a%2Fb 5%/x", records(kit.Features{"n": kit.Ints(0), "list": kit.Ints(1, 2)}))
	f.write("d/day=20/id=8/to=__HIVE_DEFAULT_PARTITION__/x", records(kit.Features{"n": kit.Ints(1), "list": kit.Ints()}))
	f.write("d/x", records(kit.Features{"n": kit.Ints(2), "list": kit.Ints(3)}))
	for _, c := range []struct {
		job  dataset.Job
		want []string
	}{
		{dataset.Job{Exclude: []string{"list"}}, []string{"n,day,id,to", `0 -1 "07" "a/b 5%"`, `1 20 "8" null`, "2 null null null"}},
		{dataset.Job{Spec: numberSpec, Exclude: []string{"to", "i*"}}, []string{"n,day", "0 -1", "1 20", "2 null"}},
		{dataset.Job{Columns: []string{"day", "n"}, Rename: map[string]string{"day": "date"}}, []string{"date,n", "-1 0", "20 1", "null 2"}},
		{dataset.Job{Columns: []string{"day"}}, []string{"day", "-1", "20", "null"}},
		{dataset.Job{Spec: numberSpec, Columns: []string{"id"}}, []string{"id", `"07"`, `"8"`, "null"}},
		{dataset.Job{Columns: []string{"id", "list"}, Explode: []string{"list"}}, []string{"id,list,_index", `"07" 1 0`, `"07" 2 1`, "null 3 0"}},
		{dataset.Job{RecordFormat: schema.Raw, Columns: []string{"day"}, SourceColumns: true, Limit: new(int64(1))},
			[]string{"day,_file,_record", `-1 "d/day=-1/id=07/to=a%2Fb 5%/x" 0`}},
		// Only the folders below the argument count, and a glob stands for the folder before its wildcard.
		{dataset.Job{Inputs: []string{"d/day=20/id=8"}, Spec: numberSpec}, []string{"n,to", "1 null"}},
		{dataset.Job{Inputs: []string{"d/day=2*/id=8"}, Spec: numberSpec}, []string{"n,day,id,to", "1 20 8 null"}},
	} {
		if c.job.Inputs == nil {
			c.job.Inputs = []string{"d"}
		}
		kit.Equal(t, kit.Must(f.readAll(c.job))(t), c.want)
		c.job.Output = "one"
		c.job.Overwrite = true
		f.convert(c.job)
		kit.Equal(t, f.rows("one"), c.want[1:])
	}
	f.convert(dataset.Job{Inputs: []string{"d"}, Output: "out/", Columns: []string{"day", "n"}})
	kit.Equal(t, f.columns("out/x.parquet"), []string{"n int64"})
}

func TestTheTasksOfAPlanHaveTheSameFolderColumns(t *testing.T) {
	f := newFolder(t)
	f.writeShards("d/day=1/hour=2/x", "d/day=later/x")
	plan := f.plan(dataset.Job{Inputs: []string{"d"}, Spec: numberSpec, Exclude: []string{"hour"}})
	for i, want := range []string{`0 "1"`, `1 "later"`} {
		kit.Equal(t, kit.Must(f.readAll(dataset.Job{Task: &plan.Tasks[i], Spec: plan.Spec}))(t), []string{"n,day", want})
	}
}

func TestAFolderFillsInAColumnOfItsName(t *testing.T) {
	for _, c := range []struct {
		feature    string
		same, want string
		value      []byte
	}{
		{`'kind': 'fixed_len', 'dtype': 'int64'`, "07", "7", kit.Ints(7)},
		{`'kind': 'fixed_len', 'dtype': 'int64', 'default': 9`, "-1", "-1", kit.Ints(-1)},
		{`'kind': 'fixed_len', 'dtype': 'int64', 'nullable': true, 'as': {'dtype': 'bool'}`, "1", "true", kit.Ints(1)},
		{`'kind': 'fixed_len', 'dtype': 'float32'`, "0.5", "0.5", kit.Floats(0.5)},
		{`'kind': 'var_len', 'dtype': 'utf8'`, "a%20b", `["a b"]`, kit.Strings("a b")},
	} {
		f := newFolder(t)
		f.write("d/k="+c.same+"/x", records(kit.Features{"k": c.value}, kit.Features{}))
		f.write("d/plain", records(kit.Features{"k": c.value}))
		j := dataset.Job{Inputs: []string{"d"}, Spec: kit.Spec(`{'features': [{'name': 'k', ` + c.feature + `}]}`)}
		kit.Equal(t, kit.Must(f.readAll(j))(t), []string{"k", c.want, c.want, c.want})

		f.write("d/k=0/x", records(kit.Features{}, kit.Features{"k": c.value}))
		j.MaxBadRecords = 9
		for _, j.Output = range []string{"one", "out/"} {
			f.fails(j, false, "d/k=0/x: record 1", "its folder k=0", "--rename k=NEW")
		}
	}
}

func TestAFolderThatAColumnCannotHoldIsRefused(t *testing.T) {
	f := newFolder(t)
	f.write("d/k=west/x", records(kit.Features{"k": kit.Ints(7)}))
	j := dataset.Job{Inputs: []string{"d"}, Output: "out/"}
	f.refuses(j, "d/k=west/x", "cannot fill in its int64", "--rename k=NEW")
	j.Rename = map[string]string{"k": "own"}
	kit.Equal(t, kit.Must(f.readAll(j))(t), []string{"own,k", `7 "west"`})

	f.writeShards("case/N=5/day=1/x")
	f.fails(job("case.out/", "case"), false, "its folder N=5")
	j = dataset.Job{Inputs: []string{"case/N=5"}, Output: "one", Rename: map[string]string{"day": "n"}}
	f.refuses(j, `"n" and "day" would both be called "n"`)

	f.writeShards("twice/k=1/k=2/x")
	f.refuses(job("one", "twice"), "two k=... folders")
}
