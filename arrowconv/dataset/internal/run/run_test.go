package run_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/account"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/plan"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/run"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/sink"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
	"github.com/tfarrow/tfarrow/arrowconv/internal/decode"
	"github.com/tfarrow/tfarrow/arrowconv/internal/infer"
	"github.com/tfarrow/tfarrow/arrowconv/internal/scan"
	"github.com/tfarrow/tfarrow/arrowconv/internal/work"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

// newRunner returns a runner and a plan without an output, for the column n of the files in the folder d.
func newRunner(t *testing.T, files map[string][]byte) (*run.Runner, *plan.Plan) {
	kit.InFolderWith(t, files)
	store := stores.NewRouter(nil, nil)
	all := kit.Must((&inputs.Lister{Store: store}).List(t.Context(), []string{"d"}))(t)
	ledger := kit.Must(account.NewLedger(t.Context(), account.New(account.Callbacks{}), nil, all, account.LedgerOptions{MaxBadRecords: 9}))(t)
	decoding := kit.Must(decode.NewPlan(kit.Spec(`{'features': [{'name': 'n', 'kind': 'fixed_len', 'dtype': 'int64'}]}`), decode.Additions{}))(t)
	target := kit.Must((&plan.Request{Store: store, Inputs: all}).OpenFile(t.Context()))(t)
	config := scan.Config{Pool: work.NewPool(2, 64<<20), Allocator: kit.Allocator(t), BatchSize: 2}
	return &run.Runner{Opener: inputs.NewOpener(store, all, 0), Ledger: ledger, Scan: config}, target.Plan(decoding, nil)
}

var misfit = kit.Example(kit.Features{"n": kit.Floats(1)})

func TestACheckGoesOnAfterAnInputThatFails(t *testing.T) {
	runner, p := newRunner(t, map[string][]byte{
		"d/a": kit.Framed(append(kit.Numbered(0, 3, 1), misfit)...), "d/b": []byte("<html>not a shard</html>"), "d/c": kit.Framed(kit.Numbered(0, 2, 1)...),
	})
	var seen []string
	kit.Check(t, runner.Check(t.Context(), p, func(e account.Entry) {
		seen = append(seen, fmt.Sprint(e.Input, " ", e.Records, e.Skipped, e.Error != ""))
	}))
	kit.Equal(t, seen, []string{"d/a 3 1 false", "d/b 0 0 true", "d/c 2 0 false"})
}

// A countingSink is a sink, and its own writer, that keeps only the number of rows.
type countingSink struct {
	sink.Sink
	rows int64
}

func (s *countingSink) Start([]plan.Item) (sink.Writer, error) { return s, nil }
func (*countingSink) Flush() error                             { return nil }
func (*countingSink) Release()                                 {}

func (s *countingSink) Write(step *scan.Step) error {
	s.rows += step.Rows()
	return nil
}

func TestAGuessEndsTheWritingButNotTheSurvey(t *testing.T) {
	for name, c := range map[string]struct {
		third []byte
		holds bool
		want  string
	}{
		"right":                  {kit.Numbered(2, 1, 1)[0], true, "true 6 6"},
		"a record does not fit":  {misfit, true, "false 2 6"},
		"the survey has changed": {kit.Numbered(2, 1, 1)[0], false, "false 4 6"},
	} {
		runner, p := newRunner(t, map[string][]byte{"d/a": kit.Framed(slices.Insert(kit.Numbered(0, 5, 1), 2, c.third)...)})
		p.Survey = new(infer.Scope)
		// The first step is new to an empty sample. The next check comes after twice its two records.
		holds := func(total *infer.Survey) bool { return c.holds || total.Records <= 2 }
		guess := run.Guess{Plan: p, Surveyor: scan.Surveyor{Total: new(infer.Survey)}, Holds: holds, Sample: new(infer.Survey)}
		out := new(countingSink)
		isRefuted := kit.Must(runner.Try(t.Context(), guess, out))(t)
		if got := fmt.Sprint(!isRefuted, out.rows, guess.Surveyor.Total.Records); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
