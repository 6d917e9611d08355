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

func newTask(p *plan.Plan, item plan.Item, folders *Folders) Task {
	in := item.Input
	task := Task{
		Input: in.Name, Size: in.Info.Size, Version: in.Info.Version,
		Relative: in.Relative, Output: item.Output, AddressHash: in.Address, Replaces: p.Replaces(item), Folders: folders,
	}
	if in.OfSplit != nil && in.OfSplit.Records >= 0 {
		task.Records = &in.OfSplit.Records
	}
	return task
}

// inputsOfTasks undoes newTask.
func inputsOfTasks(tasks []Task) (all []inputs.Input, folders []inputs.FolderKey) {
	for number, task := range tasks {
		in := inputs.Input{
			Name: task.Input, Number: number, Relative: task.Relative, Address: task.AddressHash, PlannedVersion: task.Version,
			Info: storage.Info{Path: task.Input, Kind: storage.File, Size: task.Size, Version: task.Version},
		}
		if task.Records != nil {
			in.OfSplit = &inputs.SplitShard{Records: *task.Records}
		}
		if task.Folders != nil {
			folders = task.Folders.keys
		}
		all = append(all, in)
	}
	return all, folders
}
