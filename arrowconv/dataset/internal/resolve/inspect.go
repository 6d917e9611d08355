package resolve

import (
	"context"

	"github.com/tfarrow/tfarrow/arrowconv/internal/infer"
)

// Inspect surveys the records as they are. It warns of the options that this ignores.
func (r *Resolver) Inspect(ctx context.Context, how Surveying) (*infer.Survey, error) {
	scope := r.SurveyScope()
	if r.given != nil {
		scope.Picked = nil
	}
	survey, err := r.Survey(ctx, how, scope)
	if err != nil {
		return nil, err
	}

	if r.options.FeaturesFile != "" {
		survey.Declared = r.given
	}

	const remedy = "--head N shows the rows of a conversion"
	options := &r.options
	switch {
	case options.Spec != nil || options.SpecFile != "":
		r.account.Warn("--inspect shows the records as they are, and ignores all of --spec but its format; " + remedy)
	case options.FeaturesFile != "" && !options.Selection.IsEmpty():
		r.account.Warn("--inspect shows every feature of a --tfds dataset, and ignores --columns and --exclude; " + remedy)
	case options.changesColumns():
		r.account.Warn("--inspect shows the records as they are, and ignores --utf8, --bytes, --decode, --rename and --explode; " + remedy)
	}
	if r.given == nil && !options.Selection.IsEmpty() {
		if err := survey.Narrow(options.Selection); err != nil {
			r.account.Warn(err.Error())
		}
	}
	return survey, nil
}
