package decode

import (
	"sync/atomic"

	"github.com/tfarrow/tfarrow/arrowconv/internal/infer"
	"github.com/tfarrow/tfarrow/arrowconv/internal/pipeline"
	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
)

// SurveyingBlocks is [Blocks] that also gives the first result of each block a Survey of the whole block, so
// that no row arrives before its survey. That survey and its bad records are the same as without
// a decoder, whether or not the records fit the spec.
type SurveyingBlocks struct {
	decoder *Blocks
	// surveyor takes the blocks that the decoder's witness cannot.
	surveyor *infer.Blocks
	// isDecoding can be switched off by the consumer, to get only the surveys from then on.
	isDecoding *atomic.Bool
}

// NewSurveyingBlocks takes over a decoder. That may be nil if isDecoding is false.
func NewSurveyingBlocks(decoder *Blocks, scope infer.Scope, skipsBad bool, isDecoding *atomic.Bool) *SurveyingBlocks {
	if decoder != nil {
		decoder.witness = decoder.batch.decoder.newWitness(scope)
	}
	return &SurveyingBlocks{decoder: decoder, surveyor: infer.NewBlocks(scope, skipsBad), isDecoding: isDecoding}
}

// Process is as in [Blocks].
func (b *SurveyingBlocks) Process(input *record.Input, block record.Block, host pipeline.Host[*Result]) *Result {
	surveyed := &surveyedBlock{Host: host, blocks: b, input: input, block: block}
	if !b.isDecoding.Load() {
		return surveyed.withSurvey(new(Result))
	}
	if witness := b.decoder.witness; witness != nil {
		surveyed.witness = witness
		witness.StartBlock(block)
	}
	return surveyed.withSurvey(b.decoder.Process(input, block, surveyed))
}

// A surveyedBlock is the decoder's host for one block.
type surveyedBlock struct {
	pipeline.Host[*Result]
	blocks  *SurveyingBlocks
	input   *record.Input
	block   record.Block   // nil once a result has the survey
	witness *infer.Witness // nil unless one counts the block
}

func (s *surveyedBlock) Yield(result *Result) bool { return s.Host.Yield(s.withSurvey(result)) }

// withSurvey adds the survey to a result, if that is the block's first.
func (s *surveyedBlock) withSurvey(result *Result) *Result {
	if s.block == nil {
		return result
	}
	if s.witness != nil {
		result.Survey = s.witness.EndBlock()
	}
	if result.Survey == nil {
		result.Survey = s.blocks.surveyor.Survey(s.input, s.block)
	}
	s.block = nil
	return result
}

// Release frees the decoder's memory.
func (b *SurveyingBlocks) Release() {
	if b.decoder != nil {
		b.decoder.Release()
	}
}
