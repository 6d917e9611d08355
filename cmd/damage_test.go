package cmd_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tfarrow/tfarrow/arrowconv/dataset"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
	"github.com/tfarrow/tfarrow/testdata/testkit/readback"
)

type report struct {
	Rows, Skipped int
	Inputs        []struct {
		Input string
		Rows  int
		Skips []struct {
			Record, Offset, Length int
			Reason                 string
		}
	}
}

func (f folder) report(name string) (r report) {
	kit.Check(f, json.Unmarshal(f.read(name), &r))
	return r
}

// Every cut and every changed byte is one input of a job that skips, and is also run alone without skipping.
func TestEveryCutAndEveryDamagedByte(t *testing.T) {
	const count = 4
	plain := shard(0, count)
	for name, file := range map[string][]byte{"plain": plain, "gzip": kit.Gzip(plain)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFolder(t)
			for at := range file {
				f.write(fmt.Sprintf("in/cut-%03d", at), file[:at])
				for _, flip := range []byte{0x01, 0x80, 0xff} {
					damaged := bytes.Clone(file)
					damaged[at] ^= flip
					if name == "gzip" && at < 2 { // without its magic number it is some other file
						f.write("other", damaged)
						r := f.run(1, "tf2arrow", "--spec", "n.json", "other", "-o", "-", "--max-bad-records", "99999")
						kit.Mentions(t, r.stderr, "other: not a TFRecord file")
						continue
					}
					f.write(fmt.Sprintf("in/flip%02x-%03d", flip, at), damaged)
				}
			}
			f.write("all.json", []byte(f.pipe(0, plain, "tf2arrow", "--print-spec", "-").stdout))
			_, intact := readback.Table(t, []byte(f.pipe(0, plain, "tf2arrow", "--spec", "all.json", "-", "-o", "-").stdout))
			f.run(0, "tf2arrow", "--spec", "all.json", "in", "-o", "out/", "--max-bad-records", "99999", "--report", "report.json")

			for _, input := range f.report("report.json").Inputs {
				base := input.Input[len("in/"):]
				rows, data, isCut := f.rows("out/"+base+".arrow"), f.read(input.Input), strings.HasPrefix(base, "cut")
				kept := slices.DeleteFunc(slices.Clone(intact), func(row string) bool { return !slices.Contains(rows, row) })
				unseenCut := isCut && bytes.Equal(data, shard(0, len(rows)))
				switch {
				case !slices.Equal(rows, kept) || input.Rows != len(rows):
					t.Errorf("%s: wrong rows %v", base, rows)
				case len(input.Skips) == 0 && len(rows) < count && !unseenCut:
					t.Errorf("%s: lost rows without a word", base)
				case name == "plain" && !isCut && (len(rows) != count-1 || len(input.Skips) != 1):
					t.Errorf("%s: %d rows and skips %v", base, len(rows), input.Skips)
				case name == "plain" && isCut && !unseenCut && len(shard(0, len(rows)))+input.Skips[0].Length != len(data):
					t.Errorf("%s: %d rows and skips %v", base, len(rows), input.Skips)
				}
				if isCut || strings.HasPrefix(base, "flip01") {
					// Hundreds of processes would take most of the test's time.
					_, err := dataset.Convert(t.Context(), dataset.Job{Inputs: []string{f.path(input.Input)}, SpecFile: f.path("all.json"), Output: os.DevNull})
					if (err != nil) != (len(input.Skips) > 0) || errors.Is(err, dataset.ErrRefused) {
						t.Errorf("%s has the skips %v, and alone gives: %v", base, input.Skips, err)
					}
				}
			}
		})
	}
}

func TestOnlyTheFirstSkipsArePrintedAndTheReportHasAll(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.write("in", kit.Framed(slices.Repeat([][]byte{[]byte("\xff")}, 250)...))
	said := f.run(0, "tf2parquet", "--spec", "n.json", "in", "-o", "out", "--max-bad-records", "250", "--report", "report.json").stderr
	kit.Mentions(t, said, "150 more skips are not shown")
	if printed, listed := strings.Count(said, "warning: skipped"), len(f.report("report.json").Inputs[0].Skips); printed != 100 || listed != 250 {
		t.Errorf("%d skips are printed, and %d listed", printed, listed)
	}
}

