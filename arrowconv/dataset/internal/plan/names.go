package plan

import (
	"fmt"
	"path"
	"runtime"
	"strings"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
)

// naming is how the files of a directory are named.
type naming struct {
	extension string
	// isJoined asks for numbered parts in place of a file for each input.
	isJoined bool
	// isOfTables says that the inputs are tables, whose extensions the outputs do not keep.
	isOfTables bool
}

// nameOutputs returns an item for each input. It refuses two inputs with one file, unless they are joined.
func nameOutputs(all []inputs.Input, naming naming) ([]Item, error) {
	items := make([]Item, len(all))
	inputOf := make(map[string]string)
	for i, in := range all {
		if in.Relative == "" {
			return nil, fmt.Errorf("%s has no folder in common with the inputs before it, so its output has no place; convert it in a run of its own", in.Name)
		}
		output := naming.outputOf(in)
		if other, taken := inputOf[foldCase(output)]; taken && !naming.isJoined {
			return nil, refusal.Errorf("%s and %s would both be written to %s; rename one, or give -o a single file", other, in.Name, output)
		}
		inputOf[foldCase(output)] = in.Name
		items[i] = Item{Input: in, Output: output, IsRead: true}
	}
	return items, nil
}

func (n naming) outputOf(in inputs.Input) string {
	output := outputName(in.Relative)
	switch {
	case n.isOfTables:
		output = outputName(withoutExtensions(in.Relative))
	case in.OfSplit != nil:
		output = visible(in.OfSplit.Name)
	}
	if n.isJoined {
		return firstPartName(in, output, n.extension)
	}
	return output + n.extension
}

// foldCase makes paths equal that this system's usual file system takes for one.
func foldCase(path string) string {
	if runtime.GOOS == "windows" || runtime.GOOS == "darwin" {
		return strings.ToLower(path)
	}
	return path
}

// outputName keeps key=value folders, and joins the other parts into the file's
// name, because Spark skips plain subfolders without a word.
func outputName(relative string) string {
	parts := strings.Split(relative, "/")
	var folders, nameParts []string
	for i, part := range parts {
		if inputs.IsPartition(part) && i < len(parts)-1 {
			folders = append(folders, visible(part))
		} else {
			nameParts = append(nameParts, part)
		}
	}
	return path.Join(append(folders, visible(strings.Join(nameParts, "__")))...)
}

// visible changes a name that readers of the dataset would pass over.
func visible(name string) string {
	if inputs.IsHidden(name) {
		return "part" + name
	}
	return name
}
