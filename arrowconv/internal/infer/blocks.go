package infer

import (
	"errors"
	"slices"

	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wire"
	"github.com/tfarrow/tfarrow/schema"
)

// tallySize is about the memory of one key's tally.
const tallySize = 512

// A Result is the survey of one block, and its bad records.
type Result struct {
	Survey *Survey
	Faults []*record.Fault
	// Overflow is the record that brought too many keys, which ends the survey.
	Overflow *record.Fault

	faultBytes int64
}

// Size returns the memory that the result holds.
func (r *Result) Size() int64 { return r.faultBytes + tallySize*int64(r.Survey.KeyCount()) }

// AddBlock adds the counts of the next block. Its bad records are the caller's to handle.
func (s *Survey) AddBlock(block *Result) error {
	if block.Overflow != nil {
		return block.Overflow
	}
	return s.Merge(block.Survey)
}

// A Scope is what a survey counts. Two surveys of the same records and the same scope are equal.
type Scope struct {
	// Format is empty if that of each record is to be recognised.
	Format schema.Format
	// Picked, unless empty, are the only columns whose keys are counted.
	Picked []string
}

// Blocks surveys one block at a time, for one worker.
type Blocks struct {
	counter *tileCounter
	tiler   *record.Tiler
	picked  []string
	result  *Result // of the current block
}

// NewBlocks returns a surveyor. Unless it skipsBad, the first bad record ends a block.
func NewBlocks(scope Scope, skipsBad bool) *Blocks {
	b := &Blocks{counter: newTileCounter(scope.Format, scope.Picked), picked: scope.Picked}
	b.tiler = record.NewTiler(b, skipsBad)
	return b
}

// Survey counts the records of a block.
func (b *Blocks) Survey(input *record.Input, block record.Block) *Result {
	result := &Result{Survey: &Survey{Given: b.counter.given}}
	b.result = result
	b.counter.index.Scanner.Buf = block.Bytes()
	b.tiler.Run(input, block)
	if slices.ContainsFunc(b.picked, func(name string) bool { return !result.Survey.hasColumn(name) }) {
		result.Survey.addOtherKeys(b.otherKeys(block))
	}
	b.counter.index.Scanner.Buf = nil

	result.Faults, result.faultBytes = b.tiler.TakeFaults()
	return result
}

// otherKeys returns a sample of the keys in a block that are not picked.
func (b *Blocks) otherKeys(block record.Block) (keys []string) {
	const longestKey = 256
	sampler := record.NewKeySampler(b.counter.index.Scanner, func(_ schema.Section, key []byte) bool {
		return b.counter.index.Context.Keys.Has(key) // every table has the same
	})
	for i := range block.Len() {
		if number, _, _ := block.Position(i); !record.IsSampled(number) {
			continue
		}
		start, end, err := block.Record(i)
		if err != nil {
			continue
		}
		sampler.EachOtherKey(wire.Span(start, end), func(key record.Key) {
			if len(key.Name) <= longestKey {
				keys = append(keys, key.Name)
			}
		})
	}
	return keys
}

// TileRows is part of [record.TileUser].
func (b *Blocks) TileRows() int { return b.counter.index.TileRows() }

// UseTile is part of [record.TileUser].
func (b *Blocks) UseTile(records []wire.Cell, first int) *record.Fault {
	fault := b.counter.countInto(b.result.Survey, records, func(row int) record.Position { return b.tiler.Position(first + row) })
	if fault != nil && len(records) == 1 && errors.Is(fault, ErrTooManyKeys) {
		b.result.Overflow = fault
	}
	return fault
}

// ShouldContinue is part of [record.TileUser].
func (b *Blocks) ShouldContinue() bool { return b.result.Overflow == nil }
