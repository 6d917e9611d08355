package reverse

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/arrowconv/internal/choice"
	"github.com/tfarrow/tfarrow/arrowconv/internal/encode"
	"github.com/tfarrow/tfarrow/schema"
)

// pickColumns finds the table's columns that the job wants. spec is the one that is given or stored, or nil.
// It returns the job's selection, with fields in place of structs.
func (j *Job) pickColumns(t *table, spec *schema.Spec) (choice.Selection, error) {
	inSpec := make(map[string]bool)
	if spec != nil {
		inSpec = setOf(spec.ColumnNames())
	}
	// A sparse feature is a struct, and so is a picture unless its path is written or left out by itself.
	all := flatten(t.Schema().Fields(), func(name string) bool {
		path := name + "/path"
		return inSpec[name] && (t.Schema().HasField(path) || !inSpec[path] && !slices.Contains(j.Selection.Exclude, path))
	})
	var names []string
	for _, c := range all {
		names = append(names, c.Name)
	}
	exists := setOf(names)
	selection := j.Selection
	selection.Columns = withFields(selection.Columns, all, exists)
	selection.Exclude = withFields(selection.Exclude, all, exists)
	if err := checkSelection(selection, t, spec, names); err != nil {
		return selection, refusal.Errorf("%w", err)
	}
	// tfarrow adds both of its source columns or neither, and only to a table that has a spec.
	hasSourceColumns := spec != nil && !slices.ContainsFunc(encode.SourceColumns, func(name string) bool { return !exists[name] || inSpec[name] })
	t.columns = slices.DeleteFunc(all, func(c flatColumn) bool {
		isPicked := selection.Includes(c.Name, func(name string) bool { return exists[name] })
		return !isPicked || hasSourceColumns && slices.Contains(encode.SourceColumns, c.Name)
	})
	if _, err := schema.FromArrow(t.Schema()); hasSourceColumns && err != nil && j.isFirst("source columns") {
		j.Account.Hint("_file and _record are taken for those of --source-columns, and left out; if they are your own, add them to the spec")
	}
	return selection, nil
}

// withFields replaces each entry of a selection that names a struct by the columns of its fields.
func withFields(entries []string, all []flatColumn, exists map[string]bool) (expanded []string) {
	for _, entry := range entries {
		before := len(expanded)
		for _, c := range all {
			if c.Name != entry && slices.Contains(c.parents, entry) && !slices.Contains(entries, c.Name) {
				expanded = append(expanded, c.Name)
			}
		}
		if len(expanded) == before || exists[entry] {
			expanded = append(expanded, entry)
		}
	}
	return expanded
}

// checkSelection refuses an entry that stands for no column. A spec has its own check of Columns.
func checkSelection(selection choice.Selection, t *table, spec *schema.Spec, names []string) error {
	if spec != nil {
		selection.Columns = nil
		exists := setOf(names)
		names = slices.Concat(names, slices.DeleteFunc(spec.ColumnNames(), func(name string) bool { return exists[name] }))
	}
	if t.input.Number > 0 { // a column that is not wanted need not be in every input
		selection.OnUnknownExclusion = func(error) {}
	}
	if selection.IsEmpty() {
		return nil
	}
	if _, err := selection.Resolve(names, names); !errors.Is(err, choice.ErrOnlyFolders) {
		return err
	}
	return nil
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// declaredFields returns the picked columns with the types that their writer had, as far as Parquet loses those.
func (t *table) declaredFields() (fields []arrow.Field, err error) {
	stored, isReadable := t.WritersFields()
	declared := make(map[string]arrow.DataType)
	for _, c := range flatten(stored, func(string) bool { return false }) {
		declared[c.Name] = c.Type
	}
	for _, c := range t.columns {
		leaf, lists := encode.LeafOf(c.Type)
		if !isReadable && leaf.ID() == arrow.FIXED_SIZE_BINARY { // which may be such as polars' Int128
			return nil, fmt.Errorf("column %q: its writer's type is not known; cast it, leave it out with --exclude, or give a --spec that takes it as bytes", c.Name)
		}
		if own, isDeclared := declared[c.Name]; isDeclared {
			if _, ownLists := encode.LeafOf(own); ownLists == lists && leaf.ID() != arrow.DECIMAL128 {
				c.Type = own
			}
		}
		fields = append(fields, c.Field)
	}
	return fields, nil
}

// startReading has the table read only the sources of the picked columns. It returns the schema of [table.prepare]'s batches.
func (t *table) startReading(folders []arrow.Field) (*arrow.Schema, error) {
	var sources []string
	var fields []arrow.Field
	for _, c := range t.columns {
		sources = append(sources, c.source)
		fields = append(fields, c.Field)
	}
	if err := t.Narrow(slices.Compact(sources)); err != nil {
		return nil, err
	}
	for _, c := range t.columns {
		places := t.Schema().FieldIndices(c.source)
		if len(places) != 1 {
			return nil, fmt.Errorf("there are two columns named %q; rename one", c.source)
		}
		t.sources = append(t.sources, places[0])
	}
	t.prepared = arrow.NewSchema(append(fields, folders...), nil)
	return t.prepared, nil
}

// prepare returns the picked columns of one of the table's batches, and those that its folders supply. The caller must release it.
func (t *table) prepare(batch arrow.RecordBatch) (arrow.RecordBatch, error) {
	arrays := make([]arrow.Array, 0, t.prepared.NumFields())
	defer func() {
		for _, a := range arrays {
			a.Release()
		}
	}()
	for i := range t.columns {
		arrays = append(arrays, t.columns[i].takeFrom(batch.Column(t.sources[i])))
	}
	for i := len(arrays); i < t.prepared.NumFields(); i++ {
		column, err := t.folderColumn(t.prepared.Field(i), batch.NumRows())
		if err != nil {
			return nil, err
		}
		arrays = append(arrays, column)
	}
	return array.NewRecordBatch(t.prepared, arrays, batch.NumRows()), nil
}
