package dataset

import (
	"context"

	"github.com/tfarrow/tfarrow/arrowconv"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/account"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/outputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/plan"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/resolve"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/run"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/sink"
	"github.com/tfarrow/tfarrow/arrowconv/internal/choice"
	"github.com/tfarrow/tfarrow/arrowconv/internal/diagnose"
	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/arrowconv/internal/scan"
	"github.com/tfarrow/tfarrow/schema"
	"github.com/tfarrow/tfarrow/schema/specfile"
)

// These methods hand each stage its part of a Job.

var errNoOutput = refusal.Errorf("there is no OUTPUT; give it with -o, or look at the data with --inspect or --head N")

func (j *Job) resolveOptions() resolve.Options {
	decodings, _ := resolve.ParseDecodings(j.Decode) // validation has parsed them once
	return resolve.Options{
		Spec: j.Spec, SpecFile: j.SpecFile, ProtoPaths: j.ProtoPaths, Format: j.RecordFormat,
		Selection: choice.Selection{Columns: j.Columns, Exclude: j.Exclude},
		UTF8:      j.UTF8, Bytes: j.Bytes, Decodings: decodings, FindText: j.FindText, FindTensors: j.FindTensors,
		Explode: j.Explode, Rename: j.Rename, PlainNames: j.PlainNames, SourceColumns: j.SourceColumns,
		SampleRecords: j.InferRecords, SurveysFile: j.SurveysFile, RowLimit: j.rowLimit(), SkipsBad: j.MaxBadRecords > 0,
	}
}

// open lists the job's inputs, and loads its own spec. It is the only place that does either.
func (c *call) open(ctx context.Context, options resolve.Options) (err error) {
	job := &c.job
	var tfds *inputs.TFDS
	if job.TFDS {
		tfds, err = inputs.OpenTFDS(ctx, c.store, job.Inputs[0])
		if err != nil {
			return err
		}
		options.IsTFDS = true
		options.FeaturesFile = tfds.FeaturesPath(ctx)
	}
	switch {
	case job.Task != nil:
		c.inputs, options.Folders = inputsOfTasks([]Task{*job.Task})
		c.inputs[0].UseLocalVersion(ctx, c.store)
	case job.Plan != nil:
		c.inputs, options.Folders = inputsOfTasks(job.Plan.Tasks)
	case job.Table != nil:
		c.inputs, options.Settled = job.Table.open(options.SkipsBad)
	case job.TFDS:
		c.inputs, err = tfds.Shards(ctx, job.Splits)
	default:
		lister := inputs.Lister{Store: c.store, StdinName: job.StdinName, FindsEvents: job.RecordFormat == schema.TensorBoard, Warn: c.account.Warn}
		lister.IgnoreFile(ctx, specfile.File(job.SpecFile))
		lister.IgnoreOutput(ctx, job.Output)
		c.inputs, options.Folders, err = lister.ListWithFolders(ctx, job.Inputs)
		options.RenamesFolders = true
	}
	if err != nil {
		return err
	}
	c.opener = inputs.NewOpener(c.store, c.inputs, c.memory.ReadAhead)
	options.StoresBytes = func(key string) bool { return resolve.StoresBytes(ctx, c.inputs, c.opener, c.pool, key) }
	options.KeepsFolders = job.Output != "" && outputs.IsDirectory(ctx, c.store, job.Output)
	c.resolver, err = resolve.New(ctx, options, c.inputs, c.store, c.account)
	return err
}

// warnOfInputs gives the warnings about those inputs that the job reads. Those of a plan or a table were given when it was made.
func (c *call) warnOfInputs(read []inputs.Input) {
	if c.job.Plan == nil && c.job.Table == nil {
		for _, warning := range inputs.Warnings(c.inputs, read) {
			c.account.Warn(warning)
		}
	}
}

// openTarget is open, and then checks an output, which is "" for a job that writes only its side files.
func (c *call) openTarget(ctx context.Context, options resolve.Options, output string) error {
	job := &c.job
	if len(job.inputPaths()) == 0 && job.Plan == nil && job.Table == nil {
		return inputs.ErrNone
	}
	if err := c.open(ctx, options); err != nil {
		return err
	}
	target, err := c.checkOutput(ctx, c.request(output))
	if err != nil {
		return err
	}
	c.target = target
	c.warnOfInputs(target.Pending())
	return c.resolver.Follow(target.EarlierSpecs())
}

