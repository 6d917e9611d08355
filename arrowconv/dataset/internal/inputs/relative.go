package inputs

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
)

// number completes the inputs of a job, once all are known. It gives each its
// Number, and its Relative path below the deepest folder that holds all their roots.
func number(all []Input) error {
	workingFolder, err := os.Getwd()
	absolute := func(path string) string { return stores.Abs(workingFolder, path) }
	common := ""
	for _, in := range all {
		if err != nil && !in.IsStdin && !stores.IsURL(in.Root) && !filepath.IsAbs(in.Root) {
			return err
		}
		if !in.IsStdin {
			common = commonFolder(cmp.Or(common, absolute(in.Root)), absolute(in.Root))
		}
	}
	for i := range all {
		in := &all[i]
		in.Number = i
		// There is no such path to another drive on Windows. Only an output directory needs one, and refuses the input.
		relative, _ := filepath.Rel(common, absolute(in.Name))
		if in.IsStdin {
			relative = filepath.Base(in.Name)
		}
		in.Relative = filepath.ToSlash(relative)
	}
	return nil
}

// commonFolder returns the deepest folder that is or holds both of two absolute ones, or else the root of the first.
func commonFolder(folder, other string) string {
	for !isWithin(folder, other) && filepath.Dir(folder) != folder {
		folder = filepath.Dir(folder)
	}
	return folder
}

// isWithin reports whether the absolute path is folder, or lies below it.
func isWithin(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && relative != ".." && !strings.HasPrefix(relative, ".."+string(filepath.Separator))
}
