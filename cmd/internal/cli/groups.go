package cli

import (
	"strings"

	"github.com/spf13/pflag"

	"github.com/tfarrow/tfarrow/arrowconv/dataset"
)

// A flagGroup is the flags under one heading of --help, in their order there. Those without a heading are not shown.
type flagGroup struct {
	heading string
	set     *pflag.FlagSet
}

func (f *flags) addGroup(heading string) *pflag.FlagSet {
	set := pflag.NewFlagSet(heading, pflag.ContinueOnError)
	set.SortFlags = false
	f.groups = append(f.groups, flagGroup{heading: heading, set: set})
	return set
}

// define adds the flags of the commands that read TFRecord.
func (f *flags) define() {
	f.defineCommon(f.addGroup("Common flags"))
	f.defineLooking(f.addGroup("Look at the data, without converting it"))
	f.defineInput(f.addGroup("Input"))
	f.defineColumns(f.addGroup("Types and rows"))
	f.defineOutput(f.addGroup("Output"))
	f.defineTraining(f.addGroup("Batches for training, in one output"))
	f.defineBadRecords(f.addGroup("Bad records"))
	f.defineRunning(f.addGroup("Running"))
	f.defineScheduling(f.addGroup(""))
}

func (f *flags) defineCommon(s *pflag.FlagSet) {
	job := &f.job
	s.StringVarP(&job.Output, "output", "o", "", "write to `OUTPUT`: a file, a directory/, or - for standard output")
	s.StringVar(&job.SpecFile, "spec", "", "take the features from `FILE`, and do not infer them: .json, .py or .ipynb "+
		"(FILE:NAME picks a dict), .pbtxt, .txtpb, .pb, an earlier output, or for any protobuf message .proto or .desc (FILE:NAME picks one)")
	s.Var((*nameList)(&job.Columns), "columns", "keep only these columns, in this order; * matches any text")
	s.Var((*nameList)(&job.Exclude), "exclude", "leave these columns out; * matches any text")
	s.Int64Var(&f.limit, "limit", 0, "stop after `N` rows")
	f.defineOverwrite(s)
}

func (f *flags) defineOverwrite(s *pflag.FlagSet) {
	s.BoolVar(&f.job.Overwrite, "overwrite", false, "replace existing output")
}

func (f *flags) defineLooking(s *pflag.FlagSet) {
	s.BoolVar(&f.inspect, "inspect", false, "list the features, with their types, lengths and a sample")
	s.Int64Var(&f.head, "head", 0, "print the first `N` rows as JSON lines")
	s.BoolVar(&f.check, "check", false, "list every damaged record, and with --spec every one that does not fit")
	s.BoolVar(&f.printSpec, "print-spec", false, "print the spec as JSON, to edit and pass to --spec")
}

func (f *flags) defineInput(s *pflag.FlagSet) {
	job := &f.job
	s.StringVar((*string)(&job.RecordFormat), "format", "", "read the records as `FORMAT`: example, sequence_example, ranking_example, "+
		"ranking_elwc, ranking_eie, ranking_sequence, tensorboard, or raw for their bytes")
	s.StringArrayVar(&job.ProtoPaths, "proto-path", nil, "look for the imports of a .proto file in `DIR` first")
	s.BoolVar(&job.TFDS, "tfds", false, "INPUT is a TensorFlow Datasets folder, which gives the spec and the shards")
	s.Var((*nameList)(&job.Splits), "split", "read only these splits of the --tfds dataset")
	s.Int64Var(&job.InferRecords, "infer-records", 0, "infer the columns from the first `N` records (default: all)")
	s.StringVar(&job.StdinName, "stdin-name", job.StdinName, "the `NAME` of standard input in messages and _file")
	f.defineBuckets(s)
}

func (f *flags) defineBuckets(s *pflag.FlagSet) {
	s.BoolVar(&f.buckets.Anonymous, "anonymous", false, "use s3:// and gs:// without credentials, as for a public bucket")
	payer := s.VarPF((*requesterPays)(&f.buckets), "requester-pays", "", "pay for the use of a bucket that asks for it; gs:// needs the project to bill")
	payer.NoOptDefVal = "true"
}

func (f *flags) defineColumns(s *pflag.FlagSet) {
	job := &f.job
	s.Var((*nameList)(&job.UTF8), "utf8", "make these bytes columns strings; auto finds those that hold text")
	s.Var((*nameList)(&job.Bytes), "bytes", "make these string columns bytes")
	s.StringArrayVar(&job.Decode, "decode", nil,
		"read a column as a type: `NAME=TYPE`, such as done=bool, photo=image or grid=uint8[height,width]; auto finds serialized tensors")
	s.Var((*nameList)(&job.Explode), "explode", "write a row for each element of these list columns, or of all below a name or in a section")
	s.StringArrayVar(&f.renames, "rename", nil, "rename a column: `OLD=NEW`; auto makes every name letters, digits and _")
	s.BoolVar(&job.SourceColumns, "source-columns", false, "add the columns _file and _record")
}

