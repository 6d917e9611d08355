package cli

import (
	"os"
	"runtime"
	"runtime/debug"
)

// The garbage collector's percentages, as in GOGC.
const (
	// The heap of a conversion is mostly large buffers, which are cheap to mark. A memory
	// limit would thrash on what no budget bounds, such as the footer of a wide file.
	eagerCollection = 50
	usualCollection = 100
	// firstCollection waits for a heap of 16 MB, which a small job never
	// reaches. Collecting any sooner doubles the CPU time of such a job.
	firstCollection = 400
)

// tuneRuntime limits the cores, and sets the collector's percentage unless the user has set GOGC.
func tuneRuntime(workers, percent int) {
	if workers < runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(workers)
	}
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(firstCollection)
	garbage := new([64]byte) // which the first collection frees
	runtime.AddCleanup(garbage, func(percent int) { debug.SetGCPercent(percent) }, percent)
}
