// Package inputs turns a command's arguments into the files and pipes to read.
package inputs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// An Input is one file or pipe.
type Input struct {
	// Name is its path, or what standard input is called.
	Name string
	// Root is the directory argument that it was found in, or else its own folder.
	Root  string
	Info  fs.FileInfo
	Stdin bool
}

// IsPipe reports whether the input can be read only once.
func (in Input) IsPipe() bool { return in.Stdin || !in.Info.Mode().IsRegular() }

// companions are the extensions of files that lie beside shards.
var companions = []string{".json", ".pbtxt", ".txt", ".csv", ".md", ".idx", ".index", ".spec"}

var shardPattern = regexp.MustCompile(`^(.*)@([0-9]{1,9})(\.[^/\\]*)?$`)

// An Expander lists inputs.
type Expander struct {
	StdinName string
	// Ignore holds files and directories that are no input when they are found in a directory.
	Ignore []fs.FileInfo

	found []Input
}

// Expand returns the inputs that args stand for, in order. An argument that stands for none is an error.
func (e *Expander) Expand(args []string) ([]Input, error) {
	for _, arg := range args {
		before := len(e.found)
		if err := e.addArgument(arg); err != nil {
			return nil, err
		}
		if len(e.found) == before {
			return nil, fmt.Errorf("%s: no input files found", arg)
		}
	}
	return e.found, nil
}

func (e *Expander) addArgument(arg string) error {
	if arg == "-" {
		info, err := os.Stdin.Stat()
		e.found = append(e.found, Input{Name: e.StdinName, Info: info, Stdin: true})
		return err
	}
	if _, err := os.Lstat(arg); err == nil {
		return e.addPath(arg)
	}
	if parts := shardPattern.FindStringSubmatch(arg); parts != nil {
		count, _ := strconv.Atoi(parts[2])
		for shard := range count {
			if err := e.addPath(fmt.Sprintf("%s-%05d-of-%05d%s", parts[1], shard, count, parts[3])); err != nil {
				return fmt.Errorf("%s: a shard is missing: %w", arg, err)
			}
		}
		return nil
	}
	if strings.ContainsAny(arg, "*?[") {
		return e.addGlob(arg)
	}
	return e.addPath(arg)
}

func (e *Expander) addGlob(pattern string) error {
	if strings.Contains(pattern, "**") {
		return fmt.Errorf("%s: ** is not supported; a directory is read recursively", pattern)
	}
	matches, err := filepath.Glob(pattern)
	if err != nil {
		return fmt.Errorf("%s: %w", pattern, err)
	}
	for _, path := range matches {
		// As in a shell, a wildcard does not match a leading dot.
		if strings.HasPrefix(filepath.Base(path), ".") && !strings.HasPrefix(filepath.Base(pattern), ".") {
			continue
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() && e.ignores(info) {
			continue
		}
		if err := e.addPath(path); err != nil {
			return err
		}
	}
	return nil
}

func stat(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	if cause := new(fs.PathError); errors.As(err, &cause) {
		return nil, fmt.Errorf("%s: %w", path, cause.Err)
	}
	return info, err
}

func (e *Expander) addPath(path string) error {
	info, err := stat(path)
	if err != nil {
		return err
	}
	if info.IsDir() {
		return e.addDirectory(path, path, []fs.FileInfo{info})
	}
	e.found = append(e.found, Input{Name: path, Root: filepath.Dir(path), Info: info})
	return nil
}

// addDirectory follows links, so that no shard drops out; parents catches their cycles.
func (e *Expander) addDirectory(root, dir string, parents []fs.FileInfo) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := entry.Name()
		if name[0] == '.' || name[0] == '_' {
			continue
		}
		path := filepath.Join(dir, name)
		info, err := stat(path)
		switch {
		case err != nil:
			return err
		case e.ignores(info):
		case info.IsDir() && slices.ContainsFunc(parents, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }):
			return fmt.Errorf("%s: the link leads back to a directory that holds it", path)
		case info.IsDir():
			if err := e.addDirectory(root, path, append(parents, info)); err != nil {
				return err
			}
		case !slices.Contains(companions, strings.ToLower(filepath.Ext(name))):
			e.found = append(e.found, Input{Name: path, Root: root, Info: info})
		}
	}
	return nil
}

func (e *Expander) ignores(info fs.FileInfo) bool {
	return slices.ContainsFunc(e.Ignore, func(ignored fs.FileInfo) bool { return os.SameFile(ignored, info) })
}
