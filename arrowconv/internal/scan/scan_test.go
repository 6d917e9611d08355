package scan_test

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/tfarrow/tfarrow/arrowconv/internal/decode"
	"github.com/tfarrow/tfarrow/arrowconv/internal/diagnose"
	"github.com/tfarrow/tfarrow/arrowconv/internal/infer"
	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/arrowconv/internal/scan"
	"github.com/tfarrow/tfarrow/arrowconv/internal/work"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

var numberSpec = kit.Spec(`{'features': [{'name': 'n', 'kind': 'fixed_len', 'dtype': 'int64'}]}`)

// configFor reads some files that are in memory, two records to a block.
func configFor(t *testing.T, files ...[]byte) scan.Config {
	config := scan.Config{Pool: work.NewPool(2, 64<<20), Plan: kit.Must(decode.NewPlan(numberSpec, decode.Additions{}))(t), Allocator: kit.Allocator(t), BatchSize: 2}
	byName := make(map[string][]byte)
	for i, file := range files {
		config.Inputs = append(config.Inputs, record.Input{Name: fmt.Sprint(i), Number: 10 + i})
		byName[fmt.Sprint(i)] = file
	}
	config.Open = func(name string) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(byName[name])), nil }
	return config
}

func TestStepsCarryRowsFaultsSurveysAndEndsInOrder(t *testing.T) {
	misfit := kit.Example(kit.Features{"n": kit.Floats(1)})
	cut := kit.Framed(kit.Numbered(3, 2, 1)...)
	config := configFor(t, kit.Framed(slices.Insert(kit.Numbered(0, 3, 1), 1, misfit)...), cut[:len(cut)-1])
	config.SkipsBad = true
	config.Survey = new(infer.Scope)
	steps := scan.Start(t.Context(), config)
	defer steps.Stop()
	var seen []string
	for step := kit.Must(steps.Next())(t); step != nil; step = kit.Must(steps.Next())(t) {
		text := fmt.Sprint("input ", step.Input)
		if step.Batch != nil {
			text += fmt.Sprint(", rows ", kit.Rows(t, step.Batch))
		}
		for _, fault := range step.Faults {
			text += fmt.Sprintf(", bad %d:%d", fault.Input, fault.Record)
		}
		if step.Survey != nil {
			text += fmt.Sprintf(", surveyed %d and not %d", step.Survey.Survey.Records, len(step.Survey.Faults))
		}
		if step.EndsInput {
			text += ", end"
		}
		seen = append(seen, text)
	}
	kit.Equal(t, seen, []string{
		"input 0, rows [0], bad 10:1, surveyed 2 and not 0", "input 0, rows [1 2], surveyed 2 and not 0", "input 0, end",
		"input 1, rows [3], surveyed 1 and not 0", "input 1, bad 11:1, surveyed 0 and not 1", "input 1, end",
	})
}

func TestAScanThatStopsDecodingStillSurveysEveryRecord(t *testing.T) {
	config := configFor(t, kit.Framed(kit.Numbered(0, 1000, 1)...))
	config.Survey = new(infer.Scope)
	steps := scan.Start(t.Context(), config)
	defer steps.Stop()
	surveyor := scan.Surveyor{Total: new(infer.Survey)}
	var rows int64
	for step := kit.Must(steps.Next())(t); step != nil; step = kit.Must(steps.Next())(t) {
		steps.StopDecoding()
		rows += step.Rows()
		kit.Check(t, surveyor.Add(step))
	}
	if rows > 100 || surveyor.Total.Records != 1000 {
		t.Errorf("%d rows, and %d records surveyed", rows, surveyor.Total.Records)
	}
}

func TestEveryKeyThatIsLeftOutIsFoundInEachInput(t *testing.T) {
	usual := kit.Numbered(0, 300, 1)
	long := strings.Repeat("long", 10)
	late := kit.Example(kit.Features{"n": kit.Ints(1), "late": kit.Ints(1), long: kit.Ints(1)})
	config := configFor(t, kit.Framed(append(usual, late)...), kit.Framed(usual...))
	config.Plan.Expected.NamesLeftOut = true
	config.BatchSize = 1000
	rows := scan.StartRows(t.Context(), config, nil)
	defer rows.Stop()
	logs := make([]diagnose.Log, 2)
	for step := kit.Must(rows.Next())(t); step != nil; step = kit.Must(rows.Next())(t) {
		logs[step.Input].Expect(config.Plan.Expected)
		logs[step.Input].Add(&step.Counts)
	}
	kit.Mentions(t, logs[0].Warnings(), `leaves out: "late", "`+long+`", "text";`)
	kit.Mentions(t, logs[1].Warnings(), `leaves out: "text";`)
}
