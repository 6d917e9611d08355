package account

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/outputs"
	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/arrowconv/internal/scan"
	"github.com/tfarrow/tfarrow/tfrecord"
)

// An Entry says what became of one input. A dataset.InputReport has the same fields, and describes them.
type Entry struct {
	Input, Output          string
	Rows, Records, Skipped int64
	Error                  string
	Kept                   bool
}

// Totals are the sums over a whole job.
type Totals struct {
	Rows, Records, Skipped, SkippedBytes int64
	KeptFiles, BytesRead, BytesWritten   int64
}

// LedgerOptions are the fields of a job that concern its bad records.
type LedgerOptions struct {
	MaxBadRecords           int64
	RejectsFile, ReportFile string
	// Explodes has the report count records beside rows.
	Explodes bool
}

// A Ledger accounts for every record of a job: it is converted, or it is a skip that is reported.
type Ledger struct {
	*Account
	// Entries go by the inputs' numbers. Only the goroutine that reads an input touches its entry.
	Entries []Entry

	options LedgerOptions
	files   *outputs.Files
	skips   *skipQueue
	// rejects and report are nil unless they are wanted. The queue gives them one skip at a time.
	rejects *rejects
	report  *report

	mu        sync.Mutex
	allowance Allowance
	totals    Totals // but for those that follow from the entries
	// largestFooter is that of the Parquet files, written or kept.
	largestFooter struct {
		path string
		size int64
	}
}

// NewLedger opens the books of a job's inputs. The caller must close the Ledger.
func NewLedger(ctx context.Context, account *Account, files *outputs.Files, all []inputs.Input, options LedgerOptions) (*Ledger, error) {
	l := &Ledger{Account: account, options: options, files: files, allowance: Allowance{Most: options.MaxBadRecords}}
	l.skips = newSkipQueue(l.publish)
	for _, in := range all {
		l.Entries = append(l.Entries, Entry{Input: in.Name})
	}
	if options.ReportFile != "" {
		l.report = new(report)
	}
	if options.RejectsFile != "" {
		file, err := files.Create(ctx, options.RejectsFile)
		if err != nil {
			return nil, err
		}
		l.rejects = &rejects{file: file, buffer: bufio.NewWriter(file)}
	}
	return l, nil
}

// MaxBadRecords returns how many skips the job allows.
func (l *Ledger) MaxBadRecords() int64 { return l.options.MaxBadRecords }

// Add counts the good records and the rows of a step. At the input's end, it checks that none is missing.
func (l *Ledger) Add(in inputs.Input, step *scan.Step) error {
	entry := &l.Entries[in.Number]
	records, _ := step.Records()
	entry.Records += records
	entry.Rows += step.Rows()
	if !step.EndsInput {
		return nil
	}
	if err := in.CheckRecords(entry.Records + entry.Skipped); err != nil {
		return err
	}
	if in.Rows != nil && *in.Rows != entry.Rows {
		return fmt.Errorf("%s: it has changed since its rows were counted: there were %d, and now there are %d", in.Name, *in.Rows, entry.Rows)
	}
	return nil
}

// SetRowsDelivered corrects the total of a job that has passed on only some of the rows that it read.
// The entries keep the rows that were read of each input.
func (l *Ledger) SetRowsDelivered(rows int64) {
	leftOut := l.Totals().Rows - rows
	l.totals.Rows -= leftOut
}

// Restart forgets a reading that skipped nothing, and whose rows were dropped.
func (l *Ledger) Restart() {
	for i, entry := range l.Entries {
		l.Entries[i] = Entry{Input: entry.Input}
	}
	l.totals = Totals{}
	l.largestFooter.path = ""
	l.largestFooter.size = 0
	l.Log.DropCounts()
}

