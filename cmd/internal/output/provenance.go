package output

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/tfarrow/tfarrow/schema"
)

const (
	// ProvenanceKey is the metadata key of a Provenance.
	ProvenanceKey     = "tfarrow.source"
	provenanceVersion = 1
)

// Provenance is stored in each file of an output directory. It marks the file
// as ours, and tells a later run whether the file can be kept.
type Provenance struct {
	Version int `json:"version"`
	Origin
	Rows    int64 `json:"rows"`
	Skipped int64 `json:"skipped"`

	spec string // stored under a key of its own
}

// Origin is everything besides the spec that decides a file's bytes.
type Origin struct {
	Output   string `json:"output"`
	Input    string `json:"input"`
	Size     int64  `json:"size"` // -1 for a pipe
	Modified int64  `json:"modified_ns"`
	Flags    string `json:"flags"`
}

// Origin returns the origin of the shard's output when it is written with flags.
func (s Shard) Origin(flags string) Origin {
	origin := Origin{Output: storable(s.Output), Input: storable(s.Relative), Size: -1, Flags: storable(flags)}
	if !s.IsPipe() {
		origin.Size, origin.Modified = s.Info.Size(), s.Info.ModTime().UnixNano()
	}
	return origin
}

// storable returns text as it comes back from JSON.
func storable(text string) string { return string([]rune(text)) }

// Encode returns the metadata value for a file.
func (o Origin) Encode(rows, skipped int64) string {
	text, _ := json.Marshal(Provenance{Version: provenanceVersion, Origin: o, Rows: rows, Skipped: skipped}) // plain fields cannot fail
	return string(text)
}

var errNotOurs = errors.New("it has no " + ProvenanceKey + " metadata")

func readProvenance(path string) (p Provenance, err error) {
	f, err := os.Open(path)
	if err != nil {
		return p, err
	}
	defer func() {
		_ = f.Close()
		// arrow-go panics on some damaged files.
		if damage := recover(); damage != nil {
			err = fmt.Errorf("it is damaged: %v", damage)
		}
	}()
	read := readIPCMetadata
	if strings.EqualFold(filepath.Ext(path), ".parquet") {
		read = readParquetMetadata
	}
	spec, text, err := read(f)
	if err != nil {
		return p, err
	}
	if p.spec = spec; json.Unmarshal([]byte(text), &p) != nil || p.Version < 1 {
		return p, errNotOurs
	}
	return p, nil
}

func readParquetMetadata(f *os.File) (spec, provenance string, err error) {
	r, err := file.NewParquetReader(f)
	if err != nil {
		return "", "", err
	}
	pairs := r.MetaData().KeyValueMetadata()
	specValue, value := pairs.FindValue(schema.MetadataKey), pairs.FindValue(ProvenanceKey)
	// Other tools may copy our metadata into files of their own.
	if specValue == nil || value == nil || !strings.HasPrefix(r.MetaData().GetCreatedBy(), "tfarrow ") {
		return "", "", errNotOurs
	}
	return *specValue, *value, nil
}

func readIPCMetadata(f *os.File) (spec, provenance string, err error) {
	r, err := ipc.NewFileReader(f)
	if err != nil {
		return "", "", err
	}
	defer func() { _ = r.Close() }()
	if spec, _ = r.Schema().Metadata().GetValue(schema.MetadataKey); spec == "" || r.NumRecords() == 0 {
		return "", "", errNotOurs
	}
	last, err := r.RecordBatch(r.NumRecords() - 1)
	if batch, ok := last.(arrow.RecordBatchWithMetadata); ok && err == nil {
		provenance, _ = batch.Metadata().GetValue(ProvenanceKey)
	}
	return spec, provenance, err
}
