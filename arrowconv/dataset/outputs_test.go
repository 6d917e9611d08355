package dataset_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tfarrow/tfarrow/arrowconv/dataset"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

func TestTheExtensionOrTheJobPicksTheFormat(t *testing.T) {
	f := newFolder(t)
	f.writeShards("in")
	for output, magic := range map[string]string{"o": "PAR1", "o.parquet": "PAR1", "o.arrow": "ARROW1", "o.FEATHER": "ARROW1"} {
		f.warns(job(output, "in"))
		kit.Equal(t, []string{string(f.read(output)[:len(magic)])}, []string{magic})
	}
	f.warns(job("o.json", "in"), "o.json will hold Parquet")
	j := job("p.parquet", "in")
	j.Format = dataset.IPC
	f.warns(j, "p.parquet will hold Arrow IPC")
}

func TestASecondJobOnADirectoryIsRefused(t *testing.T) {
	f := newFolder(t)
	f.writeShards("a")
	f.link("alias", "out")
	second := job("alias/", "a")
	second.Overwrite = true
	var secondErr error
	first := job("out/", "a")
	first.Store = beforeReading(func(path string) error {
		if path == "a" {
			_, secondErr = f.try(second)
		}
		return nil
	})
	f.convert(first)
	if !errors.Is(secondErr, dataset.ErrRefused) {
		t.Fatalf("the second job: %v", secondErr)
	}
	kit.Mentions(t, secondErr, "another job is writing to alias/")
	f.convert(second)
}

func TestAFileThatAppearsIsNotReplaced(t *testing.T) {
	for output, appears := range map[string]string{"o.parquet": "o.parquet", "out/": "out/in.parquet", "p.parquet": "report.json"} {
		f := newFolder(t)
		f.writeShards("in")
		j := job(output, "in")
		j.ReportFile = "report.json"
		j.Store = beforeReading(func(path string) error {
			if path == "in" {
				return os.WriteFile(appears, []byte("mine"), 0o600)
			}
			return nil
		})
		f.refuses(j, appears+" has appeared", "--overwrite")
		kit.Equal(t, []string{string(f.read(appears))}, []string{"mine"})
	}
}

func TestOutputsNeverShareAPlace(t *testing.T) {
	f := newFolder(t)
	f.writeShards("d/a", "d/day=1/b", "d/day=2/b")
	f.link("here", ".")
	f.link("pointer", "o.parquet")
	kit.Check(t, os.Mkdir("elsewhere", 0o700))
	f.link("out/day=1", "../elsewhere")
	for _, c := range []struct{ output, report, want string }{
		{"o.parquet", "here/o.parquet", "two outputs"},
		{"o.parquet", "pointer", "two outputs"},
		{"-", "/dev/stdout", "two outputs"},
		{"out/", "here/out/a.parquet", "part of the dataset"},
		{"out/", "out/report.arrow", "part of the dataset"},
		{"out/", "elsewhere/b.parquet", "part of the dataset"},
		{"out/", "out/_SUCCESS", "needed for the dataset"},
		{"out/", "out/day=2", "needed for the dataset"},
		{"new/", "new", "needed for the dataset"},
	} {
		if c.output == "-" && os.SameFile(kit.Must(os.Stdout.Stat())(t), kit.Must(os.Stat(os.DevNull))(t)) {
			continue
		}
		j := job(c.output, "d")
		j.ReportFile = c.report
		j.Overwrite = true
		f.refuses(j, c.report, c.want)
	}
	f.link("out/day=2", "../elsewhere")
	f.refuses(job("out/", "d"), "out/day=1 and out/day=2 are one folder")
	if files := f.contents("."); len(files) != 3 {
		t.Errorf("refused jobs left files: %v", slices.Sorted(maps.Keys(files)))
	}
}

