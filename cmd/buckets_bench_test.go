//go:build !nobuckets

package cmd_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	kit "github.com/tfarrow/tfarrow/testdata/testkit"
	"github.com/tfarrow/tfarrow/testdata/testkit/buckets"
)

// cutFrames cuts an intact TFRecord file into about equal pieces.
func cutFrames(data []byte, count int) (pieces [][]byte) {
	const frameOverhead = 16
	for ; count > 0; count-- {
		end := 0
		for end < len(data)/count {
			end += frameOverhead + int(binary.LittleEndian.Uint64(data[end:]))
		}
		pieces = append(pieces, data[:end])
		data = data[end:]
	}
	return pieces
}

// BenchmarkBucketToBucket converts a dataset of testdata/bench within MinIO, with and without a delay on each request.
func BenchmarkBucketToBucket(b *testing.B) {
	dataset := os.Getenv("TFARROW_BENCH_DATASET")
	if dataset == "" {
		b.Skip("TFARROW_BENCH_DATASET does not name a dataset's folder")
	}
	bucket := buckets.S3(b)
	data := kit.Must(os.ReadFile(filepath.Join(dataset, "part-0.tfrecord")))(b)
	for _, objects := range []int{1, 200} {
		for i, piece := range cutFrames(data, objects) {
			bucket.Backend.Put(fmt.Sprintf("in%d/%03d", objects, i), piece)
		}
		for _, tool := range []string{"tf2parquet", "tf2arrow"} {
			for _, delay := range []time.Duration{0, 50 * time.Millisecond} {
				runs := 0
				b.Run(fmt.Sprintf("objects=%d/%s/delay=%s", objects, tool, delay), func(b *testing.B) {
					bucket.Proxy.SetDelay(delay)
					defer bucket.Proxy.SetDelay(0)
					b.SetBytes(int64(len(data)))
					for b.Loop() {
						runs++
						out, err := exec.Command(filepath.Join(binDir, tool), "--spec", filepath.Join(dataset, "spec.json"),
							fmt.Sprint(bucket.Root, "/in", objects), "-o", fmt.Sprintf("%s/%s-%d/", bucket.Root, b.Name(), runs)).CombinedOutput()
						if err != nil {
							b.Fatalf("%v: %s", err, bytes.TrimSpace(out))
						}
					}
				})
			}
		}
	}
}
