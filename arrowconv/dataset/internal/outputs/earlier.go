package outputs

import (
	"cmp"
	"context"
	"crypto/sha256"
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

var errNoProvenance = errors.New("it has no " + ProvenanceKey + " metadata")

// Earlier is a file that an earlier run wrote to an output directory.
type Earlier struct {
	Provenance Provenance
	// FooterSize is 0 unless the file is Parquet.
	FooterSize int64

	// A wide spec or survey, times many files, is too much to hold. So there
	// is only a hash of the one, and the file from which to read the other again.
	specHash  [sha256.Size]byte
	hasSurvey bool
	file      storage.Info
}

type storedMetadata struct {
	spec, provenance string // under schema.MetadataKey and ProvenanceKey
	footerSize       int64
}

func readEarlier(ctx context.Context, store storage.Store, info storage.Info) (*Earlier, error) {
	if info.Kind != storage.File {
		return nil, errors.New("it is not a regular file")
	}
	reader := &tailReader{ctx: ctx, store: store, file: info}
	isParquet := strings.EqualFold(filepath.Ext(info.Path), ".parquet")
	metadata, err := readMetadata(io.NewSectionReader(reader, 0, info.Size), isParquet)
	if err != nil {
		return nil, cmp.Or(reader.failure, err)
	}
	earlier := &Earlier{file: info, FooterSize: metadata.footerSize, specHash: sha256.Sum256([]byte(metadata.spec))}
	err = json.Unmarshal([]byte(metadata.provenance), &earlier.Provenance)
	if err != nil || earlier.Provenance.Version < 1 {
		return nil, errNoProvenance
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
	return storedMetadata{spec: spec, provenance: footer.Metadata[ProvenanceKey], footerSize: footer.Size}, nil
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
		metadata.provenance, _ = batch.Metadata().GetValue(ProvenanceKey)
	}
	return metadata, nil
}
