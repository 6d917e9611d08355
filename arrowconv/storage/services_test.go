//go:build !nobuckets

package storage_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tfarrow/tfarrow/arrowconv/storage"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
	"github.com/tfarrow/tfarrow/testdata/testkit/buckets"
)

// These tests play what the real services do, and the test servers do not.

// isDownload reports whether a request asks for an object's bytes.
func isDownload(r *http.Request) bool { return r.Header.Get("Range") != "" }

// endsUpload reports whether a request makes an object appear in S3.
func endsUpload(r *http.Request) bool {
	hasID := r.URL.Query().Has("uploadId")
	return r.Method == http.MethodPut && !hasID || r.Method == http.MethodPost && hasID
}

// refusing returns a mock that refuses the requests that it picks.
func refusing(status int, body string, picks func(*http.Request) bool) buckets.Mock {
	return func(w http.ResponseWriter, r *http.Request, service http.Handler) {
		if picks(r) {
			buckets.Refuse(w, r, status, body)
		} else {
			service.ServeHTTP(w, r)
		}
	}
}

func useAWSConfig(t *testing.T, text string) {
	path := filepath.Join(t.TempDir(), "config")
	kit.Check(t, os.WriteFile(path, []byte(text), 0o600))
	t.Setenv("AWS_CONFIG_FILE", path)
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "")
}

func useHTTPS(t *testing.T) {
	endpoint, certificate := buckets.HTTPS(t)
	t.Setenv("AWS_ENDPOINT_URL", endpoint)
	t.Setenv("AWS_CA_BUNDLE", certificate)
}

// stallOneUpload leaves the first large request unread, and wants the object to arrive all the same.
func stallOneUpload(t *testing.T, b *buckets.Bucket) {
	var stalls atomic.Int32
	b.Proxy.SetFaults(func(r *http.Request) buckets.Fault {
		if r.ContentLength > 4<<20 && stalls.CompareAndSwap(0, 1) {
			return buckets.StopReading
		}
		return buckets.None
	})
	p := inBucket(t, b, storage.BucketOptions{Timeout: 2 * time.Second})
	p.put("file", large)
	p.holds("file", large)
	if stalls.Load() == 0 {
		t.Error("no upload has stalled")
	}
}

func TestAnUploadThatNobodyReadsIsRetried(t *testing.T) { buckets.Each(t, stallOneUpload) }

func TestAnUploadThatNobodyReadsIsRetriedOverTLS(t *testing.T) {
	b := buckets.S3(t)
	useHTTPS(t)
	t.Setenv("AWS_DEFAULTS_MODE", "standard") // which has the SDK bring a dialer of its own
	stallOneUpload(t, b)
}

func TestAnUnknownCertificateIsNotRetried(t *testing.T) {
	b := buckets.S3(t)
	endpoint, _ := buckets.HTTPS(t)
	t.Setenv("AWS_ENDPOINT_URL", endpoint)
	// With retries, so many attempts would outlast the test.
	_, err := b.NewStore(storage.BucketOptions{Attempts: 1000}).Stat(t.Context(), b.Root+"/file")
	kit.Mentions(t, err, b.Root+"/file", "certificate")
}

func TestASilentServiceIsGivenUp(t *testing.T) {
	buckets.Each(t, func(t *testing.T, b *buckets.Bucket) {
		b.Backend.Put("d/file", []byte("text"))
		b.Proxy.SetFaults(func(r *http.Request) buckets.Fault {
			if r.URL.Query().Has("prefix") {
				return buckets.Stall
			}
			return buckets.None
		})
		_, err := b.NewStore(storage.BucketOptions{Attempts: 1, Timeout: 2 * time.Second}).List(t.Context(), b.Root+"/d")
		kit.Mentions(t, err, b.Root+"/d", "silent for too long")
	})
}

func TestOnlyOneLayerRetries(t *testing.T) {
	t.Setenv("AWS_MAX_ATTEMPTS", "5")
	for _, b := range []*buckets.Bucket{buckets.GCS(t), buckets.S3(t)} {
		p := inBucket(t, b, storage.BucketOptions{Attempts: 3})
		p.put("file", "text")
		listed := p.stat("file")
		for name, call := range map[string]func() error{
			"stat":  func() error { _, err := p.store.Stat(t.Context(), listed.Path); return err },
			"list":  func() error { _, err := p.store.List(t.Context(), b.Root); return err },
			"write": func() error { return p.start("file", "new", true).Commit() },
			"read":  func() error { _, err := io.ReadAll(p.open(listed)); return err },
		} {
			var requests atomic.Int32
			b.Proxy.SetFaults(func(r *http.Request) buckets.Fault {
				if name == "write" && (r.Method == http.MethodHead || r.Method == http.MethodGet) {
					return buckets.None // it asks whether only the answer was lost
				}
				requests.Add(1)
				return buckets.Unavailable
			})
			kit.Mentions(t, call(), "503")
			if requests.Load() != 3 {
				t.Errorf("%s: %s took %d requests", b.Scheme, name, requests.Load())
			}
		}
	}
}

