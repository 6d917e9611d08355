// Package provenance is what each file of an output directory says of where its rows came from.
// That marks the file as a job's own, and tells a later run whether it may be kept, replaced or deleted.
//
// Users have stored it, so every field keeps its name and meaning. docs/large-jobs.md describes the JSON.
package provenance

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/internal/diagnose"
	"github.com/tfarrow/tfarrow/arrowconv/internal/infer"
)

// Key is the metadata key of a Provenance.
const Key = "tfarrow.source"

// version is the one that is written. Versions 1, for shards, and 2, for parts, differ from it only in lacking an Origin's hashes.
const version = 3

// A Provenance has one of two forms. A shard's file holds one whole input, which is its Origin.
// A part is one of a series of files that are cut by size, and lists its Inputs.
type Provenance struct {
	Version int `json:"version"`
	// Output is the file's own path below the directory.
	Output  string `json:"output"`
	*Origin        // embedded, so that the JSON is flat
	// Flags are what shaped the file's bytes, besides its inputs and its spec.
	Flags   string `json:"flags"`
	Rows    int64  `json:"rows"`
	Skipped *int64 `json:"skipped,omitempty"`
	// Counts are what the warnings need of the inputs that end in the file. The files of the first release have none.
	Counts *diagnose.Summary `json:"counts,omitempty"`
	// Survey is there if the job surveyed all of a shard to settle its spec, and met no bad record.
	Survey *Survey `json:"survey,omitempty"`
	// Inputs are in order. Unless the part ends its series, the last is the one whose next row did not fit.
	Inputs []Span `json:"inputs,omitempty"`
}

// An Origin is one version of an input.
type Origin struct {
	// Input is its path below the folder that all inputs share.
	Input string `json:"input"`
	Size  int64  `json:"size"` // -1 for a pipe
	// The input's version is in Modified if it is a number, as a local file's is, and else in InputVersion.
	Modified     int64  `json:"modified_ns"`
	InputVersion string `json:"input_version,omitempty"`
	// Address and Fingerprint are the hashes of package inputs. A pipe has no fingerprint.
	Address     string `json:"address_hash,omitempty"`
	Fingerprint string `json:"fingerprint,omitempty"`
}

// A Span is what a file holds of one input.
type Span struct {
	Origin
	// File is the value of the column _file, if there is one.
	File string `json:"file,omitempty"`
	// Rows follow the FirstRow rows of the input that earlier files hold.
	FirstRow int64 `json:"first_row"`
	Rows     int64 `json:"rows"`
	// Records is nil if there are no rows.
	Records *RecordRange `json:"records,omitempty"`
	// End is nil if the input goes on in the next file.
	End *InputEnd `json:"end,omitempty"`
}

// A RecordRange has the numbers of the records that gave the first and the last of some rows.
type RecordRange struct {
	First int64 `json:"first"`
	Last  int64 `json:"last"`
}

// InputEnd counts all the records of an input.
type InputEnd struct {
	Converted int64 `json:"converted"`
	Skipped   int64 `json:"skipped"`
}

// A Survey is the counts of a shard's features, from which a resumed job can infer its spec without reading the shard.
type Survey struct {
	// Scope is a hash of what was counted.
	Scope  string          `json:"scope"`
	Counts json.RawMessage `json:"counts"`
}

// ScopeHash returns the Scope of a [Survey].
func ScopeHash(scope infer.Scope) string {
	hash := sha256.Sum256(fmt.Appendf(nil, "%q %q", scope.Format, scope.Picked))
	return fmt.Sprintf("%x", hash[:16])
}

// OriginOf returns the origin of an input as it was listed, without its fingerprint.
func OriginOf(in inputs.Input) Origin {
	origin := Origin{Input: Storable(in.Relative), Size: -1, Address: in.Address}
	if in.IsPipe() {
		return origin
	}
	origin.Size = in.Info.Size
	version := cmp.Or(in.PlannedVersion, in.Info.Version)
	if number, err := strconv.ParseInt(version, 10, 64); err == nil {
		origin.Modified = number
	} else {
		origin.InputVersion = Storable(version)
	}
	return origin
}

// HasVersionOf reports whether two origins agree in size and version. A pipe has neither, and agrees with nothing.
func (o Origin) HasVersionOf(other Origin) bool {
	return o.Size >= 0 && o.Size == other.Size && o.Modified == other.Modified && o.InputVersion == other.InputVersion
}

// Storable returns text as it comes back from JSON, which replaces what is not UTF-8.
func Storable(text string) string { return string([]rune(text)) }

// IsPart tells the two forms apart.
func (p *Provenance) IsPart() bool { return p.Origin == nil }

// Spans returns what the file holds of each of its inputs, in either form.
func (p *Provenance) Spans() []Span {
	if p.IsPart() {
		return p.Inputs
	}
	end := &InputEnd{Converted: p.Rows}
	if p.Counts != nil {
		end.Converted = p.Counts.Records
	}
	if p.Skipped != nil {
		end.Skipped = *p.Skipped
	}
	return []Span{{Origin: *p.Origin, Rows: p.Rows, End: end}}
}

// Metadata returns the provenance as a writer stores it.
func (p Provenance) Metadata() map[string]string {
	p.Version = version
	text, _ := json.Marshal(p) // plain fields cannot fail
	return map[string]string{Key: string(text)}
}

// AddRows counts more rows, which came of some records.
func (s *Span) AddRows(rows int64, records RecordRange) {
	if s.Records != nil {
		records.First = s.Records.First
	}
	s.Rows += rows
	s.Records = &records
}

// Weight is about the span's bytes in a file. It is the same wherever the input is stored, so that the cuts are too.
func (s *Span) Weight() int64 {
	const withoutNames = 270
	return int64(withoutNames + len(s.Input) + len(s.File))
}
