// Package tfrecord reads and writes the TFRecord container format.
//
// A file is a run of frames: an 8-byte length, a checksum of the length, the
// record, and a checksum of the record. A [Reader] always checks both
// checksums, tells gzip, zlib and zstd compression from the bytes, and reports
// every truncation that the format can show. It can go on after damage: see
// [Reader.Skip].
//
// The package does not look inside records.
package tfrecord

import (
	"encoding/binary"
	"hash/crc32"
	"math"
)

const (
	lengthSize = 8
	headerSize = lengthSize + 4
	footerSize = 4
	overhead   = headerSize + footerSize

	// maxRecordSize is protobuf's limit, and the reach of Arrow's 32-bit offsets.
	maxRecordSize = math.MaxInt32
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func mask(crc uint32) uint32 { return (crc>>15 | crc<<17) + 0xa282ead8 }

func checksum(data []byte) uint32 { return mask(crc32.Checksum(data, castagnoli)) }

// lengthCRC[i][b] is what byte i of a length adds to its CRC. Headers are
// checked on the one goroutine that reads, where a call per record shows.
var lengthCRC = func() (table [lengthSize][256]uint32) {
	zero := crc32.Checksum(make([]byte, lengthSize), castagnoli)
	for i := range table {
		for b := range table[i] {
			var length [lengthSize]byte
			length[i] = byte(b)
			table[i][b] = crc32.Checksum(length[:], castagnoli)
			if i > 0 {
				table[i][b] ^= zero
			}
		}
	}
	return table
}()

// parseHeader returns the length that h claims, and whether its checksum holds.
func parseHeader(h []byte) (length uint64, ok bool) {
	stored := binary.LittleEndian.Uint32(h[lengthSize:headerSize])
	t := &lengthCRC
	crc := t[0][h[0]] ^ t[1][h[1]] ^ t[2][h[2]] ^ t[3][h[3]] ^ t[4][h[4]] ^ t[5][h[5]] ^ t[6][h[6]] ^ t[7][h[7]]
	return binary.LittleEndian.Uint64(h), mask(crc) == stored
}

// intact reports whether the record in a whole frame matches its checksum.
func intact(frame []byte) bool {
	end := len(frame) - footerSize
	return checksum(frame[headerSize:end]) == binary.LittleEndian.Uint32(frame[end:])
}
