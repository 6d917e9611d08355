// Package output writes files that appear only when whole, and keeps a
// directory of them consistent across runs.
package output

import (
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"syscall"
)

// A RefusedError is an output that must not be written, found before any is.
type RefusedError string

func (e RefusedError) Error() string { return string(e) }

func refused(format string, args ...any) error { return RefusedError(fmt.Sprintf(format, args...)) }

var temporaryName = regexp.MustCompile(`^\.tfarrow-[0-9a-f]{8}-[A-Z2-7]{10}\.tmp$`)

// temporaryPrefix stands for the final name by a hash, since that name may be as long as names can be.
func temporaryPrefix(path string) string {
	return fmt.Sprintf(".tfarrow-%08x-", crc32.ChecksumIEEE([]byte(filepath.Base(path))))
}

// Files knows the unfinished files of a run. The zero value is ready.
type Files struct {
	mu        sync.Mutex
	open      map[*File]bool
	abandoned bool
}

// A File is written under a hidden name until Commit. Standard output, a pipe
// or a device is written directly.
type File struct {
	files     *Files
	file      *os.File
	path      string
	temporary string // empty if written directly
	size      int64
}

// IsStream reports whether path is standard output, a pipe or a device.
func IsStream(path string) bool {
	info, err := os.Stat(path)
	return path == "-" || err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

// target follows links, so that a rename replaces the file and not the link.
func target(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// Create starts the file at path.
func (files *Files) Create(path string) (_ *File, err error) {
	f := &File{files: files, path: path}
	switch {
	case path == "-":
		f.file, f.path = os.Stdout, "standard output"
		return f, nil
	case IsStream(path):
		f.file, err = os.OpenFile(path, os.O_WRONLY, 0)
		return f, err
	}
	f.path = target(path)
	f.temporary = filepath.Join(filepath.Dir(f.path), temporaryPrefix(f.path)+rand.Text()[:10]+".tmp")
	mode := fs.FileMode(0o666)
	if old, err := os.Stat(f.path); err == nil {
		mode = old.Mode().Perm()
	}
	files.mu.Lock()
	defer files.mu.Unlock()
	if files.abandoned {
		return nil, f.describe(fs.ErrClosed)
	}
	if f.file, err = os.OpenFile(f.temporary, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode); err != nil {
		return nil, f.describe(err)
	}
	if files.open == nil {
		files.open = make(map[*File]bool)
	}
	files.open[f] = true
	return f, nil
}

// Abandon removes every unfinished file, even one that is being written, and allows no new one.
func (files *Files) Abandon() {
	files.mu.Lock()
	defer files.mu.Unlock()
	for f := range files.open {
		f.remove()
	}
	files.abandoned = true
}

// RemoveStale removes the temporary files that a killed run left for path.
func RemoveStale(path string) {
	path = target(path)
	entries, _ := os.ReadDir(filepath.Dir(path)) // Create reports a bad directory
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, temporaryPrefix(path)) && temporaryName.MatchString(name) {
			_ = os.Remove(filepath.Join(filepath.Dir(path), name))
		}
	}
}

// describe names the file that the user asked for, not the temporary one.
func (f *File) describe(err error) error {
	if err == nil {
		return nil
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return fmt.Errorf("cannot write %s: %w", f.path, err)
}

func (f *File) Write(p []byte) (int, error) {
	n, err := f.file.Write(p)
	f.size += int64(n)
	return n, f.describe(err)
}

// ReadAt reads back what was written to a temporary file.
func (f *File) ReadAt(p []byte, offset int64) (int, error) { return f.file.ReadAt(p, offset) }

// Size returns the bytes written.
func (f *File) Size() int64 { return f.size }

// Commit makes the files durable, and only then gives them their names, in order.
func Commit(files ...*File) error {
	for _, f := range files {
		if f.temporary != "" {
			if err := f.file.Sync(); err != nil {
				return f.describe(err)
			}
		}
		if err := f.file.Close(); err != nil {
			return f.describe(err)
		}
	}
	for _, f := range files {
		if f.temporary != "" {
			if err := f.describe(f.rename()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *File) rename() error {
	f.files.mu.Lock()
	err := os.Rename(f.temporary, f.path)
	if err == nil {
		delete(f.files.open, f)
	}
	f.files.mu.Unlock()
	if err != nil {
		return err
	}
	return syncDirectory(filepath.Dir(f.path))
}

// Discard removes the file unless it was committed.
func (f *File) Discard() {
	f.files.mu.Lock()
	defer f.files.mu.Unlock()
	if f.files.open[f] {
		f.remove()
	}
}

func (f *File) remove() {
	_ = f.file.Close()
	_ = os.Remove(f.temporary)
	delete(f.files.open, f)
}

// syncDirectory makes a rename or removal durable, where the system can.
func syncDirectory(path string) error {
	dir, err := os.Open(path)
	if err == nil {
		err = dir.Sync()
		_ = dir.Close()
	}
	if runtime.GOOS == "windows" || errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) || errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return err
}
