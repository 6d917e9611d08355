package dataset

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tfarrow/tfarrow/arrowconv"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

func TestSkipsAndWarningsComeAsValuesInEveryKindOfJob(t *testing.T) {
	in := t.TempDir()
	good := kit.Framed(kit.Example(kit.Features{"n": kit.Ints(1), "never": nil}))
	for i, data := range [][]byte{good, good, slices.Concat(good, kit.Framed([]byte("text")))} {
		kit.Check(t, os.WriteFile(filepath.Join(in, fmt.Sprint(i)), data, 0o600))
	}
	for _, job := range []Job{{Output: filepath.Join(t.TempDir(), "one")}, {Output: t.TempDir()}, {Output: t.TempDir(), FileSize: 1 << 20}, {}} {
		var seen []string
		job.Inputs = []string{in}
		job.MaxBadRecords = 1
		job.OnSkip = func(bad *arrowconv.RecordError) { seen = append(seen, fmt.Sprint("input ", bad.Input)) }
		job.OnWarning = func(warning Warning) { seen = append(seen, fmt.Sprint(warning.Kind, " ", warning.Feature)) }
		if job.Output == "" {
			kit.Must(Spec(t.Context(), job))(t)
		} else {
			kit.Must(Convert(t.Context(), job))(t)
		}
		slices.Sort(seen)
		kit.Equal(t, seen, []string{"input 2", "no_values never"})
	}
}
