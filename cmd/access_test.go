//go:build !nobuckets

package cmd_test

import (
	"maps"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	kit "github.com/tfarrow/tfarrow/testdata/testkit"
	"github.com/tfarrow/tfarrow/testdata/testkit/buckets"
	"github.com/tfarrow/tfarrow/testdata/testkit/readback"
)

// These tests are of how a job gets into a bucket: endpoints, schemes, permissions and billing.

func TestAnEndpointThatOffersHTTP2(t *testing.T) {
	eachCloud(t, func(c cloud) {
		if c.Scheme == "gs" && runtime.GOOS != "linux" {
			c.Skip("only Linux reads SSL_CERT_FILE")
		}
		endpoint, certificate := buckets.HTTPS(c.T)
		c.env = []string{"AWS_ENDPOINT_URL=" + endpoint, "AWS_CA_BUNDLE=" + certificate, "STORAGE_EMULATOR_HOST=" + endpoint, "SSL_CERT_FILE=" + certificate}
		var overTLS atomic.Int32
		c.Proxy.SetFaults(func(r *http.Request) buckets.Fault {
			if r.TLS != nil {
				overTLS.Add(1)
			}
			return buckets.None
		})
		c.put("d/large", noisyShard(0, 100))
		c.put("d/small", noisyShard(100, 101))
		c.run(0, "tf2arrow", "d", "-o", "out/")
		c.run(0, "tf2arrow", "~/d", "-o", "~/out/")
		c.wantAsLocal("out/")
		if overTLS.Load() == 0 {
			c.Error("no request has used TLS")
		}
	})
}

func TestHadoopsSchemesMeanS3(t *testing.T) {
	t.Parallel()
	c := cloud{newFolder(t), buckets.S3(t)}
	c.put("d/in", shard(0, 2))
	c.put("n.json", []byte(numberSpec))
	s3a := strings.Replace(c.Root, "s3:", "s3a:", 1)
	s3n := strings.Replace(c.Root, "s3:", "s3n:", 1)
	c.run(0, "tf2parquet", s3a+"/d", "--spec", s3n+"/n.json", "-o", s3a+"/out/", "--report", s3a+"/report")
	kit.Mentions(t, c.objects("")["report"], c.Root+"/d/in")
	kit.Mentions(t, c.run(0, "tf2parquet", "~/d", "--spec", "n.json", "-o", "~/out/", "--resume").stderr, "1 output kept")
	c.run(0, "parquet2tf", s3a+"/out/", "-o", s3a+"/back")
	kit.Mentions(t, c.run(0, "tf2arrow", "~/back", "-o", "out").stderr, "2 rows")

	kit.Mentions(t, c.run(2, "tf2parquet", "~/d/in", "-o", s3a+"/d/in", "--overwrite").stderr, "an input is never overwritten")
	kit.Mentions(t, c.run(2, "tf2parquet", "s3a:/bucket/in", "-o", "out").stderr, "an address needs two slashes")
}

// The rows are those of the manual's table of permissions.
func TestEachJobNeedsOnlyItsPermissions(t *testing.T) {
	t.Parallel()
	const get, list, put, remove = "s3:GetObject", "s3:ListBucket", "s3:PutObject", "s3:DeleteObject"
	for _, test := range []struct {
		args    string
		actions []string
		want    []string // the new keys
	}{
		{"~/d/a ~/set@1 --spec ~/n.json -o local", []string{get}, nil},
		{"~/d/ ~/set-* -o local", []string{get, list}, nil},
		{"~/d/a -o ~/one --report ~/report", []string{get, put}, []string{"one", "report"}},
		{"d/large -o ~/one", []string{put}, []string{"one"}},
		{"d/a -o ~/new/", []string{get, list, put}, []string{"new/_SUCCESS", "new/a.arrow"}},
		{"d/a -o ~/old/ --overwrite", []string{get, list, put, remove}, []string{"old/a.arrow"}},
	} {
		c := cloud{newFolder(t), buckets.S3(t)}
		c.put("d/a", shard(0, 1))
		c.put("set-00000-of-00001", shard(1, 2))
		c.put("n.json", []byte(numberSpec))
		c.put("old/_SUCCESS", nil)
		c.write("d/large", noisyShard(0, 100))
		before := c.objects("")
		c.Backend.(buckets.MinIO).AllowAnyone(test.actions...)
		if !slices.Contains(test.actions, list) {
			c.Proxy.SetMock(hidingWhatIsMissing(c.objects))
		}
		c.run(0, "tf2arrow", append(strings.Fields(test.args), "--anonymous")...)
		added := c.objects("")
		maps.DeleteFunc(added, func(key, _ string) bool { _, isOld := before[key]; return isOld })
		kit.Equal(t, slices.Sorted(maps.Keys(added)), test.want)
	}
}

