package stores

import (
	"path/filepath"
	"regexp"
	"strings"
)

// These functions are those of package filepath, but leave a URL whole: in a key, "//" and ".." mean themselves.

// One letter before the colon is a drive on Windows.
var urlStart = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+]+://`)

// IsURL reports whether a path starts with a scheme. A job takes such a path to be far away.
func IsURL(path string) bool { return urlStart.MatchString(path) }

// Join returns the path of something below a folder, given with slashes.
func Join(folder, relative string) string {
	switch {
	case !IsURL(folder):
		return filepath.Join(folder, filepath.FromSlash(relative))
	case relative == ".":
		return Clean(folder)
	}
	return strings.TrimSuffix(folder, "/") + "/" + relative
}

// Clean returns a path without its last slashes, and a local one in its shortest form.
func Clean(path string) string {
	start := urlStart.FindString(path)
	if start == "" {
		return filepath.Clean(path)
	}
	return start + strings.TrimRight(path[len(start):], "/")
}

// Dir returns the folder that holds a path. That of a bucket is the bucket.
func Dir(path string) string {
	start := urlStart.FindString(path)
	if start == "" {
		return filepath.Dir(path)
	}
	if slash := strings.LastIndex(path, "/"); slash >= len(start) {
		return path[:slash]
	}
	return path
}

// Abs returns an absolute path to compare with others. For a URL that is /SCHEME/BUCKET/KEY, which opens nothing.
func Abs(workingFolder, path string) string {
	switch {
	case IsURL(path):
		scheme, rest, _ := strings.Cut(path, "://")
		return filepath.Join(string(filepath.Separator), scheme, filepath.FromSlash(rest))
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	}
	return filepath.Join(workingFolder, path)
}
