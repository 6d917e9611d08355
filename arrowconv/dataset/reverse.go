package dataset

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/account"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/recordfile"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/resolve"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/reverse"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
	"github.com/tfarrow/tfarrow/schema"
)

// A ReverseJob says which Parquet or Arrow IPC files to write back to TFRecord, as parquet2tf does.
// Fields without a comment are as in a [Job].
type ReverseJob struct {
	Inputs []string
	// Output is a file, a pipe, "-", a directory, or "name@N" for N shards of equal row counts.
	Output string
	// Compression is none, gzip or zlib. The default is gzip if Output ends in .gz, and else none.
	Compression       string
	Overwrite, Strict bool

	// Spec, or else SpecFile, says how rows become records. With neither, each
	// input has the spec that is stored in it, or else one that follows from its types.
	Spec         *schema.Spec
	SpecFile     string
	RecordFormat schema.Format
	// Columns, unless empty, are the only ones that are written, and Exclude are not. They may be
	// patterns, as in a Job. A struct's field is named as NAME/FIELD, and the struct's own name stands for them all.
	Columns, Exclude []string

	// ReadParquet is needed for Parquet inputs. Set it to pqread.Open.
	ReadParquet ParquetReader

	Stores     map[string]storage.Store
	Store      storage.Store
	Workers    int
	Memory     int64
	Allocator  memory.Allocator
	OnProgress func(Progress)
	OnWarning  func(Warning)
}

// A ParquetReader returns the batches of a Parquet file, with the file's metadata in their
// schema. Unless columns is empty, it may leave out the others. Package pqread has one,
// which this package does not link since only the way back needs it.
type ParquetReader func(file *io.SectionReader, columns []string, allocator memory.Allocator) (array.RecordReader, error)

// Reverse writes every row of every input as a record, in order. It fails, and is cancelled, as [Convert] does.
func Reverse(ctx context.Context, job ReverseJob) (*Report, error) {
	return performReverse(ctx, job, func(ctx context.Context, c *call, back *reverse.Job) (*Report, error) {
		switch {
		case len(c.inputs) == 0:
			return nil, inputs.ErrNone
		case job.Output == "":
			return nil, errNoOutput
		}
		ledger, err := account.NewLedger(ctx, c.account, c.files, c.inputs, account.LedgerOptions{})
		if err != nil {
			return nil, err
		}
		if err := back.Write(ctx, ledger); err != nil {
			return nil, err
		}
		return newReport(ledger), nil
	})
}

// ReverseSpec returns the spec that [Reverse] would use for the first input. It needs no Output.
func ReverseSpec(ctx context.Context, job ReverseJob) (*schema.Spec, error) {
	return performReverse(ctx, job, func(ctx context.Context, _ *call, back *reverse.Job) (*schema.Spec, error) { return back.Spec(ctx) })
}

func performReverse[T any](ctx context.Context, job ReverseJob, work func(context.Context, *call, *reverse.Job) (*T, error)) (*T, error) {
	compression := recordfile.Compression(job.Compression)
	if strings.HasSuffix(strings.ToLower(job.Output), ".gz") {
		compression = cmp.Or(compression, recordfile.Gzip)
	}
	compression = cmp.Or(compression, recordfile.None)
	if !slices.Contains([]recordfile.Compression{recordfile.None, recordfile.Gzip, recordfile.Zlib}, compression) {
		return nil, refusal.Errorf("unknown --compression %q: want none, gzip or zlib", compression)
	}
	shared := Job{
		Inputs: job.Inputs, Output: job.Output, Overwrite: job.Overwrite, Strict: job.Strict,
		Spec: job.Spec, SpecFile: job.SpecFile, RecordFormat: job.RecordFormat, Columns: job.Columns, Exclude: job.Exclude,
		Stores: job.Stores, Store: job.Store, Workers: job.Workers, Memory: job.Memory, Allocator: job.Allocator,
		OnProgress: job.OnProgress, OnWarning: job.OnWarning,
	}
	return perform(ctx, shared, func(c *call, ctx context.Context) (_ *T, err error) {
		// Unlike a conversion, this does not leave the spec out of the inputs: one of them may well be the spec.
		lister := inputs.Lister{Store: c.store, StdinName: c.job.StdinName, FindsTables: true, Warn: c.account.Warn}
		lister.IgnoreOutput(ctx, c.job.Output)
		options := c.job.resolveOptions()
		options.IsReverse = true
		c.inputs, options.Folders, err = lister.ListWithFolders(ctx, c.job.Inputs)
		if err != nil {
			return nil, err
		}
		c.warnOfInputs(c.inputs)
		c.resolver, err = resolve.New(ctx, options, c.inputs, c.store, c.account)
		if err != nil {
			return nil, err
		}
		return work(ctx, c, &reverse.Job{
			Request: c.request(c.job.Output), Resolver: c.resolver, Account: c.account, Pool: c.pool, CommitMemory: c.memory.Commits,
			Selection: c.resolver.Selection(), Format: job.RecordFormat, Allocator: c.job.Allocator,
			Folders: options.Folders, Compression: compression, ReadParquet: job.ReadParquet,
		})
	})
}
