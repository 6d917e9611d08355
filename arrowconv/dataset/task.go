package dataset

import (
	"encoding/json"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/plan"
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
	// Output that of its file below the directory. Output is empty for a plan without one.
	Relative string `json:"relative,omitempty"`
	Output   string `json:"output,omitempty"`
	// AddressHash is what that file stores of the input's address.
	AddressHash string `json:"address_hash,omitempty"`
	// Replaces is set if the plan has found a file at Output. Otherwise the task replaces only one that it wrote itself.
	Replaces bool `json:"replaces,omitempty"`
	// Folders are those of all the plan's inputs, so that the rows of every task have the same columns.
	Folders *Folders `json:"folders,omitempty"`
}

// Folders are the keys of some inputs' key=value folders. Their JSON is only for a [Task].
type Folders struct{ keys []inputs.FolderKey }

// MarshalJSON is for encoding/json.
func (f *Folders) MarshalJSON() ([]byte, error) { return json.Marshal(f.keys) }

// UnmarshalJSON is for encoding/json.
func (f *Folders) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, &f.keys) }

// taskOf returns what a task says of its input.
func taskOf(in inputs.Input) Task {
	task := Task{Input: in.Name, Size: in.Info.Size, Version: in.Info.Version, Relative: in.Relative, AddressHash: in.Address}
	if in.OfSplit != nil && in.OfSplit.Records >= 0 {
		task.Records = &in.OfSplit.Records
	}
	return task
}

// input undoes taskOf.
func (t Task) input(number int) inputs.Input {
	in := inputs.Input{
		Name: t.Input, Number: number, Relative: t.Relative, Address: t.AddressHash, PlannedVersion: t.Version,
		Info: storage.Info{Path: t.Input, Kind: storage.File, Size: t.Size, Version: t.Version},
	}
	if t.Records != nil {
		in.OfSplit = &inputs.SplitShard{Records: *t.Records}
	}
	return in
}

func newTask(p *plan.Plan, item plan.Item, folders *Folders) Task {
	task := taskOf(item.Input)
	task.Output = item.Output
	task.Replaces = p.Replaces(item)
	task.Folders = folders
	return task
}

func inputsOfTasks(tasks []Task) (all []inputs.Input, folders []inputs.FolderKey) {
	for number, task := range tasks {
		if task.Folders != nil {
			folders = task.Folders.keys
		}
		all = append(all, task.input(number))
	}
	return all, folders
}
