package dataset_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/tfarrow/tfarrow/arrowconv/dataset"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
	"github.com/tfarrow/tfarrow/testdata/testkit/readback"
)

var numberSpec = kit.Spec(`{'features': [{'name': 'n', 'kind': 'fixed_len', 'dtype': 'int64'}]}`)

// A folder is the working directory of a test.
type folder struct{ *testing.T }

func newFolder(t *testing.T) folder {
	if runtime.GOOS == "windows" {
		t.Skip("the tests need links and locks")
	}
	t.Chdir(t.TempDir())
	return folder{t}
}

func (f folder) write(path string, data []byte) {
	kit.Check(f, os.MkdirAll(filepath.Dir(path), 0o700))
	kit.Check(f, os.WriteFile(path, data, 0o600))
}

// writeShards gives each path one record, numbered from 0.
func (f folder) writeShards(paths ...string) {
	for i, path := range paths {
		f.write(path, shard(i, i+1))
	}
}

func (f folder) link(name, target string) {
	kit.Check(f, os.MkdirAll(filepath.Dir(name), 0o700))
	kit.Check(f, os.Symlink(target, name))
}

func (f folder) read(path string) []byte { return kit.Must(os.ReadFile(path))(f) }

func (f folder) rows(path string) []string {
	_, rows := readback.Table(f, f.read(path))
	return rows
}

// contents returns every file below a directory, hidden ones too.
func (f folder) contents(dir string) map[string]string {
	files := make(map[string]string)
	kit.Check(f, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[name] = string(f.read(filepath.Join(dir, name)))
		}
		return err
	}))
	return files
}

// job returns a job that reads the column n.
func job(output string, inputs ...string) dataset.Job {
	return dataset.Job{Inputs: inputs, Output: output, Spec: numberSpec, Columns: []string{"n"}}
}

type outcome struct {
	*dataset.Report
	warnings, hints []string
}

func (o outcome) inputs() (names []string) {
	for _, in := range o.Inputs {
		names = append(names, in.Input)
	}
	return names
}

func (o outcome) kept() (names []string) {
	for _, in := range o.Inputs {
		if in.Kept {
			names = append(names, in.Input)
		}
	}
	return names
}

type converter func(context.Context, dataset.Job) (*dataset.Report, error)

func (f folder) try(job dataset.Job) (outcome, error) { return f.tryWith(dataset.Convert, job) }

func (f folder) tryWith(convert converter, job dataset.Job) (outcome, error) {
	var o outcome
	job.Allocator = kit.Allocator(f)
	job.OnWarning = func(warning dataset.Warning) {
		if warning.IsHint {
			o.hints = append(o.hints, warning.Message)
		} else {
			o.warnings = append(o.warnings, warning.Message)
		}
	}
	var err error
	o.Report, err = convert(f.Context(), job)
	return o, err
}

func (f folder) convert(job dataset.Job) outcome {
	f.Helper()
	return kit.Must(f.try(job))(f)
}

// warns wants one warning for each of the texts, in order.
func (f folder) warns(job dataset.Job, texts ...string) {
	f.Helper()
	f.wantMessages(f.convert(job).warnings, texts)
}

// hints is warns for hints.
func (f folder) hints(job dataset.Job, texts ...string) {
	f.Helper()
	f.wantMessages(f.convert(job).hints, texts)
}

func (f folder) wantMessages(messages, texts []string) {
	f.Helper()
	if len(messages) != len(texts) {
		f.Fatalf("want %d messages, got:\n%s", len(texts), strings.Join(messages, "\n"))
	}
	for i, text := range texts {
		kit.Mentions(f, messages[i], text)
	}
}

func (f folder) fails(job dataset.Job, isRefusal bool, texts ...string) {
	f.Helper()
	_, err := f.try(job)
	if err == nil || errors.Is(err, dataset.ErrRefused) != isRefusal {
		f.Fatalf("want a failure with isRefusal=%t, got: %v", isRefusal, err)
	}
	kit.Mentions(f, err, texts...)
}

func (f folder) refuses(job dataset.Job, texts ...string) {
	f.Helper()
	f.fails(job, true, texts...)
}

// hookedStore is the local store, with a say before an input is opened or a folder listed.
type hookedStore struct {
	storage.FileSystem
	before func(path string) error
}

func beforeReading(hook func(path string) error) storage.Store {
	return hookedStore{FileSystem: storage.Local(), before: hook}
}

func (s hookedStore) Open(ctx context.Context, file storage.Info) (storage.Reader, error) {
	if err := s.before(file.Path); err != nil {
		return nil, err
	}
	return s.FileSystem.Open(ctx, file)
}

func (s hookedStore) List(ctx context.Context, folder string) ([]storage.Info, error) {
	if err := s.before(folder); err != nil {
		return nil, err
	}
	return s.FileSystem.List(ctx, folder)
}

func shard(from, to int) []byte { return kit.Framed(kit.Numbered(from, to-from, 8)...) }

func numbers(from, to int) (rows []string) {
	for n := from; n < to; n++ {
		rows = append(rows, strconv.Itoa(n))
	}
	return rows
}
