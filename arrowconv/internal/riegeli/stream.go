package riegeli

import (
	"bufio"
	"io"
)

// lookahead is how far a stream can peek: to the next boundary, and well past it.
const lookahead = 4 * boundarySpacing

// A stream is a file's bytes. It takes the boundaries' headers out of the chunks that they interrupt.
type stream struct {
	buffered *bufio.Reader
	offset   int64
	// endErr is why there are no bytes beyond the buffered ones: io.EOF, or an I/O error.
	endErr error
	// damagedBoundaries are the offsets of the headers that were passed with a wrong hash, and are not yet reported.
	damagedBoundaries []int64
}

// peek returns the next n bytes, or as many as there are. They last until the next peek.
func (s *stream) peek(n int64) []byte {
	if s.endErr != nil {
		n = min(n, int64(s.buffered.Buffered()))
	}
	next, err := s.buffered.Peek(int(n))
	if err != nil {
		s.endErr = err
	}
	return next
}

// discard moves past bytes that peek has returned.
func (s *stream) discard(n int) {
	_, _ = s.buffered.Discard(n) // they are in the buffer
	s.offset += int64(n)
}

// peekAt fills dst with the bytes of a chunk, starting at an offset a little way ahead. It reports whether there are enough.
func (s *stream) peekAt(dst []byte, offset int64) bool {
	distance := advance(offset, int64(len(dst))) - s.offset
	next := s.peek(distance)
	if int64(len(next)) < distance {
		return false
	}
	next = next[offset-s.offset:]
	before := copy(dst, next[:min(toBoundary(offset), int64(len(dst)))])
	if before < len(dst) {
		copy(dst[before:], next[before+boundaryHeaderSize:])
	}
	return true
}

// readTo moves to an offset, and calls use with the bytes of the chunk on the way. It reports whether it got there.
func (s *stream) readTo(end int64, use func([]byte)) bool {
	for s.offset < end {
		room := toBoundary(s.offset)
		isAtBoundary := room == 0
		if isAtBoundary {
			room = boundaryHeaderSize
		}
		wanted := min(room, end-s.offset)
		piece := s.peek(wanted)
		switch {
		case int64(len(piece)) < wanted:
			s.discard(len(piece))
			return false
		case !isAtBoundary:
			use(piece)
		case !isIntact(piece):
			s.damagedBoundaries = append(s.damagedBoundaries, s.offset)
		}
		s.discard(len(piece))
	}
	return true
}

// readChunk moves past the chunk that starts here, and appends its data to dst, which grows only as the bytes arrive.
func (s *stream) readChunk(dst []byte, h *header) (_ []byte, isWhole bool) {
	dataStart := advance(h.begin, chunkHeaderSize)
	ignore := func([]byte) {}
	isWhole = s.readTo(dataStart, ignore) &&
		s.readTo(advance(dataStart, int64(h.dataSize)), func(piece []byte) { dst = append(dst, piece...) }) &&
		s.readTo(h.end(), ignore)
	return dst, isWhole
}

// ioError returns the failure of the source, if it has had one.
func (s *stream) ioError() error {
	if s.endErr == io.EOF { // an error that wraps it is no end
		return nil
	}
	return s.endErr
}
