// Package resolve settles the one spec of a job. It starts from a given spec or from the
// survey of the inputs, and applies the user's edits: the columns, their types, and exploding.
package resolve

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/account"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
	"github.com/tfarrow/tfarrow/arrowconv/internal/cause"
	"github.com/tfarrow/tfarrow/arrowconv/internal/choice"
	"github.com/tfarrow/tfarrow/arrowconv/internal/decode"
	"github.com/tfarrow/tfarrow/arrowconv/internal/diagnose"
	"github.com/tfarrow/tfarrow/arrowconv/internal/infer"
	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wording"
	"github.com/tfarrow/tfarrow/schema"
)

// Options are the fields of a dataset.Job that decide its spec, and are described there.
type Options struct {
	Spec       *schema.Spec
	SpecFile   string
	ProtoPaths []string
	// IsTFDS says that the input is a TFDS folder. FeaturesFile is its features.json, if it has one, and is the spec unless there is another.
	IsTFDS       bool
	FeaturesFile string
	// StoresBytes, unless nil, reports whether the records have bytes under a key.
	StoresBytes func(key string) bool
	Format      schema.Format
	// Settled, unless nil, stands for all the other options but Selection and SkipsBad, which says that the job skips bad records.
	Settled  *Settled
	SkipsBad bool

	Selection             choice.Selection
	UTF8, Bytes           []string
	Decodings             []Decoding
	FindText, FindTensors bool
	Explode               []string
	Rename                map[string]string
	PlainNames            bool
	SourceColumns         bool

	// Folders are the keys of the inputs' key=value folders. Each becomes a column, unless the output KeepsFolders.
	Folders []inputs.FolderKey
	// KeepsFolders is set for a directory. RenamesFolders lets an entry of Rename stand for a folder's column.
	KeepsFolders, RenamesFolders bool
	// IsReverse makes features of the folder columns of a table that is given as the SpecFile, and leaves the Selection to [Resolver.PickForReverse].
	IsReverse bool

	// SampleRecords, unless 0, makes inference stop after that many records or, unless it is 0, SampleBytes.
	SampleRecords, SampleBytes int64
	SurveysFile                string
	// RowLimit is 0 for none.
	RowLimit int64
}

// changesColumns reports whether the job retypes, renames or explodes columns of its spec.
func (o *Options) changesColumns() bool {
	return len(o.UTF8)+len(o.Bytes)+len(o.Decodings)+len(o.Explode)+len(o.Rename) > 0 || o.PlainNames || o.FindText || o.FindTensors
}

// looksAtValues reports whether the job needs a survey even if its spec is given.
func (o *Options) looksAtValues() bool {
	return o.FindText || o.FindTensors || len(shapeKeys(o.Decodings)) > 0
}

// checkInference refuses the options of inference in a job that has none.
func (o *Options) checkInference() error {
	const why = "has no effect, since --spec or --tfds gives the columns and nothing is inferred; leave it out"
	switch {
	case o.Spec == nil && o.SpecFile == "" && o.FeaturesFile == "" || o.looksAtValues():
	case o.SampleRecords > 0:
		return refusal.Errorf("--infer-records " + why)
	case o.SurveysFile != "":
		return refusal.Errorf("--from-surveys " + why)
	}
	return nil
}

// A Resolver holds a job's options, and the spec that they give.
type Resolver struct {
	options Options
	inputs  []inputs.Input
	store   *stores.Router
	account *account.Account

	// given is valid, and has the job's format and columns. It is nil if the spec is to be inferred.
	given *schema.Spec
	// unreadable are the features of a features.json that were left out.
	unreadable []string
	// picksOnlyFolders is set if none of the given spec's columns is wanted.
	picksOnlyFolders bool
	earlier          earlierFiles
}

// New returns a Resolver, once it has loaded the job's own spec, if there is one.
func New(ctx context.Context, options Options, all []inputs.Input, store *stores.Router, account *account.Account) (r *Resolver, err error) {
	if err := options.checkInference(); err != nil {
		return nil, err
	}
	for _, folder := range options.Folders {
		options.Selection.Folders = append(options.Selection.Folders, folder.Key)
	}
	r = &Resolver{options: options, inputs: all, store: store, account: account}
	r.given, err = r.loadGiven(ctx)
	return r, err
}

