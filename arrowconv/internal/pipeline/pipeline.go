// Package pipeline reads inputs in blocks of records, has a pool's workers process
// the blocks in parallel, and hands the results to one consumer, within the pool's budget.
//
// There is no goroutine just for reading: a task reads a block in its turn at
// an input, and processes the block while it is still in its cache. Of a plain
// file it fetches the bytes before its turn, which is then only for finding the
// frames. While a compressed input is being read, other tasks start on the next.
package pipeline

import (
	"context"
	"io"

	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/arrowconv/internal/work"
)

// NoLimit is the value of a limit that is not set.
const NoLimit = -1

// Config is what to read, and how. Package scan describes the fields that it passes on.
type Config struct {
	Inputs []record.Input
	Open   func(name string) (io.ReadCloser, error)

	Pool *work.Pool
	Rank int
	// Ordered delivers results in input order, and not as they finish.
	Ordered bool
	// SkipsBad looks for the next record after damage. Without it, damage ends its input.
	SkipsBad bool

	// BlockRecords is the most records in a block.
	BlockRecords int
	// MaxRecords and MaxBytes end the reading early, unless they are NoLimit.
	MaxRecords, MaxBytes int64
}

// A Result is made from a block, and waits for the consumer.
type Result interface {
	Size() int64
	Release()
}

// A Processor works on one block at a time.
type Processor[R Result] interface {
	// Process returns the last result of a block, and gives earlier ones to the host.
	Process(input *record.Input, block record.Block, host Host[R]) R
	Release()
}

// A Host serves a Processor during one block. Its methods wait for memory, and report whether to go on.
type Host[R Result] interface {
	// Yield passes on a result.
	Yield(R) bool
	// Reserve counts bytes against the budget until the next result, before the processor takes them.
	Reserve(bytes int64) bool
}

// A Pipeline's methods are for the one consumer.
type Pipeline[R Result] struct {
	config       Config
	pool         *work.Pool
	newProcessor func() Processor[R]
	ctx          context.Context
	stopWatching func() bool // the context

	// The pool's lock guards all that follows.
	stopped       bool
	consumerWaits bool

	sources   []*source[R] // started and not yet consumed, in input order
	nextInput int
	// What the input that was read last says of those to come.
	lastWasCompressed, lastWasShort bool

	tasks      int // not yet consumed
	processing int // the tasks that are inside a Processor
	idle       []Processor[R]

	// What is left of the limits; negative for none.
	recordsLeft, bytesLeft int64
	// skipped counts the records that were taken from recordsLeft, and gave no row.
	skipped int64
}

// Start starts the reading. The caller must call Stop.
func Start[R Result](ctx context.Context, config Config, newProcessor func() Processor[R]) *Pipeline[R] {
	p := &Pipeline[R]{
		config:       config,
		pool:         config.Pool,
		newProcessor: newProcessor,
		ctx:          ctx,
		recordsLeft:  config.MaxRecords,
		bytesLeft:    config.MaxBytes,
	}
	p.pool.Lock()
	defer p.pool.Unlock()
	p.stopWatching = context.AfterFunc(ctx, p.Stop)
	p.pool.Add(p, config.Rank)
	return p
}

// Stop ends the work, closes the inputs and releases every result not yet
// delivered. It does not wait for a task that is blocked on a pipe: that task
// holds no results, and ends when its read does.
func (p *Pipeline[R]) Stop() {
	p.pool.Lock()
	defer p.pool.Unlock()
	p.stopped = true
	p.pool.Remove(p)
	p.pool.Wait(func() bool { return p.processing == 0 })
	for _, s := range p.sources {
		p.closeSource(s)
		for _, t := range s.tasks {
			t.dropEvents()
		}
	}
	for _, processor := range p.idle {
		processor.Release()
	}
	p.sources = nil
	p.idle = nil
	p.stopWatching()
}
