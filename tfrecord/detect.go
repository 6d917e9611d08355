package tfrecord

import (
	"bytes"
	"encoding/binary"
)

// Compression is how a whole file is compressed.
type Compression string

// The compressions that a [Reader] recognises.
const (
	None Compression = "none"
	Gzip Compression = "gzip"
	Zlib Compression = "zlib"
	Zstd Compression = "zstd"
)

func startsWithFrame(head []byte) bool {
	if len(head) < headerSize {
		return false
	}
	_, ok := parseHeader(head)
	return ok
}

// detectCompression tries the plain header first, since a length can spell a magic number.
func detectCompression(head []byte) Compression {
	switch {
	case startsWithFrame(head):
		return None
	case bytes.HasPrefix(head, []byte{0x1f, 0x8b}):
		return Gzip
	case isZstd(head):
		return Zstd
	case isZlib(head):
		return Zlib
	}
	return None
}

func isZstd(head []byte) bool {
	if len(head) < 4 {
		return false
	}
	const frameMagic, skippableMagic = 0xfd2fb528, 0x184d2a50
	magic := binary.LittleEndian.Uint32(head)
	return magic == frameMagic || magic&^0xf == skippableMagic
}

func isZlib(head []byte) bool {
	// Two check bytes are weak evidence against a damaged length, whose upper half is zero.
	if len(head) < 2 || len(head) >= lengthSize && binary.LittleEndian.Uint32(head[4:]) == 0 {
		return false
	}
	return head[0]&0x8f == 8 && binary.BigEndian.Uint16(head)%31 == 0
}

var foreignFormats = []struct{ magic, name string }{
	{"version https://git-lfs", "a Git LFS pointer (git lfs pull fetches the data)"},
	{"PAR1", "a Parquet file"},
	{"ARROW1", "an Arrow file"},
	{"\x1f\x8b\x08", "gzip data that is compressed a second time"},
	{"PK\x03\x04", "a zip archive (unpack it first)"},
	{"\xfd7zXZ", "xz data (pipe it through xz -dc)"},
	{"BZh91AY", "bzip2 data (pipe it through bzip2 -dc)"},
}

// foreignFormat names what a file that starts with a bad header is instead, if that is clear.
func foreignFormat(head []byte) string {
	for _, format := range foreignFormats {
		if bytes.HasPrefix(head, []byte(format.magic)) {
			return format.name
		}
	}
	const tarMagicAt = 257
	if len(head) > tarMagicAt && bytes.HasPrefix(head[tarMagicAt:], []byte("ustar")) {
		return "a tar archive (unpack it first)"
	}
	if isBareMessage(head) {
		return "a bare protobuf message without TFRecord framing"
	}
	return ""
}

// isBareMessage looks for the nested fields that start a serialized Example or
// SequenceExample: features, an entry, and its key.
func isBareMessage(head []byte) bool {
	outer := uint64(maxRecordSize)
	for level := range 3 {
		if len(head) == 0 || head[0] != 0x0a && (level > 0 || head[0] != 0x12) {
			return false
		}
		length, n := binary.Uvarint(head[1:])
		if n <= 0 || length >= outer {
			return false
		}
		head, outer = head[1+n:], length
	}
	return true
}
