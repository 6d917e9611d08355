package inputs_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

var shard = kit.Framed(kit.Numbered(0, 1, 8)...)

// list returns the relative paths of some arguments' inputs, and then the warnings.
func list(t *testing.T, lister inputs.Lister, args ...string) (seen []string, err error) {
	var warnings []string
	lister.Store = storage.Local()
	lister.Warn = func(text string) { warnings = append(warnings, text) }
	all, err := lister.List(t.Context(), args)
	for _, in := range all {
		seen = append(seen, in.Relative)
	}
	return slices.Concat(seen, warnings, inputs.Warnings(all, all)), err
}

func TestAShardIsDataWhateverItsNameStartsWith(t *testing.T) {
	kit.InFolderWith(t, map[string][]byte{
		"d/_0": shard, "d/_more/a": kit.Gzip(shard), "d/_cut.tfrecord": shard[:5], "d/a": shard,
		"d/_SUCCESS": nil, "d/_logs/history": []byte("It went well.\n"), "d/.hidden": shard,
		"d/_temporary/0/task/a": shard, "d/beam-temp-a-1f/b": shard,
	})
	kit.Check(t, os.MkdirAll("d/beam-temp-empty/0", 0o700))
	seen := kit.Must(list(t, inputs.Lister{}, "d"))(t)
	kit.Equal(t, seen[:4], []string{"_0", "_cut.tfrecord", "_more/a", "a"})
	if len(seen) != 6 {
		t.Fatalf("want two warnings, got %q", seen[4:])
	}
	kit.Mentions(t, seen[4:], "d/_temporary is left out", "d/beam-temp-a-1f is left out")
	kit.Equal(t, kit.Must(list(t, inputs.Lister{}, "d/*/[ab]"))(t), slices.Concat([]string{"_more/a"}, seen[4:]))
	kit.Equal(t, kit.Must(list(t, inputs.Lister{FindsTables: true}, "d"))(t)[:1], []string{"a"})
}

func TestTwoCompleteSetsOfOneNameMustBeAskedFor(t *testing.T) {
	kit.InFolderWith(t, map[string][]byte{
		"d/a-00000-of-00001.gz": shard, "d/a-00000-of-00002.gz": shard, "d/a-00001-of-00002.gz": nil,
		"d/b-00000-of-00001.gz": shard, "d/b-00001-of-00003.gz": shard, "d/other/b-00000-of-00001.gz": shard,
	})
	for _, args := range []string{"d", "d/a*", "d/a@1.gz d/a-*-of-00002.gz"} {
		_, err := list(t, inputs.Lister{}, strings.Fields(args)...)
		kit.Mentions(t, err, "give d/a@1.gz or d/a@2.gz")
	}
	kit.Mentions(t, kit.Must(list(t, inputs.Lister{}, "d/a@1.gz", "d/a@2.gz"))(t), "d/a-00001-of-00002.gz has 0 bytes")
	kit.Mentions(t, kit.Must(list(t, inputs.Lister{}, "d/b*", "d/other"))(t), "d/b-00000-of-00003.gz is not among the inputs")
}

func TestAPathIsCountedFromTheFolderThatTheArgumentsShare(t *testing.T) {
	kit.InFolderWith(t, map[string][]byte{"d/day=1/a": shard, "d/other/a": shard})
	for args, want := range map[string]string{
		"d/day=1/a":       "a",
		"d/day=1":         "a",
		"d/day=*/a":       "day=1/a",
		"d/day=*":         "day=1/a",
		"d/day=1/*":       "a",
		"*/day=1":         "d/day=1/a",
		"d/day=1 d/other": "day=1/a other/a",
	} {
		kit.Equal(t, kit.Must(list(t, inputs.Lister{}, strings.Fields(args)...))(t), strings.Fields(want))
	}
}

func TestAFolderIsUnescapedAsInHive(t *testing.T) {
	for folder, want := range map[string]string{
		"k=a%2Fb%3d": "k a/b=", "k%3A=100%": "k: 100%", "k=a+b=c": "k a+b=c", "k=%C3%A9": "k é", "k=%ff": "k %ff", "k=\xff": "k %FF", "k=": "k ",
	} {
		for key, value := range (inputs.Input{Relative: folder + "/file=1"}).Folders() {
			kit.Equal(t, []string{key + " " + *value}, []string{want})
		}
	}
	for value, want := range map[string]bool{"0": true, "-12": true, "07": false, "+7": false, "-0": false, "1.0": false, "9223372036854775808": false} {
		if keys := kit.Must(inputs.FolderKeys([]inputs.Input{{Relative: "k=1/a"}, {Relative: "k=" + value + "/a"}}))(t); keys[0].IsInteger != want {
			t.Errorf("with the value %s, IsInteger is %t", value, !want)
		}
	}
}

func TestAFingerprintIsTheSameWhetherOrNotTheInputIsRead(t *testing.T) {
	start := bytes.Repeat([]byte("x"), inputs.FingerprintBytes)
	kit.InFolderWith(t, map[string][]byte{"d/0": append(start, 'a'), "d/1": slices.Concat(start, []byte("b")), "d/2": start, "d/3": slices.Concat([]byte("b"), start)})
	all := kit.Must((&inputs.Lister{Store: storage.Local()}).List(t.Context(), []string{"d"}))(t)
	opener := inputs.NewOpener(storage.Local(), all, 0)
	opener.KeepFingerprints()
	file := kit.Must(opener.LastPass(t.Context(), new(atomic.Int64))("d/0"))(t)
	if read := kit.Must(io.ReadAll(file))(t); len(read) != len(start)+1 {
		t.Errorf("read %d bytes", len(read))
	}
	kit.Check(t, errors.Join(file.Close(), os.Remove("d/0")))
	var fingerprints []string
	for _, in := range all {
		fingerprints = append(fingerprints, kit.Must(opener.Fingerprint(t.Context(), in))(t))
	}
	if fingerprints[0] != fingerprints[1] || len(slices.Compact(slices.Sorted(slices.Values(fingerprints)))) != 3 {
		t.Errorf("only the first two should be equal: %q", fingerprints)
	}
}
