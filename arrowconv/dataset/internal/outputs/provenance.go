package outputs

import (
	"cmp"
	"encoding/json"
	"strconv"

	"github.com/tfarrow/tfarrow/arrowconv/internal/diagnose"
)

// ProvenanceKey is the metadata key of a Provenance.
const ProvenanceKey = "tfarrow.source"

// The versions of a Provenance.
const (
	shardVersion = 1 // the file holds one whole input
	partVersion  = 2 // it is one of a Series, and was stored as a Part
)

// Provenance is stored in each file of an output directory. It marks the file
// as a job's own, and tells a later run whether the file can be kept.
type Provenance struct {
	Version int   `json:"version"`
	Origin        // embedded, so that the JSON is flat
	Rows    int64 `json:"rows"`
	Skipped int64 `json:"skipped"`
	// Counts are what the warnings about the spec need of this file. A file without them is never kept.
	Counts *diagnose.Summary `json:"counts,omitempty"`
	// Survey is there if the job surveyed all of the input to settle its spec, and met no bad record.
	Survey *StoredSurvey `json:"survey,omitempty"`
	// Inputs are those of a Part.
	Inputs []Span `json:"inputs,omitempty"`
}

// A StoredSurvey is the counts of an output's input.
type StoredSurvey struct {
	// Scope stands for what was counted.
	Scope  string          `json:"scope"`
	Counts json.RawMessage `json:"counts"`
}

// Origin is everything besides the spec that decides a file's bytes.
type Origin struct {
	Output string `json:"output"`
	InputOrigin
	Flags string `json:"flags"`
}

// An InputOrigin is one version of an input.
type InputOrigin struct {
	Input string `json:"input"`
	Size  int64  `json:"size"` // -1 for a pipe
	// The input's version is in Modified if it is a number, as a local file's is, and else in InputVersion.
	Modified     int64  `json:"modified_ns"`
	InputVersion string `json:"input_version,omitempty"`
}

// Origin returns the origin of the shard's output when it is written with flags.
func (s Shard) Origin(flags string) Origin {
	return Origin{Output: storable(s.Output), InputOrigin: s.inputOrigin(), Flags: storable(flags)}
}

func (s Shard) inputOrigin() InputOrigin {
	origin := InputOrigin{Input: storable(s.Relative), Size: -1}
	if s.Input.IsPipe() {
		return origin
	}
	origin.Size = s.Input.Info.Size
	version := cmp.Or(s.Input.PlannedVersion, s.Input.Info.Version)
	if number, err := strconv.ParseInt(version, 10, 64); err == nil {
		origin.Modified = number
	} else {
		origin.InputVersion = storable(version)
	}
	return origin
}

// hasOrigin reports whether a job of that origin would write the same rows in the same way.
func (p *Provenance) hasOrigin(origin Origin) bool {
	return p.Version == shardVersion && p.Origin == origin
}

// storable returns text as it comes back from JSON, which replaces what is not UTF-8.
func storable(text string) string { return string([]rune(text)) }

// Encode returns the metadata value of a shard's output.
func (p Provenance) Encode() string {
	p.Version = shardVersion
	text, _ := json.Marshal(p) // plain fields cannot fail
	return string(text)
}
