package cli

import (
	"os"
	"runtime"
	"runtime/debug"
)

// spareThreads let a goroutine that is back from a write go on at once, and not
// wait for a busy worker's turn to end. Writing is the stage that cannot be shared.
const spareThreads = 3

func tuneRuntime(workers int) {
	if cores := runtime.GOMAXPROCS(0); workers < cores {
		runtime.GOMAXPROCS(workers)
	} else {
		runtime.GOMAXPROCS(cores + spareThreads)
	}
	// The heap is mostly large buffers, which are cheap to mark. A memory limit
	// would thrash on what no budget bounds, such as the footer of a wide file.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
}
