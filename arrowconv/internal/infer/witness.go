package infer

import (
	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wire"
	"github.com/tfarrow/tfarrow/schema"
)

// A Witness surveys the tiles that a decoder accepts, and gets the same counts as [Blocks] would.
//
// Finding the keys is most of a survey's work. So where the decoder's index
// shows all that a tile holds, the Witness counts from that.
type Witness struct {
	own *tileCounter
	// borrowed counts from the decoder's index. It is nil if that can never stand for our own.
	borrowed *tileCounter
	layout   record.Layout // the decoder's
	// missedKey is set when the decoder has passed over a key.
	missedKey bool

	survey    *Survey // of the current block; nil once a tile could not be counted
	uncounted int64   // of its records
}

// NewWitness returns a Witness of the decoder that has that index and layout.
func NewWitness(index *record.Index, layout record.Layout, scope Scope) *Witness {
	w := &Witness{own: newTileCounter(scope.Format, scope.Picked), layout: layout}
	if len(scope.Picked) > 0 || layout.HasItems() {
		return w
	}
	w.borrowed = counterOver(index, scope.Format)
	for _, table := range []*wire.Table{index.Context, index.Lists} {
		if table.OnUnlisted == nil { // otherwise the decoder refuses such a tile
			table.OnUnlisted = w.noteMissedKey
		}
	}
	return w
}

func (w *Witness) noteMissedKey([]byte) error {
	w.missedKey = true
	return nil
}

// StartBlock starts the survey of a block.
func (w *Witness) StartBlock(block record.Block) {
	w.missedKey = false
	w.uncounted = int64(block.Len())
	w.survey = &Survey{Given: w.own.given}
	w.own.index.Scanner.Buf = block.Bytes()
}

// CountTile counts the records that the decoder has just accepted.
func (w *Witness) CountTile(records []wire.Cell, positionOf func(row int) record.Position) {
	if w.survey == nil {
		return
	}
	var fault *record.Fault
	if w.recognizesIndexed(records) {
		fault = w.borrowed.countIndexed()
		if fault == nil {
			w.borrowed.commit(w.survey, positionOf)
		}
	} else {
		fault = w.own.countInto(w.survey, records, positionOf)
	}
	w.missedKey = false
	w.uncounted -= int64(len(records))
	if fault != nil {
		w.survey = nil
	}
}

// recognizesIndexed reports whether the decoder has indexed every part of the records, and notes their formats.
func (w *Witness) recognizesIndexed(records []wire.Cell) bool {
	if w.borrowed == nil || w.missedKey {
		return false
	}
	c := w.borrowed
	c.evidence = c.evidence[:0]
	for _, cell := range records {
		format := record.FormatOf(c.index.Scanner.Classify(cell))
		if format != schema.Example && (format != schema.SequenceExample || !w.layout.ReadsLists()) {
			return false
		}
		c.evidence = append(c.evidence, format)
	}
	return true
}

// EndBlock returns the survey of the block, or nil unless the decoder has accepted all its records and they could be counted.
// Tiles that come after it are not counted.
func (w *Witness) EndBlock() *Result {
	w.own.index.Scanner.Buf = nil
	survey := w.survey
	w.survey = nil
	if survey == nil || w.uncounted > 0 {
		return nil
	}
	return &Result{Survey: survey}
}
