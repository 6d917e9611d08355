// Package riegeli reads Riegeli files, and the ArrayRecord files that are built on them.
//
// A file is a run of chunks. Each has a header of 40 bytes, then its data, and holds any
// number of records. At every multiple of 64 KiB, which this package calls a boundary, a header
// of 24 bytes interrupts whatever is there. Both kinds of header, and a chunk's data, have a hash.
//
// ArrayRecord ends such a file with two more chunks of records, which hold its index and no data.
//
// The formats are specified in doc/riegeli_records_file_format.md of github.com/google/riegeli,
// and in cpp/layout.proto of github.com/google/array_record.
package riegeli

import (
	"encoding/binary"
	"path/filepath"
	"strings"

	"github.com/minio/highwayhash"
)

const (
	boundarySpacing    = 64 << 10
	boundaryHeaderSize = 24
	chunkHeaderSize    = 40
	hashSize           = 8

	// maxChunkSize lets a record's place be given in 32 bits.
	maxChunkSize = 2<<30 - 1
)

// The kinds of chunk.
const (
	signatureChunk  = 's'
	metadataChunk   = 'm'
	paddingChunk    = 'p'
	simpleChunk     = 'r'
	transposedChunk = 't'
)

// magic is the hash of the first boundary's header, which is the same in every file.
const magic = "\x83\xaf\x70\xd1\x0d\x88\x4a\x3f"

// HeadSize is how many bytes [Detect] looks at.
const HeadSize = len(magic)

// Detect reports whether a file of that name, which starts with head, is for this package.
func Detect(name string, head []byte) bool {
	if len(head) < HeadSize {
		return strings.HasPrefix(magic, string(head)) && (len(head) > 0 || IsNamedArrayRecord(name))
	}
	differences := 0
	for i := range HeadSize {
		if head[i] != magic[i] {
			differences++
		}
	}
	return differences <= 1 // one damaged byte does not make it another kind of file
}

// IsNamedArrayRecord reports whether a file's name promises ArrayRecord.
// A name such as a.array_record.tfrecord does not, since it is that of a converted file.
func IsNamedArrayRecord(name string) bool {
	name = filepath.Base(name)
	return strings.LastIndex(name, "array_record") > strings.LastIndex(name, ".tfr")
}

var hashKey = []byte("Riegeli/records\nRiegeli/records\n")

func hash(data []byte) uint64 { return highwayhash.Sum64(data, hashKey) }

// isIntact checks a header of either kind. Its first bytes are the hash of the rest.
func isIntact(header []byte) bool {
	return binary.LittleEndian.Uint64(header) == hash(header[hashSize:])
}

// A header describes a chunk.
type header struct {
	begin      int64 // the chunk's offset in the file
	kind       byte
	dataSize   uint64
	dataHash   uint64
	records    uint64
	valuesSize uint64 // of all its records, after decompression
}

const kindOffset = 24

func parseHeader(stored *[chunkHeaderSize]byte, begin int64) header {
	return header{
		begin:      begin,
		dataSize:   binary.LittleEndian.Uint64(stored[8:]),
		dataHash:   binary.LittleEndian.Uint64(stored[16:]),
		kind:       stored[kindOffset],
		records:    binary.LittleEndian.Uint64(stored[kindOffset:]) >> 8,
		valuesSize: binary.LittleEndian.Uint64(stored[32:]),
	}
}

// size returns the chunk's size, stored or decompressed, whichever is larger.
func (h *header) size() uint64 { return max(h.dataSize, h.valuesSize, h.records) }

// end returns where the next chunk begins. A chunk is padded to a byte for each
// of its records, and so that it does not end in or right after a boundary's header.
func (h *header) end() int64 {
	padded := h.begin + int64(h.records)
	if inside := padded % boundarySpacing; inside > 0 && inside <= boundaryHeaderSize {
		padded += boundaryHeaderSize + 1 - inside
	}
	return max(padded, advance(h.begin, chunkHeaderSize+int64(h.dataSize)))
}

// advance returns the offset that follows size bytes of a chunk, and the boundaries' headers among them.
func advance(offset, size int64) int64 {
	const usable = boundarySpacing - boundaryHeaderSize
	if size <= toBoundary(offset) {
		return offset + size
	}
	boundaries := (size - toBoundary(offset) + usable - 1) / usable
	return offset + size + boundaries*boundaryHeaderSize
}

// toBoundary returns the distance to the next boundary, which is 0 at one.
func toBoundary(offset int64) int64 { return -offset & (boundarySpacing - 1) }
