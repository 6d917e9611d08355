package sink

import (
	"context"
	"io"
	"strings"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/outputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/plan"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/splits"
)

// listSplits gives a finished directory the list of its splits, if it needs one, in place of an earlier job's. It leaves the user's own alone.
func listSplits(ctx context.Context, directory *plan.Directory, tables []string, tools Tools) error {
	path := directory.Path(splits.FileName)
	if directory.HasSplitList() {
		earlier, err := readStart(ctx, tools, path)
		if err != nil || !strings.HasPrefix(earlier, splits.Mark) {
			return err
		}
		if err := tools.Store.Remove(ctx, path); err != nil {
			return err
		}
	}
	const card = "README.md" // where the user may have listed the splits, which our list would override
	if directory.HasOther(card) {
		own, err := readStart(ctx, tools, directory.Path(card))
		if err != nil || strings.Contains(own, "\nconfigs:") {
			return err
		}
	}
	text := splits.List(tables, directory.IsOfTFDS)
	if text == "" {
		return nil
	}
	file, err := tools.Files.CreateInDirectory(ctx, path)
	if err != nil {
		return err
	}
	defer file.Abort()
	if _, err := io.WriteString(file, text); err != nil {
		return err
	}
	return outputs.Commit(file)
}

// readStart returns the first megabyte of a file.
func readStart(ctx context.Context, tools Tools, path string) (string, error) {
	file, err := inputs.OpenFile(ctx, tools.Store, path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	start, err := io.ReadAll(io.LimitReader(file, 1<<20))
	return string(start), err
}
