package reverse_test

import (
	"bytes"
	"errors"
	"os"
	"testing"

	"github.com/tfarrow/tfarrow/arrowconv"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/account"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/outputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/plan"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/recordfile"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/resolve"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/reverse"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
	"github.com/tfarrow/tfarrow/arrowconv/internal/work"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

func TestAFolderSuppliesAColumnInTheTypeThatTheSpecGivesIt(t *testing.T) {
	records := kit.Framed(kit.Example(kit.Features{"n": kit.Ints(1)}))
	const n = `{'name': 'n', 'kind': 'fixed_len', 'dtype': 'int64'}`
	reader := kit.Must(arrowconv.NewReader(t.Context(), bytes.NewReader(records), kit.Spec(`{'features': [`+n+`]}`)))(t)
	defer reader.Release()
	var table bytes.Buffer
	writer := kit.Must(arrowconv.NewIPCFileWriter(&table, reader.Schema()))(t)
	reader.Next()
	kit.Check(t, errors.Join(writer.Write(reader.RecordBatch()), writer.Close()))

	for dtype, want := range map[string][]byte{"int64": kit.Ints(10), "float32": kit.Floats(10), "bytes": kit.Strings("010")} {
		kit.InFolderWith(t, map[string][]byte{"d/k=010/table": table.Bytes()})
		store := stores.NewRouter(nil, nil)
		all, folders, err := (&inputs.Lister{Store: store, FindsTables: true}).ListWithFolders(t.Context(), []string{"d"})
		kit.Check(t, err)
		books := account.New(account.Callbacks{})
		options := resolve.Options{Spec: kit.Spec(`{'features': [` + n + `, {'name': 'k', 'kind': 'fixed_len', 'dtype': '` + dtype + `'}]}`), Folders: folders}
		job := reverse.Job{
			Request:  &plan.Request{Store: store, Files: outputs.NewFiles(store, false), Inputs: all, Output: "back"},
			Resolver: kit.Must(resolve.New(t.Context(), options, all, store, books))(t),
			Account:  books, Pool: work.NewPool(1, 64<<20), Folders: folders, Compression: recordfile.None,
		}
		kit.Check(t, job.Write(t.Context(), kit.Must(account.NewLedger(t.Context(), books, job.Request.Files, all, account.LedgerOptions{}))(t)))
		if got := kit.Must(os.ReadFile("back"))(t); !bytes.Equal(got, kit.Framed(kit.Example(kit.Features{"n": kit.Ints(1), "k": want}))) {
			t.Errorf("as %s, the records are %x", dtype, got)
		}
	}
}
