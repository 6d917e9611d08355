package dataset

import (
	"cmp"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tfarrow/tfarrow/arrowconv"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/outputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/tables"
	"github.com/tfarrow/tfarrow/arrowconv/internal/settings"
	"github.com/tfarrow/tfarrow/arrowconv/internal/work"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
	"github.com/tfarrow/tfarrow/schema"
)

// ErrRefused is wrapped by the error for a job that cannot be carried out as it
// is described: its fields contradict each other, its SpecFile cannot be read,
// or an output may not be written. For this and for schema.ErrInvalid the
// commands exit with status 2.
var ErrRefused = refusal.Err

// A Job says what to convert, and how. Only Inputs and Output are needed; the
// zero value of any other field is its default, as [Job.WithDefaults] shows.
type Job struct {
	// Inputs are files, pipes, globs, directories, shard sets such as "train@8",
	// or "-" for standard input.
	Inputs []string
	// TFDS (--tfds) makes the one input a TensorFlow Datasets folder, whose files
	// name the shards and, unless the job has a spec, give that.
	TFDS bool
	// Splits (--split) picks some splits of that dataset. A single output takes only one.
	Splits []string
	// StdinName (--stdin-name) is what messages and the column _file call "-".
	StdinName string
	// Output (-o) is a file, a pipe, "-" for standard output, or a directory: one
	// that exists, or a path that ends in a slash. A directory gets a file per input.
	Output string
	// Format is that of the output. By default it is IPC if Output ends in
	// .arrow, .feather or .ipc, and else Parquet.
	Format Format
	// FileSize (--file-size), unless 0, joins and cuts the inputs of a directory into files of about that many bytes.
	FileSize int64
	// Stores hold the paths that start with their keys, such as "s3://". The longest key wins.
	// An s3a:// or s3n:// address that matches no key is taken as s3://.
	Stores map[string]storage.Store
	// Store holds all other paths. The default is [storage.Local], which takes no URL.
	Store storage.Store
	// Task (--task), unless nil, stands for Inputs: see [NewPlan].
	Task *Task
	// Plan (--plan), unless nil, stands for Inputs too, in [Spec], [Begin] and [Finish].
	Plan *Plan
	// Table, unless nil, stands for Inputs and for the next fields up to SourceColumns, except that Columns and Exclude pick from its columns.
	Table *Table

	// Spec, or else SpecFile (--spec), says how records become rows. With
	// neither, a spec is inferred. SpecFile is a URL or a local file, of any
	// form that package specfile reads, or an earlier output. The job does not change Spec.
	Spec     *schema.Spec
	SpecFile string
	// ProtoPaths (--proto-path) are searched first for the imports of a SpecFile that is a .proto file.
	ProtoPaths []string
	// RecordFormat (--format) replaces the spec's format, or the inferred one. [schema.Raw] and [schema.TensorBoard] need no spec.
	RecordFormat schema.Format
	// Columns (--columns) picks and orders the columns, and Exclude (--exclude) leaves some out.
	// In both, * stands for any run of characters, unless a column has that very name.
	Columns, Exclude []string
	// UTF8 (--utf8) names bytes columns that become strings, and Bytes (--bytes) the reverse.
	UTF8, Bytes []string
	// FindText (--utf8 auto) reads the data first, to find which bytes columns of a given spec are text.
	FindText bool
	// Decode (--decode) says what the values of some columns mean, as NAME=TYPE each.
	// TYPE is "image", "audio" or [ENCODING:]DTYPE[SHAPE]: "done=bool", "depth=zlib:float32[-1,4]". A size may be
	// the feature that holds it, as in "grid=uint8[height,width]", and "x=float32[@x/shape]" names one
	// that holds the whole shape. A * in NAME is as in Columns.
	Decode []string
	// FindTensors (--decode auto) decodes each bytes column whose values are all
	// serialized tensors of one dtype and rank. With a spec, it reads the data first.
	FindTensors bool
	// Explode (--explode) replaces the spec's Explode.
	Explode []string
	// Rename (--rename OLD=NEW) gives columns new names, by their old ones, which the other fields use. A column keeps its key.
	Rename map[string]string
	// PlainNames (--rename auto) makes every other name ASCII letters, digits and _, as BigQuery wants.
	PlainNames bool
	// InferRecords (--infer-records) infers from only that many records.
	InferRecords int64
	// SurveysFile (--from-surveys) is a URL, a local file or "-", with the JSON of
	// surveys one after another. They are used in place of reading the inputs.
	SurveysFile string
	// SourceColumns (--source-columns) adds the columns _file and _record.
	SourceColumns bool
	// Limit (--limit), unless nil, stops after that many rows. It is not for a directory.
	Limit *int64
	// Epoch, unless nil, shuffles and shards the rows for training. It is not for a directory.
	Epoch *Epoch

	// Compression (--compression) is one of [Format.Compressions].
	Compression string
	// RowGroupSize (--row-group-size) is that of a Parquet row group, in Arrow bytes.
	// By default row groups are sized by what they store.
	RowGroupSize int64
	// BatchSize (--batch-size) is the most rows in a batch of the Output. In [NewReader] and
	// [Read], every batch but the last has exactly that many, unless it would pass 2 GiB.
	BatchSize int
	// Overwrite (--overwrite) replaces existing output, and deletes a directory's outputs of other inputs.
	Overwrite bool
	// Resume (--resume) keeps those files of an output directory that are still current.
	Resume bool
	// Append (--append) is Resume for a directory that grows. It converts only the inputs that
	// the directory lacks, and keeps the earlier files whatever has become of their inputs or the spec.
	Append bool
	// Strict (--strict) makes any warning fail the job before its output is complete. A hint or a skip is no warning.
	Strict bool

	// Workers (--workers) is the number of cores to use.
	Workers int
	// Memory (--memory) is the whole job's budget in bytes for data in flight, as in
	// [arrowconv.WithMemory]. It never changes the output.
	Memory int64
	// Unordered (--deterministic=false) lets batches be written as they finish.
	Unordered bool
	// Allocator provides the Arrow buffers and Parquet pages. Its memory need not be zeroed.
	Allocator memory.Allocator

	// MaxBadRecords (--max-bad-records) is how many records, over all inputs, may be skipped.
	MaxBadRecords int64
	// RejectsFile (--rejects) gets the skipped records whose checksums hold, as TFRecord.
	RejectsFile string
	// ReportFile (--report) gets the warnings, and each input's rows and skips, as JSON.
	ReportFile string

	// The callbacks may be nil. They are called one at a time, from any
	// goroutine. Only a job that was cancelled may make a last call after it has returned.

	// OnProgress is called as each pass over the inputs starts and ends, and five times a second between.
	OnProgress func(Progress)
	// OnSkip is called once for each record, or run of lost bytes, that MaxBadRecords lets pass.
	OnSkip func(*arrowconv.RecordError)
	// OnWarning is called for what is no error, but may not be what the user meant.
	OnWarning func(Warning)
}

