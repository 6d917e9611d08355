package testkit

import (
	"os"
	"syscall"
)

// The tests write tens of thousands of files, and a job syncs each to the disk. So their
// temporary folders are in memory, if there is room for that and the user has not chosen a place.
func init() {
	const memoryFolder, needed = "/dev/shm", 4 << 30
	var space syscall.Statfs_t
	if os.Getenv("TMPDIR") == "" && syscall.Statfs(memoryFolder, &space) == nil && space.Bavail*uint64(space.Bsize) > needed {
		_ = os.Setenv("TMPDIR", memoryFolder)
	}
}
