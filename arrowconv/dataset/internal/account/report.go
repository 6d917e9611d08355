package account

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
)

// A report is the JSON file of --report.
//
// It lists each input's skips after totals that are known only at the end. There may be
// millions of skips, so their text waits in a temporary file, and the report is written piece by piece.
type report struct {
	spool     *os.File // nil before the first skip
	buffer    *bufio.Writer
	spoolSize int64
	// spans has where the skips of each input lie in the spool. They are next to each other, since skips come in order.
	spans map[int]span
}

type span struct{ start, end int64 }

// These are the parts of the JSON. The last field of each of the first two is a list that is written apart.
type (
	reportJSON struct {
		Rows     int64    `json:"rows"`
		Records  *int64   `json:"records,omitempty"`
		Skipped  int64    `json:"skipped"`
		Warnings []string `json:"warnings"`
		Inputs   [0]int   `json:"inputs"`
	}
	inputJSON struct {
		Input   string `json:"input"`
		Output  string `json:"output,omitempty"`
		Rows    int64  `json:"rows"`
		Skipped int64  `json:"skipped"`
		Kept    bool   `json:"kept"`
		Error   string `json:"error,omitempty"`
		Records *int64 `json:"records,omitempty"`
		Skips   [0]int `json:"skips"`
	}
	skipJSON struct {
		Record int64 `json:"record"`
		Offset int64 `json:"offset"`
		Length int64 `json:"length"`
		// Records is left out where the bytes count as one.
		Records *int64 `json:"records,omitempty"`
		Reason  string `json:"reason"`
	}
)

// The indents of the objects.
const (
	inputIndent = "    "
	skipIndent  = "        "
)

// listItem returns an object as it stands in a list, from the comma or the bracket before it.
func listItem(object any, indent string, isFirst bool) string {
	text, _ := json.MarshalIndent(object, indent, "  ") // plain fields cannot fail
	if isFirst {
		return "\n" + indent + string(text)
	}
	return ",\n" + indent + string(text)
}

// cutLastList cuts an object's text inside its last list, which is empty.
func cutLastList(text string) (before, after string) {
	inside := strings.LastIndex(text, "[]") + 1
	return text[:inside], text[inside:]
}

// add notes a skip. It does nothing if r is nil.
func (r *report) add(bad *record.Fault) error {
	if r == nil {
		return nil
	}
	if r.spool == nil {
		spool, err := os.CreateTemp("", "tfarrow-")
		if err != nil {
			return fmt.Errorf("the report needs a temporary file for its skips: %w", err)
		}
		_ = os.Remove(spool.Name()) // so that even a killed job leaves nothing, where the system allows it
		*r = report{spool: spool, buffer: bufio.NewWriter(spool), spans: make(map[int]span)}
	}
	skip := skipJSON{Record: bad.Record, Offset: bad.Offset, Length: bad.Length, Reason: bad.Reason()}
	if bad.Records != 1 {
		skip.Records = &bad.Records
	}
	skips, hasSkips := r.spans[bad.Input]
	if !hasSkips {
		skips.start = r.spoolSize
	}
	written, err := r.buffer.WriteString(listItem(skip, skipIndent, !hasSkips))
	r.spoolSize += int64(written)
	skips.end = r.spoolSize
	r.spans[bad.Input] = skips
	return err
}

// write writes the whole report. A bufio.Writer keeps its first error, so only the last write needs a check.
func (r *report) write(file io.Writer, l *Ledger) error {
	if r.spool != nil {
		if err := r.buffer.Flush(); err != nil {
			return err
		}
	}
	recordsIfExploded := func(records int64) *int64 {
		if l.options.Explodes {
			return &records
		}
		return nil
	}
	totals := l.Totals()
	whole := reportJSON{Rows: totals.Rows, Records: recordsIfExploded(totals.Records), Skipped: totals.Skipped, Warnings: l.Warnings()}
	text, _ := json.MarshalIndent(whole, "", "  ")
	start, end := cutLastList(string(text))

	out := bufio.NewWriter(file)
	_, _ = out.WriteString(start)
	for number, e := range l.Entries {
		input := inputJSON{Input: e.Input, Output: e.Output, Rows: e.Rows, Skipped: e.Skipped, Kept: e.Kept, Error: e.Error, Records: recordsIfExploded(e.Records)}
		beforeSkips, afterSkips := cutLastList(listItem(input, inputIndent, number == 0))
		_, _ = out.WriteString(beforeSkips)
		if skips, hasSkips := r.spans[number]; hasSkips {
			if _, err := io.Copy(out, io.NewSectionReader(r.spool, skips.start, skips.end-skips.start)); err != nil {
				return err
			}
			_, _ = out.WriteString("\n  " + inputIndent)
		}
		_, _ = out.WriteString(afterSkips)
	}
	_, _ = out.WriteString("\n  " + end + "\n")
	return out.Flush()
}

// DropReport removes an earlier run's report after a failure, so that nobody takes it for this run's.
// Unless the job has checked that it may replace the file, it must at least start as a report does.
func DropReport(ctx context.Context, store *stores.Router, path string, isChecked bool) {
	// The job has failed already, and that is the error to report.
	info, err := store.Stat(ctx, path)
	if path == inputs.Stdio || err != nil || info.Kind != storage.File {
		return
	}
	const reportStart = "{\n  \"rows\":"
	if start := make([]byte, len(reportStart)); !isChecked && (stores.ReadRange(ctx, store, info, start, 0) != nil || string(start) != reportStart) {
		return
	}
	if fileSystem, hasLinks := store.FileSystem(path); hasLinks {
		path, err = fileSystem.Resolve(path)
	}
	if err == nil {
		_ = store.Remove(ctx, path)
	}
}

func (r *report) close() {
	if r != nil && r.spool != nil {
		_ = r.spool.Close()
		_ = os.Remove(r.spool.Name())
	}
}
