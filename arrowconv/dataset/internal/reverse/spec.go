package reverse

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/recordfile"
	"github.com/tfarrow/tfarrow/arrowconv/internal/cause"
	"github.com/tfarrow/tfarrow/arrowconv/internal/encode"
	"github.com/tfarrow/tfarrow/schema"
)

// specOf returns the job's spec, else the one that is stored in a table, else the one that follows from its types. It picks the table's columns.
func (j *Job) specOf(t *table) (spec *schema.Spec, err error) {
	given := j.Resolver.Given()
	spec = given
	if given == nil {
		spec, err = schema.FromArrow(t.Schema())
	}
	if err != nil && !errors.Is(err, schema.ErrNoSpec) {
		return nil, err
	}
	selection, err := j.pickColumns(t, spec)
	if err != nil {
		return nil, err
	}
	if spec == nil {
		return j.specOfTypes(t)
	}
	spec = j.withFolderFeatures(spec, t)
	if given == nil {
		if err := j.Resolver.Prepare(spec); err != nil {
			return nil, cause.Unlabelled(schema.ErrInvalid, err)
		}
	}
	return j.Resolver.PickForReverse(spec, selection)
}

func (j *Job) specOfTypes(t *table) (*schema.Spec, error) {
	fields, err := t.declaredFields()
	if err != nil {
		return nil, err
	}
	spec, err := encode.SpecOfTypes(fields, j.Format)
	if err != nil {
		return nil, err
	}
	isRagged := func(f schema.Feature) bool { return f.Kind == schema.Ragged }
	if at := slices.IndexFunc(spec.Features, isRagged); at >= 0 && j.Format == "" && j.isFirst("ragged") {
		keys := spec.Features[at].Keys()
		j.Account.Hint(fmt.Sprintf("the column %q holds lists of lists, which become the keys %q and %q; add --format sequence_example to get a feature list",
			spec.Features[at].Name, keys[0], keys[1]))
	}
	spec = j.withFolderFeatures(spec, t)
	return spec, cause.Unlabelled(schema.ErrInvalid, spec.Validate())
}

// planOf returns the plan for a table, and the place in it of each of the plan's columns.
func (j *Job) planOf(t *table) (*recordfile.Plan, []int, error) {
	plan, err := j.planOfSpec(t)
	if err != nil {
		return nil, nil, err
	}
	prepared, err := t.startReading(folderFields(plan, t))
	if err != nil {
		return nil, nil, err
	}
	places, err := plan.Match(prepared, nil)
	if err != nil {
		return nil, nil, err
	}
	if err := j.checkSameForms(plan, t, places); err != nil {
		return nil, nil, err
	}
	var lacking []string
	showsPadding := false
	for i, column := range plan.Columns() {
		if places[i] < 0 && column.Feature != nil {
			lacking = append(lacking, column.Field.Name)
		}
		showsPadding = showsPadding || places[i] >= 0 && column.Feature == nil
	}
	if len(lacking) > 0 {
		j.warnOnce("lacking", fmt.Sprintf("%s lacks %d of the spec's columns, such as %q; its records will lack those features", t.input.Name, len(lacking), lacking[0]))
	}
	if plan.IsPadded() && !showsPadding {
		j.warnOnce("padding", t.input.Name+" has a list_size, and no size or mask; any padding is written as items")
	}
	return plan, places, nil
}

func (j *Job) planOfSpec(t *table) (*recordfile.Plan, error) {
	spec, err := j.specOf(t)
	if err != nil {
		return nil, err
	}
	text, err := spec.MarshalJSON()
	if err != nil || bytes.Equal(text, j.latestSpec) {
		return j.latest, err
	}
	plan, err := recordfile.NewPlan(spec)
	if err != nil {
		return nil, err
	}
	j.first = cmp.Or(j.first, plan)
	j.latest = plan
	j.latestSpec = text
	return plan, nil
}

// A form is how the records of an input hold a column.
type form struct {
	dtype schema.DType
	keys  string
	input string
}

// checkSameForms refuses inputs whose records no one spec could read.
func (j *Job) checkSameForms(plan *recordfile.Plan, t *table, places []int) error {
	const remedy = "so no one spec could read the records; give --spec"
	if plan.Format() != j.first.Format() {
		return fmt.Errorf("it has another format than %s, %s", j.Request.Inputs[0].Name, remedy)
	}
	for i, column := range plan.Columns() {
		if j.Resolver.Given() != nil || column.Feature == nil || places[i] < 0 || encode.HasOnlyNulls(t.prepared.Field(places[i]).Type) {
			continue
		}
		now := form{dtype: column.Feature.DType, keys: fmt.Sprintf("%s %q", column.Section, column.Feature.Keys()), input: t.input.Name}
		if now.dtype == schema.UTF8 {
			now.dtype = schema.Bytes
		}
		earlier, isSeen := j.forms[column.Field.Name]
		if isSeen && (earlier.dtype != now.dtype || earlier.keys != now.keys) {
			return fmt.Errorf("the column %q has another type than in %s, %s", column.Field.Name, earlier.input, remedy)
		}
		if j.forms == nil {
			j.forms = make(map[string]form)
		}
		j.forms[column.Field.Name] = now
	}
	return nil
}

// warnOnce gives only the first warning of a kind, which most likely holds for every input.
func (j *Job) warnOnce(kind, message string) {
	if j.isFirst(kind) {
		j.Account.Warn(message)
	}
}

// isFirst reports whether it is asked about a kind of message for the first time.
func (j *Job) isFirst(kind string) bool {
	if slices.Contains(j.warned, kind) {
		return false
	}
	j.warned = append(j.warned, kind)
	return true
}
