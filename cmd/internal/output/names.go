package output

import (
	"fmt"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/tfarrow/tfarrow/cmd/internal/inputs"
)

// A Shard is an input, and its place in an output directory. Both paths use slashes.
type Shard struct {
	inputs.Input
	Relative string // below the inputs' common folder
	Output   string // below the directory
}

// Shards names an output for each input.
func Shards(all []inputs.Input, extension string) ([]Shard, error) {
	common, err := commonFolder(all)
	if err != nil {
		return nil, err
	}
	shards, taken := make([]Shard, len(all)), make(map[string]string)
	for i, in := range all {
		relative := filepath.Base(in.Name)
		if !in.Stdin {
			absolute, _ := filepath.Abs(in.Name) // commonFolder has found the working directory
			if relative, err = filepath.Rel(common, absolute); err != nil {
				return nil, err
			}
		}
		relative = filepath.ToSlash(relative)
		shards[i] = Shard{in, relative, outputName(relative) + extension}
		key := shards[i].Output
		if runtime.GOOS == "windows" || runtime.GOOS == "darwin" {
			key = strings.ToLower(key)
		}
		if other, ok := taken[key]; ok {
			return nil, refused("%s and %s would both be written to %s", other, in.Name, shards[i].Output)
		}
		taken[key] = in.Name
	}
	return shards, nil
}

func commonFolder(all []inputs.Input) (common string, err error) {
	for _, in := range all {
		if in.Stdin {
			continue
		}
		root, err := filepath.Abs(in.Root)
		if err != nil {
			return "", err
		}
		if common == "" {
			common = root
		}
		for !IsWithin(common, root) {
			if filepath.Dir(common) == common {
				return "", fmt.Errorf("%s has no folder in common with the inputs before it", in.Name)
			}
			common = filepath.Dir(common)
		}
	}
	return common, nil
}

// IsWithin reports whether the absolute path is dir, or lies below it.
func IsWithin(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && relative != ".." && !strings.HasPrefix(relative, ".."+string(filepath.Separator))
}

// outputName keeps key=value folders, and joins the other parts into the file's
// name, because Spark skips plain subfolders without a word.
func outputName(relative string) string {
	var folders, name []string
	parts := strings.Split(relative, "/")
	for i, part := range parts {
		if strings.Index(part, "=") > 0 && i < len(parts)-1 {
			folders = append(folders, visible(part))
		} else {
			name = append(name, part)
		}
	}
	return path.Join(append(folders, visible(strings.Join(name, "__")))...)
}

func isHidden(name string) bool { return name[0] == '.' || name[0] == '_' }

func visible(name string) string {
	if isHidden(name) {
		return "part" + name
	}
	return name
}
