package dataset

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wording"
)

const progressInterval = 200 * time.Millisecond

// Progress is how far one pass over the inputs has come.
type Progress struct {
	// Inferring is true in a pass that settles the spec, and false in one that converts.
	// It turns true in a pass that began with a guess at the spec, once that proves wrong.
	Inferring bool
	// Bytes of TotalBytes have been read, as they are stored. TotalBytes is -1 if a pipe makes it unknown.
	Bytes, TotalBytes int64
	// Rows have been converted.
	Rows    int64
	Elapsed time.Duration
	// Ended marks the last call for a pass, whether or not it succeeded.
	Ended bool

	isCheck bool
}

// String returns a line for a terminal, with the rate and the time left.
func (p Progress) String() string {
	line := "converting "
	switch {
	case p.Inferring:
		line = "inferring "
	case p.isCheck:
		line = "checking "
	}
	line += wording.Bytes(p.Bytes)
	if p.TotalBytes > 0 {
		line += fmt.Sprintf(" of %s (%d%%)", wording.Bytes(p.TotalBytes), min(100, 100*p.Bytes/p.TotalBytes))
	}
	if p.Rows > 0 {
		line += ", " + wording.Total(p.Rows, "row")
	}
	if p.Bytes == 0 || p.Elapsed < progressInterval/2 {
		return line
	}
	rate := float64(p.Bytes) / p.Elapsed.Seconds()
	line += fmt.Sprintf(", %s/s", wording.Bytes(int64(rate)))
	if left := p.TotalBytes - p.Bytes; left > 0 {
		line += fmt.Sprintf(", %s left", time.Duration(float64(left)/rate+1)*time.Second)
	}
	return line
}

// A pass counts one pass over the inputs, from any goroutine, and reports its progress.
type pass struct {
	bytes, totalBytes, rows atomic.Int64

	inferring atomic.Bool
	isCheck   bool
	started   time.Time
	stop      chan struct{}
	reporting sync.WaitGroup
}

// startPass starts a pass, which the caller must end.
func (r *run) startPass(inferring bool) *pass {
	p := &pass{isCheck: r.isCheck, started: time.Now(), stop: make(chan struct{})}
	p.inferring.Store(inferring)
	p.totalBytes.Store(inputs.TotalSize(r.inputs))
	if r.job.OnProgress != nil {
		p.reporting.Go(func() { p.report(r.notify) })
	}
	return p
}

// leaveOut takes an input that will not be read from the total.
func (p *pass) leaveOut(in inputs.Input) {
	if p.totalBytes.Load() >= 0 {
		p.totalBytes.Add(-in.Info.Size)
	}
}

func (p *pass) end() {
	close(p.stop)
	p.reporting.Wait()
}

func (p *pass) report(n *notifier) {
	send := func(ended bool) { n.call(func() { n.job.OnProgress(p.progress(ended)) }) }
	ticker := time.NewTicker(progressInterval)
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

func (p *pass) progress(ended bool) Progress {
	return Progress{
		Inferring:  p.inferring.Load(),
		Bytes:      p.bytes.Load(),
		TotalBytes: p.totalBytes.Load(),
		Rows:       p.rows.Load(),
		Elapsed:    time.Since(p.started),
		Ended:      ended,
		isCheck:    p.isCheck,
	}
}
