package run

import (
	"cmp"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/plan"
)

const (
	// maxLanes keeps well within a limit of 256 open files.
	maxLanes = 64
	// minLaneMemory is what reading one input takes.
	minLaneMemory = 16 << 20
	// usualRowGroup is about the most that a row group stores by default.
	usualRowGroup = 32 << 20
	// uploadMemory is what an object store holds of one file: four parts.
	uploadMemory = 32 << 20
)

// Memory is a job's budget, in shares. All but the pool's are 0 unless the job has remote inputs or outputs.
type Memory struct {
	ReadAhead int64
	// Uploads are the files that are being written, and Commits those that have ended and are not yet stored.
	Uploads, Commits int64
	Pool             int64
}

// ShareMemory divides a budget.
func ShareMemory(budget int64, readsRemote, writesRemote bool) (shares Memory) {
	if readsRemote {
		shares.ReadAhead = budget / 4
	}
	if writesRemote {
		oneUpload := min(uploadMemory, budget/2) // which a job has however small its share is
		shares.Uploads = max(budget/4, oneUpload)
		shares.Commits = budget / 16
	}
	shares.Pool = budget - shares.ReadAhead - shares.Uploads - shares.Commits
	return shares
}

// laneCount returns how many groups are converted at once. The workers serve them
// all, but a row group that is half full holds its memory until its group goes on.
func (r *Runner) laneCount(encoding plan.Encoding) int {
	need := int64(minLaneMemory)
	if !encoding.IsIPC {
		need += min(cmp.Or(encoding.RowGroupSize, usualRowGroup), r.Memory.Pool)
	}
	affordable := min(r.Scan.Pool.Budget()/need, maxLanes)
	if r.Memory.Uploads > 0 {
		affordable = min(affordable, r.Memory.Uploads/uploadMemory)
	}
	return max(1, min(r.Scan.Pool.Workers(), int(affordable)))
}
