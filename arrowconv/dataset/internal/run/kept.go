package run

import (
	"fmt"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/account"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/plan"
	"github.com/tfarrow/tfarrow/arrowconv/internal/scan"
)

// enterKept enters in the ledger what the kept files of a plan hold.
func (r *Runner) enterKept(p *plan.Plan) error {
	for _, file := range p.Kept {
		r.Ledger.AddKept(p.Directory.Path(file.Output), file.FooterSize)
		r.Ledger.Log.AddSummary(file.Counts)
	}
	for _, file := range p.Carried {
		r.Ledger.AddKept(p.Directory.Path(file.Output), 0)
	}
	for _, item := range p.Items {
		entry := &r.Ledger.Entries[item.Input.Number]
		entry.Output = item.Kept.Output
		entry.Kept = item.Kept.End != nil
		if item.IsRead {
			continue
		}
		entry.Rows = item.Kept.Rows
		entry.Records = item.Kept.End.Converted
		if err := item.Input.CheckRecords(item.Kept.End.Converted + item.Kept.End.Skipped); err != nil {
			return err
		}
	}
	return nil
}

// EnterTasks takes the place of [Runner.Convert] where tasks have written the files elsewhere.
// It makes sure that the plan keeps a file for each input, and enters them in the ledger.
func (r *Runner) EnterTasks(p *plan.Plan) error {
	if err := r.enterKept(p); err != nil {
		return err
	}
	var skipped int64
	for _, item := range p.Items {
		end := item.Kept.End
		if end == nil {
			return fmt.Errorf("%s is missing, or not the output of %s as that is now; run the job again with --resume",
				p.Directory.Path(item.Output), item.Input.Name)
		}
		r.Ledger.Entries[item.Input.Number] = account.Entry{
			Input: item.Input.Name, Output: item.Output, Rows: item.Kept.Rows, Records: end.Converted, Skipped: end.Skipped,
		}
		skipped += end.Skipped
	}
	if most := r.Ledger.MaxBadRecords(); skipped > most {
		return fmt.Errorf("%d bad records are more than --max-bad-records %d allows", skipped, most)
	}
	return nil
}

// checkKeptRows fails if an input that is read again does not give the rows that the kept files have of it.
func (r *Runner) checkKeptRows(p *plan.Plan, item plan.Item, step *scan.Step) error {
	rows := r.Ledger.Entries[item.Input.Number].Rows
	kept := item.Kept
	hasOtherCount := step.EndsInput && (rows < kept.Rows || kept.End != nil && rows > kept.Rows)
	// Another spec may skip other records, and the rest would then start at the wrong one.
	lastKept := kept.Rows - 1 - (rows - step.Rows())
	hasOtherRecord := kept.LastRecord != nil && 0 <= lastKept && lastKept < step.Rows() && step.RecordAt(lastKept) != *kept.LastRecord
	if hasOtherCount || hasOtherRecord {
		return fmt.Errorf("%s has changed, though its size and version have not, or the spec skips other records: "+
			"it no longer gives the rows that the output holds; delete %s, and any later file that has its rows, to convert it again",
			item.Input.Name, p.Directory.Path(item.Kept.Output))
	}
	return nil
}
