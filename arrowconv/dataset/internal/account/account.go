// Package account keeps a job's books. An [Account] has what the job tells its owner
// as it goes: warnings, hints, skips and progress. A [Ledger] has what became of each record.
package account

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tfarrow/tfarrow/arrowconv/internal/diagnose"
	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
)

// Callbacks are how a job's owner hears of it. Each may be nil.
type Callbacks struct {
	OnProgress func(Progress)
	OnSkip     func(*record.Fault)
	OnWarning  func(warning diagnose.Warning, isHint bool)
}

// An Account may be used from any goroutine. It calls its callbacks one at a time.
type Account struct {
	// Log gathers the warnings about the spec and the data, which are known only at the end.
	Log *diagnose.Log
	// IsStrict has [Account.CheckStrict] fail after any warning.
	IsStrict bool

	callbacks Callbacks
	started   time.Time

	mu       sync.Mutex
	warnings []string    // so far
	isClosed atomic.Bool // not under mu, which a callback that is blocked may hold
}

// New returns the Account of a job that starts now.
func New(callbacks Callbacks) *Account {
	return &Account{Log: new(diagnose.Log), callbacks: callbacks, started: time.Now()}
}

// Elapsed returns the time since the job started.
func (a *Account) Elapsed() time.Duration { return time.Since(a.started) }

// Call calls another function of the owner's, in turn with the callbacks.
func (a *Account) Call(callback func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.isClosed.Load() {
		callback()
	}
}

// Close ends the callbacks. A cancelled job may leave goroutines behind that are blocked, and they must stay silent.
func (a *Account) Close() { a.isClosed.Store(true) }

// Warn tells of something that is no error, but may not be what the user meant.
func (a *Account) Warn(message string) {
	a.send(diagnose.Warning{Kind: diagnose.Other, Message: message}, false)
}

// Hint tells of something that the user may want to know, where nothing is amiss.
func (a *Account) Hint(message string) {
	a.send(diagnose.Warning{Kind: diagnose.Other, Message: message}, true)
}

// WarnOfSpec gives the warnings that the log has gathered while the spec was settled.
func (a *Account) WarnOfSpec() {
	for _, warning := range a.Log.TakeNotes() {
		a.send(warning, false)
	}
}

// WarnOfData gives the rest of the log's warnings, once all records are counted.
func (a *Account) WarnOfData() {
	for _, warning := range a.Log.Warnings() {
		a.send(warning, false)
	}
}

func (a *Account) send(warning diagnose.Warning, isHint bool) {
	a.Call(func() {
		if !isHint {
			a.warnings = append(a.warnings, warning.Message)
		}
		if a.callbacks.OnWarning != nil {
			a.callbacks.OnWarning(warning, isHint)
		}
	})
}

// Warnings returns the messages of the warnings so far.
func (a *Account) Warnings() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return append([]string{}, a.warnings...)
}

// CheckStrict returns the error that ends a strict job, once there has been a warning.
func (a *Account) CheckStrict() error {
	if !a.IsStrict {
		return nil
	}
	if warnings := a.Warnings(); len(warnings) > 0 {
		return fmt.Errorf("--strict allows no warning, and the job has %d; the first is: %s", len(warnings), warnings[0])
	}
	return nil
}

// Skipped tells of a bad record that was left out.
func (a *Account) Skipped(bad *record.Fault) {
	if a.callbacks.OnSkip != nil {
		a.Call(func() { a.callbacks.OnSkip(bad) })
	}
}
