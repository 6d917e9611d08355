package dataset_test

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/tfarrow/tfarrow/arrowconv/dataset"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
	"github.com/tfarrow/tfarrow/tfrecord"
)

func TestArrayRecordIsAnInputLikeAnyOther(t *testing.T) {
	f := newFolder(t)
	f.write("d/a", kit.ArrayRecord('z', 1, kit.Numbered(0, 3000, 2000)...))
	f.write("d/b.tfrecord", shard(3000, 3010))
	f.write("d/c.log", kit.ArrayRecord('s', 1000, kit.Numbered(3010, 2990, 8)...))
	f.write("d/d.array_record", kit.ArrayRecord('b', 1))
	for _, batchSize := range []int{0, 300} {
		j := dataset.Job{Inputs: []string{"d"}, Output: "out.arrow", Overwrite: true, Columns: []string{"n"}, BatchSize: batchSize, Workers: 4}
		f.warns(j)
		kit.Equal(t, f.rows("out.arrow"), numbers(0, 6000))
		j.Limit = new(int64(3500))
		f.warns(j)
		kit.Equal(t, f.rows("out.arrow"), numbers(0, 3500))
	}
}

func TestADamagedChunkCountsAsItsRecords(t *testing.T) {
	f := newFolder(t)
	records := kit.Numbered(0, 9, 8)
	file := kit.ArrayRecord(0, 3, records...)
	file[bytes.Index(file, records[4])]++
	f.write("in", file)
	j := job("out.parquet", "in")
	if _, err := f.try(j); !errors.Is(err, tfrecord.ErrChecksum) {
		t.Errorf("got %v", err)
	}
	j.MaxBadRecords = 2
	f.fails(j, false, "record 3", "its chunk is damaged", "3 records")
	j.MaxBadRecords = 3
	kit.Mentions(t, f.convert(j).Report, "6 rows", "3 bad records")
	kit.Equal(t, f.rows("out.parquet"), slices.Concat(numbers(0, 3), numbers(6, 9)))
}

func TestDamageOutsideTheChunksCostsNoRecord(t *testing.T) {
	f := newFolder(t)
	file := kit.ArrayRecord('z', 1, kit.Numbered(0, 3, 8)...)
	file[kit.RiegeliBlock]++
	f.write("in", file)
	j := job("out.parquet", "in")
	f.fails(j, false, "offset 65536", "damaged")
	j.MaxBadRecords = 1
	f.convert(j)
	kit.Equal(t, f.rows("out.parquet"), numbers(0, 3))

	_, err := dataset.Check(t.Context(), dataset.Job{Inputs: []string{"in"}}, nil)
	kit.Mentions(t, err, "found faults in 1")

	f.write("empty.array_record", nil)
	f.fails(job("empty.parquet", "empty.array_record"), false, "cut short")
}

func TestAFileThatGrewWithinItsPaddingIsNotTakenForTheOld(t *testing.T) {
	f := newFolder(t)
	j := job("out/", "in")
	j.Append = true
	f.write("in", kit.ArrayRecord(0, 1, kit.Numbered(0, 1000, 30)...))
	f.convert(j)
	f.write("in", kit.ArrayRecord(0, 1, kit.Numbered(0, 1010, 30)...))
	if done, err := f.try(j); err == nil && len(done.kept()) > 0 {
		t.Errorf("the output is kept: %s", done.Report)
	}
}
