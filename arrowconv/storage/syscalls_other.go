//go:build !linux

package storage

import "os"

// writeVector leaves every slice to a call of its own.
func writeVector(*os.File, [][]byte) (written int, err error) { return 0, nil }

// startWriteBack does nothing on a system that has no way to ask for it without waiting.
func startWriteBack(*os.File, int64, int64) {}
