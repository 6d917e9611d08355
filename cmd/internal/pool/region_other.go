//go:build !linux

package pool

func reserve(int) []byte { return nil }
