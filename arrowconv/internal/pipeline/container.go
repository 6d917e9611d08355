package pipeline

import (
	"bufio"
	"io"

	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/arrowconv/internal/riegeli"
	"github.com/tfarrow/tfarrow/arrowconv/internal/work"
	"github.com/tfarrow/tfarrow/tfrecord"
)

// A container cuts one input into blocks of records. It is all that the pipeline knows of a file format.
//
// Tasks take turns at it, so only unpack and prefetch may be called while another method runs.
type container interface {
	// borrowBlock and giveBack manage the memory of one task's block. They need the pool's lock.
	borrowBlock() record.Block
	giveBack(record.Block)

	// readBlock fills a block with whole records, at least one, and returns their size. It returns io.EOF after the last
	// record, and a [*tfrecord.Error] where the framing is damaged. It calls reserve before it takes more memory than usual.
	readBlock(block record.Block, maxRecords, maxBytes int, reserve func(record, decompressor int64)) (size int, err error)
	// unpack does the work on a block that can wait until its task's turn is over.
	unpack(record.Block)
	// skip moves past the damage that readBlock has met, and returns what is lost to it.
	skip() (bytes, records int64, err error)

	compression() tfrecord.Compression
	// inflatesInTurn reports whether readBlock is slow, because it decompresses the input as one stream.
	inflatesInTurn() bool
}

// A prefetcher is a container whose blocks are ranges of the file, unless it inflates them.
type prefetcher interface {
	// prefetch reads such a range into a block before its task's turn. It is only a hint to readBlock.
	prefetch(block record.Block, file io.ReaderAt, offset int64, length int)
}

// openContainer tells the format of an input by its first bytes.
func openContainer(name string, stream io.Reader, pool *work.Pool) (container, error) {
	buffered := bufio.NewReaderSize(stream, riegeli.HeadSize) // larger reads bypass it
	head, err := buffered.Peek(riegeli.HeadSize)
	switch {
	case err != nil && err != io.EOF:
		return nil, err
	case riegeli.Detect(name, head):
		return riegeliContainer{reader: riegeli.NewReader(name, buffered), pool: pool}, nil
	}
	return tfrecordContainer{reader: tfrecord.NewReader(buffered), pool: pool}, nil
}
