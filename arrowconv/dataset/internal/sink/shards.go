package sink

import (
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/plan"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/provenance"
	"github.com/tfarrow/tfarrow/arrowconv/internal/diagnose"
	"github.com/tfarrow/tfarrow/arrowconv/internal/infer"
	"github.com/tfarrow/tfarrow/arrowconv/internal/scan"
)

// A shardWriter is the [Writer] of one input's own file.
type shardWriter struct {
	directory *directoryFiles
	item      plan.Item
	table     *table // nil once the file has ended, or if the earlier one is kept

	log diagnose.Log
	// survey is nil unless the file is to store one. It is counted afresh here, since
	// keeping the survey of every input from the first pass would take memory without bound.
	survey *infer.Survey
}

func newShardWriter(directory *directoryFiles, item plan.Item) (*shardWriter, error) {
	w := &shardWriter{directory: directory, item: item}
	w.log.Expect(directory.plan.Decoding.Expected)
	if directory.plan.Survey != nil && !item.Input.IsPipe() {
		w.survey = new(infer.Survey)
	}
	if item.Kept.End != nil {
		return w, nil // the input is read only for its skips
	}
	file, err := directory.create(item.Output)
	if err != nil {
		return nil, err
	}
	w.table, err = newTable(file, directory.plan, directory.Tools, false)
	return w, err
}

func (w *shardWriter) Write(step *scan.Step) error {
	w.log.Add(&step.Counts)
	w.addSurvey(step)
	if step.EndsInput {
		return w.finish()
	}
	return w.table.write(step)
}

// addSurvey gives up at a bad record. A resumed job must read that input again, to count it against its allowance.
func (w *shardWriter) addSurvey(step *scan.Step) {
	if w.survey == nil {
		return
	}
	if len(step.Faults) > 0 || step.Survey != nil && (len(step.Survey.Faults) > 0 || w.survey.AddBlock(step.Survey) != nil) {
		w.survey = nil
	}
}

func (w *shardWriter) finish() error {
	d := w.directory
	in := w.item.Input
	entry := &d.Ledger.Entries[in.Number]
	entry.Output = w.item.Output
	origin, err := d.originOf(in)
	if err != nil {
		return err
	}
	stored := provenance.Provenance{
		Output:  w.item.Output,
		Origin:  &origin,
		Flags:   d.plan.Flags(in),
		Rows:    entry.Rows,
		Skipped: &entry.Skipped,
		Counts:  w.log.Summary(),
	}
	if w.survey != nil {
		counts, _ := w.survey.EncodeStored() // plain fields cannot fail
		stored.Survey = &provenance.Survey{Scope: provenance.ScopeHash(*d.plan.Survey), Counts: counts}
	}
	if err := w.table.close(stored.Metadata()); err != nil {
		return err
	}
	d.store(w.item.Output, w.table.file, stored.Counts)
	w.table = nil
	return nil
}

func (w *shardWriter) Release() {
	if w.table != nil {
		w.table.abort()
	}
}
