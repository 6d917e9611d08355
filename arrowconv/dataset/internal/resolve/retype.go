package resolve

import (
	"fmt"
	"slices"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/arrowconv/internal/cause"
	"github.com/tfarrow/tfarrow/arrowconv/internal/choice"
	"github.com/tfarrow/tfarrow/arrowconv/internal/infer"
	"github.com/tfarrow/tfarrow/schema"
)

// retypeColumns applies the job's UTF8, Bytes and Decode. They may name columns of a given spec that are not picked.
func (r *Resolver) retypeColumns(spec *schema.Spec, survey *infer.Survey) error {
	if len(r.options.UTF8)+len(r.options.Bytes)+len(r.options.Decodings) == 0 {
		return nil
	}
	columns, err := allColumns(spec)
	if err != nil {
		return err
	}
	for _, name := range r.options.UTF8 {
		if err := r.setStringType(spec, columns, "--utf8", name, schema.UTF8); err != nil {
			return err
		}
	}
	for _, name := range r.options.Bytes {
		if err := r.setStringType(spec, columns, "--bytes", name, schema.Bytes); err != nil {
			return err
		}
	}
	decodings, err := r.expandPatterns(spec, columns)
	if err != nil {
		return err
	}
	for _, d := range decodings {
		column, err := r.findColumn(spec, columns, "--decode", d.Column)
		if err == nil {
			err = r.decode(d, column, talliesOf(survey, spec.Format, column))
		}
		if err != nil {
			return err
		}
	}
	// The spec was valid, so a fault is a flag's.
	err = cause.Unlabelled(schema.ErrInvalid, spec.Validate())
	if err != nil && len(decodings) > 0 {
		return fmt.Errorf("--decode: %w", err)
	}
	return err
}

// allColumns returns a spec's columns, picked or not, as far as those fit the limits.
func allColumns(spec *schema.Spec) ([]schema.Column, error) {
	unpicked := *spec
	unpicked.Columns = nil
	if columns, err := unpicked.Layout(); err == nil {
		return columns, nil
	}
	return spec.Layout()
}

// findColumn returns a column that has a feature. For a field of a message, it has nothing else.
func (r *Resolver) findColumn(spec *schema.Spec, columns []schema.Column, flag, name string) (found schema.Column, err error) {
	if spec.Format == schema.Protobuf {
		found.Feature, err = retypeOf(spec, flag, name)
		return found, err
	}
	at := slices.IndexFunc(columns, func(c schema.Column) bool { return c.Field.Name == name })
	switch {
	case at < 0:
		var names []string
		for _, c := range columns {
			names = append(names, c.Field.Name)
		}
		if r.given == nil && !r.options.Selection.IsEmpty() {
			flag += ", after --columns and --exclude" // an inferred spec has no others
		}
		return found, refusal.Errorf("%s: %s", flag, choice.NoSuchColumn(name, names))
	case columns[at].Feature == nil:
		return found, refusal.Errorf("%s: the column %q is no feature of the records, and its type cannot be changed", flag, name)
	}
	return columns[at], nil
}

// setStringType makes a column plain bytes or strings, whatever meaning it had.
func (r *Resolver) setStringType(spec *schema.Spec, columns []schema.Column, flag, name string, dtype schema.DType) error {
	column, err := r.findColumn(spec, columns, flag, name)
	if err != nil {
		return err
	}
	feature := column.Feature
	if !holdsStrings(feature) {
		return refusal.Errorf("%s: the column %q does not hold bytes or strings, but %s values", flag, name, feature.DType)
	}
	feature.DType = dtype
	feature.As = nil
	return nil
}

func holdsStrings(f *schema.Feature) bool { return f.DType == schema.Bytes || f.DType == schema.UTF8 }

// warnOfTensorsReadRaw warns where the default encoding makes numbers of a serialized tensor's header.
func (r *Resolver) warnOfTensorsReadRaw(found findings) {
	for _, f := range found {
		name, meaning := f.column.Field.Name, f.column.Feature.As
		isByDefault := func(d Decoding) bool { return d.meaning.Encoding == "" && choice.Matches(d.Column, name) }
		if f.tensor != nil && meaning != nil && meaning.Encoding == schema.RawEncoding && slices.ContainsFunc(r.options.Decodings, isByDefault) {
			r.account.Warn(fmt.Sprintf("the column %q holds serialized tensors, so read as raw bytes their headers become numbers too; "+
				"use --decode auto, or give its type as %s", name, formatType(f.tensor)))
		}
	}
}
