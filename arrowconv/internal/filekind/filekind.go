// Package filekind tells, by their first bytes, the files that are often stored as a feature's values.
package filekind

import "bytes"

// A signature is some bytes that every file of a kind has at an offset.
type signature struct {
	kind   string
	offset int
	bytes  string
}

var pictures = []signature{
	{"JPEG", 0, "\xff\xd8\xff"},
	{"PNG", 0, "\x89PNG\r\n\x1a\n"},
	{"GIF", 0, "GIF87a"},
	{"GIF", 0, "GIF89a"},
	{"TIFF", 0, "II*\x00"},
	{"TIFF", 0, "MM\x00*"},
	{"TIFF", 0, "II+\x00"},
	{"WebP", 8, "WEBPVP8"},
	{"JPEG 2000", 4, "jP  \r\n"},
	{"JPEG 2000", 0, "\xff\x4f\xff\x51"},
	{"AVIF", 4, "ftypavi"},
	{"HEIF", 4, "ftyphei"},
	{"HEIF", 4, "ftypmif1"},
	{"OpenEXR", 0, "v/1\x01"},
	{"DICOM", 128, "DICM"},
}

// weakPictures have signatures so short that other bytes often start with one.
var weakPictures = []signature{{"BMP", 0, "BM"}, {"PGM", 0, "P5"}, {"PPM", 0, "P6"}, {"JPEG XL", 0, "\xff\x0a"}}

var others = []signature{
	{"WAV", 8, "WAVEfmt "},
	{"FLAC", 0, "fLaC"},
	{"Ogg", 0, "OggS\x00"},
	{"MP4", 4, "ftypisom"},
	{"MP4", 4, "ftypmp4"},
	{"NumPy .npy", 0, "\x93NUMPY"},
	{"gzip", 0, "\x1f\x8b\x08"},
}

// Of returns what a value looks like, such as "JPEG", or "".
func Of(value []byte) string { return find(value, pictures, others) }

// MayBePicture reports whether a value starts as some kind of picture does.
func MayBePicture(value []byte) bool { return find(value, pictures, weakPictures) != "" }

func find(value []byte, tables ...[]signature) string {
	for _, table := range tables {
		for _, s := range table {
			if bytes.HasPrefix(value[min(s.offset, len(value)):], []byte(s.bytes)) {
				return s.kind
			}
		}
	}
	return ""
}