// Given returns the job's own spec with its format and columns, or nil. The caller must not change it.
func (r *Resolver) Given() *schema.Spec { return r.given }

// Selection returns the job's columns, which may stand for its folders too.
func (r *Resolver) Selection() choice.Selection { return r.options.Selection }

// HasChoices reports whether the user has said anything about the records: a spec, a format, columns or types.
func (r *Resolver) HasChoices() bool {
	return r.given != nil || r.options.Format != "" || !r.options.Selection.IsEmpty() || r.options.changesColumns()
}

// Explodes reports whether a record may give any number of rows.
func (r *Resolver) Explodes() bool {
	return len(r.options.Explode) > 0 || r.given != nil && (len(r.given.Explode) > 0 || r.given.Format == schema.TensorBoard)
}

// Scope returns what a survey must count to settle the spec, or nil if that needs none.
func (r *Resolver) Scope() *infer.Scope {
	if r.given == nil {
		return new(r.SurveyScope())
	}
	if scope := r.SurveyScope(); len(scope.Picked) > 0 && r.options.looksAtValues() {
		return &scope
	}
	return nil
}

// SurveyScope returns all that the spec could depend on. For a given spec, that is its columns of plain bytes, and the shape keys of Decode.
func (r *Resolver) SurveyScope() infer.Scope {
	shapes := shapeKeys(r.options.Decodings)
	if r.given != nil {
		_, keys := bytesColumns(r.given)
		if len(shapes) > 0 {
			keys = slices.Concat(keys, shapes, typedBytesKeys(r.given)) // a rank also depends on the number of arrays
		}
		return infer.Scope{Format: record.LayoutOf(r.given.Format).Format(), Picked: keys}
	}
	picked := r.options.Selection.Names()
	if len(picked) > 0 {
		picked = slices.Concat(picked, shapes)
	}
	return infer.Scope{Format: r.options.Format, Picked: picked}
}

// Choices returns what inference is told of the columns, or nil if the spec is given.
func (r *Resolver) Choices() *infer.Choices {
	if r.given != nil {
		return nil
	}
	choices := &infer.Choices{Selection: r.options.Selection, Widened: widenedColumns(r.options.Decodings), IsLimited: r.options.RowLimit > 0}
	if r.earlier.exist() {
		choices.Earlier = r.earlierColumn
	}
	return choices
}

// A Resolved is a job's spec, and the plan for decoding by it.
type Resolved struct {
	// Spec is nil if only the columns of folders are picked.
	Spec     *schema.Spec
	Decoding *decode.Plan
}

// Settle is [Resolver.Resolve] after whatever survey the spec needs.
func (r *Resolver) Settle(ctx context.Context, how Surveying) (_ *Resolved, err error) {
	if r.options.Settled != nil {
		return r.pickSettled()
	}
	var survey *infer.Survey
	if scope := r.Scope(); scope != nil {
		survey, err = r.Survey(ctx, how, *scope)
		if err != nil {
			return nil, err
		}
	}
	return r.Resolve(ctx, how.Inputs, survey)
}

// Resolve returns the final spec for some inputs, and gives the warnings and hints about it. survey is nil if Scope is.
func (r *Resolver) Resolve(ctx context.Context, all []inputs.Input, survey *infer.Survey) (*Resolved, error) {
	resolved, found, err := r.resolve(survey, r.account.Log)
	if err != nil {
		return nil, nameInputs(all, err)
	}
	r.account.Log.Expect(resolved.Decoding.Expected)
	r.warnOfTensorsReadRaw(found)
	if r.given == nil {
		r.hintAtTypes(ctx, all, found)
	}
	return resolved, nil
}

// Try is [Resolver.Resolve] for a survey that is not the final one. It says nothing, and returns nil if no spec comes of it.
func (r *Resolver) Try(survey *infer.Survey) *Resolved {
	resolved, _, err := r.resolve(survey, nil)
	if err != nil {
		return nil
	}
	return resolved
}

// Equal reports whether two specs decode alike. Either may be nil.
func Equal(a, b *Resolved) bool { return a != nil && b != nil && reflect.DeepEqual(a.Spec, b.Spec) }

