// Package outputs writes the files of a job, so that each appears only when it is whole.
package outputs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
)

// Files creates the files of one job. It knows which are unfinished, and holds the lock on their directory.
type Files struct {
	store   *stores.Router
	replace bool

	mu         sync.Mutex
	unfinished map[*File]bool
	unlock     func() // nil without a lock
	closed     bool
}

// NewFiles returns Files that replace existing ones only if replace is set.
func NewFiles(store *stores.Router, replace bool) *Files {
	return &Files{store: store, replace: replace, unfinished: make(map[*File]bool)}
}

// A File is an output that is being written. Its errors name it as the user did.
type File struct {
	files   *Files
	writer  storage.Writer
	name    string
	size    int64
	trailer trailer
}

// Create starts a file that stands alone, after it has removed what a killed run left of that file.
func (files *Files) Create(ctx context.Context, path string) (*File, error) {
	if path == inputs.Stdio {
		return &File{files: files, writer: stdout{}, name: "standard output"}, nil
	}
	if fileSystem, ok := files.store.FileSystem(path); ok {
		_ = fileSystem.Sweep(path) // a folder that cannot be listed may still be written to
	}
	return files.CreateInDirectory(ctx, path)
}

// CreateInDirectory starts a file of a directory, which is swept as a whole.
func (files *Files) CreateInDirectory(ctx context.Context, path string) (*File, error) {
	f := &File{files: files, name: path}
	writer, err := files.store.Create(ctx, path, files.replace)
	if err != nil {
		return nil, CannotWrite(f.name, err)
	}
	f.writer = writer

	files.mu.Lock()
	defer files.mu.Unlock()
	if files.closed {
		writer.Abort()
		return nil, CannotWrite(f.name, fs.ErrClosed)
	}
	files.unfinished[f] = true
	return f, nil
}

// Lock keeps other jobs out of a directory until Close.
func (files *Files) Lock(directory string) error {
	fileSystem, ok := files.store.FileSystem(directory)
	if !ok {
		return nil
	}
	files.mu.Lock()
	defer files.mu.Unlock()
	if files.closed {
		return fs.ErrClosed
	}
	unlock, err := fileSystem.Lock(directory)
	if errors.Is(err, storage.ErrLocked) {
		return refusal.Errorf("another job is writing to %s; wait for it to end, or choose another directory", directory)
	}
	if err != nil {
		return CannotWrite(directory, err)
	}
	files.unlock = unlock
	return nil
}

// Close drops every unfinished file, even one that is being written, allows no new one, and unlocks the directory.
func (files *Files) Close() {
	files.mu.Lock()
	files.closed = true
	unfinished := slices.Collect(maps.Keys(files.unfinished))
	unlock := files.unlock
	files.mu.Unlock()
	for _, f := range unfinished {
		f.Abort()
	}
	if unlock != nil {
		unlock()
	}
}

func (files *Files) forget(f *File) {
	files.mu.Lock()
	defer files.mu.Unlock()
	delete(files.unfinished, f)
}

// CannotWrite names an output before an error, unless that is nil.
func CannotWrite(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write %s: %w", name, inputs.Cause(err))
}

func (f *File) Write(p []byte) (int, error) {
	n, err := f.writer.Write(p)
	f.size += int64(n)
	f.trailer.note(p[:n])
	return n, CannotWrite(f.name, err)
}

// WriteParts writes several slices: at once, if the store can.
func (f *File) WriteParts(parts [][]byte) error {
	writer, takesParts := f.writer.(interface{ WriteParts([][]byte) error })
	if !takesParts {
		for _, part := range parts {
			if _, err := f.Write(part); err != nil {
				return err
			}
		}
		return nil
	}
	for _, part := range parts {
		f.size += int64(len(part))
		f.trailer.note(part)
	}
	return CannotWrite(f.name, writer.WriteParts(parts))
}

// FooterSize returns the size of the footer, if all of a Parquet file has been written, and else 0.
func (f *File) FooterSize() int64 { return f.trailer.footerSize() }

// Name returns what messages call the file.
func (f *File) Name() string { return f.name }

// Size returns the bytes written.
func (f *File) Size() int64 { return f.size }

// Sync ends the writing, so that the file can wait for its commit without holding anything open.
func (f *File) Sync() error { return CannotWrite(f.name, f.writer.Sync()) }

// Abort drops the file unless it was committed.
func (f *File) Abort() {
	f.writer.Abort()
	f.files.forget(f)
}

// Commit makes all the files durable, and only then lets them appear, in order.
func Commit(files ...*File) error {
	for _, f := range files {
		if err := f.Sync(); err != nil {
			return err
		}
	}
	for _, f := range files {
		err := f.writer.Commit()
		if errors.Is(err, fs.ErrExist) {
			return refusal.Errorf("%s has appeared while the job ran, or was hidden from it; use --overwrite to replace it", f.name)
		}
		if err != nil {
			return CannotWrite(f.name, err)
		}
		f.files.forget(f)
	}
	return nil
}

// stdout writes to standard output, which belongs to the program and stays open.
type stdout struct{}

func (stdout) Write(p []byte) (int, error) { return os.Stdout.Write(p) }
func (stdout) Sync() error                 { return nil }
func (stdout) Commit() error               { return nil }
func (stdout) Abort()                      {}