// A Warning is something that is no error, but may not be what the user meant.
type Warning struct {
	arrowconv.Warning
	// IsHint marks a flag that the user may want, where nothing is amiss.
	IsHint bool
}

// WithDefaults returns the job with each field that is unset, and has a default, set to that.
func (j Job) WithDefaults() Job {
	defaults := settings.Default()
	j.StdinName = cmp.Or(j.StdinName, "stdin")
	j.Format = cmp.Or(j.Format, Format(tables.FormatOfPath(j.Output)), Parquet)
	if compressions := j.Format.Compressions(); j.Compression == "" && len(compressions) > 0 {
		j.Compression = compressions[0]
	}
	j.BatchSize = cmp.Or(j.BatchSize, defaults.BatchSize)
	j.Workers = cmp.Or(j.Workers, defaults.Workers)
	j.Memory = cmp.Or(j.Memory, work.DefaultBudget(j.Workers))
	if j.Epoch != nil {
		j.Epoch = j.Epoch.withDefaults()
	}
	if j.Allocator == nil {
		j.Allocator = defaults.Allocator
	}
	return j
}

func (j *Job) hasSpec() bool { return j.Spec != nil || j.SpecFile != "" || j.TFDS || j.Table != nil }

// isTaskOfDirectory reports whether the job writes one file of a directory that other tasks write too.
func (j *Job) isTaskOfDirectory() bool { return j.Task != nil && outputs.EndsInSlash(j.Output) }

// inputPaths returns the arguments that name the inputs.
func (j *Job) inputPaths() []string {
	if j.Task != nil {
		return []string{j.Task.Input}
	}
	var paths []string
	switch {
	case j.Plan != nil:
		for _, task := range j.Plan.Tasks {
			paths = append(paths, task.Input)
		}
	case j.Table != nil:
		for _, in := range j.Table.stored.Inputs {
			paths = append(paths, in.Path)
		}
	default:
		return j.Inputs
	}
	return paths
}

// mayReplace reports whether the job may write where a file is. A task may be run again, so it always may.
func (j *Job) mayReplace() bool {
	return j.Overwrite || j.Resume || j.Append || j.isTaskOfDirectory()
}

// sideFiles returns the outputs besides Output.
func (j *Job) sideFiles() []string {
	return slices.DeleteFunc([]string{j.RejectsFile, j.ReportFile}, func(path string) bool { return path == "" })
}
