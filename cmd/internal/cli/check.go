package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/tfarrow/tfarrow/arrowconv"
	"github.com/tfarrow/tfarrow/arrowconv/dataset"
	"github.com/tfarrow/tfarrow/cmd/internal/console"
)

// check does --check. It prints a line for each bad record and each input, as it comes to them.
func check(ctx context.Context, job dataset.Job, messages *console.Console, quiet bool) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	out := os.Stdout
	if job.ReportFile == "-" || job.RejectsFile == "-" {
		out = os.Stderr
	}
	if err := checkNoTerminal(job.RejectsFile); err != nil {
		return err
	}
	printLine := func(line string) {
		messages.ShowStatus("")
		if _, err := fmt.Fprintln(out, console.Escape(line)); err != nil {
			stop(err)
		}
	}
	job.OnSkip = func(bad *arrowconv.RecordError) { printLine(bad.Error()) }
	job.Allocator = newAllocator(job.WithDefaults())
	_, err := dataset.Check(ctx, job, func(in dataset.InputReport) { printLine(in.String()) })
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err == nil && !quiet {
		messages.Printf("found no faults")
	}
	return err
}
