package account

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
)

// ProgressInterval is the time between two reports of progress.
const ProgressInterval = 200 * time.Millisecond

// Progress is how far a [Pass] has come. A dataset.Progress describes the fields.
type Progress struct {
	Inferring               bool
	Bytes, TotalBytes, Rows int64
	Elapsed                 time.Duration
	Ended                   bool
}

// A Pass is one reading of the inputs. Any goroutine may update its counts, and it reports them as progress.
type Pass struct {
	Bytes, Rows atomic.Int64
	// TotalBytes is -1 if a pipe makes it unknown.
	TotalBytes atomic.Int64
	Inferring  atomic.Bool

	started   time.Time
	stop      chan struct{}
	reporting sync.WaitGroup
}

// StartPass starts a pass over some inputs, which the caller must end.
func (a *Account) StartPass(some []inputs.Input, inferring bool) *Pass {
	p := &Pass{started: time.Now(), stop: make(chan struct{})}
	p.Inferring.Store(inferring)
	p.TotalBytes.Store(inputs.TotalSize(some))
	if a.callbacks.OnProgress != nil {
		p.reporting.Go(func() { p.report(a) })
	}
	return p
}

// LeaveOut takes an input from the total, once it is known that it need not be read.
func (p *Pass) LeaveOut(in inputs.Input) {
	if p.TotalBytes.Load() >= 0 {
		p.TotalBytes.Add(-in.Info.Size)
	}
}

// End returns after the last report.
func (p *Pass) End() {
	close(p.stop)
	p.reporting.Wait()
}

func (p *Pass) report(a *Account) {
	send := func(ended bool) { a.Call(func() { a.callbacks.OnProgress(p.progress(ended)) }) }
	ticker := time.NewTicker(ProgressInterval)
	defer ticker.Stop()
	for {
		send(false)
		select {
		case <-ticker.C:
		case <-p.stop:
			send(true)
			return
		}
	}
}

func (p *Pass) progress(ended bool) Progress {
	return Progress{
		Inferring:  p.Inferring.Load(),
		Bytes:      p.Bytes.Load(),
		TotalBytes: p.TotalBytes.Load(),
		Rows:       p.Rows.Load(),
		Elapsed:    time.Since(p.started),
		Ended:      ended,
	}
}