// Skipper returns what decides on the bad records of one scan, or nil if the job skips none. The scans of
// a job have the ranks 0, 1 and so on, in the order of their inputs. Each that succeeds is followed by [Ledger.EndScan].
func (l *Ledger) Skipper(ctx context.Context, rank int) scan.Skipper {
	if l.options.MaxBadRecords == 0 {
		return nil
	}
	return func(bad *record.Fault) error {
		if err := l.countSkip(bad); err != nil {
			return err
		}
		return l.skips.add(ctx, rank, bad)
	}
}

// EndScan notes that the scan of that rank has no more skips.
func (l *Ledger) EndScan(rank int) error { return l.skips.finish(rank) }

func (l *Ledger) countSkip(bad *record.Fault) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.allowance.Spend(bad); err != nil {
		return err
	}
	l.Entries[bad.Input].Skipped += bad.Records
	l.totals.SkippedBytes += bad.Length
	return nil
}

// publish passes a skip on to the rejects, the report and the job's owner.
func (l *Ledger) publish(bad *record.Fault) error {
	if err := cmp.Or(l.rejects.add(bad), l.report.add(bad)); err != nil {
		return err
	}
	l.Skipped(bad)
	return nil
}

// AddRead counts the bytes of a pass that has ended.
func (l *Ledger) AddRead(pass *Pass) { l.totals.BytesRead += pass.Bytes.Load() }

// AddWritten counts a file that is written to its end.
func (l *Ledger) AddWritten(file *outputs.File) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.totals.BytesWritten += file.Size()
	l.noteFooter(file.Name(), file.FooterSize())
}

// AddKept counts a file of an earlier run that stays.
func (l *Ledger) AddKept(path string, footerSize int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.totals.KeptFiles++
	l.noteFooter(path, footerSize)
}

// noteFooter breaks a tie by name, since files that are written side by side end in any order.
func (l *Ledger) noteFooter(path string, size int64) {
	largest := &l.largestFooter
	if size > largest.size || size == largest.size && path < largest.path {
		largest.path = path
		largest.size = size
	}
}

// Totals is for when no scan is under way.
func (l *Ledger) Totals() Totals {
	totals := l.totals
	for _, entry := range l.Entries {
		totals.Rows += entry.Rows
		totals.Records += entry.Records
		totals.Skipped += entry.Skipped
	}
	return totals
}

// Commit lets the rejects and the report appear, and then marker, unless that is nil. It is the
// file whose presence says that the job has succeeded: the one output, or a directory's _SUCCESS.
func (l *Ledger) Commit(ctx context.Context, marker *outputs.File) error {
	if warning := outputs.FooterWarning(l.largestFooter.path, l.largestFooter.size); warning != "" {
		l.Warn(warning)
	}
	if err := l.CheckStrict(); err != nil {
		return err
	}
	var files []*outputs.File
	if l.rejects != nil {
		if err := l.rejects.buffer.Flush(); err != nil {
			return err
		}
		files = append(files, l.rejects.file)
	}
	if l.report != nil {
		file, err := l.files.Create(ctx, l.options.ReportFile)
		if err != nil {
			return err
		}
		if err := l.report.write(file, l); err != nil {
			return err
		}
		files = append(files, file)
	}
	if marker != nil {
		files = append(files, marker)
	}
	return outputs.Commit(files...)
}

// CommitSideFiles is [Ledger.Commit] for a job that has no marker.
func (l *Ledger) CommitSideFiles(ctx context.Context) error { return l.Commit(ctx, nil) }

// Close tells the owner of the skips that a failed job has left waiting. No scan may be under way.
func (l *Ledger) Close() {
	for bad := range l.skips.waiting {
		l.Skipped(bad)
	}
	l.report.close()
}

// rejects is the TFRecord file of the skipped records.
type rejects struct {
	file   *outputs.File
	buffer *bufio.Writer
}

// add leaves out damaged bytes, which would get a fresh checksum and look sound. It does nothing if r is nil.
func (r *rejects) add(bad *record.Fault) error {
	if r == nil || bad.Data == nil {
		return nil
	}
	return tfrecord.NewWriter(r.buffer).Write(bad.Data)
}
