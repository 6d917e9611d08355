package output

import (
	"crypto/sha256"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const successName = "_SUCCESS"

// A Directory is a dataset of one file per input, and what an earlier run left of it.
type Directory struct {
	path   string
	Shards []Shard
	// Foreign lists files that are not ours and no table, which readers of the dataset may trip over.
	Foreign []string

	earlier    map[string]earlierOutput // by Shard.Output
	hasSuccess bool
	stale      []string // temporary files
}

type earlierOutput struct {
	Provenance
	specHash [sha256.Size]byte // a wide spec, times many files, is too much to hold
}

// OpenDirectory checks that the shards may be written to path, and changes nothing.
func OpenDirectory(path string, shards []Shard, overwrite, resume bool) (*Directory, error) {
	d := &Directory{path: target(path), Shards: shards, earlier: make(map[string]earlierOutput)}
	if info, err := os.Stat(d.path); errors.Is(err, fs.ErrNotExist) {
		return d, nil
	} else if err != nil {
		return nil, err
	} else if !info.IsDir() {
		return nil, refused("%s is not a directory", path)
	}
	if err := filepath.WalkDir(d.path, d.visit); err != nil {
		return nil, err
	}
	if !overwrite && !resume && (d.hasSuccess || len(d.earlier) > 0) {
		return nil, refused("%s already holds output; use --resume to complete it, or --overwrite to replace it", path)
	}
	if strays := d.strays(); len(strays) > 0 && !overwrite {
		return nil, refused("%s is the output of an input that is not in this job; add --overwrite to delete such files", d.Path(strays[0]))
	}
	return d, nil
}

func (d *Directory) visit(path string, entry fs.DirEntry, err error) error {
	if err != nil || path == d.path {
		return err
	}
	name := entry.Name()
	relative, _ := filepath.Rel(d.path, path) // WalkDir gives paths below its root
	relative = filepath.ToSlash(relative)
	switch extension := strings.ToLower(filepath.Ext(name)); {
	case entry.IsDir() && isHidden(name):
		return filepath.SkipDir
	case entry.IsDir():
	case temporaryName.MatchString(name):
		d.stale = append(d.stale, path)
	case relative == successName:
		if info, err := entry.Info(); err != nil || info.Size() > 0 {
			return refused("%s was written by another tool; choose another directory", path)
		}
		d.hasSuccess = true
	case isHidden(name):
	case extension != ".parquet" && extension != ".arrow":
		d.Foreign = append(d.Foreign, path)
	default:
		var p Provenance
		if err = errors.New("it is not a regular file"); entry.Type().IsRegular() {
			p, err = readProvenance(path)
		}
		if err == nil && p.Output != storable(relative) {
			err = errors.New("it was written as " + p.Output)
		}
		if err != nil {
			return refused("%s would mix into the dataset, and is not ours to delete (%v); move it, or choose another directory", path, err)
		}
		hash := sha256.Sum256([]byte(p.spec))
		p.spec = ""
		d.earlier[relative] = earlierOutput{p, hash}
	}
	return nil
}

// strays returns the earlier outputs that no input of this job replaces.
func (d *Directory) strays() []string {
	strays := maps.Clone(d.earlier)
	for _, shard := range d.Shards {
		delete(strays, shard.Output)
	}
	return slices.Sorted(maps.Keys(strays))
}

// Path returns where an output lies.
func (d *Directory) Path(output string) string {
	return filepath.Join(d.path, filepath.FromSlash(output))
}

// Earlier returns the provenance of the shard's output if an earlier run wrote it from the same origin and spec.
func (d *Directory) Earlier(shard Shard, origin Origin, spec string) (Provenance, bool) {
	earlier, ok := d.earlier[shard.Output]
	return earlier.Provenance, ok && !shard.IsPipe() && earlier.Version == provenanceVersion &&
		earlier.Origin == origin && earlier.specHash == sha256.Sum256([]byte(spec))
}

// Begin marks the dataset as incomplete, before any of it changes.
func (d *Directory) Begin() error {
	if err := os.MkdirAll(d.path, 0o777); err != nil {
		return err
	}
	for _, path := range append(d.stale, d.Path(successName)) {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return syncDirectory(d.path)
}

// Create starts a shard's output.
func (d *Directory) Create(files *Files, shard Shard) (*File, error) {
	path := d.Path(shard.Output)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	return files.Create(path)
}

// Finish deletes the stray outputs, and returns the _SUCCESS file, for the caller to commit last.
func (d *Directory) Finish(files *Files) (*File, error) {
	changed := map[string]bool{}
	for _, stray := range d.strays() {
		if err := os.Remove(d.Path(stray)); err != nil {
			return nil, err
		}
		dir := filepath.Dir(d.Path(stray))
		for dir != filepath.Clean(d.path) && os.Remove(dir) == nil { // only an empty one goes
			delete(changed, dir)
			dir = filepath.Dir(dir)
		}
		changed[dir] = true
	}
	for _, shard := range d.Shards { // the folders that were made on the way
		for dir := filepath.Dir(shard.Output); dir != "."; dir = filepath.Dir(dir) {
			changed[d.Path(filepath.Dir(dir))] = true
		}
	}
	for dir := range changed {
		if err := syncDirectory(dir); err != nil {
			return nil, err
		}
	}
	return files.Create(d.Path(successName))
}
