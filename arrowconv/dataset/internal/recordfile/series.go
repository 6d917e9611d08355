// Package recordfile writes batches to TFRecord files: encoded and compressed on all cores, and in order.
package recordfile

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/outputs"
	"github.com/tfarrow/tfarrow/arrowconv/internal/encode"
	"github.com/tfarrow/tfarrow/arrowconv/internal/work"
	"github.com/tfarrow/tfarrow/schema"
	"github.com/tfarrow/tfarrow/tfrecord"
)

const (
	// AllRows is the share of a file that takes whatever comes.
	AllRows = math.MaxInt64

	pieceBytes = 1 << 20 // as records
	// piecesPerWorker keeps each busy while the writer waits for the earliest.
	piecesPerWorker = 3
)

// ErrFailed is what Write returns once an earlier piece has failed. Close returns the cause.
var ErrFailed = errors.New("the writing has failed")

// A Plan is a spec's, with the encoders that are not in use.
type Plan struct {
	*encode.Plan
	spare sync.Pool
}

// NewPlan is as in package encode.
func NewPlan(spec *schema.Spec) (*Plan, error) {
	plan, err := encode.NewPlan(spec)
	if err != nil {
		return nil, err
	}
	return &Plan{Plan: plan, spare: sync.Pool{New: func() any { return plan.NewEncoder() }}}, nil
}

// EqualShares divides rows among files. The first ones get what is left over.
func EqualShares(rows int64, files int) []int64 {
	shares := make([]int64, files)
	for i := range shares {
		shares[i] = rows / int64(files)
		if int64(i) < rows%int64(files) {
			shares[i]++
		}
	}
	return shares
}

// Options are for a [Series].
type Options struct {
	Pool        *work.Pool
	Compression Compression
	// Shares are the rows of each file.
	Shares []int64
	// Create starts the next file. The series syncs it, and leaves its commit to the caller.
	Create func() (*outputs.File, error)
	// Rounded is added to, by column, until Close returns.
	Rounded map[string]int64
}

// A Series fills one file after another. Workers encode pieces of the batches, and one goroutine writes them.
type Series struct {
	options Options
	// file is the number of the one that gets the next rows, and room how many it still takes.
	file int
	room int64
	// pieceRows is how many rows would have made the last piece just the right size.
	pieceRows int64

	pieces  chan *piece
	written chan struct{}
	// These are under the pool's lock.
	inFlight  int
	hasFailed bool

	// These are the writing goroutine's.
	current *stream
	started int // files
	err     error
}

