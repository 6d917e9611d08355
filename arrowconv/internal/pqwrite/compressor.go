package pqwrite

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
)

const (
	// minStoredSize is the least body that snappy leaves as it is, if it would gain next to nothing.
	minStoredSize = 16 << 10
	// Its gain is estimated for the body's first bytes, and then for a longer probe in every stride.
	firstProbe  = 8 << 10
	laterProbe  = 64 << 10
	probeStride = 256 << 10
	// longLiteralTag starts a snappy literal whose length, less one, follows in four bytes.
	longLiteralTag = 63 << 2
	// zstdWindow covers a usual page. The default would take 16 MiB for each worker.
	zstdWindow = 2 << 20
)

// A compressor compresses one page at a time.
type compressor struct {
	in, out []byte
	zstd    *zstd.Encoder
	gzip    *gzip.Writer
}

func (c *compressor) memory() int { return cap(c.in) + cap(c.out) }

func (c *compressor) withoutBuffers() compressor { return compressor{zstd: c.zstd} }

// compress replaces a page's levels and body with two parts that are, one after the other, their compressed form.
func (c *compressor) compress(p *page, compression Compression) error {
	var err error
	switch compression {
	case uncompressed:
		return nil
	case snappyCodec:
		c.compressSnappy(p)
		return nil
	case zstdCodec:
		err = c.compressZstd(p)
	default:
		err = c.compressGzip(p)
	}
	p.levels = nil
	p.body.replace(c.out)
	return err
}

// compressSnappy takes levels and body apart. A snappy block is its size and then
// elements that refer only backwards, so those of two blocks can be joined.
//
// Embeddings and pictures are most of many datasets, and snappy cannot shrink
// them. Such a body stays where it is, as one literal.
func (c *compressor) compressSnappy(p *page) {
	head := binary.AppendUvarint(nil, uint64(p.rawSize))
	c.out = slices.Grow(c.out[:0], s2.MaxEncodedLen(len(p.levels)))
	head = append(head, snappyElements(c.out, p.levels)...)
	if size := p.body.size(); size >= minStoredSize && !c.snappyGains(&p.body) {
		head = binary.LittleEndian.AppendUint32(append(head, longLiteralTag), uint32(size-1))
	} else {
		// A body may be huge, so this room too counts against the budget.
		room := p.body.own.allocator.Allocate(s2.MaxEncodedLen(size))
		p.body.replace(snappyElements(room, p.body.inOnePiece()))
		p.body.own.allocator.Free(room)
	}
	p.levels = head
}

// snappyGains reports whether snappy would shrink some sample of a body. The estimate
// skips quickly through one that it cannot. A probe is long enough to hold a vector twice.
func (c *compressor) snappyGains(b *body) bool {
	gains := func(from, size int) bool {
		probe := b.window(from, min(from+size, b.size()), &c.in)
		estimate := s2.EstimateBlockSize(probe)
		return estimate >= 0 && estimate < len(probe)-len(probe)/64
	}
	if gains(0, firstProbe) {
		return true
	}
	for from := firstProbe; from < b.size(); from += probeStride {
		if gains(from, laterProbe) {
			return true
		}
	}
	return false
}

// snappyElements returns a snappy block without its size, in the memory of room.
func snappyElements(room, data []byte) []byte {
	block := s2.EncodeSnappy(room[:cap(room)], data)
	_, sizeLength := binary.Uvarint(block)
	return block[sizeLength:]
}

func (c *compressor) compressZstd(p *page) (err error) {
	if c.zstd == nil {
		c.zstd, err = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(zstdWindow),
			zstd.WithEncoderCRC(false), zstd.WithZeroFrames(true), zstd.WithAllLitEntropyCompression(true))
		if err != nil {
			return err
		}
	}
	whole := p.body.inOnePiece()
	if len(p.levels) > 0 {
		c.in = append(append(c.in[:0], p.levels...), whole...)
		whole = c.in
	}
	c.out = c.zstd.EncodeAll(whole, c.out[:0])
	return nil
}

func (c *compressor) compressGzip(p *page) error {
	out := bytes.NewBuffer(c.out[:0])
	if c.gzip == nil {
		c.gzip = gzip.NewWriter(nil)
	}
	c.gzip.Reset(out)
	_, levelsErr := c.gzip.Write(p.levels)
	_, bodyErr := c.gzip.Write(p.body.inOnePiece())
	err := errors.Join(levelsErr, bodyErr, c.gzip.Close())
	c.out = out.Bytes()
	return err
}
