package dataset_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tfarrow/tfarrow/arrowconv/dataset"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

var errKilled = errors.New("killed")

// A mortalStore lets only so many files appear or go, as if the job were then killed.
type mortalStore struct {
	storage.FileSystem
	changesLeft *atomic.Int64
}

func (s mortalStore) change(do func() error) error {
	if s.changesLeft.Add(-1) < 0 {
		return errKilled
	}
	return do()
}

func (s mortalStore) Remove(ctx context.Context, path string) error {
	return s.change(func() error { return s.FileSystem.Remove(ctx, path) })
}

func (s mortalStore) Create(ctx context.Context, path string, replace bool) (storage.Writer, error) {
	w, err := s.FileSystem.Create(ctx, path, replace)
	return mortalWriter{Writer: w, store: s}, err
}

type mortalWriter struct {
	storage.Writer
	store mortalStore
}

func (w mortalWriter) Commit() error { return w.store.change(w.Writer.Commit) }

// A delivery is one version of an input: its records have the ids from first on.
type delivery struct {
	first, count int
	// root is the folder of all inputs when it was converted, or "" until then.
	root string
}

// A lake is a directory that grows, and a model of what it should hold.
type lake struct {
	folder
	random *rand.Rand
	job    dataset.Job
	clock  int

	root string
	// present are the inputs that exist, and held those whose rows the directory has, by relative path.
	present map[string]*delivery
	held    map[string][]*delivery
	nextID  int
}

// deliver writes an input with new ids, and with some of a few keys.
func (l *lake) deliver(name string) {
	d := &delivery{first: l.nextID, count: 1 + l.random.IntN(12)}
	l.nextID += d.count
	keys := l.random.IntN(8)
	var all []kit.Features
	for id := range d.count {
		features := kit.Features{"0id": kit.Ints(int64(d.first + id)), "padding": kit.Strings(strings.Repeat("x", 300))}
		for bit, value := range [][]byte{kit.Ints(1), kit.Floats(1), kit.Strings("x")} {
			if keys&(1<<bit) != 0 && l.random.IntN(4) > 0 {
				features[fmt.Sprint("key", bit)] = value
			}
		}
		all = append(all, features)
	}
	l.write(l.root+"/"+name, records(all...))
	l.touch(name)
	l.present[name] = d
}

func (l *lake) touch(name string) {
	l.clock++
	kit.Check(l, os.Chtimes(l.root+"/"+name, time.Time{}, time.Unix(int64(l.clock), 0)))
}

func (l *lake) expire(name string) {
	kit.Check(l, os.Remove(l.root+"/"+name))
	delete(l.present, name)
}

// passDay adds inputs, and now and then changes, touches, expires or moves some.
func (l *lake) passDay(day int) {
	for _, name := range slices.Sorted(maps.Keys(l.present)) {
		switch l.random.IntN(12) {
		case 0:
			l.deliver(name)
		case 1:
			l.touch(name)
		case 2, 3, 4:
			l.expire(name)
		}
	}
	for part := range 1 + l.random.IntN(2) {
		l.deliver(fmt.Sprintf("day=%d/part-%d-%d", day/2, day%2, part))
	}
	if l.random.IntN(5) == 0 {
		moved := fmt.Sprint("moved", day)
		kit.Check(l, os.Rename(l.root, moved))
		l.root = moved
	}
}

// conflicts returns the inputs for which the job must be refused.
func (l *lake) conflicts() (names []string) {
	for name, d := range l.present {
		for _, earlier := range l.held[name] {
			isChanged := earlier.root == l.root
			isJoined := l.job.FileSize > 0
			if earlier != d && (isChanged && (isJoined || !l.job.Overwrite) || !isChanged && !isJoined) {
				names = append(names, name)
				break
			}
		}
	}
	return names
}

func (l *lake) night() {
	l.job.Inputs = []string{l.root}
	l.job.Overwrite = l.random.IntN(3) == 0
	if conflicts := l.conflicts(); len(conflicts) > 0 {
		before := l.contents("lake")
		l.refuses(l.job)
		if !maps.Equal(before, l.contents("lake")) {
			l.Fatal("a refusal has changed the directory")
		}
		for _, name := range conflicts {
			l.expire(name)
		}
	}
	for range l.random.IntN(3) {
		killed := l.job
		store := mortalStore{FileSystem: storage.Local(), changesLeft: new(atomic.Int64)}
		store.changesLeft.Store(l.random.Int64N(5))
		killed.Store = store
		if _, err := l.try(killed); err != nil && !errors.Is(err, errKilled) {
			l.Fatal(err)
		}
	}
	l.convert(l.job)
	for name, d := range l.present {
		if d.root == "" {
			d.root = l.root
			if l.job.FileSize == 0 {
				l.held[name] = nil // it was redone
			}
			l.held[name] = append(l.held[name], d)
		}
	}
}

func (l *lake) wantEveryRowOnce() {
	var want, got []string
	for name, deliveries := range l.held {
		for _, d := range deliveries {
			for id := range d.count {
				want = append(want, fmt.Sprint(path.Dir(name), " ", d.first+id))
			}
		}
	}
	for _, name := range l.parts("lake") {
		for _, row := range l.rows("lake/" + name) {
			got = append(got, path.Dir(name)+" "+strings.Fields(row)[0])
		}
	}
	kit.Equal(l, slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
}

var nightSeeds = flag.Uint64("nights", 12, "how many random lakes to grow")

func TestRandomNightsKeepEveryRowOnce(t *testing.T) {
	for seed := range *nightSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			l := &lake{
				folder: newFolder(t), random: rand.New(rand.NewPCG(seed, 20)), job: appendJob(),
				root: "in", present: make(map[string]*delivery), held: make(map[string][]*delivery),
			}
			l.job.FileSize = int64(seed%2) * 4000
			for day := range 8 {
				l.passDay(day)
				l.night()
				l.wantEveryRowOnce()
			}
		})
	}
}
