package tfrecord

import (
	"bytes"
	"encoding/binary"
)

// sniffSize is how many bytes foreignFormat looks at.
const sniffSize = 512

// foreignFormats are files that turn up in place of a TFRecord file. No magic
// number is so short that one damaged byte of a length could spell it.
var foreignFormats = []struct {
	at          int
	magic, name string
}{
	{0, "version https://git-lfs", "a Git LFS pointer (git lfs pull fetches the data)"},
	{0, "PAR1", "a Parquet file (parquet2tf reads those)"},
	{0, "ARROW1", "an Arrow file (parquet2tf reads those)"},
	{0, "Obj\x01", "an Avro file"},
	{0, "SEQ\x06", "a Hadoop SequenceFile"},
	{0, "\x83\xaf\x70\xd1\x0d\x88\x4a\x3f", "a Riegeli or ArrayRecord file (tf2parquet reads those, unless they are compressed a second time)"},
	{0, "\x89HDF\r\n", "an HDF5 file"},
	{0, "\x93NUMPY", "a NumPy array"},
	{0, "\x89PNG\r\n", "a PNG picture"},
	{0, "\xff\xd8\xff\xe0", "a JPEG picture"},
	{0, "\xff\xd8\xff\xe1", "a JPEG picture"},

	{0, "PK\x03\x04", "a zip archive (unpack it first)"},
	{257, "ustar", "a tar archive (unpack it first)"},
	{0, "7z\xbc\xaf\x27\x1c", "a 7z archive (unpack it first)"},
	{0, "Rar!\x1a\x07", "a RAR archive (unpack it first)"},

	// What has been decompressed once is not decompressed again.
	{0, "\x1f\x8b\x08", "gzip data that is compressed a second time"},
	{0, "\x28\xb5\x2f\xfd", "zstd data that is compressed a second time"},
	{0, "\xfd7zXZ", "xz data (pipe it through xz -dc)"},
	{4, "1AY&SY", "bzip2 data (pipe it through bzip2 -dc)"},
	{0, "\x04\x22\x4d\x18", "LZ4 data (pipe it through lz4 -dc)"},
	{0, "\x89LZO\x00", "LZO data (pipe it through lzop -dc)"},
	{4, "sNaPpY", "snappy's framed format, which TensorFlow does not write (pipe it through snzip -dc)"},
	{0, "\x82SNAPPY\x00", "snappy-java's format, which TensorFlow does not write (pipe it through snzip -dc)"},
}

// foreignFormat names what a file that starts with a bad header is instead, if its start shows that.
func foreignFormat(head []byte) string {
	for _, format := range foreignFormats {
		if len(head) > format.at && bytes.HasPrefix(head[format.at:], []byte(format.magic)) {
			return format.name
		}
	}
	if isBareMessage(head) {
		return "a bare protobuf message without TFRecord framing"
	}
	return markupFormat(head)
}

// markupFormat names the page that a failed download leaves in place of the data.
func markupFormat(head []byte) string {
	start := bytes.ToLower(bytes.TrimLeft(head, "\ufeff \t\r\n"))
	for _, tag := range []string{"<!doctype html", "<html", "<head", "<body"} {
		if bytes.HasPrefix(start, []byte(tag)) {
			return "an HTML page (a download may have failed)"
		}
	}
	if bytes.HasPrefix(start, []byte("<?xml")) {
		return "XML (a download may have failed)"
	}
	return ""
}

// isBareMessage looks for the three nested fields that start a serialized
// Example or SequenceExample: its features, an entry, and the entry's key.
func isBareMessage(head []byte) bool {
	const field1, field2 = 0x0a, 0x12
	outerLength := uint64(maxRecordSize)
	for level := range 3 {
		if len(head) == 0 {
			return false
		}
		isFeatureLists := level == 0 && head[0] == field2
		if head[0] != field1 && !isFeatureLists {
			return false
		}
		length, n := binary.Uvarint(head[1:])
		if n <= 0 || length >= outerLength {
			return false
		}
		head = head[1+n:]
		outerLength = length
	}
	return true
}
