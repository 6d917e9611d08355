//go:build !nobuckets

package cmd_test

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	kit "github.com/tfarrow/tfarrow/testdata/testkit"
	"github.com/tfarrow/tfarrow/testdata/testkit/buckets"
	"github.com/tfarrow/tfarrow/testdata/testkit/readback"
)

func init() { startBuckets = buckets.Start }

// A cloud is a working directory and a bucket. Every test that names an s3:// or gs:// address must have one.
type cloud struct {
	folder
	*buckets.Bucket
}

func eachCloud(t *testing.T, test func(cloud)) {
	buckets.Each(t, func(t *testing.T, b *buckets.Bucket) { test(cloud{newFolder(t), b}) })
}

// put stores a file in both places.
func (c cloud) put(key string, data []byte) {
	c.write(key, data)
	c.Backend.Put(key, data)
}

// command has ~/ stand for the bucket.
func (c cloud) command(tool string, args ...string) *exec.Cmd {
	args = slices.Clone(args)
	for i, arg := range args {
		args[i] = strings.Replace(arg, "~/", c.Root+"/", 1)
	}
	return c.folder.command(tool, args...)
}

func (c cloud) run(status int, tool string, args ...string) result {
	c.Helper()
	return c.expect(status, c.command(tool, args...))
}

func (c cloud) objects(prefix string) map[string]string { return c.Backend.Contents(prefix) }

// wantAsLocal compares the names and the rows in a bucket's directory with those in the local one.
func (c cloud) wantAsLocal(dir string) {
	c.Helper()
	objects := c.objects(dir)
	kit.Equal(c, slices.Sorted(maps.Keys(objects)), c.names(dir))
	delete(objects, "_SUCCESS")
	for name, data := range objects {
		_, rows := readback.Table(c, []byte(data))
		kit.Equal(c, rows, c.rows(dir+name))
	}
	c.wantNoUploads()
}

func (c cloud) wantNoUploads() {
	c.Helper()
	if minio, ok := c.Backend.(buckets.MinIO); ok && minio.Uploads() != c.Proxy.LostStarts() {
		c.Errorf("%d uploads are left, and the IDs of %d were lost", minio.Uploads(), c.Proxy.LostStarts())
	}
}

func isUpload(r *http.Request) bool { return r.Method == http.MethodPut || r.Method == http.MethodPost }

func TestAnAddressWorksWhereverAPathDoes(t *testing.T) {
	eachCloud(t, func(c cloud) {
		for key, data := range map[string][]byte{
			"d/": nil, "d/k=1/": nil, "d/_SUCCESS": nil, "d/README.md": []byte("# Data"), "n.json": []byte(numberSpec),
			"d/a b+c.gz": kit.Gzip(shard(0, 2)), "d/k=1/train.log": shard(2, 3), "d/k=2/x%20y": shard(3, 4),
			"s-00000-of-00002": shard(0, 1), "s-00001-of-00002": shard(1, 2),
			"bad":                       slices.Concat(shard(0, 1), kit.Framed(kit.Example(kit.Features{"n": kit.Floats(1)}))),
			"toy/1.0/dataset_info.json": []byte(`{"name": "toy", "splits": [{"name": "train", "shardLengths": [3]}]}`),
			"toy/1.0/features.json":     []byte(`{"pythonClassName": "FeaturesDict", "featuresDict": {"features": {"n": {"tensor": {"dtype": "uint8"}}}}}`),
			"toy/1.0/toy-train.tfrecord-00000-of-00001": shard(0, 3),
		} {
			c.Backend.Put(key, data)
		}
		c.write("local", shard(2, 3))
		for _, test := range []struct {
			rows int
			args []string
		}{
			{4, []string{"~/d"}}, {4, []string{"~/d/"}}, {2, []string{"~/d/a b+c.gz"}}, {4, []string{"~/d/*.gz", "~/d/k=[12]/*"}},
			{2, []string{"~/s@2"}}, {3, []string{"~/s-?????-of-*", "local"}}, {3, []string{"--tfds", "~/toy"}},
		} {
			c.run(0, "tf2arrow", append(test.args, "--columns", "n", "-o", "out.arrow", "--overwrite")...)
			kit.Equal(c, c.rows("out.arrow"), numbers(0, test.rows))
		}

		c.run(0, "tf2parquet", "~/d", "--spec", "~/n.json", "-o", "~/d/out/")
		kit.Equal(c, slices.Sorted(maps.Keys(c.objects("d/out/"))), []string{".huggingface.yaml", "_SUCCESS", "a b+c.gz.parquet", "k=1/train.log.parquet", "k=2/x%20y.parquet"})
		kit.Mentions(c, c.run(0, "tf2parquet", "~/d", "--spec", "~/n.json", "-o", "~/d/out", "--resume").stderr, "3 outputs kept")
		kit.Mentions(c, c.run(0, "tf2parquet", "~/d/k=1/", "-o", "~/d/out/", "--overwrite").stderr, "deleted "+c.Root+"/d/out/k=2/x%20y.parquet")
		kit.Equal(c, slices.Sorted(maps.Keys(c.objects("d/out/"))), []string{"_SUCCESS", "train.log.parquet"})

		c.run(0, "tf2parquet", "~/bad", "--spec", "n.json", "-o", "~/o/one", "--max-bad-records", "1", "--rejects", "~/o/rejects", "--report", "~/o/report")
		written := c.objects("o/")
		_, rows := readback.Table(c, []byte(written["one"]))
		kit.Equal(c, rows, numbers(0, 1))
		kit.Mentions(c, written["report"], c.Root+"/bad", `"skipped": 1`)
		kit.Equal(c, []string{written["rejects"]}, []string{string(kit.Framed(kit.Example(kit.Features{"n": kit.Floats(1)})))})
	})
}

