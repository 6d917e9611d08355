// Package objects makes a storage.Store of an object store. It holds all that the
// services have in common: folders, retries, and downloads that go on after a break.
//
// A path is an address such as s3://bucket/key, in which nothing is escaped. A
// folder is a prefix that ends in a slash, and exists while some key starts with it.
package objects

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"github.com/tfarrow/tfarrow/arrowconv/storage"
)

// An Opener finds the credentials for a bucket. A store keeps each bucket that it has opened.
type Opener func(ctx context.Context, name string, options storage.BucketOptions) (Bucket, error)

type store struct {
	scheme  string
	options storage.BucketOptions
	open    Opener

	mu      sync.Mutex
	buckets map[string]Bucket
}

// New returns the store of a scheme such as "s3". It sends no request until it is used.
func New(scheme string, options storage.BucketOptions, open Opener) storage.Store {
	return &store{scheme: scheme, options: options, open: open, buckets: make(map[string]Bucket)}
}

// A place is an address, taken apart.
type place struct {
	bucket  Bucket
	retries Retries
	root    string // the address of the bucket, with its slash
	key     string
}

func (s *store) locate(ctx context.Context, address string) (place, error) {
	start := s.scheme + "://"
	rest, hasScheme := strings.CutPrefix(address, start)
	name, key, _ := strings.Cut(rest, "/")
	if !hasScheme || name == "" {
		return place{}, fmt.Errorf("want an address such as %sBUCKET/KEY", start)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.buckets[name] == nil {
		bucket, err := s.open(ctx, name, s.options)
		if err != nil {
			return place{}, finalError(ctx, err)
		}
		s.buckets[name] = bucket
	}
	return place{bucket: s.buckets[name], retries: RetriesOf(s.options), root: start + name + "/", key: key}, nil
}

// Remove deletes an object. A folder needs no removing.
func (s *store) Remove(ctx context.Context, path string) error {
	at, err := s.locate(ctx, path)
	if err != nil {
		return pathError("remove", path, err)
	}
	return pathError("remove", path, at.remove(ctx))
}

// remove looks first. S3 does not say whether it had anything to delete, and
// a job that has nothing to delete should need no permission to.
func (p place) remove(ctx context.Context) error {
	if _, err := p.object(ctx); err != nil {
		return err
	}
	err := p.retries.Do(ctx, func() error { return p.bucket.Delete(ctx, p.key) })
	if isMissing(err) {
		return nil // an attempt whose answer was lost has done it
	}
	return err
}

// object describes the object at the place's key.
func (p place) object(ctx context.Context) (Object, error) {
	return Retry(ctx, p.retries, func() (Object, error) { return p.bucket.Stat(ctx, p.key) })
}

func pathError(operation, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: operation, Path: path, Err: err}
}

func isMissing(err error) bool { return errors.Is(err, fs.ErrNotExist) }
