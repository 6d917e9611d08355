package inputs

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
)

var errBrokenLink = fmt.Errorf("the link leads to nothing: %w", fs.ErrNotExist)

// A Lister lists inputs.
type Lister struct {
	Store     storage.Store
	StdinName string
	// FindsTables says that the inputs are Parquet or Arrow files, and not records.
	FindsTables bool
	// FindsEvents leaves out the files of a directory that are not named as TensorBoard's logs are.
	FindsEvents bool
	Warn        func(text string)

	// ignored holds files and folders that are no input when they are found in a directory.
	ignored []storage.Info
	found   []Input
}

// List returns the inputs that args stand for, in order. An argument that stands for none is an error.
func (l *Lister) List(ctx context.Context, args []string) ([]Input, error) {
	look := func(ctx context.Context, i int) (argument, error) { return l.lookAtArgument(ctx, args[i]), nil }
	err := stores.Gather(ctx, slices.ContainsFunc(args, stores.IsURL), len(args), look, func(_ int, arg argument) error {
		before := len(l.found)
		err := l.addArgument(ctx, arg)
		if err == nil && len(l.found) == before {
			return l.noInputsError(arg)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return l.found, cmp.Or(checkPipes(l.found), checkSavedDataset(l.found), checkOneFormat(l.found), checkShardSets(l.found), number(l.found))
}

// ListWithFolders is [Lister.List], and also returns the inputs' [FolderKeys].
func (l *Lister) ListWithFolders(ctx context.Context, args []string) (all []Input, keys []FolderKey, err error) {
	all, err = l.List(ctx, args)
	if err == nil {
		keys, err = FolderKeys(all)
	}
	return all, keys, err
}

// IgnoreFile keeps the file at a path, which may be empty, from being found in a directory.
func (l *Lister) IgnoreFile(ctx context.Context, path string) {
	if path == "" {
		return
	}
	if info, err := l.Store.Stat(ctx, path); err == nil {
		l.ignored = append(l.ignored, info)
	}
}

// IgnoreOutput keeps the job's own output from being found in a directory. An output
// that is a single file must be a table. If it were anything else, it might be an input that is about to be overwritten.
func (l *Lister) IgnoreOutput(ctx context.Context, path string) {
	if path == "" {
		return
	}
	info, err := l.Store.Stat(ctx, path)
	if err == nil && (info.Kind == storage.Folder || !l.FindsTables && l.startsAsTable(ctx, info)) {
		l.ignored = append(l.ignored, info)
	}
}

// startsAsTable reports whether a file is Parquet or Arrow.
func (l *Lister) startsAsTable(ctx context.Context, info storage.Info) bool {
	if info.Kind != storage.File {
		return false
	}
	file, err := l.Store.Open(ctx, info)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	magic, _ := io.ReadAll(io.LimitReader(file, 6)) // a file that cannot be read is no table
	return bytes.HasPrefix(magic, []byte("ARROW1")) || bytes.HasPrefix(magic, []byte("PAR1"))
}

// An argument is what the user typed, and what is at that very path.
type argument struct {
	text string
	info storage.Info
	err  error
}

func (l *Lister) noInputsError(a argument) error {
	if a.err == nil && l.FindsEvents {
		return fmt.Errorf("%s: no input files found; in a directory, only those with tfevents in their name are TensorBoard's logs", a.text)
	}
	if a.err == nil {
		return fmt.Errorf("%s: no input files found; in a directory, hidden names and files such as .json or .md are left out unless you name them", a.text)
	}
	return fmt.Errorf("%s: no input files found that match it", a.text)
}

func (l *Lister) lookAtArgument(ctx context.Context, text string) argument {
	arg := argument{text: text}
	if text == Stdio {
		arg.info, arg.err = StatStdio(os.Stdin)
	} else {
		arg.info, arg.err = l.stat(ctx, text)
	}
	return arg
}

// addArgument takes a name that exists as it is, whatever it looks like.
func (l *Lister) addArgument(ctx context.Context, arg argument) error {
	info := arg.info
	switch {
	case arg.text == Stdio:
		l.found = append(l.found, Input{Name: l.StdinName, Info: info, IsStdin: true})
		return arg.err
	case arg.err == nil && info.Kind == storage.Folder:
		return l.add(ctx, info)
	case arg.err == nil:
		l.found = append(l.found, Input{Name: info.Path, Root: stores.Dir(info.Path), Info: info, isArgument: true})
		return nil
	case errors.Is(arg.err, errBrokenLink): // it exists, so it is no pattern
		return arg.err
	case shardSetArgument.MatchString(arg.text):
		return l.addShardSet(ctx, arg.text)
	case hasWildcard(arg.text):
		return l.addGlob(ctx, arg.text)
	}
	return arg.err
}

// stat follows links. One that leads nowhere is an error, so that no shard drops out unnoticed.
func (l *Lister) stat(ctx context.Context, path string) (storage.Info, error) {
	info, err := l.Store.Stat(ctx, path)
	if err == nil && info.Kind == storage.Link {
		err = errBrokenLink
	}
	if err != nil {
		return storage.Info{}, pathError(path, err)
	}
	return info, nil
}

// follow returns what an entry of a listing leads to.
func (l *Lister) follow(ctx context.Context, entry storage.Info) (storage.Info, error) {
	if entry.Kind == storage.Link {
		return l.stat(ctx, entry.Path)
	}
	return entry, nil
}

// add adds a file, or all files below a folder.
func (l *Lister) add(ctx context.Context, info storage.Info) error {
	if info.Kind != storage.Folder {
		l.found = append(l.found, Input{Name: info.Path, Root: stores.Dir(info.Path), Info: info})
		return nil
	}
	entries, err := l.Store.List(ctx, info.Path)
	if err != nil {
		return err
	}
	return l.addEntries(ctx, entries, []storage.Info{info})
}

// An examinedEntry is what an entry of a directory has turned out to be.
type examinedEntry struct {
	info      storage.Info
	entries   []storage.Info // of a folder
	isLeftOut bool
	warning   string
}

func (l *Lister) warnOf(entry examinedEntry) {
	if entry.warning != "" {
		l.Warn(entry.warning)
	}
}

// addEntries adds the files below the last folder of a trail, which leads there from an argument.
func (l *Lister) addEntries(ctx context.Context, entries, trail []storage.Info) error {
	root := trail[0].Path
	look := func(ctx context.Context, i int) (examinedEntry, error) { return l.lookAtEntry(ctx, entries[i], trail) }
	return stores.Gather(ctx, stores.IsURL(root), len(entries), look, func(_ int, seen examinedEntry) error {
		l.warnOf(seen)
		switch {
		case seen.isLeftOut:
		case seen.info.Kind == storage.Folder:
			return l.addEntries(ctx, seen.entries, append(slices.Clip(trail), seen.info))
		default:
			l.found = append(l.found, Input{Name: seen.info.Path, Root: root, Info: seen.info})
		}
		return nil
	})
}

// lookAtEntry may be called for several entries at once.
func (l *Lister) lookAtEntry(ctx context.Context, entry storage.Info, trail []storage.Info) (examinedEntry, error) {
	name := filepath.Base(entry.Path)
	// Parquet's readers skip every name that starts with _, but a writer of records may well give a shard such a name.
	if strings.HasPrefix(name, ".") || l.FindsTables && IsHidden(name) {
		return examinedEntry{isLeftOut: true}, nil
	}
	info, err := l.follow(ctx, entry)
	switch {
	case err != nil:
		return examinedEntry{}, err
	case isAmong(info, l.ignored), l.FindsEvents && info.Kind != storage.Folder && !strings.Contains(name, "tfevents"):
		return examinedEntry{isLeftOut: true}, nil
	case info.Kind != storage.Folder:
		isUnderscored := func(place storage.Info) bool { return strings.HasPrefix(filepath.Base(place.Path), "_") }
		return l.lookAtFile(ctx, info, isUnderscored(entry) || slices.ContainsFunc(trail[1:], isUnderscored))
	case isAmong(info, trail):
		return examinedEntry{}, fmt.Errorf("%s: the link leads back to a directory that holds it", info.Path)
	case isStagingFolder(name):
		return l.lookAtStagingFolder(ctx, info), nil
	}
	entries, err := l.Store.List(ctx, info.Path)
	return examinedEntry{info: info, entries: entries}, err
}

// IsHidden reports whether Spark and its like pass over a file or folder of that name.
func IsHidden(name string) bool { return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") }

func isAmong(info storage.Info, others []storage.Info) bool {
	return slices.ContainsFunc(others, func(other storage.Info) bool { return SameFile(info, other) })
}
