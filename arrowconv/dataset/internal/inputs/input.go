// Package inputs turns a job's arguments into the files and pipes to read, and opens them.
package inputs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
	"github.com/tfarrow/tfarrow/arrowconv/internal/fileid"
	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
)

// Stdio is the path that stands for standard input or standard output.
const Stdio = "-"

// ErrNone is for a job that needs an input and has none.
var ErrNone = refusal.Errorf("there is no INPUT to read")

// An Input is one file or pipe.
type Input struct {
	// Name is its path, or what standard input is called.
	Name string
	// Number is its place among the inputs of the job.
	Number int
	// Relative is its path, with slashes, below the folder that all the job's arguments share.
	Relative string
	// Address is a hash of its full address. Only an output directory needs it, and has [AssignAddresses] set it.
	Address string
	// Root is the folder that its argument stands for: a directory itself, the folder
	// before a glob's first wildcard, and else the one that holds the file.
	Root string
	Info storage.Info
	// IsStdin marks standard input, which counts as a pipe even if it is a file.
	IsStdin bool
	// OfSplit is nil unless a TFDS dataset listed the input.
	OfSplit *SplitShard
	// PlannedVersion is set for the input of a task. It is what the plan saw, which may be another copy than Info.
	PlannedVersion string
	// Rows is how many the input gives, or nil if they were not counted.
	Rows *int64

	isArgument   bool // the user typed its very name
	isOfNamedSet bool // the user typed name@N
}

// IsPipe reports whether the input can be read only once.
func (in Input) IsPipe() bool { return in.IsStdin || in.Info.Kind == storage.Stream }

// UseLocalVersion has a task read this machine's copy of a local input, whose time may differ from the one that was planned.
func (in *Input) UseLocalVersion(ctx context.Context, store storage.Store) {
	if in.isRemote() {
		return
	}
	if own, err := store.Stat(ctx, in.Name); err == nil { // otherwise opening it tells why
		in.Info.Version = own.Version
	}
}

func (in Input) isRemote() bool { return !in.IsPipe() && stores.IsURL(in.Info.Path) }

// ForEngine returns some inputs as a scan takes them.
func ForEngine(some []Input) []record.Input {
	converted := make([]record.Input, len(some))
	for i, in := range some {
		converted[i] = record.Input{Name: in.Name, Number: in.Number, Folders: in.Folders()}
	}
	return converted
}

// TotalSize returns the inputs' bytes, or -1 if a pipe makes that unknown.
func TotalSize(inputs []Input) int64 {
	var total int64
	for _, in := range inputs {
		if in.Info.Kind != storage.File {
			return -1
		}
		total += in.Info.Size
	}
	return total
}

// StatStdio describes standard input or standard output.
func StatStdio(file *os.File) (storage.Info, error) {
	stat, err := file.Stat()
	if err != nil {
		return storage.Info{}, err
	}
	info := storage.Info{Path: Stdio, Kind: storage.Stream, ID: fileid.Of(file.Name(), stat)}
	if stat.Mode().IsRegular() {
		info.Kind = storage.File
		info.Size = stat.Size()
		info.Version = stat.ModTime().String()
	}
	return info, nil
}

// SameFile reports whether a and b are known to be one file or folder.
func SameFile(a, b storage.Info) bool { return Identity(a) == Identity(b) }

// Identity returns a key that all names of a file share, as far as its store can tell.
func Identity(info storage.Info) string {
	if info.ID == "" {
		return "path " + info.Path
	}
	return "id " + info.ID
}

// Cause drops the operation and the path from a store's error, for a message that names the path itself.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		return linkErr.Err
	}
	return err
}

func pathError(path string, err error) error { return fmt.Errorf("%s: %w", path, Cause(err)) }
