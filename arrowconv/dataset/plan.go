package dataset

import (
	"context"
	"fmt"
	"unicode/utf8"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/outputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/schema"
)

// A Plan is a job cut into tasks, for a scheduler such as Spark to run elsewhere.
type Plan struct {
	Tasks []Task `json:"tasks"`
	// Deletes are the files below the output directory that [Finish] will delete.
	Deletes []string `json:"deletes"`
	// Spec is the job's own, or nil.
	Spec *schema.Spec `json:"spec"`
	// NeedsSurveys is set if the final spec depends on the records.
	NeedsSurveys bool `json:"needs_surveys"`
}

// NewPlan lists a job's inputs and checks its Output, which is a directory or empty (--print-plan). It changes no file.
//
// A scheduler then takes these steps. Those with a task may run anywhere, side by side, and more than once.
//
//  1. If the plan NeedsSurveys, call [Survey] with each task and the plan's Spec.
//  2. Call [Spec] with the job and those surveys.
//  3. Call [Begin] with the job.
//  4. Call [Convert] with each task and that spec. It takes no lock, and touches only its own file.
//  5. Call [Finish] with the job and the surveys.
func NewPlan(ctx context.Context, job Job) (*Plan, error) {
	return runJob(ctx, job, func(r *run, ctx context.Context) (*Plan, error) {
		given, err := r.startShared(ctx)
		if err != nil {
			return nil, err
		}
		plan := &Plan{Deletes: []string{}, Spec: given, NeedsSurveys: given == nil || job.FindText || job.FindTensors}
		for i, in := range r.inputs {
			shard := outputs.Shard{Input: in}
			if r.directory != nil {
				shard = r.directory.Shards[i]
			}
			plan.Tasks = append(plan.Tasks, newTask(shard))
		}
		if r.directory != nil {
			plan.Deletes = append(plan.Deletes, r.directory.Strays()...)
		}
		return plan, nil
	})
}

// startShared is start, and the checks, for a job whose tasks run elsewhere.
func (r *run) startShared(ctx context.Context) (given *schema.Spec, err error) {
	job := &r.job
	switch {
	case len(job.Inputs) == 0:
		return nil, errNoInput
	case job.FileSize > 0 || job.Limit != nil || job.InferRecords > 0 || len(job.sideFiles()) > 0:
		return nil, refusal.Errorf("a job that is cut into tasks, as for Spark, takes no --file-size, --limit, --infer-records, --rejects or --report")
	case job.Output != "" && !outputs.EndsInSlash(job.Output):
		return nil, refusal.Errorf("a job that is cut into tasks needs a directory as OUTPUT; end it with /")
	}
	given, err = r.start(ctx)
	if err != nil {
		return nil, err
	}
	for _, in := range r.inputs {
		if in.IsPipe() || !utf8.ValidString(in.Name) {
			return nil, refusal.Errorf("%s: a task's input must be a file, with a name in UTF-8", in.Name)
		}
	}
	if job.Output != "" {
		r.directory, err = r.checkOutputs(ctx)
	}
	return given, err
}

// Begin marks the directory of a [Plan] as incomplete, and removes what killed tasks left (--step begin).
func Begin(ctx context.Context, job Job) error {
	if job.Output == "" {
		return errNoOutput
	}
	_, err := runJob(ctx, job, func(r *run, ctx context.Context) (*struct{}, error) {
		if _, err := r.startShared(ctx); err != nil {
			return nil, err
		}
		return nil, r.directory.Begin(ctx)
	})
	return err
}

// Finish ends a [Plan] (--step finish). It makes sure that each input has its current
// output, gives the warnings, deletes what the plan said, and writes _SUCCESS.
func Finish(ctx context.Context, job Job) (*Report, error) {
	if job.Output == "" {
		return nil, errNoOutput
	}
	job.Resume = true // the tasks' files are there
	return runJob(ctx, job, func(r *run, ctx context.Context) (*Report, error) {
		given, err := r.startShared(ctx)
		if err != nil {
			return nil, err
		}
		c, err := r.settleConversion(ctx, given)
		if err != nil {
			return nil, err
		}
		return c.finishTasks(ctx)
	})
}

func (c *conversion) finishTasks(ctx context.Context) (report *Report, err error) {
	directory := c.run.directory
	c.pass = new(pass)
	c.ledger, err = newLedger(ctx, c.run)
	if err != nil {
		return nil, err
	}
	if err := c.countOutputs(); err != nil {
		return nil, err
	}
	if err := directory.Sweep(); err != nil {
		return nil, err
	}
	success, err := directory.Finish(ctx)
	if err != nil {
		return nil, err
	}
	return c.commit(ctx, success)
}

// countOutputs fills the ledger and the log from what the tasks have stored.
func (c *conversion) countOutputs() error {
	directory := c.run.directory
	specHash := c.specHash()
	allowance := &c.ledger.allowance
	for i, shard := range directory.Shards {
		earlier, isCurrent := directory.Keepable(shard, c.originOf(shard), specHash)
		if !isCurrent {
			return fmt.Errorf("%s is missing, or not the output of %s as that is now; run the job again with --resume",
				directory.Path(shard.Output), shard.Input.Name)
		}
		stored := earlier.Provenance
		c.ledger.entries[i].InputReport = InputReport{
			Input: shard.Input.Name, Output: shard.Output, Rows: stored.Rows, Records: stored.Counts.Records, Skipped: stored.Skipped,
		}
		allowance.used += stored.Skipped
		c.run.log.AddSummary(stored.Counts)
		c.largestFooter.note(directory.Path(shard.Output), earlier.FooterSize)
	}
	if allowance.used > allowance.most {
		return fmt.Errorf("%d bad records are more than --max-bad-records %d allows", allowance.used, allowance.most)
	}
	return nil
}
