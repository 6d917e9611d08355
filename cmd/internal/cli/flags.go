package cli

import (
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/tfarrow/tfarrow/schema"
)

type flags struct {
	set    *pflag.FlagSet
	args   []string
	output string

	spec, format, fromSurveys       string
	columns, utf8, bytes            nameList
	inferRecords                    int64
	printSpec, inspect, printSurvey bool

	limit                        int64
	stdinName                    string
	sourceColumns, deterministic bool
	workers, batchSize           int
	compression                  string
	rowGroupSize, memory         byteSize

	maxBadRecords        int64
	rejects, report      string
	overwrite, resume    bool
	quiet, version, help bool
}

func parseFlags(tool Tool, args []string) (*flags, error) {
	f := &flags{set: pflag.NewFlagSet(tool.name, pflag.ContinueOnError), rowGroupSize: 32 << 20, memory: 256 << 20}
	s := f.set
	s.SortFlags = false
	s.SetOutput(io.Discard)
	s.StringVarP(&f.output, "output", "o", "", "write to `OUTPUT`: a file, a directory/, or - for standard output")
	s.StringVar(&f.spec, "spec", "", "read the spec from `FILE`: .json, .py, .pbtxt or .pb (default: infer it)")
	s.StringVar(&f.format, "format", "", "the records' format `F`: example, sequence_example, ranking_example, ranking_elwc, ranking_eie or ranking_sequence")
	s.Var(&f.columns, "columns", "write only these columns, in this order")
	s.Var(&f.utf8, "utf8", "make these bytes columns strings; auto finds those that hold text")
	s.Var(&f.bytes, "bytes", "make these string columns bytes")
	s.Int64Var(&f.inferRecords, "infer-records", 0, "infer from the first `N` records (default: all)")
	s.BoolVar(&f.printSpec, "print-spec", false, "print the spec as JSON, and stop")
	s.BoolVar(&f.inspect, "inspect", false, "print what the inputs hold, and stop")
	s.BoolVar(&f.printSurvey, "print-survey", false, "print the counts behind inference as JSON, and stop")
	s.StringVar(&f.fromSurveys, "from-surveys", "", "infer from the printed surveys in `FILE` (- for standard input), not from the inputs")
	s.Int64Var(&f.limit, "limit", 0, "stop after `N` rows")
	s.StringVar(&f.stdinName, "stdin-name", "stdin", "the `NAME` of standard input in messages and _file")
	s.BoolVar(&f.sourceColumns, "source-columns", false, "add the columns _file and _record")
	s.IntVar(&f.workers, "workers", runtime.GOMAXPROCS(0), "work on `N` cores")
	s.BoolVar(&f.deterministic, "deterministic", true, "keep input order; with =false, batches come as they finish")
	s.IntVar(&f.batchSize, "batch-size", 64<<10, "put at most `N` rows in a batch")
	s.StringVar(&f.compression, "compression", tool.compressions[0], "compress the output with `C`: "+strings.Join(tool.compressions, ", "))
	if tool.rowGroups {
		s.Var(&f.rowGroupSize, "row-group-size", "the size of a row group, in Arrow bytes")
	}
	s.Var(&f.memory, "memory", "the budget for data in flight")
	s.Int64Var(&f.maxBadRecords, "max-bad-records", 0, "skip and report up to `N` bad records")
	s.StringVar(&f.rejects, "rejects", "", "keep the skipped records in a TFRecord `FILE`")
	s.StringVar(&f.report, "report", "", "write each input's rows and skips to a JSON `FILE`")
	s.BoolVar(&f.overwrite, "overwrite", false, "replace existing output")
	s.BoolVar(&f.resume, "resume", false, "keep the outputs in a directory that are already done")
	s.BoolVarP(&f.quiet, "quiet", "q", false, "print no progress and no summary; warnings stay")
	s.BoolVar(&f.version, "version", false, "print the version")
	s.BoolVarP(&f.help, "help", "h", false, "print this help")
	if err := s.Parse(args); err != nil {
		return nil, usagef("%w; see --help", err)
	}
	if f.args = s.Args(); f.help || f.version {
		return f, nil
	}
	if err := f.checkValues(tool); err != nil {
		return nil, err
	}
	return f, f.checkCombination()
}

// A rule is a usage error, if it is broken.
type rule struct {
	broken  bool
	message string
}

func firstBroken(rules ...rule) error {
	for _, r := range rules {
		if r.broken {
			return usagef("%s", r.message)
		}
	}
	return nil
}

var remoteAddress = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+]+://`)

