package dataset_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tfarrow/tfarrow/arrowconv"
	"github.com/tfarrow/tfarrow/arrowconv/dataset"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

// batches returns the rows of each batch of an epoch, up to any error.
func (f folder) batches(j dataset.Job, epoch dataset.Epoch) (batches [][]string, err error) {
	j.Epoch = &epoch
	reader, err := dataset.NewReader(f.Context(), j)
	if err != nil {
		return nil, err
	}
	defer reader.Release()
	for reader.Next() {
		batches = append(batches, kit.Rows(f, reader.RecordBatch()))
	}
	return batches, reader.Err()
}

func (f folder) epochRows(j dataset.Job, epoch dataset.Epoch) []string {
	return slices.Concat(kit.Must(f.batches(j, epoch))(f)...)
}

func sorted(rows []string) []string { return slices.Sorted(slices.Values(rows)) }

// writeUneven fills a folder with inputs of very different lengths. It returns a job whose rows count from 0, and their number.
func (f folder) writeUneven(dir string, random *rand.Rand) (j dataset.Job, rows int) {
	j = job("", dir)
	explodes, hasBad := random.IntN(3) == 0, random.IntN(3) == 0
	for input := range 1 + random.IntN(1<<random.IntN(7)) {
		var all [][]byte
		for range random.IntN(1 << random.IntN(7)) {
			values := []int64{int64(rows)}
			if explodes {
				values = []int64{int64(rows), int64(rows + 1), int64(rows + 2)}[:random.IntN(4)]
			}
			rows += len(values)
			all = append(all, kit.Example(kit.Features{"n": kit.Ints(values...)}))
			if hasBad && random.IntN(5) == 0 {
				all = append(all, kit.Example(kit.Features{"n": kit.Strings("no number")}))
			}
		}
		f.write(fmt.Sprintf("%s/%02d", dir, input), kit.Framed(all...))
	}
	if explodes {
		j.Spec = kit.Spec(`{'features': [{'name': 'n', 'kind': 'var_len', 'dtype': 'int64'}], 'explode': ['n']}`)
	}
	if hasBad {
		j.MaxBadRecords = 10_000
	}
	return j, rows
}

func TestShardsAreEqualAndApartAndResumeAnywhere(t *testing.T) {
	f := newFolder(t)
	allocator := kit.Allocator(t)
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 21))
		j, total := f.writeUneven(fmt.Sprint("d", seed), random)
		j.Allocator = allocator
		j.BatchSize = 1 + random.IntN(9)
		epoch := dataset.Epoch{Shards: 1 + random.IntN(4), DropLast: random.IntN(2) == 0}
		if epoch.Shuffle = random.IntN(4) > 0; epoch.Shuffle {
			epoch.Seed = seed
			epoch.ShuffleBuffer = 1 << random.IntN(20)
		}
		var all []string
		for epoch.Shard = range epoch.Shards {
			batches := kit.Must(f.batches(j, epoch))(t)
			rows := slices.Concat(batches...)
			for _, row := range rows {
				all = append(all, strings.Fields(row)[0]) // without the index of an exploded row
			}
			want := (total + epoch.Shards - 1 - epoch.Shard) / epoch.Shards
			if epoch.DropLast {
				want = total / epoch.Shards / j.BatchSize * j.BatchSize
			}
			if len(rows) != want || !slices.EqualFunc(batches, slices.Collect(slices.Chunk(rows, j.BatchSize)), slices.Equal) {
				t.Fatalf("seed %d, %+v: want %d rows in batches of %d, got %v", seed, epoch, want, j.BatchSize, batches)
			}

			resumed, other := epoch, j
			resumed.Start = random.Int64N(int64(len(batches) + 2))
			resumed.Stride = 1 + random.Int64N(3)
			other.Workers = 1 + random.IntN(4)
			other.Memory = 1 << (10 + random.IntN(20))
			other.Unordered = !epoch.DropLast && epoch.Shuffle
			var rest []string
			for i := resumed.Start; i < int64(len(batches)); i += resumed.Stride {
				rest = append(rest, batches[i]...)
			}
			kit.Equal(t, f.epochRows(other, resumed), rest)
		}
		switch {
		case epoch.DropLast:
			kit.Equal(t, slices.Compact(sorted(all)), sorted(all))
		case epoch.Shuffle:
			kit.Equal(t, sorted(all), sorted(numbers(0, total)))
		default:
			kit.Equal(t, all, numbers(0, total))
		}
	}
}

