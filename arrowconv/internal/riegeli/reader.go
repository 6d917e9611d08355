package riegeli

import (
	"bufio"
	"cmp"
	"fmt"
	"io"

	"github.com/tfarrow/tfarrow/arrowconv/internal/cause"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wording"
	"github.com/tfarrow/tfarrow/tfrecord"
)

// largeChunk is the size from which a reader asks before it takes memory.
const largeChunk = 4 << 20

// A Reader cuts one file into blocks. Its memory follows the bytes that arrive, never a size that a header claims.
type Reader struct {
	stream          stream
	needsPostscript bool
	compression     tfrecord.Compression

	record int64 // the number of the next chunk's first record
	part   part
	sizes  chunkSizes

	// whole is a chunk that the reader has unpacked itself, and handed is how many of its records it has given out.
	whole  Block
	handed int

	// err repeats until Skip clears it. If it is damage, then pass moves past that and returns what is lost.
	err  error
	pass func() (bytes, records int64)
}

// NewReader returns a Reader of a file. If the name promises ArrayRecord, the file must end as one does.
func NewReader(name string, file io.Reader) *Reader {
	return &Reader{stream: stream{buffered: bufio.NewReaderSize(file, lookahead)}, needsPostscript: IsNamedArrayRecord(name)}
}

// Compression returns that of the first chunk of records.
func (r *Reader) Compression() tfrecord.Compression { return cmp.Or(r.compression, tfrecord.None) }

// ReadBlock replaces the contents of b with the next records. It takes at least one, and at most maxRecords.
// It stops before a chunk that would pass maxBytes, unless that is the first. It calls reserve before it takes
// much memory: for b, or else for itself.
//
// After the last record it returns [io.EOF]. A [*tfrecord.Error] is damage that [Reader.Skip] can move past.
// Damage to a chunk's data is left to [Block.Record].
func (r *Reader) ReadBlock(b *Block, maxRecords, maxBytes int, reserve func(forBlock, forReader int64)) error {
	b.reset(r.record)
	for r.handed == r.whole.count && b.count < maxRecords && b.size < maxBytes {
		h, ok := r.peekHeader()
		if !ok {
			break
		}
		isUsual := h.records > 0 && h.records <= uint64(maxRecords-b.count) && !r.part.mayEndWith(&h)
		if b.count > 0 && (!isUsual || h.size() > uint64(maxBytes-b.size)) {
			break
		}
		if !isUsual {
			r.readWhole(&h, reserve)
			b.reset(r.record)
			continue
		}
		if h.size() > largeChunk {
			reserve(int64(h.size()), 0)
		}
		if r.readInto(b, &h) {
			r.noteRecords(&h, b.stored[len(b.stored)-int(h.dataSize):])
		}
	}
	if r.handed < r.whole.count {
		b.copyFrom(&r.whole, r.handed, maxRecords, maxBytes)
		r.handed += b.count
	}
	if b.count == 0 {
		return r.err
	}
	return nil
}

// peekHeader returns the header of the next chunk, if that can be read. If not, it sets r.err.
func (r *Reader) peekHeader() (h header, ok bool) {
	s := &r.stream
	var stored [chunkHeaderSize]byte
	switch {
	case r.err != nil:
		return h, false
	case len(s.damagedBoundaries) > 0:
		offset := s.damagedBoundaries[0]
		s.damagedBoundaries = s.damagedBoundaries[1:]
		r.fail(offset, cause.Errorf(tfrecord.ErrHeader, "the header of a 64 KiB block is damaged: it does not match its hash"), lose(boundaryHeaderSize, 0))
		return h, false
	case !s.peekAt(stored[:], s.offset):
		r.failAtEnd()
		return h, false
	}
	h = parseHeader(&stored, s.offset)
	switch {
	case !isIntact(stored[:]):
		r.fail(h.begin, cause.Errorf(tfrecord.ErrHeader, "a chunk's header is damaged: it does not match its hash"), r.passGap)
	case h.size() > maxChunkSize:
		r.refuse(&h, cause.Errorf(tfrecord.ErrTooLarge, "a chunk must be smaller than 2 GiB, and its header claims %d bytes; "+
			"write the file again with a smaller group_size or chunk_size", h.size()))
	case h.kind == transposedChunk:
		r.refuse(&h, cause.Errorf(tfrecord.ErrFormat, "Riegeli's transposed chunks cannot be read; write the file again without the option transpose"))
	case h.kind != simpleChunk && h.records > 0:
		r.refuse(&h, cause.Errorf(tfrecord.ErrFormat, "chunks of the unknown kind %q cannot be read", h.kind))
	}
	return h, r.err == nil
}

