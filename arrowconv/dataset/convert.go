package dataset

import (
	"context"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/outputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/arrowconv/internal/decode"
	"github.com/tfarrow/tfarrow/schema"
	"github.com/tfarrow/tfarrow/schema/specfile"
)

// Convert carries out a job. If it returns no error, every record of every
// input is in the output, or is a skip that the job allowed.
//
// After an error no file is partial, and an output that was being replaced is
// still whole. A directory keeps the files that were finished, for Resume, and
// has no _SUCCESS. When ctx ends, Convert removes its unfinished files and
// returns the context's error, without waiting long for a pipe that is blocked.
func Convert(ctx context.Context, job Job) (*Report, error) {
	return runJob(ctx, job, (*run).convert)
}

// convert checks the outputs before the work of inference, and commits them after all else.
func (r *run) convert(ctx context.Context) (*Report, error) {
	switch {
	case len(r.job.Inputs) == 0 && r.job.Task == nil:
		return nil, errNoInput
	case r.job.Output == "":
		return nil, errNoOutput
	}
	given, err := r.start(ctx)
	if err != nil {
		return nil, err
	}
	r.directory, err = r.checkOutputs(ctx)
	if err != nil {
		return nil, err
	}
	if given == nil && r.mayGuess(ctx) {
		if g := r.newGuess(ctx); g != nil {
			return g.convert(ctx)
		}
	}
	return r.settleAndConvert(ctx, given)
}

// settleAndConvert reads the inputs twice, if the spec depends on them.
func (r *run) settleAndConvert(ctx context.Context, given *schema.Spec) (*Report, error) {
	c, err := r.settleConversion(ctx, given)
	if err != nil {
		return nil, err
	}
	return c.writeOutputs(ctx)
}

func (r *run) settleConversion(ctx context.Context, given *schema.Spec) (*conversion, error) {
	spec, err := r.settleSpec(ctx, given, surveyForConversion)
	if err != nil {
		return nil, err
	}
	return r.newConversion(spec)
}

// newConversion is for the job's final spec.
func (r *run) newConversion(spec *schema.Spec) (*conversion, error) {
	plan, err := decode.NewPlan(spec, r.job.SourceColumns)
	if err != nil {
		return nil, err
	}
	plan.Expected.WouldPick = r.wouldPick
	r.log.Expect(plan.Expected)
	if r.isSingleOutput && !r.job.SourceColumns {
		r.warnOfLostPartitions(plan.Schema)
	}
	return &conversion{run: r, job: &r.job, plan: plan}, nil
}

func (r *run) outputRules() *outputs.Rules {
	job := &r.job
	return &outputs.Rules{
		Store:       r.store,
		Arguments:   job.Inputs,
		Inputs:      r.inputs,
		SpecFile:    specfile.File(job.SpecFile),
		SurveysFile: job.SurveysFile,
		Overwrite:   job.Overwrite,
		Resume:      job.Resume,
		Warn:        r.notify.warn,
	}
}

// checkOutputs refuses whatever must not be written, and returns the output directory if there is one.
func (r *run) checkOutputs(ctx context.Context) (*outputs.Directory, error) {
	job := &r.job
	rules := r.outputRules()
	switch {
	case !outputs.IsDirectory(ctx, r.store, job.Output):
		r.isSingleOutput = true
		return nil, r.checkSingleOutput(ctx, rules)
	case job.Limit != nil:
		return nil, refusal.Errorf("--limit needs a single file as OUTPUT, not a directory")
	case job.Task != nil:
		return r.openTaskDirectory(ctx, rules)
	}
	naming := outputs.Naming{Extension: job.Format.Extension(), IsJoined: job.FileSize > 0}
	return rules.OpenDirectory(ctx, r.files, job.Output, naming, job.sideFiles())
}

func (r *run) checkSingleOutput(ctx context.Context, rules *outputs.Rules) error {
	job := &r.job
	splits := inputs.Splits(r.inputs)
	switch {
	case job.Resume:
		return refusal.Errorf("--resume needs a directory as OUTPUT; end it with /")
	case job.FileSize > 0:
		return refusal.Errorf("--file-size needs a directory as OUTPUT; end it with /")
	case len(splits) > 1:
		return refusal.Errorf("the splits %s cannot share one file; pick one with --split, or write a directory by ending OUTPUT with /", strings.Join(splits, ", "))
	}
	if err := rules.CheckFiles(ctx, job.Output, job.sideFiles()); err != nil {
		return err
	}
	rules.WarnOfColon(job.Output)
	if job.Format.isMisnamedAs(job.Output) {
		r.notify.warn(fmt.Sprintf("%s will hold %s, whatever its extension says", job.Output, job.Format.title()))
	}
	return nil
}

// warnOfLostPartitions is for a single output, which has no folders. A column of the same name most likely holds the values.
func (r *run) warnOfLostPartitions(columns *arrow.Schema) {
	for _, key := range outputs.PartitionKeys(r.inputs) {
		if !columns.HasField(key) {
			r.notify.warn(fmt.Sprintf("a single output loses the values of the %s=... folders; write a directory, or add --source-columns", key))
		}
	}
}
