package dataset

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/resolve"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
	"github.com/tfarrow/tfarrow/schema"
)

// validate checks a job that has its defaults, without looking at any file.
func (j *Job) validate() error {
	_, decodeErr := resolve.ParseDecodings(j.Decode)
	return cmp.Or(j.validateValues(), decodeErr, j.validateCombination())
}

// checkAddresses respells the job's paths as the store knows them, and refuses one that it cannot open.
func (j *Job) checkAddresses(store *stores.Router) error {
	j.Inputs = slices.Clone(j.Inputs)
	for i := range j.Inputs {
		j.Inputs[i] = store.Respell(j.Inputs[i])
	}
	for _, path := range []*string{&j.SpecFile, &j.SurveysFile, &j.Output, &j.RejectsFile, &j.ReportFile} {
		*path = store.Respell(*path)
	}
	for _, path := range slices.Concat([]string{j.SpecFile, j.SurveysFile, j.Output}, j.sideFiles(), j.inputPaths()) {
		if err := store.CheckAddress(path); err != nil {
			return err
		}
	}
	return nil
}

func (j *Job) validateValues() error {
	if err := j.RecordFormat.Validate(); err != nil {
		return refusal.Errorf("--format: %s", strings.TrimPrefix(err.Error(), schema.ErrInvalid.Error()+": "))
	}
	compressions := j.Format.Compressions()
	switch {
	case compressions == nil:
		return refusal.Errorf("unknown output format %q: want %s or %s", j.Format, Parquet, IPC)
	case !slices.Contains(compressions, j.Compression):
		return refusal.Errorf("unknown --compression %q: want %s", j.Compression, strings.Join(compressions, ", "))
	}
	for _, number := range []struct {
		flag  string
		value int64
	}{
		{"--workers", int64(j.Workers)},
		{"--batch-size", int64(j.BatchSize)},
		{"--memory", j.Memory},
		{"--row-group-size", j.RowGroupSize},
		{"--file-size", j.FileSize},
		{"--limit", j.rowLimit()},
		{"--infer-records", j.InferRecords},
		{"--max-bad-records", j.MaxBadRecords},
	} {
		if number.value < 0 {
			return refusal.Errorf("%s must not be negative", number.flag)
		}
	}
	return nil
}

// validateForReading refuses the fields that only an output could honour.
func (j *Job) validateForReading() error {
	for _, field := range []struct {
		name  string
		isSet bool
	}{
		{"Output", j.Output != ""}, {"FileSize", j.FileSize != 0}, {"RowGroupSize", j.RowGroupSize != 0},
		{"Compression", j.Compression != j.Format.Compressions()[0]}, {"Resume", j.Resume}, {"Append", j.Append}, {"Plan", j.Plan != nil},
	} {
		if field.isSet {
			return refusal.Errorf("a job that is read writes no output, so it takes no %s", field.name)
		}
	}
	return nil
}

// rowLimit returns Limit, or 0 for none.
func (j *Job) rowLimit() int64 {
	if j.Limit == nil {
		return 0
	}
	return *j.Limit
}

// describesData reports whether the job has a field that a Table stands for.
func (j *Job) describesData() bool {
	namesInputs := len(j.Inputs) > 0 || j.Task != nil || j.Plan != nil || j.TFDS
	namesSpec := j.Spec != nil || j.SpecFile != "" || len(j.ProtoPaths) > 0 || j.RecordFormat != "" || j.InferRecords > 0 || j.SurveysFile != ""
	editsSpec := len(j.UTF8)+len(j.Bytes)+len(j.Decode)+len(j.Explode)+len(j.Rename) > 0 || j.FindText || j.FindTensors || j.PlainNames || j.SourceColumns
	return namesInputs || namesSpec || editsSpec
}

func (j *Job) validateCombination() error {
	stdinUses := 0
	for _, path := range append([]string{j.SurveysFile}, j.Inputs...) {
		if path == inputs.Stdio {
			stdinUses++
		}
	}
	switch {
	case j.Spec != nil && j.SpecFile != "":
		return refusal.Errorf("give only one of Spec and SpecFile")
	case j.Task != nil && (len(j.Inputs) > 0 || j.FileSize > 0):
		return refusal.Errorf("--task names the one input and its output, so leave out INPUT and --file-size")
	case j.Task != nil && j.Plan != nil:
		return refusal.Errorf("--task is one task of a plan, so leave out --plan")
	case j.Table != nil && j.describesData():
		return refusal.Errorf("a Table has its inputs and its spec, so the job can only pick from them, with Columns and Exclude")
	case j.Plan != nil && j.Plan.Output != "" && j.Output != "" && stores.Clean(j.Plan.Output) != stores.Clean(j.Output):
		return refusal.Errorf("the plan was printed for %s, and not for %s; give the same OUTPUT", j.Plan.Output, j.Output)
	case j.TFDS && len(j.Inputs) != 1:
		return refusal.Errorf("--tfds needs one INPUT, the dataset's folder; found %d", len(j.Inputs))
	case len(j.Splits) > 0 && !j.TFDS:
		return refusal.Errorf("--split needs --tfds, since only a TensorFlow Datasets folder has splits")
	case stdinUses > 1:
		return refusal.Errorf("standard input can be read only once; give - just once")
	}
	for _, name := range j.UTF8 {
		if slices.Contains(j.Bytes, name) {
			return refusal.Errorf("the column %q cannot be in both --utf8 and --bytes", name)
		}
	}
	for old, name := range j.Rename {
		if name == "" || !utf8.ValidString(name) {
			return refusal.Errorf("--rename: the column %q needs a new name, in UTF-8", old)
		}
	}
	decodings, _ := resolve.ParseDecodings(j.Decode)
	for _, d := range decodings {
		if slices.Contains(j.UTF8, d.Column) || slices.Contains(j.Bytes, d.Column) {
			return refusal.Errorf("the column %q cannot be in both --decode and --utf8 or --bytes", d.Column)
		}
	}
	return nil
}
