// Package buckets runs object stores on 127.0.0.1 for tests: a real MinIO, and fake-gcs-server.
//
// It points both SDKs there through the environment, which commands inherit, so
// no test reaches past this machine or asks a metadata address. The tests of one
// process share the two servers, and each has buckets of its own, so they may run side by side.
package buckets

import (
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tfarrow/tfarrow/arrowconv/storage"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

// The made-up keys that MinIO takes.
const (
	AccessKey = "tfarrow-test"
	SecretKey = "made-up-secret"
)

// A Bucket is a new, empty bucket behind a proxy.
type Bucket struct {
	Scheme string
	// Root is its address, without a last slash.
	Root  string
	Proxy *Proxy
	// NewStore returns a store that goes through the proxy.
	NewStore func(storage.BucketOptions) storage.Store
	// Backend reaches the bucket without the proxy, and without the code under test.
	Backend Backend
}

// A Backend is a test's own way to a bucket.
type Backend interface {
	Put(key string, data []byte)
	// Contents returns the objects below a prefix, by the rest of their keys.
	Contents(prefix string) map[string]string
}

var kinds = map[string]func(testing.TB) *Bucket{"s3": S3, "gs": GCS}

// Another returns a new bucket of the same kind.
func (b *Bucket) Another(t testing.TB) *Bucket { return kinds[b.Scheme](t) }

// Each runs a test with a bucket of each kind, beside other tests.
func Each(t *testing.T, test func(*testing.T, *Bucket)) {
	t.Parallel()
	for scheme, newBucket := range kinds {
		t.Run(scheme, func(t *testing.T) {
			t.Parallel()
			test(t, newBucket(t))
		})
	}
}

var (
	// front is the one endpoint of both SDKs.
	front *httptest.Server
	// proxies has each bucket's *Proxy by its name.
	proxies     sync.Map
	bucketCount atomic.Int32
	bucketName  = regexp.MustCompile(`bucket-[0-9]+`)
)

// Start leaves both SDKs no place to go but this package's servers. TestMain must call it, and then stop.
func Start() (stop func()) {
	front = httptest.NewServer(http.HandlerFunc(route))
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "AWS_") {
			_ = os.Unsetenv(name)
		}
	}
	for name, value := range map[string]string{
		"STORAGE_EMULATOR_HOST":       front.Listener.Addr().String(),
		"GCE_METADATA_HOST":           front.Listener.Addr().String(),
		"AWS_ENDPOINT_URL":            front.URL,
		"AWS_ACCESS_KEY_ID":           AccessKey,
		"AWS_SECRET_ACCESS_KEY":       SecretKey,
		"AWS_REGION":                  region,
		"AWS_EC2_METADATA_DISABLED":   "true",
		"AWS_CONFIG_FILE":             os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		if err := os.Setenv(name, value); err != nil {
			log.Fatal(err)
		}
	}
	return func() {
		minIO.stop()
		fakeGCS.stop()
	}
}

// route gives a request to its bucket's proxy. One for a bucket that no test has made goes straight to its service.
func route(w http.ResponseWriter, r *http.Request) {
	if proxy, ok := proxies.Load(bucketName.FindString(r.URL.Path)); ok {
		proxy.(*Proxy).ServeHTTP(w, r)
	} else if strings.Contains(r.URL.Path, "/storage/v1/") {
		fakeGCS.ServeHTTP(w, r)
	} else {
		minIO.ServeHTTP(w, r)
	}
}

// newProxy returns the name and the proxy of a new bucket.
func newProxy(t testing.TB, service http.Handler) (string, *Proxy) {
	if front == nil {
		t.Fatal("TestMain has not called buckets.Start")
	}
	name := fmt.Sprint("bucket-", bucketCount.Add(1))
	proxy := &Proxy{service: service, ended: t.Context().Done()}
	proxies.Store(name, proxy)
	return name, proxy
}

// HTTPS starts another endpoint for all buckets, which prefers HTTP/2. It returns its URL, and a file with its certificate.
func HTTPS(t testing.TB) (url, certificateFile string) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(route))
	server.EnableHTTP2 = true
	server.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	certificateFile = filepath.Join(t.TempDir(), "certificate.pem")
	kit.Check(t, os.WriteFile(certificateFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	return server.URL, certificateFile
}
