package scan

import (
	"context"

	"github.com/tfarrow/tfarrow/arrowconv/internal/infer"
)

// A Surveyor adds up the surveys of steps.
type Surveyor struct {
	// Total is added to.
	Total *infer.Survey
	// Skip may be nil, as in [StartRows].
	Skip Skipper
	// Choices, unless nil, end the reading as soon as no spec with those choices can come of it.
	Choices *infer.Choices
}

// Run surveys all that a config without a Plan reads.
func (s Surveyor) Run(ctx context.Context, config Config) error {
	config.SkipsBad = s.Skip != nil
	scan := Start(ctx, config)
	defer scan.Stop()
	for {
		step, err := scan.Next()
		if step == nil {
			return err
		}
		if err := s.Add(step); err != nil {
			return err
		}
	}
}

// Add counts one step, or returns the error that ends the survey.
func (s Surveyor) Add(step *Step) error {
	if step.EndsInput || step.Survey != nil {
		s.Total.AddCompression(step.Compression)
	}
	if step.Survey == nil {
		return nil
	}
	if err := s.Total.AddBlock(step.Survey); err != nil {
		return err
	}
	// Damage between blocks brings no records, and the search for a contradiction takes as long as there are keys.
	if s.Choices != nil && step.Survey.Survey.Records > 0 {
		if err := s.Total.Contradiction(*s.Choices); err != nil {
			return err
		}
	}
	for _, fault := range step.Survey.Faults {
		if s.Skip == nil {
			return fault
		}
		s.Total.AddSkip(fault)
		if err := s.Skip(fault); err != nil {
			return err
		}
	}
	return nil
}
