package dataset_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tfarrow/tfarrow/arrowconv"
	"github.com/tfarrow/tfarrow/arrowconv/dataset"
	"github.com/tfarrow/tfarrow/schema/specfile"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

const (
	firstRelease = "0fc79ee"
	// partsRelease also stores counts, surveys and the parts of --file-size.
	partsRelease = "56b6509"
)

// copyOfRelease returns a folder with what that commit stored.
func copyOfRelease(t *testing.T, commit string) folder {
	fixture := kit.Must(filepath.Abs("../../testdata/released/" + commit))(t)
	f := newFolder(t)
	kit.Check(t, os.CopyFS(".", os.DirFS(fixture)))
	for name := range f.contents("in") {
		kit.Check(t, os.Chtimes(filepath.Join("in", name), time.Time{}, time.Unix(1_700_000_000, 0)))
	}
	return f
}

func TestResumeRedoesOutputsWithoutCounts(t *testing.T) {
	for _, format := range formats {
		t.Run(string(format), func(t *testing.T) {
			f := copyOfRelease(t, firstRelease)
			directory := string(format)
			j := dataset.Job{Inputs: []string{"in"}, Output: directory, Format: format, SpecFile: "spec.json", Resume: true, MaxBadRecords: 3}
			var skips []string
			j.OnSkip = func(bad *arrowconv.RecordError) { skips = append(skips, fmt.Sprint(bad.Source, " ", bad.Record)) }
			resumed := f.convert(j)
			kit.Equal(t, resumed.kept(), nil)
			kit.Equal(t, skips, []string{"in/damaged 1", "in/damaged 3", "in/day=1/skip.gz 1"})

			j.Output = "fresh/"
			fresh := f.convert(j)
			if resumed.Rows != 7 || resumed.Skipped != 3 || len(fresh.warnings) != 1 {
				t.Errorf("%s; the warnings are %q", resumed.Report, fresh.warnings)
			}
			kit.Equal(t, resumed.warnings, fresh.warnings)
			for _, in := range fresh.Inputs {
				kit.Equal(t, f.rows(filepath.Join(directory, in.Output)), f.rows(filepath.Join("fresh", in.Output)))
			}
		})
	}
}

func TestSpecsAndRowsOfEachReleaseOpenWhole(t *testing.T) {
	for _, commit := range []string{firstRelease, partsRelease} {
		t.Run(commit, func(t *testing.T) {
			f := copyOfRelease(t, commit)
			want := string(kit.Must(json.Marshal(kit.Must(specfile.Load("spec.json"))(t)))(t))
			f.convert(dataset.Job{Inputs: []string{"in/clean"}, Output: "fresh.parquet", SpecFile: "spec.json"})
			for _, path := range []string{"parquet/clean.parquet", "ipc/clean.arrow"} {
				stored := kit.Must(dataset.Spec(t.Context(), dataset.Job{SpecFile: path}))(t)
				kit.Equal(t, []string{string(kit.Must(json.Marshal(stored))(t))}, []string{want})
				kit.Equal(t, f.rows(path), f.rows("fresh.parquet"))
			}
		})
	}
}

func TestTheDirectoriesOfEachReleaseTakeAppend(t *testing.T) {
	for commit, directories := range map[string][]string{firstRelease: {"parquet", "ipc"}, partsRelease: {"parquet", "ipc", "parquet-parts", "ipc-parts"}} {
		for _, directory := range directories {
			t.Run(commit+"/"+directory, func(t *testing.T) {
				f := copyOfRelease(t, commit)
				format, kind, _ := strings.Cut(directory, "-")
				j := dataset.Job{Inputs: []string{"in"}, Output: directory, Format: dataset.Format(format), SpecFile: "spec.json", Append: true}
				if kind == "parts" {
					j.FileSize = 2000
				}
				before := f.contents(directory)
				rows := append(f.allRows(directory), f.rows("parquet/clean.parquet")...)
				f.write("in/new", f.read("in/clean"))
				kit.Check(t, os.Remove("in/damaged"))
				kit.Equal(t, f.convert(j).kept(), []string{"in/clean", "in/day=1/skip.gz"})
				kit.Equal(t, slices.Sorted(slices.Values(f.allRows(directory))), slices.Sorted(slices.Values(rows)))
				f.wantUntouched(directory, before)

				// Those files have no hashes, so only the size and the time can show that an input is theirs.
				kit.Check(t, os.Chtimes("in/clean", time.Time{}, time.Unix(1, 0)))
				f.refuses(j, "in/clean", "another name")
				j.Append = false
				j.Resume = true
				f.refuses(j, "an earlier release's output", "--overwrite")
			})
		}
	}
}

func TestCountsSurveysAndPartsOfAReleaseResume(t *testing.T) {
	for _, format := range formats {
		for suffix, j := range map[string]dataset.Job{
			"":          {Inputs: []string{"in"}, SpecFile: "spec.json", MaxBadRecords: 3},
			"-parts":    {Inputs: []string{"in"}, SpecFile: "spec.json", MaxBadRecords: 3, FileSize: 2000},
			"-inferred": {Inputs: []string{"in/clean"}},
		} {
			directory := string(format) + suffix
			t.Run(directory, func(t *testing.T) {
				f := copyOfRelease(t, partsRelease)
				j.Format = format
				j.Resume = true
				j.Output = directory
				resumed := f.convert(j)
				if resumed.KeptFiles != int64(len(f.parts(directory))) || suffix == "-inferred" && resumed.BytesRead > 0 {
					t.Errorf("%s; %d files were kept", resumed.Report, resumed.KeptFiles)
				}

				j.Output = "fresh/"
				kit.Equal(t, resumed.warnings, f.convert(j).warnings)
				kit.Equal(t, f.allRows(directory), f.allRows("fresh"))
			})
		}
	}
}
