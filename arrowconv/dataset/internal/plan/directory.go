package plan

import (
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/provenance"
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

// NeedsFolder reports whether a file of the job goes into a folder, or below it.
func (d *Directory) NeedsFolder(folder string) bool { return d.outputFolders[folder] }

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
