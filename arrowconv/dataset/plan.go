package dataset

import (
	"context"
	"unicode/utf8"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/outputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/plan"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/sink"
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
	return perform(ctx, job, func(c *call, ctx context.Context) (*Plan, error) {
		target, err := c.openForTasks(ctx)
		if err != nil {
			return nil, err
		}
		draft := target.Draft()
		given := c.resolver.Given()
		printed := &Plan{Deletes: draft.Deletes(), Spec: given, NeedsSurveys: given == nil || job.FindText || job.FindTensors}
		for _, item := range draft.Items {
			printed.Tasks = append(printed.Tasks, newTask(item))
		}
		return printed, nil
	})
}

// openForTasks is openTarget for a job whose tasks run elsewhere.
func (c *call) openForTasks(ctx context.Context) (*plan.Target, error) {
	job := &c.job
	switch {
	case len(job.Inputs) == 0:
		return nil, inputs.ErrNone
	case job.FileSize > 0 || job.Limit != nil || job.InferRecords > 0 || len(job.sideFiles()) > 0:
		return nil, refusal.Errorf("a job that is cut into tasks, as for Spark, takes no --file-size, --limit, --infer-records, --rejects or --report")
	case job.Output != "" && !outputs.EndsInSlash(job.Output):
		return nil, refusal.Errorf("a job that is cut into tasks needs a directory as OUTPUT; end it with /")
	}
	if err := c.open(ctx, job.resolveOptions()); err != nil {
		return nil, err
	}
	for _, in := range c.inputs {
		if in.IsPipe() || !utf8.ValidString(in.Name) {
			return nil, refusal.Errorf("%s: a task's input must be a file, with a name in UTF-8", in.Name)
		}
	}
	if job.Output == "" {
		return c.request("").OpenFile(ctx)
	}
	return c.request(job.Output).OpenDirectory(ctx)
}

// Begin marks the directory of a [Plan] as incomplete, and removes what killed tasks left (--step begin).
func Begin(ctx context.Context, job Job) error {
	if job.Output == "" {
		return errNoOutput
	}
	_, err := perform(ctx, job, func(c *call, ctx context.Context) (*struct{}, error) {
		target, err := c.openForTasks(ctx)
		if err != nil {
			return nil, err
		}
		return nil, sink.Begin(ctx, c.store, target.Directory)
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
	return perform(ctx, job, func(c *call, ctx context.Context) (*Report, error) {
		target, err := c.openForTasks(ctx)
		if err != nil {
			return nil, err
		}
		p, err := c.plan(ctx, target)
		if err != nil {
			return nil, err
		}
		runner, err := c.newRunner(ctx)
		if err != nil {
			return nil, err
		}
		if err := runner.EnterTasks(p); err != nil {
			return nil, err
		}
		if err := sink.Sweep(c.store, p.Directory); err != nil {
			return nil, err
		}
		return c.commit(ctx, func(ctx context.Context) error { return sink.Finish(ctx, p.Directory, p.Outdated, c.sinkTools()) })
	})
}
