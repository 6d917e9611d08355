// Package cli is the commands, which differ only in their [Tool].
// It turns flags into a job of package dataset, and what comes of the job into text.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/tfarrow/tfarrow/arrowconv/dataset"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
	"github.com/tfarrow/tfarrow/cmd/internal/console"
	"github.com/tfarrow/tfarrow/schema"
)

const (
	exitDone        = 0
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// A Tool is a command for one output format.
type Tool struct {
	name       string
	format     dataset.Format
	formatName string
	// action is a field so that each command links only its own.
	action func(context.Context, Tool, Buckets, []string, *console.Console) error
	// readParquet is set for the one that writes TFRecord.
	readParquet dataset.ParquetReader
}

// The tools that read TFRecord.
var (
	Arrow   = Tool{name: "tf2arrow", format: dataset.IPC, formatName: "Arrow IPC", action: run}
	Parquet = Tool{name: "tf2parquet", format: dataset.Parquet, formatName: "Parquet", action: run}
)

// usageError is a fault in the arguments.
type usageError struct{ message string }

func (e usageError) Error() string { return e.message }

func usagef(format string, args ...any) error { return usageError{fmt.Sprintf(format, args...)} }

// Buckets returns the object stores by their prefixes. It is an argument so that this package builds without their SDKs.
type Buckets func(storage.BucketOptions) map[string]storage.Store

// Main runs the command, and returns its exit status.
func Main(tool Tool, buckets Buckets, args []string) int {
	// The SDKs and net/http log what they have already dealt with, unescaped and with addresses.
	log.SetOutput(io.Discard)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A closed pipe becomes an error, so that temporary files are removed.
	signal.Ignore(syscall.SIGPIPE)

	messages := console.New(tool.name)
	err := tool.action(ctx, tool, buckets, args, messages)
	switch {
	case err == nil:
		return exitDone
	case ctx.Err() != nil:
		messages.Printf("interrupted")
		return exitInterrupted
	case errors.Is(err, syscall.EPIPE):
		return exitFailed
	}
	messages.Printf("%v", err)
	if errors.As(err, new(usageError)) || errors.Is(err, dataset.ErrRefused) || errors.Is(err, schema.ErrInvalid) {
		return exitUsage
	}
	return exitFailed
}
