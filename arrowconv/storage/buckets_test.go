//go:build !nobuckets

package storage_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tfarrow/tfarrow/arrowconv/storage"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
	"github.com/tfarrow/tfarrow/testdata/testkit/buckets"
)

func TestMain(m *testing.M) {
	defer buckets.Start()()
	m.Run()
}

func inBucket(t *testing.T, b *buckets.Bucket, options storage.BucketOptions) place {
	return place{t, b.NewStore(options), b.Root}
}

func wantNoUploads(t *testing.T, b *buckets.Bucket) {
	if minio, ok := b.Backend.(buckets.MinIO); ok && minio.Uploads() > 0 {
		t.Errorf("%d uploads are left", minio.Uploads())
	}
}

func TestBucketsPassTheSuite(t *testing.T) {
	t.Parallel()
	for name, test := range suite {
		t.Run(name, func(t *testing.T) {
			buckets.Each(t, func(t *testing.T, b *buckets.Bucket) {
				test(inBucket(t, b, storage.BucketOptions{}))
				wantNoUploads(t, b)
			})
		})
	}
}

func always(fault buckets.Fault) func(*http.Request) buckets.Fault {
	return func(*http.Request) buckets.Fault { return fault }
}

// everyOther gives the first request the fault, and then every second one.
func everyOther(fault buckets.Fault) func(*http.Request) buckets.Fault {
	count := 0
	return func(*http.Request) buckets.Fault {
		count++
		if count%2 == 1 {
			return fault
		}
		return buckets.None
	}
}

func TestFolderMarkersAreNoFiles(t *testing.T) {
	buckets.Each(t, func(t *testing.T, b *buckets.Bucket) {
		for _, key := range []string{"d/", "d/sub/", "d/sub/x", "d/sub_$folder$", "d/empty", "bare/"} {
			b.Backend.Put(key, nil)
		}
		p := inBucket(t, b, storage.BucketOptions{})
		kit.Equal(t, p.names("d"), []string{"d/empty", "d/sub/"})
		kit.Equal(t, p.names("d/sub"), []string{"d/sub/x"})
		kit.Equal(t, p.names("bare"), nil)
	})
}

// MinIO cannot hold these keys.
func TestOddKeysHideNoObject(t *testing.T) {
	t.Parallel()
	b := buckets.GCS(t)
	b.Backend.Put("d", nil)
	b.Backend.Put("d//x", []byte("x"))
	p := inBucket(t, b, storage.BucketOptions{})
	if found := p.stat("d"); found.Kind != storage.Folder {
		t.Errorf("the marker is taken for %v", found)
	}
	kit.Equal(t, p.names(""), []string{"d/"})
	nameless := kit.Must(p.store.List(t.Context(), p.path("d")))(t)[0]
	kit.Equal(t, p.names(strings.TrimPrefix(nameless.Path, b.Root+"/")), []string{"d//x"})
}

func TestBrokenRequestsAreRetried(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]buckets.Fault{"503": buckets.Unavailable, "cut request": buckets.CutRequest} {
		t.Run(name, func(t *testing.T) {
			buckets.Each(t, func(t *testing.T, b *buckets.Bucket) {
				b.Proxy.SetFaults(everyOther(fault))
				p := inBucket(t, b, storage.BucketOptions{})
				for _, text := range []string{"small", large} {
					p.put("file", text)
					p.holds("file", text)
				}
				kit.Equal(t, p.names(""), []string{"file"})
				kit.Check(t, p.store.Remove(t.Context(), p.path("file")))
				p.lacks("file")
			})
		})
	}
}

func TestADownloadGoesOnWhereItBrokeOff(t *testing.T) {
	buckets.Each(t, func(t *testing.T, b *buckets.Bucket) {
		b.Backend.Put("file", []byte(large[:1<<20]))
		p := inBucket(t, b, storage.BucketOptions{Timeout: 2 * time.Second})
		listed := p.stat("file")
		faults := []buckets.Fault{buckets.CutAnswer, buckets.Stall, buckets.CutAnswer, buckets.None}
		var ranges []string
		b.Proxy.SetFaults(func(r *http.Request) buckets.Fault {
			ranges = append(ranges, r.Header.Get("Range"))
			return faults[min(len(ranges), len(faults))-1]
		})
		got := kit.Must(io.ReadAll(p.open(listed)))(t)
		b.Proxy.SetFaults(nil)
		if string(got) != large[:1<<20] {
			t.Errorf("got %d other bytes", len(got))
		}
		kit.Equal(t, ranges[:4], []string{"bytes=0-1048575", "bytes=524288-1048575", "bytes=786432-1048575", "bytes=917504-1048575"})
	})
}

func TestADownloadDoesNotGoOnWithAnotherVersion(t *testing.T) {
	buckets.Each(t, func(t *testing.T, b *buckets.Bucket) {
		b.Backend.Put("file", []byte("first text"))
		p := inBucket(t, b, storage.BucketOptions{})
		r := p.open(p.stat("file"))
		b.Proxy.SetFaults(everyOther(buckets.CutAnswer))
		kit.Must(r.Read(make([]byte, 2)))(t)
		b.Backend.Put("file", []byte("other text"))
		_, err := io.ReadAll(r)
		p.wantError(err, storage.ErrChanged)
	})
}

