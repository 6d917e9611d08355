package dataset

import (
	"cmp"
	"context"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/epoch"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/resolve"
)

const defaultShuffleBuffer = 256 << 20

// An Epoch makes a job's rows one pass of training. It is for [NewReader], [Read], and [Convert] with a single output.
//
// If the job has a BatchSize, every batch but the last has exactly that many rows. The order of the rows depends only on
// the data, the columns, and these fields. Shards and Start need the inputs' rows counted, which a [Table] from [Count] spares.
type Epoch struct {
	// Shuffle (--shuffle) takes the inputs in a random order, and mixes the rows of up to 16 at a time.
	Shuffle bool
	// Seed (--seed) and Number (--epoch) choose that order. All shards need the same.
	Seed, Number uint64
	// ShuffleBuffer (--shuffle-buffer) is the memory for mixing, in bytes. It comes on top of the job's Memory, and is 256 MiB by default.
	ShuffleBuffer int64

	// Shard and Shards (--shard I/N) pick one of that many parts of the rows, counted from 0. They share no row,
	// and differ by at most one row in length, however the rows lie in files.
	Shard, Shards int
	// DropLast (--drop-last) leaves out the rows that fill no batch, so that all shards have equally many full batches.
	DropLast bool
	// Start (--start-batch) leaves out that many batches, as to resume an epoch.
	Start int64
	// Stride (--stride) keeps only every so many of the batches from there on, for one of several consumers. By default it is 1.
	Stride int64
}

var errNoEpoch = refusal.Errorf("--shuffle, --shard and the other flags for training need the rows to go to one OUTPUT, or to a reader")

func (e Epoch) withDefaults() *Epoch {
	if e.Shuffle {
		e.ShuffleBuffer = cmp.Or(e.ShuffleBuffer, defaultShuffleBuffer)
	}
	e.Shards = cmp.Or(e.Shards, 1)
	e.Stride = cmp.Or(e.Stride, 1)
	return &e
}

// isInOrder reports whether the job reads its inputs from the first row on, and in their order.
func (j *Job) isInOrder() bool { return j.Epoch == nil || epoch.Options(*j.Epoch).IsInOrder() }

// validateEpoch is for a job that has its defaults. batchSize is what it had before.
func (j *Job) validateEpoch(batchSize int) error {
	switch e := j.Epoch; {
	case e == nil:
	case e.Shard < 0 || e.Shard >= e.Shards:
		return refusal.Errorf("there is no shard %d of %d; they are counted from 0", e.Shard, e.Shards)
	case e.Start < 0 || e.Stride < 0 || e.ShuffleBuffer < 0:
		return refusal.Errorf("--start-batch, --stride and --shuffle-buffer must not be negative")
	case batchSize == 0 && (e.DropLast || e.Start > 0 || e.Stride > 1):
		return refusal.Errorf("--drop-last, --start-batch and --stride count batches, so they need --batch-size")
	case !j.isInOrder() && (j.Limit != nil || len(j.sideFiles()) > 0):
		return refusal.Errorf("--limit, --head, --rejects and --report go through the inputs in order, so not with --shuffle, --shard, --start-batch or --stride")
	}
	return nil
}

// planEpoch decides what the job's Epoch will read, once the inputs are counted if it needs that.
func (c *call) planEpoch(ctx context.Context, resolved *resolve.Resolved) error {
	options := epoch.Options(*c.job.Epoch)
	if options.NeedsCounts() {
		if err := c.countRows(ctx, resolved, resolve.ForConversion); err != nil {
			return err
		}
	}
	c.epoch = epoch.New(options, c.exactRows, c.inputs)
	// The last few rows of an epoch may well lack a key. For a whole shard, that is worth the warning: the key may be misspelt.
	resolved.Decoding.Expected.MayLackKeys = resolved.Decoding.Expected.MayLackKeys || options.IsResumed()
	return nil
}
