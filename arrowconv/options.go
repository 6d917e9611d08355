package arrowconv

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tfarrow/tfarrow/schema"
)

// An Option configures a function of this package. A function ignores the
// options that do not concern it, so one list can serve a whole conversion.
type Option func(*config) error

type config struct {
	mem     memory.Allocator
	workers int
	memory  int64

	open          func(name string) (io.ReadCloser, error)
	batchSize     int
	limit         int64
	ordered       bool
	sourceColumns bool
	onBadRecord   func(*RecordError) error
	warnings      *Warnings

	format                     schema.Format
	columns                    []string
	sampleRecords, sampleBytes int64

	compression  string
	rowGroupSize int64
}

func newConfig(opts []Option) (*config, error) {
	c := &config{
		mem: memory.DefaultAllocator, workers: runtime.GOMAXPROCS(0), memory: 256 << 20,
		open:      func(name string) (io.ReadCloser, error) { return os.Open(name) },
		batchSize: 64 << 10, limit: -1, ordered: true, sampleRecords: -1, sampleBytes: -1, rowGroupSize: 32 << 20,
	}
	for _, opt := range opts {
		if err := opt(c); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func atLeast[T int | int64](what string, n, least T) error {
	if n < least {
		return fmt.Errorf("%s must be at least %d, found %d", what, least, n)
	}
	return nil
}

// WithAllocator sets where Arrow buffers and Parquet pages come from. The
// default is memory.DefaultAllocator. The memory need not be zeroed.
func WithAllocator(mem memory.Allocator) Option {
	return func(c *config) error {
		if c.mem = mem; mem == nil {
			return errors.New("the allocator is nil")
		}
		return nil
	}
}

// WithWorkers sets how many goroutines decode, infer or encode. The default is GOMAXPROCS.
func WithWorkers(n int) Option {
	return func(c *config) error { c.workers = n; return atLeast("the number of workers", n, 1) }
}

// WithMemory sets the budget for the data that one Reader, Writer or Scan has
// in flight, whatever the number of workers. The default is 256 MiB. It never
// changes the output, and one record or row group always fits.
func WithMemory(bytes int64) Option {
	return func(c *config) error { c.memory = bytes; return atLeast("the memory budget", bytes, 1) }
}

// WithOpener sets how a path is opened, for example in an object store. The
// default is os.Open. It is called from several goroutines, and a stream may be
// closed during a Read.
func WithOpener(open func(path string) (io.ReadCloser, error)) Option {
	return func(c *config) error {
		if c.open = open; open == nil {
			return errors.New("the opener is nil")
		}
		return nil
	}
}

// WithBatchSize sets the most rows in a batch. The default is 65,536. Batches
// are also cut by bytes, and at the end of each input.
func WithBatchSize(rows int) Option {
	return func(c *config) error { c.batchSize = rows; return atLeast("the batch size", rows, 1) }
}

// WithLimit stops reading, or inferring, after that many rows.
func WithLimit(rows int64) Option {
	return func(c *config) error { c.limit = rows; return atLeast("the limit", rows, 0) }
}

// WithDeterministic, given false, lets a Reader deliver batches as they
// finish. By default rows keep input order, and batches are cut at the same
// rows whatever the number of workers.
func WithDeterministic(deterministic bool) Option {
	return func(c *config) error { c.ordered = deterministic; return nil }
}

// WithSourceColumns makes a Reader add the columns _file and _record.
func WithSourceColumns() Option {
	return func(c *config) error { c.sourceColumns = true; return nil }
}

// WithBadRecords sets what happens to a record that is damaged or does not fit
// the spec. If handle returns nil the record is skipped; otherwise reading ends
// with that error. It is called on the goroutine that calls Next, Scan or
// Infer. By default the first bad record ends the reading.
func WithBadRecords(handle func(*RecordError) error) Option {
	return func(c *config) error { c.onBadRecord = handle; return nil }
}

// WithWarnings collects in w what is suspicious but no error.
func WithWarnings(w *Warnings) Option {
	return func(c *config) error { c.warnings = w; return nil }
}

// WithFormat tells inference the format, instead of having it recognised.
func WithFormat(format schema.Format) Option {
	return func(c *config) error { c.format = format; return format.Validate() }
}

// WithColumns makes inference look at only these columns, and keep their order.
// For a spec that you have, set its Columns.
func WithColumns(names ...string) Option {
	return func(c *config) error { c.columns = slices.Clone(names); return nil }
}

// WithSample makes inference stop after that many records or, unless bytes is
// 0, that many bytes. Every column is then nullable, and the spec is Sampled.
func WithSample(records, bytes int64) Option {
	return func(c *config) error {
		if c.sampleRecords, c.sampleBytes = records, bytes; bytes == 0 {
			c.sampleBytes = -1
		}
		return errors.Join(atLeast("a sample's records", records, 1), atLeast("a sample's bytes", bytes, 0))
	}
}

// WithCompression sets a Writer's compression. Parquet takes "snappy" (the
// default), "zstd", "gzip" or "none". IPC takes "none" (the default), "zstd" or "lz4".
func WithCompression(name string) Option {
	return func(c *config) error { c.compression = name; return nil }
}

// WithRowGroupSize sets the size of a Parquet row group, counted in Arrow
// bytes. The default is 32 MiB. A Writer holds at least one row group.
func WithRowGroupSize(bytes int64) Option {
	return func(c *config) error { c.rowGroupSize = bytes; return atLeast("the row group size", bytes, 1) }
}