// readInto adds a chunk to a block, and reports whether it was all there.
func (r *Reader) readInto(b *Block, h *header) bool {
	stored, isWhole := r.stream.readChunk(b.stored, h)
	if isWhole {
		b.stored = stored
		b.add(h)
		return true
	}
	lost := int64(h.records)
	if r.part.hasFooter {
		lost = 0
	}
	found := r.stream.offset - h.begin
	r.failCut(h.begin, fmt.Sprintf("a chunk needs %d bytes, found %d", h.end()-h.begin, found), lose(found, lost))
	return false
}

// readWhole reads a chunk that cannot simply go into a block: it has no records, too many, or may be ArrayRecord's index.
func (r *Reader) readWhole(h *header, reserve func(forBlock, forReader int64)) {
	if h.size() > largeChunk {
		reserve(0, int64(h.dataSize+h.valuesSize))
	}
	r.whole.reset(r.record)
	r.handed = 0
	if !r.readInto(&r.whole, h) {
		return
	}
	r.whole.Unpack()
	isDamaged := r.whole.chunks[0].err != nil || h.records == 0 && hash(r.whole.stored) != h.dataHash
	if h.records > 0 && !r.noteIndex(h, isDamaged) {
		r.noteRecords(h, r.whole.stored)
		return
	}
	r.whole.reset(r.record)
	if h.kind == signatureChunk {
		r.part = part{begin: h.begin}
	}
	if isDamaged {
		r.fail(h.begin, cause.Errorf(tfrecord.ErrChecksum, "a chunk without records is damaged: it does not match its hash"), lose(h.end()-h.begin, 0))
	}
}

// noteRecords counts a chunk that holds data.
func (r *Reader) noteRecords(h *header, data []byte) {
	r.record += int64(h.records)
	r.part.add(h)
	r.sizes.add(h)
	if r.compression == "" && len(data) > 0 {
		r.compression = compressions[data[0]]
	}
}

// failAtEnd is for a file that has no whole chunk header left.
func (r *Reader) failAtEnd() {
	s := &r.stream
	begin := s.offset
	found := len(s.peek(boundaryHeaderSize + chunkHeaderSize))
	s.discard(found)
	lost := int64(1)
	if r.part.hasFooter {
		lost = 0
	}
	switch {
	case found > 0 || s.ioError() != nil:
		r.failCut(begin, fmt.Sprintf("a chunk's header needs more than the %s found", wording.Count(found, "byte")), lose(int64(found), lost))
	case r.needsPostscript && !r.part.hasPostscript:
		r.failCut(begin, "it lacks the postscript that ends an ArrayRecord file", lose(0, lost))
	default:
		r.err = io.EOF
	}
}

// failCut is for bytes that have run out.
func (r *Reader) failCut(offset int64, detail string, pass func() (bytes, records int64)) {
	if err := r.stream.ioError(); err != nil {
		r.err = fmt.Errorf("record %d (offset %d): %w", r.record, offset, err)
		return
	}
	r.needsPostscript = false // one cut is reported once
	r.fail(offset, cause.Errorf(io.ErrUnexpectedEOF, "the file is cut short: %s", detail), pass)
}

func (r *Reader) fail(offset int64, why error, pass func() (bytes, records int64)) {
	r.err = &tfrecord.Error{Record: r.record, Offset: offset, Err: why}
	r.pass = pass
}

// refuse ends the reading at a sound chunk. That is no damage, and cannot be skipped.
func (r *Reader) refuse(h *header, why error) {
	r.err = fmt.Errorf("record %d (offset %d): %w", r.record, h.begin, why)
}
