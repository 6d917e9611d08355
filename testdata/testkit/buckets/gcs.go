package buckets

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
	sdk "google.golang.org/api/storage/v1"

	"github.com/tfarrow/tfarrow/arrowconv/storage/gcs"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

var fakeGCS = &server{healthPath: "_internal/healthcheck", command: func(address, _ string) (*exec.Cmd, error) {
	program, err := buildFakeGCS()
	if err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(address)
	return exec.Command(program, "-backend", "memory", "-scheme", "http", "-host", host, "-port", port, "-log-level", "error"), nil
}}

// packageFolder is that of the package under test. Some tests change the working directory.
var packageFolder, _ = os.Getwd()

// buildFakeGCS returns the path of fake-gcs-server in Go's build cache. The first call on a machine compiles it.
func buildFakeGCS() (string, error) {
	goMod, err := goOutput(packageFolder, "env", "GOMOD")
	if err != nil {
		return "", err
	}
	return goOutput(filepath.Join(filepath.Dir(goMod), "testdata/testkit/buckets/fakegcs"), "tool", "-n", "fake-gcs-server")
}

func goOutput(folder string, args ...string) (string, error) {
	var messages bytes.Buffer
	command := exec.Command("go", args...)
	command.Dir = folder
	command.Stderr = &messages
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", command, err, &messages)
	}
	return strings.TrimSpace(string(output)), nil
}

// GCS returns a bucket of fake-gcs-server.
func GCS(t testing.TB) *Bucket {
	name, proxy := newProxy(t, &chunksOnce{service: fakeGCS, answers: make(map[string]*httptest.ResponseRecorder)})
	kit.Check(t, fakeGCS.start())
	client := &http.Client{Transport: fakeGCS.forwarder.Transport}
	service := kit.Must(sdk.NewService(t.Context(), option.WithHTTPClient(client), option.WithEndpoint(fakeGCS.endpoint.String()+"/storage/v1/")))(t)
	kit.Must(service.Buckets.Insert("project", &sdk.Bucket{Name: name}).Do())(t)
	return &Bucket{Scheme: "gs", Root: "gs://" + name, Proxy: proxy, NewStore: gcs.New, Backend: FakeGCS{t: t, name: name, objects: service.Objects}}
}

// chunksOnce answers a repeated chunk of an upload as it did the first time. Cloud
// Storage ignores bytes that it already has, and fake-gcs-server would append them again.
type chunksOnce struct {
	service http.Handler

	mu      sync.Mutex
	answers map[string]*httptest.ResponseRecorder
}

func (c *chunksOnce) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	upload := r.URL.Query().Get("upload_id")
	if upload == "" {
		c.service.ServeHTTP(w, r)
		return
	}
	chunk, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	r.Body = io.NopCloser(bytes.NewReader(chunk))
	answer := c.answerOnce(upload+r.Header.Get("Content-Range"), r)
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = w.Write(answer.Body.Bytes())
}

func (c *chunksOnce) answerOnce(key string, r *http.Request) *httptest.ResponseRecorder {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.answers[key] == nil {
		c.answers[key] = httptest.NewRecorder()
		c.service.ServeHTTP(c.answers[key], r)
	}
	return c.answers[key]
}

// FakeGCS is the Backend of a [GCS] bucket.
type FakeGCS struct {
	t       testing.TB
	name    string
	objects *sdk.ObjectsService
}

// Put is part of [Backend].
func (g FakeGCS) Put(key string, data []byte) { g.PutEncoded(key, data, "") }

// PutEncoded stores an object with a Content-Encoding.
func (g FakeGCS) PutEncoded(key string, data []byte, encoding string) {
	const inOneRequest = 0
	call := g.objects.Insert(g.name, &sdk.Object{Name: key, ContentEncoding: encoding})
	kit.Must(call.Media(bytes.NewReader(data), googleapi.ChunkSize(inOneRequest)).Do())(g.t)
}

// Contents is part of [Backend].
func (g FakeGCS) Contents(prefix string) map[string]string {
	contents := make(map[string]string)
	kit.Check(g.t, g.objects.List(g.name).Prefix(prefix).Pages(g.t.Context(), func(page *sdk.Objects) error {
		for _, object := range page.Items {
			answer := kit.Must(g.objects.Get(g.name, object.Name).Download())(g.t)
			contents[object.Name[len(prefix):]] = string(kit.Must(io.ReadAll(answer.Body))(g.t))
			kit.Check(g.t, answer.Body.Close())
		}
		return nil
	}))
	return contents
}
