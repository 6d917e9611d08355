package epoch

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/internal/gather"
	"github.com/tfarrow/tfarrow/arrowconv/internal/pqwrite"
	"github.com/tfarrow/tfarrow/arrowconv/internal/scan"
	"github.com/tfarrow/tfarrow/arrowconv/internal/work"
)

const (
	// blockBytes is about how much of an input one decoded batch comes from.
	blockBytes = 2 << 20
	// maxDividedBytes is the largest batch that is handed out in pieces. All of a batch
	// stays in memory until its last row has gone, and that may be so in every lane at once.
	maxDividedBytes = 2 * blockBytes
	// rowOverhead is what the mixer needs to keep track of a row.
	rowOverhead = 24
)

// A lane reads one part of a group, and hands out its rows in pieces. So even a small buffer holds rows of every lane.
type lane struct {
	part   part
	source scan.Source
	// batches is an estimate of how many batches the part will give. started counts those that it has given so far.
	batches float64
	started int

	// rest is what is left of the latest batch, which has that many rows.
	rest piece
	rows int
}

// A piece is some rows of a batch in the mixer's store, and about the memory that they take.
type piece struct {
	batch    int32
	from, to int
	bytes    int64
}

func newLane(p part, open Opener) *lane {
	size := float64(p.input.Info.Size)
	if !p.isWhole() {
		size *= float64(p.rows()) / float64(*p.input.Rows)
	}
	return &lane{part: p, source: keep(open([]inputs.Input{p.input}), p.spans), batches: max(1, size/blockBytes)}
}

// sizeOf returns about the memory that a batch takes in the buffer. The order of the rows follows from it, so it
// must depend on the data alone. It goes by the values and not by the capacity of their buffers, which differs from
// run to run and is about a quarter more. And it leaves out the paths in _file, which differ from machine to machine.
func sizeOf(batch arrow.RecordBatch) int64 {
	size := pqwrite.NewRuler(batch).ArrowBits(0, int(batch.NumRows())) / 8
	for _, i := range batch.Schema().FieldIndices("_file") {
		if paths, ok := batch.Column(i).(*array.String); ok {
			size -= int64(len(paths.ValueBytes()))
		}
	}
	return size + size/4 + batch.NumRows()*rowOverhead + batch.NumCols()*work.ArrayOverhead
}

// progress estimates the share of the part that is handed out. The mixer always takes
// from the lane with the least, so that all lanes end together whatever their sizes.
func (l *lane) progress() float64 {
	return (float64(l.started) - float64(l.rest.to-l.rest.from)/float64(max(l.rows, 1))) / l.batches
}

// next returns a piece of about that many bytes, or an empty one at the end.
func (l *lane) next(store *gather.Store, bytes int64) (piece, error) {
	if l.rest.from == l.rest.to {
		batch, err := l.source.NextBatch()
		if batch == nil {
			return piece{}, err
		}
		l.rows = int(batch.NumRows())
		size := sizeOf(batch)
		l.rest = piece{batch: store.Add(batch), to: l.rows, bytes: size}
		l.started++
	}
	next := l.rest
	if rows := int64(next.to - next.from); bytes < next.bytes && next.bytes <= maxDividedBytes {
		count := max(1, rows*bytes/next.bytes)
		next.to = next.from + int(count)
		next.bytes = next.bytes * count / rows
	}
	l.rest.from = next.to
	l.rest.bytes -= next.bytes
	return next, nil
}
