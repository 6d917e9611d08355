package dataset_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/tfarrow/tfarrow/arrowconv/dataset"
	"github.com/tfarrow/tfarrow/schema"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

var formats = []dataset.Format{dataset.Parquet, dataset.IPC}

func TestResumeNoticesASizeThatChangedAlone(t *testing.T) {
	f := newFolder(t)
	j := job("out/", "in")
	j.Resume = true
	for rows := 1; rows <= 2; rows++ {
		f.write("in", shard(0, rows))
		kit.Check(t, os.Chtimes("in", time.Time{}, time.Unix(1, 0)))
		f.convert(j)
		kit.Equal(t, f.rows("out/in.parquet"), numbers(0, rows))
	}
}

func TestResumeRefusesToKeepWhatItsInputNoLongerGives(t *testing.T) {
	f := newFolder(t)
	j := job("out/", "in")
	j.Resume = true
	j.MaxBadRecords = 2
	data := shard(0, 2)
	damage := func(at int) {
		data[at] ^= 1
		f.write("in", data)
		kit.Check(t, os.Chtimes("in", time.Time{}, time.Unix(1, 0)))
	}
	damage(20)
	f.convert(j)
	damage(len(data) - 5)
	f.fails(j, false, "in has changed", "delete out/in.parquet")
}

func TestResumeNeverKeepsTheOutputOfAPipe(t *testing.T) {
	f := newFolder(t)
	defer func(stdin *os.File) { os.Stdin = stdin }(os.Stdin)
	j := job("out/", "-")
	j.Resume = true
	for first := range 2 {
		reader, writer, err := os.Pipe()
		kit.Check(t, err)
		kit.Must(writer.Write(shard(first, first+1)))(t)
		kit.Check(t, writer.Close())
		os.Stdin = reader
		f.convert(j)
		kit.Check(t, reader.Close())
		kit.Equal(t, f.rows("out/stdin.parquet"), numbers(first, first+1))
	}
}

func TestAResumedJobWarnsAsAnUnbrokenOneDoes(t *testing.T) {
	one := kit.Ints(1)
	manyKeys := kit.Features{"n": one, "wieght": one}
	for i := range 50 {
		manyKeys[fmt.Sprint("other", i)] = one
	}
	for _, c := range []struct {
		spec   string
		a, b   []byte
		wanted []string
	}{
		{
			`{'format': 'ranking_elwc', 'list_size': 1, 'example_features': [{'name': 'n', 'kind': 'var_len', 'dtype': 'int64'}, {'name': 'rare', 'kind': 'var_len', 'dtype': 'int64'}]}`,
			kit.ELWC(nil, kit.Features{"n": one, "rare": one}, nil, nil), kit.ELWC(nil, kit.Features{"n": one}, nil),
			[]string{"list_size 1 cut 3 items from 2 records"},
		},
		{
			`{'features': [{'name': 'n', 'kind': 'var_len', 'dtype': 'int64'}, {'name': 'weight', 'kind': 'var_len', 'dtype': 'int64'}]}`,
			kit.Example(manyKeys), kit.Sequence(kit.Features{"n": one}, kit.Lists{"steps": {one}}),
			[]string{`"weight", which the spec lists under features, occurs in no record; the nearest key is "wieght"`, `"other26", and more;`, "the feature lists of 1 record are left out"},
		},
	} {
		for _, format := range formats {
			f := newFolder(t)
			f.write("d/a", kit.Framed(c.a))
			f.write("d/b", kit.Framed(c.b))
			j := dataset.Job{Inputs: []string{"d"}, Output: "out/", Format: format, Spec: kit.Spec(c.spec), Resume: true, ReportFile: "out/report.json"}
			wanted := append([]string{"out/report.json lies in the output directory"}, c.wanted...)
			f.warns(j, wanted...)
			for _, name := range []string{"a", "b"} {
				kit.Check(t, os.Remove("out/"+name+format.Extension()))
				f.warns(j, wanted...)
			}
			f.warns(j, wanted...)
			if read := f.convert(j).BytesRead; read > 0 {
				t.Errorf("%d bytes were read, though every output was kept", read)
			}
		}
	}
}

func TestATypoGetsItsHintAmongManyRareKeys(t *testing.T) {
	f := newFolder(t)
	spec := new(schema.Spec)
	rare := make(kit.Features)
	common := kit.Features{"zlabel": kit.Ints(1)}
	for i := range 30 {
		name := fmt.Sprint("rare", i)
		spec.Features = append(spec.Features, schema.Feature{Name: name, Kind: schema.VarLen, DType: schema.Int64})
		rare[name] = kit.Ints(1)
		common[fmt.Sprint("other", i)] = kit.Ints(1)
	}
	spec.Features = append(spec.Features, schema.Feature{Name: "zlabell", Kind: schema.VarLen, DType: schema.Int64})
	f.write("d/a", kit.Framed(kit.Example(rare)))
	f.write("d/b", kit.Framed(kit.Example(common)))
	f.warns(dataset.Job{Inputs: []string{"d"}, Output: "out/", Spec: spec}, `the nearest key is "zlabel"`, "leaves out")
}
