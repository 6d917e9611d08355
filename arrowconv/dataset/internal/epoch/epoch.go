// Package epoch turns the rows of a job's inputs into one pass of training: a shard of them, shuffled, in equal batches.
//
// The inputs are put in an order that all shards agree on, and each shard gets an equally long stretch
// of their rows. It reads that stretch in groups of up to 16 inputs, and mixes the rows of a group in a buffer:
//
//	inputs -> parts of the shard -> groups -> mixer -> batches of one size -> those that are wanted
//
// The buffer runs empty between two groups, and each group has its own random
// numbers. So an epoch can start at any group, and need not read those before it.
package epoch

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/internal/scan"
)

// Options are the fields of a dataset.Epoch, and are described there. They have their defaults.
type Options struct {
	Shuffle       bool
	Seed, Number  uint64
	ShuffleBuffer int64
	Shard, Shards int
	DropLast      bool
	Start, Stride int64
}

// IsResumed reports whether batches are left out before the start. With a Stride of 4, the starts
// 0 to 3 only divide all the batches among four consumers, and none of them could skip an input.
func (o Options) IsResumed() bool { return o.Start >= o.Stride }

// NeedsCounts reports whether every input must have its Rows.
func (o Options) NeedsCounts() bool { return o.Shards > 1 || o.IsResumed() }

// IsInOrder reports whether the rows are those of the inputs, from the first on and in their order.
func (o Options) IsInOrder() bool { return !o.Shuffle && !o.NeedsCounts() && o.Stride == 1 }

// random returns the numbers for one purpose in this epoch. Two purposes never share any.
func (o Options) random(shard, purpose int) *rand.Rand {
	var seed []byte
	for _, word := range []uint64{o.Seed, o.Number, uint64(shard), uint64(purpose)} {
		seed = binary.LittleEndian.AppendUint64(seed, word)
	}
	return rand.New(rand.NewChaCha8([32]byte(seed)))
}

// An Epoch is what one shard will read, decided.
type Epoch struct {
	options Options
	// batchRows is 0 if the batches may be of any size.
	batchRows int64
	// groups leaves out those that lie wholly before the start. They are passedGroups many, and have passedRows rows.
	groups       [][]part
	passedGroups int
	passedRows   int64
}

// New plans an epoch over all the inputs of a job.
func New(options Options, batchRows int, all []inputs.Input) *Epoch {
	e := &Epoch{options: options, batchRows: int64(batchRows), groups: options.groups(options.parts(all))}
	startRow := e.startRow()
	for options.NeedsCounts() && len(e.groups) > 0 && e.passedRows < startRow {
		rows := countRows(e.groups[0])
		if e.passedRows+rows > startRow {
			break
		}
		e.groups = e.groups[1:]
		e.passedGroups++
		e.passedRows += rows
	}
	return e
}

func (e *Epoch) startRow() int64 {
	return min(e.options.Start, toEnd/max(e.batchRows, 1)) * e.batchRows
}

// Inputs returns those that will be read, in the order in which they are opened.
func (e *Epoch) Inputs() []inputs.Input { return inputsOf(slices.Concat(e.groups...)) }

// An Opener starts to read some inputs, one after the other.
type Opener func([]inputs.Input) scan.Source

// Batches returns the epoch's batches.
func (e *Epoch) Batches(open Opener, schema *arrow.Schema, allocator memory.Allocator) scan.Source {
	var source scan.Source
	if e.options.Shuffle {
		source = newMixer(e, open, schema, allocator)
	} else {
		source = openInOrder(slices.Concat(e.groups...), open)
	}
	if e.batchRows == 0 {
		return source
	}
	source = keep(source, []span{{from: e.startRow() - e.passedRows, to: toEnd}})
	return &wantedBatches{Source: scan.Exact(source, int(e.batchRows), allocator), epoch: e}
}