func (f *flags) checkValues(tool Tool) error {
	for _, path := range append([]string{f.output, f.spec, f.rejects, f.report}, f.args...) {
		if remoteAddress.MatchString(path) {
			return usagef("%s: only local paths can be opened; use a pipe with -, as in: gcloud storage cat gs://BUCKET/FILE | %s - -o out%s (for S3: aws s3 cp s3://BUCKET/FILE -)",
				path, tool.name, tool.extension)
		}
	}
	for _, name := range []string{"output", "spec", "format", "from-surveys", "stdin-name", "rejects", "report"} {
		// An unset shell variable must not look like an absent flag.
		if flag := f.set.Lookup(name); flag.Changed && flag.Value.String() == "" {
			return usagef("--%s is empty", name)
		}
	}
	if err := schema.Format(f.format).Validate(); err != nil {
		return usagef("--format: %s", strings.TrimPrefix(err.Error(), schema.ErrInvalid.Error()+": "))
	}
	return firstBroken(
		rule{f.workers < 1, "--workers must be at least 1"},
		rule{f.batchSize < 1, "--batch-size must be at least 1"},
		rule{f.limit < 0, "--limit must not be negative"},
		rule{f.maxBadRecords < 0, "--max-bad-records must not be negative"},
		rule{f.set.Changed("infer-records") && f.inferRecords < 1, "--infer-records must be at least 1"},
		rule{!slices.Contains(tool.compressions, f.compression),
			"unknown --compression " + strconv.Quote(f.compression) + ": want " + strings.Join(tool.compressions, ", ")},
	)
}

func (f *flags) checkCombination() error {
	prints, stdins := 0, 0
	for _, print := range []bool{f.printSpec, f.inspect, f.printSurvey} {
		if print {
			prints++
		}
	}
	for _, arg := range append([]string{f.fromSurveys}, f.args...) {
		if arg == "-" {
			stdins++
		}
	}
	needsInput := prints == 0 || f.fromSurveys == "" && (!f.printSpec || f.spec == "" || f.findsText())
	return firstBroken(
		rule{prints > 1, "give only one of --print-spec, --inspect and --print-survey"},
		rule{len(f.args) == 0 && needsInput, "there is no INPUT; see --help"},
		rule{prints == 0 && f.output == "", "there is no OUTPUT; give it with -o"},
		rule{prints > 0 && (f.rejects != "" || f.report != ""), "--rejects and --report need a conversion"},
		rule{stdins > 1, "standard input can be read only once"},
		rule{f.inferRecords > 0 && f.spec != "" && !f.findsText(), "--infer-records has no use with --spec, unless --utf8 is auto"},
		rule{f.fromSurveys != "" && f.spec != "" && !f.findsText(), "--from-surveys has no use with --spec, unless --utf8 is auto"},
		rule{slices.ContainsFunc(f.utf8, func(name string) bool { return slices.Contains(f.bytes, name) }), "a column cannot be in both --utf8 and --bytes"},
	)
}

func (f *flags) findsText() bool { return slices.Contains(f.utf8, "auto") }

// nameList is names separated by commas. A name with a comma goes in double quotes.
type nameList []string

func (l *nameList) Set(text string) error {
	r := csv.NewReader(strings.NewReader(text))
	r.LazyQuotes = true
	lines, err := r.ReadAll()
	if err == nil && len(lines) == 0 {
		return errors.New("want at least one name")
	}
	*l = append(*l, slices.Concat(lines...)...)
	return err
}

func (l *nameList) String() string { return strings.Join(*l, ",") }
func (*nameList) Type() string     { return "a,b" }

// byteSize is a number with an optional unit: KB, MB and GB are decimal; K, KiB and so on are binary.
type byteSize int64

var sizePattern = regexp.MustCompile(`^([0-9]+(?:\.[0-9]+)?) ?(?:([kmgt])(b|ib|i)?|b)?$`)

func (b *byteSize) Set(text string) error {
	parts := sizePattern.FindStringSubmatch(strings.ToLower(text))
	if parts == nil {
		return errors.New("want a size such as 65536, 64MiB or 1GB")
	}
	size, _ := strconv.ParseFloat(parts[1], 64) // too large a number is infinite, and refused below
	base := 1024.0
	if parts[3] == "b" {
		base = 1000
	}
	for range strings.Index(" kmgt", parts[2]) {
		size *= base
	}
	if size < 1 || size > 1<<50 {
		return errors.New("want a size from 1 byte to 1024TiB")
	}
	*b = byteSize(size)
	return nil
}

func (b *byteSize) String() string {
	if *b%(1<<20) == 0 {
		return strconv.FormatInt(int64(*b>>20), 10) + "MiB"
	}
	return strconv.FormatInt(int64(*b), 10)
}

func (*byteSize) Type() string { return "BYTES" }
