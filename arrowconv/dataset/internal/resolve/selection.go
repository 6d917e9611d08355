package resolve

import (
	"cmp"
	"errors"
	"slices"

	"github.com/tfarrow/tfarrow/arrowconv/internal/cause"
	"github.com/tfarrow/tfarrow/arrowconv/internal/choice"
	"github.com/tfarrow/tfarrow/arrowconv/internal/infer"
	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/schema"
)

// prepareSpec gives a spec the job's format and columns, and drops an explosion that the job replaces.
func (r *Resolver) prepareSpec(spec *schema.Spec) error {
	spec.Format = cmp.Or(r.options.Format, spec.Format)
	if spec.Format == schema.Raw && len(spec.Features) == 0 {
		spec.Features = record.RawSpec().Features
	}
	if len(r.options.Explode) > 0 {
		spec.Explode = nil
	}
	selection := r.options.Selection
	if selection.IsEmpty() || r.options.IsReverse {
		return nil
	}
	selection.Unreadable = r.unreadable
	picked, err := pickedColumns(selection, spec)
	if errors.Is(err, choice.ErrOnlyFolders) {
		r.picksOnlyFolders = true
		return nil
	}
	spec.Columns = picked
	return err
}

// PickForReverse returns a spec with the columns of a selection. The way back makes that for each table, since only a table knows its structs.
func (r *Resolver) PickForReverse(spec *schema.Spec, selection choice.Selection) (_ *schema.Spec, err error) {
	if selection.IsEmpty() {
		return spec, nil
	}
	selection.Unreadable = r.unreadable
	selection.OnUnknownExclusion = func(error) {} // it may be one of the table's, which the way back checks
	picked := *spec
	if picked.Columns, err = pickedColumns(selection, spec); err == nil {
		err = picked.Validate()
	}
	return &picked, cause.Unlabelled(schema.ErrInvalid, err)
}

func pickedColumns(selection choice.Selection, spec *schema.Spec) ([]string, error) {
	switch all := spec.ColumnNames(); {
	case spec.Format == schema.Protobuf:
		return selection.ResolvePaths(spec)
	case len(spec.Columns) > 0:
		return selection.Resolve(all, spec.Columns)
	default:
		return selection.Resolve(all, all)
	}
}

// Prepare gives a spec the job's format and columns, and validates it.
func (r *Resolver) Prepare(spec *schema.Spec) error {
	if err := r.prepareSpec(spec); err != nil {
		return err
	}
	return spec.Validate()
}

// omitUnreadable reports whether the job can do without a feature of a features.json, and if so notes that.
func (r *Resolver) omitUnreadable(feature string) bool {
	if r.options.Selection.MayIncludeFeature(feature) {
		return false
	}
	r.unreadable = append(r.unreadable, feature)
	return true
}

// wouldPickFunc returns a diagnose.Expectation's WouldPick, for the spec of a survey. A key that
// turns up after the sample, and that a pattern matches or no exclusion does, must not be dropped unnoticed.
func wouldPickFunc(selection choice.Selection, spec *schema.Spec, survey *infer.Survey) func(schema.Section, []byte) bool {
	if !spec.Sampled || selection.IsEmpty() || selection.Names() != nil {
		return nil
	}
	sampled := make(map[schema.Section]map[string]bool)
	for _, section := range record.Sections {
		sampled[section] = make(map[string]bool)
	}
	for key := range survey.Each {
		sampled[key.Section][key.Name] = true
	}
	wasSampled := func(name string) bool {
		return slices.ContainsFunc(record.Sections[:], func(section schema.Section) bool { return sampled[section][name] })
	}
	includes := func(column string) bool { return selection.Includes(column, wasSampled) }
	layout := record.LayoutOf(spec.Format)
	includesPrefixed := func(section schema.Section, name string) bool {
		return includes(layout.PrefixedColumn(record.Key{Section: section, Name: name}))
	}
	notExcluded := choice.Selection{Exclude: selection.Exclude}

	return func(section schema.Section, key []byte) bool {
		if sampled[section][string(key)] {
			return false
		}
		name := string(key)
		switch {
		case section == schema.Features:
			renamesIntoWanted := func(other schema.Section) bool { return sampled[other][name] && includesPrefixed(other, name) }
			return includes(name) || slices.ContainsFunc(record.Sections[:], renamesIntoWanted)
		case sampled[schema.Features][name]:
			return includesPrefixed(section, name)
		}
		// The context may yet get the key too.
		return includes(name) || includesPrefixed(section, name) && notExcluded.Includes(name, wasSampled)
	}
}
