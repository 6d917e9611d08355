package inputs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
	"github.com/tfarrow/tfarrow/arrowconv/internal/riegeli"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
	"github.com/tfarrow/tfarrow/tfrecord"
)

// The names of the files that usually lie beside shards, in lower case.
var (
	companionPrefixes   = []string{"license", "readme"}
	companionExtensions = []string{".json", ".pbtxt", ".txtpb", ".txt", ".csv", ".md", ".idx", ".index", ".yaml", ".yml", ".py", ".ipynb", ".npy", ".log"}
)

// agentsSpecExtension marks the description that TF-Agents writes beside its data. That is a TFRecord file too, but of no Examples.
const agentsSpecExtension = ".spec"

// lookAtFile leaves out a file of a directory that lies beside the shards, and is none itself.
// The name must suggest it and the contents agree, so that a shard called train.log or _0 is not lost.
// isUnderscored says that its name, or that of a folder between it and the argument, starts with _.
func (l *Lister) lookAtFile(ctx context.Context, file storage.Info, isUnderscored bool) (examinedEntry, error) {
	name := strings.ToLower(filepath.Base(file.Path))
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	startsAsCompanion := isUnderscored || slices.ContainsFunc(companionPrefixes, hasPrefix)
	companion := examinedEntry{isLeftOut: true}
	switch {
	case filepath.Ext(name) == agentsSpecExtension:
		return companion, nil
	case !hasCompanionExtension(name) && (!startsAsCompanion || isNamedAsShard(name)):
		return examinedEntry{info: file}, nil
	case file.Size == 0 && file.Kind == storage.File:
		return companion, nil
	case file.Kind != storage.File:
		return companion, nil // a look into a pipe could block, and would take its bytes
	}
	isShard, isBinary, err := l.sniff(ctx, file)
	switch {
	case isShard:
		return examinedEntry{info: file}, nil
	case err != nil && stores.IsURL(file.Path) && !errors.Is(err, fs.ErrPermission):
		return examinedEntry{}, err // an outage must not decide what the inputs are
	case err != nil:
		companion.warning = fmt.Sprintf("%s is left out for its name, though it could not be checked for records: %v", file.Path, Cause(err))
	case isBinary && !hasCompanionExtension(name):
		companion.warning = fmt.Sprintf("%s is left out for its name, though it is not text", file.Path)
	}
	return companion, nil
}

func hasCompanionExtension(name string) bool {
	return slices.Contains(companionExtensions, filepath.Ext(name))
}

// isNamedAsShard is true for a name such as license_plates.tfrecord, which is a shard's even if the file is damaged.
func isNamedAsShard(name string) bool {
	return strings.Contains(name, ".tfr") || riegeli.IsNamedArrayRecord(name) || shardPath.MatchString(name)
}

// isStagingFolder reports whether Hadoop or Beam keeps unfinished files in a folder of that name. They may be copies of finished ones.
func isStagingFolder(name string) bool {
	return name == "_temporary" || strings.HasPrefix(name, "beam-temp-")
}

// lookAtStagingFolder leaves the folder out, with a warning if it may hold data.
func (l *Lister) lookAtStagingFolder(ctx context.Context, folder storage.Info) examinedEntry {
	staging := examinedEntry{isLeftOut: true}
	if l.mayHoldFile(ctx, folder.Path) {
		staging.warning = fmt.Sprintf("%s is left out, since it holds a writer's unfinished files; check that the writer has ended well", folder.Path)
	}
	return staging
}

func (l *Lister) mayHoldFile(ctx context.Context, folder string) bool {
	entries, err := l.Store.List(ctx, folder)
	return err != nil || slices.ContainsFunc(entries, func(entry storage.Info) bool {
		return entry.Kind != storage.Folder || l.mayHoldFile(ctx, entry.Path)
	})
}

// HoldsRecords reports whether a file is one of records, by its name or else by its start.
func HoldsRecords(ctx context.Context, store storage.Store, path string) bool {
	if name := strings.ToLower(filepath.Base(path)); isNamedAsShard(name) && !hasCompanionExtension(name) {
		return true
	}
	file, err := store.Stat(ctx, path)
	if err != nil || file.Kind != storage.File {
		return false
	}
	isShard, _, _ := (&Lister{Store: store}).sniff(ctx, file) // what cannot be read is not read as records either
	return isShard
}

// sniff looks at the start of a file.
func (l *Lister) sniff(ctx context.Context, file storage.Info) (isShard, isBinary bool, err error) {
	reader, err := l.Store.Open(ctx, file)
	if err != nil {
		return false, false, err
	}
	defer func() { _ = reader.Close() }()
	var start bytes.Buffer
	isShard, err = tfrecord.Detect(io.TeeReader(reader, &start))
	isShard = isShard || start.Len() > 0 && riegeli.Detect(file.Path, start.Bytes())
	return isShard, bytes.Contains(start.Bytes(), []byte{0}), err
}