func TestAFailureInABucketNamesItsCause(t *testing.T) {
	eachCloud(t, func(c cloud) {
		c.put("in", shard(0, 1))
		c.put("taken", shard(0, 1))
		c.put("foreign/x.parquet", shard(0, 1))
		before := c.objects("")
		absent := c.Scheme + "://absent/x"
		for _, test := range []struct {
			status     int
			args, want string
		}{
			{1, "~/nothing -o ~/out", "/nothing: no such object or folder"},
			{1, "~/set@2 -o ~/out", "a shard is missing"},
			{1, absent + " -o ~/out", absent + ": no such bucket"},
			{1, absent + "@2 -o ~/out", "no such bucket"},
			{1, absent + "* -o ~/out", "no such bucket"},
			{1, "~/in -o " + absent + "/", "no such bucket"},
			{1, "~/in -o ~/out --spec " + absent + ".json", "no such bucket"},
			{1, c.Scheme + "://b*/in -o ~/out", "a wildcard cannot stand for a bucket"},
			{2, "~/in -o ~/out --spec ~/nothing.json", "nothing.json"},
			{2, "~/in -o ~/taken", "already exists"},
			{2, "~/in -o ~/in --overwrite", "an input is never overwritten"},
			{2, "~/in -o ~/foreign/ --overwrite", "would mix into the dataset"},
			{2, "~/in -o ~/out/ --report ~/out/_SUCCESS", "is needed for the dataset"},
			{2, c.Scheme + "://key:hu/sh@bucket/in -o out", "credentials do not go in an address"},
			{2, c.Scheme + "://key:123/hu/sh@bucket/in -o out", "credentials do not go in an address"},
			{2, "~/in?X-Amz-Date=1&X-Amz-Signature=hu/sh -o out", "credentials do not go in an address"},
			{2, "~/in -o " + c.Scheme + ":/bucket/out/", "an address needs two slashes"},
		} {
			said := c.run(test.status, "tf2parquet", strings.Fields(test.args)...).stderr
			kit.Mentions(c, said, test.want)
			if strings.Contains(said, "hu/sh") || strings.Contains(said, buckets.SecretKey) || strings.Count(said, "\n") > 1 {
				c.Errorf("%s: %s", test.args, said)
			}
		}
		if !maps.Equal(c.objects(""), before) {
			c.Error("a job that failed has changed the bucket")
		}
	})
}

