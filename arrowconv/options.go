package arrowconv

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/arrowconv/internal/settings"
	"github.com/tfarrow/tfarrow/schema"
)

// An Option configures a function of this package. A function ignores the
// options that do not concern it, so one list can serve a whole conversion.
//
// Each option says what takes it. There, a Reader stands for [Open] and [NewReader], a Writer for
// [NewParquetWriter], [NewIPCFileWriter] and [NewIPCStreamWriter], and inference for [Infer] and [Scan].
type Option func(*config) error

type config struct{ settings settings.Settings }

// Settings is how [settings.Resolve] reads the options.
func (c *config) Settings() *settings.Settings { return &c.settings }

func atLeast[T int | int64](what string, n, least T) error {
	if n < least {
		return fmt.Errorf("%s must be at least %d, found %d", what, least, n)
	}
	return nil
}

// WithAllocator sets where Arrow buffers and Parquet pages come from. The
// default is memory.DefaultAllocator. The memory need not be zeroed.
//
// Taken by a Reader, [NewDecoder] and [NewParquetWriter].
func WithAllocator(mem memory.Allocator) Option {
	return func(c *config) error {
		if mem == nil {
			return errors.New("the allocator is nil")
		}
		c.settings.Allocator = mem
		return nil
	}
}

// WithWorkers sets how many goroutines decode, infer or encode. The default is GOMAXPROCS.
//
// Taken by a Reader, a Writer and inference.
func WithWorkers(n int) Option {
	return func(c *config) error {
		c.settings.Workers = n
		return atLeast("the number of workers", n, 1)
	}
}

// WithMemory sets the budget for the data that one Reader, Writer or Scan has
// in flight, whatever the number of workers. The default is 64 MiB per worker,
// at least 256 MiB, and at most a quarter of what the process may use. It never
// changes the output, and one record or row group always fits. Each worker
// needs 16 MiB of it, so a small budget means fewer workers.
//
// Taken by a Reader, a Writer and inference.
func WithMemory(bytes int64) Option {
	return func(c *config) error {
		c.settings.Memory = bytes
		return atLeast("the memory budget", bytes, 1)
	}
}

// WithOpener sets how a path is opened, for example in an object store. The
// default is os.Open. It is called from several goroutines, and a stream may be
// closed during a Read.
//
// Taken by [Open] and inference.
func WithOpener(open func(path string) (io.ReadCloser, error)) Option {
	return func(c *config) error {
		if open == nil {
			return errors.New("the opener is nil")
		}
		c.settings.Open = open
		return nil
	}
}

// WithBatchSize sets the most rows in a batch. The default is 65,536. Batches
// are also cut by bytes, and at the end of each input.
//
// Taken by a Reader.
func WithBatchSize(rows int) Option {
	return func(c *config) error {
		c.settings.BatchSize = rows
		return atLeast("the batch size", rows, 1)
	}
}

// WithLimit stops reading after that many rows, and inferring after that many records.
//
// Taken by a Reader and inference.
func WithLimit(rows int64) Option {
	return func(c *config) error {
		c.settings.Limit = &rows
		return atLeast("the limit", rows, 0)
	}
}

// WithDeterministic, given false, lets a Reader deliver batches as they
// finish. By default rows keep input order, and batches are cut at the same
// rows whatever the number of workers.
//
// Taken by a Reader.
func WithDeterministic(deterministic bool) Option {
	return func(c *config) error {
		c.settings.Unordered = !deterministic
		return nil
	}
}

// WithSourceColumns makes a Reader add the columns _file and _record.
//
// Taken by a Reader.
func WithSourceColumns() Option {
	return func(c *config) error {
		c.settings.SourceColumns = true
		return nil
	}
}

// WithBadRecords sets what happens to a record that is damaged or does not fit
// the spec. If handle returns nil the record is skipped; otherwise reading ends
// with that error. Bytes that are lost after a bad header come as one call. An I/O
// error, or a file of another kind, is no bad record. It is called on the
// goroutine that calls Next, Scan or Infer. By default the first bad record ends the reading.
//
// Taken by a Reader and inference.
func WithBadRecords(handle func(*RecordError) error) Option {
	return func(c *config) error {
		c.settings.OnBadRecord = nil
		if handle != nil {
			c.settings.OnBadRecord = func(fault *record.Fault) error { return handle((*RecordError)(fault)) }
		}
		return nil
	}
}

// WithWarnings collects in w what is suspicious but no error.
//
// Taken by a Reader, [NewDecoder], [Infer] and [Survey.Spec].
func WithWarnings(w *Warnings) Option {
	return func(c *config) error {
		c.settings.Log = nil
		if w != nil {
			c.settings.Log = &w.log
		}
		return nil
	}
}

// WithFormat tells inference the format, instead of having it recognised.
//
// Taken by inference.
func WithFormat(format schema.Format) Option {
	return func(c *config) error {
		c.settings.Format = format
		return format.Validate()
	}
}

// WithColumns picks and orders the columns by name. It replaces the Columns of
// a spec that you give, and makes inference look at no other keys.
//
// Taken by a Reader, [NewDecoder], inference and [Survey.Spec].
func WithColumns(names ...string) Option {
	return func(c *config) error {
		c.settings.Columns = slices.Clone(names)
		return nil
	}
}

// WithSample makes inference stop after that many records or, unless bytes is
// 0, that many bytes. Every column is then nullable, and the spec is Sampled.
//
// Taken by inference.
func WithSample(records, bytes int64) Option {
	return func(c *config) error {
		c.settings.SampleRecords = records
		c.settings.SampleBytes = bytes
		return errors.Join(atLeast("a sample's records", records, 1), atLeast("a sample's bytes", bytes, 0))
	}
}

// WithCompression sets a Writer's compression. Parquet takes "snappy" (the
// default), "zstd", "gzip" or "none". IPC takes "none" (the default), "zstd" or "lz4".
//
// Taken by a Writer.
func WithCompression(name string) Option {
	return func(c *config) error {
		c.settings.Compression = name
		return nil
	}
}

// WithRowGroupSize sets the size of a Parquet row group, counted in Arrow
// bytes. By default row groups are sized by what they store, and nulls count
// for nothing. A Writer holds at least one row group, encoded.
//
// Taken by [NewParquetWriter].
func WithRowGroupSize(bytes int64) Option {
	return func(c *config) error {
		c.settings.RowGroupSize = bytes
		return atLeast("the row group size", bytes, 1)
	}
}
