package pipeline

import (
	"errors"
	"io"

	"github.com/tfarrow/tfarrow/tfrecord"
)

const (
	maxOpenInputs = 32
	// eventSize makes many tiny inputs count against the budget too.
	eventSize = 16 << 10
)

// taskCost is a guess at a block and what it becomes, until they are known.
func (p *Pipeline[R]) taskCost() int64 { return 3 * int64(p.BlockBytes) }

func (p *Pipeline[R]) limitReached() bool { return p.MaxRecords == 0 || p.MaxBytes == 0 }

func (p *Pipeline[R]) work() {
	p.mu.Lock()
	defer p.mu.Unlock()
	var last *source[R]
	for !p.stopped {
		if last = p.pick(last); last != nil {
			p.run(last)
		} else {
			p.workers.Wait()
		}
	}
}

// pick returns the input to read next, or nil to wait.
//
// It passes an input only while another worker holds it, so the input that the
// consumer waits for always has a worker that can return to it.
func (p *Pipeline[R]) pick(last *source[R]) *source[R] {
	if p.limitReached() {
		return nil
	}
	mayPass := p.MaxRecords < 0 && p.MaxBytes < 0 && (p.compressed || !p.Ordered)
	// Workers that keep to their inputs end together, and not with one input left to inflate alone.
	if mayPass && last != nil && !last.done && !last.held && p.hasRoom(last != p.sources[0]) {
		return last
	}
	held := 0
	for i, s := range p.sources {
		switch {
		case s.done:
		case !s.held && (i == 0 && len(s.tasks) == 0 || p.hasRoom(i > 0)):
			return s
		case !s.held || !mayPass:
			return nil
		default:
			held++
		}
	}
	if p.nextInput == len(p.Inputs) || held >= maxOpenInputs || len(p.sources) > 0 && !p.hasRoom(true) {
		return nil
	}
	s := &source[R]{input: p.nextInput}
	p.sources = append(p.sources, s)
	p.nextInput++
	return s
}

func (p *Pipeline[R]) hasRoom(ahead bool) bool {
	budget := p.Memory
	if ahead && p.Ordered {
		budget -= budget / 4 // left for the input that the consumer waits for
	}
	// Only inflating gains from running far ahead; otherwise a short queue stays in cache.
	deep := p.compressed && p.Ordered
	return p.inFlight+p.taskCost() <= budget && (deep || p.tasks < 2*p.Workers+2)
}

// run does one task. It is called, and returns, with the lock held.
func (p *Pipeline[R]) run(s *source[R]) {
	t, station, cost := new(task[R]), new(station[R]), p.taskCost()
	if last := len(p.idle) - 1; last >= 0 {
		station, p.idle = p.idle[last], p.idle[:last]
	}
	s.held, s.tasks = true, append(s.tasks, t)
	p.tasks++
	p.inFlight += cost

	event := p.read(s, &station.block)
	if p.stopped {
		station.release()
		return
	}
	s.held = false
	if event.Err == nil {
		extra := max(0, 3*int64(len(station.block.Bytes()))-cost)
		p.inFlight, cost = p.inFlight+extra, cost+extra
		p.workers.Broadcast()
		event.Result, event.HasResult = p.process(s, t, station, event), true
	}
	if len(station.block.Bytes()) > 4*p.BlockBytes {
		station.block = tfrecord.Block{}
	}
	p.idle = append(p.idle, station)
	p.inFlight -= cost
	t.done = true
	p.post(t, event)
	p.workers.Broadcast()
}

// read fills block, with the lock released, or returns an event with the reason why not.
func (p *Pipeline[R]) read(s *source[R], block *tfrecord.Block) Event[R] {
	event := Event[R]{Input: s.input}
	if s.reader == nil {
		p.mu.Unlock()
		file, err := p.Open(p.Inputs[s.input])
		p.mu.Lock()
		if err != nil {
			event.Err, s.done = err, true
			return event
		}
		if s.file, s.reader = file, tfrecord.NewReader(file); p.stopped {
			s.close()
			return event
		}
	}
	records, size := within(p.BlockRecords, p.MaxRecords), within(p.BlockBytes, p.MaxBytes)
	p.mu.Unlock()
	event.Err = s.reader.ReadBlock(block, records, size)
	done := event.Err != nil
	if damage := new(tfrecord.Error); p.SkipDamage && errors.As(event.Err, &damage) {
		event.Lost, _ = s.reader.Skip() // damage can always be skipped
		done = false
	}
	p.mu.Lock()

	event.Compression = s.reader.Compression()
	p.compressed = event.Compression != tfrecord.None
	p.MaxRecords, p.MaxBytes = spend(p.MaxRecords, block.Len()), spend(p.MaxBytes, len(block.Bytes()))
	if done {
		s.close()
		s.reader, s.done = nil, true
	}
	return event
}

func within(n int, limit int64) int {
	if limit < 0 {
		return n
	}
	return int(min(int64(n), limit))
}

func spend(limit int64, n int) int64 {
	if limit < 0 {
		return limit
	}
	return max(0, limit-int64(n))
}

func (p *Pipeline[R]) process(s *source[R], t *task[R], station *station[R], event Event[R]) R {
	p.processing++
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		p.processing--
	}()
	if station.processor == nil {
		station.processor = p.newProcessor()
	}
	return station.processor.Process(s.input, &station.block, func(result R) bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		event.Result, event.HasResult = result, true
		p.post(t, event)
		for !p.stopped && p.inFlight > p.Memory && !p.consumerWaitsFor(t) {
			p.workers.Wait()
		}
		return !p.stopped
	})
}

func (p *Pipeline[R]) consumerWaitsFor(t *task[R]) bool {
	return len(t.events) == 0 && len(p.sources[0].tasks) > 0 && p.sources[0].tasks[0] == t
}

func (p *Pipeline[R]) post(t *task[R], event Event[R]) {
	if event.size = eventSize; event.HasResult {
		event.size += event.Result.Size()
	}
	t.events = append(t.events, event)
	p.inFlight += event.size
	p.consumer.Broadcast()
}

// IsEnd reports whether the event is the end of its input.
func (e Event[R]) IsEnd() bool { return errors.Is(e.Err, io.EOF) }
