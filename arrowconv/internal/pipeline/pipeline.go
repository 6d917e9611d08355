// Package pipeline reads TFRecord inputs in blocks, has workers process the
// blocks in parallel, and hands the results to one consumer, in bounded memory.
//
// There is no goroutine just for reading: a worker reads a block while it holds
// an input, lets go of the input, and processes the block while it is still in
// its cache. When a compressed input is held, other workers start on the next.
package pipeline

import (
	"context"
	"io"
	"slices"
	"sync"

	"github.com/tfarrow/tfarrow/tfrecord"
)

// Config is what to read, and how.
type Config struct {
	Inputs []string
	Open   func(name string) (io.ReadCloser, error)

	Workers int
	Memory  int64
	Ordered bool

	BlockRecords, BlockBytes int
	// MaxRecords and MaxBytes, unless negative, end the reading early.
	MaxRecords, MaxBytes int64
	// SkipDamage goes on reading after a *tfrecord.Error.
	SkipDamage bool
}

// A Result is made from a block, and waits for the consumer.
type Result interface {
	Size() int64
	Release()
}

// A Processor works on one block at a time.
type Processor[R Result] interface {
	// Process returns the block's last result. It gives earlier ones to yield,
	// which waits for memory and reports whether to go on.
	Process(input int, block *tfrecord.Block, yield func(R) bool) R
	Release()
}

// An Event is a Result, an error, or the end of an input.
type Event[R Result] struct {
	Input       int
	Compression tfrecord.Compression

	Result    R
	HasResult bool
	// Err is io.EOF at the end of the input. With SkipDamage, a *tfrecord.Error comes with the bytes Lost.
	Err  error
	Lost int64

	size int64
}

// A Pipeline's methods are for the one consumer.
type Pipeline[R Result] struct {
	Config
	ctx          context.Context
	newProcessor func() Processor[R]
	unwatch      func() bool

	mu       sync.Mutex
	consumer sync.Cond
	workers  sync.Cond
	stopped  bool

	sources    []*source[R] // started and not yet consumed, in input order
	nextInput  int
	compressed bool // the input that was read last
	idle       []*station[R]
	processing int

	tasks    int   // not yet consumed
	inFlight int64 // bytes
	refund   int64
}

// source is one input. A task is one turn at reading it.
type (
	source[R Result] struct {
		input      int
		file       io.Closer
		reader     *tfrecord.Reader
		held, done bool
		tasks      []*task[R]
	}
	task[R Result] struct {
		events []Event[R]
		done   bool
	}
	// station is the memory that processing needs. Workers share stations, so
	// that their number follows the memory budget, not the number of workers.
	station[R Result] struct {
		block     tfrecord.Block
		processor Processor[R]
	}
)

// Start starts the workers. The caller must call Stop.
func Start[R Result](ctx context.Context, config Config, newProcessor func() Processor[R]) *Pipeline[R] {
	p := &Pipeline[R]{Config: config, ctx: ctx, newProcessor: newProcessor}
	p.consumer.L, p.workers.L = &p.mu, &p.mu
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unwatch = context.AfterFunc(ctx, p.Stop)
	for range min(int64(config.Workers), config.Memory/p.taskCost()+1) {
		go p.work()
	}
	return p
}

// Next returns the next event, or io.EOF after the last, or the context's error.
func (p *Pipeline[R]) Next() (Event[R], error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for {
		if err := p.ctx.Err(); err != nil {
			return Event[R]{}, err
		}
		if event, ok := p.take(); ok {
			p.workers.Broadcast()
			return event, nil
		}
		// Refunds wait until nothing is in flight, so that timing cannot move a block's cut.
		if p.tasks == 0 && p.MaxRecords == 0 && p.refund > 0 {
			p.MaxRecords, p.refund = p.refund, 0
			p.workers.Broadcast()
		}
		if p.stopped || p.tasks == 0 && (p.limitReached() || len(p.sources) == 0 && p.nextInput == len(p.Inputs)) {
			return Event[R]{}, io.EOF
		}
		p.consumer.Wait()
	}
}

// take removes the next event that may be delivered.
func (p *Pipeline[R]) take() (event Event[R], ok bool) {
	for i, s := range p.sources {
		for j, t := range s.tasks {
			// The end of an input always waits for its results.
			if len(t.events) > 0 && (j == 0 || t.events[0].HasResult) {
				event = t.events[0]
				t.events = slices.Delete(t.events, 0, 1)
				p.inFlight -= event.size
				if t.done && len(t.events) == 0 {
					s.tasks = slices.Delete(s.tasks, j, j+1)
					p.tasks--
				}
				if s.done && len(s.tasks) == 0 {
					p.sources = slices.Delete(p.sources, i, i+1)
				}
				return event, true
			}
			if p.Ordered {
				break
			}
		}
		if p.Ordered {
			break
		}
	}
	return event, false
}

// Refund makes n records that were read not count towards MaxRecords.
func (p *Pipeline[R]) Refund(n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.refund += int64(n)
}

// Stop ends the work, closes the inputs and releases every result not yet
// delivered. It does not wait for a worker that is blocked on a pipe: that
// worker holds no results, and ends when its read does.
func (p *Pipeline[R]) Stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopped = true
	p.workers.Broadcast()
	for p.processing > 0 {
		p.consumer.Wait()
	}
	for _, s := range p.sources {
		s.close()
		for _, t := range s.tasks {
			for _, event := range t.events {
				if event.HasResult {
					event.Result.Release()
				}
			}
		}
	}
	for _, station := range p.idle {
		station.release()
	}
	p.sources, p.idle = nil, nil
	p.consumer.Broadcast()
	p.unwatch()
}

func (s *source[R]) close() {
	if s.file != nil {
		_ = s.file.Close() // nothing was written, so nothing can be lost
	}
	s.file = nil
}

func (s *station[R]) release() {
	if s.processor != nil {
		s.processor.Release()
	}
}
