package decode

import (
	"sync/atomic"

	"github.com/tfarrow/tfarrow/arrowconv/internal/infer"
	"github.com/tfarrow/tfarrow/arrowconv/internal/pipeline"
	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
)

// SurveyingBlocks is [Blocks] that also gives the last result of each block a Survey of the whole block.
// That survey and its bad records are the same as without a decoder, whether or not the records fit the spec.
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
	var result *Result
	switch {
	case !b.isDecoding.Load():
		result = new(Result)
	case b.decoder.witness == nil:
		result = b.decoder.Process(input, block, host)
	default:
		b.decoder.witness.StartBlock(block)
		result = b.decoder.Process(input, block, host)
		result.Survey = b.decoder.witness.EndBlock()
	}
	if result.Survey == nil {
		result.Survey = b.surveyor.Survey(input, block)
	}
	return result
}

// Release frees the decoder's memory.
func (b *SurveyingBlocks) Release() {
	if b.decoder != nil {
		b.decoder.Release()
	}
}
