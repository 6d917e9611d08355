// Package stores finds the store of each path of a job, and hides the latency of those that are far away.
package stores

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"strings"
	"sync"

	"github.com/tfarrow/tfarrow/arrowconv/storage"
)

// A Router is the Store of one job, made of several.
type Router struct {
	byPrefix map[string]storage.Store
	rest     storage.Store

	mu sync.Mutex
	// described holds what Stat has found at URLs. The checks of an output ask for it many times.
	described map[string]description
}

type description struct {
	info storage.Info
	err  error
}

// NewRouter returns a Router that gives a path to the store with its longest prefix, or else to rest.
// If rest is nil, the other paths are local ones.
func NewRouter(byPrefix map[string]storage.Store, rest storage.Store) *Router {
	return &Router{byPrefix: byPrefix, rest: rest, described: make(map[string]description)}
}

func (r *Router) storeOf(path string) storage.Store {
	store := cmp.Or[storage.Store](r.rest, storage.Local())
	longest := -1
	for prefix, candidate := range r.byPrefix {
		if len(prefix) > longest && hasPrefix(path, prefix) {
			store = candidate
			longest = len(prefix)
		}
	}
	return store
}

// hasPrefix reports whether a path belongs to the store of a prefix. The prefix hdfs://host/ also takes hdfs://host.
func hasPrefix(path, prefix string) bool { return strings.HasPrefix(path+"/", prefix) }

// FileSystem returns the store of a path, if that has links, locks and real folders.
func (r *Router) FileSystem(path string) (storage.FileSystem, bool) {
	fileSystem, ok := r.storeOf(path).(storage.FileSystem)
	return fileSystem, ok
}

// Stat is part of [storage.Store]. For a URL it repeats its first answer, until the job changes that path.
func (r *Router) Stat(ctx context.Context, path string) (storage.Info, error) {
	if !IsURL(path) {
		return r.storeOf(path).Stat(ctx, path)
	}
	r.mu.Lock()
	known, isKnown := r.described[path]
	r.mu.Unlock()
	if isKnown {
		return known.info, known.err
	}
	info, err := r.storeOf(path).Stat(ctx, path)
	// A failure is kept too, or each check would wait for all of its retries.
	if ctx.Err() == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.described[path] = description{info: info, err: err}
	}
	return info, err
}

func (r *Router) forget(path string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.described, path)
}

// List is part of [storage.Store].
func (r *Router) List(ctx context.Context, folder string) ([]storage.Info, error) {
	return r.storeOf(folder).List(ctx, folder)
}

// Open is part of [storage.Store].
func (r *Router) Open(ctx context.Context, file storage.Info) (storage.Reader, error) {
	return r.storeOf(file.Path).Open(ctx, file)
}

// Create is part of [storage.Store].
func (r *Router) Create(ctx context.Context, path string, replace bool) (storage.Writer, error) {
	r.forget(path)
	return r.storeOf(path).Create(ctx, path, replace)
}

// Remove is part of [storage.Store], but succeeds if nothing is there. A repeated request may find its own work done.
func (r *Router) Remove(ctx context.Context, path string) error {
	r.forget(path)
	if err := r.storeOf(path).Remove(ctx, path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
