package plan

import (
	"os"
	"strings"
	"testing"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/outputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/provenance"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

var shard = kit.Framed(kit.Numbered(0, 1, 8)...)

func newRequest(t *testing.T, fileSize int64, args ...string) *Request {
	store := stores.NewRouter(nil, storage.Local())
	all := kit.Must((&inputs.Lister{Store: store}).List(t.Context(), args))(t)
	files := outputs.NewFiles(store, false)
	t.Cleanup(files.Close)
	return &Request{Store: store, Files: files, Opener: inputs.NewOpener(store, all, 0), Inputs: all, Output: "out/", Encoding: Encoding{FileSize: fileSize}}
}

func TestAPlanGroupsItsInputsAndTouchesNothing(t *testing.T) {
	for fileSize, want := range map[int64]string{
		0: "[k=1/a__x.parquet] [k=2/a__x.parquet] [k=1/b__x.parquet] [k=2/part_x.parquet]",
		1: "[k=1/part-00000.parquet k=1/part-00000.parquet k=2/part-00000.parquet k=2/part-00000.parquet]",
	} {
		kit.InFolderWith(t, map[string][]byte{"d/a/k=1/x": shard, "d/a/k=2/x": shard, "d/b/k=1/x": shard, "d/k=2/_x": shard})
		request := newRequest(t, fileSize, "d")
		var groups []string
		for _, group := range kit.Must(request.OpenDirectory(t.Context()))(t).Draft().Groups() {
			var names []string
			for _, item := range group {
				names = append(names, item.Output)
			}
			groups = append(groups, kit.List(names...))
		}
		kit.Equal(t, []string{strings.Join(groups, " ")}, []string{want})
		request.Files.Close()
		if _, err := os.Stat("out"); err == nil {
			t.Error("the directory was made")
		}
	}
}

func TestTheOwnerOfAnOrigin(t *testing.T) {
	kit.InFolderWith(t, map[string][]byte{"d/sub/x": make([]byte, inputs.FingerprintBytes+1)})
	request := newRequest(t, 0, "d")
	request.Append = true
	kit.Check(t, request.identifyInputs())
	now := provenance.OriginOf(request.Inputs[0])
	now.Fingerprint = kit.Must(request.Opener.Fingerprint(t.Context(), request.Inputs[0]))(t)
	changes := map[string]func(*provenance.Origin){
		"address": func(o *provenance.Origin) { o.Address = "another" },
		"path":    func(o *provenance.Origin) { o.Input = "x" },
		"time":    func(o *provenance.Origin) { o.Modified++ },
		"bytes":   func(o *provenance.Origin) { o.Fingerprint = "another" },
		"old":     func(o *provenance.Origin) { o.Address, o.Fingerprint = "", "" },
	}
	for differences, want := range map[string]relation{
		"": unchanged, "path": unchanged, "address": unchanged, "old": unchanged,
		"time": touched, "address time": touched,
		"time bytes": changed, "path time bytes": changed,
		"old time": unproven, "old path": unproven,
		"address bytes": unrelated, "address path": unrelated, "old path time": unrelated,
	} {
		origin := now
		for difference := range strings.FieldsSeq(differences) {
			changes[difference](&origin)
		}
		earlier := map[string]*provenance.File{"any": {Provenance: provenance.Provenance{Origin: &origin}}}
		target := &Target{request: request, Directory: &Directory{earlier: earlier}}
		kit.Check(t, target.findOwners(t.Context()))
		if got := target.owners[origin].relation; got != want {
			t.Errorf("with the differences %q, the relation is %d, want %d", differences, got, want)
		}
	}
}

func TestPartsAreNumberedPastFiveDigits(t *testing.T) {
	kit.Equal(t, []string{NextPart("k=1-00007.x/train-99999.arrow"), partName("train-100000.arrow", 0)}, []string{"k=1-00007.x/train-100000.arrow", "train-00000.arrow"})
}
