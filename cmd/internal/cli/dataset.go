package cli

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/tfarrow/tfarrow/cmd/internal/output"
)

const (
	// maxOpenShards keeps well within a limit of 256 open files.
	maxOpenShards = 64
	// minShardMemory is what reading one input takes.
	minShardMemory = 16 << 20
)

// toDirectory writes one output per input, several at a time, and returns the
// _SUCCESS file for the caller to commit.
func (c *conversion) toDirectory(ctx context.Context, dir *output.Directory) (*output.File, error) {
	specJSON, err := c.spec.MarshalJSON()
	if err != nil {
		return nil, err
	}
	if err := dir.Begin(); err != nil {
		return nil, err
	}
	need := int64(minShardMemory)
	if c.tool.rowGroups {
		need += int64(c.rowGroupSize) * 3 / 2
	}
	lanes := max(1, min(int64(c.workers), int64(len(c.inputs)), maxOpenShards, int64(c.memory)/need))

	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var next atomic.Int64
	var running sync.WaitGroup
	for range lanes {
		running.Go(func() {
			for i := int(next.Add(1) - 1); i < len(c.inputs) && ctx.Err() == nil; i = int(next.Add(1) - 1) {
				if err := c.convertShard(ctx, dir, i, string(specJSON), int64(c.memory)/lanes); err != nil {
					fail(err)
				}
			}
		})
	}
	running.Wait()
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	return dir.Finish(&c.files)
}

// shapingFlags returns the flags that change an output's bytes. Stored outputs are compared by this text.
func (c *conversion) shapingFlags(shard output.Shard) string {
	flags := fmt.Sprintf("compression=%s deterministic=%t", c.compression, c.deterministic)
	if c.tool.rowGroups {
		flags += fmt.Sprintf(" row-group-size=%d", c.rowGroupSize)
	} else {
		flags += fmt.Sprintf(" batch-size=%d", c.batchSize)
	}
	if c.spec.Sampled {
		flags += " sampled"
	}
	if c.sourceColumns {
		flags += " file=" + shard.Name
	}
	return flags
}

func (c *conversion) convertShard(ctx context.Context, dir *output.Directory, i int, specJSON string, memory int64) error {
	shard := dir.Shards[i]
	origin := shard.Origin(c.shapingFlags(shard))
	c.ledger.setOutput(i, shard.Output)
	earlier, keep := dir.Earlier(shard, origin, specJSON)
	if keep = keep && c.resume; keep {
		c.kept.Add(1)
		if earlier.Skipped == 0 {
			c.ledger.addRows(i, earlier.Rows)
			c.pass.Total.Add(-origin.Size)
			return nil
		}
	}
	r, err := c.open(ctx, i, i+1, memory)
	if err != nil {
		return err
	}
	defer r.Release()
	if keep {
		// Reading the input again finds its skips, and their bytes for --rejects.
		return c.drain(r, i, nil)
	}
	file, err := dir.Create(&c.files, shard)
	if err != nil {
		return err
	}
	defer file.Discard()
	w, err := c.tool.newFile(file, r.Schema(), c.options(memory)...)
	if err != nil {
		return err
	}
	defer w.Abort()
	if err := c.drain(r, i, w); err != nil {
		return err
	}
	w.SetMetadata(output.ProvenanceKey, origin.Encode(c.ledger.counts(i)))
	if err := w.Close(); err != nil {
		return err
	}
	c.written.Add(file.Size())
	return output.Commit(file)
}