func TestWhatIsInTheWayIsRefusedBeforeAnyWork(t *testing.T) {
	for want, prepare := range map[string]func(f folder){
		"out/k=1 is not a directory":       func(f folder) { f.write("out/k=1", nil) },
		"out/k=1 is not a directory, but":  func(f folder) { f.link("out/k=1", "nowhere") },
		"out/k=1/z.parquet is a directory": func(f folder) { f.write("out/k=1/z.parquet/_SUCCESS", nil) },
		"out/ is not a directory":          func(f folder) { f.write("out", nil) },
		"out and out/k=1 are one folder":   func(f folder) { f.link("out/k=1", ".") },
		"a name that is too long":          func(f folder) { f.writeShards("d/k=1/" + strings.Repeat("z", 250)) },
		"out/k=1/z.parquet would mix into the": func(f folder) {
			f.write("elsewhere/z.parquet", []byte("mine"))
			f.link("out/k=1", "../elsewhere")
		},
	} {
		f := newFolder(t)
		f.writeShards("d/a", "d/k=1/z")
		prepare(f)
		before := f.contents(".")
		j := job("out/", "d")
		j.Overwrite = true
		f.refuses(j, want)
		if !maps.Equal(before, f.contents(".")) {
			t.Errorf("%s: the refused job changed files", want)
		}
	}
	f := newFolder(t)
	f.writeShards("in")
	f.refuses(job(strings.Repeat("o", 300), "in"), "too long")
}

func TestOverwriteNamesWhatItDeletes(t *testing.T) {
	f := newFolder(t)
	f.writeShards("d/a", "d/b", "d/k=1/c")
	f.warns(job("out/", "d"))
	j := job("out/", "d/a")
	j.Overwrite = true
	f.warns(j, "deleted out/b.parquet", "deleted out/k=1/c.parquet")
	if left := kit.Must(os.ReadDir("out"))(t); len(left) != 2 {
		t.Errorf("want only _SUCCESS and a.parquet, found %v", left)
	}
}

func TestNothingIsDeletedThroughALink(t *testing.T) {
	f := newFolder(t)
	f.writeShards("a/k=1/x", "b/k=2/y", "c/k=1/z")
	f.convert(job("first/", "a"))
	before := f.contents("first")
	f.link("second/k=1", "../first/k=1")
	j := job("second/", "b")
	j.Overwrite = true
	f.warns(j, "1 other file, such as second/k=1")
	j.Inputs = []string{"c"}
	f.refuses(j, "second/k=1/x.parquet", "behind a link")
	if !maps.Equal(before, f.contents("first")) {
		t.Error("the other dataset has changed")
	}
}

func TestTheSurveysAreNeverOverwritten(t *testing.T) {
	f := newFolder(t)
	f.writeShards("in")
	f.write("surveys", nil)
	f.refuses(dataset.Job{Inputs: []string{"in"}, Output: "surveys", SurveysFile: "surveys", Overwrite: true}, "never overwritten")
}

// urlStore shows the working directory as the bucket test://bucket/, and knows no other path.
type urlStore struct{ storage.Store }

const bucket = "test://bucket/"

func localPath(url string) string {
	if path, ok := strings.CutPrefix(url, bucket); ok {
		return path
	}
	return "missing/" + url
}

func (s urlStore) List(ctx context.Context, folder string) ([]storage.Info, error) {
	entries, err := s.Store.List(ctx, localPath(folder))
	for i := range entries {
		entries[i].Path = bucket + entries[i].Path
	}
	return entries, err
}

func (s urlStore) Stat(ctx context.Context, path string) (storage.Info, error) {
	info, err := s.Store.Stat(ctx, localPath(path))
	info.Path = path
	return info, err
}

func (s urlStore) Open(ctx context.Context, file storage.Info) (storage.Reader, error) {
	file.Path = localPath(file.Path)
	return s.Store.Open(ctx, file)
}

func (s urlStore) Create(ctx context.Context, path string, replace bool) (storage.Writer, error) {
	return s.Store.Create(ctx, localPath(path), replace)
}

func (s urlStore) Remove(ctx context.Context, path string) error {
	return s.Store.Remove(ctx, localPath(path))
}

