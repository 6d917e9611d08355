package dataset_test

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"testing"
	"time"

	"github.com/tfarrow/tfarrow/arrowconv/dataset"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

func (f folder) plan(j dataset.Job) *dataset.Plan {
	f.Helper()
	// A plan reaches other processes as JSON.
	printed := kit.Must(json.Marshal(kit.Must(dataset.NewPlan(f.Context(), j))(f)))(f)
	plan := new(dataset.Plan)
	kit.Check(f, json.Unmarshal(printed, plan))
	return plan
}

// taskOf returns the job for one task of j, which must have its final spec.
func taskOf(j dataset.Job, task dataset.Task) dataset.Job {
	j.Inputs = nil
	j.Task = &task
	return j
}

func (f folder) runTasks(j dataset.Job) outcome {
	f.Helper()
	plan := f.plan(j)
	planned := j
	planned.Plan = plan
	kit.Check(f, dataset.Begin(f.Context(), planned))
	for _, task := range plan.Tasks {
		f.warns(taskOf(j, task))
	}
	return kit.Must(f.tryWith(dataset.Finish, planned))(f)
}

func TestTasksWriteWhatOneJobDoes(t *testing.T) {
	f := newFolder(t)
	f.writeShards("d/a", "d/k=1/b")
	f.write("d/c", kit.Framed(kit.Example(kit.Features{"rare": kit.Ints(1)})))
	j := dataset.Job{Inputs: []string{"d"}, Output: "tasks/", SourceColumns: true, Resume: true}
	j.Spec = kit.Spec(`{'features': [{'name': 'n', 'kind': 'var_len', 'dtype': 'int64'}, {'name': 'rare', 'kind': 'var_len', 'dtype': 'int64'},
		{'name': 'absent', 'kind': 'var_len', 'dtype': 'int64'}]}`)
	shared := f.runTasks(j)
	if kept := f.convert(j).KeptFiles; kept != 3 || shared.Rows != 3 {
		t.Errorf("%d files are kept of %s", kept, shared.Report)
	}

	j.Output = "alone/"
	kit.Equal(t, shared.warnings, f.convert(j).warnings)
	kit.Mentions(t, shared.warnings, `"absent"`)
	if !maps.Equal(f.contents("tasks"), f.contents("alone")) {
		t.Error("the tasks wrote other bytes")
	}
	kit.Equal(t, f.convert(taskOf(j, f.plan(j).Tasks[0])).kept(), []string{"d/a"})
}

func TestATaskTouchesOnlyItsOwnFile(t *testing.T) {
	f := newFolder(t)
	f.writeShards("a")
	j := job("out/", "a")
	task := taskOf(j, f.plan(j).Tasks[0])
	const twin = "out/.tfarrow-0123abcd-ABCDEFGH23.tmp"
	f.write(twin, nil)
	unlock := kit.Must(storage.Local().Lock("out"))(t)
	f.convert(task)
	f.convert(task)
	unlock()
	kit.Equal(t, f.parts("out"), []string{twin[len("out/"):], "a.parquet"})

	kit.Must(dataset.Finish(t.Context(), j))(t)
	kit.Equal(t, f.parts("out"), []string{"a.parquet"})
}

func TestAPlanMayReplaceOnlyWhatIsItsOwn(t *testing.T) {
	f := newFolder(t)
	f.writeShards("a", "b", "c")
	f.convert(job("out/", "b", "c"))
	j := job("out/", "a", "b")
	refuses := func(texts ...string) {
		t.Helper()
		_, err := dataset.NewPlan(t.Context(), j)
		kit.Mentions(t, err, texts...)
	}
	refuses("--overwrite")
	j.Overwrite = true
	kit.Equal(t, f.plan(j).Deletes, []string{"c.parquet"})

	for _, single := range []string{"out/a.parquet", "out/other.parquet"} {
		f.convert(job(single, "c"))
		refuses(single+" would mix into the dataset", "no conversion to this directory wrote it")
		kit.Check(t, os.Remove(single))
	}

	kit.Mentions(t, f.runTasks(j).warnings, "deleted out/c.parquet")
	kit.Equal(t, f.allRows("out"), numbers(0, 2))
}

