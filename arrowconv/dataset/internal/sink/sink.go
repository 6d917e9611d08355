// Package sink writes the rows of a plan: to one file, to a file for each input, or to files of one size.
package sink

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/account"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/outputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/plan"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
	"github.com/tfarrow/tfarrow/arrowconv/internal/scan"
	"github.com/tfarrow/tfarrow/arrowconv/internal/work"
)

// A Sink takes all the rows of a plan. It is either flushed and committed, or aborted.
type Sink interface {
	// Start returns the Writer of one of the plan's groups. Several Writers may be at work side by side.
	Start(group []plan.Item) (Writer, error)
	// Flush returns once the files of all the Writers are stored.
	Flush() error
	// Commit makes the output complete, together with the ledger's own files.
	Commit(ctx context.Context) error
	// Abort drops what is unfinished. A directory keeps the files that were finished. After Commit it does nothing.
	Abort()
	// Discard is Abort, and also removes the finished files. It is for an output that has replaced nothing.
	Discard(ctx context.Context) error
}

// A Writer takes the steps of one scan. It is not given those of an input whose rows are all in kept files.
type Writer interface {
	// Write takes a step of the group's item step.Input, which the ledger has already counted.
	Write(step *scan.Step) error
	// Release frees what is left of a file that the steps have not finished.
	Release()
}

// Tools are what sinks share with the rest of their job.
type Tools struct {
	Store     *stores.Router
	Files     *outputs.Files
	Opener    *inputs.Opener
	Ledger    *account.Ledger
	Pool      *work.Pool
	Allocator memory.Allocator
	// CommitMemory is what the files may hold that have ended and are not yet stored.
	CommitMemory int64
}

// New starts the output of a plan. Its files last as long as ctx. The context that
// it returns is for the scans: it also ends if a file cannot be stored in the background.
func New(ctx context.Context, p *plan.Plan, tools Tools) (Sink, context.Context, error) {
	if p.Directory == nil {
		file, err := newFile(ctx, p, tools)
		return file, ctx, err
	}
	// Which parts are left over is known only at the end.
	if deletes := p.Deletes(); len(deletes) > 0 && tools.Ledger.IsStrict && p.Encoding.FileSize == 0 {
		return nil, nil, StrictDeleteError(p.Directory.Path(deletes[0]))
	}
	if err := Begin(ctx, tools.Store, p.Directory); err != nil {
		return nil, nil, err
	}
	files, scanCtx := newDirectoryFiles(ctx, p, tools)
	return wholeDirectory{files}, scanCtx, nil
}

// NewForTask is [New] for a directory that other tasks write too. It touches no file but the plan's own.
func NewForTask(ctx context.Context, p *plan.Plan, tools Tools) (Sink, context.Context, error) {
	files, scanCtx := newDirectoryFiles(ctx, p, tools)
	return files, scanCtx, nil
}
