package tfrecord

import (
	"encoding/binary"
	"io"
)

// A Writer frames records. It neither buffers nor compresses: wrap the
// destination in a bufio.Writer or a gzip.Writer for that.
type Writer struct {
	w       io.Writer
	err     error
	framing [overhead]byte
}

// NewWriter returns a Writer that writes to w.
func NewWriter(w io.Writer) *Writer { return &Writer{w: w} }

// Write writes one record. After an I/O error every later call returns that error.
func (w *Writer) Write(record []byte) error {
	if len(record) > maxRecordSize {
		return ErrTooLarge
	}
	header, footer := w.framing[:headerSize], w.framing[headerSize:]
	binary.LittleEndian.PutUint64(header, uint64(len(record)))
	binary.LittleEndian.PutUint32(header[lengthSize:], checksum(header[:lengthSize]))
	binary.LittleEndian.PutUint32(footer, checksum(record))
	for _, part := range [][]byte{header, record, footer} {
		if w.err == nil {
			_, w.err = w.w.Write(part)
		}
	}
	return w.err
}