func (c *call) checkOutput(ctx context.Context, request *plan.Request) (*plan.Target, error) {
	job := &c.job
	switch {
	case request.Output == "" || !outputs.IsDirectory(ctx, c.store, request.Output):
		return request.OpenFile(ctx)
	case job.Limit != nil:
		return nil, refusal.Errorf("--limit needs a single file as OUTPUT, not a directory")
	case job.Epoch != nil:
		return nil, errNoEpoch
	case job.Table != nil:
		return nil, errTableIsRead
	case job.Task != nil:
		// A task without an address is from a plan that knew nothing of owners.
		return request.OpenTask(ctx, job.Task.Output, job.Task.Replaces || job.Task.AddressHash == "")
	case job.Plan != nil:
		return request.OpenPrinted(ctx, job.Plan.printed())
	}
	return request.OpenDirectory(ctx)
}

// request returns what the job asks of an output, which is "" if it writes only its side files.
func (c *call) request(output string) *plan.Request {
	job := &c.job
	return &plan.Request{
		Store: c.store, Files: c.files, Opener: c.opener, Warn: c.account.Warn,
		Arguments: job.Inputs, Inputs: c.inputs, SpecFile: specfile.File(job.SpecFile), SurveysFile: job.SurveysFile,
		Output: output, SideFiles: job.sideFiles(), Overwrite: job.Overwrite, Resume: job.Resume || job.Append, Append: job.Append,
		Encoding: plan.Encoding{
			IsIPC: job.Format == IPC, Compression: job.Compression, RowGroupSize: job.RowGroupSize, FileSize: job.FileSize,
			BatchSize: job.BatchSize, Unordered: job.Unordered, SourceColumns: job.SourceColumns,
		},
	}
}

// surveying returns how the job's inputs are surveyed. Only a survey that no conversion follows reports its skips.
func (c *call) surveying(purpose resolve.Purpose) resolve.Surveying {
	how := resolve.Surveying{Inputs: c.inputs, Purpose: purpose, Opener: c.opener, Pool: c.pool}
	if c.target != nil {
		how.Inputs = c.target.Pending()
	}
	if c.job.MaxBadRecords == 0 {
		return how
	}
	allowance := account.Allowance{Most: c.job.MaxBadRecords}
	how.Skip = func(bad *record.Fault) error {
		err := allowance.Spend(bad)
		if err == nil && purpose != resolve.ForConversion {
			c.account.Skipped(bad)
		}
		return err
	}
	return how
}

// newRunner opens the ledger, and returns what reads the inputs into it.
func (c *call) newRunner(ctx context.Context) (_ *run.Runner, err error) {
	job := &c.job
	options := account.LedgerOptions{MaxBadRecords: job.MaxBadRecords, RejectsFile: job.RejectsFile, ReportFile: job.ReportFile, Explodes: c.resolver.Explodes()}
	if job.Append && job.RejectsFile != "" && len(c.target.Pending()) == 0 {
		// A run that is only repeated must not empty the rejects, whose inputs are never read again.
		if info, _, _ := outputs.Stat(ctx, c.store, job.RejectsFile); info.Size > 0 {
			options.RejectsFile = ""
		}
	}
	c.ledger, err = account.NewLedger(ctx, c.account, c.files, c.inputs, options)
	// Skips are written as they come, and a part stores ranges of rows.
	needsOrder := job.MaxBadRecords > 0 && len(job.sideFiles()) > 0 || job.FileSize > 0 || !job.isInOrder()
	config := scan.Config{Pool: c.pool, Allocator: job.Allocator, BatchSize: job.BatchSize, Limit: job.Limit, Unordered: job.Unordered && !needsOrder}
	if c.epoch != nil {
		config.BatchSize = scan.DefaultBatchSize // it cuts its own batches, and small ones are slow to decode
	}
	return &run.Runner{Opener: c.opener, Ledger: c.ledger, Memory: c.memory, Scan: config, Epoch: c.epoch}, err
}

func (c *call) sinkTools() sink.Tools {
	return sink.Tools{Store: c.store, Files: c.files, Opener: c.opener, Ledger: c.ledger, Pool: c.pool, Allocator: c.job.Allocator, CommitMemory: c.memory.Commits}
}

func (j *Job) callbacks() (callbacks account.Callbacks) {
	if j.OnProgress != nil {
		callbacks.OnProgress = func(p account.Progress) {
			j.OnProgress(Progress{Inferring: p.Inferring, Bytes: p.Bytes, TotalBytes: p.TotalBytes, Rows: p.Rows, Elapsed: p.Elapsed, Ended: p.Ended})
		}
	}
	if j.OnSkip != nil {
		callbacks.OnSkip = func(bad *record.Fault) { j.OnSkip((*arrowconv.RecordError)(bad)) }
	}
	if j.OnWarning != nil {
		callbacks.OnWarning = func(w diagnose.Warning, isHint bool) {
			warning := arrowconv.Warning{Kind: arrowconv.WarningKind(w.Kind), Feature: w.Feature, Count: w.Count, Message: w.Message}
			j.OnWarning(Warning{Warning: warning, IsHint: isHint})
		}
	}
	return callbacks
}
