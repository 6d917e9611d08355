package cli

import (
	"sync/atomic"

	"github.com/tfarrow/tfarrow/arrowconv"
	"github.com/tfarrow/tfarrow/arrowconv/dataset"
	"github.com/tfarrow/tfarrow/cmd/internal/console"
)

// maxPrintedSkips keeps a badly damaged dataset from flooding a log.
const maxPrintedSkips = 100

// A skipPrinter prints the first skips of a job, and then how many more there were.
type skipPrinter struct {
	messages *console.Console
	count    atomic.Int64 // a cancelled job may still report a skip
}

func (s *skipPrinter) print(bad *arrowconv.RecordError) {
	if s.count.Add(1) <= maxPrintedSkips {
		s.messages.Warnf("%s", dataset.DescribeSkip(bad))
	}
}

// printRest prints that number, once.
func (s *skipPrinter) printRest() {
	if rest := s.count.Swap(0) - maxPrintedSkips; rest > 0 {
		s.messages.Warnf("%d more skips are not shown; --report FILE lists them all", rest)
	}
}
