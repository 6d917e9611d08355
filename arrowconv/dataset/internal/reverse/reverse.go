// Package reverse writes tables back to TFRecord, over the same inputs, plan and account as a conversion.
package reverse

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/account"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/plan"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/recordfile"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/resolve"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/tables"
	"github.com/tfarrow/tfarrow/arrowconv/internal/choice"
	"github.com/tfarrow/tfarrow/arrowconv/internal/work"
	"github.com/tfarrow/tfarrow/schema"
)

// A Job is one call's work on a dataset.ReverseJob.
type Job struct {
	// Request has the inputs and the output.
	Request  *plan.Request
	Resolver *resolve.Resolver
	Account  *account.Account
	Pool     *work.Pool

	Selection   choice.Selection
	Format      schema.Format
	Folders     []inputs.FolderKey
	Compression recordfile.Compression
	ReadParquet func(*io.SectionReader, []string, memory.Allocator) (array.RecordReader, error)
	Allocator   memory.Allocator
	// CommitMemory is as in [sink.Tools].
	CommitMemory int64

	// These are the plans of the first and the latest input. Most inputs have the spec of the one before.
	first, latest *recordfile.Plan
	latestSpec    []byte
	forms         map[string]form // by column
	// warned has the kinds of warning that were given.
	warned []string
}

// Spec returns the spec by which the first input would be written.
func (j *Job) Spec(ctx context.Context) (spec *schema.Spec, err error) {
	if given := j.Resolver.Given(); given != nil && len(j.Request.Inputs) == 0 {
		return j.Resolver.PickForReverse(given, j.Selection)
	}
	if len(j.Request.Inputs) == 0 {
		return nil, inputs.ErrNone
	}
	err = j.withTable(ctx, j.Request.Inputs[0], new(atomic.Int64), func(t *table) (err error) {
		spec, err = j.specOf(t)
		return err
	})
	return spec, err
}

// A table is an input that is open.
type table struct {
	*tables.Table
	input inputs.Input
	// columns are those that are written, once its spec is known. sources has the place in a batch of each one's source.
	columns []flatColumn
	sources []int
	// prepared has those columns, and then the ones that its folders supply.
	prepared *arrow.Schema
}

// withTable opens an input for use, and puts its name before any error.
func (j *Job) withTable(ctx context.Context, in inputs.Input, bytesRead *atomic.Int64, use func(*table) error) error {
	opened, err := tables.Open(ctx, j.Request.Store, in, tables.Options{ReadParquet: j.ReadParquet, Allocator: j.Pool.Metered(j.Allocator), BytesRead: bytesRead})
	if err == nil {
		defer opened.Close()
		err = use(&table{Table: opened, input: in})
	}
	if err != nil {
		return fmt.Errorf("%s: %w", in.Name, inputs.Cause(err))
	}
	return nil
}
