package tfrecord

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

// stream is a file's bytes after decompression.
type stream struct {
	io.Reader
	source      *source
	compression Compression
}

// source remembers an I/O error, to tell it from damage that a decompressor finds.
type source struct {
	r   io.Reader
	err error
}

func (s *source) Read(p []byte) (n int, err error) {
	if s.err == nil {
		n, s.err = s.r.Read(p)
	}
	return n, s.err
}

func (s *source) failure() error {
	if errors.Is(s.err, io.EOF) {
		return nil
	}
	return s.err
}

// open reads the first bytes and chooses the decompressor.
func (s *stream) open() (err error) {
	head := make([]byte, headerSize)
	n, _ := io.ReadFull(s.source, head) // source repeats the error on the next read
	s.Reader = io.MultiReader(bytes.NewReader(head[:n]), s.source)
	s.compression = detectCompression(head[:n])
	if s.compression == None {
		return nil
	}
	buffered := bufio.NewReaderSize(s.Reader, 64<<10)
	switch s.compression {
	case Gzip:
		s.Reader, err = gzip.NewReader(buffered)
	case Zlib:
		s.Reader = &zlibMembers{src: buffered}
	default:
		// With one decoder zstd starts no goroutine, so there is nothing to close.
		s.Reader, err = zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1))
	}
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// damage describes an error of the decompressor.
func (s *stream) damage(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return cutError(fmt.Sprintf("the %s stream is cut short: whatever followed is lost", s.compression))
	}
	return fmt.Errorf("%w and is lost: damaged %s stream: %w", ErrCompression, s.compression, err)
}

// zlibMembers reads zlib streams joined with cat; a zlib.Reader alone ignores all but the first.
type zlibMembers struct {
	src    *bufio.Reader
	member io.Reader
}

func (z *zlibMembers) Read(p []byte) (int, error) {
	if z.member == nil {
		if _, err := z.src.Peek(1); err != nil {
			return 0, err
		}
		member, err := zlib.NewReader(z.src)
		if err != nil {
			return 0, err
		}
		z.member = member
	}
	n, err := z.member.Read(p)
	if errors.Is(err, io.EOF) {
		z.member, err = nil, nil
	}
	return n, err
}
