package plan

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/tables"
)

// These warnings are for outputs that can be written, but may not serve as the user expects.

// hasColon reports whether Spark cannot open a file by its name. Hadoop takes what precedes a colon for a URI's scheme.
func hasColon(file string) bool { return strings.Contains(filepath.Base(file), ":") }

func (r *Request) warnOfColon(file string) {
	if hasColon(file) {
		r.Warn(fmt.Sprintf("Spark cannot open %s, because its name has a colon; rename it before Spark reads it", file))
	}
}

// otherExtensions are those of formats that a job never writes, but that a user might hope for.
var otherExtensions = []string{
	".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".txt", ".xlsx", ".orc", ".avro", ".npy", ".npz", ".h5", ".hdf5", ".pkl",
	".db", ".duckdb", ".sqlite", ".tfrecord", ".tfrecords", ".tfrec", ".gz", ".zst", ".zip",
}

// warnOfExtension warns if the one output is named as a file of another format is.
func (r *Request) warnOfExtension() {
	named := tables.FormatOfPath(r.Output)
	isMisnamed := named != "" && named != tables.FormatOfPath(r.Encoding.Extension())
	if !isMisnamed && !slices.Contains(otherExtensions, strings.ToLower(filepath.Ext(r.Output))) {
		return
	}
	format := "Parquet"
	if r.Encoding.IsIPC {
		format = "Arrow IPC"
	}
	r.Warn(fmt.Sprintf("%s will hold %s, whatever its extension says", r.Output, format))
}