// hidingWhatIsMissing plays Amazon for a caller who may not list: a missing key gets 403 in place of 404.
func hidingWhatIsMissing(objects func(prefix string) map[string]string) buckets.Mock {
	return func(w http.ResponseWriter, r *http.Request, service http.Handler) {
		_, key, _ := strings.Cut(r.URL.Path[1:], "/")
		if _, exists := objects("")[key]; !exists && key != "" && !isUpload(r) {
			buckets.Refuse(w, r, http.StatusForbidden, buckets.S3Error("AccessDenied", "Access Denied"))
		} else {
			service.ServeHTTP(w, r)
		}
	}
}

func TestAJobThatMayNotLookStillReplacesNothing(t *testing.T) {
	t.Parallel()
	c := cloud{newFolder(t), buckets.S3(t)}
	c.write("in", shard(0, 1))
	c.put("taken", []byte("mine"))
	c.Backend.(buckets.MinIO).AllowAnyone("s3:PutObject")
	kit.Mentions(t, c.run(2, "tf2arrow", "in", "-o", "~/taken", "--anonymous").stderr, c.Root+"/taken", "--overwrite")
	kit.Mentions(t, c.run(1, "tf2arrow", "in", "-o", "~/out/", "--anonymous").stderr, c.Root+"/out", "access denied")
	if left := c.objects(""); !maps.Equal(left, map[string]string{"taken": "mine"}) {
		t.Errorf("the bucket holds %q", left)
	}
}

// chargingItsUsers plays a bucket whose requester pays.
func chargingItsUsers(scheme string) buckets.Mock {
	return func(w http.ResponseWriter, r *http.Request, service http.Handler) {
		query := r.URL.Query()
		switch {
		case scheme == "s3" && r.Header.Get("X-Amz-Request-Payer") != "requester":
			buckets.Refuse(w, r, http.StatusForbidden, buckets.S3Error("AccessDenied", "Access Denied"))
		// The request that starts an upload names the project for all of it.
		case scheme == "gs" && query.Get("userProject") != "my-project" && !query.Has("upload_id"):
			buckets.Refuse(w, r, http.StatusBadRequest, `{"error": {"code": 400, "message": "Bucket is a requester pays bucket but no user project provided."}}`)
		default:
			service.ServeHTTP(w, r)
		}
	}
}

func TestTheRequesterPaysOnlyIfAsked(t *testing.T) {
	eachCloud(t, func(c cloud) {
		c.put("d/in", noisyShard(0, 100))
		c.Proxy.SetMock(chargingItsUsers(c.Scheme))
		for _, flag := range []string{"--quiet", "--requester-pays=false"} {
			kit.Mentions(c, c.run(1, "tf2arrow", "~/d", "-o", "~/out/", flag).stderr, c.Root+"/d", "add --requester-pays")
		}
		if c.Scheme == "gs" {
			kit.Mentions(c, c.run(1, "tf2arrow", "--requester-pays", "~/d", "-o", "~/out/").stderr, "add --requester-pays=PROJECT")
		} else {
			c.run(0, "tf2arrow", "--requester-pays", "~/d", "-o", "~/out/")
		}
		for range 2 { // the second run deletes _SUCCESS
			c.run(0, "tf2arrow", "~/d", "-o", "~/out/", "--overwrite", "--requester-pays=my-project")
		}
		if _, rows := readback.Table(c, []byte(c.objects("out/")["in.arrow"])); len(rows) != 100 {
			c.Errorf("got %d rows", len(rows))
		}
		c.run(0, "parquet2tf", "~/out/", "-o", "back", "--requester-pays=my-project")

		kit.Mentions(c, c.run(2, "tf2arrow", "~/d", "-o", "out", "--requester-pays", "--anonymous").stderr, "leave out --anonymous")
		kit.Mentions(c, c.run(2, "tf2arrow", "~/d", "-o", "out", "--requester-pays=").stderr, "want a project")
	})
}