func TestABrokenDownloadOfAGzipEncodedObjectGoesOnAtTheRightByte(t *testing.T) {
	t.Parallel()
	b := buckets.GCS(t)
	stored := kit.Gzip([]byte(large[:100_000] + strings.Repeat("text", 100_000)))
	b.Backend.(buckets.FakeGCS).PutEncoded("file", stored, "gzip")
	p := inBucket(t, b, storage.BucketOptions{})
	listed := p.stat("file")
	for _, ignoresRanges := range []bool{false, true} {
		b.Proxy.SetMock(func(w http.ResponseWriter, r *http.Request, service http.Handler) {
			if r.Header.Get("Accept-Encoding") != "gzip" {
				t.Error("Cloud Storage would inflate this download")
			}
			if ignoresRanges {
				r.Header.Del("Range")
			}
			service.ServeHTTP(w, r)
		})
		b.Proxy.SetFaults(everyOther(buckets.CutAnswer))
		if got := kit.Must(io.ReadAll(p.open(listed)))(t); string(got) != string(stored) {
			t.Errorf("got %d other bytes", len(got))
		}
		part := make([]byte, 1000)
		kit.Must(p.open(listed).ReadAt(part, 70_000))(t)
		kit.Equal(t, []string{string(part)}, []string{string(stored[70_000:71_000])})
	}
}

func TestADownloadOfOtherBytesIsRefused(t *testing.T) {
	buckets.Each(t, func(t *testing.T, b *buckets.Bucket) {
		b.Backend.Put("file", []byte("0123456789"))
		p := inBucket(t, b, storage.BucketOptions{})
		listed := p.stat("file")
		b.Proxy.SetMock(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.Header().Set("Content-Range", "bytes 5-9/10")
			w.WriteHeader(http.StatusPartialContent)
			_, _ = io.WriteString(w, "56789")
		})
		_, err := p.open(listed).ReadAt(make([]byte, 5), 0)
		kit.Mentions(t, err, "does not send the bytes that were asked for")
	})
}

