package decode

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tfarrow/tfarrow/arrowconv/internal/diagnose"
	"github.com/tfarrow/tfarrow/arrowconv/internal/infer"
	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
)

// A Result is some rows of one input, and the bad records among them.
type Result struct {
	Batch  arrow.RecordBatch // nil if there are no rows
	Faults []*record.Fault
	Match  diagnose.Match
	// Survey is that of a whole block. Only its first result has one, and only if the reading surveys.
	Survey *infer.Result
	// Counts are for the warnings. Where a block's records explode into several results, the first has the counts of them all.
	Counts diagnose.Counts

	// first is the number of the record with which the batch begins, or within which.
	first      int64
	isExploded bool
	starts     []Start // of exploded records
	size       int64
}

// Size returns the memory that the result holds.
func (r *Result) Size() int64 {
	if r.Survey != nil {
		return r.size + r.Survey.Size()
	}
	return r.size
}

// Release frees the rows.
func (r *Result) Release() {
	if r.Batch != nil {
		r.Batch.Release()
	}
}

// TakeBatch hands the rows over to the caller, who must release them.
func (r *Result) TakeBatch() arrow.RecordBatch {
	batch := r.Batch
	r.Batch = nil
	return batch
}

// Rows returns the number of rows.
func (r *Result) Rows() int64 {
	if r.Batch == nil {
		return 0
	}
	return r.Batch.NumRows()
}

// Records returns how many good records start in the result, and how many of them gave no row.
func (r *Result) Records() (all, rowless int64) {
	if !r.isExploded {
		return r.Rows(), 0
	}
	return int64(len(r.starts)), countRowless(r.starts)
}

// RecordAt returns the number, in its input, of the record that gave a row.
func (r *Result) RecordAt(row int64) int64 {
	number := r.first
	if r.isExploded {
		for _, start := range r.starts {
			if start.HasRows && start.Row <= row {
				number = start.Record
			}
		}
		return number
	}
	number += row
	for _, fault := range r.Faults {
		if bad := fault.Record; bad > r.first && bad <= number {
			number += fault.Records
		}
	}
	return number
}

// EndAfter cuts an exploded result short after some of its rows, at least one.
// It drops the records, good or bad, that follow the last of those rows.
func (r *Result) EndAfter(rows int64) {
	whole := r.Batch
	r.Batch = whole.NewSlice(0, rows)
	whole.Release()
	r.starts = slices.DeleteFunc(r.starts, func(start Start) bool { return start.Row >= rows })
	r.Faults = r.Faults[:faultsBefore(r.Faults, r.starts)]
}

// faultsBefore returns how many of the faults come before the last of the starts.
func faultsBefore(faults []*record.Fault, starts []Start) (count int) {
	if len(starts) == 0 {
		return 0
	}
	last := starts[len(starts)-1].Record
	for count < len(faults) && faults[count].Record < last {
		count++
	}
	return count
}
