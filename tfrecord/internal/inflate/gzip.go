package inflate

import (
	"encoding/binary"
	"hash/crc32"
	"io"
	"math/bits"

	"github.com/klauspost/compress/gzip"
)

// gzipFormat reads the headers itself, since the libraries refuse a name or a comment of more than 512 bytes. RFC 1952 sets no limit.
type gzipFormat struct{}

// The flags that announce the optional parts of a header.
const (
	hasHeaderChecksum = 1 << 1
	hasExtra          = 1 << 2
	hasName           = 1 << 3
	hasComment        = 1 << 4
)

// skipPadding passes over zeros, with which tapes and some copying tools fill a file's last block. gzip itself does so too.
func (gzipFormat) skipPadding(in *input) {
	for in.need(8) == nil && byte(in.bits) == 0 {
		_, _ = in.take(8)
	}
}

func (gzipFormat) readHeader(in *input) error {
	checksum := crc32.NewIEEE()
	header := io.TeeReader(in, checksum)
	var fixed [10]byte
	if _, err := io.ReadFull(header, fixed[:]); err != nil {
		return err
	}
	const magicAndMethod = "\x1f\x8b\x08"
	if string(fixed[:3]) != magicAndMethod {
		return gzip.ErrHeader
	}
	flags := fixed[3]
	if flags&hasExtra != 0 {
		var length uint16
		if err := binary.Read(header, binary.LittleEndian, &length); err != nil {
			return err
		}
		if _, err := io.CopyN(io.Discard, header, int64(length)); err != nil {
			return err
		}
	}
	for range bits.OnesCount8(flags & (hasName | hasComment)) {
		if err := skipString(header); err != nil {
			return err
		}
	}
	if flags&hasHeaderChecksum == 0 {
		return nil
	}
	stored, err := in.take(16)
	if err == nil && uint16(stored) != uint16(checksum.Sum32()) {
		return gzip.ErrHeader
	}
	return err
}

// skipString reads up to and with the next zero byte.
func skipString(r io.Reader) error {
	next := []byte{1}
	for next[0] != 0 {
		if _, err := io.ReadFull(r, next); err != nil {
			return err
		}
	}
	return nil
}

func (gzipFormat) checkTrailer(in *input, checksum, size uint32) error {
	var stored struct{ Checksum, Size uint32 }
	err := binary.Read(in, binary.LittleEndian, &stored)
	if err == nil && (stored.Checksum != checksum || stored.Size != size) {
		return gzip.ErrChecksum
	}
	return err
}
