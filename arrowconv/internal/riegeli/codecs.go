package riegeli

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"

	"github.com/tfarrow/tfarrow/tfrecord"
)

// The codecs, as the first byte of a chunk's data names them.
const (
	noCodec     = 0
	brotliCodec = 'b'
	snappyCodec = 's'
	zstdCodec   = 'z'
)

var compressions = map[byte]tfrecord.Compression{noCodec: tfrecord.None, brotliCodec: "brotli", snappyCodec: tfrecord.Snappy, zstdCodec: tfrecord.Zstd}

// A decompressor keeps its decoders from one buffer to the next.
type decompressor struct {
	zstd   *zstd.Decoder
	brotli brotli.Reader
}

// appendBuffer appends the contents of one of a chunk's two buffers, which may have at most maxSize bytes.
func (d *decompressor) appendBuffer(dst []byte, codec byte, buffer []byte, maxSize uint64) (_ []byte, err error) {
	if codec == noCodec {
		return append(dst, buffer...), nil
	}
	size, compressed, ok := cutVarint(buffer)
	if !ok || size > maxSize {
		return dst, errSizes
	}
	start := len(dst)
	switch codec {
	case zstdCodec:
		dst, err = d.appendZstd(dst, compressed, int(size))
	case snappyCodec:
		dst, err = appendSnappy(dst, compressed, int(size))
	case brotliCodec:
		_ = d.brotli.Reset(bytes.NewReader(compressed)) // it never fails
		dst, err = appendStream(dst, &d.brotli, int(size))
	default:
		err = fmt.Errorf("its compression %q is unknown", codec)
	}
	if err == nil && len(dst)-start != int(size) {
		err = errSizes
	}
	return dst, err
}

// isPlausible reports whether a claimed size is near enough to the stored one to be allocated before it is proved.
// Snappy cannot compress further than this.
func isPlausible(size int, compressed []byte) bool { return size <= 32*len(compressed)+64<<10 }

func (d *decompressor) appendZstd(dst, compressed []byte, size int) (_ []byte, err error) {
	if d.zstd == nil {
		const maxWindow = 128 << 20 // as for zstd's own decoder
		// With one decoder zstd starts no goroutine, so there is nothing to close.
		d.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true),
			zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecodeBuffersBelow(0))
		if err != nil {
			return dst, err
		}
	}
	if isPlausible(size, compressed) {
		const slack = 32 // the decoder's fastest loop may write past the end
		dst = slices.Grow(dst, size+slack)
		contents, err := d.zstd.DecodeAll(compressed, dst[len(dst):len(dst):len(dst)+size+slack])
		return append(dst, contents...), err // they are in place, so nothing is copied
	}
	if err := d.zstd.Reset(bytes.NewReader(compressed)); err != nil {
		return dst, err
	}
	defer func() { _ = d.zstd.Reset(nil) }() // a stream would keep the one decoder from DecodeAll
	return appendStream(dst, d.zstd, size)
}

func appendSnappy(dst, compressed []byte, size int) ([]byte, error) {
	if own, err := snappy.DecodedLen(compressed); err != nil || own != size || !isPlausible(size, compressed) {
		return dst, errSizes
	}
	dst = slices.Grow(dst, size)
	contents, err := snappy.Decode(dst[len(dst):len(dst)+size], compressed)
	return dst[:len(dst)+len(contents)], err
}

// appendStream takes memory as the bytes arrive. It reads one more than size, if there is one, so that the caller can tell.
func appendStream(dst []byte, contents io.Reader, size int) ([]byte, error) {
	buffer := bytes.NewBuffer(dst)
	_, err := buffer.ReadFrom(io.LimitReader(contents, int64(size)+1))
	return buffer.Bytes(), err
}
