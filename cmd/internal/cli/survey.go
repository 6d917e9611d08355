package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/tfarrow/tfarrow/arrowconv"
	"github.com/tfarrow/tfarrow/cmd/internal/console"
	"github.com/tfarrow/tfarrow/cmd/internal/inputs"
	"github.com/tfarrow/tfarrow/schema"
)

// What inference holds of a pipe, to convert it afterwards.
const (
	pipeSampleRecords = 10_000
	pipeSampleBytes   = 64 << 20
)

func (j *job) converts() bool { return !j.printSpec && !j.inspect && !j.printSurvey }

// samplesPipes reports whether each pipe gets a sample of its own. Describing a pipe reads all of it.
func (j *job) samplesPipes() bool {
	return j.inferRecords == 0 && !j.inspect && !j.printSurvey && slices.ContainsFunc(j.inputs, inputs.Input.IsPipe)
}

func (j *job) inferSpec(ctx context.Context) (*schema.Spec, error) {
	opts := []arrowconv.Option{arrowconv.WithFormat(schema.Format(j.format)), arrowconv.WithColumns(j.columns...), arrowconv.WithWarnings(&j.warnings)}
	var spec *schema.Spec
	var err error
	if j.fromSurveys == "" && !j.samplesPipes() {
		pass := j.console.StartPass("inferring", inputs.TotalSize(j.inputs))
		spec, err = arrowconv.Infer(ctx, inputs.Names(j.inputs), append(j.surveyOptions(pass), opts...)...)
		pass.End()
	} else {
		var survey *arrowconv.Survey
		if survey, err = j.survey(ctx, opts...); err == nil {
			spec, err = survey.Spec(opts...)
		}
	}
	if errors.Is(err, arrowconv.ErrNoFeatures) && len(j.inputs) > 0 {
		err = fmt.Errorf("%s: %w", j.describeArguments(), err)
	}
	return spec, err
}

func (j *job) describeArguments() string {
	if len(j.inputs) == 1 {
		return j.inputs[0].Name
	}
	return fmt.Sprintf("%s and %s", j.inputs[0].Name, console.Count(int64(len(j.inputs)-1), "more input"))
}

func (j *job) surveyOptions(pass *console.Pass) []arrowconv.Option {
	opts := []arrowconv.Option{
		arrowconv.WithWorkers(j.workers), arrowconv.WithMemory(int64(j.memory)),
		arrowconv.WithOpener(j.opener.Func(&pass.Bytes, j.converts())),
	}
	if j.limit > 0 {
		opts = append(opts, arrowconv.WithLimit(j.limit))
	}
	if j.inferRecords > 0 {
		opts = append(opts, arrowconv.WithSample(j.inferRecords, 0))
	}
	if j.maxBadRecords > 0 {
		var skipped int64
		opts = append(opts, arrowconv.WithBadRecords(func(bad *arrowconv.RecordError) error {
			err := j.allowSkip(&skipped, bad)
			if err == nil && !j.converts() { // a conversion meets it again, and reports it then
				j.announceSkip(bad)
			}
			return err
		}))
	}
	return opts
}

// survey counts the features of the inputs, or reads counts that other runs printed.
func (j *job) survey(ctx context.Context, opts ...arrowconv.Option) (*arrowconv.Survey, error) {
	if j.fromSurveys != "" {
		return readSurveys(j.fromSurveys)
	}
	pass := j.console.StartPass("inferring", inputs.TotalSize(j.inputs))
	defer pass.End()
	opts = append(j.surveyOptions(pass), opts...)
	if !j.samplesPipes() {
		return arrowconv.Scan(ctx, inputs.Names(j.inputs), opts...)
	}
	all := new(arrowconv.Survey)
	for rest := j.inputs; len(rest) > 0 && (j.limit == 0 || all.Records() < j.limit); {
		// Take the files up to the next pipe, or else that pipe.
		n, more := slices.IndexFunc(rest, inputs.Input.IsPipe), slices.Clip(opts)
		if n < 0 {
			n = len(rest)
		} else if n == 0 {
			n, more = 1, append(more, arrowconv.WithSample(pipeSampleRecords, pipeSampleBytes))
		}
		if j.limit > 0 {
			more = append(more, arrowconv.WithLimit(j.limit-all.Records()))
		}
		part, err := arrowconv.Scan(ctx, inputs.Names(rest[:n]), more...)
		if err != nil {
			return nil, err
		}
		if err := all.Merge(part); err != nil {
			return nil, err
		}
		rest = rest[n:]
	}
	return all, nil
}

func readSurveys(path string) (_ *arrowconv.Survey, err error) {
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
	}
	all := new(arrowconv.Survey)
	for decoder, n := json.NewDecoder(file), 0; ; n++ {
		var part arrowconv.Survey
		if err := decoder.Decode(&part); errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: survey %d: %w", path, n, err)
		}
		if err := all.Merge(&part); err != nil {
			return nil, err
		}
	}
}

// describeInputs is --inspect and --print-survey.
func (j *job) describeInputs(ctx context.Context, given *schema.Spec) error {
	opts := []arrowconv.Option{arrowconv.WithFormat(schema.Format(j.format)), arrowconv.WithColumns(j.columns...)}
	if given != nil {
		opts = []arrowconv.Option{arrowconv.WithFormat(formatOf(given))}
		if _, keys := bytesColumns(given); j.printSurvey {
			opts = append(opts, arrowconv.WithColumns(keys...)) // all that --utf8 auto will ask about
		}
	}
	survey, err := j.survey(ctx, opts...)
	if err != nil {
		return err
	}
	if j.inspect {
		return printInspection(survey, j.limit > 0 || j.inferRecords > 0)
	}
	text, err := survey.MarshalJSON()
	if err != nil {
		return err
	}
	return printText(printableJSON(text) + "\n")
}
