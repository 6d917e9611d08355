package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tfarrow/tfarrow/arrowconv/dataset"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
)

// flags are a job, and what only a command has. The job checks its own fields.
type flags struct {
	set *pflag.FlagSet
	// groups hold the same flags under the headings of --help.
	groups []flagGroup
	job    dataset.Job

	inspect, check, printSpec, printSurvey, printPlan bool
	printTable, printCounted                          bool
	head                                              int64
	step                                              string
	quiet, version, help                              bool

	// These take another form in the job.
	limit         int64
	deterministic bool
	buckets       storage.BucketOptions
	renames       []string
	epoch         dataset.Epoch
	task          string
	tableFile     string
	planFile      string
	inputsFile    string
	hosted        []string
	hostFD        uint
}

func newFlags(tool Tool) *flags {
	f := &flags{set: pflag.NewFlagSet(tool.name, pflag.ContinueOnError), job: dataset.Job{Format: tool.format}.WithDefaults()}
	f.set.SetOutput(io.Discard)
	f.job.Memory = 0 // its default follows --workers
	return f
}

// parse takes the flags of the groups from args.
func (f *flags) parse(args []string) error {
	for _, group := range f.groups {
		f.set.AddFlagSet(group.set)
	}
	err := f.set.Parse(args)
	if err == nil {
		return checkDashes(args)
	}
	if unknown, isUnknown := errors.AsType[*pflag.NotExistError](err); isUnknown {
		if name := f.nearestFlag(typedName(unknown, args)); name != "" {
			return usagef("%v; did you mean --%s?", err, name)
		}
	}
	return usagef("%v; see --help", err)
}

func parseFlags(tool Tool, args []string) (*flags, error) {
	f := newFlags(tool)
	f.define()
	if err := f.parse(args); err != nil {
		return nil, err
	}
	if f.help || f.version {
		return f, nil
	}
	if err := f.completeJob(); err != nil {
		return nil, err
	}
	if err := f.checkValues(); err != nil {
		return nil, err
	}
	return f, f.checkAction()
}

// completeJob sets the fields that no flag holds as they are.
func (f *flags) completeJob() error {
	f.job.Inputs = f.set.Args()
	f.job.Unordered = !f.deterministic
	if !f.set.Changed("batch-size") {
		f.job.BatchSize = 0 // an epoch would take the default for an exact size
	}
	if f.set.Changed("limit") {
		f.job.Limit = &f.limit
	}
	f.job.UTF8, f.job.FindText = cutAuto(f.job.UTF8)
	f.job.Decode, f.job.FindTensors = cutAuto(f.job.Decode)
	if f.task != "" {
		if err := json.Unmarshal([]byte(f.task), &f.job.Task); err != nil {
			return usagef("--task: %v", err)
		}
	}
	return cmp.Or(f.completeEpoch(), f.parseRenames(), f.readPlan(), readJSON(f.inputsFile, &f.job.Inputs), readJSON(f.tableFile, &f.job.Table))
}

// readJSON does nothing without a path.
func readJSON(path string, value any) error {
	if path == "" {
		return nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, value)
}

// completeEpoch gives the job an Epoch if any flag for training is set.
func (f *flags) completeEpoch() error {
	e := &f.epoch
	if *e == (dataset.Epoch{}) {
		return nil
	}
	if !e.Shuffle && (e.Seed != 0 || e.Number != 0 || e.ShuffleBuffer != 0) {
		return usagef("--seed, --epoch and --shuffle-buffer have no effect without --shuffle")
	}
	f.job.Epoch = e
	return nil
}

func (f *flags) parseRenames() error {
	entries, isAuto := cutAuto(f.renames)
	f.job.PlainNames = isAuto
	f.job.Rename = make(map[string]string)
	for _, entry := range entries {
		equals := strings.LastIndex(entry, "=") // the old name is the data's, and may hold one
		if equals < 0 {
			return usagef("--rename %q: want OLD=NEW or auto, and the flag once for each column", entry)
		}
		old := entry[:equals]
		if _, isTwice := f.job.Rename[old]; isTwice {
			return usagef("--rename: the column %q is given twice", old)
		}
		f.job.Rename[old] = entry[equals+1:]
	}
	return nil
}

func (f *flags) readPlan() error {
	if f.planFile == "" {
		return nil
	}
	if f.step == "" && !f.printSpec {
		return usagef("--plan is for --print-spec and --step")
	}
	text, err := os.ReadFile(f.planFile)
	if err == nil {
		// A shell on Windows saves a command's output as UTF-16.
		text, _, err = transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), text)
	}
	if err == nil {
		err = json.Unmarshal(text, &f.job.Plan)
	}
	if err == nil && (f.job.Plan == nil || f.job.Plan.Tasks == nil) {
		err = errors.New("it has no tasks; save the output of --print-plan")
	}
	if err != nil {
		return usagef("--plan %s: %v", f.planFile, err)
	}
	return nil
}

// cutAuto removes the word auto from a flag's values, and reports whether it was there.
func cutAuto(values []string) (rest []string, found bool) {
	rest = slices.DeleteFunc(values, func(value string) bool { return value == "auto" })
	return rest, len(rest) < len(values)
}

// checkValues refuses values that a job would take for its default. An unset shell variable must not look like an absent flag.
func (f *flags) checkValues() error {
	for _, name := range []string{"output", "spec", "format", "from-surveys", "stdin-name", "compression", "rejects", "report", "task", "step", "plan"} {
		if f.set.Changed(name) && f.set.Lookup(name).Value.String() == "" {
			return usagef("--%s is empty; give it a value, or leave it out", name)
		}
	}
	switch {
	case f.job.Workers < 1:
		return usagef("--workers must be at least 1")
	case !slices.Contains([]string{"", beginStep, finishStep}, f.step):
		return usagef("unknown --step %q: want %s or %s", f.step, beginStep, finishStep)
	case f.buckets.Anonymous && f.buckets.RequesterPays:
		return usagef("--requester-pays needs credentials to bill, so leave out --anonymous")
	case f.head < 0:
		return usagef("--head must not be negative")
	case f.set.Changed("batch-size") && f.job.BatchSize < 1:
		return usagef("--batch-size must be at least 1")
	case f.set.Changed("infer-records") && f.job.InferRecords < 1:
		return usagef("--infer-records must be at least 1")
	}
	return nil
}

// actions returns the flags that were given to do something else than convert.
func (f *flags) actions() (given []string) {
	for _, action := range []struct {
		flag  string
		isSet bool
	}{
		{"--inspect", f.inspect},
		{"--head", f.set.Changed("head")},
		{"--check", f.check},
		{"--print-spec", f.printSpec},
		{"--print-survey", f.printSurvey},
		{"--print-plan", f.printPlan},
		{"--print-table", f.printTable || f.printCounted},
		{"--step", f.step != ""},
	} {
		if action.isSet {
			given = append(given, action.flag)
		}
	}
	return given
}

// checkAction checks the choice between converting and the flags that print.
func (f *flags) checkAction() error {
	actions := f.actions()
	switch {
	case len(actions) > 1:
		return usagef("%s and %s each print something and stop, so give only one of them", actions[0], actions[1])
	case len(actions) == 1 && !f.check && (f.job.RejectsFile != "" || f.job.ReportFile != ""):
		return usagef("%s writes no files; leave out --rejects and --report, or get them from --check or a run with -o", actions[0])
	case len(actions) == 0 && len(f.job.Inputs) == 0 && f.job.Task == nil && f.job.Table == nil:
		return usagef("there is no INPUT; name the files to read, or see --help")
	}
	return nil
}
