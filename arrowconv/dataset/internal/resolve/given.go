package resolve

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync/atomic"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/tables"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
	"github.com/tfarrow/tfarrow/schema"
	"github.com/tfarrow/tfarrow/schema/specfile"
)

// loadGiven returns the job's own spec, valid and with its format and columns applied, or nil.
func (r *Resolver) loadGiven(ctx context.Context) (*schema.Spec, error) {
	loader := specfile.Loader{Prepare: r.prepareSpec, CanOmit: r.omitUnreadable, Warn: r.account.Warn, ProtoPaths: r.options.ProtoPaths, StoresBytes: r.options.StoresBytes}
	path := r.options.SpecFile
	switch {
	case r.options.Settled != nil:
		return r.options.Settled.Spec, nil
	case r.options.Spec != nil:
		spec := cloneSpec(r.options.Spec)
		return spec, r.Prepare(spec)
	case path != "":
	case r.options.Format == schema.Raw || r.options.Format.IsMessage():
		spec := new(schema.Spec)
		return spec, r.Prepare(spec)
	case r.options.FeaturesFile != "":
		path = r.options.FeaturesFile
	default:
		return nil, nil
	}
	files := &specFiles{ctx: ctx, store: r.store}
	if r.options.SpecFile == "" || stores.IsURL(path) {
		loader.Open = files.open
	}
	spec, err := loader.Load(path)
	if err != nil && files.outage == nil {
		if stored, storedErr := r.specInTable(ctx, path); !errors.Is(storedErr, tables.ErrNoTable) {
			return stored, storedErr
		}
	}
	switch {
	case files.outage != nil:
		return nil, files.outage
	case err != nil:
		return nil, refusal.Errorf("%w", err)
	}
	return spec, nil
}

// specInTable returns the spec that is stored in a Parquet or Arrow file. For anything else the error is [tables.ErrNoTable].
func (r *Resolver) specInTable(ctx context.Context, path string) (*schema.Spec, error) {
	store := storage.Store(storage.Local())
	if stores.IsURL(path) {
		store = r.store
	}
	info, err := store.Stat(ctx, path)
	switch {
	case err != nil && tables.FormatOfPath(path) != "":
		return nil, refusal.Errorf("%s: %w", path, inputs.Cause(err))
	case err == nil && info.Kind == storage.Folder:
		return nil, refusal.Errorf("%s is a directory; give a spec file, or one Parquet or Arrow file that holds a spec", path)
	case err != nil || info.Kind != storage.File:
		return nil, tables.ErrNoTable
	}
	table, err := tables.Open(ctx, store, inputs.Input{Info: info}, tables.Options{BytesRead: new(atomic.Int64)})
	if err != nil {
		return nil, refusal.Errorf("%s: %w", path, err)
	}
	defer table.Close()
	spec, err := schema.FromArrow(table.Schema())
	if errors.Is(err, schema.ErrNoSpec) {
		return nil, refusal.Errorf("%s holds no spec; give a file that tf2parquet or tf2arrow wrote", path)
	}
	if err == nil && r.options.IsReverse {
		for _, column := range StoredFolderColumns(table.Schema()) {
			spec, _ = WithFolderFeature(spec, column) // an input that has the column gets the warning
		}
	}
	if err == nil {
		err = r.Prepare(spec)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return spec, nil
}

// specFiles opens a spec, and the files beside it, in a store.
type specFiles struct {
	ctx   context.Context
	store storage.Store
	// outage is a failure to reach a remote file, which is no fault of the job's.
	outage error
}

func (f *specFiles) open(path string) (io.ReadCloser, error) {
	text, err := f.read(path)
	if err != nil && stores.IsURL(path) && !errors.Is(err, fs.ErrNotExist) {
		f.outage = err
	}
	return io.NopCloser(bytes.NewReader(text)), err
}

func (f *specFiles) read(path string) ([]byte, error) {
	const refusedSize = 64 << 20 // by the loader
	file, err := inputs.OpenFile(f.ctx, f.store, path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, refusedSize))
}

// cloneSpec copies as much of a spec as a job may change.
func cloneSpec(spec *schema.Spec) *schema.Spec {
	clone := *spec
	clone.Features = slices.Clone(spec.Features)
	clone.FeatureLists = slices.Clone(spec.FeatureLists)
	clone.ExampleFeatures = slices.Clone(spec.ExampleFeatures)
	return &clone
}
