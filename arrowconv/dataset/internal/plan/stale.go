package plan

import (
	"context"
	"errors"
	"io/fs"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
)

// Record files that lie beside a job's own would be read together with them, so that rows come twice.

// StaleShards returns the files that have the name of a set of shards, and another count. shard is one of that set.
// Without Overwrite, which deletes them, they are refused.
func (r *Request) StaleShards(ctx context.Context, shard string) (stale []string, err error) {
	entries, err := r.Store.List(ctx, stores.Dir(shard))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) { // writing needs no right to list
		return nil, nil
	}
	for _, entry := range entries {
		if !inputs.IsOfOtherSet(entry.Path, shard) {
			continue
		}
		if !r.Overwrite {
			return nil, refusal.Errorf("%s is of a set with the same name and another number of shards, and would be read with the new ones; "+
				"use --overwrite to delete that set", entry.Path)
		}
		if err := r.checkFile(ctx, entry.Path); err != nil {
			return nil, err
		}
		stale = append(stale, entry.Path)
	}
	return stale, err
}

// checkNoOtherRecords refuses a directory with record files that the job does not replace. They may be someone's originals, so no flag deletes them.
func (d *Directory) checkNoOtherRecords(ctx context.Context) error {
	for _, other := range d.contents.others {
		if inputs.HoldsRecords(ctx, d.request.Store, other) {
			return refusal.Errorf("%s holds records that this job would not replace, such as %s, and they would be read with the new ones; "+
				"move them, or choose another directory", d.path, other)
		}
	}
	return nil
}
