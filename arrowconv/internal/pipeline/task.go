package pipeline

import "github.com/tfarrow/tfarrow/arrowconv/internal/record"

const (
	// growth is a guess at the memory of a block and its results, per byte of the block.
	growth = 3
	// taskCost is what a task counts against the budget until it knows better.
	taskCost = growth * blockBytes
	// eventSize makes many tiny inputs count against the budget too.
	eventSize = 16 << 10
)

// A task is one turn at reading a source, and the events that came of it. It is the [Host] of its block.
type task[R Result] struct {
	pipeline *Pipeline[R]
	source   *source[R]
	turn     int
	// The task has its own reference to the container, since the source drops it when it closes.
	container container
	block     record.Block
	// prefetch, unless nil, gets the block's bytes before the task's turn.
	prefetch func()

	// What it counts against the budget: for its block, and for its next result.
	cost, reserved int64

	template event[R] // that each result is posted as
	events   []event[R]
	done     bool
}

// newTask charges the task before it has read anything.
func (p *Pipeline[R]) newTask(s *source[R]) *task[R] {
	t := &task[R]{pipeline: p, source: s, turn: s.started, cost: taskCost}
	if offset, ok := s.nextPrefetch(); ok {
		t.borrowBlock()
		t.prefetch = func() { t.container.(prefetcher).prefetch(t.block, s.file, offset, blockBytes) }
	}
	s.started++
	s.tasks = append(s.tasks, t)
	p.tasks++
	p.pool.Charge(t.cost)
	return t
}

func (t *task[R]) borrowBlock() {
	t.container = t.source.container
	t.block = t.container.borrowBlock()
}

// run reads one block and processes it. It holds the lock, except for slow work.
func (t *task[R]) run() {
	p := t.pipeline
	p.pool.Lock()
	defer p.pool.Unlock()
	if t.prefetch != nil {
		p.pool.Unlocked(t.prefetch)
		t.prefetch = nil
	}
	p.pool.Pause(func() bool { return p.stopped || t.source.served == t.turn })
	// An earlier task may have met the end.
	if !p.stopped && !t.source.done {
		t.use()
	} else {
		t.source.served++
	}
	if t.block != nil {
		t.container.giveBack(t.block)
	}
	// The task lives on until its events are consumed, and must not keep this memory alive.
	t.block = nil
	t.container = nil
	p.pool.Charge(-t.cost - t.reserved)
	t.done = true
	p.dropIfSpent(t)
}

func (t *task[R]) use() {
	e := t.read()
	t.source.served++
	switch {
	case t.pipeline.stopped:
	case e.kind == resultEvent:
		t.template = e
		t.process()
	default:
		t.post(e)
	}
}

func (t *task[R]) process() {
	p := t.pipeline
	var processor Processor[R]
	if last := len(p.idle) - 1; last >= 0 {
		processor = p.idle[last]
		p.idle = p.idle[:last]
	}
	var result R
	p.processing++
	p.pool.Unlocked(func() {
		if processor == nil {
			processor = p.newProcessor()
		}
		t.container.unpack(t.block)
		result = processor.Process(&p.config.Inputs[t.source.input], t.block, t)
	})
	p.processing--
	t.postResult(result)
	// With many pipelines, each keeping all that it once had would add up.
	if len(p.idle) <= p.pool.FairShare() {
		p.idle = append(p.idle, processor)
	} else {
		processor.Release()
	}
}

func (t *task[R]) postResult(result R) {
	e := t.template
	e.result = result
	e.size = result.Size()
	t.post(e)
}

func (t *task[R]) post(e event[R]) {
	e.size += eventSize
	t.events = append(t.events, e)
	t.pipeline.pool.Charge(e.size)
}

func (t *task[R]) dropEvents() {
	for _, e := range t.events {
		t.pipeline.pool.Charge(-e.size)
		if e.kind == resultEvent {
			e.result.Release()
		}
	}
	t.events = nil
}

// Yield is part of [Host].
func (t *task[R]) Yield(result R) bool {
	pool := t.pipeline.pool
	pool.Lock()
	defer pool.Unlock()
	t.postResult(result)
	pool.Charge(-t.reserved) // the result's own size has taken over
	t.reserved = 0
	return t.charge(0)
}

// Reserve is part of [Host].
func (t *task[R]) Reserve(bytes int64) bool {
	pool := t.pipeline.pool
	pool.Lock()
	defer pool.Unlock()
	t.reserved += bytes
	return t.charge(bytes)
}

// reserveForReader waits for the memory of a large record, or of a decompressor's large window.
func (t *task[R]) reserveForReader(record, decompressor int64) {
	pool := t.pipeline.pool
	pool.Lock()
	defer pool.Unlock()
	if more := growth*record - t.cost; more > 0 {
		t.charge(more)
		t.cost += more
	}
	if more := readerBytes + decompressor - t.source.charged; more > 0 {
		if t.charge(more) {
			t.source.charged += more
		} else {
			t.cost += more // the source is closed, and would never give it back
		}
	}
}

// charge waits until the budget has that many bytes to spare, or until the
// consumer needs this task to go on. It reports whether the reading goes on.
func (t *task[R]) charge(bytes int64) bool {
	p := t.pipeline
	p.pool.Pause(func() bool { return p.stopped || p.pool.HasRoom(bytes+p.reserveFor(t.source)) || p.consumerNeeds(t) })
	p.pool.Charge(bytes)
	return !p.stopped
}