func TestFinishNeedsEveryOutputAndCountsAllSkips(t *testing.T) {
	f := newFolder(t)
	bad := kit.Framed(kit.Example(kit.Features{"n": kit.Floats(1)}))
	f.write("a", bad)
	f.write("b", bad)
	j := job("out/", "a", "b")
	j.MaxBadRecords = 1
	finishFails := func(text string) {
		t.Helper()
		_, err := dataset.Finish(t.Context(), j)
		kit.Mentions(t, err, text)
		if _, exists := f.contents("out")["_SUCCESS"]; exists {
			t.Error("success is marked")
		}
	}
	tasks := f.plan(j).Tasks
	f.convert(taskOf(j, tasks[0]))
	finishFails("out/b.parquet is missing")
	f.convert(taskOf(j, tasks[1]))
	finishFails("2 bad records are more than --max-bad-records 1 allows")

	f.write("a", shard(0, 2))
	f.fails(taskOf(j, tasks[0]), false, "has changed since it was listed")
	finishFails("not the output of a as that is now")
}

func TestFinishActsOnThePlanAsItWasPrinted(t *testing.T) {
	f := newFolder(t)
	f.writeShards("d/a", "d/b")
	j := job("out/", "d")
	j.Overwrite = true
	plan := f.plan(j)
	for _, task := range plan.Tasks {
		f.convert(taskOf(j, task))
	}
	kit.Check(t, os.Remove("d/b"))
	f.write("d/late", shard(9, 10))
	if _, err := dataset.Finish(t.Context(), j); !errors.Is(err, dataset.ErrRefused) {
		t.Errorf("without the plan: %v", err)
	}
	j.Plan = plan
	kit.Must(dataset.Finish(t.Context(), j))(t)
	kit.Equal(t, f.allRows("out"), numbers(0, 2))

	elsewhere := j
	elsewhere.Output = "other/"
	_, err := dataset.Finish(t.Context(), elsewhere)
	kit.Mentions(t, err, "the plan was printed for out/")

	// A file that the plan has never heard of is neither deleted nor taken into the dataset.
	late := job("out/", "d/late")
	late.Append = true
	f.convert(late)
	_, err = dataset.Finish(t.Context(), j)
	kit.Mentions(t, err, "out/late.parquet has appeared")
	kit.Equal(t, f.allRows("out"), []string{"0", "1", "9"})
}

func TestATaskDoesNotReplaceTheFileOfAnotherJob(t *testing.T) {
	f := newFolder(t)
	f.writeShards("monday/a", "tuesday/a")
	monday := job("out/", "monday")
	tuesday := job("out/", "tuesday")
	mondaysTask := taskOf(monday, f.plan(monday).Tasks[0])
	tuesdaysTask := taskOf(tuesday, f.plan(tuesday).Tasks[0])
	f.convert(mondaysTask)
	f.refuses(tuesdaysTask, "out/a.parquet has appeared")
	kit.Equal(t, f.allRows("out"), numbers(0, 1))
}

func TestTasksAppendWhatIsNew(t *testing.T) {
	f := newFolder(t)
	f.writeShards("d/day=1/a", "d/day=2/a")
	j := job("out/", "d")
	j.Append = true
	f.runTasks(j)
	kit.Check(t, os.RemoveAll("d/day=1"))
	f.write("d/day=3/a", shard(2, 3))
	for _, tasks := range []int{1, 0} {
		if done := f.runTasks(j); len(done.Inputs) != tasks {
			t.Errorf("%d tasks, want %d", len(done.Inputs), tasks)
		}
		kit.Equal(t, f.allRows("out"), numbers(0, 3))
	}
}

func TestATaskReadsALocalCopyWithAnotherTime(t *testing.T) {
	f := newFolder(t)
	f.writeShards("a")
	setTime := func(seconds int64) { kit.Check(t, os.Chtimes("a", time.Time{}, time.Unix(seconds, 0))) }
	setTime(1)
	j := job("out/", "a")
	task := taskOf(j, f.plan(j).Tasks[0])
	setTime(2)
	f.convert(task)
	kit.Equal(t, f.rows("out/a.parquet"), numbers(0, 1))

	// If it is the planner's own file that has changed, the job does not end well.
	_, err := dataset.Finish(t.Context(), j)
	kit.Mentions(t, err, "not the output of a as that is now")
	setTime(1)
	kit.Must(dataset.Finish(t.Context(), j))(t)
}

func TestATaskChecksTheRecordsOfATFDSShard(t *testing.T) {
	f, j := newToy(t)
	f.write(toyVersion+"toy-train.tfrecord-00000-of-00002", shard(0, 1))
	plan := f.plan(j)
	f.fails(dataset.Job{Task: &plan.Tasks[0], Spec: plan.Spec, Output: "out/"}, false, "it holds 1 record, but dataset_info.json says 2")
}
