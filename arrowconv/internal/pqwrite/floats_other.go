//go:build !amd64

package pqwrite

func floatsWithin(data []byte, least, most int32) int { return floatsWithinPlain(data, least, most) }
