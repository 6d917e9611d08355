package reverse

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/recordfile"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/arrowconv/internal/cause"
	"github.com/tfarrow/tfarrow/arrowconv/internal/encode"
	"github.com/tfarrow/tfarrow/schema"
)

// specOf returns the job's spec, else the one that is stored in a table, else the one that follows from its types.
func (j *Job) specOf(t *table) (*schema.Spec, error) {
	if given := j.Resolver.Given(); given != nil {
		return j.withFolderFeatures(given, t), nil
	}
	spec, err := schema.FromArrow(t.Schema())
	if errors.Is(err, schema.ErrNoSpec) {
		spec, err = j.specOfTypes(t)
	}
	if err != nil {
		return nil, err
	}
	spec = j.withFolderFeatures(spec, t)
	return spec, cause.Unlabelled(schema.ErrInvalid, j.Resolver.Prepare(spec))
}

func (j *Job) specOfTypes(t *table) (*schema.Spec, error) {
	var names []string
	for _, field := range t.Schema().Fields() {
		names = append(names, field.Name)
	}
	if selection := j.Selection; !selection.IsEmpty() {
		if _, err := selection.Resolve(names, nil); err != nil {
			return nil, refusal.Errorf("%w", err)
		}
	}
	fields, err := t.DeclaredFields()
	if err != nil {
		return nil, err
	}
	return encode.SpecOfTypes(slices.DeleteFunc(fields, j.leavesOutOf(t)))
}

// leavesOutOf returns a function that says which columns of a table the job does not want.
func (j *Job) leavesOutOf(t *table) func(arrow.Field) bool {
	selection := j.Selection
	return func(field arrow.Field) bool {
		return !selection.Includes(field.Name, t.Schema().HasField) || slices.Contains(t.leftOut, field.Name)
	}
}

// planOf returns the plan for a table, and the place in it of each of the plan's columns.
func (j *Job) planOf(t *table) (*recordfile.Plan, []int, error) {
	plan, err := j.planOfSpec(t)
	if err != nil {
		return nil, nil, err
	}
	t.extended = arrow.NewSchema(append(t.Schema().Fields(), folderFields(plan, t)...), nil)
	places, err := plan.Match(t.extended, j.leavesOutOf(t))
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
		if j.Resolver.Given() != nil || column.Feature == nil || places[i] < 0 || encode.HasOnlyNulls(t.extended.Field(places[i]).Type) {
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
	if !slices.Contains(j.warned, kind) {
		j.warned = append(j.warned, kind)
		j.Account.Warn(message)
	}
}