func TestAStoreMayHaveURLsAsPaths(t *testing.T) {
	f := newFolder(t)
	f.writeShards("d/k=1/a", "d/k=2/a")
	j := job(bucket+"out/", bucket+"d/*/a")
	j.Store = urlStore{storage.Local()}
	j.Resume = true
	f.convert(j)
	kit.Equal(t, f.convert(j).kept(), []string{bucket + "d/k=1/a", bucket + "d/k=2/a"})
	kit.Equal(t, slices.Sorted(maps.Keys(f.contents("out"))), []string{"_SUCCESS", "k=1/a.parquet", "k=2/a.parquet"})
}

func TestWarningsAboutOutputs(t *testing.T) {
	f := newFolder(t)
	f.writeShards("logs/10:00", "logs/11:00")
	f.warns(job("out/", "logs"), "Spark cannot open out/10:00.parquet")
	f.warns(job("12:00.parquet", "logs"), "Spark cannot open 12:00.parquet")
}

func TestALargeFooterGetsAWarningAlsoWhenItIsKept(t *testing.T) {
	f := newFolder(t)
	features := make(kit.Features)
	for i := range 100 {
		features[fmt.Sprint(i, strings.Repeat("k", 4000))] = kit.Ints(1)
	}
	f.write("in", kit.Framed(slices.Repeat([][]byte{kit.Example(features)}, 40)...))
	j := dataset.Job{Inputs: []string{"in"}, Output: "o.parquet", RowGroupSize: 1, BatchSize: 1}
	f.warns(j, "o.parquet has a Parquet footer of")
	j.Output = "out/"
	j.Resume = true
	fresh := f.convert(j).warnings
	kit.Mentions(t, fresh, "out/in.parquet has a Parquet footer of", "15 MB")
	resumed := f.convert(j)
	kit.Equal(t, resumed.kept(), []string{"in"})
	kit.Equal(t, resumed.warnings, fresh)
}

// journalStore notes each call that changes a file, and can fail one. It is no FileSystem, as a bucket would not be.
type journalStore struct {
	storage.Store
	steps  []string
	failAt string
}

func (s *journalStore) note(step string) error {
	s.steps = append(s.steps, step)
	if step == s.failAt {
		return errors.New("the store is down")
	}
	return nil
}

func (s *journalStore) Remove(ctx context.Context, path string) error {
	if err := s.note("remove " + path); err != nil {
		return err
	}
	return s.Store.Remove(ctx, path)
}

func (s *journalStore) Create(ctx context.Context, path string, replace bool) (storage.Writer, error) {
	w, err := s.Store.Create(ctx, path, replace)
	return journalWriter{Writer: w, store: s, path: path}, err
}

type journalWriter struct {
	storage.Writer
	store *journalStore
	path  string
}

func (w journalWriter) Sync() error { return w.store.note("sync " + w.path) }

func (w journalWriter) Commit() error {
	if err := w.store.note("commit " + w.path); err != nil {
		return err
	}
	return w.Writer.Commit()
}

func TestSuccessIsMarkedLastAndNeverAfterAFailure(t *testing.T) {
	steps := []string{
		"remove out/_SUCCESS",
		"sync out/a.parquet", "commit out/a.parquet",
		"remove out/b.parquet",
		"sync rejects", "sync report", "sync out/_SUCCESS",
		"commit rejects", "commit report", "commit out/_SUCCESS",
	}
	for at, failAt := range append(steps, "nothing") {
		f := newFolder(t)
		f.writeShards("a", "b")
		f.convert(job("out/", "a", "b"))
		store := &journalStore{Store: storage.Local(), failAt: failAt}
		j := job("out/", "a")
		j.Store = store
		j.Overwrite = true
		j.RejectsFile = "rejects"
		j.ReportFile = "report"
		_, err := f.try(j)
		if (err == nil) != (failAt == "nothing") {
			t.Errorf("with a failure of %s: %v", failAt, err)
		}
		want := steps[:min(at+1, len(steps))]
		if failAt == "commit out/_SUCCESS" {
			want = append(want, "remove report")
		}
		kit.Equal(t, store.steps, want)
		for name := range f.contents(".") {
			if strings.HasSuffix(name, ".tmp") {
				t.Errorf("with a failure of %s, %s is left", failAt, name)
			}
		}
	}
}
