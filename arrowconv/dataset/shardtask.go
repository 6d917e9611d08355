package dataset

import (
	"context"
	"fmt"

	"github.com/tfarrow/tfarrow/arrowconv"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/outputs"
	"github.com/tfarrow/tfarrow/arrowconv/internal/diagnose"
)

// A shardTask sees to the output of one input: it writes it, or keeps that of an earlier run.
type shardTask struct {
	conversion  *conversion
	destination *destination
	skips       *skipQueue

	index  int // among the job's inputs
	shard  outputs.Shard
	origin outputs.Origin
	// earlier is nil unless there is an output to keep.
	earlier *outputs.Earlier
}

// readsInput reports whether the task reads its input. It does so for a kept output
// too if that has skips, since they are reported again and may go to the rejects.
func (t *shardTask) readsInput() bool {
	return t.earlier == nil || t.earlier.Provenance.Skipped > 0
}

func (t *shardTask) run(ctx context.Context) error {
	t.entry().Output = t.shard.Output
	var counts *diagnose.Summary
	var err error
	if t.earlier != nil {
		counts, err = t.keep(ctx)
	} else {
		counts, err = t.write(ctx)
	}
	if err != nil {
		return err
	}
	// Fresh and kept outputs both count through their summaries, so a resumed job warns as an unbroken one does.
	t.conversion.run.log.AddSummary(counts)
	return t.skips.finish(t.index)
}

func (t *shardTask) entry() *InputReport { return &t.conversion.ledger.entries[t.index].InputReport }

// keep accounts for an output that an earlier run wrote.
func (t *shardTask) keep(ctx context.Context) (*diagnose.Summary, error) {
	stored := t.earlier.Provenance
	counts := stored.Counts
	if !t.readsInput() {
		if err := t.shard.Input.CheckRecords(counts.Records); err != nil {
			return nil, err
		}
		t.entry().Rows = stored.Rows
		t.entry().Records = counts.Records
		t.conversion.pass.leaveOut(t.shard.Input)
	} else {
		var err error
		counts, err = t.read(ctx, nil, new(inputSurvey))
		if err != nil {
			return nil, err
		}
	}
	if t.entry().Rows != stored.Rows {
		return nil, fmt.Errorf("%s has changed, though its size and version have not; delete %s to convert it again",
			t.shard.Input.Name, t.destination.Path(t.shard.Output))
	}
	t.entry().Kept = true
	t.conversion.noteKept(t.earlier)
	return counts, nil
}

func (t *shardTask) write(ctx context.Context) (*diagnose.Summary, error) {
	file, err := t.destination.create(t.shard.Output)
	if err != nil {
		return nil, err
	}
	counts, err := t.fill(ctx, file)
	if err != nil {
		file.Abort()
		return nil, err
	}
	t.destination.commit(file)
	return counts, nil
}

func (t *shardTask) fill(ctx context.Context, file *outputs.File) (*diagnose.Summary, error) {
	c := t.conversion
	writer, err := c.job.Format.newWriter(file, c.plan.Schema, false, c.options())
	if err != nil {
		return nil, err
	}
	defer writer.Abort()
	survey := new(inputSurvey)
	if !t.shard.Input.IsPipe() {
		survey.how = c.run.surveying
	}
	counts, err := t.read(ctx, writeTo(writer), survey)
	if err != nil {
		return nil, err
	}
	provenance := outputs.Provenance{
		Origin:  t.origin,
		Rows:    t.entry().Rows,
		Skipped: t.entry().Skipped,
		Counts:  counts,
		Survey:  survey.stored(t.entry().Skipped),
	}
	writer.SetMetadata(outputs.ProvenanceKey, provenance.Encode())
	return counts, writer.Close()
}

// read takes the input to onBatch or, if that is nil, only counts.
func (t *shardTask) read(ctx context.Context, onBatch batchFunc, survey *inputSurvey) (*diagnose.Summary, error) {
	var log diagnose.Log
	log.Expect(t.conversion.plan.Expected)
	err := t.conversion.read(ctx, reading{
		inputs:  []inputs.Input{t.shard.Input},
		rank:    t.index,
		log:     &log,
		onBatch: onBatch,
		onSkip:  func(_ int, bad *arrowconv.RecordError) error { return t.skips.add(ctx, t.index, bad) },
		onRead:  func(_ int, records, rows int64) { t.conversion.ledger.add(t.index, records, rows) },

		surveying: survey.how,
		onSurvey:  survey.addBlock,
	})
	if err != nil {
		return nil, err
	}
	return log.Summary(), nil
}
