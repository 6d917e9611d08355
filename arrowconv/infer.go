package arrowconv

import (
	"context"

	"github.com/tfarrow/tfarrow/arrowconv/internal/cause"
	"github.com/tfarrow/tfarrow/arrowconv/internal/choice"
	"github.com/tfarrow/tfarrow/arrowconv/internal/infer"
	"github.com/tfarrow/tfarrow/arrowconv/internal/scan"
	"github.com/tfarrow/tfarrow/arrowconv/internal/settings"
	"github.com/tfarrow/tfarrow/schema"
)

// ErrNoFeatures is wrapped by the error for data from which no column can be inferred.
var ErrNoFeatures = infer.ErrNoFeatures

// Infer derives a spec that holds for every record of the files at paths, so
// that no value is lost. It is [Scan] and then [Survey.Spec], with their
// options, except that it ends as soon as records contradict each other.
func Infer(ctx context.Context, paths []string, opts ...Option) (*schema.Spec, error) {
	s, err := settings.Resolve(opts)
	if err != nil {
		return nil, err
	}
	choices := choicesOf(s)
	counts, err := survey(ctx, paths, s, &choices)
	if err != nil {
		return nil, err
	}
	return counts.Spec(choices, s.Log)
}

// Scan surveys every record of the files at paths, in parallel. It takes the
// options of [Open], and [WithFormat], [WithColumns] and [WithSample].
func Scan(ctx context.Context, paths []string, opts ...Option) (*Survey, error) {
	s, err := settings.Resolve(opts)
	if err != nil {
		return nil, err
	}
	counts, err := survey(ctx, paths, s, nil)
	if err != nil {
		return nil, err
	}
	return (*Survey)(infer.Seal(counts)), nil
}

func choicesOf(s *settings.Settings) infer.Choices {
	return infer.Choices{Selection: choice.Literal(s.Columns)}
}

// survey counts the features of the files. choices are as in [scan.Surveyor].
func survey(ctx context.Context, paths []string, s *settings.Settings, choices *infer.Choices) (*infer.Survey, error) {
	if s.Format.IsMessage() {
		return nil, cause.Errorf(schema.ErrInvalid, "the format %s cannot be inferred; give a spec that has it", s.Format)
	}
	config := scanConfig(paths, s)
	config.Survey = &infer.Scope{Format: s.Format, Picked: s.Columns}
	config.MaxBytes = s.SampleBytes
	isSample := s.SampleRecords > 0
	if isSample && (s.Limit == nil || s.SampleRecords < *s.Limit) {
		config.Limit = &s.SampleRecords
	}
	total := &infer.Survey{Given: s.Format, Sampled: isSample}
	err := scan.Surveyor{Total: total, Skip: s.OnBadRecord, Choices: choices}.Run(ctx, config)
	return total, publicError(err)
}
