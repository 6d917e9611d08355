package dataset_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tfarrow/tfarrow/arrowconv/dataset"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
	"github.com/tfarrow/tfarrow/schema"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

// A remoteStore serves the working directory under an address. A job then reads ahead and sends
// requests side by side as for a bucket, which the race detector can watch without any SDK.
type remoteStore struct{ root string }

func (s remoteStore) localPath(address string) string { return strings.TrimPrefix(address, s.root) }

func (s remoteStore) List(ctx context.Context, folder string) ([]storage.Info, error) {
	entries, err := storage.Local().List(ctx, s.localPath(folder))
	for i := range entries {
		entries[i].Path = s.root + entries[i].Path
	}
	return entries, err
}

func (s remoteStore) Stat(ctx context.Context, path string) (storage.Info, error) {
	info, err := storage.Local().Stat(ctx, s.localPath(path))
	info.Path = path
	return info, err
}

func (s remoteStore) Open(ctx context.Context, file storage.Info) (storage.Reader, error) {
	file.Path = s.localPath(file.Path)
	return storage.Local().Open(ctx, file)
}

func (s remoteStore) Create(ctx context.Context, path string, replace bool) (storage.Writer, error) {
	writer, err := storage.Local().Create(ctx, s.localPath(path), replace)
	return struct{ storage.Writer }{writer}, err // without the methods that only a local file has
}

func (s remoteStore) Remove(ctx context.Context, path string) error {
	return storage.Local().Remove(ctx, s.localPath(path))
}

func TestTwoJobsOnOnePrefixDoNotBothSucceed(t *testing.T) {
	const root = "s3://bucket/"
	// The other job runs either while this one infers its spec, or while it converts.
	for _, spec := range []*schema.Spec{nil, numberSpec} {
		f := newFolder(t)
		f.writeShards("ours", "theirs")
		stores := map[string]storage.Store{root: remoteStore{root}}
		other := job(root+"out/", "theirs")
		other.Stores = stores
		runOther := sync.OnceValue(func() error {
			_, err := dataset.Convert(t.Context(), other)
			return err
		})
		j := dataset.Job{Inputs: []string{"ours"}, Output: root + "out/", Spec: spec, Stores: stores}
		j.Store = beforeReading(func(string) error { return runOther() })
		f.refuses(j, root+"out/_SUCCESS has appeared")
		if _, isKept := f.contents("out")["_SUCCESS"]; !isKept || spec == nil && len(f.parts("out")) > 1 {
			t.Errorf("the job has left %v", f.parts("out"))
		}
	}
}

// A store for s3a:// itself also shows that such an address is respelled only for want of one.
func TestARemoteJobGivesTheLocalRows(t *testing.T) {
	f := newFolder(t)
	for i := range 40 {
		f.write(fmt.Sprintf("d/%02d", i), shard(i, i+1))
	}
	f.write("d/large", kit.Framed(kit.Numbered(40, 200, 100_000)...))
	const root = "s3a://host/"
	j := job(root+"out/", root+"d")
	j.Stores = map[string]storage.Store{root: remoteStore{root}, "s3://": nil}
	j.Resume = true
	j.Spec = nil // so that the stored surveys are fetched side by side too
	f.convert(j)
	kit.Equal(t, f.allRows("out"), numbers(0, 240))
	if kept := f.convert(j).KeptFiles; kept != 41 {
		t.Errorf("%d files were kept", kept)
	}
}

// A meteredStore counts the bytes that are downloaded.
type meteredStore struct {
	remoteStore
	downloaded *atomic.Int64
}

func (s meteredStore) Open(ctx context.Context, file storage.Info) (storage.Reader, error) {
	reader, err := s.remoteStore.Open(ctx, file)
	return meteredReader{Reader: reader, downloaded: s.downloaded}, err
}

type meteredReader struct {
	storage.Reader
	downloaded *atomic.Int64
}

func (r meteredReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.downloaded.Add(int64(n))
	return n, err
}

func (r meteredReader) ReadAt(p []byte, offset int64) (int, error) {
	n, err := r.Reader.ReadAt(p, offset)
	r.downloaded.Add(int64(n))
	return n, err
}

func TestABucketWithoutASpecIsDownloadedOnce(t *testing.T) {
	f := newFolder(t)
	noise := rand.NewChaCha8([32]byte{})
	var records [][]byte
	for range 40 {
		picture := make([]byte, 20_000)
		kit.Must(noise.Read(picture))(t)
		records = append(records, kit.Example(kit.Features{"picture": kit.Strings(string(picture))}))
	}
	const root, shards = "s3://bucket/", 40
	for i := range shards {
		f.write(fmt.Sprintf("d/%02d", i), kit.Framed(records...))
	}
	var downloaded atomic.Int64
	stores := map[string]storage.Store{root: meteredStore{remoteStore{root}, &downloaded}}
	f.convert(dataset.Job{Inputs: []string{root + "d"}, Output: root + "out/", Stores: stores})
	// The guess reads the first records, and some megabytes ahead of them.
	if total := int64(shards * len(f.read("d/00"))); downloaded.Load() > total*3/2 {
		t.Errorf("%d bytes were downloaded of %d", downloaded.Load(), total)
	}
	f.convert(dataset.Job{Inputs: []string{"d/39"}, Output: "local.parquet"})
	kit.Equal(t, f.rows("out/39.parquet"), f.rows("local.parquet"))
}
