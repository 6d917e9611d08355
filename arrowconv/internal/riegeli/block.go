package riegeli

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/tfarrow/tfarrow/arrowconv/internal/cause"
	"github.com/tfarrow/tfarrow/tfrecord"
)

// A Block is the records of some chunks. [Reader.ReadBlock] only copies the chunks
// into it, and leaves the slow work to [Block.Unpack], which any goroutine may do.
type Block struct {
	first int64 // the number of its first record in the file
	count int   // of records
	size  int   // about the memory that they take

	chunks []chunk
	stored []byte // the chunks' data, one after another

	// Unpack fills these.
	values  []byte
	records []place

	decompressor decompressor
}

type chunk struct {
	header
	first int64 // the number of its first record in the file
	err   error // why its records are lost
}

// A place says where a record ends in the block's values, and which of the block's chunks it is from.
type place struct{ end, chunk int32 }

func (b *Block) reset(first int64) {
	*b = Block{
		first: first, decompressor: b.decompressor,
		chunks: b.chunks[:0], stored: b.stored[:0], values: b.values[:0], records: b.records[:0],
	}
}

// add notes a chunk whose data has been appended to stored.
func (b *Block) add(h *header) {
	b.chunks = append(b.chunks, chunk{header: *h, first: b.first + int64(b.count)})
	b.count += int(h.records)
	b.size += int(h.size())
}

// copyFrom makes b some of the records of an unpacked block of one chunk: at least one, and as many as the limits allow.
func (b *Block) copyFrom(whole *Block, first, maxRecords, maxBytes int) {
	b.reset(whole.first + int64(first))
	b.chunks = append(b.chunks, whole.chunks[0])
	start := whole.start(first)
	for _, record := range whole.records[first:min(first+maxRecords, whole.count)] {
		record.end -= int32(start)
		if int(record.end) > maxBytes && b.count > 0 {
			break
		}
		b.records = append(b.records, record)
		b.count++
		b.size = int(record.end)
	}
	b.values = append(b.values, whole.values[start:start+b.size]...)
}

// Unpack checks and decompresses the chunks. It must come before [Block.Bytes] and [Block.Record].
func (b *Block) Unpack() {
	if len(b.records) == b.count {
		return
	}
	stored := b.stored
	for i := range b.chunks {
		c := &b.chunks[i]
		valuesBefore, recordsBefore := len(b.values), len(b.records)
		c.err = b.unpackChunk(i, stored[:c.dataSize])
		stored = stored[c.dataSize:]
		if c.err == nil {
			continue
		}
		b.values = b.values[:valuesBefore]
		b.records = b.records[:recordsBefore]
		for range c.records {
			b.records = append(b.records, place{end: int32(valuesBefore), chunk: int32(i)})
		}
	}
}

func (b *Block) unpackChunk(index int, data []byte) error {
	h := &b.chunks[index].header
	if hash(data) != h.dataHash {
		return cause.Errorf(tfrecord.ErrChecksum, "its chunk is damaged: it does not match its hash")
	}
	if err := b.appendRecords(index, data); err != nil {
		return cause.Errorf(tfrecord.ErrCompression, "its chunk cannot be unpacked: %w", err)
	}
	return nil
}

var errSizes = errors.New("its sizes do not agree")

// appendRecords reads the data of a simple chunk: a byte that names the codec, the stored length
// of the records' sizes, those sizes, and then the records. Each of the two is compressed on its own.
func (b *Block) appendRecords(index int, data []byte) (err error) {
	h := &b.chunks[index].header
	if len(data) == 0 {
		return errSizes
	}
	codec := data[0]
	sizesLength, rest, ok := cutVarint(data[1:])
	if !ok || sizesLength > uint64(len(rest)) {
		return errSizes
	}
	start := len(b.values)
	b.values, err = b.decompressor.appendBuffer(b.values, codec, rest[sizesLength:], h.valuesSize)
	end := len(b.values)
	switch {
	case err != nil:
		return err
	case uint64(end-start) != h.valuesSize:
		return errSizes
	case h.records == 1:
		// This is the usual ArrayRecord chunk, and its header has told the one size.
		b.records = append(b.records, place{end: int32(end), chunk: int32(index)})
		return nil
	}
	// The sizes are needed only for a moment, so they borrow the room behind the values.
	b.values, err = b.decompressor.appendBuffer(b.values, codec, rest[:sizesLength], min(h.records*binary.MaxVarintLen64, math.MaxInt32))
	if err != nil {
		return err
	}
	sizes := b.values[end:]
	b.values = b.values[:end]
	for range h.records {
		var size uint64
		size, sizes, ok = cutVarint(sizes)
		if !ok || size > uint64(end-start) {
			return errSizes
		}
		start += int(size)
		b.records = append(b.records, place{end: int32(start), chunk: int32(index)})
	}
	if start != end || len(sizes) > 0 {
		return errSizes
	}
	return nil
}

func cutVarint(data []byte) (value uint64, rest []byte, ok bool) {
	value, length := binary.Uvarint(data)
	return value, data[max(length, 0):], length > 0
}

// Len returns the number of records, with those of damaged chunks.
func (b *Block) Len() int { return b.count }

// Size returns about how many bytes the records take. It is known before they are unpacked.
func (b *Block) Size() int { return b.size }

// Bytes returns the records, one after another.
func (b *Block) Bytes() []byte { return b.values[:len(b.values):len(b.values)] }

// Record returns the place of a record in [Block.Bytes], or why its chunk is lost.
func (b *Block) Record(i int) (start, end int, err error) {
	record := b.records[i]
	return b.start(i), int(record.end), b.chunks[record.chunk].err
}

// Position returns the number of a record in its file, the offset of its chunk, and its equal share of that chunk's length.
func (b *Block) Position(i int) (number, offset, length int64) {
	c := &b.chunks[b.records[i].chunk]
	number = b.first + int64(i)
	shareOf := func(records int64) int64 { return (c.end() - c.begin) * records / int64(c.records) }
	return number, c.begin, shareOf(number-c.first+1) - shareOf(number-c.first)
}

func (b *Block) start(i int) int {
	if i == 0 {
		return 0
	}
	return int(b.records[i-1].end)
}