func TestAnonymousReadsAPublicBucket(t *testing.T) {
	t.Parallel()
	c := cloud{newFolder(t), buckets.S3(t)}
	c.put("d/in", shard(0, 1))
	c.env = []string{"AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY="}
	kit.Mentions(t, c.run(1, "tf2arrow", "~/d", "-o", "out").stderr, c.Root+"/d: no credentials", "--anonymous")
	kit.Mentions(t, c.run(1, "tf2arrow", "~/d", "-o", "out", "--anonymous").stderr, c.Root+"/d: access denied")
	c.Backend.(buckets.MinIO).AllowAnyone("s3:GetObject", "s3:ListBucket")
	c.run(0, "tf2arrow", "~/d", "-o", "out", "--anonymous", "--columns", "n")
	kit.Equal(t, c.rows("out"), numbers(0, 1))
}

func TestABucketJobGivesTheLocalRowsThroughEveryFault(t *testing.T) {
	eachCloud(t, func(c cloud) {
		c.put("d/large", noisyShard(0, 180))
		c.put("d/large.gz", kit.Gzip(noisyShard(180, 230)))
		for i := range 10 {
			c.put(fmt.Sprint("d/small ", i), noisyShard(230+i, 231+i))
		}
		faults := []buckets.Fault{buckets.Unavailable, buckets.CutRequest, buckets.CutAnswer, buckets.LoseAnswer}
		requests := 0
		c.Proxy.SetFaults(func(r *http.Request) buckets.Fault {
			if buckets.StartsUpload(r) && c.Proxy.LostStarts() == 0 {
				return buckets.LoseAnswer
			}
			requests++
			if requests%4 > 0 {
				return buckets.None
			}
			return faults[requests/4%len(faults)]
		})
		for tool, more := range map[string][]string{"tf2parquet": {"--max-bad-records", "99"}, "tf2arrow": {"--file-size", "10MB"}} {
			c.run(0, tool, append(more, "d", "-o", tool+"/")...)
			c.run(0, tool, append(more, "~/d", "-o", "~/"+tool+"/")...)
			c.wantAsLocal(tool + "/")
			kit.Mentions(c, c.run(0, tool, append(more, "~/d", "-o", "~/"+tool+"/", "--resume")...).stderr, "240 rows", "0 B written")
		}
	})
}

func TestMoreThanAThousandObjects(t *testing.T) {
	if testing.Short() {
		t.Skip("sends thousands of requests")
	}
	eachCloud(t, func(c cloud) {
		// fake-gcs-server searches a whole bucket for each request, so the inputs have one of their own.
		inputs := cloud{c.folder, c.Another(c)}
		for i := range 1100 {
			inputs.put(fmt.Sprintf("d/%04d", i), shard(i, i+1))
		}
		c.run(0, "tf2parquet", "--spec", "n.json", "d", "-o", "out/")
		c.run(0, "tf2parquet", "--spec", "n.json", inputs.Root+"/d", "-o", "~/out/")
		c.wantAsLocal("out/")
		inputs.Backend.Put("d/1050", shard(0, 2))
		kit.Mentions(c, c.run(0, "tf2parquet", "--spec", "n.json", inputs.Root+"/d", "-o", "~/out/", "--resume").stderr, "1,101 rows", "1,099 outputs kept")
	})
}

func TestAFailedBucketJobLeavesNothing(t *testing.T) {
	isLateRange := func(r *http.Request) bool { return strings.HasPrefix(r.Header.Get("Range"), "bytes=25165824-") }
	eachCloud(t, func(c cloud) {
		data := noisyShard(0, 300)
		c.Backend.Put("in", data)
		// The budget keeps the reading from running far ahead, so the upload has begun when the fault comes.
		args := []string{"~/in", "-o", "~/out/", "--max-bad-records", "999", "--memory", "64MiB", "--infer-records", "1"}
		for cause, fault := range map[string]func() buckets.Fault{
			"access denied": func() buckets.Fault { return buckets.Denied },
			"has changed since it was listed": func() buckets.Fault {
				c.Backend.Put("in", slices.Concat(data[len(data)/2:], data[:len(data)/2]))
				return buckets.None
			},
		} {
			c.Backend.Put("in", data)
			c.Proxy.SetFaults(func(r *http.Request) buckets.Fault {
				if isLateRange(r) {
					return fault()
				}
				return buckets.None
			})
			said := c.run(1, "tf2arrow", args...).stderr
			kit.Mentions(c, said, c.Root+"/in", cause)
			if left := c.objects("out/"); len(left) > 0 || strings.Contains(said, "skipped") {
				c.Errorf("%d objects are left after: %s", len(left), said)
			}
			c.wantNoUploads()
		}
	})
}

