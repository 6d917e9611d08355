// Package scan is the one way into the engine. A plain [Config] goes in, and a [Scan] gives
// out the inputs step by step: rows, bad records, counts for the warnings, and surveys.
//
// A Scan only reports, and its consumer decides what ends the reading. The two usual
// consumers are here too: [Rows] for a conversion, and [Surveyor] for inference.
package scan

import (
	"cmp"
	"context"
	"io"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tfarrow/tfarrow/arrowconv/internal/decode"
	"github.com/tfarrow/tfarrow/arrowconv/internal/diagnose"
	"github.com/tfarrow/tfarrow/arrowconv/internal/infer"
	"github.com/tfarrow/tfarrow/arrowconv/internal/pipeline"
	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/arrowconv/internal/work"
	"github.com/tfarrow/tfarrow/tfrecord"
)

// DefaultBatchSize is the most rows in a batch, unless the user says otherwise.
const DefaultBatchSize = 64 << 10

// A Config says what to read, and what to make of it. It needs a Plan, a Survey, or both.
type Config struct {
	Inputs []record.Input
	// Open is called from several goroutines. It should return a [*pipeline.File] where it can.
	Open func(name string) (io.ReadCloser, error)

	Pool *work.Pool
	// Rank places the scan among the others of its pool. Its consumer must never wait for one of a higher rank.
	Rank int
	// Unordered gives steps as they finish. A scan that surveys ignores it, since a survey names the first record of each kind.
	Unordered bool
	// SkipsBad goes on after a bad record. Without it, the steps that follow one are not to be used.
	SkipsBad bool
	// Limit, unless nil, ends the scan after that many rows or, without a Plan, records.
	Limit *int64
	// MaxBytes, unless 0, ends it after about that many bytes of records.
	MaxBytes int64

	// Plan, unless nil, has the records decoded into batches of at most BatchSize rows.
	Plan      *decode.Plan
	Allocator memory.Allocator
	BatchSize int

	// Survey, unless nil, has their features counted.
	Survey *infer.Scope
}

// A Step is the next piece of one input. It lasts until the next step, but its batch may be retained.
type Step struct {
	// Result has the batch, the faults among its records, their counts and their survey. Any of them may be empty.
	*decode.Result
	// Input is an index into the config's Inputs.
	Input       int
	Compression tfrecord.Compression
	// EndsInput marks a step without records that follows the input's last one. An input that a limit cuts short has none.
	EndsInput bool
	// Mismatch, unless nil, says that the input gave only rows of defaults, because it holds some other kind of record.
	Mismatch error
}

// A Scan is for one goroutine.
type Scan struct {
	config     Config
	blocks     *pipeline.Pipeline[*decode.Result]
	isDecoding atomic.Bool

	current *Step
	// matches are those of the inputs that have given records and have not yet ended.
	matches map[int]diagnose.Match
	// rowsLeft is what remains of a limit on exploded rows. A limit on records is kept by the pipeline, which reads no further.
	rowsLeft int64
}

// Start starts the workers. The caller must call Stop.
func Start(ctx context.Context, config Config) *Scan {
	s := &Scan{config: config, matches: make(map[int]diagnose.Match), rowsLeft: pipeline.NoLimit}
	s.isDecoding.Store(config.Plan != nil)
	reading := pipeline.Config{
		Inputs:       config.Inputs,
		Open:         config.Open,
		Pool:         config.Pool,
		Rank:         config.Rank,
		Ordered:      !config.Unordered || config.Survey != nil,
		SkipsBad:     config.SkipsBad,
		BlockRecords: DefaultBatchSize,
		MaxRecords:   pipeline.NoLimit,
		MaxBytes:     cmp.Or(config.MaxBytes, pipeline.NoLimit),
	}
	if config.Plan != nil {
		reading.BlockRecords = min(config.BatchSize, config.Plan.BlockRecords())
	}
	switch {
	case config.Limit == nil:
	case config.Plan != nil && config.Plan.Explodes && *config.Limit > 0:
		s.rowsLeft = *config.Limit
	default:
		reading.MaxRecords = *config.Limit
	}
	s.blocks = pipeline.Start(ctx, reading, s.newProcessor)
	return s
}

