package dataset

import (
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/plan"
	"github.com/tfarrow/tfarrow/arrowconv/internal/ipcwrite"
	"github.com/tfarrow/tfarrow/arrowconv/internal/pqwrite"
)

// Format is the file format of a job's output.
type Format string

// The formats.
const (
	Parquet Format = "parquet"
	// IPC is an Arrow IPC file, or a stream if the output is a pipe or standard output.
	IPC Format = "ipc"
)

// Compressions returns the format's compressions, with the default first.
func (f Format) Compressions() []string {
	switch f {
	case Parquet:
		return pqwrite.Compressions()
	case IPC:
		return ipcwrite.Compressions()
	}
	return nil
}

// Extension returns how the files of an output directory end.
func (f Format) Extension() string { return plan.Encoding{IsIPC: f == IPC}.Extension() }