func TestARoleNeedsNoRegionAndIsRenewed(t *testing.T) {
	b := buckets.S3(t)
	b.Backend.Put("file", []byte("text"))
	var sessions atomic.Int32
	sts := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>%s</AccessKeyId><SecretAccessKey>%s</SecretAccessKey>
			<SessionToken></SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>`,
			buckets.AccessKey, buckets.SecretKey)
		sessions.Add(1)
	}))
	defer sts.Close()
	t.Setenv("AWS_ENDPOINT_URL_STS", sts.URL)
	t.Setenv("AWS_REGION", "")
	useAWSConfig(t, "[default]\nrole_arn = arn:aws:iam::123456789012:role/reader\nsource_profile = user\n"+
		"[profile user]\naws_access_key_id = made-up\naws_secret_access_key = made-up\n")
	p := inBucket(t, b, storage.BucketOptions{})
	p.holds("file", "text")

	b.Proxy.SetMock(refusing(http.StatusBadRequest, expiredToken, func(*http.Request) bool { return sessions.Load() == 1 }))
	p.holds("file", "text")
	if sessions.Load() != 2 {
		t.Errorf("the role was assumed %d times", sessions.Load())
	}
}

var expiredToken = buckets.S3Error("ExpiredToken", "The provided token has expired.")

func TestAnExpiredTokenIsNamed(t *testing.T) {
	t.Parallel()
	b := buckets.S3(t)
	b.Proxy.SetMock(refusing(http.StatusBadRequest, expiredToken, func(*http.Request) bool { return true }))
	// With retries, so many attempts would outlast the test.
	_, err := b.NewStore(storage.BucketOptions{Attempts: 1000}).Stat(t.Context(), b.Root+"/file")
	kit.Mentions(t, err, b.Root+"/file", "the credentials have expired", "The provided token has expired")
}

func TestAWrongClockIsCorrected(t *testing.T) {
	t.Parallel()
	b := buckets.S3(t)
	b.Proxy.SetMock(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		now := time.Now().Add(time.Hour)
		w.Header().Set("Date", now.UTC().Format(http.TimeFormat))
		if signed, _ := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date")); now.Sub(signed).Abs() > 15*time.Minute {
			buckets.Refuse(w, r, http.StatusForbidden, buckets.S3Error("RequestTimeTooSkewed", "The difference is too large."))
		}
	})
	inBucket(t, b, storage.BucketOptions{}).put("file", "text")
}

func TestAStoreWithoutConditionalWritesIsAskedFirst(t *testing.T) {
	t.Parallel()
	b := buckets.S3(t)
	notImplemented := buckets.S3Error("NotImplemented", "A header you provided implies functionality that is not implemented")
	hasCondition := func(r *http.Request) bool { return r.Header.Get("If-None-Match") != "" }
	b.Proxy.SetMock(refusing(http.StatusNotImplemented, notImplemented, hasCondition))
	for name, text := range map[string]string{"small": "text", "large": large} {
		p := inBucket(t, b, storage.BucketOptions{})
		kit.Check(t, p.start(name, text, false).Commit())
		p.wantError(p.start(name, text[1:], false).Commit(), fs.ErrExist)
		p.holds(name, text)
	}
	wantNoUploads(t, b)

	// A store that ignores the condition must not get the request at all.
	b.Proxy.SetMock(refusing(http.StatusOK, "", hasCondition))
	p := inBucket(t, b, storage.BucketOptions{})
	p.wantError(p.start("small", "other", false).Commit(), fs.ErrExist)

	b.Proxy.SetMock(refusing(http.StatusNotImplemented, notImplemented, hasCondition))
	b.Proxy.SetFaults(func(r *http.Request) buckets.Fault {
		if endsUpload(r) {
			return buckets.None
		}
		return buckets.Denied
	})
	kit.Mentions(t, p.start("small", "other", false).Commit(), "no conditional writes", "--overwrite")
	kit.Equal(t, []string{b.Backend.Contents("")["small"]}, []string{"text"})
}

func TestAConditionStopsAWriterThatMayNotLook(t *testing.T) {
	t.Parallel()
	b := buckets.S3(t)
	b.Backend.Put("file", []byte("old"))
	b.Backend.(buckets.MinIO).AllowAnyone("s3:PutObject", "s3:AbortMultipartUpload")
	p := inBucket(t, b, storage.BucketOptions{Anonymous: true})
	for _, text := range []string{"small", large} {
		p.wantError(p.start("file", text, false).Commit(), fs.ErrExist)
	}
	kit.Equal(t, []string{b.Backend.Contents("")["file"]}, []string{"old"})
	wantNoUploads(t, b)
}

// This test counts attempts, so it runs alone: beside other tests on the same server, an upload now and then takes one more.
func TestAConflictIsRetried(t *testing.T) {
	b := buckets.S3(t)
	conflict := buckets.S3Error("ConditionalRequestConflict", "A conflicting operation occurred.")
	p := inBucket(t, b, storage.BucketOptions{})
	for name, text := range map[string]string{"small": "text", "large": large} {
		var attempts atomic.Int32
		b.Proxy.SetMock(refusing(http.StatusConflict, conflict, func(r *http.Request) bool { return endsUpload(r) && attempts.Add(1) == 1 }))
		kit.Check(t, p.start(name, text, false).Commit())
		p.holds(name, text)
		if attempts.Load() != 2 {
			t.Errorf("%s took %d attempts", name, attempts.Load())
		}
	}

	// After a conflict, Amazon may want a large upload begun anew, and its bytes are gone by then.
	b.Proxy.SetMock(refusing(http.StatusNotFound, buckets.S3Error("NoSuchUpload", "The upload does not exist."), endsUpload))
	err := p.start("dropped", large, false).Commit()
	kit.Mentions(t, err, "dropped the unfinished upload", "run the job again")
	if errors.Is(err, fs.ErrNotExist) {
		t.Error("a dropped upload passes for a missing file")
	}
}

func TestAStatusOf200IsNotYetASuccess(t *testing.T) {
	t.Parallel()
	// S3 sends its status before it has joined the parts.
	for _, body := range []string{buckets.S3Error("InternalError", "Please try again."), "", `<?xml version="1.0" encoding="UTF-8"?>  `} {
		b := buckets.S3(t)
		var commits, listings atomic.Int32
		b.Proxy.SetMock(refusing(http.StatusOK, body, func(r *http.Request) bool {
			return endsUpload(r) && commits.Add(1) == 1 || r.URL.Query().Has("prefix") && listings.Add(1) == 1
		}))
		p := inBucket(t, b, storage.BucketOptions{})
		p.put("file", large[:9<<20])
		kit.Equal(t, p.names(""), []string{"file"})
	}
}

func TestAListingWithoutItsRestIsRefused(t *testing.T) {
	t.Parallel()
	b := buckets.S3(t)
	page := "<ListBucketResult><IsTruncated>true</IsTruncated><Contents><Key>a</Key></Contents></ListBucketResult>"
	b.Proxy.SetMock(refusing(http.StatusOK, page, func(r *http.Request) bool { return r.Method == http.MethodGet && !isDownload(r) }))
	_, err := b.NewStore(storage.BucketOptions{}).List(t.Context(), b.Root)
	kit.Mentions(t, err, "cut a listing short")
}

func TestKeysAreNeverRewritten(t *testing.T) {
	buckets.Each(t, func(t *testing.T, b *buckets.Bucket) {
		keys := []string{"a\x01b", "a__0x41__b"}
		p := inBucket(t, b, storage.BucketOptions{})
		for _, key := range keys {
			b.Backend.Put(key, []byte(key))
			p.holds(key, key)
		}
		kit.Equal(t, p.names(""), keys)
	})
}

func TestChecksumsCanBeLeftOut(t *testing.T) {
	b := buckets.S3(t)
	t.Setenv("AWS_REQUEST_CHECKSUM_CALCULATION", "when_required")
	b.Proxy.SetMock(refusing(http.StatusBadRequest, "", func(r *http.Request) bool {
		return strings.Contains(strings.ToLower(fmt.Sprint(r.Header)), "crc32")
	}))
	p := inBucket(t, b, storage.BucketOptions{})
	for _, text := range []string{"small", large} {
		p.put("file", text)
		p.holds("file", text)
	}
}
