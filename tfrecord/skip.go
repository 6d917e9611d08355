package tfrecord

import (
	"errors"
	"io"
)

// Skip moves past the damage that the last read reported as an [*Error], and
// returns how many bytes were given up. They count as one record.
//
// A bad record checksum costs that frame. After a bad header, Skip searches,
// in linear time, for the next intact frame that is followed by another header
// or by the end of the file. It cannot know how many records the lost bytes
// held, so later record numbers may shift, and it cannot tell the file's own
// frames from frames stored inside a record. After a cut, or damage to a
// compressed stream, nothing is left to read.
//
// Any other error stays, and Skip returns it.
func (r *Reader) Skip() (lost int64, err error) {
	var damage *Error
	if !errors.As(r.err, &damage) {
		return 0, r.err
	}
	r.err = nil
	switch {
	case errors.Is(damage, ErrChecksum):
		r.discard(r.badFrameSize)
	case errors.Is(damage, ErrHeader), errors.Is(damage, ErrTooLarge):
		r.seekFrame()
	default:
		r.discard(len(r.pending()))
		r.err = io.EOF
	}
	r.record++
	return r.offset - damage.Offset, nil
}

// seekFrame discards bytes up to the next trustworthy frame, or all of them.
func (r *Reader) seekFrame() {
	for r.discard(1); r.fill(headerSize); {
		length, ok := parseHeader(r.pending())
		size := int64(length) + overhead
		switch {
		case !ok || length > maxRecordSize || !r.fill(size):
			r.discard(1)
		case r.fill(size+headerSize) && !startsWithFrame(r.pending()[size:]):
			r.discard(1)
		case intact(r.pending()[:size]):
			return
		default:
			// Not looking inside again is what keeps the search linear.
			r.discard(int(size))
		}
	}
	r.discard(len(r.pending()))
}