func (s *Scan) newProcessor() pipeline.Processor[*decode.Result] {
	config := &s.config
	var decoder *decode.Blocks
	if config.Plan != nil {
		decoder = decode.NewBlocks(config.Plan, config.Allocator, config.SkipsBad, config.BatchSize)
	}
	if config.Survey == nil {
		return decoder
	}
	return decode.NewSurveyingBlocks(decoder, *config.Survey, config.SkipsBad, &s.isDecoding)
}

// StopDecoding has a scan that surveys do only that from now on. The blocks that are under way may still bring rows.
func (s *Scan) StopDecoding() { s.isDecoding.Store(false) }

// Next returns the next step, or nil after the last. An error is that of the context, or of an input that cannot be read.
func (s *Scan) Next() (step *Step, err error) {
	s.releaseCurrent()
	var output *pipeline.Output[*decode.Result]
	if s.rowsLeft != 0 {
		output, err = s.blocks.Next()
	}
	switch {
	case err != nil:
		return nil, err
	case output == nil:
		return s.checkUnfinishedInputs(), nil
	}
	s.current = &Step{Result: new(decode.Result), Input: output.Input, Compression: output.Compression, EndsInput: output.EndsInput}
	switch {
	case output.EndsInput:
		s.current.Mismatch = s.checkMatch(output.Input)
	case output.Damage != nil:
		s.takeDamage(output.Damage)
	default:
		s.takeResult(output.Result)
	}
	return s.current, nil
}

// takeDamage makes a step of bytes between two blocks. They are a bad record to the decoding and to the survey alike.
func (s *Scan) takeDamage(damage *record.Fault) {
	s.current.Faults = []*record.Fault{damage}
	if s.config.Survey != nil {
		s.current.Survey = &infer.Result{Survey: new(infer.Survey), Faults: s.current.Faults}
	}
}

func (s *Scan) takeResult(result *decode.Result) {
	s.current.Result = result
	if s.rowsLeft != pipeline.NoLimit {
		if result.Rows() >= s.rowsLeft {
			result.EndAfter(s.rowsLeft)
		}
		s.rowsLeft -= result.Rows()
	}
	_, rowless := result.Records()
	result.Counts.AddRowless(rowless)

	skipped := result.Faults
	if s.config.Plan == nil {
		skipped = result.Survey.Faults
	} else {
		s.matches[s.current.Input] = s.matches[s.current.Input].Merge(result.Match)
	}
	if s.config.SkipsBad {
		for _, fault := range skipped {
			s.blocks.NoteSkipped(fault.Records)
		}
	}
}

func (s *Scan) checkMatch(input int) error {
	match, hasRecords := s.matches[input]
	if !hasRecords {
		return nil
	}
	delete(s.matches, input)
	if err := match.Check(s.config.Plan.Expected.Layout); err != nil {
		return s.blocks.NameInput(input, err)
	}
	return nil
}

// checkUnfinishedInputs looks at what was read of the inputs that a limit cut short. It returns a step only for a mismatch.
func (s *Scan) checkUnfinishedInputs() *Step {
	for _, input := range slices.Sorted(maps.Keys(s.matches)) {
		if err := s.checkMatch(input); err != nil {
			return &Step{Result: new(decode.Result), Input: input, Mismatch: err}
		}
	}
	return nil
}

func (s *Scan) releaseCurrent() {
	if s.current != nil {
		s.current.Release()
		s.current = nil
	}
}

// Stop ends the workers, closes the inputs, and frees the current step and those that are queued.
func (s *Scan) Stop() {
	s.releaseCurrent()
	s.blocks.Stop()
}
