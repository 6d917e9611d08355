package account_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/account"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/outputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

func newLedger(t *testing.T, books *account.Account, options account.LedgerOptions) *account.Ledger {
	t.Chdir(t.TempDir())
	files := outputs.NewFiles(stores.NewRouter(nil, storage.Local()), false)
	ledger := kit.Must(account.NewLedger(t.Context(), books, files, []inputs.Input{{Name: "a[]"}, {Name: "b"}, {Name: "c"}}, options))(t)
	t.Cleanup(files.Close)
	t.Cleanup(ledger.Close)
	return ledger
}

func fault(input int, number int64) *record.Fault {
	bad := record.NewFault(errors.New("bad []")).InInput(&record.Input{Number: input}, number, 0)
	bad.Data = fmt.Append(nil, input, number)
	return bad
}

func TestSkipsComeOutInTheOrderOfTheirScans(t *testing.T) {
	var told []string
	books := account.New(account.Callbacks{OnSkip: func(bad *record.Fault) { told = append(told, string(bad.Data)) }})
	ledger := newLedger(t, books, account.LedgerOptions{MaxBadRecords: 3, RejectsFile: "rejects", ReportFile: "report"})
	books.Warn("a warning []")
	books.Hint("a hint")
	kit.Check(t, errors.Join(
		ledger.Skipper(t.Context(), 2)(fault(2, 0)), ledger.EndScan(2),
		ledger.Skipper(t.Context(), 0)(fault(0, 4)), ledger.Skipper(t.Context(), 0)(fault(0, 5)), ledger.EndScan(0)))
	kit.Mentions(t, ledger.Skipper(t.Context(), 1)(fault(1, 0)), "one more than --max-bad-records 3 allows")
	kit.Check(t, errors.Join(ledger.EndScan(1), ledger.CommitSideFiles(t.Context())))

	kit.Equal(t, told, []string{"0 4", "0 5", "2 0"})
	if !bytes.Equal(kit.Must(os.ReadFile("rejects"))(t), kit.Framed([]byte("0 4"), []byte("0 5"), []byte("2 0"))) {
		t.Error("the rejects are in another order")
	}
	text := kit.Must(os.ReadFile("report"))(t)
	var report struct {
		Skipped  int
		Warnings []string
		Inputs   []struct {
			Input string
			Skips []struct{ Record int }
		}
	}
	kit.Check(t, json.Unmarshal(text, &report))
	kit.Equal(t, []string{fmt.Sprint(report)}, []string{"{3 [a warning []] [{a[] [{4} {5}]} {b []} {c [{0}]}]}"})

	// The report is written piece by piece, and should look as if it were not.
	var indented bytes.Buffer
	kit.Check(t, json.Indent(&indented, text, "", "  "))
	kit.Equal(t, []string{string(text)}, []string{indented.String()})
}

func TestAStrictJobFailsForAWarningButNotForAHintOrASkip(t *testing.T) {
	books := account.New(account.Callbacks{})
	books.IsStrict = true
	ledger := newLedger(t, books, account.LedgerOptions{MaxBadRecords: 1, ReportFile: "report"})
	books.Hint("a hint")
	kit.Check(t, errors.Join(ledger.Skipper(t.Context(), 0)(fault(0, 0)), books.CheckStrict()))
	books.Warn("a warning")
	kit.Mentions(t, ledger.CommitSideFiles(t.Context()), "--strict", "a warning")
	if _, err := os.Stat("report"); err == nil {
		t.Error("the report has appeared")
	}
}
