package pqwrite

import "golang.org/x/sys/cpu"

func floatsWithin(data []byte, least, most int32) int {
	if cpu.X86.HasAVX2 {
		return floatsWithinAVX2(data, least, most)
	}
	return floatsWithinPlain(data, least, most)
}

// floatsWithinAVX2 is [floatsWithinPlain] for 16 floats at a time. It stops only where one is outside.
//
//go:noescape
func floatsWithinAVX2(data []byte, least, most int32) int
