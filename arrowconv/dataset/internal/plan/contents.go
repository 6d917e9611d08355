package plan

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/provenance"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/splits"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
)

// contents is what an output directory holds before a job.
type contents struct {
	// tables are the files that readers take for part of the dataset.
	tables     []table
	hasSuccess bool
	// hasSplitList says that there is a file named [splits.FileName].
	hasSplitList bool
	// others are the visible files that are no table, which readers of the dataset may trip over.
	others []string
	// folders holds the relative paths of all folders, and links those that are links.
	folders map[string]bool
	links   []string
}

type table struct {
	file     storage.Info
	relative string
}

// isTableName reports whether readers of the dataset would take a file of that name for part of it.
func isTableName(name string) bool {
	extension := strings.ToLower(path.Ext(name))
	return extension == ".parquet" || extension == ".arrow"
}

// list fills d.contents.
func (d *Directory) list(ctx context.Context) error {
	d.contents = contents{folders: make(map[string]bool)}
	return d.scanFolder(ctx, ".")
}

// readContents lists the directory and reads what its tables say of themselves. It refuses tables from elsewhere.
func (d *Directory) readContents(ctx context.Context, items []Item) error {
	if err := d.list(ctx); err != nil {
		return err
	}
	if err := d.readTables(ctx); err != nil {
		return err
	}
	for _, item := range items {
		if d.outputFolders[item.Output] || d.contents.folders[item.Output] {
			return refusal.Errorf("%s is a directory, but the output of %s needs that name; move it, or choose another directory", d.Path(item.Output), item.Input.Name)
		}
	}
	return nil
}

func (d *Directory) scanFolder(ctx context.Context, folder string) error {
	entries, err := d.request.Store.List(ctx, d.Path(folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return d.scanEntries(ctx, folder, entries)
}

func (d *Directory) scanEntries(ctx context.Context, folder string, entries []storage.Info) error {
	d.contents.folders[folder] = true
	listBelow := func(ctx context.Context, i int) ([]storage.Info, error) {
		if entries[i].Kind != storage.Folder || inputs.IsHidden(filepath.Base(entries[i].Path)) {
			return nil, nil
		}
		return d.request.Store.List(ctx, entries[i].Path)
	}
	return stores.Gather(ctx, stores.IsURL(d.path), len(entries), listBelow, func(i int, below []storage.Info) error {
		return d.scanEntry(ctx, entries[i], path.Join(folder, filepath.Base(entries[i].Path)), below)
	})
}

// scanEntry takes a file, or a folder with the entries below it.
func (d *Directory) scanEntry(ctx context.Context, entry storage.Info, relative string, below []storage.Info) error {
	switch {
	case relative == SuccessName:
		return d.addSuccess(entry)
	case relative == splits.FileName:
		d.contents.hasSplitList = true
	case inputs.IsHidden(path.Base(relative)):
	case entry.Kind == storage.Folder:
		return d.scanEntries(ctx, relative, below)
	case d.outputFolders[relative]:
		return d.scanLinkedFolder(ctx, entry, relative)
	case isTableName(relative):
		d.contents.tables = append(d.contents.tables, table{file: entry, relative: relative})
	case !slices.Contains(d.sideFiles, relative):
		d.contents.others = append(d.contents.others, entry.Path)
	}
	return nil
}

// scanLinkedFolder is for what stands where shards must go, and is no folder itself. Other links are not followed.
func (d *Directory) scanLinkedFolder(ctx context.Context, link storage.Info, relative string) error {
	target, err := d.request.Store.Stat(ctx, link.Path)
	if err != nil || target.Kind != storage.Folder {
		return refusal.Errorf("%s is not a directory, but outputs must go there; move it, or choose another directory", link.Path)
	}
	d.contents.links = append(d.contents.links, relative)
	return d.scanFolder(ctx, relative)
}

func (d *Directory) addSuccess(entry storage.Info) error {
	if entry.Kind != storage.File || entry.Size > 0 {
		return refusal.Errorf("%s was written by another tool; choose another directory", entry.Path)
	}
	d.contents.hasSuccess = true
	return nil
}

func (d *Directory) readTables(ctx context.Context) error {
	d.earlier = make(map[string]*provenance.File)
	// A wide spec or survey, times many files, is too much to hold. So files share
	// one copy of each spec, and a survey is read again when it is needed.
	specs := make(map[string]string)
	tables := d.contents.tables
	read := func(ctx context.Context, i int) (*provenance.File, error) { return d.readTable(ctx, tables[i]) }
	return stores.Gather(ctx, stores.IsURL(d.path), len(tables), read, func(i int, earlier *provenance.File) error {
		specs[earlier.Spec] = cmp.Or(specs[earlier.Spec], earlier.Spec)
		earlier.Spec = specs[earlier.Spec]
		if earlier.Survey != nil {
			earlier.Survey.Counts = nil
		}
		d.earlier[tables[i].relative] = earlier
		return nil
	})
}

// readTable takes a table only if a job wrote it to that very place.
func (d *Directory) readTable(ctx context.Context, t table) (*provenance.File, error) {
	earlier, err := provenance.Read(ctx, d.request.Store, t.file)
	if err == nil && earlier.Output != provenance.Storable(t.relative) {
		err = errors.New("it was written as " + earlier.Output)
	}
	switch {
	case errors.As(err, new(provenance.ReadFailure)) && stores.IsURL(d.path):
		return nil, err // an outage says nothing about the file
	case err != nil:
		return nil, refusal.Errorf("%s would mix into the dataset, and no conversion to this directory wrote it (%w); move it, or choose another directory", t.file.Path, err)
	}
	earlier.Output = t.relative // which JSON may not have been able to hold
	return earlier, nil
}
