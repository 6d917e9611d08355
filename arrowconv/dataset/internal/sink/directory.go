package sink

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/outputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/plan"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/provenance"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
	"github.com/tfarrow/tfarrow/arrowconv/internal/diagnose"
)

// directoryFiles is the [Sink] of some files in a directory. Each is committed in the background as soon as it ends.
type directoryFiles struct {
	Tools
	plan *plan.Plan
	// ctx is the job's own, so that the files that are finished appear even if a later one fails.
	ctx       context.Context
	committer *outputs.Committer

	mu      sync.Mutex
	written map[string]bool
	stored  []string // those of them that have gone to the committer
}

func newDirectoryFiles(ctx context.Context, p *plan.Plan, tools Tools) (*directoryFiles, context.Context) {
	committer, scanCtx := outputs.NewCommitter(ctx, tools.CommitMemory)
	return &directoryFiles{Tools: tools, plan: p, ctx: ctx, committer: committer, written: make(map[string]bool)}, scanCtx
}

func (d *directoryFiles) Start(group []plan.Item) (Writer, error) {
	if d.plan.Encoding.FileSize > 0 {
		return &partWriter{directory: d, group: group}, nil
	}
	return newShardWriter(d, group[0])
}

func (d *directoryFiles) create(output string) (*outputs.File, error) {
	d.mu.Lock()
	d.written[output] = true
	d.mu.Unlock()
	return d.Files.CreateInDirectory(d.ctx, d.plan.Directory.Path(output))
}

// store takes over a file that is written to its end. The warnings count its records by the
// summary that it stores, as they do those of a kept file. So a resumed job warns as an unbroken one does.
func (d *directoryFiles) store(output string, file *outputs.File, counts *diagnose.Summary) {
	d.mu.Lock()
	d.stored = append(d.stored, output)
	d.mu.Unlock()
	d.Ledger.Log.AddSummary(counts)
	d.Ledger.AddWritten(file)
	if d.plan.Encoding.FileSize == 0 {
		d.committer.Add(file)
		return
	}
	// A killed job must leave no gap in a series, since a job that appends could not fill it.
	d.committer.AddInOrder(file)
}

// originOf returns the origin of an input that is being read.
func (d *directoryFiles) originOf(in inputs.Input) (origin provenance.Origin, err error) {
	origin = provenance.OriginOf(in)
	origin.Fingerprint, err = d.Opener.Fingerprint(d.ctx, in)
	return origin, err
}

func (d *directoryFiles) Flush() error                     { return d.committer.Wait() }
func (d *directoryFiles) Commit(ctx context.Context) error { return d.Ledger.CommitSideFiles(ctx) }
func (d *directoryFiles) Abort()                           { _ = d.committer.Wait() }

func (d *directoryFiles) Discard(ctx context.Context) error {
	// After a failed commit, a file of one of these names may be another job's.
	if err := d.committer.Wait(); err != nil {
		return err
	}
	directory := d.plan.Directory
	err := removeFiles(ctx, d.Store, directory, d.stored, func(int) {})
	for output := range d.written {
		removeEmptyFolders(ctx, d.Store, directory, path.Dir(output), directory.HadFolder)
	}
	return err
}

// wholeDirectory is the [Sink] of a job that has the directory to itself.
type wholeDirectory struct{ *directoryFiles }

func (d wholeDirectory) Commit(ctx context.Context) error {
	if err := d.plan.Directory.CheckAlone(ctx, d.written); err != nil {
		return err
	}
	deletes := slices.DeleteFunc(slices.Clone(d.plan.Outdated), func(outdated plan.Outdated) bool { return d.written[outdated.Output] })
	return Finish(ctx, d.plan.Directory, d.written, deletes, d.Tools)
}

// Begin marks a directory as incomplete before any of it changes, and clears away what a killed run left.
func Begin(ctx context.Context, store *stores.Router, directory *plan.Directory) error {
	// Where there was no _SUCCESS, one that is there now is another job's.
	err := directory.CheckAlone(ctx, nil)
	if !directory.MustBeNew() {
		err = store.Remove(ctx, directory.Path(plan.SuccessName))
	}
	if err != nil {
		return err
	}
	return Sweep(store, directory)
}

// Sweep removes the temporary files of all writers, dead or not.
func Sweep(store *stores.Router, directory *plan.Directory) error {
	fileSystem, ok := store.FileSystem(directory.Path("."))
	if !ok {
		return nil
	}
	for _, folder := range directory.Folders() {
		if err := fileSystem.Sweep(directory.Path(folder)); err != nil {
			return err
		}
	}
	return nil
}

// Finish ends a directory whose files are all stored. It deletes some earlier ones, lists its splits, and marks it as complete.
// written are the tables that it has got since it was planned.
func Finish(ctx context.Context, directory *plan.Directory, written map[string]bool, deletes []plan.Outdated, tools Tools) error {
	if len(deletes) > 0 && tools.Ledger.IsStrict {
		return StrictDeleteError(directory.Path(deletes[0].Output))
	}
	names := make([]string, len(deletes))
	for i, outdated := range deletes {
		names[i] = outdated.Output
	}
	err := removeFiles(ctx, tools.Store, directory, names, func(i int) {
		tools.Ledger.Warn(fmt.Sprintf("deleted %s, %s", directory.Path(names[i]), deletes[i].What))
		removeEmptyFolders(ctx, tools.Store, directory, path.Dir(names[i]), directory.NeedsFolder)
	})
	if err != nil {
		return err
	}
	tables := make(map[string]bool)
	maps.Copy(tables, written)
	for _, table := range directory.Tables() {
		tables[table] = true
	}
	for _, deleted := range names {
		delete(tables, deleted)
	}
	if err := listSplits(ctx, directory, slices.Collect(maps.Keys(tables)), tools); err != nil {
		return err
	}
	success, err := tools.Files.CreateInDirectory(ctx, directory.Path(plan.SuccessName))
	if err != nil {
		return err
	}
	return tools.Ledger.Commit(ctx, success)
}

// StrictDeleteError is that of a strict job which would delete a file.
func StrictDeleteError(path string) error {
	return fmt.Errorf("%s would be deleted, with a warning, which --strict does not allow", path)
}

// removeFiles removes some files of a directory, side by side in a bucket, and tells of each in order.
func removeFiles(ctx context.Context, store *stores.Router, directory *plan.Directory, names []string, onRemoved func(i int)) error {
	remove := func(ctx context.Context, i int) (struct{}, error) {
		return struct{}{}, store.Remove(ctx, directory.Path(names[i]))
	}
	return stores.Gather(ctx, stores.IsURL(directory.Path(".")), len(names), remove, func(i int, _ struct{}) error {
		onRemoved(i)
		return nil
	})
}

// removeEmptyFolders removes a folder and those above it, up to the first that stays.
func removeEmptyFolders(ctx context.Context, store *stores.Router, directory *plan.Directory, folder string, stays func(string) bool) {
	if _, hasFolders := store.FileSystem(directory.Path(".")); !hasFolders {
		return
	}
	for ; !stays(folder); folder = path.Dir(folder) {
		if err := store.Remove(ctx, directory.Path(folder)); err != nil {
			return // it is not empty
		}
	}
}