func TestShufflingKeepsEveryKindOfColumn(t *testing.T) {
	compared := 0
	for _, spec := range kit.Must(filepath.Glob("../../testdata/conformance/cases/*/spec.json"))(t) {
		j := dataset.Job{Inputs: []string{filepath.Join(filepath.Dir(spec), "input.tfrecord")}, SpecFile: spec, SourceColumns: true, BatchSize: 3}
		if want, err := (folder{t}).batches(j, dataset.Epoch{}); err == nil {
			kit.Equal(t, sorted(folder{t}.epochRows(j, dataset.Epoch{Shuffle: true})), sorted(slices.Concat(want...)))
			compared++
		}
	}
	if compared < 50 {
		t.Errorf("only %d cases were compared", compared)
	}
}

func TestEvenASmallBufferMixesAllInputs(t *testing.T) {
	f := newFolder(t)
	const inputs, each = 8, 2000
	for input := range inputs {
		f.write(fmt.Sprint("d/", input), shard(input*each, (input+1)*each))
	}
	j := job("", "d")
	j.BatchSize = 200
	for _, buffer := range []int64{64 << 10, 0} {
		neighbours := 0
		for _, batch := range kit.Must(f.batches(j, dataset.Epoch{Shuffle: true, ShuffleBuffer: buffer}))(t) {
			sources := make(map[int]bool)
			previous := -2
			for _, row := range batch {
				n := kit.Must(strconv.Atoi(row))(t)
				sources[n/each] = true
				if n == previous+1 {
					neighbours++
				}
				previous = n
			}
			if len(sources) < inputs {
				t.Fatalf("with a buffer of %d, a batch has rows of only %d inputs", buffer, len(sources))
			}
		}
		if neighbours > inputs*each/100 {
			t.Errorf("with a buffer of %d, %d rows still follow their neighbour", buffer, neighbours)
		}
	}
}

func TestEachEpochLeavesOtherRowsOver(t *testing.T) {
	f := newFolder(t)
	f.write("a", shard(0, 23))
	j := job("", "a")
	j.BatchSize = 4
	var all, orders []string
	for i := range uint64(6) {
		for shard := range 3 {
			rows := f.epochRows(j, dataset.Epoch{Shuffle: true, Seed: i / 3, Number: i % 3, Shard: shard, Shards: 3, DropLast: true})
			all = append(all, rows...)
			orders = append(orders, strings.Join(rows, " "))
		}
	}
	kit.Equal(t, slices.Compact(sorted(all)), sorted(numbers(0, 23)))
	kit.Equal(t, slices.Compact(sorted(orders)), sorted(orders))
}

func TestAShardOrAStartOpensOnlyWhatItNeeds(t *testing.T) {
	f := newFolder(t)
	for input := range 48 {
		f.write(fmt.Sprint("d/", input), shard(input*10, input*10+10))
	}
	var opened atomic.Int64
	j := dataset.Job{Table: kit.Must(dataset.Count(t.Context(), job("", "d")))(t), BatchSize: 10}
	j.Store = beforeReading(func(string) error { opened.Add(1); return nil })
	for epoch, want := range map[dataset.Epoch]int64{{Start: 45}: 3, {Start: 33, Shuffle: true}: 16, {Shard: 2, Shards: 4}: 12, {Start: 48}: 0} {
		opened.Store(0)
		if f.epochRows(j, epoch); opened.Load() != want {
			t.Errorf("%+v has opened %d inputs, want %d", epoch, opened.Load(), want)
		}
	}
}

