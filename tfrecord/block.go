package tfrecord

// A Block is a run of whole frames. It lets one goroutine read a file while
// others check and use its records. The zero value is ready for [Reader.ReadBlock].
type Block struct {
	buf            []byte
	start          int   // of the first frame in buf
	ends           []int // of each frame, counted from start
	record, offset int64
	ahead          prefetched
}

// ReadBlock replaces the contents of b with the next records, reusing its
// memory. It takes at least one, and stops before it would pass maxRecords, or
// maxBytes counted with the framing. The cut depends on the records alone, not
// on how the bytes arrive.
//
// Errors are those of [Reader.Next] and leave b empty; the records before an
// error are returned first. The records' own checksums are left to [Block.Record].
// The exception is a record that has lost bytes, as when a file was cut and then appended
// to. Its claimed length then covers the start of other records, so ReadBlock reports it.
func (r *Reader) ReadBlock(b *Block, maxRecords, maxBytes int) error {
	b.ends = b.ends[:0]
	b.start = 0
	r.adopt(b)
	if r.err != nil {
		return r.err
	}
	size, cause := r.frameAt(0, anySize)
	if cause != nil {
		return r.fail(cause)
	}
	for end := 0; cause == nil; {
		b.ends = append(b.ends, end+size)
		if len(b.ends) == 1 {
			b.takeFound(r.offset, maxRecords, maxBytes)
		}
		end = b.ends[len(b.ends)-1]
		if len(b.ends) >= maxRecords || end+overhead > maxBytes {
			break
		}
		size, cause = r.frameAt(end, int64(maxBytes-end))
	}
	if last := len(b.ends) - 1; r.hasLostBytes(b.frameStart(last), b.ends[last]) {
		// What it claims as its own is other records, which only Skip can go back to.
		r.badFrameSize = b.ends[last] - b.frameStart(last)
		b.ends = b.ends[:last]
		if last == 0 {
			return r.fail(ErrChecksum)
		}
	}
	r.noteSizes(b)
	r.handOver(b)
	return nil
}

// hasLostBytes reports whether the frame at pending()[start:end] is damaged, and shorter than it claims.
func (r *Reader) hasLostBytes(start, end int) bool {
	// The first test spares the checksum, and neither waits for more input.
	if startsWithFrame(r.pending()[end:]) || intact(r.pending()[start:end]) {
		return false
	}
	return r.trueEnd(start, end) < end
}

// noteSizes checks only a frame that would be the longest so far, which is rare.
func (r *Reader) noteSizes(b *Block) {
	start := 0
	for _, end := range b.ends {
		size := end - start
		r.sizes.add(size, int64(size) > r.sizes.longest && intact(r.pending()[start:end]))
		start = end
	}
}

// handOver gives b its frames, copying either them or the bytes after them, whichever is less.
func (r *Reader) handOver(b *Block) {
	size := b.ends[len(b.ends)-1]
	frames, rest := r.pending()[:size], r.pending()[size:]
	b.record = r.record
	b.offset = r.offset
	r.record += int64(len(b.ends))
	r.discard(size)
	if len(frames) <= len(rest) {
		b.buf = append(b.buf[:0], frames...)
		b.start = 0
		return
	}
	spare := b.buf[:0]
	if typical := min(cap(r.buf), 32*readSize); cap(spare) < typical && r.endErr == nil {
		spare = make([]byte, 0, typical)
	}
	b.buf = r.buf
	b.start = r.start - size
	r.buf = append(spare, rest...)
	r.start = 0
}

// Len returns the number of records.
func (b *Block) Len() int { return len(b.ends) }

// Bytes returns the frames as they are in the file, after decompression.
func (b *Block) Bytes() []byte {
	end := b.start + b.frameStart(len(b.ends))
	return b.buf[b.start:end:end]
}

// Record checks the checksum of record i, and returns its place in
// [Block.Bytes]. The error, if any, is [ErrChecksum].
func (b *Block) Record(i int) (start, end int, err error) {
	start, end = b.frameStart(i), b.ends[i]
	if !intact(b.buf[b.start+start : b.start+end]) {
		err = ErrChecksum
	}
	return start + headerSize, end - footerSize, err
}

// Position returns the number of record i in its file, and the offset and length of its frame.
func (b *Block) Position(i int) (record, offset, length int64) {
	start := b.frameStart(i)
	return b.record + int64(i), b.offset + int64(start), int64(b.ends[i] - start)
}

func (b *Block) frameStart(i int) int {
	if i == 0 {
		return 0
	}
	return b.ends[i-1]
}
