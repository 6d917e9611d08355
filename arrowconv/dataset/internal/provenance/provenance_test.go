package provenance_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/provenance"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

func TestEveryVersionGivesItsSpans(t *testing.T) {
	const origin = `"input": "a", "size": 9, "modified_ns": 5`
	for text, want := range map[string]string{
		`{"version": 1, "output": "a.parquet", ` + origin + `, "rows": 3, "skipped": 1}`:                                     "false a 3 &{3 1}",
		`{"version": 1, "output": "a.parquet", ` + origin + `, "rows": 3, "skipped": 0, "counts": {"records": 2}}`:           "false a 3 &{2 0}",
		`{"version": 2, "output": "part-00000.parquet", "rows": 3, "inputs": [{` + origin + `, "first_row": 4, "rows": 3}]}`: "true a 3 <nil>",
	} {
		var stored provenance.Provenance
		kit.Check(t, json.Unmarshal([]byte(text), &stored))
		// Written again it is of the latest version, and says the same.
		var again provenance.Provenance
		kit.Check(t, json.Unmarshal([]byte(stored.Metadata()[provenance.Key]), &again))
		for _, p := range []provenance.Provenance{stored, again} {
			span := p.Spans()[0]
			kit.Equal(t, []string{fmt.Sprint(p.IsPart(), " ", span.Input, " ", span.Rows, " ", span.End)}, []string{want})
		}
	}
}

func TestAPipeHasNoVersionToAgreeIn(t *testing.T) {
	file := provenance.OriginOf(inputs.Input{Info: storage.Info{Size: 9, Version: `"etag"`}})
	pipe := provenance.OriginOf(inputs.Input{IsStdin: true})
	if !file.HasVersionOf(file) || pipe.HasVersionOf(pipe) {
		t.Errorf("the origins are %+v and %+v", file, pipe)
	}
}
