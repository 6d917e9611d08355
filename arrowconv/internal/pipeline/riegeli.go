package pipeline

import (
	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/arrowconv/internal/riegeli"
	"github.com/tfarrow/tfarrow/arrowconv/internal/work"
	"github.com/tfarrow/tfarrow/tfrecord"
)

// riegeliContainer is the [container] of a Riegeli or ArrayRecord file.
type riegeliContainer struct {
	reader *riegeli.Reader
	pool   *work.Pool
}

func (c riegeliContainer) borrowBlock() record.Block { return work.Borrow[riegeli.Block](c.pool) }

func (c riegeliContainer) giveBack(block record.Block) {
	if chunks := block.(*riegeli.Block); chunks.Size() <= maxKeptBlock {
		work.GiveBack(c.pool, chunks)
	}
}

func (c riegeliContainer) readBlock(block record.Block, maxRecords, maxBytes int, reserve func(record, decompressor int64)) (size int, err error) {
	chunks := block.(*riegeli.Block)
	err = c.reader.ReadBlock(chunks, maxRecords, maxBytes, reserve)
	return chunks.Size(), err
}

func (c riegeliContainer) unpack(block record.Block) { block.(*riegeli.Block).Unpack() }

func (c riegeliContainer) skip() (bytes, records int64, err error) {
	bytes, records = c.reader.Skip()
	return bytes, records, nil
}

func (c riegeliContainer) compression() tfrecord.Compression { return c.reader.Compression() }

func (c riegeliContainer) inflatesInTurn() bool { return false }
