package plan

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
)

// OpenRecordDirectory is [Request.OpenDirectory] for TFRecord files with an extension. Such
// a file cannot say who wrote it, so none is kept or deleted, and only Overwrite replaces one.
func (r *Request) OpenRecordDirectory(ctx context.Context, extension string) (*Plan, error) {
	if err := r.checkDirectoryPath(ctx); err != nil {
		return nil, err
	}
	items, err := nameOutputs(r.Inputs, naming{extension: extension, isOfTables: true})
	if err != nil {
		return nil, err
	}
	t, err := r.claimDirectory(ctx, items)
	if err != nil {
		return nil, err
	}
	d := t.Directory
	if err := d.list(ctx); err != nil {
		return nil, err
	}
	if tables := d.contents.tables; len(tables) > 0 {
		return nil, refusal.Errorf("%s holds tables, such as %s, that the records would mix with; choose another directory", d.path, tables[0].relative)
	}
	own := make(map[string]bool)
	for _, item := range t.items {
		own[d.Path(item.Output)] = true
	}
	// Only what the listing shows can be in the way.
	for _, found := range slices.Concat(d.contents.others, d.folderPaths()) {
		if !own[found] {
			continue
		}
		if err := r.checkFile(ctx, found); err != nil {
			return nil, err
		}
	}
	d.contents.others = slices.DeleteFunc(d.contents.others, func(found string) bool { return own[found] })
	if err := d.checkNoOtherRecords(ctx); err != nil {
		return nil, err
	}
	if d.contents.hasSuccess && !r.Overwrite {
		return nil, refusal.Errorf("%s already holds output; use --overwrite to replace it", d.path)
	}
	d.warnOfOthers()
	return t.Draft(), nil
}

func (d *Directory) folderPaths() (paths []string) {
	for folder := range d.contents.folders {
		paths = append(paths, d.Path(folder))
	}
	return paths
}

// withoutExtensions drops a table's, and what it has kept of a record file's: a.tfrecord.gz.parquet becomes a.
func withoutExtensions(name string) string {
	for _, extensions := range []string{".parquet .parq .pq .arrow .arrows .feather .ipc", ".gz .zlib .zst", ".tfrecord .tfrecords .array_record .riegeli"} {
		extension := path.Ext(name)
		if slices.Contains(strings.Fields(extensions), strings.ToLower(extension)) && path.Base(name) != extension {
			name = strings.TrimSuffix(name, extension)
		}
	}
	return name
}
