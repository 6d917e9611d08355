package cli

import (
	"cmp"
	"context"
	"slices"
	"unicode/utf8"

	"github.com/tfarrow/tfarrow/arrowconv"
	"github.com/tfarrow/tfarrow/schema"
	"github.com/tfarrow/tfarrow/schema/specfile"
)

// loadSpec returns the spec of --spec, with --format and --columns applied, or nil.
func (j *job) loadSpec() (*schema.Spec, error) {
	if j.spec == "" {
		return nil, nil
	}
	spec, err := specfile.LoadAs(j.spec, schema.Format(j.format))
	if err != nil {
		return nil, usageError{err}
	}
	if len(j.columns) > 0 {
		spec.Columns = j.columns
	}
	return spec, spec.Validate()
}

// resolveSpec returns the spec to convert with: the given one, or else an inferred one, with --utf8 and --bytes applied.
func (j *job) resolveSpec(ctx context.Context, spec *schema.Spec) (_ *schema.Spec, err error) {
	if spec == nil {
		spec, err = j.inferSpec(ctx)
	} else if j.findsText() {
		err = j.findText(ctx, spec)
	}
	if err != nil {
		return nil, err
	}
	all := *spec
	all.Columns = nil
	columns, err := all.Layout()
	if err != nil {
		if columns, err = spec.Layout(); err != nil { // only the picked ones need fit the limits
			return nil, err
		}
	}
	named := slices.DeleteFunc(slices.Clone(j.utf8), func(name string) bool { return name == "auto" })
	if err := retype(columns, "--utf8", named, schema.UTF8); err != nil {
		return nil, err
	}
	if err := retype(columns, "--bytes", j.bytes, schema.Bytes); err != nil {
		return nil, err
	}
	return spec, spec.Validate()
}

func retype(columns []schema.Column, flag string, names []string, dtype schema.DType) error {
	for _, name := range names {
		i := slices.IndexFunc(columns, func(c schema.Column) bool { return c.Field.Name == name })
		if i < 0 {
			return usagef("%s: there is no column %q", flag, name)
		}
		f := columns[i].Feature
		if f == nil || f.DType != schema.Bytes && f.DType != schema.UTF8 {
			return usagef("%s: the column %q does not hold bytes or strings", flag, name)
		}
		f.DType = dtype
	}
	return nil
}

// bytesColumns returns the spec's columns that might be text, and their keys.
func bytesColumns(spec *schema.Spec) (columns []schema.Column, keys []string) {
	all, _ := spec.Layout() // loadSpec has validated it
	for _, column := range all {
		if column.Feature != nil && column.Feature.DType == schema.Bytes {
			columns, keys = append(columns, column), append(keys, column.Feature.Keys()[0])
		}
	}
	return columns, keys
}

// findText makes strings of the bytes columns whose values are all text.
func (j *job) findText(ctx context.Context, spec *schema.Spec) error {
	columns, keys := bytesColumns(spec)
	if len(columns) == 0 {
		return nil
	}
	survey, err := j.survey(ctx, arrowconv.WithFormat(formatOf(spec)), arrowconv.WithColumns(keys...))
	if err != nil {
		return err
	}
	type place struct {
		inContext bool
		key       string
	}
	isText := make(map[place]bool)
	for _, f := range survey.Features() {
		isText[place{f.Section == schema.Features, f.Key}] = slices.Contains(f.DTypes, schema.UTF8)
	}
	for _, column := range columns {
		inContext := column.Section == schema.Features || spec.Format == schema.RankingExample
		defaults, _ := column.Default.([]string)
		if isText[place{inContext, column.Feature.Keys()[0]}] && !slices.ContainsFunc(defaults, func(s string) bool { return !utf8.ValidString(s) }) {
			column.Feature.DType = schema.UTF8
		}
	}
	return nil
}

func formatOf(spec *schema.Spec) schema.Format { return cmp.Or(spec.Format, schema.Example) }