func (r *Resolver) resolve(survey *infer.Survey, log *diagnose.Log) (_ *Resolved, found findings, err error) {
	spec, err := r.startingSpec(survey, log)
	if spec != nil && err == nil {
		found = newFindings(spec, survey)
		r.keepEarlierTypes(found)
		err = r.edit(spec, survey, found)
	}
	if err != nil {
		return nil, nil, err
	}
	additions, err := r.nameColumns(spec)
	if err != nil {
		return nil, nil, err
	}
	decoding, err := decode.NewPlan(spec, additions)
	if err != nil {
		return nil, nil, err
	}
	expected := decoding.Expected
	if r.given != nil {
		expected.NamesLeftOut = !expected.Picked
	} else if spec != nil {
		expected.WouldPick = wouldPickFunc(r.options.Selection, spec, survey)
		expected.MayLackKeys = r.earlier.exist()
	}
	return &Resolved{Spec: spec, Decoding: decoding}, found, r.earlier.check(expected.Columns, log)
}

// startingSpec returns a copy of the given spec, or the inferred one. It is nil if no column of the records is wanted.
func (r *Resolver) startingSpec(survey *infer.Survey, log *diagnose.Log) (spec *schema.Spec, err error) {
	switch {
	case r.picksOnlyFolders:
		err = choice.ErrOnlyFolders
	case r.given != nil:
		spec = cloneSpec(r.given)
	default:
		r.earlier.expectKeys(survey)
		spec, err = survey.Spec(*r.Choices(), log)
	}
	if errors.Is(err, choice.ErrOnlyFolders) && !r.options.KeepsFolders && !r.Explodes() {
		return nil, nil
	}
	return spec, err
}

// edit applies the job's choices of types and rows to a valid spec.
func (r *Resolver) edit(spec *schema.Spec, survey *infer.Survey, found findings) error {
	if spec.Format.IsMessage() && (r.options.FindText || r.options.FindTensors) {
		return refusal.Errorf("--utf8 auto and --decode auto look at features, which the format %s does not have; name the fields by their paths", spec.Format)
	}
	if r.options.FindText {
		found.markText()
	}
	if r.options.FindTensors {
		found.markTensors()
	}
	if err := r.retypeColumns(spec, survey); err != nil {
		return err
	}
	return explode(spec, r.options.Explode)
}

// explode sets a valid spec's Explode. A fault is then the flag's, so its error does not call the spec invalid.
func explode(spec *schema.Spec, lists []string) error {
	if len(lists) == 0 {
		return nil
	}
	spec.Explode = lists
	err := cause.Unlabelled(schema.ErrInvalid, spec.Validate())
	if err == nil {
		return nil
	}
	names := append(spec.ColumnNames(), string(schema.FeatureLists), string(schema.ExampleFeatures))
	for _, name := range spec.ColumnNames() {
		if group, _, isBelow := strings.Cut(name, "/"); isBelow {
			names = append(names, group)
		}
	}
	for _, name := range lists {
		if suggestion := wording.DidYouMean(name, names); suggestion != "" && !slices.Contains(names, name) {
			return fmt.Errorf("%w%s", err, suggestion)
		}
	}
	return err
}

// hintAtTypes names the flag that would give an inferred spec better types, if there is one.
func (r *Resolver) hintAtTypes(ctx context.Context, all []inputs.Input, found findings) {
	if r.options.IsTFDS {
		r.account.Hint("the dataset has no features.json, so its columns are inferred from the records; --decode gives them types and shapes")
	} else if hint := inputs.TFDSHint(ctx, r.store, all); hint != "" {
		r.account.Hint(hint)
	}
	columns := slices.DeleteFunc(found.undecodedTensors(), func(name string) bool { return slices.Contains(r.options.Bytes, name) })
	switch {
	case len(columns) == 1:
		r.account.Hint(fmt.Sprintf("the column %q holds serialized tensors; add --decode auto to get arrays", columns[0]))
	case len(columns) > 1:
		r.account.Hint(fmt.Sprintf("%d columns, such as %q, hold serialized tensors; add --decode auto to get arrays", len(columns), columns[0]))
	}
}

// nameInputs says which inputs had no features, if that is the error.
func nameInputs(all []inputs.Input, err error) error {
	switch {
	case !errors.Is(err, infer.ErrNoFeatures) || len(all) == 0:
		return err
	case len(all) == 1:
		return fmt.Errorf("%s: %w", all[0].Name, err)
	}
	return fmt.Errorf("%s and %s: %w", all[0].Name, wording.Total(len(all)-1, "more input"), err)
}
