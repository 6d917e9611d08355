// Package inflate decompresses gzip and zlib files, which is most of the work of converting one.
//
// It is faster than klauspost/compress because it keeps its input in an array
// of its own, and so can take bits and copy matches a word at a time. That
// library still reads zlib's header, and the tests compare the two.
package inflate

import (
	"encoding/binary"
	"hash"
	"hash/adler32"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/zlib"
)

// NewGzip returns a reader of any number of gzip members, as cat joins them.
func NewGzip(src io.Reader) io.Reader { return newMembers(src, gzipFormat{}, crc32.NewIEEE()) }

// NewZlib is [NewGzip] for zlib streams.
func NewZlib(src io.Reader) io.Reader { return newMembers(src, zlibFormat{}, adler32.New()) }

// A format is what stands around a DEFLATE stream.
type format interface {
	// skipPadding is called between two members, and after the last.
	skipPadding(in *input)
	readHeader(in *input) error
	checkTrailer(in *input, checksum, size uint32) error
}

type zlibFormat struct{}

func (zlibFormat) skipPadding(*input) {}

func (zlibFormat) readHeader(in *input) error {
	_, err := zlib.NewReader(in)
	return err
}

func (zlibFormat) checkTrailer(in *input, checksum, _ uint32) error {
	var stored uint32
	err := binary.Read(in, binary.BigEndian, &stored)
	if err == nil && stored != checksum {
		return zlib.ErrChecksum
	}
	return err
}

// members delivers all that was decoded before an error, and then the error.
type members struct {
	format  format
	decoder *decoder

	hasStarted bool
	isOpen     bool // a member's header has been read, and its trailer has not
	checksum   hash.Hash32
	size       uint32 // which wraps, as gzip's does

	pending []byte
	err     error
}

func newMembers(src io.Reader, f format, checksum hash.Hash32) *members {
	m := &members{format: f, decoder: new(decoder), checksum: checksum}
	m.decoder.in.src = src
	return m
}

func (m *members) Read(p []byte) (int, error) {
	for len(m.pending) == 0 {
		switch {
		case m.err != nil:
			return 0, m.err
		case !m.isOpen && !m.hasNextMember():
			m.err = m.decoder.in.err
		default:
			m.err = notTheEnd(m.advance())
		}
	}
	n := copy(p, m.pending)
	m.pending = m.pending[n:]
	return n, nil
}

func (m *members) hasNextMember() bool {
	if m.hasStarted {
		m.format.skipPadding(&m.decoder.in)
	}
	m.hasStarted = true
	return m.decoder.in.hasMore()
}

// advance reads a header, some data or a trailer.
func (m *members) advance() (err error) {
	d := m.decoder
	switch {
	case !m.isOpen:
		m.isOpen = true
		m.checksum.Reset()
		m.size = 0
		d.startStream()
		return m.format.readHeader(&d.in)
	case d.hasEnded():
		m.isOpen = false
		d.in.alignToByte()
		return m.format.checkTrailer(&d.in, m.checksum.Sum32(), m.size)
	}
	m.pending, err = d.decode()
	_, _ = m.checksum.Write(m.pending) // a hash cannot fail
	m.size += uint32(len(m.pending))
	return err
}

// notTheEnd is for a place where more bytes must follow.
func notTheEnd(err error) error {
	if err == io.EOF {
		return io.ErrUnexpectedEOF
	}
	return err
}
