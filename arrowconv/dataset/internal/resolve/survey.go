package resolve

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/account"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
	"github.com/tfarrow/tfarrow/arrowconv/internal/infer"
	"github.com/tfarrow/tfarrow/arrowconv/internal/scan"
	"github.com/tfarrow/tfarrow/arrowconv/internal/work"
	"github.com/tfarrow/tfarrow/schema"
)

// What inference sees of a pipe. It is held in memory, to be converted afterwards.
const (
	pipeSampleRecords = 10_000
	pipeSampleBytes   = 64 << 20
)

// minExplodedSample is the fewest records that inference sees when a limit counts exploded rows.
const minExplodedSample = 1000

// A spec is guessed from this share of the inputs' size, within these bounds.
const (
	guessSampleShare = 128
	leastGuessSample = 1 << 20
	mostGuessSample  = 32 << 20
)

// A Purpose is what follows a survey, which decides how much of a pipe it reads.
type Purpose uint8

// The purposes.
const (
	// ForItself reads all of a pipe, and goes on where the records contradict each other.
	ForItself Purpose = iota
	// ForSpec samples a pipe, as a conversion would.
	ForSpec
	// ForConversion also keeps its sample of a pipe, to be read again.
	ForConversion
)

// A Surveying is one pass that counts the features of some inputs.
type Surveying struct {
	Inputs  []inputs.Input
	Purpose Purpose

	Opener *inputs.Opener
	Pool   *work.Pool
	Skip   scan.Skipper

	// Stored, unless nil, returns the survey of an input that need not be read, or nil.
	Stored func(context.Context, inputs.Input, infer.Scope) *infer.Survey
	// StoredAreRemote has it called for several inputs at once.
	StoredAreRemote bool
}

// Survey counts the features of the inputs, or adds up the job's SurveysFile in their place.
func (r *Resolver) Survey(ctx context.Context, how Surveying, scope infer.Scope) (*infer.Survey, error) {
	if scope.Format.IsMessage() {
		return nil, ErrNoSurvey
	}
	if r.options.SurveysFile != "" {
		return r.readSurveysFile(ctx)
	}
	if len(how.Inputs) == 0 && !r.earlier.exist() {
		return nil, inputs.ErrNone
	}
	pass := r.account.StartPass(how.Inputs, true)
	defer pass.End()
	s := r.newSurveyPass(ctx, how, scope, pass)

	// Each stretch of inputs without a stored survey is read in one go, so that they are read side by side.
	firstUnread := 0
	if how.Stored != nil {
		find := func(ctx context.Context, i int) (*infer.Survey, error) {
			return how.Stored(ctx, how.Inputs[i], scope), nil
		}
		err := stores.Gather(ctx, how.StoredAreRemote, len(how.Inputs), find, func(i int, stored *infer.Survey) error {
			if stored == nil {
				return nil
			}
			if err := s.read(ctx, how.Inputs[firstUnread:i]); err != nil {
				return err
			}
			firstUnread = i + 1
			pass.LeaveOut(how.Inputs[i])
			return s.total.Merge(stored)
		})
		if err != nil {
			return nil, err
		}
	}
	return s.total, s.read(ctx, how.Inputs[firstUnread:])
}

// A surveyPass is a [Surveying] under way.
type surveyPass struct {
	Surveying
	scope   infer.Scope
	options *Options
	open    inputs.OpenFunc
	choices *infer.Choices
	total   *infer.Survey

	// limit is on the records of all inputs together, or 0 for none.
	limit int64
	// limitIsSample is set if the conversion may read further than that.
	limitIsSample bool
}

func (r *Resolver) newSurveyPass(ctx context.Context, how Surveying, scope infer.Scope, pass *account.Pass) *surveyPass {
	s := &surveyPass{Surveying: how, scope: scope, options: &r.options, total: &infer.Survey{Given: scope.Format}, limit: r.options.RowLimit}
	s.open = how.Opener.LastPass(ctx, &pass.Bytes)
	if how.Purpose == ForConversion {
		s.open = how.Opener.FirstPass(ctx, &pass.Bytes)
	}
	if how.Purpose == ForItself {
		return s
	}
	s.choices = r.Choices()
	if s.limit > 0 && r.Explodes() {
		// Records may give no row, so it is not known how many the conversion will need.
		s.limit = max(s.limit, minExplodedSample)
		s.limitIsSample = true
	}
	return s
}

