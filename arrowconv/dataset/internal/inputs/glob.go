package inputs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/pattern"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
)

// bucketPart is the place of the bucket among the parts of a URL, after "s3:" and "".
const bucketPart = 2

func hasWildcard(text string) bool { return strings.ContainsAny(text, "*?[") }

// isPattern reports whether a part of a glob is more than a plain name: it has a wildcard or an escape.
func isPattern(part string) bool { return hasWildcard(part) || strings.Contains(part, `\`) }

// A globPart is what stands between two slashes of a glob.
type globPart struct {
	text    string
	matcher *regexp.Regexp // nil for a plain name
}

func parseGlobPart(text string) (globPart, error) {
	if !isPattern(text) {
		return globPart{text: text}, nil
	}
	expression, err := pattern.Regexp(text, pattern.EntireString)
	if err != nil {
		return globPart{}, err
	}
	matcher, err := regexp.Compile(expression)
	return globPart{text: text, matcher: matcher}, err
}

// matches follows the shell, in which only a dot matches a name's leading dot.
func (p globPart) matches(name string) bool {
	startsWithDot := strings.HasPrefix(p.text, ".") || strings.HasPrefix(p.text, `\.`)
	if strings.HasPrefix(name, ".") && !startsWithDot {
		return false
	}
	return p.matcher.MatchString(name)
}

// addGlob adds what a shell would put in the glob's place. Unlike a shell, it passes over
// staging folders, and fails on a folder that it cannot list, since that may hold shards.
func (l *Lister) addGlob(ctx context.Context, glob string) error {
	if strings.Contains(glob, "**") {
		return fmt.Errorf("%s: ** is not supported; give the directory, which is read with all that is below it", glob)
	}
	texts := strings.Split(filepath.ToSlash(glob), "/")
	firstPattern := slices.IndexFunc(texts, isPattern)
	if stores.IsURL(glob) && firstPattern <= bucketPart {
		return fmt.Errorf("%s: a wildcard cannot stand for a bucket; spell out the bucket's name", glob)
	}
	var parts []globPart
	for _, text := range texts[firstPattern:] {
		part, err := parseGlobPart(text)
		if err != nil {
			return fmt.Errorf("%s: %w", glob, err)
		}
		parts = append(parts, part)
	}
	start := "."
	if firstPattern > 0 {
		start = strings.Join(texts[:firstPattern], "/") + "/"
	}
	matches, err := l.match(ctx, start, parts[0])
	if err != nil {
		return err
	}
	before := len(l.found)
	err = l.addMatches(ctx, matches, parts[1:])
	// The outputs' names and folders must not depend on how many folders the glob has matched.
	for i := before; i < len(l.found); i++ {
		l.found[i].Root = start
	}
	return err
}

// addMatches adds what the rest of a glob finds below the matches of the parts before it.
func (l *Lister) addMatches(ctx context.Context, matches []storage.Info, rest []globPart) error {
	matches = slices.DeleteFunc(matches, func(match storage.Info) bool {
		isStaging := match.Kind == storage.Folder && isStagingFolder(filepath.Base(match.Path))
		if isStaging {
			l.warnOf(l.lookAtStagingFolder(ctx, match))
		}
		return isStaging
	})
	if len(rest) == 0 || len(matches) == 0 {
		return l.addLastMatches(ctx, matches)
	}
	look := func(ctx context.Context, i int) (examinedEntry, error) { return l.lookBelow(ctx, matches[i], rest[0]) }
	return stores.Gather(ctx, stores.IsURL(matches[0].Path), len(matches), look, func(_ int, seen examinedEntry) error {
		l.warnOf(seen)
		return l.addMatches(ctx, seen.entries, rest[1:])
	})
}

// lookBelow finds the entries that a part stands for in what may be a folder.
func (l *Lister) lookBelow(ctx context.Context, entry storage.Info, part globPart) (examinedEntry, error) {
	info, err := l.follow(ctx, entry)
	if errors.Is(err, errBrokenLink) {
		return examinedEntry{warning: fmt.Sprintf("%s is a link that leads to nothing, so no input is found below it", entry.Path)}, nil
	}
	if err != nil || info.Kind != storage.Folder {
		return examinedEntry{}, err
	}
	entries, err := l.match(ctx, info.Path, part)
	return examinedEntry{entries: entries}, err
}

func (l *Lister) addLastMatches(ctx context.Context, matches []storage.Info) error {
	for _, entry := range matches {
		info, err := l.follow(ctx, entry)
		if err != nil {
			return err
		}
		if info.Kind == storage.Folder && isAmong(info, l.ignored) {
			continue
		}
		if err := l.add(ctx, info); err != nil {
			return err
		}
	}
	return nil
}

// match returns the entries of a folder that one part stands for. The empty part, after a last slash, is the folder itself.
func (l *Lister) match(ctx context.Context, folder string, part globPart) (entries []storage.Info, err error) {
	if part.matcher == nil {
		entries = make([]storage.Info, 1)
		entries[0], err = l.Store.Stat(ctx, stores.Join(folder, part.text))
	} else {
		entries, err = l.Store.List(ctx, folder)
		entries = slices.DeleteFunc(entries, func(entry storage.Info) bool { return !part.matches(filepath.Base(entry.Path)) })
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}
