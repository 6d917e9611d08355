package cli

import (
	"context"
	"strings"

	"github.com/spf13/pflag"

	"github.com/tfarrow/tfarrow/arrowconv/dataset"
	"github.com/tfarrow/tfarrow/cmd/internal/console"
)

const reverseHelp = `parquet2tf writes Parquet and Arrow files back to TFRecord, without TensorFlow.

Usage:
  parquet2tf [flags] INPUT... -o OUTPUT

INPUT is a file, a pipe, a glob, a directory, or - for standard input. OUTPUT is
a file, - for standard output, a directory/, which gets one file per input, or
name@N for N shards of equal row counts. Any path may be an s3:// or gs:// address.

Examples:
  parquet2tf train.parquet -o train.tfrecord
  parquet2tf --spec train.parquet filtered.parquet -o train@8.gz
  parquet2tf --print-spec table.parquet > spec.json

{flags}` + exitHelp

// Reverse returns the tool parquet2tf. The reader is an argument so that only that command links it.
func Reverse(readParquet dataset.ParquetReader) Tool {
	return Tool{name: "parquet2tf", action: runReverse, readParquet: readParquet}
}

// parseReverseFlags keeps the values in a Job, as far as it has them.
func parseReverseFlags(tool Tool, args []string) (*flags, error) {
	f := newFlags(tool)
	f.defineReverse(f.addGroup("Flags"))
	f.defineRunning(f.addGroup("Running"))
	if err := f.parse(args); err != nil {
		return nil, err
	}
	if f.help || f.version {
		return f, nil
	}
	f.job.Inputs = f.set.Args()
	if err := f.checkValues(); err != nil {
		return nil, err
	}
	return f, f.checkAction()
}

func (f *flags) defineReverse(s *pflag.FlagSet) {
	job := &f.job
	s.StringVarP(&job.Output, "output", "o", "", "write to `OUTPUT`: a file, name@N, a directory/, or - for standard output")
	s.StringVar(&job.SpecFile, "spec", "", "take the features from `FILE`, as tf2parquet does (default: the input's own spec, or else from its types)")
	s.Var((*nameList)(&job.Columns), "columns", "write only these columns; * matches any text")
	s.Var((*nameList)(&job.Exclude), "exclude", "leave these columns out; * matches any text")
	s.StringVar((*string)(&job.RecordFormat), "format", "", "write the records as `FORMAT`: example, sequence_example or ranking_elwc")
	s.StringVar(&job.Compression, "compression", "", "compress with `CODEC`: none, gzip or zlib (default: gzip for .gz, else none)")
	s.BoolVar(&f.printSpec, "print-spec", false, "print the spec as JSON, and stop")
	f.defineOverwrite(s)
	f.defineBuckets(s)
}

func runReverse(ctx context.Context, tool Tool, buckets Buckets, args []string, messages *console.Console) error {
	f, err := parseReverseFlags(tool, args)
	switch {
	case err != nil:
		return err
	case f.help:
		return printText(ctx, strings.Replace(reverseHelp, "{flags}", f.usages(), 1))
	case f.version:
		return printText(ctx, versionLine(tool))
	}
	tuneRuntime(f.job.Workers, usualCollection)
	given := withMessages(f.job, messages, f.quiet)
	job := dataset.ReverseJob{
		Inputs: given.Inputs, Output: given.Output, Compression: given.Compression, Overwrite: given.Overwrite, Strict: given.Strict,
		SpecFile: given.SpecFile, RecordFormat: given.RecordFormat, Columns: given.Columns, Exclude: given.Exclude,
		ReadParquet: tool.readParquet, Stores: f.stores(buckets), Workers: given.Workers, Memory: given.Memory, Allocator: newAllocator(given.WithDefaults()),
		OnProgress: given.OnProgress, OnWarning: given.OnWarning,
	}
	if f.printSpec {
		text, err := specJSON(dataset.ReverseSpec(ctx, job))
		if err != nil {
			return err
		}
		return printText(ctx, text)
	}
	if err := checkNoTerminal(job.Output); err != nil {
		return err
	}
	report, err := dataset.Reverse(ctx, job)
	if err == nil && !f.quiet {
		messages.Printf("%s", report)
	}
	return err
}