// A piece is some rows, and then their part of a file.
type piece struct {
	input string
	plan  *Plan
	rows  encode.Rows
	file  int
	cost  int64

	done             chan struct{}
	frames, deflated *bytes.Buffer
	rounded          map[string]int64
	err              error
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func emptyBuffer() *bytes.Buffer {
	buffer := buffers.Get().(*bytes.Buffer)
	buffer.Reset()
	return buffer
}

// NewSeries returns a series, which the caller must close.
func NewSeries(options Options) *Series {
	s := &Series{
		options:   options,
		room:      options.Shares[0],
		pieceRows: AllRows,
		pieces:    make(chan *piece, piecesPerWorker*options.Pool.Workers()),
		written:   make(chan struct{}),
	}
	go s.writePieces()
	return s
}

// Write takes some rows of the named input. It waits while the budget is full.
func (s *Series) Write(input string, plan *Plan, rows encode.Rows) error {
	for rows.Start < rows.End {
		for s.room == 0 {
			s.file++
			if s.file == len(s.options.Shares) {
				return errors.New("it has more rows than were counted")
			}
			s.room = s.options.Shares[s.file]
		}
		p := &piece{input: input, plan: plan, file: s.file, done: make(chan struct{})}
		p.rows, p.cost = s.cut(rows)
		s.room -= int64(p.rows.End - rows.Start)
		rows.Start = p.rows.End
		if !s.start(p) {
			return ErrFailed
		}
	}
	return nil
}

// cut returns the first rows that make a piece of the current file, and what that counts against the budget.
func (s *Series) cut(rows encode.Rows) (_ encode.Rows, cost int64) {
	count := min(int64(rows.End-rows.Start), s.room)
	for {
		// A rest that is a little too large is not split, which would leave a tiny piece.
		if count/3*2 > s.pieceRows {
			count = s.pieceRows
		}
		rows.End = rows.Start + int(count)
		weight := max(rows.Weight(), 1)
		s.pieceRows = max(count*pieceBytes/weight, 1)
		if weight <= 2*pieceBytes || count == 1 {
			return rows, 3 * weight // the rows, their runs and their frames
		}
		count = s.pieceRows
	}
}

func (s *Series) start(p *piece) bool {
	pool := s.options.Pool
	pool.Lock()
	pool.Wait(func() bool {
		return s.hasFailed || s.inFlight == 0 || s.inFlight < cap(s.pieces) && pool.HasRoom(p.cost)
	})
	defer pool.Unlock()
	if s.hasFailed {
		return false
	}
	s.inFlight++
	pool.Charge(p.cost)
	p.rows.Batch.Retain()
	pool.Go(func() { p.encode(s.options.Compression) })
	s.pieces <- p // which has room
	return true
}

func (p *piece) encode(compression Compression) {
	defer close(p.done)
	defer p.rows.Batch.Release()
	defer func() {
		if damage := recover(); damage != nil { // an array whose parts do not fit each other
			p.err = fmt.Errorf("%s: it is damaged: %v", p.input, damage)
		}
	}()
	encoder := p.plan.spare.Get().(*encode.Encoder)
	p.frames = emptyBuffer()
	if err := encoder.Encode(p.rows, tfrecord.NewWriter(p.frames).Write); err != nil {
		p.err = fmt.Errorf("%s: %w", p.input, err)
		return
	}
	p.rounded = make(map[string]int64)
	encoder.TakeRounded(p.rounded)
	p.plan.spare.Put(encoder)
	if compression != None {
		p.deflated = emptyBuffer()
		deflate(p.deflated, p.frames.Bytes())
	}
}

func (s *Series) writePieces() {
	defer close(s.written)
	pool := s.options.Pool
	for p := range s.pieces {
		<-p.done
		if s.err == nil {
			s.err = s.writePiece(p)
		}
		pool.Lock()
		pool.Charge(-p.cost)
		s.inFlight--
		s.hasFailed = s.err != nil
		pool.Unlock()
	}
}

func (s *Series) writePiece(p *piece) error {
	if p.err != nil {
		return p.err
	}
	for name, count := range p.rounded {
		s.options.Rounded[name] += count
	}
	if err := s.advanceTo(p.file); err != nil {
		return err
	}
	defer buffers.Put(p.frames)
	if p.deflated == nil {
		return s.current.write(p.frames.Bytes(), p.frames.Bytes())
	}
	defer buffers.Put(p.deflated)
	return s.current.write(p.frames.Bytes(), p.deflated.Bytes())
}

// advanceTo ends the files before one, and starts that unless it is past the last.
func (s *Series) advanceTo(file int) error {
	for ; s.started <= file; s.started++ {
		if s.current != nil {
			if err := s.current.end(); err != nil {
				return err
			}
		}
		if s.started == len(s.options.Shares) {
			return nil
		}
		created, err := s.options.Create()
		if err != nil {
			return err
		}
		s.current, err = startStream(created, s.options.Compression)
		if err != nil {
			return err
		}
	}
	return nil
}

// Close waits for the writing. Only if all rows were given does it end the files.
func (s *Series) Close(isWhole bool) error {
	close(s.pieces)
	<-s.written
	if s.err != nil || !isWhole {
		return s.err
	}
	shares := s.options.Shares
	if shares[0] != AllRows && (s.room > 0 || s.file+1 < len(shares) && shares[s.file+1] > 0) {
		return errors.New("the inputs have fewer rows than were counted")
	}
	return s.advanceTo(len(shares))
}
