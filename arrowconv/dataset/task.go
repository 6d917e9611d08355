package dataset

import (
	"context"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/plan"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
)

// A Task is one input of a [Plan], as it was when it was listed. Reading any other version fails,
// but of a local file only the size is compared, since each machine may have its own copy.
type Task struct {
	Input   string `json:"input"`
	Size    int64  `json:"size"`
	Version string `json:"version"`
	// Records is how many a TensorFlow Datasets folder says that it holds, or nil.
	Records *int64 `json:"records,omitempty"`
	// Relative is the input's path below the folder that all inputs share, and
	// Output that of its file below the directory. Both are empty for a plan without an Output.
	Relative string `json:"relative,omitempty"`
	Output   string `json:"output,omitempty"`
}

func newTask(item plan.Item) Task {
	in := item.Input
	task := Task{Input: in.Name, Size: in.Info.Size, Version: in.Info.Version, Output: item.Output}
	if item.Output != "" {
		task.Relative = in.Relative
	}
	if in.OfSplit != nil && in.OfSplit.Records >= 0 {
		task.Records = &in.OfSplit.Records
	}
	return task
}

func (t *Task) input(ctx context.Context, store storage.Store) inputs.Input {
	in := inputs.Input{
		Name:           t.Input,
		Relative:       t.Relative,
		Info:           storage.Info{Path: t.Input, Kind: storage.File, Size: t.Size, Version: t.Version},
		PlannedVersion: t.Version,
	}
	if t.Records != nil {
		in.OfSplit = &inputs.SplitShard{Records: *t.Records}
	}
	if !stores.IsURL(t.Input) {
		if own, err := store.Stat(ctx, t.Input); err == nil { // otherwise opening it tells why
			in.Info.Version = own.Version
		}
	}
	return in
}
