package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

// inTempDir makes an empty folder the working directory.
func inTempDir(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the tests need links, modes and locks")
	}
	t.Chdir(t.TempDir())
}

func put(t *testing.T, path, text string) { kit.Check(t, os.WriteFile(path, []byte(text), 0o600)) }

// files returns "name=contents" for each file in a folder, hidden ones too.
func files(t *testing.T, folder string) (found []string) {
	for _, entry := range kit.Must(os.ReadDir(folder))(t) {
		if entry.Type().IsRegular() {
			found = append(found, entry.Name()+"="+string(kit.Must(os.ReadFile(filepath.Join(folder, entry.Name())))(t)))
		}
	}
	return found
}

func start(t *testing.T, store Store, path, text string, replace bool) Writer {
	w := kit.Must(store.Create(t.Context(), path, replace))(t)
	t.Cleanup(w.Abort)
	kit.Must(io.WriteString(w, text))(t)
	return w
}

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got the error %v, want %v", err, want)
	}
}

func TestAFileIsSyncedBeforeItAppearsAndItsFolderAfter(t *testing.T) {
	inTempDir(t)
	here := kit.Must(Local().Resolve("."))(t)
	var synced []string
	store := &local{link: os.Link, fsync: func(file *os.File) error {
		name := kit.Must(filepath.Rel(here, kit.Must(Local().Resolve(file.Name()))(t)))(t)
		if strings.HasSuffix(name, ".tmp") {
			name = "the data"
		}
		if _, err := os.Stat("a/b/file"); err == nil {
			name += " with the file"
		}
		synced = append(synced, name)
		return nil
	}}
	kit.Check(t, start(t, store, "a/b/file", "new", false).Commit())
	kit.Check(t, store.Remove(t.Context(), "a/b/file"))
	kit.Equal(t, synced, []string{".", "a", "the data", "a/b with the file", "a/b"})
}

func TestAFileThatIsNotCommittedLeavesTheOldOne(t *testing.T) {
	inTempDir(t)
	put(t, "file", "old")
	start(t, Local(), "file", "aborted", true).Abort()

	failure := errors.New("no disk")
	unsynced := start(t, &local{fsync: func(*os.File) error { return failure }}, "file", "unsynced", true)
	wantError(t, unsynced.Commit(), failure)
	unsynced.Abort()

	ctx, cancel := context.WithCancel(t.Context())
	cancelled := kit.Must(Local().Create(ctx, "file", true))(t)
	cancel()
	wantError(t, cancelled.Commit(), context.Canceled)
	cancelled.Abort()
	kit.Equal(t, files(t, "."), []string{"file=old"})
}

func TestCommitReplacesOnlyIfAsked(t *testing.T) {
	withoutHardLinks := &local{fsync: (*os.File).Sync, link: func(_, _ string) error { return errors.ErrUnsupported }}
	for _, store := range []Store{Local(), withoutHardLinks} {
		inTempDir(t)
		slow := start(t, store, "file", "slow", false)
		kit.Check(t, start(t, store, "file", "quick", false).Commit())
		wantError(t, slow.Commit(), fs.ErrExist)
		slow.Abort()
		kit.Equal(t, files(t, "."), []string{"file=quick"})

		w := start(t, store, "file", "replaced", true)
		kit.Check(t, w.Commit())
		w.Abort()
		kit.Equal(t, files(t, "."), []string{"file=replaced"})
	}
}

func TestReplacingKeepsTheLinkAndThePermissions(t *testing.T) {
	inTempDir(t)
	kit.Check(t, os.Mkdir("real", 0o700))
	kit.Check(t, os.Symlink("real/file", "link"))
	kit.Check(t, start(t, Local(), "link", "first", false).Commit())
	for _, mode := range []fs.FileMode{0o600, 0o666} {
		kit.Check(t, os.Chmod("real/file", mode))
		kit.Check(t, start(t, Local(), "link", "second", true).Commit())
		if got := kit.Must(os.Stat("real/file"))(t).Mode(); got != mode {
			t.Errorf("the mode %v became %v", mode, got)
		}
	}
	kit.Equal(t, files(t, "."), nil)
	kit.Equal(t, files(t, "real"), []string{"file=second"})
}

