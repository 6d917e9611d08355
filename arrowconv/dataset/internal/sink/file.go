package sink

import (
	"context"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/account"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/outputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/plan"
	"github.com/tfarrow/tfarrow/arrowconv/internal/scan"
)

// A singleFile is the [Sink] of one output, and the [Writer] of its one group.
//
// It ends the file only at the commit. Until then even a stream, whose bytes
// cannot be taken back, is incomplete, so that its reader fails if the job does.
type singleFile struct {
	table  *table
	ledger *account.Ledger
}

func newFile(ctx context.Context, p *plan.Plan, tools Tools) (*singleFile, error) {
	isStream := outputs.IsStream(ctx, tools.Store, p.Output)
	file, err := tools.Files.Create(ctx, p.Output)
	if err != nil {
		return nil, err
	}
	table, err := newTable(file, p, tools, isStream)
	return &singleFile{table: table, ledger: tools.Ledger}, err
}

func (f *singleFile) Start([]plan.Item) (Writer, error) { return f, nil }

func (f *singleFile) Write(step *scan.Step) error {
	f.ledger.Log.Add(&step.Counts)
	return f.table.write(step)
}

func (*singleFile) Release()     {}
func (*singleFile) Flush() error { return nil }

func (f *singleFile) Commit(ctx context.Context) error {
	if err := f.table.close(nil); err != nil {
		return err
	}
	f.ledger.AddWritten(f.table.file)
	return f.ledger.Commit(ctx, f.table.file)
}

func (f *singleFile) Abort() { f.table.abort() }

func (f *singleFile) Discard(context.Context) error {
	f.Abort()
	return nil
}