func TestShufflingTakesTheBufferAndTheBudget(t *testing.T) {
	f := newFolder(t)
	f.write("many", kit.Framed(kit.Numbered(0, 20_000, 1000)...))
	f.write("large", kit.Framed(kit.Numbered(0, 3, 3<<20)...))
	for inputs, rows := range map[string]int64{strings.Repeat("many ", 8): 160_000, "large many": 20_003} {
		allocator := kit.Allocator(t)
		j := dataset.Job{Inputs: strings.Fields(inputs), Memory: 8 << 20, BatchSize: 100, Allocator: allocator}
		j.Epoch = &dataset.Epoch{Shuffle: true, ShuffleBuffer: 2 << 20}
		reader := kit.Must(dataset.NewReader(t.Context(), j))(t)
		peak := 0
		for batch, err := range reader.All() {
			kit.Check(t, err)
			rows -= batch.NumRows()
			peak = max(peak, allocator.CurrentAlloc())
		}
		reader.Release()
		// Beside these two, each open input holds a block.
		if limit := 10<<20 + len(j.Inputs)*3<<20 + 6<<20; rows != 0 || peak > limit {
			t.Errorf("%s: %d rows are missing, and the peak is %d bytes of at most %d", inputs, rows, peak, limit)
		}
	}
}

func TestAnEpochEndsInAnErrorAndNotInAShortBatch(t *testing.T) {
	f := newFolder(t)
	f.write("a", slices.Concat(shard(0, 5), kit.Framed([]byte("\xff")), shard(5, 8)))
	j := job("", "a")
	j.BatchSize = 2
	j.Allocator = kit.Allocator(t)
	for _, epoch := range []dataset.Epoch{{}, {DropLast: true}, {Shuffle: true}, {Shard: 1, Shards: 2}} {
		batches, err := f.batches(j, epoch)
		bad, isBad := errors.AsType[*arrowconv.RecordError](err)
		if !isBad || bad.Record != 5 || len(slices.Concat(batches...)) != 2*len(batches) {
			t.Errorf("%+v: got %v, and then: %v", epoch, batches, err)
		}
	}
}

func TestAnEpochIsWrittenAsItIsRead(t *testing.T) {
	f := newFolder(t)
	f.write("a", shard(0, 50))
	j := job("", "a")
	j.BatchSize = 4
	epoch := dataset.Epoch{Shuffle: true, Shard: 1, Shards: 2, DropLast: true}
	want := f.epochRows(j, epoch)
	j.Epoch = &epoch
	for _, j.Output = range []string{"out.parquet", "out.arrow"} {
		if report := f.convert(j); report.Rows != 24 {
			t.Errorf("the report has %d rows, want 24", report.Rows)
		}
		kit.Equal(t, f.rows(j.Output), want)
	}
}

func TestAnEpochIsRefusedWhereItCannotBeHonoured(t *testing.T) {
	f := newFolder(t)
	f.writeShards("a")
	for want, j := range map[string]dataset.Job{
		"no shard 2 of 2":      {Epoch: &dataset.Epoch{Shard: 2, Shards: 2}},
		"must not be negative": {Epoch: &dataset.Epoch{Start: -1}},
		"need --batch-size":    {Epoch: &dataset.Epoch{DropLast: true}},
		"in order":             {Epoch: &dataset.Epoch{Shuffle: true}, RejectsFile: "rejects"},
		"one OUTPUT":           {Epoch: &dataset.Epoch{Shuffle: true}, Output: "out/"},
		"read only once":       {Epoch: &dataset.Epoch{Shards: 2}, Inputs: []string{os.DevNull}},
	} {
		j.Spec = numberSpec
		j.Inputs = append(j.Inputs, "a")
		if j.Output == "" {
			j.Output = "out"
		}
		f.refuses(j, want)
	}
	j := job("", "a")
	j.Epoch = &dataset.Epoch{Shuffle: true}
	_, checkErr := dataset.Check(t.Context(), j, nil)
	_, planErr := dataset.NewPlan(t.Context(), j)
	_, tableErr := dataset.NewTable(t.Context(), j)
	for _, err := range []error{checkErr, planErr, tableErr} {
		kit.Mentions(t, err, "one OUTPUT")
	}
}
