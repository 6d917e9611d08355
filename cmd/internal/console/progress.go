package console

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/term"
)

// A Pass counts one pass over the inputs, and shows it on a terminal.
type Pass struct {
	Bytes, Rows atomic.Int64
	// Total is the bytes to read, or negative if a pipe makes that unknown.
	Total atomic.Int64

	name    string
	stop    chan struct{}
	showing sync.WaitGroup
}

// StartPass starts a pass, which the caller must end.
func (c *Console) StartPass(name string, total int64) *Pass {
	p := &Pass{name: name, stop: make(chan struct{})}
	p.Total.Store(total)
	if !c.Quiet && IsTerminal(os.Stderr) {
		p.showing.Go(func() { c.follow(p) })
	}
	return p
}

// End takes the pass off the screen.
func (p *Pass) End() {
	close(p.stop)
	p.showing.Wait()
}

func (c *Console) follow(p *Pass) {
	start, ticker := time.Now(), time.NewTicker(200*time.Millisecond)
	defer ticker.Stop()
	for ended := false; !ended; {
		c.redraw(p.line(time.Since(start)))
		select {
		case <-ticker.C:
		case <-p.stop:
			ended = true
		}
	}
	c.redraw("")
}

func (c *Console) redraw(line string) {
	if width, _, err := term.GetSize(int(os.Stderr.Fd())); err == nil && width > 1 {
		line = line[:min(len(line), width-1)]
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.showProgress(line)
}

func (p *Pass) line(elapsed time.Duration) string {
	done, total := p.Bytes.Load(), p.Total.Load()
	line := p.name + " " + Bytes(done)
	if total > 0 {
		line += fmt.Sprintf(" of %s (%d%%)", Bytes(total), min(100, 100*done/total))
	}
	if rows := p.Rows.Load(); rows > 0 {
		line += ", " + Count(rows, "row")
	}
	if done == 0 || elapsed < 100*time.Millisecond {
		return line
	}
	rate := float64(done) / elapsed.Seconds()
	line += fmt.Sprintf(", %s/s", Bytes(int64(rate)))
	if total > done {
		line += fmt.Sprintf(", %s left", time.Duration(float64(total-done)/rate+1)*time.Second)
	}
	return line
}