// signalAt runs a command, and signals it at the first upload for which isDue holds. That upload fails, as do all after it.
func (c cloud) signalAt(signal os.Signal, isDue func(*http.Request) bool, cmd *exec.Cmd) {
	if runtime.GOOS == "windows" {
		c.Skip("the test needs signals")
	}
	due := make(chan struct{})
	var isPastDue atomic.Bool
	c.Proxy.SetFaults(func(r *http.Request) buckets.Fault {
		if isUpload(r) && !isPastDue.Load() && isDue(r) {
			isPastDue.Store(true)
			close(due)
		}
		if isUpload(r) && isPastDue.Load() {
			return buckets.Unavailable
		}
		return buckets.None
	})
	defer c.Proxy.SetFaults(nil)
	kit.Check(c, cmd.Start())
	go func() {
		select {
		case <-due:
			_ = cmd.Process.Signal(signal)
		case <-c.Context().Done():
		}
	}()
	if err := cmd.Wait(); err == nil {
		c.Fatal("the command has ended before its signal")
	}
}

func TestAnInterruptAbortsAnUpload(t *testing.T) {
	eachCloud(t, func(c cloud) {
		c.write("in", noisyShard(0, 300))
		cmd := c.command("tf2arrow", "in", "-o", "~/out/")
		c.signalAt(os.Interrupt, func(r *http.Request) bool {
			return r.URL.Query().Get("partNumber") == "2" || strings.HasPrefix(r.Header.Get("Content-Range"), "bytes 8388608-")
		}, cmd)
		if left := c.objects(""); cmd.ProcessState.ExitCode() != 130 || len(left) > 0 {
			c.Errorf("%s, leaving %d objects", cmd.ProcessState, len(left))
		}
		c.wantNoUploads()
	})
}

func TestAKilledBucketJobResumes(t *testing.T) {
	eachCloud(t, func(c cloud) {
		for i := range 40 {
			c.put(fmt.Sprintf("d/%02d", i), noisyShard(2*i, 2*i+2))
		}
		for dir, more := range map[string][]string{"shards/": nil, "parts/": {"--file-size", "250KB"}} {
			// The small budget has one upload under way at a time.
			args := append(more, "~/d", "-o", "~/"+dir, "--resume", "--memory", "8MiB")
			uploads := 0
			c.signalAt(os.Kill, func(*http.Request) bool {
				uploads++
				return uploads == 10
			}, c.command("tf2parquet", args...))
			if _, isMarked := c.objects(dir)["_SUCCESS"]; isMarked {
				c.Error("success is marked")
			}
			kit.Mentions(c, c.run(0, "tf2parquet", args...).stderr, "80 rows", "9 outputs kept")
			c.run(0, "tf2parquet", append(more, "d", "-o", dir)...)
			c.wantAsLocal(dir)
		}
	})
}

func TestTheWayBackFromABucketToABucket(t *testing.T) {
	eachCloud(t, func(c cloud) {
		c.table("in.parquet", shard(0, 4))
		c.put("in/a.parquet", c.read("in.parquet"))
		c.run(0, back, "~/in", "--spec", "~/in/a.parquet", "-o", "~/out/s@2")
		c.run(0, back, "~/in", "-o", "~/out/dir/")
		want := map[string]string{
			"s-00000-of-00002": string(shard(0, 2)), "s-00001-of-00002": string(shard(2, 4)), "dir/a.tfrecord": string(shard(0, 4)), "dir/_SUCCESS": "",
		}
		kit.Equal(c, []string{fmt.Sprintf("%q", c.objects("out/"))}, []string{fmt.Sprintf("%q", want)})
		kit.Mentions(c, c.run(2, back, "~/in", "-o", "~/out/dir/").stderr, "already exists")
		c.wantNoUploads()
	})
}
