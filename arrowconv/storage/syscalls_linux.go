package storage

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// writeVector writes the start of some slices in one call, which is mostly all of them, and returns how many bytes.
func writeVector(file *os.File, parts [][]byte) (written int, err error) {
	const maxParts = 1024 // IOV_MAX
	raw, err := file.SyscallConn()
	if err != nil {
		return 0, err
	}
	var writeErr error
	err = raw.Control(func(fd uintptr) { written, writeErr = unix.Writev(int(fd), parts[:min(len(parts), maxParts)]) })
	if writeErr != nil && writeErr != unix.EINTR {
		err = &fs.PathError{Op: "write", Path: file.Name(), Err: writeErr}
	}
	return max(written, 0), err
}

// startWriteBack does not wait for the disk. It is only a hint: a failure to write is still the sync's to report.
func startWriteBack(file *os.File, offset, size int64) {
	raw, err := file.SyscallConn()
	if err != nil {
		return
	}
	// Control keeps the descriptor from being closed, and used again, meanwhile.
	_ = raw.Control(func(fd uintptr) { _ = unix.SyncFileRange(int(fd), offset, size, unix.SYNC_FILE_RANGE_WRITE) })
}
