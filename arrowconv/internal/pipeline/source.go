package pipeline

import (
	"errors"
	"io"

	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/tfrecord"
)

const (
	// blockBytes is the usual size of a block.
	blockBytes = 2 << 20
	// readerBytes is about the memory of an open input, without a large window.
	readerBytes = 2 * blockBytes
)

var errStopped = errors.New("the reading was stopped")

// A source is one input.
type source[R Result] struct {
	input     int
	closer    io.Closer
	file      *File     // nil unless the input is one
	container container // nil before the input is opened, and after it is closed
	offset    int64     // of the next record
	done      bool      // nothing is left to read
	// charged is what the reader counts against the budget.
	charged int64

	tasks []*task[R]
	// Tasks read in the order of their start. These count those that have started, and those that have read.
	started, served int
	// isRegular is set while blocks end near the multiples of blockBytes, so that the next ones can be prefetched.
	isRegular bool
}

// blockEnd returns the offset by which the block that starts at offset ends.
// It is a multiple of blockBytes, so that it is known before the earlier blocks
// are read. A block starts just short of such a multiple, and runs to the next.
func blockEnd(offset int64) int64 {
	return ((offset+blockBytes/2)/blockBytes + 1) * blockBytes
}

func (s *source[R]) isBusy() bool { return s.served < s.started }

// nextPrefetch returns where the bytes start that the next task will need, if it can tell.
func (s *source[R]) nextPrefetch() (offset int64, ok bool) {
	if !s.isRegular {
		return 0, false
	}
	offset = blockEnd(s.offset) + int64(s.started-s.served-1)*blockBytes
	return offset, offset < s.file.Size
}

// read fills the task's block and returns a resultEvent that lacks its result, or else the event that says why not.
func (t *task[R]) read() event[R] {
	p := t.pipeline
	s := t.source
	e := event[R]{input: s.input}
	if s.container == nil {
		if err := p.openSource(s); err != nil {
			e.kind = failureEvent
			e.err = err
			return e
		}
	}
	if t.block == nil {
		t.borrowBlock()
	}
	maxRecords := capAt(p.config.BlockRecords, p.recordsLeft)
	maxBytes := capAt(int(blockEnd(s.offset)-s.offset), p.bytesLeft)
	var size int
	p.pool.Unlocked(func() {
		var err error
		size, err = t.container.readBlock(t.block, maxRecords, maxBytes, t.reserveForReader)
		if err != nil {
			p.explainNoBlock(&e, t.container, err)
		}
	})
	e.compression = t.container.compression()
	t.noteRead(&e, size)
	return e
}

// noteRead counts what the task's turn has read, which was size bytes, and closes the source if that was its last.
func (t *task[R]) noteRead(e *event[R], size int) {
	p, s, block := t.pipeline, t.source, t.block
	p.recordsLeft = spend(p.recordsLeft, block.Len())
	p.bytesLeft = spend(p.bytesLeft, size)
	s.offset += int64(size)
	if e.kind == damageEvent {
		s.offset += e.damage.Length
	}
	p.lastWasCompressed = t.container.inflatesInTurn()
	p.lastWasShort = s.offset <= blockBytes && s.file != nil && s.file.Size <= blockBytes

	const fewestRecords = 4 // a larger record would not fit before a prefetched range
	endedBySize := block.Len() >= fewestRecords && block.Len() < p.config.BlockRecords
	hasMore := s.file != nil && s.offset < s.file.Size
	_, canPrefetch := t.container.(prefetcher)
	s.isRegular = canPrefetch && endedBySize && hasMore && !p.lastWasCompressed && !p.hasLimit()

	goesOn := e.kind == resultEvent || e.kind == damageEvent && p.config.SkipsBad
	if !goesOn {
		p.closeSource(s)
	}
}

func (p *Pipeline[R]) openSource(s *source[R]) error {
	name := p.config.Inputs[s.input].Name
	var opened io.ReadCloser
	var err error
	p.pool.Unlocked(func() {
		// Opening a pipe waits for its writer.
		p.pool.StepAside(func() { opened, err = p.config.Open(name) })
	})
	if err != nil {
		p.closeSource(s)
		return err
	}
	s.closer = opened
	if p.stopped {
		p.closeSource(s)
		return errStopped
	}
	var stream io.Reader = slowStream{stream: opened, pool: p.pool}
	if file, isFile := opened.(*File); isFile {
		s.file = file
		stream = file
	}
	var found container
	p.pool.Unlocked(func() { found, err = openContainer(name, stream, p.pool) })
	if p.stopped {
		err = errStopped
	}
	if err != nil {
		p.closeSource(s)
		return err
	}
	s.container = found
	return nil
}

func (p *Pipeline[R]) closeSource(s *source[R]) {
	if s.closer != nil {
		_ = s.closer.Close() // nothing was written, so nothing can be lost
	}
	p.pool.Charge(-s.charged)
	s.charged = 0
	s.closer = nil
	s.container = nil
	s.done = true
}

// explainNoBlock makes e the event for a container's error. It moves past damage that may be skipped.
func (p *Pipeline[R]) explainNoBlock(e *event[R], c container, err error) {
	broken, isDamage := err.(*tfrecord.Error) //nolint:errorlint // an I/O error is never damage, whatever it wraps
	switch {
	case err == io.EOF: // an I/O error that wraps it is no end
		e.kind = endEvent
		return
	case !isDamage:
		e.kind = failureEvent
		e.err = err
		return
	}
	e.kind = damageEvent
	e.damage = record.NewFault(broken.Err).InInput(&p.config.Inputs[e.input], broken.Record, broken.Offset)
	if !p.config.SkipsBad {
		return
	}
	e.damage.Length, e.damage.Records, e.err = c.skip()
	if e.err != nil {
		e.kind = failureEvent
	}
}

// capAt returns n, or what is left of a limit if that is less. A negative limit is none.
func capAt(n int, left int64) int {
	if left < 0 {
		return n
	}
	return int(min(int64(n), left))
}

// spend returns what is left of a limit after n more.
func spend(left int64, n int) int64 {
	if left < 0 {
		return left
	}
	return max(0, left-int64(n))
}
