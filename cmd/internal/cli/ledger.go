package cli

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/tfarrow/tfarrow/arrowconv"
	"github.com/tfarrow/tfarrow/cmd/internal/console"
	"github.com/tfarrow/tfarrow/cmd/internal/output"
	"github.com/tfarrow/tfarrow/tfrecord"
)

// A ledger accounts for every record of a job: it is a row, or a reported skip.
type ledger struct {
	*job
	mu      sync.Mutex
	entries []ledgerEntry // by input
	skipped int64
	// spool holds the rejects as they come, which may not be in input order.
	spool *output.File
}

type ledgerEntry struct {
	Input   string `json:"input"`
	Output  string `json:"output,omitempty"`
	Rows    int64  `json:"rows"`
	Skipped int64  `json:"skipped"`
	Skips   []skip `json:"skips"` // kept only for --report or --rejects
}

type skip struct {
	Record int64  `json:"record"`
	Offset int64  `json:"offset"`
	Length int64  `json:"length"`
	Reason string `json:"reason"`

	spoolStart, spoolEnd int64
}

func (j *job) newLedger() (l *ledger, err error) {
	l = &ledger{job: j}
	for _, in := range j.inputs {
		l.entries = append(l.entries, ledgerEntry{Input: in.Name, Skips: []skip{}})
	}
	for _, path := range []string{j.rejects, j.report} {
		if path != "" {
			output.RemoveStale(path)
		}
	}
	if j.rejects != "" {
		beside := j.rejects
		if output.IsStream(beside) {
			beside = filepath.Join(os.TempDir(), "rejects")
		}
		l.spool, err = j.files.Create(beside)
	}
	return l, err
}

// allowSkip counts a bad record, and returns the error that ends the job if it is one too many.
func (j *job) allowSkip(skipped *int64, bad *arrowconv.RecordError) error {
	if *skipped >= j.maxBadRecords {
		return fmt.Errorf("%w (one more than --max-bad-records %d allows)", bad, j.maxBadRecords)
	}
	*skipped++
	return nil
}

func (j *job) announceSkip(bad *arrowconv.RecordError) {
	j.console.Warnf("skipped %s: %v", console.Count(bad.Length, "byte"), bad)
}

func (l *ledger) skip(input int, bad *arrowconv.RecordError) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.allowSkip(&l.skipped, bad); err != nil {
		return err
	}
	l.announceSkip(bad)
	entry := &l.entries[input]
	entry.Skipped++
	s := skip{Record: bad.Record, Offset: bad.Offset, Length: bad.Length, Reason: bad.Reason()}
	if l.spool != nil && bad.Data != nil {
		s.spoolStart = l.spool.Size()
		if err := tfrecord.NewWriter(l.spool).Write(bad.Data); err != nil {
			return err
		}
		s.spoolEnd = l.spool.Size()
	}
	if l.report != "" || l.rejects != "" {
		entry.Skips = append(entry.Skips, s)
	}
	return nil
}

// An input's entry is touched by one goroutine at a time, so these take no lock.

func (l *ledger) addRows(input int, rows int64)    { l.entries[input].Rows += rows }
func (l *ledger) setOutput(input int, name string) { l.entries[input].Output = name }

func (l *ledger) counts(input int) (rows, skipped int64) {
	return l.entries[input].Rows, l.entries[input].Skipped
}

func (l *ledger) totals() (rows, skipped int64) {
	for _, entry := range l.entries {
		rows += entry.Rows
	}
	return rows, l.skipped
}

// write returns the rejects and the report, as far as they are wanted, ready to commit.
func (l *ledger) write() (files []*output.File, err error) {
	for _, entry := range l.entries {
		slices.SortFunc(entry.Skips, func(a, b skip) int { return cmp.Compare(a.Record, b.Record) })
	}
	for _, side := range []struct {
		path  string
		write func(io.Writer) error
	}{{l.rejects, l.writeRejects}, {l.report, l.writeReport}} {
		if side.path == "" {
			continue
		}
		file, err := l.files.Create(side.path)
		if err != nil {
			return nil, err
		}
		buffered := bufio.NewWriter(file)
		if err := cmp.Or(side.write(buffered), buffered.Flush()); err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

func (l *ledger) writeRejects(w io.Writer) error {
	defer l.spool.Discard()
	for _, entry := range l.entries {
		for _, s := range entry.Skips {
			if _, err := io.Copy(w, io.NewSectionReader(l.spool, s.spoolStart, s.spoolEnd-s.spoolStart)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *ledger) writeReport(w io.Writer) error {
	report := struct {
		Rows    int64         `json:"rows"`
		Skipped int64         `json:"skipped"`
		Inputs  []ledgerEntry `json:"inputs"`
	}{Inputs: l.entries}
	report.Rows, report.Skipped = l.totals()
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}
