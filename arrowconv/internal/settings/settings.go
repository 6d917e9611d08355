// Package settings holds the values behind arrowconv's options, and their defaults.
package settings

import (
	"cmp"
	"io"
	"runtime"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tfarrow/tfarrow/arrowconv/internal/diagnose"
	"github.com/tfarrow/tfarrow/arrowconv/internal/scan"
	"github.com/tfarrow/tfarrow/arrowconv/internal/work"
	"github.com/tfarrow/tfarrow/schema"
)

// Settings are described at the options that set them.
type Settings struct {
	Allocator memory.Allocator
	Workers   int
	Memory    int64 // 0 for the default, which depends on Workers

	Open          func(name string) (io.ReadCloser, error) // nil for local files
	BatchSize     int
	Limit         *int64
	Unordered     bool
	SourceColumns bool
	OnBadRecord   scan.Skipper
	Log           *diagnose.Log

	Format  schema.Format
	Columns []string
	// SampleRecords is 0 without a sample, and SampleBytes without a limit on its size.
	SampleRecords, SampleBytes int64

	Compression  string
	RowGroupSize int64 // 0 to size row groups by what they store
}

// Default returns the settings before any option.
func Default() Settings {
	return Settings{Allocator: memory.DefaultAllocator, Workers: runtime.GOMAXPROCS(0), BatchSize: scan.DefaultBatchSize}
}

// NewPool returns a pool of the settings' workers and memory.
func (s *Settings) NewPool() *work.Pool {
	return work.NewPool(s.Workers, cmp.Or(s.Memory, work.DefaultBudget(s.Workers)))
}

// Resolve applies arrowconv's options to the defaults. It is generic because their argument's type is not exported.
func Resolve[Option ~func(*T) error, T any, Holder interface {
	*T
	Settings() *Settings
}](opts []Option) (*Settings, error) {
	holder := Holder(new(T))
	*holder.Settings() = Default()
	for _, opt := range opts {
		if err := opt(holder); err != nil {
			return nil, err
		}
	}
	return holder.Settings(), nil
}
