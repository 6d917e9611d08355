// Package cli is tf2arrow and tf2parquet, which differ only in their [Tool].
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tfarrow/tfarrow/arrowconv"
	"github.com/tfarrow/tfarrow/cmd/internal/console"
	"github.com/tfarrow/tfarrow/cmd/internal/output"
	"github.com/tfarrow/tfarrow/schema"
)

const (
	exitDone        = 0
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// interruptGrace is how long an interrupted job may take to end by itself. It
// cannot while it is blocked on a pipe or a disk.
const interruptGrace = 300 * time.Millisecond

// A Tool is an output format.
type Tool struct {
	name, format, extension string
	compressions            []string // the default first
	rowGroups               bool
	newFile, newStream      func(io.Writer, *arrow.Schema, ...arrowconv.Option) (*arrowconv.Writer, error)
}

// The two tools.
var (
	Arrow = Tool{
		name: "tf2arrow", format: "Arrow IPC", extension: ".arrow", compressions: []string{"none", "zstd", "lz4"},
		newFile: arrowconv.NewIPCFileWriter, newStream: arrowconv.NewIPCStreamWriter,
	}
	Parquet = Tool{
		name: "tf2parquet", format: "Parquet", extension: ".parquet", compressions: []string{"snappy", "zstd", "gzip", "none"},
		rowGroups: true, newFile: arrowconv.NewParquetWriter, newStream: arrowconv.NewParquetWriter,
	}
)

// usageError is a fault in the arguments or the spec.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Main runs the command, and returns its exit status.
func Main(tool Tool, args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A closed pipe becomes an error, so that temporary files are removed.
	signal.Ignore(syscall.SIGPIPE)

	j := &job{tool: tool, console: console.New(tool.name), started: time.Now()}
	defer j.files.Abandon()
	done := make(chan error, 1)
	go func() { done <- j.run(ctx, args) }()
	var err error
	select {
	case err = <-done:
	case <-ctx.Done():
		select {
		case err = <-done:
		case <-time.After(interruptGrace):
			err = ctx.Err()
		}
	}

	switch {
	case err == nil:
		return exitDone
	case ctx.Err() != nil:
		j.console.Printf("interrupted")
		return exitInterrupted
	case errors.Is(err, syscall.EPIPE):
		return exitFailed
	}
	j.console.Printf("%v", err)
	if errors.As(err, new(usageError)) || errors.As(err, new(output.RefusedError)) || errors.Is(err, schema.ErrInvalid) {
		return exitUsage
	}
	return exitFailed
}
