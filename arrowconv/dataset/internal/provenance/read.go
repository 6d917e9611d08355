package provenance

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/tfarrow/tfarrow/arrowconv/internal/pqfooter"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
	"github.com/tfarrow/tfarrow/schema"
)

var errNoProvenance = errors.New("it has no " + Key + " metadata")

// A File is an output that an earlier run wrote to a directory.
type File struct {
	Provenance
	Info storage.Info
	// Spec is the JSON of its spec.
	Spec string
	// FooterSize is 0 unless the file is Parquet.
	FooterSize int64
}

type storedMetadata struct {
	spec, provenance string // under schema.MetadataKey and Key
	footerSize       int64
}

// Read returns what a file says of itself. It fails for one that no job wrote to a directory.
func Read(ctx context.Context, store storage.Store, info storage.Info) (*File, error) {
	if info.Kind != storage.File {
		return nil, errors.New("it is not a regular file")
	}
	reader := &tailReader{ctx: ctx, store: store, file: info}
	isParquet := strings.EqualFold(filepath.Ext(info.Path), ".parquet")
	metadata, err := readMetadata(io.NewSectionReader(reader, 0, info.Size), isParquet)
	if err != nil {
		return nil, cmp.Or(reader.failure, err)
	}
	earlier := &File{Info: info, Spec: metadata.spec, FooterSize: metadata.footerSize}
	err = json.Unmarshal([]byte(metadata.provenance), &earlier.Provenance)
	if err != nil || earlier.Version < 1 {
		return nil, errNoProvenance
	}
	if earlier.Version > version {
		return nil, errors.New("a later release wrote it")
	}
	return earlier, nil
}

func readMetadata(table *io.SectionReader, isParquet bool) (metadata storedMetadata, err error) {
	defer func() {
		// arrow-go panics on some damaged files.
		if damage := recover(); damage != nil {
			err = fmt.Errorf("it is damaged: %v", damage)
		}
	}()
	if isParquet {
		return readParquetMetadata(table)
	}
	return readIPCMetadata(table)
}

func readParquetMetadata(table *io.SectionReader) (storedMetadata, error) {
	footer, err := pqfooter.Read(table)
	if err != nil {
		return storedMetadata{}, err
	}
	spec := footer.Metadata[schema.MetadataKey]
	// Other tools may copy the metadata into files of their own.
	if spec == "" || !strings.HasPrefix(footer.CreatedBy, "tfarrow ") {
		return storedMetadata{}, errNoProvenance
	}
	return storedMetadata{spec: spec, provenance: footer.Metadata[Key], footerSize: int64(len(footer.Encoded))}, nil
}

func readIPCMetadata(table *io.SectionReader) (storedMetadata, error) {
	r, err := ipc.NewFileReader(table)
	if err != nil {
		return storedMetadata{}, err
	}
	defer func() { _ = r.Close() }()
	spec, _ := r.Schema().Metadata().GetValue(schema.MetadataKey)
	if spec == "" || r.NumRecords() == 0 {
		return storedMetadata{}, errNoProvenance
	}
	last, err := r.RecordBatch(r.NumRecords() - 1)
	if err != nil {
		return storedMetadata{}, err
	}
	metadata := storedMetadata{spec: spec}
	if batch, ok := last.(arrow.RecordBatchWithMetadata); ok {
		metadata.provenance, _ = batch.Metadata().GetValue(Key)
	}
	return metadata, nil
}
