package plan

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/outputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
)

// These checks keep each of a job's single files off its inputs, off the other outputs, and off whatever may not be replaced.

// CheckFiles refuses some files unless all of them may be written. output is the one that gets the rows, or "".
func (r *Request) CheckFiles(ctx context.Context, output string, sideFiles []string) error {
	paths := sideFiles
	if output != "" {
		paths = append([]string{output}, sideFiles...)
	}
	pathAt := make(map[string]string)
	for _, path := range paths {
		if err := r.checkFile(ctx, path); err != nil {
			return err
		}
		place, err := r.placeOf(ctx, path)
		if err != nil {
			return outputs.CannotWrite(path, err)
		}
		other, taken := pathAt[place]
		// The report follows the rejects, so /dev/stdout and /dev/stderr may be one pipe for those two.
		sharesStream := taken && other != path && other != output && outputs.IsStream(ctx, r.Store, path)
		switch {
		case !taken || sharesStream || r.isNullDevice(ctx, path):
			pathAt[place] = path
		case other == path:
			return refusal.Errorf("%s is given for two outputs; give -o, --report and --rejects a file each", path)
		default:
			return refusal.Errorf("%s and %s are one file, which is given for two outputs; give -o, --report and --rejects a file each", other, path)
		}
	}
	return nil
}

// placeOf returns a key that all names of an output share, whether or not it exists yet.
func (r *Request) placeOf(ctx context.Context, path string) (string, error) {
	if info, exists, _ := outputs.Stat(ctx, r.Store, path); exists {
		return inputs.Identity(info), nil
	}
	resolved, err := r.resolve(path)
	return foldCase(resolved), err
}

// resolve returns the path that writing to path would reach.
func (r *Request) resolve(path string) (string, error) {
	if fileSystem, ok := r.Store.FileSystem(path); ok {
		return fileSystem.Resolve(path)
	}
	return stores.Clean(path), nil
}

func (r *Request) isNullDevice(ctx context.Context, path string) bool {
	info, exists, _ := outputs.Stat(ctx, r.Store, path)
	return path == os.DevNull || exists && r.isAt(ctx, info, os.DevNull)
}

// cannotLookAt describes a failed Stat of an output. A name that is too long is the job's fault, and not the store's.
func cannotLookAt(path string, err error) error {
	if errors.Is(err, syscall.ENAMETOOLONG) {
		return refusal.Errorf("%w", outputs.CannotWrite(path, err))
	}
	return outputs.CannotWrite(path, err)
}

func (r *Request) checkFile(ctx context.Context, path string) error {
	info, exists, err := outputs.Stat(ctx, r.Store, path)
	switch {
	case err != nil:
		return cannotLookAt(path, err)
	case !exists:
		return r.checkFolderOf(ctx, path)
	case info.Kind == storage.Stream:
		return nil
	case info.Kind == storage.Folder:
		return refusal.Errorf("%s is a directory, but a file is needed; add a file's name", path)
	}
	for _, in := range r.Inputs {
		if inputs.SameFile(in.Info, info) {
			return refusal.Errorf("%s is also an input, and an input is never overwritten; choose another name", path)
		}
	}
	if r.isAt(ctx, info, r.SpecFile) {
		return refusal.Errorf("%s is also the spec, and an input is never overwritten; choose another name", path)
	}
	if r.isAt(ctx, info, r.SurveysFile) {
		return refusal.Errorf("%s also holds the surveys, and an input is never overwritten; choose another name", path)
	}
	if path != inputs.Stdio && !r.Overwrite && !r.Resume {
		return refusal.Errorf("%s already exists; use --overwrite to replace it", path)
	}
	return nil
}

// checkFolderOf wants the folder of a new file to exist, since a missing one is more likely a typo than a wish.
func (r *Request) checkFolderOf(ctx context.Context, path string) error {
	if _, hasFolders := r.Store.FileSystem(path); !hasFolders {
		return nil
	}
	place, err := r.resolve(path)
	if err == nil {
		_, err = r.Store.Stat(ctx, stores.Dir(place))
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

// isAt reports whether path, which may be empty, leads to the file or folder that info describes.
func (r *Request) isAt(ctx context.Context, info storage.Info, path string) bool {
	if path == "" {
		return false
	}
	other, err := r.Store.Stat(ctx, path)
	return err == nil && inputs.SameFile(info, other)
}
