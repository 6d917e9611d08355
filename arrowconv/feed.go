package arrowconv

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/tfarrow/tfarrow/arrowconv/internal/pipeline"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wire"
	"github.com/tfarrow/tfarrow/tfrecord"
)

const (
	blockBytes = 2 << 20
	tileBytes  = 64 << 10
)

// feed is a pipeline with the policy for bad records, for reading and for inference.
type feed[R pipeline.Result] struct {
	*pipeline.Pipeline[R]
	onBadRecord func(*RecordError) error
	input       int // of the last event
}

func startFeed[R pipeline.Result](ctx context.Context, paths []string, c *config, maxBytes int64, newProcessor func() pipeline.Processor[R]) feed[R] {
	return feed[R]{onBadRecord: c.onBadRecord, Pipeline: pipeline.Start(ctx, pipeline.Config{
		Inputs: paths, Open: c.open, Workers: c.workers, Memory: c.memory, Ordered: c.ordered,
		BlockRecords: c.batchSize, BlockBytes: blockBytes, MaxRecords: c.limit, MaxBytes: maxBytes,
		SkipDamage: c.onBadRecord != nil,
	}, newProcessor)}
}

// next returns a result or the end of an input, after settling any damage before it.
func (f *feed[R]) next() (pipeline.Event[R], error) {
	for {
		event, err := f.Next()
		f.input = event.Input
		if err != nil || event.HasResult || event.IsEnd() {
			return event, err
		}
		path := f.Inputs[event.Input]
		if damage := new(tfrecord.Error); errors.As(event.Err, &damage) {
			fault := recordFault(damage.Err)
			fault.Source, fault.Record, fault.Offset, fault.Length = path, damage.Record, damage.Offset, event.Lost
			if err := f.settle(fault); err != nil {
				return event, err
			}
			continue
		}
		if named := new(fs.PathError); path == "" || errors.As(event.Err, &named) && named.Path == path {
			return event, event.Err
		}
		return event, fmt.Errorf("%s: %w", path, event.Err)
	}
}

func (f *feed[R]) settle(fault *RecordError) error {
	if f.onBadRecord == nil {
		return fault
	}
	return f.onBadRecord(fault)
}

// settleAll decides about the bad records of a block. Those skipped are not rows, and do not count towards the limit.
func (f *feed[R]) settleAll(faults []*RecordError) error {
	for _, fault := range faults {
		if err := f.settle(fault); err != nil {
			return err
		}
	}
	f.Refund(len(faults))
	return nil
}

// tiler cuts a block into tiles and finds its bad records.
type tiler struct {
	keepGoing bool // past a bad record
	tile      []wire.Cell
	faults    []*RecordError
}

// tileUser takes tiles whole or not at all. A tile's first is its first record's place in the block.
type tileUser interface {
	tileRows() int
	useTile(records []wire.Cell, first int) *RecordError
	// goOn is asked between tiles.
	goOn() bool
}

func (t *tiler) run(source string, block *tfrecord.Block, user tileUser) {
	refuse := func(i int, fault *RecordError) bool {
		fault.Source = source
		fault.Record, fault.Offset, fault.Length = block.Position(i)
		t.faults = append(t.faults, fault)
		return t.keepGoing
	}
	for first := 0; first < block.Len(); {
		damage := t.fill(block, first, user.tileRows())
		if len(t.tile) < 2 || user.useTile(t.tile, first) != nil {
			for i, record := range t.tile {
				if i > 0 && !user.goOn() {
					return
				}
				if fault := user.useTile(t.tile[i:i+1], first+i); fault != nil {
					fault.Data = bytes.Clone(block.Bytes()[record.Start:][:record.Len])
					if !refuse(first+i, fault) {
						return
					}
				}
			}
		}
		if first += len(t.tile); damage != nil {
			if !refuse(first, recordFault(damage)) {
				return
			}
			first++
		}
		if first < block.Len() && !user.goOn() {
			return
		}
	}
}

// fill gathers the next tile. The error is that of the record after it.
func (t *tiler) fill(block *tfrecord.Block, first, rows int) error {
	t.tile = t.tile[:0]
	for i, size := first, 0; i < min(block.Len(), first+rows) && size < tileBytes; i++ {
		start, end, err := block.Record(i)
		if err != nil {
			return err
		}
		t.tile, size = append(t.tile, wire.Span(start, end)), size+end-start
	}
	return nil
}

// takeFaults returns the bad records so far, and the memory that they hold.
func (t *tiler) takeFaults() (faults []*RecordError, size int64) {
	faults, t.faults = t.faults, nil
	for _, fault := range faults {
		size += 256 + int64(len(fault.Data))
	}
	return faults, size
}
