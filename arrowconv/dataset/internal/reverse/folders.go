package reverse

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/recordfile"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/resolve"
	"github.com/tfarrow/tfarrow/schema"
)

// The values of key=value folders become features, whether an input lies in such folders or a conversion has made columns of them.

// withFolderFeatures returns a spec with a feature for each of an input's folder columns that the job wants and the spec lacks.
func (j *Job) withFolderFeatures(spec *schema.Spec, t *table) *schema.Spec {
	columns := resolve.StoredFolderColumns(t.Schema())
	values := t.input.Folders()
	for _, folder := range j.Folders {
		if values[folder.Key] != nil {
			columns = append(columns, resolve.FolderColumn(folder, folder.Key))
		}
	}
	for _, column := range columns {
		if !j.Selection.Includes(column.Name, t.Schema().HasField) {
			continue
		}
		extended, fits := resolve.WithFolderFeature(spec, column)
		if !fits {
			t.columns = slices.DeleteFunc(t.columns, func(c flatColumn) bool { return c.Name == column.Name })
			j.warnOnce("folder "+column.Key, fmt.Sprintf("the values of the %s=... folders are left out, since the records have no place for that key", column.Key))
		}
		spec = extended
	}
	return spec
}

// folderFields returns a field for each of the plan's columns that the table lacks and one of its folders supplies.
func folderFields(plan *recordfile.Plan, t *table) (fields []arrow.Field) {
	values := t.input.Folders()
	for _, c := range plan.Columns() {
		if values[c.Field.Name] == nil || c.Section != schema.Features || t.Schema().HasField(c.Field.Name) {
			continue
		}
		field := arrow.Field{Name: c.Field.Name, Type: c.Feature.DType.ArrowType()}
		if c.Feature.DType == schema.Bytes {
			field.Type = arrow.BinaryTypes.String
		}
		fields = append(fields, field)
	}
	return fields
}

// folderColumn returns the value of one of the table's folders, for that many rows.
func (t *table) folderColumn(field arrow.Field, rows int64) (arrow.Array, error) {
	text := *t.input.Folders()[field.Name]
	builder := array.NewBuilder(memory.DefaultAllocator, field.Type)
	for range rows {
		if texts, isText := builder.(*array.StringBuilder); isText {
			texts.Append(text)
		} else if err := builder.AppendValueFromString(text); err != nil {
			return nil, fmt.Errorf("the spec needs %s values in the column %q, and the folder has %q", field.Type, field.Name, text)
		}
	}
	return builder.NewArray(), nil
}
