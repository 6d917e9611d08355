package outputs

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
)

// Stat describes an output. It reports false if there is nothing at path yet.
//
// It does so too if a bucket will not tell, as S3 will not for a missing key unless the caller
// may list the bucket. It is then for the commit to find that the key is taken.
func Stat(ctx context.Context, store storage.Store, path string) (info storage.Info, exists bool, err error) {
	if path == inputs.Stdio {
		info, err = inputs.StatStdio(os.Stdout)
	} else {
		info, err = store.Stat(ctx, path)
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) && stores.IsURL(path) {
		return storage.Info{}, false, nil
	}
	return info, err == nil && info.Kind != storage.Link, err
}

// IsDirectory reports whether an output is a directory: it exists as one, or ends in a slash.
func IsDirectory(ctx context.Context, store storage.Store, path string) bool {
	info, exists, _ := Stat(ctx, store, path) // the checks report an error
	return exists && info.Kind == storage.Folder || EndsInSlash(path)
}

// EndsInSlash reports whether a path can only be a directory's.
func EndsInSlash(path string) bool { return path != "" && os.IsPathSeparator(path[len(path)-1]) }

// IsStream reports whether an output is standard output, a pipe or a device.
func IsStream(ctx context.Context, store storage.Store, path string) bool {
	info, exists, _ := Stat(ctx, store, path) // the checks report an error
	return path == inputs.Stdio || exists && info.Kind == storage.Stream
}
