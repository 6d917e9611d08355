package decode

import (
	"github.com/tfarrow/tfarrow/arrowconv/internal/diagnose"
	"github.com/tfarrow/tfarrow/arrowconv/internal/infer"
	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wire"
)

// A tileDecoder turns tiles of records into rows of builder nodes. There is one for each
// kind of message. Taking rows back, exploding them and cutting batches are the [batchBuilder]'s.
type tileDecoder interface {
	// startInput is called before the first tile of each input.
	startInput(*record.Input)
	// setBuffer sets the bytes that the next tiles refer to. reserve, unless nil, waits for the memory of a large value.
	setBuffer(buffer []byte, reserve func(bytes int64) bool)
	// tileRows returns how many records stay in the CPU's cache together.
	tileRows() int

	// decode appends a row for each record. After a fault it may leave the nodes with any number of them.
	// The caller follows it with either accept or reject.
	decode(records []wire.Cell) *record.Fault
	// accept keeps what was learnt from the tile, whose first record has that number in its input.
	accept(first int64)
	// reject drops what was learnt. If the tile has one record, it adds a remedy to the fault.
	reject(*record.Fault)

	// takeFindings returns what the accepted tiles have shown of the spec since the last call.
	takeFindings() (diagnose.Counts, diagnose.Match)
	// newWitness returns what surveys the accepted tiles with the decoder's help, or nil if it can give none.
	newWitness(infer.Scope) *infer.Witness
}

// A countingDecoder is the [tileDecoder] of a plan without a spec. It accepts any record, and does not look into it.
type countingDecoder struct{}

func (countingDecoder) startInput(*record.Input)              {}
func (countingDecoder) setBuffer([]byte, func(int64) bool)    {}
func (countingDecoder) tileRows() int                         { return 256 }
func (countingDecoder) decode([]wire.Cell) *record.Fault      { return nil }
func (countingDecoder) accept(int64)                          {}
func (countingDecoder) reject(*record.Fault)                  {}
func (countingDecoder) newWitness(infer.Scope) *infer.Witness { return nil }

func (countingDecoder) takeFindings() (diagnose.Counts, diagnose.Match) {
	return diagnose.Counts{}, diagnose.Match{}
}
