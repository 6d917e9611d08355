package dataset

import (
	"fmt"
	"strings"
	"time"

	"github.com/tfarrow/tfarrow/arrowconv"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/account"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wording"
)

// A Report says what a conversion did. Its counts of records include those of outputs that were kept.
type Report struct {
	// Rows were written, and Skipped records were not. Bytes that are lost after a
	// bad header count as the records that they probably held.
	Rows, Skipped int64
	// Records were converted. They are as many as Rows, unless the job explodes lists or its Epoch leaves rows out.
	Records int64
	// SkippedBytes is what the skipped records took in the inputs, after decompression.
	SkippedBytes int64
	// Inputs are in the order in which they were listed.
	Inputs []InputReport
	// KeptFiles are those of an earlier run that Resume found current, or that Append left alone.
	KeptFiles int64
	// BytesRead leaves out what inference read.
	BytesRead, BytesWritten int64
	Elapsed                 time.Duration
}

func newReport(ledger *account.Ledger) *Report {
	totals := ledger.Totals()
	report := &Report{
		Rows: totals.Rows, Records: totals.Records, Skipped: totals.Skipped, SkippedBytes: totals.SkippedBytes,
		KeptFiles: totals.KeptFiles, BytesRead: totals.BytesRead, BytesWritten: totals.BytesWritten, Elapsed: ledger.Elapsed(),
	}
	for _, entry := range ledger.Entries {
		report.Inputs = append(report.Inputs, InputReport(entry))
	}
	return report
}

// An InputReport says what became of one input.
type InputReport struct {
	Input string `json:"input"`
	// Output is the path below the output directory, with slashes, of its first file. It is empty for a single output.
	Output  string `json:"output,omitempty"`
	Rows    int64  `json:"rows"`
	Records int64  `json:"-"`
	Skipped int64  `json:"skipped"`
	// Error is set only by [Check], for an input that could not be read, or that is wrong as a whole.
	Error string `json:"error,omitempty"`
	// Kept is set if all of its rows were in the files of an earlier run.
	Kept bool `json:"kept"`
}

// String returns the line that --check prints for the input.
func (r InputReport) String() string {
	line := fmt.Sprintf("%s: %s", r.Input, wording.Total(r.Records, "good record"))
	if r.Skipped > 0 {
		line += ", " + wording.Total(r.Skipped, "bad record")
	}
	if r.Error != "" {
		line += ", and an error: " + strings.TrimPrefix(r.Error, r.Input+": ")
	}
	return line
}

// String returns a summary of one line.
func (r *Report) String() string {
	rows := wording.Total(r.Rows, "row")
	if r.Records != r.Rows {
		rows += " of " + wording.Total(r.Records, "record")
	}
	summary := fmt.Sprintf("%s from %s (%s read, %s written) in %.1f s", rows, wording.Total(len(r.Inputs), "input"),
		wording.Bytes(r.BytesRead), wording.Bytes(r.BytesWritten), r.Elapsed.Seconds())
	if r.KeptFiles > 0 {
		summary += ", " + wording.Total(r.KeptFiles, "output") + " kept"
	}
	if r.Skipped > 0 {
		summary += fmt.Sprintf(", %s skipped (%s)", wording.Total(r.Skipped, "bad record"), wording.Total(r.SkippedBytes, "byte"))
	}
	return summary
}

// DescribeSkip returns the line that the commands print for a skip.
func DescribeSkip(bad *arrowconv.RecordError) string {
	return fmt.Sprintf("skipped %s: %v", wording.Total(bad.Length, "byte"), bad)
}
