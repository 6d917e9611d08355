package sink

import (
	"context"
	"io"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/outputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/plan"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/splits"
)

// listSplits gives a finished directory the list of its splits, if it needs one, in place of an earlier job's. It leaves the user's own alone.
func listSplits(ctx context.Context, directory *plan.Directory, tables []string, tools Tools) error {
	path := directory.Path(splits.FileName)
	if directory.HasSplitList() {
		isOurs, err := startsWith(ctx, tools, path, splits.Mark)
		if err != nil || !isOurs {
			return err
		}
		if err := tools.Store.Remove(ctx, path); err != nil {
			return err
		}
	}
	text := splits.List(tables, directory.IsOfTFDS())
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

func startsWith(ctx context.Context, tools Tools, path, start string) (bool, error) {
	file, err := inputs.OpenFile(ctx, tools.Store, path)
	if err != nil {
		return false, err
	}
	defer func() { _ = file.Close() }()
	found, err := io.ReadAll(io.LimitReader(file, int64(len(start))))
	return string(found) == start, err
}