func TestACutListingIsNoShortOne(t *testing.T) {
	buckets.Each(t, func(t *testing.T, b *buckets.Bucket) {
		var want []string
		for i := range 1100 {
			want = append(want, fmt.Sprintf("d/%04d", i))
			b.Backend.Put(want[i], []byte("x"))
		}
		b.Proxy.SetFaults(everyOther(buckets.CutAnswer))
		kit.Equal(t, inBucket(t, b, storage.BucketOptions{}).names("d"), want)
	})
}

func TestACommitWhoseAnswerIsLostSucceeds(t *testing.T) {
	// Only the request that makes the object appear loses its answer.
	isLast := func(r *http.Request) bool {
		return endsUpload(r) || r.URL.Query().Get("uploadType") == "multipart" || strings.HasSuffix(r.Header.Get("Content-Range"), fmt.Sprint("/", len(large)))
	}
	buckets.Each(t, func(t *testing.T, b *buckets.Bucket) {
		p := inBucket(t, b, storage.BucketOptions{})
		for name, text := range map[string]string{"small": "text", "large": large} {
			lost := 0
			b.Proxy.SetFaults(func(r *http.Request) buckets.Fault {
				if lost == 0 && isLast(r) {
					lost++
					return buckets.LoseAnswer
				}
				return buckets.None
			})
			kit.Check(t, p.start(name, text, false).Commit())
			b.Proxy.SetFaults(nil)
			if lost == 0 {
				t.Error("no answer was lost")
			}
			p.holds(name, text)
		}
	})
}

func TestAFailureNamesTheObjectAndTheCause(t *testing.T) {
	buckets.Each(t, func(t *testing.T, b *buckets.Bucket) {
		p := inBucket(t, b, storage.BucketOptions{Attempts: 2})
		p.put("file", "text")
		listed := p.stat("file")
		for fault, cause := range map[buckets.Fault]string{
			buckets.Denied:      "access denied",
			buckets.Unavailable: "503 Service Unavailable",
			buckets.CutRequest:  "the request failed",
		} {
			b.Proxy.SetFaults(always(fault))
			_, statErr := p.store.Stat(t.Context(), listed.Path)
			_, listErr := p.store.List(t.Context(), listed.Path)
			_, readErr := io.ReadAll(p.open(listed))
			for _, err := range []error{statErr, listErr, readErr, p.start("file", "new", true).Commit(), p.store.Remove(t.Context(), listed.Path)} {
				kit.Mentions(t, err, listed.Path, cause)
				if errors.Is(err, fs.ErrNotExist) || errors.Is(err, io.EOF) || strings.Contains(err.Error(), "http://") {
					t.Errorf("%v passes for an end, or shows a request's URL", err)
				}
			}
		}
		b.Proxy.SetFaults(nil)
		p.holds("file", "text")

		_, err := p.store.Stat(t.Context(), b.Scheme+"://absent/file")
		kit.Mentions(t, err, "://absent/file: no such bucket")
	})
}

func TestAnUploadThatFailsHalfWayLeavesNothing(t *testing.T) {
	buckets.Each(t, func(t *testing.T, b *buckets.Bucket) {
		b.Proxy.SetFaults(func(r *http.Request) buckets.Fault {
			if r.URL.Query().Get("partNumber") == "2" || strings.HasPrefix(r.Header.Get("Content-Range"), "bytes 8388608-") {
				return buckets.Unavailable
			}
			return buckets.None
		})
		w := kit.Must(b.NewStore(storage.BucketOptions{Attempts: 2}).Create(t.Context(), b.Root+"/file", true))(t)
		_, _ = io.WriteString(w, large) // the commit repeats its error
		kit.Mentions(t, w.Commit(), "/file", "503")
		w.Abort()
		wantNoUploads(t, b)
		if left := b.Backend.Contents(""); len(left) > 0 {
			t.Errorf("%d objects are left", len(left))
		}
	})
}

func TestAnUploadCarriesItsChecksum(t *testing.T) {
	buckets.Each(t, func(t *testing.T, b *buckets.Bucket) {
		var headers []string
		b.Proxy.SetFaults(func(r *http.Request) buckets.Fault {
			headers = append(headers, fmt.Sprint(r.Header))
			return buckets.None
		})
		inBucket(t, b, storage.BucketOptions{}).put("file", large)
		b.Proxy.SetFaults(nil)
		kit.Mentions(t, strings.ToLower(strings.Join(headers, "\n")), "crc32")
	})
}

func TestS3FindsABucketsRegion(t *testing.T) {
	b := buckets.S3(t)
	t.Setenv("AWS_REGION", "")
	p := inBucket(t, b, storage.BucketOptions{})
	p.put("file", "text")
	p.holds("file", "text")
}

func TestS3Credentials(t *testing.T) {
	b := buckets.S3(t)
	b.Backend.Put("file", []byte("text"))
	stat := func(anonymous bool) error {
		_, err := b.NewStore(storage.BucketOptions{Anonymous: anonymous}).Stat(t.Context(), b.Root+"/file")
		if err != nil && strings.Contains(err.Error(), "hush") {
			t.Errorf("a secret shows: %v", err)
		}
		return err
	}
	t.Setenv("AWS_SECRET_ACCESS_KEY", "hush")
	kit.Mentions(t, stat(false), "access denied", "signature")

	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "")
	kit.Mentions(t, stat(false), "no credentials", "--anonymous")

	useAWSConfig(t, "[default]\ncredential_process = echo hush\n")
	kit.Mentions(t, stat(false), "credential_process")

	kit.Mentions(t, stat(true), "access denied")
	b.Backend.(buckets.MinIO).AllowAnyone("s3:GetObject", "s3:ListBucket")
	kit.Check(t, stat(true))
}