func TestSkipsAreCountedReportedAndKept(t *testing.T) {
	eachTool(t, func(f folder, tool, extension string) {
		misfit, other := kit.Example(kit.Features{"n": kit.Floats(1)}), kit.Example(kit.Features{"n": kit.Ints(1, 2)})
		damaged := shard(3, 6)
		damaged[20]++
		f.write("in/a", slices.Concat(shard(0, 1), kit.Framed(misfit), shard(1, 3)))
		f.write("in/b", slices.Concat(damaged, kit.Framed(other)))
		f.write("in/c", shard(6, 7))
		args := []string{"--spec", "n.json", "in", "--rejects", "rejects", "--report", "report.json", "--max-bad-records"}
		kit.Mentions(f, f.run(1, tool, append(args, "2", "-o", "out")...).stderr, "--max-bad-records 2")
		kit.Equal(f, f.names("."), []string{"in/a", "in/b", "in/c", "n.json"})

		for _, output := range []string{"-o one --overwrite", "-o dir/ --overwrite", "-o dir/ --resume"} {
			r := f.run(0, tool, slices.Concat(args, []string{"3"}, strings.Fields(output))...)
			kit.Mentions(f, r.stderr, `a: record 1 (offset 52): feature "n": needs int64 values`, "b: record 0 (offset 0)", "b: record 3", "6 rows", "3 bad records skipped")
			if !bytes.Equal(f.read("rejects"), kit.Framed(misfit, other)) {
				f.Errorf("%s: wrong rejects %q", output, f.read("rejects"))
			}
			kit.Mentions(f, f.report("report.json"), `{6 3 [{`, `a 3 [{1 52 33 feature "n": needs int64 values, found float32; correct its dtype in the spec}]}`, "b 2 [{0 0 49 the record is damaged: it does not match its checksum} {3 ", "c 1 []}")
		}
		kit.Equal(f, f.rows("one"), []string{"0", "1", "2", "4", "5", "6"})
		kit.Equal(f, f.rows("dir/b"+extension), []string{"4", "5"})
		f.run(1, tool, append(args, "2", "-o", "dir/", "--resume")...)
	})
}

func TestInferenceSkipsWhatConversionSkips(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	data := shard(0, 5)
	data[len(shard(0, 2))]++
	r := f.pipe(0, data, "tf2parquet", "-", "-o", "out", "--max-bad-records", "1", "--columns", "n")
	kit.Equal(t, f.rows("out"), []string{"0", "1", "3", "4"})
	if strings.Count(r.stderr, "record 2") != 1 {
		t.Errorf("want the skip reported once: %s", r.stderr)
	}
}

func TestLostBytesCountAsTheRecordsThatTheyHeld(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	records := slices.Repeat([][]byte{kit.Example(kit.Features{"n": kit.Ints(7)})}, 100)
	data := kit.Framed(records...)
	clear(data[len(kit.Framed(records[:3]...)):])
	f.write("in", data)
	kit.Mentions(t, f.run(1, "tf2parquet", "in", "-o", "out", "--max-bad-records", "96").stderr, "about 97 records are lost", "--max-bad-records 96")

	r := f.run(0, "tf2parquet", "in", "-o", "out", "--max-bad-records", "97", "--report", "report.json")
	kit.Mentions(t, r.stderr, "skipped 2,910 bytes: in: record 3 (offset 90)", "3 rows", "97 bad records skipped (2,910 bytes)")
	kit.Mentions(t, string(f.read("report.json")), `"skipped": 97`, `"records": 97`)
}

func TestAFileOfAnotherKindIsNoBadRecord(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.write("in/a", shard(0, 3))
	for want, data := range map[string]string{"HTML": "<!DOCTYPE html><html>403</html>", "no valid record header": "id,label\n1,cat\n2,dog\n"} {
		f.write("in/b", []byte(data))
		for _, args := range []string{"in -o out", "in -o out/ --spec n.json --overwrite", "in/b -o out2", "in/b --inspect"} {
			r := f.run(1, "tf2parquet", append(strings.Fields(args), "--max-bad-records", "99")...)
			kit.Mentions(t, r.stderr, "b: not a TFRecord file", want)
		}
		kit.Check(t, os.RemoveAll(f.path("out")))
	}
}
