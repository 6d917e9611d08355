package dataset

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/outputs"
	"github.com/tfarrow/tfarrow/schema"
)

// toDirectory writes and commits the files of the dataset.
func (c *conversion) toDirectory(ctx context.Context) error {
	committer, readingCtx := outputs.NewCommitter(ctx, c.run.memory.commits)
	// Files get the job's own context, so that those that are finished appear even if a later one fails.
	d := &destination{
		Directory: c.run.directory,
		create:    func(relative string) (*outputs.File, error) { return c.run.directory.Create(ctx, relative) },
		commit: func(file *outputs.File) {
			c.noteWritten(file)
			committer.Add(file)
		},
	}
	var err error
	if c.job.FileSize > 0 {
		err = c.toParts(readingCtx, d)
	} else {
		err = c.toShards(readingCtx, d)
	}
	// A commit that fails cancels the reading, so its error is the cause.
	return cmp.Or(committer.Wait(), err)
}

// A destination is the output directory while its files are written.
type destination struct {
	*outputs.Directory
	create func(relative string) (*outputs.File, error)
	// commit takes over a file that is written to its end.
	commit func(*outputs.File)
}

func (c *conversion) noteKept(earlier *outputs.Earlier) {
	c.keptFiles.Add(1)
	c.largestFooter.note(c.run.directory.Path(earlier.Provenance.Output), earlier.FooterSize)
}

// specHash stands for the spec when outputs are compared.
func (c *conversion) specHash() [sha256.Size]byte {
	specJSON, _ := c.plan.Schema.Metadata().GetValue(schema.MetadataKey)
	return sha256.Sum256([]byte(specJSON))
}

// shapingFlags returns the flags that change an output's bytes. Stored outputs
// are compared by this text, so its form must stay as it was released.
func (c *conversion) shapingFlags() string {
	flags := fmt.Sprintf("compression=%s deterministic=%t", c.job.Compression, !c.job.Unordered || c.job.FileSize > 0)
	switch {
	case c.job.Format != Parquet:
		flags += fmt.Sprintf(" batch-size=%d", c.job.BatchSize)
	case c.job.RowGroupSize == 0:
		flags += " row-group-size=default"
	default:
		flags += fmt.Sprintf(" row-group-size=%d", c.job.RowGroupSize)
	}
	if c.plan.Expected.Sampled {
		flags += " sampled"
	}
	if c.job.FileSize > 0 {
		flags += fmt.Sprintf(" file-size=%d", c.job.FileSize)
	}
	return flags
}
