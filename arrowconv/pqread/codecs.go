package pqread

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

var errPageSize = errors.New("a page has another size than it says")

// zstdDecoder is for any number of goroutines.
var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

var gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}

// decompress fills page, whose size is known. Unlike the library's codecs, it takes no more memory than that.
func decompress(codec format.CompressionCodec, page, stored []byte) (err error) {
	size := 0
	switch codec {
	case format.Snappy:
		if size, err = snappy.DecodedLen(stored); size == len(page) {
			_, err = snappy.Decode(page, stored)
		}
	case format.Zstd:
		size, err = decompressZstd(page, stored)
	case format.Gzip:
		reader := gzipReaders.Get().(*gzip.Reader)
		defer gzipReaders.Put(reader)
		if err = reader.Reset(bytes.NewReader(stored)); err == nil {
			size, err = readWhole(page, reader)
		}
	case format.Brotli:
		size, err = readWhole(page, brotli.NewReader(bytes.NewReader(stored)))
	case format.Lz4, format.Lz4Raw:
		// Hadoop and early Arrow wrote different things under the first name.
		if codec == format.Lz4 && decompressHadoopLZ4(page, stored) {
			return nil
		}
		size, err = lz4.UncompressBlock(stored, page)
	default:
		return unreadableError{fmt.Errorf("its compression %s cannot be read; write the file again with snappy or zstd", codec)}
	}
	if err == nil && size != len(page) {
		return errPageSize
	}
	return err
}

func decompressZstd(page, stored []byte) (size int, err error) {
	decoder, err := zstdDecoder()
	if err != nil {
		return 0, err
	}
	contents, err := decoder.DecodeAll(stored, page[:0])
	copy(page, contents) // they are most likely in place
	return len(contents), err
}

// readWhole reads on to the end, where a stream's own checksum is.
func readWhole(page []byte, contents io.Reader) (size int, err error) {
	size, err = io.ReadFull(contents, page)
	if err != nil {
		return size, err
	}
	more, err := io.Copy(io.Discard, io.LimitReader(contents, 1))
	return size + int(more), err
}

// decompressHadoopLZ4 reports whether stored is in that form: frames that start with their size,
// and hold blocks that each start with their stored size.
func decompressHadoopLZ4(page, stored []byte) bool {
	const sizeLength = 4
	frameLeft := 0
	for len(stored) >= sizeLength {
		size := int(binary.BigEndian.Uint32(stored))
		stored = stored[sizeLength:]
		switch {
		case frameLeft == 0 && size <= len(page):
			frameLeft = size
			continue
		case frameLeft == 0 || size > len(stored):
			return false
		}
		filled, err := lz4.UncompressBlock(stored[:size], page[:frameLeft])
		if err != nil {
			return false
		}
		stored = stored[size:]
		page = page[filled:]
		frameLeft -= filled
	}
	return len(page) == 0
}
