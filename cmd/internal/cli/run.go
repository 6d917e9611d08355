package cli

import (
	"context"
	"io"
	"os"

	"github.com/tfarrow/tfarrow/arrowconv/dataset"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
	"github.com/tfarrow/tfarrow/cmd/internal/console"
	"github.com/tfarrow/tfarrow/cmd/internal/hosted"
	"github.com/tfarrow/tfarrow/cmd/internal/pool"
)

func run(ctx context.Context, tool Tool, buckets Buckets, args []string, messages *console.Console) error {
	f, err := parseFlags(tool, args)
	switch {
	case err != nil:
		return err
	case f.help:
		return printText(ctx, help(tool, f))
	case f.version:
		return printText(ctx, versionLine(tool))
	}
	tuneRuntime(f.job.Workers, eagerCollection)
	job := withMessages(f.job, messages, f.quiet)
	job.Stores = f.stores(buckets)
	skips := &skipPrinter{messages: messages}
	defer skips.printRest()
	job.OnSkip = skips.print

	if job.Output != "" && (f.inspect || f.check || f.set.Changed("head")) {
		messages.Warnf("%s only prints, so nothing is written to %s", f.actions()[0], job.Output)
	}

	var text string
	switch {
	case f.set.Changed("head"):
		return printHead(ctx, job, f.head)
	case f.check:
		return check(ctx, job, messages, f.quiet)
	case f.inspect:
		text, err = inspection(ctx, job)
	case f.printSurvey:
		text, err = surveyJSON(ctx, job)
	case f.printSpec:
		text, err = specJSON(dataset.Spec(ctx, job))
	case f.printPlan:
		text, err = compactJSON(dataset.NewPlan(ctx, job))
	case f.printTable:
		text, err = compactJSON(dataset.NewTable(ctx, job))
	case f.printCounted:
		text, err = compactJSON(dataset.Count(ctx, job))
	case f.step == beginStep:
		return dataset.Begin(ctx, job)
	case f.step == finishStep:
		text, err = finishJSON(ctx, job)
	default:
		return convert(ctx, job, messages, skips, f.quiet)
	}
	if err != nil {
		return err
	}
	return printText(ctx, text)
}

func (f *flags) stores(buckets Buckets) map[string]storage.Store {
	stores := buckets(f.buckets)
	if len(f.hosted) > 0 {
		host := hosted.New(os.NewFile(uintptr(f.hostFD), "the host's socket"))
		for _, prefix := range f.hosted {
			stores[prefix] = host
		}
	}
	return stores
}

// withMessages returns the job with callbacks that print.
func withMessages(job dataset.Job, messages *console.Console, quiet bool) dataset.Job {
	job.OnWarning = func(warning dataset.Warning) {
		switch {
		case !warning.IsHint:
			messages.Warnf("%s", warning.Message)
		case !quiet:
			messages.Printf("hint: %s", warning.Message)
		}
	}
	if !quiet && console.IsTerminal(os.Stderr) {
		job.OnProgress = func(progress dataset.Progress) {
			if progress.Ended {
				messages.ShowStatus("")
			} else {
				messages.ShowStatus(progress.String())
			}
		}
	}
	return job
}

func checkNoTerminal(output string) error {
	if output == "-" && console.IsTerminal(os.Stdout) {
		return usagef("standard output is a terminal, and the output is binary; redirect it, or name a file in place of -")
	}
	return nil
}

func convert(ctx context.Context, job dataset.Job, messages *console.Console, skips *skipPrinter, quiet bool) error {
	if err := checkNoTerminal(job.Output); err != nil {
		return err
	}
	job.Allocator = newAllocator(job.WithDefaults())
	report, err := dataset.Convert(ctx, job)
	skips.printRest()
	if err == nil && !quiet {
		messages.Printf("%s", report)
	}
	return err
}

func newAllocator(job dataset.Job) *pool.Allocator {
	if job.Epoch != nil {
		return pool.New(job.Memory, job.Epoch.ShuffleBuffer)
	}
	return pool.New(job.Memory, 0)
}

func printText(ctx context.Context, text string) error {
	_, err := io.WriteString(standardOutput{ctx}, text)
	return err
}

// standardOutput is os.Stdout, but an interrupt does not wait for a pipe that nobody reads.
type standardOutput struct{ ctx context.Context }

func (s standardOutput) Write(p []byte) (int, error) {
	text := string(p) // the write may outlast this call
	done := make(chan error, 1)
	go func() {
		_, err := os.Stdout.WriteString(text)
		done <- err
	}()
	select {
	case err := <-done:
		if err != nil {
			return 0, err
		}
		return len(p), nil
	case <-s.ctx.Done():
		return 0, s.ctx.Err()
	}
}
