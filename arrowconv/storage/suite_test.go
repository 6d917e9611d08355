package storage_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfarrow/tfarrow/arrowconv/storage"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

// A place is an empty folder of a store.
type place struct {
	*testing.T
	store storage.Store
	root  string
}

func (p place) path(name string) string { return p.root + "/" + name }

func (p place) start(name, text string, replace bool) storage.Writer {
	w := kit.Must(p.store.Create(p.Context(), p.path(name), replace))(p)
	p.Cleanup(w.Abort)
	kit.Must(io.WriteString(w, text))(p)
	return w
}

func (p place) put(name, text string) { kit.Check(p, p.start(name, text, true).Commit()) }

func (p place) stat(name string) storage.Info {
	p.Helper()
	return kit.Must(p.store.Stat(p.Context(), p.path(name)))(p)
}

func (p place) open(info storage.Info) storage.Reader {
	r := kit.Must(p.store.Open(p.Context(), info))(p)
	p.Cleanup(func() { _ = r.Close() })
	return r
}

func (p place) holds(name, want string) {
	p.Helper()
	if got := kit.Must(io.ReadAll(p.open(p.stat(name))))(p); string(got) != want {
		p.Fatalf("%s has %d bytes, %.20q, want %d, %.20q", name, len(got), got, len(want), want)
	}
}

func (p place) lacks(name string) {
	p.Helper()
	_, err := p.store.Stat(p.Context(), p.path(name))
	p.wantError(err, fs.ErrNotExist)
}

// names lists a folder, and ends the names of folders in a slash.
func (p place) names(folder string) (names []string) {
	for _, entry := range kit.Must(p.store.List(p.Context(), p.path(folder)))(p) {
		name := strings.TrimPrefix(filepath.ToSlash(entry.Path), p.root+"/")
		if entry.Kind == storage.Folder {
			name += "/"
		}
		names = append(names, name)
	}
	return names
}

func (p place) wantError(err, want error) {
	p.Helper()
	if !errors.Is(err, want) {
		p.Fatalf("got the error %v, want %v", err, want)
	}
}

func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return string(data)
}

// large takes an object store three parts.
var large = noise(17 << 20)

var suite = map[string]func(place){
	"files of any size come back": func(p place) {
		for _, size := range []int{0, 1, 512 << 10, 512<<10 + 1, 8 << 20, len(large)} {
			p.put("file", large[:size])
			p.holds("file", large[:size])
		}
	},
	"names are taken as they are": func(p place) {
		for _, name := range []string{"a b", "a+b", "a%20b", "a#b&c=d", "día=1/é"} {
			p.put(name, name)
			p.holds(name, name)
		}
		kit.Equal(p, p.names(""), []string{"a b", "a#b&c=d", "a%20b", "a+b", "día=1/"})
	},
	"a listing is sorted, and agrees with Stat": func(p place) {
		for _, name := range []string{"d/a.txt", "d/a/deep/x", "d/b", "dd"} {
			p.put(name, name)
		}
		kit.Equal(p, p.names("d"), []string{"d/a/", "d/a.txt", "d/b"})
		kit.Equal(p, p.names("d/"), p.names("d"))
		for _, entry := range kit.Must(p.store.List(p.Context(), p.path("d")))(p) {
			found := kit.Must(p.store.Stat(p.Context(), entry.Path))(p)
			kit.Equal(p, []string{fmt.Sprint(found)}, []string{fmt.Sprint(entry)})
		}
		if folder := p.stat("d/"); folder.Kind != storage.Folder || folder.ID != p.stat("d").ID {
			p.Errorf("with a slash the folder is %v", folder)
		}
	},
	"what is missing does not exist": func(p place) {
		p.put("file", "x")
		p.lacks("fil")
		p.lacks("folder/")
		_, err := p.store.List(p.Context(), p.path("folder"))
		p.wantError(err, fs.ErrNotExist)
		kit.Check(p, p.store.Remove(p.Context(), p.path("file")))
		p.lacks("file")
		p.wantError(p.store.Remove(p.Context(), p.path("file")), fs.ErrNotExist)
	},
	"ranges end as io.ReaderAt says": func(p place) {
		p.put("file", "0123456789")
		r := p.open(p.stat("file"))
		var got []string
		for _, offset := range []int64{0, 3, 8, 10, 11} {
			part := make([]byte, 4)
			n, err := r.ReadAt(part, offset)
			got = append(got, fmt.Sprintf("%s %v", part[:n], err))
		}
		kit.Equal(p, got, []string{"0123 <nil>", "3456 <nil>", "89 EOF", " EOF", " EOF"})
	},
	"another version is not read": func(p place) {
		for _, later := range []string{"1", "longer than before"} {
			p.put("file", "first")
			listed := p.stat("file")
			p.put("file", later)
			_, err := p.open(listed).ReadAt(make([]byte, 2), 2)
			p.wantError(err, storage.ErrChanged)
		}
	},
	"a file appears only at its commit": func(p place) {
		for _, text := range []string{"small", large} {
			w := p.start("new", text, false)
			kit.Check(p, w.Sync())
			p.lacks("new")
			kit.Check(p, w.Commit())
			w.Abort()
			p.holds("new", text)
			kit.Check(p, p.store.Remove(p.Context(), p.path("new")))
		}
	},
	"an abort or a cancellation leaves the old file": func(p place) {
		p.put("file", "old")
		for _, text := range []string{"", "small", large[:1<<20], large} {
			p.start("file", text, true).Abort()

			ctx, cancel := context.WithCancel(p.Context())
			w := kit.Must(p.store.Create(ctx, p.path("file"), true))(p)
			kit.Must(io.WriteString(w, text))(p)
			cancel()
			p.wantError(w.Commit(), context.Canceled)
			w.Abort()
		}
		p.holds("file", "old")
		kit.Equal(p, p.names(""), []string{"file"})
	},
	"a commit replaces only if asked": func(p place) {
		p.put("file", "old")
		for _, text := range []string{"small", large} {
			w := kit.Must(p.store.Create(p.Context(), p.path("file"), false))(p)
			_, err := io.WriteString(w, text)
			if err == nil {
				err = w.Commit()
			}
			w.Abort()
			p.wantError(err, fs.ErrExist)
		}
		p.holds("file", "old")
	},
}

func TestTheStoresWithoutAnSDKPassTheSuite(t *testing.T) {
	t.Parallel()
	for name, test := range suite {
		t.Run(name, func(t *testing.T) {
			t.Run("local", func(t *testing.T) { test(place{t, storage.Local(), filepath.ToSlash(t.TempDir())}) })
			t.Run("memory", func(t *testing.T) { test(place{t, newMemoryStore(), "memory://bucket"}) })
		})
	}
}
