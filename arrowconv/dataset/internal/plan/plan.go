// Package plan decides all that a job will do to its outputs, before any of it is done.
//
// That takes two steps, with the spec settled between them. A [Request] is first checked
// against what is already there, which gives a [Target]: whatever can be refused is refused before
// the work of inference. The Target and the spec then give a [Plan], a value that never changes.
package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/outputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/provenance"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
	"github.com/tfarrow/tfarrow/arrowconv/internal/decode"
	"github.com/tfarrow/tfarrow/arrowconv/internal/infer"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wording"
)

// A Request is what a job asks of its outputs. Fields without a comment are as in a dataset.Job.
type Request struct {
	Store *stores.Router
	// Files holds the lock on a directory.
	Files  *outputs.Files
	Opener *inputs.Opener
	Warn   func(text string)

	// Arguments are the job's own, and Inputs what they stand for. Neither they nor the two files may be overwritten.
	Arguments             []string
	Inputs                []inputs.Input
	SpecFile, SurveysFile string

	Output string
	// SideFiles are the rejects and the report.
	SideFiles []string
	Encoding  Encoding

	// Resume must be set whenever Append is.
	Overwrite, Resume, Append bool
}

// An Encoding is all that shapes the bytes of an output, besides its rows and its spec.
type Encoding struct {
	IsIPC                  bool
	Compression            string
	RowGroupSize, FileSize int64
	BatchSize              int
	Unordered              bool
	SourceColumns          bool
}

// Extension returns how the files of a directory end.
func (e Encoding) Extension() string {
	if e.IsIPC {
		return ".arrow"
	}
	return ".parquet"
}

// A Plan is a whole job, decided.
type Plan struct {
	// Items go by the inputs' numbers.
	Items    []Item
	Decoding *decode.Plan
	Encoding Encoding

	// Output is the one file, unless there is a Directory.
	Output    string
	Directory *Directory
	// Survey, unless nil, has each shard's file store such a survey of its input.
	Survey *infer.Scope

	// Kept are the earlier files that stay as they are.
	Kept []*provenance.File
	// Carried are kept too, by a job that appends. Their skips and warnings are those of the runs that wrote them.
	Carried []*provenance.File
	// Outdated are the other earlier files. The job replaces them, or else deletes them at its end.
	Outdated []Outdated
}

// An Item is an input, and what becomes of it.
type Item struct {
	Input inputs.Input
	// Output is its file below a directory. If inputs are joined, it is the first file that the job adds to their series.
	Output string
	// Kept is what the kept files hold of the input.
	Kept Holding
	// IsRead is false if those files make the reading needless.
	IsRead bool
}

// A Holding is the first rows of an input, or all of them, in files that are already there.
type Holding struct {
	// Output is the file that has its first row or, if it has none, its end. It is empty if there is no such file.
	Output string
	Rows   int64
	// LastRecord is the number of the record that gave the last of them. It is known only for rows in parts.
	LastRecord *int64
	// End is nil unless those are all its rows.
	End *provenance.InputEnd
}

// add counts the input's next span, which lies in that file.
func (h *Holding) add(output string, span provenance.Span) {
	if h.Output == "" && (span.Rows > 0 || span.End != nil) {
		h.Output = output
	}
	h.Rows += span.Rows
	h.End = span.End
	if span.Records != nil {
		h.LastRecord = &span.Records.Last
	}
}

// An Outdated is an earlier file that is no longer part of the dataset.
type Outdated struct {
	// Output is its path below the directory.
	Output string
	// What says what it is, for the warning if it is deleted.
	What string
	// Reason says why a resumed job does not keep it. It is empty for a file that the job could never have kept.
	Reason string
}

// Groups returns the items that must be read. One scan reads each group, and several groups may be converted side by side.
func (p *Plan) Groups() (groups [][]Item) {
	read := slices.DeleteFunc(slices.Clone(p.Items), func(item Item) bool { return !item.IsRead })
	switch {
	case len(read) == 0:
		return nil
	case p.Directory == nil:
		return [][]Item{read}
	case p.Encoding.FileSize > 0:
		// Where a part ends is known only once it is encoded, so one is written at a time.
		return [][]Item{slices.Concat(bySeries(read)...)}
	}
	return slices.Collect(slices.Chunk(read, 1))
}

// Inputs returns those of some items.
func Inputs(items []Item) []inputs.Input {
	some := make([]inputs.Input, len(items))
	for i, item := range items {
		some[i] = item.Input
	}
	return some
}

// Deletes returns the outdated files that no shard's file will replace.
func (p *Plan) Deletes() []string {
	isReplaced := make(map[string]bool)
	for _, item := range p.Items {
		isReplaced[item.Output] = true
	}
	deletes := []string{}
	for _, outdated := range p.Outdated {
		if !isReplaced[outdated.Output] {
			deletes = append(deletes, outdated.Output)
		}
	}
	return deletes
}

// RedoHint says how many files a resumed job redoes, and why. It returns "" if there are none.
func (p *Plan) RedoHint() string {
	total := 0
	countOf := make(map[string]int)
	for _, outdated := range p.Outdated {
		if outdated.Reason != "" {
			total++
			countOf[outdated.Reason]++
		}
	}
	var reasons []string
	for _, reason := range slices.Sorted(maps.Keys(countOf)) {
		reasons = append(reasons, fmt.Sprintf("%d because %s", countOf[reason], reason))
	}
	if total == 0 {
		return ""
	}
	return fmt.Sprintf("redoing %s: %s", wording.Total(total, "earlier file"), strings.Join(reasons, ", "))
}

// Flags returns the encoding as a file of that input stores it. Stored files are compared by this text, so its form must stay.
func (p *Plan) Flags(in inputs.Input) string {
	e := p.Encoding
	flags := fmt.Sprintf("compression=%s deterministic=%t", e.Compression, !e.Unordered || e.FileSize > 0)
	switch {
	case e.IsIPC:
		flags += fmt.Sprintf(" batch-size=%d", e.BatchSize)
	case e.RowGroupSize == 0:
		flags += " row-group-size=default"
	default:
		flags += fmt.Sprintf(" row-group-size=%d", e.RowGroupSize)
	}
	if p.Decoding.Expected.Sampled {
		flags += " sampled"
	}
	switch {
	case e.FileSize > 0:
		flags += fmt.Sprintf(" file-size=%d", e.FileSize)
	case e.SourceColumns:
		flags += " file=" + in.Name
	}
	return provenance.Storable(flags)
}

// SpanFile returns the File of a part's span of that input.
func (p *Plan) SpanFile(in inputs.Input) string {
	if !p.Encoding.SourceColumns {
		return ""
	}
	return provenance.Storable(in.Name)
}
