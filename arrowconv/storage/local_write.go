package storage

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
)

// temporaryName matches the hidden name of an unfinished file.
var temporaryName = regexp.MustCompile(`^\.tfarrow-[0-9a-f]{8}-[A-Z2-7]{10}\.tmp$`)

// temporaryPrefix stands for the final name by a hash, since that name may be as long as names can be.
func temporaryPrefix(path string) string {
	return fmt.Sprintf(".tfarrow-%08x-", crc32.ChecksumIEEE([]byte(filepath.Base(path))))
}

// localWriter writes under a hidden name beside the final one.
type localWriter struct {
	ctx     context.Context
	store   *local
	file    *os.File
	path    string // with links followed, so that the file is replaced and not the link
	replace bool
	synced  bool
	// writeBack starts the disk on what is written, so that the closing sync has little left.
	writeBack writeBack

	mu    sync.Mutex // Abort may come from any goroutine
	ended bool       // the hidden name is gone
}

func (l *local) Create(ctx context.Context, path string, replace bool) (Writer, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	old, err := os.Stat(path)
	exists := err == nil
	if exists && describe(path, old).Kind == Stream {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return nil, err
		}
		return &streamWriter{file: file}, nil
	}

	path, err = l.Resolve(path)
	if err != nil {
		return nil, err
	}
	if _, err := l.makeFolders(filepath.Dir(path)); err != nil {
		return nil, err
	}
	mode := fs.FileMode(0o666)
	if exists {
		mode = old.Mode().Perm()
	}
	temporary := filepath.Join(filepath.Dir(path), temporaryPrefix(path)+rand.Text()[:10]+".tmp")
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, err
	}
	if exists {
		_ = file.Chmod(mode) // gives back what the umask took, where the file system has modes
	}
	return &localWriter{ctx: ctx, store: l, file: file, path: path, replace: replace}, nil
}

func (w *localWriter) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	w.writeBack.note(w.file, n)
	return n, err
}

// WriteParts writes several slices, with as few system calls as it can.
func (w *localWriter) WriteParts(parts [][]byte) error {
	written, err := writeVector(w.file, parts)
	w.writeBack.note(w.file, written)
	for _, part := range parts {
		skipped := min(written, len(part))
		written -= skipped
		if err == nil && skipped < len(part) {
			_, err = w.Write(part[skipped:])
		}
	}
	return err
}

func (w *localWriter) Sync() error {
	if w.synced {
		return nil
	}
	if err := w.store.fsync(w.file); err != nil {
		return err
	}
	if err := w.file.Close(); err != nil {
		return err
	}
	w.synced = true
	return nil
}

func (w *localWriter) Commit() error {
	if err := w.Sync(); err != nil {
		return err
	}
	if err := w.ctx.Err(); err != nil {
		return err
	}
	if err := w.publish(); err != nil {
		return err
	}
	return w.store.syncFolder(filepath.Dir(w.path))
}

// publish gives the file its final name.
func (w *localWriter) publish() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	rename := w.store.renameIfFree
	if w.replace {
		rename = os.Rename
	}
	err := rename(w.file.Name(), w.path)
	if err == nil {
		w.ended = true
	}
	return err
}

// renameIfFree renames through a hard link, which unlike a rename fails if the name is taken.
func (l *local) renameIfFree(from, to string) error {
	err := l.link(from, to)
	if err == nil {
		return os.Remove(from)
	}
	if errors.Is(err, fs.ErrExist) {
		return err
	}
	// The file system has no hard links. Looking first leaves only a moment in which to lose a race.
	if _, err := os.Lstat(to); err == nil {
		return &fs.PathError{Op: "rename", Path: to, Err: fs.ErrExist}
	}
	return os.Rename(from, to)
}

func (w *localWriter) Abort() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.ended {
		w.ended = true
		_ = w.file.Close()
		_ = os.Remove(w.file.Name()) // if this fails, the next Sweep tries again
	}
}

// streamWriter writes straight to a pipe or a device.
type streamWriter struct{ file *os.File }

func (w *streamWriter) Write(p []byte) (int, error) { return w.file.Write(p) }
func (w *streamWriter) Sync() error                 { return nil }
func (w *streamWriter) Commit() error               { return w.file.Close() }
func (w *streamWriter) Abort()                      { _ = w.file.Close() }

func (l *local) Sweep(path string) error {
	folder, err := l.Resolve(path)
	if err != nil {
		return err
	}
	prefix := ""
	if stat, err := os.Stat(folder); err != nil || !stat.IsDir() {
		prefix = temporaryPrefix(folder)
		folder = filepath.Dir(folder)
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) || !temporaryName.MatchString(entry.Name()) {
			continue
		}
		err := os.Remove(filepath.Join(folder, entry.Name()))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
