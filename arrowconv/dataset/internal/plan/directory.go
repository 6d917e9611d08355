package plan

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/provenance"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wording"
)

// SuccessName is the empty file that marks a directory as complete.
const SuccessName = "_SUCCESS"

// A Directory is an output directory as it was before the job. Paths below it are relative, with slashes.
type Directory struct {
	request *Request
	path    string
	// outputFolders are the folders that get a file, and those above them.
	outputFolders map[string]bool
	// sideFiles are those of the job's other outputs that lie in the directory.
	sideFiles []string

	contents contents
	// earlier has what each of the contents' tables says of itself.
	earlier map[string]*provenance.File
}

// Path returns where a file of the directory lies.
func (d *Directory) Path(relative string) string {
	return stores.Join(stores.Clean(d.path), relative)
}

// Folders returns the folders that the directory had, itself among them.
func (d *Directory) Folders() []string { return slices.Sorted(maps.Keys(d.contents.folders)) }

// HadFolder reports whether a folder was there before the job.
func (d *Directory) HadFolder(folder string) bool { return folder == "." || d.contents.folders[folder] }

// ProbeTakingBack reports whether the job can write files and remove them again, and leave the directory as it was.
// To a bucket it sends one request.
func (d *Directory) ProbeTakingBack(ctx context.Context) bool {
	if d.contents.hasSuccess || len(d.contents.tables) > 0 {
		return false
	}
	// A store refuses to delete even an object that is not there, if the job lacks the permission.
	return !stores.IsURL(d.path) || d.request.Store.Remove(ctx, d.Path(".tfarrow-absent")) == nil
}

// Tables returns the Parquet and Arrow files that the directory had.
func (d *Directory) Tables() (tables []string) {
	for _, t := range d.contents.tables {
		tables = append(tables, t.relative)
	}
	return tables
}

// HasSplitList reports whether the directory had a list of its splits for Hugging Face.
func (d *Directory) HasSplitList() bool { return d.contents.hasSplitList }

// HasOther reports whether the directory had a visible file of that name which is no table.
func (d *Directory) HasOther(name string) bool {
	return slices.Contains(d.contents.others, d.Path(name))
}

// IsOfTFDS reports whether one of the directory's tables, old or new, is named after a split of a TFDS dataset. Any other is named after its input.
func (d *Directory) IsOfTFDS(table string) bool {
	all := d.request.Inputs
	earlier := d.earlier[table]
	switch {
	case len(all) > 0 && all[0].OfSplit != nil:
		return true
	case earlier == nil:
		return false
	case earlier.Origin == nil:
		return !strings.HasPrefix(table, "part-")
	}
	return !strings.HasSuffix(strings.TrimSuffix(table, path.Ext(table)), path.Base(earlier.Input))
}

// NeedsFolder reports whether a file of the job goes into a folder, or below it.
func (d *Directory) NeedsFolder(folder string) bool { return d.outputFolders[folder] }

// MustBeNew reports whether the job may neither keep nor replace anything.
func (d *Directory) MustBeNew() bool { return !d.request.Overwrite && !d.request.Resume }

// CheckAlone is for a directory that must be new. It fails if another job has written to it since
// it was listed. own are the files that this job has written. A local directory has a lock in place of this check.
func (d *Directory) CheckAlone(ctx context.Context, own map[string]bool) error {
	if !d.MustBeNew() || !stores.IsURL(d.path) {
		return nil
	}
	now := *d
	if err := now.list(ctx); err != nil {
		return err
	}
	if now.contents.hasSuccess {
		return appearedError(d.Path(SuccessName))
	}
	isKnown := make(map[string]bool)
	for output := range own {
		isKnown[d.Path(output)] = true
	}
	for _, other := range d.contents.others {
		isKnown[other] = true
	}
	found := slices.DeleteFunc(now.contents.others, func(other string) bool { return !strings.Contains(path.Base(other), ".tfrecord") })
	for _, table := range now.contents.tables {
		found = append(found, table.file.Path)
	}
	if at := slices.IndexFunc(found, func(file string) bool { return !isKnown[file] }); at >= 0 {
		return appearedError(found[at])
	}
	return nil
}

func appearedError(file string) error {
	return refusal.Errorf("%s has appeared since the job began, so another job is writing to that directory, and their files may be mixed; give each a directory of its own", file)
}

// earlierFiles returns the earlier outputs by name.
func (d *Directory) earlierFiles() []*provenance.File {
	return slices.SortedFunc(maps.Values(d.earlier), func(a, b *provenance.File) int { return strings.Compare(a.Output, b.Output) })
}

func (d *Directory) isBehindLink(output string) bool {
	return slices.ContainsFunc(d.contents.links, func(link string) bool { return strings.HasPrefix(output, link+"/") })
}

func foldersOf(items []Item) map[string]bool {
	folders := map[string]bool{".": true}
	for _, item := range items {
		for folder := path.Dir(item.Output); !folders[folder]; folder = path.Dir(folder) {
			folders[folder] = true
		}
	}
	return folders
}

func (d *Directory) warnOfOthers() {
	if others := d.contents.others; len(others) > 0 {
		d.request.Warn(fmt.Sprintf("the output directory holds %s, such as %s, that readers of the dataset may trip over; keep other files elsewhere",
			wording.Total(len(others), "other file"), others[0]))
	}
}
