package arrowconv

import (
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tfarrow/tfarrow/arrowconv/internal/wire"
	"github.com/tfarrow/tfarrow/schema"
	"github.com/tfarrow/tfarrow/tfrecord"
)

// decoded is a batch, or none, and the bad records among its rows.
type decoded struct {
	batch  arrow.RecordBatch
	faults []*RecordError
	size   int64
	inputVerdict
}

func (d *decoded) Size() int64 { return d.size }

func (d *decoded) Release() {
	if d.batch != nil {
		d.batch.Release()
	}
}

// blockDecoder is a Reader's worker.
type blockDecoder struct {
	*batchDecoder
	tiler
	paths         []string
	sourceColumns bool

	source   string
	block    *tfrecord.Block
	yield    func(*decoded) bool
	lastHits int64
}

func newBlockDecoder(p *plan, c *config, paths []string) *blockDecoder {
	return &blockDecoder{
		batchDecoder: newBatchDecoder(p, c), tiler: tiler{keepGoing: c.onBadRecord != nil},
		paths: paths, sourceColumns: c.sourceColumns,
	}
}

func (b *blockDecoder) Process(input int, block *tfrecord.Block, yield func(*decoded) bool) *decoded {
	b.source, b.block, b.yield, b.scanner.Buf = b.paths[input], block, yield, block.Bytes()
	b.run(b.source, block, b)
	b.sampleKeys(b.tile)
	b.scanner.Buf = nil
	return b.take()
}

func (b *blockDecoder) useTile(records []wire.Cell, first int) *RecordError {
	fault := b.decode(records)
	if fault == nil && b.sourceColumns {
		firstRecord, _, _ := b.block.Position(first)
		b.appendSource(firstRecord, len(records))
	}
	return fault
}

func (b *blockDecoder) goOn() bool { return !b.full() || b.yield(b.take()) }

func (b *blockDecoder) take() *decoded {
	hits := b.hits() + b.listProbe.Hits
	result := &decoded{inputVerdict: inputVerdict{hasKeys: hits > b.lastHits, lookalike: b.lookalike}}
	b.lastHits, b.lookalike = hits, wire.Blank
	result.faults, result.size = b.takeFaults()
	if b.rows > 0 {
		const bookkeeping = 512 // Arrow's own structs, which count when a spec is wide
		result.size += b.arena.Capacity + bookkeeping*int64(len(b.nodes))
		result.batch = b.flush()
	}
	return result
}

func (b *blockDecoder) Release() { b.release() }

func withSourceFields(s *arrow.Schema) (*arrow.Schema, error) {
	added := []arrow.Field{{Name: "_file", Type: arrow.BinaryTypes.String}, {Name: "_record", Type: arrow.PrimitiveTypes.Int64}}
	for _, field := range added {
		if s.HasField(field.Name) {
			return nil, fmt.Errorf("%w: feature %q: duplicate column name: it is also a source column", schema.ErrInvalid, field.Name)
		}
	}
	metadata := s.Metadata()
	return arrow.NewSchema(append(s.Fields(), added...), &metadata), nil
}

func (b *blockDecoder) appendSource(firstRecord int64, count int) {
	files, records := b.nodes[len(b.nodes)-2], b.nodes[len(b.nodes)-1]
	name := []byte(strings.ToValidUTF8(b.source, "\ufffd"))
	for i := range int64(count) {
		files.Data.Append(name)
		files.EndRow(len(name))
		binary.LittleEndian.PutUint64(records.Data.Spare(8), uint64(firstRecord+i))
		records.Data.Commit(8)
	}
}
