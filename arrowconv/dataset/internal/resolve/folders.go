package resolve

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/arrowconv/internal/decode"
	"github.com/tfarrow/tfarrow/schema"
)

// nameColumns renames the columns of a valid spec, which may be nil, and returns what the table has besides them.
func (r *Resolver) nameColumns(spec *schema.Spec) (additions decode.Additions, err error) {
	o := &r.options
	additions.SourceColumns = o.SourceColumns
	renames := len(o.Rename) > 0 || o.PlainNames
	if !renames && len(o.Folders) == 0 {
		return additions, nil
	}
	var columns []schema.Column
	var names, known []string // of the picked columns, and of all
	if spec != nil {
		columns, _ = spec.Layout() // it is valid
		known = spec.ColumnNames()
	}
	// Query engines take Day and day for one column.
	byNewName := make(map[string]schema.Column)
	for _, c := range columns {
		if name := strings.ToLower(o.newName(c.Field.Name)); byNewName[name].Section == "" || name == o.newName(c.Field.Name) {
			byNewName[name] = c
		}
		if c.Section != schema.ExplodeIndex {
			names = append(names, c.Field.Name)
		}
	}

	additions.Filled = make(map[string]string)
	for _, folder := range o.Folders {
		name := o.folderName(folder.Key, slices.Contains(known, folder.Key))
		c, isTaken := byNewName[strings.ToLower(name)]
		isRenamedApart := name == o.Rename[folder.Key] // which checkRenames refuses if it is taken
		switch {
		case isTaken && !isRenamedApart:
			additions.Filled[o.newName(c.Field.Name)] = folder.Key
			if err := r.checkFill(spec.Format, c, folder.Key); err != nil {
				return additions, err
			}
		case o.addsColumn(folder):
			additions.Folders = append(additions.Folders, FolderColumn(folder, name))
		}
	}
	if len(o.Selection.Columns) > 0 && len(additions.Folders) > 0 {
		additions.Order = o.orderOf(names, additions.Folders)
	}
	if !renames {
		return additions, nil
	}
	if err := o.checkRenames(known, names, additions.Folders); err != nil || spec == nil {
		return additions, err
	}
	return additions, o.rename(spec, columns)
}

// folderName returns the name under which a reader of the output sees the folders with a key.
// Where the spec has a column of that name too, an entry of Rename is meant for that column.
func (o *Options) folderName(key string, isInSpec bool) string {
	switch {
	case o.KeepsFolders:
		return key
	case !isInSpec:
		return o.newName(key)
	case o.PlainNames:
		return plainName(key)
	}
	return key
}

// FoldersForTasks returns the job's folders as a task needs them, which is not given the job's choice of columns.
func (r *Resolver) FoldersForTasks() []inputs.FolderKey {
	folders := slices.Clone(r.options.Folders)
	for i, folder := range folders {
		folders[i].IsLeftOut = !r.options.addsColumn(folder)
	}
	return folders
}

func (o *Options) addsColumn(folder inputs.FolderKey) bool {
	return !o.KeepsFolders && !folder.IsLeftOut && o.Selection.Includes(folder.Key, func(string) bool { return false })
}

// FolderColumn returns the column of some folders.
func FolderColumn(folder inputs.FolderKey, name string) decode.FolderColumn {
	if folder.IsInteger {
		return decode.FolderColumn{Key: folder.Key, Name: name, DType: schema.Int64}
	}
	return decode.FolderColumn{Key: folder.Key, Name: name, DType: schema.UTF8}
}

// StoredFolderColumns returns the columns that a conversion has added to a table for its inputs' folders.
func StoredFolderColumns(table *arrow.Schema) (columns []decode.FolderColumn) {
	text, _ := table.Metadata().GetValue(decode.FoldersKey)
	_ = json.Unmarshal([]byte(text), &columns) // without the metadata there are none
	return columns
}

// WithFolderFeature returns a spec that also writes a folder's column to the records. It
// returns the spec as it is, and false, if the format has no features or another column has that key.
func WithFolderFeature(spec *schema.Spec, column decode.FolderColumn) (_ *schema.Spec, fits bool) {
	if slices.Contains(spec.ColumnNames(), column.Name) {
		return spec, true
	}
	if spec.Format == schema.Raw || spec.Format.IsMessage() || slices.ContainsFunc(spec.Features, func(f schema.Feature) bool { return slices.Contains(f.Keys(), column.Key) }) {
		return spec, false
	}
	feature := schema.Feature{Name: column.Name, Kind: schema.FixedLen, DType: column.DType, Nullable: true}
	if column.Key != column.Name {
		feature.ValueKey = column.Key
	}
	extended := *spec
	extended.Features = append(slices.Clip(spec.Features), feature)
	if len(spec.Columns) > 0 {
		extended.Columns = append(slices.Clip(spec.Columns), column.Name)
	}
	return &extended, true
}

// checkFill refuses a column that has the name of some folders, and cannot hold their values.
func (r *Resolver) checkFill(format schema.Format, c schema.Column, key string) error {
	for _, in := range r.inputs {
		if value, hasFolder := in.Folders()[key]; hasFolder && (format == schema.Raw || !decode.CanFill(c, value)) {
			return refusal.Errorf("%s: its %s=... folder has the name of a column, and cannot fill in its %s; keep both with --rename %s=NEW",
				in.Name, key, describeType(cmp.Or(c.Exploded, c.Field.Type)), c.Field.Name)
		}
	}
	return nil
}

// orderOf returns the new names of the spec's columns and the folders' columns, in the order in which they were picked.
func (o *Options) orderOf(columns []string, folders []decode.FolderColumn) (order []string) {
	placeOf := make(map[string]int)
	for _, column := range columns {
		order = append(order, o.newName(column))
		placeOf[o.newName(column)] = o.Selection.Place(column)
	}
	for _, folder := range folders {
		order = append(order, folder.Name)
		placeOf[folder.Name] = o.Selection.Place(folder.Key)
	}
	slices.SortStableFunc(order, func(a, b string) int { return placeOf[a] - placeOf[b] })
	return order
}
