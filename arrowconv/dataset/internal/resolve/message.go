package resolve

import (
	"fmt"
	"slices"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/arrowconv/internal/cause"
	"github.com/tfarrow/tfarrow/arrowconv/internal/choice"
	"github.com/tfarrow/tfarrow/schema"
)

// ErrNoSurvey is described as dataset.ErrNoSurvey.
var ErrNoSurvey = refusal.Errorf("records of the formats protobuf and tensorboard have no features to survey")

// retypeOf returns the feature that retypes the field at a path of a Protobuf spec. It adds one if there is none.
func retypeOf(spec *schema.Spec, flag, path string) (*schema.Feature, error) {
	if at := slices.IndexFunc(spec.Features, func(f schema.Feature) bool { return f.Name == path }); at >= 0 {
		return &spec.Features[at], nil
	}
	var found *schema.MessageField
	var nearby []string
	spec.WalkFields(func(other string, field schema.MessageField) bool {
		if other == path {
			found = &field
		}
		nearby = append(nearby, other)
		return choice.IsWithin(path, other)
	})
	switch {
	case found == nil:
		return nil, refusal.Errorf("%s: %s", flag, choice.NoSuchColumn(path, nearby))
	case found.DType() == "":
		return nil, refusal.Errorf("%s: the field %q is of the type %s, which cannot be changed", flag, path, found.Type)
	}
	spec.Features = append(spec.Features, schema.Feature{Name: path, Kind: schema.FixedLen, DType: found.DType()})
	return &spec.Features[len(spec.Features)-1], nil
}

// columnOfPath returns the one of a spec's columns that a path lies in, or "".
func columnOfPath(path string, columns []string) string {
	for _, column := range columns {
		if choice.IsWithin(path, column) {
			return column
		}
	}
	return ""
}

// renameFields renames the picked fields of a Protobuf spec's own message, and the paths that lead into them.
func (o *Options) renameFields(spec *schema.Spec, columns []schema.Column) error {
	newNames := make(map[string]string)
	for _, c := range columns {
		if name := o.newName(c.Field.Name); name != c.Field.Name && c.Section == schema.MessageFields {
			newNames[c.Field.Name] = name
		}
	}
	if len(newNames) == 0 {
		return nil
	}
	if spec.Format == schema.TensorBoard {
		return refusal.Errorf("--rename: the columns of the format tensorboard cannot be renamed; if a key=value folder has the name of one, rename the folder")
	}
	oldNames := spec.ColumnNames()
	rename := func(path *string) {
		column := columnOfPath(*path, oldNames)
		if name, isRenamed := newNames[column]; isRenamed {
			*path = name + (*path)[len(column):]
		}
	}
	spec.Messages = slices.Clone(spec.Messages)
	spec.Messages[0].Fields = slices.Clone(spec.Messages[0].Fields)
	for i := range spec.Messages[0].Fields {
		rename(&spec.Messages[0].Fields[i].Name)
	}
	for i := range spec.Features {
		rename(&spec.Features[i].Name)
	}
	for _, paths := range []*[]string{&spec.Columns, &spec.Explode} {
		*paths = slices.Clone(*paths)
		for i := range *paths {
			rename(&(*paths)[i])
		}
	}
	if err := cause.Unlabelled(schema.ErrInvalid, spec.Validate()); err != nil {
		return fmt.Errorf("--rename: %w, whether that is picked or not", err)
	}
	return nil
}