func TestResolve(t *testing.T) {
	inTempDir(t)
	kit.Check(t, os.MkdirAll("a/b", 0o700))
	for name, target := range map[string]string{"deep": "a/b", "dangling": "deep/new", "loop": "loop"} {
		kit.Check(t, os.Symlink(target, name))
	}
	here := kit.Must(Local().Resolve("."))(t)
	for path, want := range map[string]string{"deep/../x": "a/x", "dangling": "a/b/new", "dangling/more/": "a/b/new/more"} {
		kit.Equal(t, []string{kit.Must(Local().Resolve(path))(t)}, []string{filepath.Join(here, want)})
	}
	_, err := Local().Resolve("loop")
	kit.Mentions(t, err, "too many")
}

func TestAFileIsReadAsItWasListedOrNotAtAll(t *testing.T) {
	for name, change := range map[string]func() error{
		"shrunk":  func() error { return os.Truncate("file", 2) },
		"grown":   func() error { return os.Truncate("file", 9) },
		"touched": func() error { return os.Chtimes("file", time.Time{}, time.Unix(1, 0)) },
		"removed": func() error { return os.Remove("file") },
		"renamed": func() error { return os.Rename("other", "file") },
	} {
		t.Run(name, func(t *testing.T) {
			inTempDir(t)
			put(t, "file", "four")
			put(t, "other", "other")
			r := kit.Must(Local().Open(t.Context(), kit.Must(Local().Stat(t.Context(), "file"))(t)))(t)
			defer func() { kit.Check(t, r.Close()) }()
			kit.Must(r.Read(make([]byte, 1)))(t)
			kit.Check(t, change())
			_, err := io.ReadAll(r)
			wantError(t, err, ErrChanged)
		})
	}
}

func TestALockKeepsOthersOutAndLeavesNothing(t *testing.T) {
	inTempDir(t)
	kit.Check(t, os.Symlink("a/b", "link"))
	unlock := kit.Must(Local().Lock("a/b"))(t)
	_, err := Local().Lock("link")
	wantError(t, err, ErrLocked)
	kit.Equal(t, files(t, "a/b"), nil)
	unlock()
	_, err = os.Stat("a")
	wantError(t, err, fs.ErrNotExist)
	kit.Must(Local().Lock("link"))(t)()
}

func TestSweepRemovesOnlyWhatWritersLeft(t *testing.T) {
	inTempDir(t)
	put(t, ".tfarrow-notes.tmp", "mine")
	start(t, Local(), "a", "of a", false)
	start(t, Local(), "b", "of b", false)
	kit.Check(t, Local().Sweep("a"))
	if left := strings.Join(files(t, "."), " "); strings.Contains(left, "of a") || !strings.Contains(left, "of b") {
		t.Errorf("after a sweep for one file: %s", left)
	}
	kit.Check(t, Local().Sweep("."))
	kit.Equal(t, files(t, "."), []string{".tfarrow-notes.tmp=mine"})
}

func TestPartsAreWrittenInOrderHoweverMany(t *testing.T) {
	inTempDir(t)
	var parts [][]byte
	for i := range 3000 {
		parts = append(parts, []byte(strings.Repeat(strconv.Itoa(i), i%3)))
	}
	w := start(t, Local(), "file", "first", false).(*localWriter)
	kit.Check(t, w.WriteParts(parts))
	kit.Check(t, w.Commit())
	kit.Equal(t, files(t, "."), []string{"file=first" + string(slices.Concat(parts...))})
	if w.WriteParts(parts) == nil {
		t.Error("a closed file takes more parts")
	}
}
