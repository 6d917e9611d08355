package sink

import (
	"cmp"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/outputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/plan"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/provenance"
	"github.com/tfarrow/tfarrow/arrowconv/internal/diagnose"
	"github.com/tfarrow/tfarrow/arrowconv/internal/scan"
	"github.com/tfarrow/tfarrow/arrowconv/internal/sized"
)

// A partWriter is the [Writer] that pours the rows of its inputs, series by series, into files of one size.
type partWriter struct {
	directory *directoryFiles
	group     []plan.Item

	part *part // nil before a file's first span
	// nextName is that of the next part of the current series, or "" before its first.
	nextName string

	// These are of the current input.
	rows   int64
	counts diagnose.Counts
}

// A part is the file of a series that is being written.
type part struct {
	name    string
	file    *outputs.File
	encoder *sized.Writer

	spans []provenance.Span
	log   diagnose.Log // of the inputs that end in it
}

func (w *partWriter) Write(step *scan.Step) error {
	w.counts.Merge(&step.Counts)
	if step.EndsInput {
		return w.endInput(step.Input)
	}
	return w.addRows(w.group[step.Input], step)
}

// addRows writes those rows of a step that no kept file holds.
func (w *partWriter) addRows(item plan.Item, step *scan.Step) error {
	start := w.rows
	w.rows += step.Rows()
	for row := max(start, item.Kept.Rows); row < w.rows; {
		span, err := w.spanOf(item, row)
		if err != nil {
			return err
		}
		from := row - start
		taken, err := w.part.encoder.Take(step.Batch, int(from))
		if err != nil {
			return err
		}
		if taken > 0 {
			span.AddRows(int64(taken), provenance.RecordRange{First: step.RecordAt(from), Last: step.RecordAt(from + int64(taken) - 1)})
			w.noteOutput(item)
		}
		row += int64(taken)
		if isFull := row < w.rows; isFull {
			if err := w.endPart(item); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *partWriter) endInput(index int) error {
	item := w.group[index]
	span, err := w.spanOf(item, w.rows)
	if err != nil {
		return err
	}
	entry := w.directory.Ledger.Entries[item.Input.Number]
	span.End = &provenance.InputEnd{Converted: entry.Records, Skipped: entry.Skipped}
	w.noteOutput(item)
	w.part.log.Add(&w.counts)
	w.rows = 0
	w.counts = diagnose.Counts{}

	// Wholly kept inputs come before the others of their series, so the next one that is written follows this one at once.
	if index+1 < len(w.group) && plan.SharesSeries(item, w.group[index+1]) {
		return nil
	}
	err = w.endPart(item)
	w.nextName = ""
	return err
}

// noteOutput reports an input under the file that has its first row or, if it has none, its end.
func (w *partWriter) noteOutput(item plan.Item) {
	entry := &w.directory.Ledger.Entries[item.Input.Number]
	entry.Output = cmp.Or(entry.Output, w.part.name)
}

// spanOf returns the input's span in the current part. If there is no part it starts one, and if no span, one at that row.
func (w *partWriter) spanOf(item plan.Item, row int64) (*provenance.Span, error) {
	if w.part == nil {
		if err := w.startPart(cmp.Or(w.nextName, item.Output)); err != nil {
			return nil, err
		}
	}
	p := w.part
	if len(p.spans) == 0 || p.spans[len(p.spans)-1].End != nil {
		origin, err := w.directory.originOf(item.Input)
		if err != nil {
			return nil, err
		}
		span := provenance.Span{Origin: origin, File: w.directory.plan.SpanFile(item.Input), FirstRow: row}
		p.spans = append(p.spans, span)
		p.encoder.Reserve(span.Weight())
	}
	return &p.spans[len(p.spans)-1], nil
}

func (w *partWriter) startPart(name string) error {
	d := w.directory
	file, err := d.create(name)
	if err != nil {
		return err
	}
	var encoder *sized.Writer
	if d.plan.Encoding.IsIPC {
		encoder, err = sized.NewIPC(file, d.plan.Decoding.Schema, ipcOptions(d.plan, d.Tools), d.plan.Encoding.FileSize)
	} else {
		encoder, err = sized.NewParquet(file, d.plan.Decoding.Schema, parquetOptions(d.plan, d.Tools), d.plan.Encoding.FileSize)
	}
	if err != nil {
		file.Abort()
		return err
	}
	w.part = &part{name: name, file: file, encoder: encoder}
	w.part.log.Expect(d.plan.Decoding.Expected)
	w.nextName = plan.NextPart(name)
	return nil
}

// endPart ends the current part, whose last input is that item's.
func (w *partWriter) endPart(item plan.Item) error {
	p := w.part
	stored := provenance.Provenance{Output: p.name, Flags: w.directory.plan.Flags(item.Input), Counts: p.log.Summary(), Inputs: p.spans}
	for _, span := range p.spans {
		stored.Rows += span.Rows
	}
	if err := p.encoder.Close(stored.Metadata()); err != nil {
		return err
	}
	w.directory.store(p.name, p.file, stored.Counts)
	w.part = nil
	return nil
}

func (w *partWriter) Release() {
	if w.part != nil {
		w.part.encoder.Abort()
		w.part.file.Abort()
	}
}
