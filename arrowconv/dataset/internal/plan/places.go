package plan

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/outputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
)

// These checks make sure, before any work, that each file of a directory has a place of its own.

func (r *Request) checkDirectoryPath(ctx context.Context) error {
	// Without its last slash, the path can be found to be a file.
	info, exists, err := outputs.Stat(ctx, r.Store, stores.Clean(r.Output))
	if !exists {
		return cannotLookAt(r.Output, err)
	}
	if info.Kind != storage.Folder {
		return refusal.Errorf("%s is not a directory, but OUTPUT ends in /; choose another name", r.Output)
	}
	for _, arg := range r.Arguments {
		if r.isAt(ctx, info, arg) {
			return refusal.Errorf("%s is both an input and the output directory; write to another directory", arg)
		}
	}
	return nil
}

// checkNameLengths asks the file system about the longest name and the longest path. It looks
// for that name in the directory itself, since a search ends early at a folder that is missing.
func (d *Directory) checkNameLengths(ctx context.Context, items []Item) error {
	if stores.IsURL(d.path) || len(items) == 0 {
		return nil
	}
	byName := slices.MaxFunc(items, func(a, b Item) int { return len(path.Base(a.Output)) - len(path.Base(b.Output)) })
	byPath := slices.MaxFunc(items, func(a, b Item) int { return len(a.Output) - len(b.Output) })
	return cmp.Or(d.checkLength(ctx, byName, path.Base(byName.Output)), d.checkLength(ctx, byPath, byPath.Output))
}

func (d *Directory) checkLength(ctx context.Context, item Item, probe string) error {
	_, err := d.request.Store.Stat(ctx, d.Path(probe))
	if errors.Is(err, syscall.ENAMETOOLONG) {
		return refusal.Errorf("%s would be written to %s, a name that is too long for the file system; shorten the input's path",
			item.Input.Name, d.Path(item.Output))
	}
	return nil
}

// checkPlaces follows links, and refuses two folders that are one, and a side file in the place of the dataset's own.
func (d *Directory) checkPlaces() error {
	folderAt := make(map[string]string)
	for _, folder := range slices.Sorted(maps.Keys(d.outputFolders)) {
		place, err := d.request.resolve(d.Path(folder))
		if errors.Is(err, syscall.ENOTDIR) {
			continue // the scan names the file that is in the way
		}
		if err != nil {
			return outputs.CannotWrite(d.Path(folder), err)
		}
		if other, taken := folderAt[place]; taken {
			return refusal.Errorf("%s and %s are one folder, so their outputs would mix; remove the link, or choose another directory", d.Path(other), d.Path(folder))
		}
		folderAt[place] = folder
	}
	for _, file := range d.request.SideFiles {
		if err := d.checkSideFile(file, folderAt); err != nil {
			return err
		}
	}
	return nil
}

func (d *Directory) checkSideFile(file string, folderAt map[string]string) error {
	place, err := d.request.resolve(file)
	if file == inputs.Stdio || err != nil {
		return nil // CheckFiles reports the error
	}
	relative, isInside := relativePlace(place, folderAt)
	switch {
	case !isInside:
	case relative == SuccessName || d.outputFolders[relative]:
		return refusal.Errorf("%s is needed for the dataset in the output directory; give that file another name", file)
	case slices.ContainsFunc(strings.Split(relative, "/"), inputs.IsHidden):
	case isTableName(relative):
		return refusal.Errorf("%s would be part of the dataset in the output directory; give that file another name", file)
	default:
		d.sideFiles = append(d.sideFiles, relative)
		d.request.Warn(file + " lies in the output directory, where readers of the dataset may trip over it")
	}
	return nil
}

// relativePlace returns the path below the directory of a resolved one. folderAt has the directory's folders by their resolved paths.
func relativePlace(place string, folderAt map[string]string) (relative string, isInside bool) {
	for {
		if folder, ok := folderAt[place]; ok {
			return path.Join(folder, relative), true
		}
		if stores.Dir(place) == place {
			return "", false
		}
		relative = path.Join(filepath.Base(place), relative)
		place = stores.Dir(place)
	}
}
