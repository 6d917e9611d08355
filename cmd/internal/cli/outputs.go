package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/tfarrow/tfarrow/cmd/internal/console"
	"github.com/tfarrow/tfarrow/cmd/internal/output"
)

// checkOutputs refuses whatever must not be written, and returns the output directory if there is one.
func (j *job) checkOutputs() (*output.Directory, error) {
	info, err := os.Stat(j.output)
	isDirectory := j.output != "-" && (err == nil && info.IsDir() || os.IsPathSeparator(j.output[len(j.output)-1]))
	if err := firstBroken(
		rule{isDirectory && j.set.Changed("limit"), "--limit does not go with a directory as OUTPUT"},
		rule{!isDirectory && j.resume, "--resume needs a directory as OUTPUT; end it with /"},
		rule{j.output == "-" && console.IsTerminal(os.Stdout), "standard output is a terminal; redirect it, or give -o a file"},
	); err != nil {
		return nil, err
	}
	files := []string{j.rejects, j.report}
	if !isDirectory {
		files = append(files, j.output)
	}
	taken := make(map[string]bool)
	for _, path := range files {
		if path == "" {
			continue
		}
		absolute, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		if taken[absolute] && path != os.DevNull {
			return nil, usagef("%s is given for two outputs", path)
		}
		taken[absolute] = true
		if err := j.checkOutputFile(path); err != nil {
			return nil, err
		}
	}
	if !isDirectory {
		return nil, nil
	}
	return j.checkOutputDirectory(taken)
}

func (j *job) checkOutputFile(path string) error {
	info, err := os.Stat(path)
	if path == "-" {
		info, err = os.Stdout.Stat()
	}
	switch {
	case err != nil && path != "-":
		if _, err := os.Stat(filepath.Dir(path)); err != nil {
			return fmt.Errorf("cannot write %s: %w", path, err)
		}
		return nil
	case err != nil || !info.Mode().IsRegular() && !info.IsDir():
		return nil
	case info.IsDir():
		return usagef("%s is a directory, but a file is needed", path)
	}
	for _, in := range j.inputs {
		if os.SameFile(in.Info, info) {
			return usagef("%s is also an input, and an input is never overwritten", path)
		}
	}
	if spec, err := os.Stat(j.spec); err == nil && os.SameFile(spec, info) {
		return usagef("%s is also the spec, and an input is never overwritten", path)
	}
	if path != "-" && !j.overwrite && !j.resume {
		return usagef("%s already exists; use --overwrite to replace it", path)
	}
	return nil
}

func (j *job) checkOutputDirectory(sideFiles map[string]bool) (*output.Directory, error) {
	if info, err := os.Stat(j.output); err == nil {
		for _, arg := range j.args {
			if input, err := os.Stat(arg); err == nil && os.SameFile(info, input) {
				return nil, usagef("%s is both an input and the output directory", arg)
			}
		}
	}
	absolute, err := filepath.Abs(j.output)
	if err != nil {
		return nil, err
	}
	for path := range sideFiles {
		if output.IsWithin(absolute, path) {
			j.console.Warnf("%s lies in the output directory, where readers of the dataset may trip over it", path)
		}
	}
	shards, err := output.Shards(j.inputs, j.tool.extension)
	if err != nil {
		return nil, err
	}
	dir, err := output.OpenDirectory(j.output, shards, j.overwrite, j.resume)
	if err == nil && len(dir.Foreign) > 0 {
		j.console.Warnf("the output directory holds %s, such as %s, that readers of the dataset may trip over",
			console.Count(int64(len(dir.Foreign)), "other file"), dir.Foreign[0])
	}
	return dir, err
}
