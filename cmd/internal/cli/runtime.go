package cli

import (
	"os"
	"runtime"
	"runtime/debug"
)

func limitCores(workers int) {
	if workers < runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(workers)
	}
}

func tuneRuntime(workers int) {
	limitCores(workers)
	if os.Getenv("GOGC") != "" {
		return
	}
	// The first collection waits for a heap of 16 MB, which a small job never reaches.
	// Collecting any sooner doubles the CPU time of such a job.
	debug.SetGCPercent(400)
	// From then on it is eager. The heap is mostly large buffers, which are cheap to mark. A
	// memory limit would thrash on what no budget bounds, such as the footer of a wide file.
	garbage := new([64]byte)
	runtime.AddCleanup(garbage, func(percent int) { debug.SetGCPercent(percent) }, 50)
}
