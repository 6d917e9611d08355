package sink_test

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/account"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/outputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/plan"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/run"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/sink"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
	"github.com/tfarrow/tfarrow/arrowconv/internal/decode"
	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/arrowconv/internal/scan"
	"github.com/tfarrow/tfarrow/arrowconv/internal/work"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

// A job is the least that a sink needs around it.
type job struct {
	plan   *plan.Plan
	tools  sink.Tools
	runner *run.Runner
}

func newJob(t *testing.T, store storage.Store, output string, fileSize int64) job {
	shard := kit.Framed(kit.Numbered(0, 8, 1000)...)
	kit.InFolderWith(t, map[string][]byte{"d/a": shard, "d/b": shard})
	router := stores.NewRouter(nil, store)
	all := kit.Must((&inputs.Lister{Store: router}).List(t.Context(), []string{"d"}))(t)
	tools := sink.Tools{Store: router, Files: outputs.NewFiles(router, false), Opener: inputs.NewOpener(router, all, 0), Pool: work.NewPool(2, 64<<20), Allocator: kit.Allocator(t)}
	t.Cleanup(tools.Files.Close)
	tools.Ledger = kit.Must(account.NewLedger(t.Context(), account.New(account.Callbacks{}), tools.Files, all, account.LedgerOptions{}))(t)
	request := &plan.Request{Store: router, Files: tools.Files, Opener: tools.Opener, Inputs: all, Output: output, Encoding: plan.Encoding{IsIPC: true, FileSize: fileSize}}
	open := request.OpenFile
	if outputs.EndsInSlash(output) {
		open = request.OpenDirectory
	}
	decoding := kit.Must(decode.NewPlan(record.RawSpec(), decode.Additions{}))(t)
	tools.Ledger.Log.Expect(decoding.Expected)
	runner := &run.Runner{Opener: tools.Opener, Ledger: tools.Ledger, Scan: scan.Config{Pool: tools.Pool, Allocator: tools.Allocator, BatchSize: 2}}
	return job{plan: kit.Must(open(t.Context()))(t).Plan(decoding, nil), tools: tools, runner: runner}
}

func (j job) convert(t *testing.T) (sink.Sink, error) {
	out, ctx, err := sink.New(t.Context(), j.plan, j.tools)
	kit.Check(t, err)
	return out, j.runner.Convert(ctx, j.plan, out)
}

// written returns what lies in the working directory, but for the inputs.
func written(t *testing.T) string {
	names := slices.Concat(kit.Must(filepath.Glob("[^do]*"))(t), kit.Must(filepath.Glob("out/*"))(t))
	return strings.Join(names, " ")
}

func TestOnlyACommitCompletesTheOutput(t *testing.T) {
	for _, c := range []struct {
		output             string
		fileSize           int64
		aborted, committed string
	}{
		{"single", 0, "", "single"},
		{"out/", 0, "out/a.arrow out/b.arrow", "out/_SUCCESS out/a.arrow out/b.arrow"},
		{"out/", 1 << 20, "out/part-00000.arrow", "out/_SUCCESS out/part-00000.arrow"},
	} {
		out := kit.Must(newJob(t, storage.Local(), c.output, c.fileSize).convert(t))(t)
		out.Abort()
		kit.Equal(t, []string{written(t)}, []string{c.aborted})

		out = kit.Must(newJob(t, storage.Local(), c.output, c.fileSize).convert(t))(t)
		kit.Check(t, out.Commit(t.Context()))
		out.Abort()
		kit.Equal(t, []string{written(t)}, []string{c.committed})
	}
}

// A lateFailureStore fails to store the second part, but only once the third is ready to appear.
type lateFailureStore struct {
	storage.Store
	thirdIsSynced chan struct{}
}

type lateFailureWriter struct {
	storage.Writer
	beforeSync func() error
}

func (w lateFailureWriter) Sync() error { return errors.Join(w.beforeSync(), w.Writer.Sync()) }

func (s lateFailureStore) Create(ctx context.Context, path string, replace bool) (storage.Writer, error) {
	w, err := s.Store.Create(ctx, path, replace)
	return lateFailureWriter{Writer: w, beforeSync: sync.OnceValue(func() error {
		switch path {
		case "out/part-00001.arrow":
			<-s.thirdIsSynced
			return errors.New("the disk is full")
		case "out/part-00002.arrow":
			close(s.thirdIsSynced)
		}
		return nil
	})}, err
}

func TestAPartNeverAppearsBeforeTheOneBeforeIt(t *testing.T) {
	out, err := newJob(t, lateFailureStore{Store: storage.Local(), thirdIsSynced: make(chan struct{})}, "out/", 3000).convert(t)
	out.Abort()
	kit.Mentions(t, err, "the disk is full")
	kit.Equal(t, []string{written(t)}, []string{"out/part-00000.arrow"})
}
