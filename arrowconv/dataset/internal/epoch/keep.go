package epoch

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tfarrow/tfarrow/arrowconv/internal/gather"
	"github.com/tfarrow/tfarrow/arrowconv/internal/scan"
)

// keptRows is some spans of a source's rows. It reads no further than the last of them.
type keptRows struct {
	scan.Source
	spans []span
	// batch, unless nil, is the source's latest, and may have rows of the next span. first is the number of its first row.
	batch arrow.RecordBatch
	first int64
}

func keep(source scan.Source, spans []span) scan.Source {
	return &keptRows{Source: source, spans: spans}
}

// openInOrder reads parts one after the other. Only the first can lack its start, and only the last its end.
func openInOrder(parts []part, open Opener) scan.Source {
	rows := span{to: toEnd}
	if len(parts) > 0 {
		rows.from = parts[0].spans[0].from
		if parts[len(parts)-1].spans[0].to != toEnd {
			rows.to = rows.from + countRows(parts)
		}
	}
	return keep(open(inputsOf(parts)), []span{rows})
}

func (k *keptRows) NextBatch() (kept arrow.RecordBatch, err error) {
	for kept == nil && len(k.spans) > 0 {
		if k.batch == nil {
			if k.batch, err = k.Source.NextBatch(); k.batch == nil {
				return nil, err
			}
		}
		rows := k.batch.NumRows()
		from, to := k.spans[0].from-k.first, k.spans[0].to-k.first
		if from < rows {
			kept = k.batch.NewSlice(max(from, 0), min(to, rows))
		}
		if to <= rows {
			k.spans = k.spans[1:]
		} else {
			k.first += rows
			k.releaseBatch()
		}
	}
	return kept, nil
}

func (k *keptRows) releaseBatch() {
	if k.batch != nil {
		k.batch.Release()
		k.batch = nil
	}
}

func (k *keptRows) Close() {
	k.releaseBatch()
	k.Source.Close()
}

// wantedBatches applies an epoch's Stride and DropLast to exact batches.
type wantedBatches struct {
	scan.Source
	epoch    *Epoch
	passed   int64
	hasEnded bool
}

func (w *wantedBatches) NextBatch() (arrow.RecordBatch, error) {
	for !w.hasEnded {
		batch, err := w.Source.NextBatch()
		if batch == nil {
			return nil, err
		}
		isWanted := w.passed%w.epoch.options.Stride == 0
		w.passed++
		if batch.NumRows() < w.epoch.batchRows {
			w.hasEnded = true
			err = w.checkEnd()
			isWanted = isWanted && err == nil && !w.epoch.options.DropLast
		}
		if isWanted {
			return batch, nil
		}
		batch.Release()
		if err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// checkEnd follows a short batch. That is the last one, unless a fault or the limit on a batch's size has cut it short.
func (w *wantedBatches) checkEnd() error {
	next, err := w.Source.NextBatch()
	if next == nil {
		return err
	}
	next.Release()
	return gather.ErrTooLarge
}
