package dataset_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tfarrow/tfarrow/arrowconv"
	"github.com/tfarrow/tfarrow/arrowconv/dataset"
	"github.com/tfarrow/tfarrow/schema"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

func TestEveryBatchButTheLastHasTheBatchSize(t *testing.T) {
	f := newFolder(t)
	random := rand.New(rand.NewPCG(4, 4))
	for input := range 9 {
		all := make([]kit.Features, random.IntN(30))
		for i := range all {
			n := random.Int64N(100)
			all[i] = kit.Features{"list": kit.Ints(make([]int64, n%4)...), "pair": kit.Floats(float32(n), 1), "flag": kit.Ints(n % 2), "text": kit.Strings(fmt.Sprint(n))}
			delete(all[i], []string{"list", "pair", "flag", "text", ""}[random.IntN(5)])
		}
		f.write(fmt.Sprintf("d/k=%d/x", input), kit.Gzip(records(all...)))
	}
	spec := kit.Spec(`{'features': [{'name': 'list', 'kind': 'var_len', 'dtype': 'int64'}, {'name': 'text', 'kind': 'fixed_len', 'dtype': 'utf8', 'nullable': true},
		{'name': 'pair', 'kind': 'fixed_len', 'dtype': 'float32', 'shape': [2], 'nullable': true},
		{'name': 'flag', 'kind': 'fixed_len', 'dtype': 'int64', 'nullable': true, 'as': {'dtype': 'bool'}}]}`)
	for _, explode := range [][]string{nil, {"list"}} {
		j := dataset.Job{Inputs: []string{"d"}, Spec: spec, Explode: explode, Allocator: kit.Allocator(t)}
		want := kit.Must(f.readAll(j))(t)[1:]
		for _, j.BatchSize = range []int{1, 7, 40, 1000} {
			reader := kit.Must(dataset.NewReader(t.Context(), j))(t)
			var rows []string
			for batch, err := range reader.All() {
				kit.Check(t, err)
				if int(batch.NumRows()) != min(j.BatchSize, len(want)-len(rows)) {
					t.Errorf("after %d rows, a batch of %d, want %d", len(rows), batch.NumRows(), j.BatchSize)
				}
				rows = append(rows, kit.Rows(t, batch)...)
			}
			reader.Release()
			kit.Equal(t, rows, want)
		}
	}
}

func TestAReaderGivesTheRowsBeforeAnErrorAndReportsOnlyAtItsEnd(t *testing.T) {
	f := newFolder(t)
	f.write("a", slices.Concat(shard(0, 3), kit.Framed([]byte("\xff")), shard(3, 5)))
	j := job("", "a")
	j.BatchSize = 2
	j.ReportFile = "report"
	j.Allocator = kit.Allocator(t)
	var seen []string
	reader := kit.Must(dataset.NewReader(t.Context(), j))(t)
	for batch, err := range reader.All() {
		if bad, isBad := errors.AsType[*arrowconv.RecordError](err); isBad {
			seen = append(seen, fmt.Sprint("record ", bad.Record))
		} else {
			seen = append(seen, kit.Rows(t, batch)...)
		}
	}
	reader.Release()
	kit.Equal(t, seen, append(numbers(0, 3), "record 3"))

	j.MaxBadRecords = 1
	unfinished := kit.Must(dataset.NewReader(t.Context(), j))(t)
	unfinished.Next()
	unfinished.Release()
	kit.Equal(t, slices.Collect(maps.Keys(f.contents("."))), []string{"a"})
	kit.Equal(t, kit.Must(f.readAll(j))(t)[1:], numbers(0, 5))
	kit.Mentions(t, string(f.read("report")), `"skipped": 1`)
}

func TestAPanicInReadReachesTheCallerAndLeavesNothing(t *testing.T) {
	f := newFolder(t)
	f.writeShards("a", "b")
	j := job("", "a", "b")
	j.Allocator = kit.Allocator(t)
	j.RejectsFile = "rejects"
	j.OnProgress = func(dataset.Progress) {}
	defer func() {
		if recovered := recover(); recovered != "mine" || len(f.contents(".")) != 2 {
			t.Errorf("recovered %v, with %d files", recovered, len(f.contents(".")))
		}
	}()
	_, _ = dataset.Read(t.Context(), j, func(arrow.RecordBatch) error { panic("mine") })
}

func TestAReaderRefusesWhatItCannotHonour(t *testing.T) {
	f := newFolder(t)
	f.writeShards("a")
	for field, j := range map[string]dataset.Job{
		"Output": {Output: "out"}, "FileSize": {FileSize: 1}, "RowGroupSize": {RowGroupSize: 1}, "Compression": {Compression: "zstd"}, "Resume": {Resume: true}, "Append": {Append: true},
	} {
		j.Inputs = []string{"a"}
		_, err := dataset.NewReader(t.Context(), j)
		kit.Mentions(t, err, "takes no "+field)
	}
	_, err := dataset.Open(t.Context(), []string{"a"}, nil, arrowconv.WithOpener(func(string) (io.ReadCloser, error) { return nil, io.EOF }))
	kit.Mentions(t, err, "WithOpener")
}

func TestWithColumnsPicksFromAGivenSpec(t *testing.T) {
	f := newFolder(t)
	f.writeShards("a")
	spec := kit.Must(arrowconv.Infer(t.Context(), []string{"a"}))(t)
	for _, open := range []func(context.Context, []string, *schema.Spec, ...arrowconv.Option) (*arrowconv.Reader, error){dataset.Open, arrowconv.Open} {
		reader := kit.Must(open(t.Context(), []string{"a"}, spec, arrowconv.WithColumns("n")))(t)
		kit.Equal(t, kit.Must(kit.Drain(t, reader))(t), numbers(0, 1))
		_, err := open(t.Context(), []string{"a"}, spec, arrowconv.WithColumns("m"))
		kit.Mentions(t, err, `no column "m"`)
	}
}
