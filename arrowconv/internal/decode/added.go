package decode

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tfarrow/tfarrow/arrowconv/internal/builder"
	"github.com/tfarrow/tfarrow/arrowconv/internal/cause"
	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/schema"
)

// FoldersKey is the key of the schema metadata that lists, as JSON, the columns that were added for key=value folders.
const FoldersKey = "tfarrow.folders"

// Additions are what a table holds besides the values of its records.
type Additions struct {
	// Folders are columns that follow the spec's, with the value of each input's folder, or null.
	Folders []FolderColumn
	// Filled has the key of the folders that fill in some of the spec's own columns, by the column's name.
	Filled map[string]string
	// Order, unless nil, names the columns that come first.
	Order []string
	// dropsOthers leaves out the columns that Order does not name. They are still decoded.
	dropsOthers bool
	// SourceColumns adds _file and _record, last.
	SourceColumns bool
}

// A FolderColumn holds the values of the key=value folders with one key.
type FolderColumn struct {
	Key  string `json:"key"`
	Name string `json:"name"`
	// DType is Int64 or UTF8.
	DType schema.DType `json:"dtype"`
}

var sourceFields = []arrow.Field{
	{Name: "_file", Type: arrow.BinaryTypes.String},
	{Name: "_record", Type: arrow.PrimitiveTypes.Int64},
}

// Only returns the additions for a table of just those columns, in that order.
func (a Additions) Only(columns []string) Additions {
	a.Order = columns
	a.dropsOthers = true
	a.Folders = slices.DeleteFunc(slices.Clone(a.Folders), func(folder FolderColumn) bool { return !slices.Contains(columns, folder.Name) })
	a.SourceColumns = a.SourceColumns && slices.ContainsFunc(sourceFields, func(field arrow.Field) bool { return slices.Contains(columns, field.Name) })
	return a
}

func (a *Additions) fields() (fields []arrow.Field) {
	for _, folder := range a.Folders {
		fields = append(fields, arrow.Field{Name: folder.Name, Type: folder.DType.ArrowType(), Nullable: true})
	}
	if a.SourceColumns {
		fields = append(fields, sourceFields...)
	}
	return fields
}

// extend returns a spec's schema with the additions. order has, for each
// of its fields, that field's place among the spec's followed by the added ones.
func (a *Additions) extend(own *arrow.Schema) (extended *arrow.Schema, order []int, err error) {
	fields := append(own.Fields(), a.fields()...)
	placeOf := make(map[string]int, len(fields))
	for i, field := range fields {
		if _, taken := placeOf[field.Name]; taken {
			return nil, nil, cause.Errorf(schema.ErrInvalid, "--source-columns adds a column %q, and there is one already; --exclude or --rename it", field.Name)
		}
		placeOf[field.Name] = i
	}
	names := slices.Clone(a.Order)
	for _, field := range fields {
		if !a.dropsOthers {
			names = append(names, field.Name)
		}
	}
	var ordered []arrow.Field
	for _, name := range names {
		if place, isUnplaced := placeOf[name]; isUnplaced {
			delete(placeOf, name)
			order = append(order, place)
			ordered = append(ordered, fields[place])
		}
	}
	metadata := own.Metadata()
	if len(ordered) < len(fields) {
		metadata = arrow.Metadata{} // the spec would describe columns that are not there
	}
	if len(a.Folders) > 0 {
		text, _ := json.Marshal(a.Folders) // plain fields cannot fail
		metadata = arrow.NewMetadata(slices.Concat(metadata.Keys(), []string{FoldersKey}), slices.Concat(metadata.Values(), []string{string(text)}))
	}
	return arrow.NewSchema(ordered, &metadata), order, nil
}

// appendRows fills the added columns, whose nodes are the last ones, for count records from first on.
func (a *Additions) appendRows(nodes []*builder.Node, input *record.Input, first int64, count int) {
	if a.SourceColumns {
		own := len(nodes) - len(sourceFields)
		appendStrings(nodes[own], strings.ToValidUTF8(input.Name, "\ufffd"), count)
		appendIntegers(nodes[own+1], first, 1, count)
		nodes = nodes[:own]
	}
	for i, folder := range a.Folders {
		node := nodes[len(nodes)-len(a.Folders)+i]
		switch value := input.Folders[folder.Key]; {
		case value == nil:
			node.AppendNulls(count)
		case folder.DType == schema.Int64:
			number, _ := strconv.ParseInt(*value, 10, 64) // the column would otherwise be one of strings
			node.AddRows(count)
			appendIntegers(node, number, 0, count)
		default:
			node.AddRows(count)
			appendStrings(node, *value, count)
		}
	}
}

func appendStrings(node *builder.Node, value string, count int) {
	for range count {
		copy(node.Data.Extend(len(value)), value)
		node.EndRow(len(value))
	}
}

func appendIntegers(node *builder.Node, first, step int64, count int) {
	values := arrow.GetData[int64](node.Data.Extend(count * arrow.Int64SizeBytes))
	for i := range values {
		values[i] = first + step*int64(i)
	}
}
