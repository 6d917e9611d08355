package objects

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"slices"
	"strings"

	"github.com/tfarrow/tfarrow/arrowconv/storage"
)

// hadoopMarkerSuffix ends the empty object by which Hadoop and EMR mark a folder.
const hadoopMarkerSuffix = "_$folder$"

// pageSize is the most entries that either service lists at once.
const pageSize = 1000

// prefix returns how the keys start that lie in the place, if that is a folder.
func (p place) prefix() string {
	if p.key == "" || strings.HasSuffix(p.key, "/") {
		return p.key
	}
	return p.key + "/"
}

func (p place) describeObject(object Object) storage.Info {
	path := p.root + object.Key
	return storage.Info{Path: path, Kind: storage.File, Size: object.Size, Version: object.Version, ID: path}
}

func (p place) describeFolder(prefix string) storage.Info {
	path := p.root + prefix
	// The slash stays where it ends a folder without a name, as in a//b.
	if !strings.HasSuffix(path, "//") {
		path = strings.TrimSuffix(path, "/")
	}
	return storage.Info{Path: path, Kind: storage.Folder, ID: p.root + prefix}
}

func (s *store) Stat(ctx context.Context, path string) (storage.Info, error) {
	at, err := s.locate(ctx, path)
	if err != nil {
		return storage.Info{}, pathError("stat", path, err)
	}
	info, err := at.stat(ctx)
	return info, pathError("stat", path, err)
}

// stat finds an object, or else a folder. An empty object with a folder's name only marks that folder.
func (p place) stat(ctx context.Context) (storage.Info, error) {
	if p.key == p.prefix() {
		return p.statFolder(ctx)
	}
	object, err := p.statObject(ctx)
	isEmpty := err == nil && object.Size == 0
	// A policy for data/* denies the key "data".
	isDenied := errors.Is(err, fs.ErrPermission)
	if !isEmpty && !isMissing(err) && !isDenied {
		return object, err
	}
	folder, folderErr := p.statFolder(ctx)
	if isMissing(folderErr) || errors.Is(folderErr, fs.ErrPermission) && !isDenied {
		return object, err
	}
	return folder, folderErr
}

func (p place) statObject(ctx context.Context) (storage.Info, error) {
	object, err := p.object(ctx)
	if err != nil {
		return storage.Info{}, err
	}
	return p.describeObject(object), nil
}

func (p place) statFolder(ctx context.Context) (storage.Info, error) {
	if _, err := p.listAtLeast(ctx, 1); err != nil {
		return storage.Info{}, err
	}
	return p.describeFolder(p.prefix()), nil
}

func (s *store) List(ctx context.Context, folder string) ([]storage.Info, error) {
	at, err := s.locate(ctx, folder)
	if err != nil {
		return nil, pathError("list", folder, err)
	}
	entries, err := at.listAtLeast(ctx, math.MaxInt)
	if err != nil {
		return nil, pathError("list", folder, err)
	}
	entries = withoutMarkers(entries)
	// The service sorts the folder "a/" after the file "a.txt".
	slices.SortStableFunc(entries, func(a, b storage.Info) int { return strings.Compare(a.Path, b.Path) })
	return slices.DeleteFunc(entries, func(entry storage.Info) bool { return entry.ID == at.root+at.prefix() }), nil
}

// listAtLeast returns that many entries of a folder, or all that it has. They include the folder's own marker, if it has one.
func (p place) listAtLeast(ctx context.Context, count int) (entries []storage.Info, err error) {
	query := Query{Prefix: p.prefix(), Limit: min(count, pageSize)}
	for len(entries) < count {
		page, err := Retry(ctx, p.retries, func() (Page, error) { return p.bucket.List(ctx, query) })
		if err != nil {
			return nil, err
		}
		for _, object := range page.Objects {
			entries = append(entries, p.describeObject(object))
		}
		for _, prefix := range page.Prefixes {
			entries = append(entries, p.describeFolder(prefix))
		}
		if page.NextToken == "" {
			break
		}
		query.Token = page.NextToken
	}
	// Only the bucket itself exists without anything in it.
	if len(entries) == 0 && p.key != "" {
		return nil, errNothingThere
	}
	return entries, nil
}

// withoutMarkers drops the empty objects that other tools write for the folders beside them.
func withoutMarkers(entries []storage.Info) []storage.Info {
	isFolder := make(map[string]bool)
	for _, entry := range entries {
		if entry.Kind == storage.Folder {
			isFolder[entry.Path] = true
		}
	}
	return slices.DeleteFunc(entries, func(entry storage.Info) bool {
		isEmptyObject := entry.Kind == storage.File && entry.Size == 0
		return isEmptyObject && (isFolder[entry.Path] || strings.HasSuffix(entry.Path, hadoopMarkerSuffix))
	})
}