func (f *flags) defineOutput(s *pflag.FlagSet) {
	job := &f.job
	s.Var((*byteSize)(&job.FileSize), "file-size", "join and cut the inputs into files of about this size (default: one file per input)")
	s.BoolVar(&job.Resume, "resume", false, "keep the outputs in a directory that are already done")
	s.BoolVar(&job.Append, "append", false, "add the new inputs to a directory, and leave its earlier files as they are")
	s.StringVar(&job.Compression, "compression", job.Compression, "compress with `CODEC`: "+strings.Join(job.Format.Compressions(), ", "))
	if job.Format == dataset.Parquet {
		s.Var((*byteSize)(&job.RowGroupSize), "row-group-size", "the size of a row group, in Arrow bytes (default: by what it stores)")
	}
	s.IntVar(&job.BatchSize, "batch-size", job.BatchSize, "put at most `N` rows in a batch, or exactly so many for training")
	s.BoolVar(&f.deterministic, "deterministic", true, "keep input order; with --deterministic=false, batches come as they finish")
}

func (f *flags) defineTraining(s *pflag.FlagSet) {
	epoch := &f.epoch
	s.BoolVar(&epoch.Shuffle, "shuffle", false, "give the rows in a random order")
	s.Uint64Var(&epoch.Seed, "seed", 0, "choose that order by the number `N`")
	s.Uint64Var(&epoch.Number, "epoch", 0, "and by the number `N` of the epoch")
	s.Var((*byteSize)(&epoch.ShuffleBuffer), "shuffle-buffer", "the memory to mix rows in, on top of --memory (default: 256MiB)")
	s.Var((*shard)(epoch), "shard", "give only part I of N equal parts of the rows, counted from 0")
	s.BoolVar(&epoch.DropLast, "drop-last", false, "leave out the rows that fill no batch of --batch-size")
	s.Int64Var(&epoch.Start, "start-batch", 0, "leave out the first `N` batches")
	s.Int64Var(&epoch.Stride, "stride", 0, "of the other batches, give only one in `N`")
}

func (f *flags) defineBadRecords(s *pflag.FlagSet) {
	job := &f.job
	s.Int64Var(&job.MaxBadRecords, "max-bad-records", 0, "skip and report up to `N` bad records (default: stop at the first)")
	s.StringVar(&job.RejectsFile, "rejects", "", "keep the skipped records in a TFRecord `FILE`")
	s.StringVar(&job.ReportFile, "report", "", "write the warnings, and each input's rows and bad records, to a JSON `FILE`")
}

func (f *flags) defineRunning(s *pflag.FlagSet) {
	job := &f.job
	s.IntVar(&job.Workers, "workers", job.Workers, "work on `N` cores")
	s.Var((*byteSize)(&job.Memory), "memory", "the budget for data in flight (default: 64MiB per worker, at least 256MiB)")
	s.BoolVar(&job.Strict, "strict", false, "fail the job if it has any warning")
	s.BoolVarP(&f.quiet, "quiet", "q", false, "print no progress, hints or summary; warnings stay")
	s.BoolVar(&f.version, "version", false, "print the version")
	s.BoolVarP(&f.help, "help", "h", false, "print this help")
}

func (f *flags) defineScheduling(s *pflag.FlagSet) {
	s.BoolVar(&f.printSurvey, "print-survey", false, "print the counts behind inference as JSON, and stop")
	s.StringVar(&f.job.SurveysFile, "from-surveys", "", "infer from the printed surveys in `FILE` (- for standard input), not from the inputs")
	s.BoolVar(&f.printPlan, "print-plan", false, "print the job's tasks as JSON, and stop")
	s.StringVar(&f.task, "task", "", "take the one input from this `JSON` task of a plan")
	s.StringVar(&f.step, "step", "", "do only what comes before or after a plan's tasks: `STEP` is begin or finish")
	s.StringVar(&f.planFile, "plan", "", "have --step and --print-spec act on the printed plan in `FILE`, and not list the inputs again")
	// These are only between the Python modules and the commands of the same release.
	s.StringVar(&f.inputsFile, "inputs-json", "", "a file with an array of the inputs")
	s.StringArrayVar(&f.hosted, "hosted", nil, "a prefix of the addresses that the host opens")
	s.UintVar(&f.hostFD, "host-fd", 0, "the inherited socket that leads to the host")
	s.BoolVar(&f.printTable, "print-table", false, "print the listed inputs and the settled columns as JSON, and stop")
	s.BoolVar(&f.printCounted, "print-counted-table", false, "print the same with the rows of each input, and stop")
	s.StringVar(&f.tableFile, "table", "", "a file with a printed table, which stands for the inputs and the spec")
	for _, name := range []string{"inputs-json", "hosted", "host-fd", "print-table", "print-counted-table", "table"} {
		s.Lookup(name).Hidden = true
	}
}
