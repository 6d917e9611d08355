package pipeline

import (
	"io"

	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/tfrecord"
)

// A container cuts one input into blocks of records. It is all that the pipeline knows of a file format.
//
// Tasks take turns at it, so only prefetch may be called while another method runs.
type container interface {
	// borrowBlock and giveBack manage the memory of one task's block. They need the pool's lock.
	borrowBlock() record.Block
	giveBack(record.Block)

	// prefetch reads a range of a plain file into a block before its task's turn. It is only a hint to readBlock.
	prefetch(block record.Block, file io.ReaderAt, offset int64, length int)
	// readBlock fills a block with whole records, at least one. It returns io.EOF after the last record, and a
	// [*damage] where the framing is broken. It calls reserve before it takes more memory than usual.
	readBlock(block record.Block, maxRecords, maxBytes int, reserve func(record, decompressor int64)) error
	// skip moves past the damage that readBlock has met, and returns what is lost to it.
	skip() (bytes, records int64, err error)

	compression() tfrecord.Compression
}

// A damage is a place in a container at which no record can be read.
type damage struct {
	record, offset int64
	cause          error
}

func (d *damage) Error() string { return d.cause.Error() }
