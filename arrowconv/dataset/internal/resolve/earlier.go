package resolve

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/arrowconv/internal/diagnose"
	"github.com/tfarrow/tfarrow/arrowconv/internal/infer"
	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wording"
	"github.com/tfarrow/tfarrow/schema"
)

// The files of a directory that grows are read together, by column name. So a job that
// appends keeps the type of every column that the earlier files have, and may only add columns and allow nulls.

// earlierFiles is what the specs of those files have in common. The zero value is that of no files.
type earlierFiles struct {
	// columns has, by name, a column that allows nulls if any does.
	columns map[string]schema.Column
	formats map[string]schema.Format // by column
	// schemas holds the column names of each spec, as [namesOf] gives them.
	schemas map[string]bool
}

// Follow makes the spec one that goes together with some earlier ones, which are given as JSON.
func (r *Resolver) Follow(specs []string) error {
	if len(specs) == 0 {
		return nil
	}
	e := earlierFiles{columns: make(map[string]schema.Column), formats: make(map[string]schema.Format), schemas: make(map[string]bool)}
	for _, text := range specs {
		spec := new(schema.Spec)
		err := spec.UnmarshalJSON([]byte(text))
		columns, layoutErr := spec.Layout()
		if err := cmp.Or(err, layoutErr); err != nil {
			return fmt.Errorf("an earlier file of the directory: %w", err)
		}
		e.schemas[namesOf(columns)] = true
		for _, c := range columns {
			if known, exists := e.columns[c.Field.Name]; !exists || !known.Field.Nullable {
				e.columns[c.Field.Name] = c
				e.formats[c.Field.Name] = spec.Format
			}
		}
	}
	r.earlier = e
	return nil
}

func namesOf(columns []schema.Column) string {
	var names []string
	for _, c := range columns {
		names = append(names, c.Field.Name)
	}
	slices.Sort(names)
	return fmt.Sprintf("%q", names)
}

func (e *earlierFiles) exist() bool { return e.columns != nil }

// earlierColumn returns the earlier column that one of the spec's will go together with, once it has its new name. Its Feature is nil if there is none.
func (r *Resolver) earlierColumn(column string) schema.Column {
	return r.earlier.columns[r.options.newName(column)]
}

// expectKeys adds the earlier columns' keys to a survey. Those that the new inputs lack thus become columns of
// nulls, which are picked, retyped and renamed as any other. An earlier column whose key is now renamed is left out.
func (e *earlierFiles) expectKeys(survey *infer.Survey) {
	for _, name := range slices.Sorted(maps.Keys(e.columns)) {
		if c := e.columns[name]; infer.HasOwnKey(c.Feature) {
			layout := record.LayoutOf(e.formats[name])
			survey.Expect(layout.Format(), record.Key{Section: layout.WireSection(c.Section), Name: c.Feature.Keys()[0]})
		}
	}
}

// keepEarlierTypes has the search for text and tensors find the earlier type of a column, wherever that fits the new values.
func (r *Resolver) keepEarlierTypes(found findings) {
	for i := range found {
		f := &found[i]
		earlier := r.earlierColumn(f.column.Field.Name).Feature
		switch {
		case earlier == nil:
		case earlier.As == nil:
			f.tensor = nil
			f.isText = earlier.DType == schema.UTF8 && (f.isText || f.isEmpty)
		case earlier.As.Encoding == schema.TensorEncoding && (f.isEmpty || f.tensor != nil && covers(earlier.As, f.tensor)):
			f.tensor = earlier.As
			f.isText = false
		}
	}
}

// covers reports whether tensors of one meaning can be read by another.
func covers(wide, narrow *schema.Meaning) bool {
	return wide.DType == narrow.DType && slices.EqualFunc(wide.Shape, narrow.Shape, func(a, b int) bool { return a == b || a == schema.FreeSize })
}

// check refuses a column whose type would change, and warns if readers must be told to merge the files' schemas.
func (e *earlierFiles) check(columns []schema.Column, log *diagnose.Log) error {
	if !e.exist() {
		return nil
	}
	var added, nullable []string
	for _, c := range columns {
		name := c.Field.Name
		switch earlier, exists := e.columns[name]; {
		case !exists:
			added = append(added, name)
		case describeType(earlier.Field.Type) != describeType(c.Field.Type):
			return refusal.Errorf("the column %q is %s in the earlier files, and would be %s in the new ones, so no reader could join them; "+
				"give the new one a name of its own with --rename %s=NEW", name, describeType(earlier.Field.Type), describeType(c.Field.Type), name)
		case c.Field.Nullable && !earlier.Field.Nullable:
			nullable = append(nullable, name)
		}
	}
	var changes []string
	if len(added) > 0 {
		changes = append(changes, "they add "+wording.Names(added))
	} else if !e.schemas[namesOf(columns)] {
		changes = append(changes, "they have another set of columns")
	}
	if len(nullable) > 0 {
		changes = append(changes, "they allow nulls in "+wording.Names(nullable))
	}
	if len(changes) > 0 {
		log.Note(fmt.Sprintf("the new files differ from the earlier ones: %s; read the directory with union_by_name = true in DuckDB, or with mergeSchema in Spark",
			strings.Join(changes, ", and ")))
	}
	return nil
}

// describeType names a type without saying what may be null, which files need not agree on.
func describeType(dataType arrow.DataType) string {
	nested, isNested := dataType.(arrow.NestedType)
	if !isNested {
		return dataType.String()
	}
	var parts []string
	for _, field := range nested.Fields() {
		part := describeType(field.Type)
		if dataType.ID() == arrow.STRUCT {
			part = field.Name + ": " + part
		}
		parts = append(parts, part)
	}
	text := fmt.Sprintf("%s<%s>", dataType.Name(), strings.Join(parts, ", "))
	if list, hasSize := dataType.(*arrow.FixedSizeListType); hasSize {
		text += fmt.Sprintf("[%d]", list.Len())
	}
	return text
}
