package storage_test

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/tfarrow/tfarrow/arrowconv/storage"
	"github.com/tfarrow/tfarrow/arrowconv/storage/internal/objects"
)

// A memoryBucket tests what the object stores share without an SDK, which is slow to compile for the race detector.
// It does what a service may and seldom does: its first page is empty, each other has one entry, and it ignores ranges.
type memoryBucket struct {
	mu      sync.Mutex
	objects map[string]memoryObject
	uploads int
}

type memoryObject struct {
	objects.Object
	data string
}

func newMemoryStore() storage.Store {
	return objects.New("memory", storage.BucketOptions{}, func(context.Context, string, storage.BucketOptions) (objects.Bucket, error) {
		return &memoryBucket{objects: make(map[string]memoryObject)}, nil
	})
}

func (b *memoryBucket) find(key string) (memoryObject, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if object, ok := b.objects[key]; ok {
		return object, nil
	}
	return memoryObject{}, objects.Answer{Status: http.StatusNotFound}.Failure()
}

func (b *memoryBucket) Stat(_ context.Context, key string) (objects.Object, error) {
	object, err := b.find(key)
	return object.Object, err
}

func (b *memoryBucket) List(_ context.Context, query objects.Query) (objects.Page, error) {
	if query.Token == "" {
		return objects.Page{NextToken: "\x00"}, nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, key := range slices.Sorted(maps.Keys(b.objects)) {
		rest, isBelow := strings.CutPrefix(key, query.Prefix)
		if !isBelow || key <= query.Token {
			continue
		}
		if folder, _, isDeeper := strings.Cut(rest, "/"); isDeeper {
			prefix := query.Prefix + folder + "/"
			return objects.Page{Prefixes: []string{prefix}, NextToken: prefix + "\xff"}, nil
		}
		return objects.Page{Objects: []objects.Object{b.objects[key].Object}, NextToken: key}, nil
	}
	return objects.Page{}, nil
}

func (b *memoryBucket) Download(_ context.Context, key, _ string) (objects.Download, error) {
	object, err := b.find(key)
	return objects.Download{Body: io.NopCloser(strings.NewReader(object.data)), Version: object.Version, ContentLength: object.Size}, err
}

func (b *memoryBucket) Upload(_ context.Context, upload objects.Upload) error {
	data, err := io.ReadAll(upload.Source)
	if err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if _, exists := b.objects[upload.Key]; exists && !upload.Replace {
		return objects.ErrTaken
	}
	b.uploads++
	object := objects.Object{Key: upload.Key, Size: int64(len(data)), Version: fmt.Sprint(b.uploads), Metadata: upload.Metadata}
	b.objects[upload.Key] = memoryObject{object, string(data)}
	return nil
}

func (b *memoryBucket) Delete(_ context.Context, key string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.objects, key)
	return nil
}
