package pipeline

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/tfrecord"
)

type eventKind uint8

const (
	resultEvent  eventKind = iota
	endEvent               // of an input
	damageEvent            // in the framing or the compression
	failureEvent           // an input cannot be opened or read
)

// An event is what a worker tells the consumer.
type event[R Result] struct {
	kind        eventKind
	input       int
	compression tfrecord.Compression

	result R
	damage *record.Fault
	err    error

	size int64 // what it counts against the budget
}

// An Output is a result, some damage between two blocks, or the end of an input.
type Output[R Result] struct {
	// Input is an index into the config's Inputs.
	Input       int
	Compression tfrecord.Compression

	Result    R
	Damage    *record.Fault
	EndsInput bool
}

// Next returns the next output, or nil after the last.
func (p *Pipeline[R]) Next() (*Output[R], error) {
	e, err := p.waitForEvent()
	switch {
	case e == nil:
		return nil, err
	case e.kind == failureEvent:
		return nil, p.NameInput(e.input, e.err)
	}
	return &Output[R]{Input: e.input, Compression: e.compression, Result: e.result, Damage: e.damage, EndsInput: e.kind == endEvent}, nil
}

// NameInput puts an input's name before an error, unless the error has it.
func (p *Pipeline[R]) NameInput(input int, err error) error {
	name := p.config.Inputs[input].Name
	named, isPathError := errors.AsType[*fs.PathError](err)
	if name == "" || isPathError && named.Path == name {
		return err
	}
	return fmt.Errorf("%s: %w", name, err)
}

// NoteSkipped says that some records of the last result were bad. They are no rows, and do not count towards MaxRecords.
func (p *Pipeline[R]) NoteSkipped(records int64) {
	p.pool.Lock()
	defer p.pool.Unlock()
	p.skipped += records
}

// waitForEvent returns the next event. After the last it returns nil, with the context's error if that is why.
func (p *Pipeline[R]) waitForEvent() (*event[R], error) {
	p.pool.Lock()
	defer p.pool.Unlock()
	if p.deliverable() == nil {
		p.waitForTasks()
	}
	t := p.deliverable()
	if err := p.ctx.Err(); err != nil || t == nil {
		return nil, err
	}
	e := t.events[0]
	t.events = slices.Delete(t.events, 0, 1)
	p.pool.Charge(-e.size)
	p.dropIfSpent(t)
	return &e, nil
}

// waitForTasks waits until there is an event to deliver, or none will come.
func (p *Pipeline[R]) waitForTasks() {
	p.makeUpForSkips()
	p.consumerWaits = true
	p.pool.Wait(func() bool { return p.deliverable() != nil || p.isFinished() })
	p.consumerWaits = false
}

// makeUpForSkips reads on past MaxRecords, by the records that gave no row. It
// does so only with nothing in flight, so that timing cannot move a block's cut.
func (p *Pipeline[R]) makeUpForSkips() {
	if p.tasks == 0 && p.recordsLeft == 0 {
		p.recordsLeft = p.skipped
		p.skipped = 0
	}
}

func (p *Pipeline[R]) isFinished() bool {
	allConsumed := len(p.sources) == 0 && p.nextInput == len(p.config.Inputs)
	return p.stopped || p.tasks == 0 && (allConsumed || p.limitReached())
}

// deliverable returns the task whose first event may be delivered next, if there is one.
func (p *Pipeline[R]) deliverable() *task[R] {
	for _, s := range p.sources {
		for i, t := range s.tasks {
			// Only a result may overtake: the end of an input waits for all before it.
			if len(t.events) > 0 && (i == 0 || t.events[0].kind == resultEvent) {
				return t
			}
			if p.config.Ordered {
				return nil
			}
		}
		if p.config.Ordered {
			return nil
		}
	}
	return nil
}

// dropIfSpent forgets a task that is done and has no events left, and its source if that is too.
func (p *Pipeline[R]) dropIfSpent(t *task[R]) {
	if !t.done || len(t.events) > 0 {
		return
	}
	s := t.source
	s.tasks = slices.DeleteFunc(s.tasks, func(other *task[R]) bool { return other == t })
	p.tasks--
	if s.done && len(s.tasks) == 0 {
		p.sources = slices.DeleteFunc(p.sources, func(other *source[R]) bool { return other == s })
	}
}
