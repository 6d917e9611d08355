package pipeline

import (
	"io"

	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/arrowconv/internal/work"
	"github.com/tfarrow/tfarrow/tfrecord"
)

// maxKeptBlock leaves the buffer of an outsized record to the garbage collector.
const maxKeptBlock = 2 * blockBytes

// tfrecordContainer is the [container] of a TFRecord file, compressed or not.
type tfrecordContainer struct {
	reader *tfrecord.Reader
	pool   *work.Pool
}

func (c tfrecordContainer) borrowBlock() record.Block { return work.Borrow[tfrecord.Block](c.pool) }

func (c tfrecordContainer) giveBack(block record.Block) {
	if len(block.Bytes()) <= maxKeptBlock {
		work.GiveBack(c.pool, block.(*tfrecord.Block))
	}
}

func (c tfrecordContainer) prefetch(block record.Block, file io.ReaderAt, offset int64, length int) {
	block.(*tfrecord.Block).Prefetch(c.reader, file, offset, length)
}

func (c tfrecordContainer) readBlock(block record.Block, maxRecords, maxBytes int, reserve func(record, decompressor int64)) (size int, err error) {
	c.reader.OnGrow(reserve)
	err = c.reader.ReadBlock(block.(*tfrecord.Block), maxRecords, maxBytes)
	return len(block.Bytes()), err
}

// unpack has nothing to do, since each record's checksum is checked as it is used.
func (c tfrecordContainer) unpack(record.Block) {}

func (c tfrecordContainer) skip() (bytes, records int64, err error) {
	bytes, err = c.reader.Skip()
	return bytes, c.reader.SkippedRecords(), err
}

func (c tfrecordContainer) compression() tfrecord.Compression { return c.reader.Compression() }

func (c tfrecordContainer) inflatesInTurn() bool { return c.compression() != tfrecord.None }
