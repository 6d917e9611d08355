package dataset

import (
	"context"
	"slices"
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
	// Output is the job's. The plan is refused for any other.
	Output string `json:"directory,omitempty"`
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
//  2. Call [Spec] with the job, the plan and those surveys.
//  3. Call [Begin] with the job and the plan.
//  4. Call [Convert] with each task and that spec. It takes no lock, and touches only its own file.
//  5. Call [Finish] with the job, the plan and the surveys.
//
// A job that appends has tasks only for the inputs that it converts. If there are none, it needs no spec.
func NewPlan(ctx context.Context, job Job) (*Plan, error) {
	return perform(ctx, job, func(c *call, ctx context.Context) (*Plan, error) {
		if job.Plan != nil {
			return nil, errNoPlanStep
		}
		if err := c.openForTasks(ctx); err != nil {
			return nil, err
		}
		var folders *Folders
		if keys := c.resolver.FoldersForTasks(); len(keys) > 0 {
			folders = &Folders{keys: keys}
		}
		draft := c.target.Draft()
		given := c.resolver.Given()
		printed := &Plan{Tasks: []Task{}, Output: c.job.Output, Deletes: draft.Deletes(), Spec: given, NeedsSurveys: given == nil || job.FindText || job.FindTensors}
		for _, item := range slices.Concat(draft.Groups()...) {
			printed.Tasks = append(printed.Tasks, newTask(draft, item, folders))
		}
		return printed, nil
	})
}

var errNoPlanStep = refusal.Errorf("--plan is for --print-spec and --step")

func (p *Plan) printed() plan.Printed {
	printed := plan.Printed{Deletes: p.Deletes}
	for _, task := range p.Tasks {
		printed.Outputs = append(printed.Outputs, task.Output)
	}
	return printed
}

// openForTasks is openTarget for a job whose tasks run elsewhere.
func (c *call) openForTasks(ctx context.Context) error {
	job := &c.job
	switch {
	case job.Task != nil:
		return inputs.ErrNone
	case job.Epoch != nil:
		return errNoEpoch
	case job.Table != nil:
		return errTableIsRead
	case job.FileSize > 0 || job.Limit != nil || job.InferRecords > 0 || len(job.sideFiles()) > 0:
		return refusal.Errorf("a job that is cut into tasks, as for Spark, takes no --file-size, --limit, --infer-records, --rejects or --report")
	case job.Output != "" && !outputs.EndsInSlash(job.Output):
		return refusal.Errorf("a job that is cut into tasks needs a directory as OUTPUT; end it with /")
	}
	if err := c.openTarget(ctx, job.resolveOptions(), job.Output); err != nil {
		return err
	}
	for _, in := range c.inputs {
		if in.IsPipe() || !utf8.ValidString(in.Name) {
			return refusal.Errorf("%s: a task's input must be a file, with a name in UTF-8", in.Name)
		}
	}
	return c.account.CheckStrict()
}

// Begin marks the directory of a [Plan] as incomplete, and removes what killed tasks left (--step begin).
func Begin(ctx context.Context, job Job) error {
	if job.Output == "" {
		return errNoOutput
	}
	_, err := perform(ctx, job, func(c *call, ctx context.Context) (*struct{}, error) {
		if err := c.openForTasks(ctx); err != nil {
			return nil, err
		}
		return nil, sink.Begin(ctx, c.store, c.target.Directory)
	})
	return err
}

// Finish ends the job's Plan (--step finish). It makes sure that each task has its
// output, gives the warnings, deletes what the plan said, and writes _SUCCESS.
//
// Without a Plan it lists the inputs again. They may no longer be those that were
// planned, so it then deletes nothing, and refuses a directory that has something to delete.
func Finish(ctx context.Context, job Job) (*Report, error) {
	switch {
	case job.Output == "":
		return nil, errNoOutput
	case job.Append && job.Plan == nil:
		return nil, refusal.Errorf("--step finish cannot tell which files are new; with --append, give it --plan FILE")
	}
	job.Resume = true // the tasks' files are there
	return perform(ctx, job, func(c *call, ctx context.Context) (*Report, error) {
		if err := c.openForTasks(ctx); err != nil {
			return nil, err
		}
		if deletes := c.target.Draft().Deletes(); job.Plan == nil && len(deletes) > 0 {
			return nil, refusal.Errorf("%s is the output of no input that is there now, and only a plan can say whether to delete it; give --plan FILE, as --print-plan printed it",
				c.target.Directory.Path(deletes[0]))
		}
		p, err := c.plan(ctx)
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
		return c.commit(ctx, func(ctx context.Context) error { return sink.Finish(ctx, p.Directory, nil, p.Outdated, c.sinkTools()) })
	})
}