// read adds the surveys of some inputs to the total.
func (s *surveyPass) read(ctx context.Context, rest []inputs.Input) error {
	s.Opener.Expect(ctx, rest)
	for len(rest) > 0 && (s.limit == 0 || s.total.Records < s.limit) {
		count := len(rest)
		sampleRecords := s.options.SampleRecords
		config := scan.Config{Open: s.open, Pool: s.Pool, Survey: &s.scope, MaxBytes: s.options.SampleBytes}
		if sampleRecords == 0 && s.Purpose != ForItself {
			// Files are read whole and each pipe has a sample of its own, so take the files up to the next pipe, or else that pipe.
			switch pipe := slices.IndexFunc(rest, inputs.Input.IsPipe); {
			case pipe == 0:
				count = 1
				sampleRecords = pipeSampleRecords
				config.MaxBytes = pipeSampleBytes
			case pipe > 0:
				count = pipe
			}
		}
		config.Inputs = inputs.ForEngine(rest[:count])
		config.Limit = s.recordLimit(sampleRecords)

		part := &infer.Survey{Given: s.scope.Format, Sampled: sampleRecords > 0 || s.limitIsSample}
		if err := (scan.Surveyor{Total: part, Skip: s.Skip, Choices: s.choices}).Run(ctx, config); err != nil {
			return account.Public(err)
		}
		if err := s.total.Merge(part); err != nil {
			return err
		}
		rest = rest[count:]
	}
	return nil
}

// recordLimit returns the smaller of a sample and what is left of the limit, or nil if both are 0.
func (s *surveyPass) recordLimit(sample int64) *int64 {
	left := s.limit - s.total.Records
	switch {
	case s.limit > 0 && (sample == 0 || left < sample):
		return &left
	case sample > 0:
		return &sample
	}
	return nil
}

// sampleScan returns the scan that surveys the first bytes of some files, outside the job's progress.
func sampleScan(ctx context.Context, files []inputs.Input, opener *inputs.Opener, pool *work.Pool, scope *infer.Scope, bytes int64) scan.Config {
	opener.Expect(ctx, files)
	return scan.Config{
		Inputs:   inputs.ForEngine(files),
		Open:     opener.LastPass(ctx, new(atomic.Int64)),
		Pool:     pool,
		Survey:   scope,
		MaxBytes: bytes,
	}
}

// StoresBytes reports whether the first records of some inputs have bytes under a key. It leaves pipes alone.
// Whatever is wrong with the records, the conversion will report.
func StoresBytes(ctx context.Context, all []inputs.Input, opener *inputs.Opener, pool *work.Pool, key string) bool {
	files := slices.DeleteFunc(slices.Clone(all), inputs.Input.IsPipe)
	config := sampleScan(ctx, files, opener, pool, &infer.Scope{Picked: []string{key}}, mostGuessSample)
	config.SkipsBad = true
	reading := scan.Start(ctx, config)
	defer reading.Stop()
	for {
		step, _ := reading.Next()
		if step == nil {
			return false
		}
		if step.Survey == nil {
			continue
		}
		if tally := step.Survey.Survey.Tallies[schema.Features][key]; tally != nil && len(tally.Kinds) > 0 {
			_, hasBytes := tally.Kinds[schema.Bytes]
			return hasBytes
		}
	}
}

// Guess returns the spec of the first records of some files, and the survey of those. The
// spec is nil if they suggest none. Whatever is wrong with them, a full survey will report.
func (r *Resolver) Guess(ctx context.Context, files []inputs.Input, opener *inputs.Opener, pool *work.Pool) (*Resolved, *infer.Survey) {
	sampleBytes := min(max(inputs.TotalSize(files)/guessSampleShare, leastGuessSample), mostGuessSample)
	config := sampleScan(ctx, files, opener, pool, r.Scope(), sampleBytes)
	// The survey is not marked as a sample, which would make every column nullable.
	sample := &infer.Survey{Given: r.options.Format}
	if err := (scan.Surveyor{Total: sample, Choices: r.Choices()}).Run(ctx, config); err != nil {
		return nil, nil
	}
	// Decoding takes time for each column of each record, and surveying only for the keys that are there. With
	// many rare keys the first pass of two is thus cheap, while a guess is slow, and most likely wrong.
	if sample.Records*int64(sample.KeyCount()) > sampleBytes {
		return nil, nil
	}
	return r.Try(sample), sample
}
