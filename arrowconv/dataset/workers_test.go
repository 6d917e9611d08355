package dataset_test

import (
	"bytes"
	"fmt"
	"math"
	"runtime"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tfarrow/tfarrow/arrowconv/dataset"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

func TestDefaultFlagsKeepEveryCoreOfALargeMachineBusy(t *testing.T) {
	const cores = 32
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	f := newFolder(t)
	megabyte := kit.Framed(kit.Numbered(0, 1000, 1300)...)
	f.write("large", bytes.Repeat(megabyte, 80))
	for i := range 40 {
		f.write(fmt.Sprint("plain/", i), megabyte)
		f.write(fmt.Sprint("gzip/", i), kit.Gzip(megabyte))
	}
	for _, c := range []struct {
		input, output string
		rows          int64
	}{
		{"large", "large.parquet", 80_000},
		{"large", "large.arrow", 80_000},
		{"large", "of-large/", 80_000},
		{"plain", "plain.parquet", 40_000},
		{"plain", "of-plain/", 40_000},
		{"gzip", "gzip.parquet", 40_000},
		{"gzip", "of-gzip/", 40_000},
	} {
		t.Run(c.output, func(t *testing.T) {
			j := job(c.output, c.input)
			// Each worker stops as it starts to decode.
			j.Allocator = kit.NewCrowd(t, cores).Allocator(memory.DefaultAllocator, 0, math.MaxInt)
			if report := kit.Must(dataset.Convert(t.Context(), j))(t); report.Rows != c.rows {
				t.Errorf("%d rows, want %d", report.Rows, c.rows)
			}
		})
	}
}

func TestAPlainFileGivesTheSameBytesHoweverManyRead(t *testing.T) {
	f := newFolder(t)
	// Records of all sizes, up to some blocks, so that prefetching starts and stops.
	var records [][]byte
	for _, size := range []int{100, 3000, 5 << 20, 40_000, 700_000, 900} {
		records = append(records, kit.Numbered(len(records), min(1+7<<20/size, 9000), size)...)
	}
	file := kit.Framed(records...)
	for _, at := range []int{2<<20 - 3, 4 << 20, 6<<20 + 5, 15 << 20, len(file) - 3<<20} {
		clear(file[at:][:5000])
	}
	f.write("plain", file)
	f.write("gzip", kit.Gzip(file))
	for _, format := range formats {
		convert := func(input string, workers int, budget int64) (output string, skipped int64) {
			j := job("out"+format.Extension(), input)
			j.Overwrite = true
			j.MaxBadRecords = 1000
			j.Workers = workers
			j.Memory = budget
			skipped = f.convert(j).Skipped
			return string(f.read(j.Output)), skipped
		}
		want, wantSkipped := convert("gzip", 1, 0) // which is never prefetched
		for workers, budget := range map[int]int64{1: 0, 2: 0, 7: 0, 8: 40 << 20, 9: 1} {
			if got, skipped := convert("plain", workers, budget); got != want || skipped != wantSkipped || skipped < 5 {
				t.Errorf("%s, %d workers: the output differs, or %d skips are not %d", format, workers, skipped, wantSkipped)
			}
		}
	}
}
