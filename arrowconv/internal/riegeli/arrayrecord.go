package riegeli

import (
	"bytes"

	"google.golang.org/protobuf/encoding/protowire"
)

// An ArrayRecord file ends with its index. Nothing but their contents tells these chunks from data:
//
//	footer      a record with the counts of chunks and records, then a record for each chunk
//	padding     up to a boundary
//	postscript  three equal records, with the footer's offset and a magic number
//	padding     up to a boundary
const (
	postscriptRecords = 3
	postscriptMagic   = 0x71930e704fdae05e
)

// A part is what has been read since a signature. Files that were joined end to end have one part each.
type part struct {
	begin           int64
	chunks, records uint64
	// hasGap says that damage has cost some chunks, so that the counts are too low.
	hasGap                   bool
	hasFooter, hasPostscript bool
}

func (p *part) add(h *header) {
	p.chunks++
	p.records += h.records
	p.hasFooter = false
	p.hasPostscript = false
}

// mayEndWith rules out, by its header alone, that a chunk is the footer or the postscript.
func (p *part) mayEndWith(h *header) bool { return p.mayBeFooter(h) || mayBePostscript(h) }

func (p *part) mayBeFooter(h *header) bool {
	return h.records == p.chunks+1 || p.hasGap && h.records > p.chunks
}

func mayBePostscript(h *header) bool {
	return h.records == postscriptRecords && toBoundary(h.begin) == 0
}

// noteIndex reports whether the chunk that the reader has just unpacked is part of the index.
func (r *Reader) noteIndex(h *header, isDamaged bool) bool {
	p := &r.part
	first := r.whole.values[:r.whole.records[0].end]
	switch {
	case mayBePostscript(h) && (isDamaged && p.hasFooter || isPostscript(first)):
		p.hasPostscript = true
	case p.mayBeFooter(h) && (r.isNamedByPostscript(h.begin) || p.isFooter(h, first) && !r.stream.startsRecords()):
		p.hasFooter = true
	default:
		return false
	}
	return true
}

// isFooter is for a file whose postscript is lost. It looks at a chunk's first record.
// A footer's has one field, a message that starts with a version and the two counts.
func (p *part) isFooter(h *header, first []byte) bool {
	number, kind, tagLength := protowire.ConsumeTag(first)
	if number != 1 || kind != protowire.BytesType {
		return false
	}
	metadata, _ := protowire.ConsumeBytes(first[tagLength:])
	counts := varintFields(1, h.records-1)
	if !p.hasGap {
		counts = varintFields(1, p.chunks, p.records)
	}
	return bytes.HasPrefix(metadata, counts)
}

// startsRecords reports whether the next chunk holds data, which never follows a footer.
func (s *stream) startsRecords() bool {
	var stored [chunkHeaderSize]byte
	return s.peekAt(stored[:], s.offset) && isIntact(stored[:]) && stored[kindOffset] == simpleChunk && toBoundary(s.offset) > 0
}

func isPostscript(record []byte) bool {
	if len(record) == 0 {
		return false
	}
	footerOffset, _ := protowire.ConsumeVarint(record[1:]) // after its tag
	return bytes.Equal(record, varintFields(footerOffset, postscriptMagic))
}

// isNamedByPostscript reports whether the next boundary has a postscript which says that the footer begins at an offset.
// That settles it in a file that is whole, even if the footer is damaged.
func (r *Reader) isNamedByPostscript(begin int64) bool {
	const longest = 256 // of a postscript, which is never compressed
	s := &r.stream
	distance := toBoundary(s.offset)
	if distance > 0 && distance < chunkHeaderSize {
		distance += boundarySpacing // the padding's header did not fit
	}
	ahead := s.peek(distance + longest)
	return bytes.Contains(ahead[min(int(distance), len(ahead)):], varintFields(uint64(begin-r.part.begin), postscriptMagic))
}

// varintFields returns a protobuf message whose fields 1, 2 and so on have those values.
func varintFields(values ...uint64) (message []byte) {
	for i, value := range values {
		message = protowire.AppendTag(message, protowire.Number(i+1), protowire.VarintType)
		message = protowire.AppendVarint(message, value)
	}
	return message
}
