package riegeli

import (
	"encoding/binary"
	"math"
	"strings"
)

// Skip moves past the damage that [Reader.ReadBlock] has returned, and says what is lost to it.
// That may be no record, as for damaged padding. After a chunk's header is damaged, the number may be an estimate.
func (r *Reader) Skip() (bytes, records int64) {
	bytes, records = r.pass()
	r.err = nil
	r.record += records
	return bytes, records
}

// lose is the way past damage that the stream has already left behind.
func lose(bytes, records int64) func() (bytes, records int64) {
	return func() (int64, int64) { return bytes, records }
}

// passGap moves from a damaged chunk header to the next intact one, or to the end.
func (r *Reader) passGap() (bytes, records int64) {
	s := &r.stream
	var stored [chunkHeaderSize]byte
	s.peekAt(stored[:], s.offset)
	damaged := parseHeader(&stored, s.offset)
	next, isFound := s.findHeader()
	bytes = s.offset - damaged.begin
	if isFound && next.kind == simpleChunk && r.sizes.chunks == 0 {
		r.sizes.add(&next) // there is nothing else to estimate by
	}
	if r.part.hasFooter && isFound && next.kind == simpleChunk && toBoundary(next.begin) > 0 {
		// Data follows an index, so the gap has taken the signature of a file that was joined on.
		r.part = part{begin: next.begin - next.begin%boundarySpacing, hasGap: true}
		return bytes, r.sizes.recordsIn(next.begin - r.part.begin)
	}
	r.part.hasGap = true
	switch {
	case r.part.hasFooter && bytes <= boundarySpacing:
		r.part.hasPostscript = r.part.hasPostscript || toBoundary(damaged.begin) == 0
		return bytes, 0
	case r.isNamedByPostscript(damaged.begin):
		r.part.hasFooter = true
		return bytes, 0
	case s.offset == advance(damaged.begin, chunkHeaderSize): // there was no data, as in the signature
		return bytes, 0
	}
	// A header that still says where its chunk ends most likely has the right count too, unless the estimate would mend its hash.
	estimate := r.sizes.recordsIn(bytes)
	binary.LittleEndian.PutUint64(stored[kindOffset:], uint64(estimate)<<8|simpleChunk)
	if damaged.size() > maxChunkSize || damaged.end() != s.offset || isIntact(stored[:]) {
		return bytes, estimate
	}
	if damaged.kind == simpleChunk {
		return bytes, max(1, int64(damaged.records))
	}
	return bytes, int64(damaged.records)
}

// findHeader tries each later offset, which loses less than going by the boundaries' headers.
//
// A record may itself be a Riegeli file, whose chunks must not be taken for ours.
// It shows by a signature away from a boundary, and the search then goes on where the next boundary says.
func (s *stream) findHeader() (h header, isFound bool) {
	kinds := string([]byte{signatureChunk, metadataChunk, paddingChunk, simpleChunk, transposedChunk})
	earliest := s.offset + 1
	var stored [chunkHeaderSize]byte
	for ; ; s.discard(1) {
		inside := s.offset % boundarySpacing
		if inside > 0 && inside <= boundaryHeaderSize && len(s.peek(1)) > 0 {
			continue // no chunk begins here
		}
		if !s.peekAt(stored[:], s.offset) {
			s.discard(len(s.peek(boundaryHeaderSize + chunkHeaderSize)))
			return h, false
		}
		if boundary := s.peek(boundaryHeaderSize); inside == 0 && earliest == math.MaxInt64 && isIntact(boundary) {
			earliest = s.offset
			if beginsHere := binary.LittleEndian.Uint64(boundary[8:]) == 0; !beginsHere {
				earliest += int64(min(binary.LittleEndian.Uint64(boundary[16:]), 2*maxChunkSize))
			}
		}
		if s.offset < earliest || strings.IndexByte(kinds, stored[kindOffset]) < 0 || !isIntact(stored[:]) {
			continue
		}
		h = parseHeader(&stored, s.offset)
		if h.kind != signatureChunk || inside == 0 {
			return h, true
		}
		earliest = math.MaxInt64
	}
}

// chunkSizes sums up the chunks of records so far.
type chunkSizes struct{ chunks, records, bytes, longest int64 }

func (s *chunkSizes) add(h *header) {
	length := h.end() - h.begin
	s.chunks++
	s.records += int64(h.records)
	s.bytes += length
	s.longest = max(s.longest, length)
}

// recordsIn estimates how many records a run of lost bytes held. A short run is taken for one chunk.
func (s *chunkSizes) recordsIn(lost int64) int64 {
	if s.records == 0 {
		return 1
	}
	share := 1 / float64(s.chunks)
	if lost > 2*s.longest {
		share = float64(lost) / float64(s.bytes)
	}
	return max(1, int64(math.Round(share*float64(s.records))))
}
