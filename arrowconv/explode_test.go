package arrowconv

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tfarrow/tfarrow/schema"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
	"github.com/tfarrow/tfarrow/testdata/testkit/readback"
)

// An explosion is some random records, and what exploding them should give.
type explosion struct {
	spec    *schema.Spec
	records [][]byte
	rows    []string
	bad     []int64
	// rowsBefore has, for each bad record, how many rows precede it.
	rowsBefore []int
}

// randomExplosion works the rows out from the columns of the same spec without Explode.
func randomExplosion(t *testing.T, g generator, spec *schema.Spec) explosion {
	e := explosion{spec: spec}
	for range 80 {
		e.records = append(e.records, g.record(spec))
	}
	spec.Features = append(spec.Features, schema.Feature{Name: "unlisted", Kind: schema.VarLen, DType: schema.Bytes})
	d := newTestDecoder(t, spec)
	kit.Must(d.AppendAll(e.records))(t)
	batch := d.Flush()
	defer batch.Release()

	var lists []string
	for _, field := range batch.Schema().Fields() {
		if _, isList := field.Type.(arrow.ListLikeType); isList {
			lists = append(lists, field.Name)
		}
	}
	spec.Explode = []string{pick(g, lists...), pick(g, lists...)}[:pick(g, 1, 2)]
	if spec.Format.IsRanking() && g.IntN(2) == 0 {
		spec.Explode = []string{"example_features"}
	}
	columns := kit.Must(spec.Layout())(t)
	for record := range e.records {
		rows, ok := explodeRow(batch, columns, record)
		if !ok {
			e.bad = append(e.bad, int64(record))
			e.rowsBefore = append(e.rowsBefore, len(e.rows))
		}
		e.rows = append(e.rows, rows...)
	}
	return e
}

// explodeRow reports false if the row's lists differ in length.
func explodeRow(batch arrow.RecordBatch, columns []schema.Column, row int) (rows []string, ok bool) {
	lengths := []int64{}
	for i, a := range batch.Columns() {
		if columns[i].Exploded != nil && !a.IsNull(row) {
			start, end := a.(array.ListLike).ValueOffsets(row)
			lengths = append(lengths, end-start)
		}
	}
	if lengths = slices.Compact(lengths); len(lengths) != 1 {
		return nil, len(lengths) == 0
	}
	for element := range lengths[0] {
		var cells []string
		for i, a := range batch.Columns() {
			if columns[i].Exploded == nil || a.IsNull(row) {
				cells = append(cells, kit.Value(a, row))
			} else {
				start, _ := a.(array.ListLike).ValueOffsets(row)
				cells = append(cells, kit.Value(a.(array.ListLike).ListValues(), int(start+element)))
			}
		}
		rows = append(rows, fmt.Sprint(strings.Join(cells, " "), " ", element))
	}
	return rows, true
}

func (e explosion) read(t *testing.T, opts ...Option) (rows []string, bad []int64) {
	opts = append(opts, WithAllocator(kit.Allocator(t)), WithBadRecords(func(fault *RecordError) error {
		bad = append(bad, fault.Record)
		return nil
	}))
	r := kit.Must(NewReader(t.Context(), bytes.NewReader(kit.Framed(e.records...)), e.spec, opts...))(t)
	rows = kit.Must(kit.Drain(t, r))(t)
	return rows, bad
}

func TestExplodedRowsAreTheElementsOfTheLists(t *testing.T) {
	for seed := range uint16(72) {
		g, spec := specFor(seed)
		e := randomExplosion(t, g, spec)
		rows, bad := e.read(t, WithWorkers(1+g.IntN(4)), WithBatchSize(pick(g, 1, 7, 1000)))
		kit.Equal(t, rows, e.rows)
		if !slices.Equal(bad, e.bad) {
			t.Errorf("seed %d: bad records %v, want %v", seed, bad, e.bad)
		}

		d := newTestDecoder(t, spec)
		for record, data := range e.records {
			if err := d.Append(data); (err != nil) != slices.Contains(e.bad, int64(record)) {
				t.Fatalf("seed %d, record %d: %v", seed, record, err)
			}
		}
		if d.Len() != len(e.rows) {
			t.Errorf("seed %d: Len is %d, want %d", seed, d.Len(), len(e.rows))
		}
		kit.Equal(t, flushRows(t, d), e.rows)
	}
}

func TestALimitCountsExplodedRowsAndSkipsNothingAfterThem(t *testing.T) {
	for seed := range uint16(72) {
		g, spec := specFor(seed)
		e := randomExplosion(t, g, spec)
		limit := g.IntN(len(e.rows) + 1)
		rows, bad := e.read(t, WithLimit(int64(limit)), WithBatchSize(pick(g, 1, 7, 1000)))
		kit.Equal(t, rows, e.rows[:limit])
		if passed, _ := slices.BinarySearch(e.rowsBefore, limit); !slices.Equal(bad, e.bad[:passed]) {
			t.Errorf("seed %d, limit %d: bad records %v, want %v", seed, limit, bad, e.bad[:passed])
		}
	}
}

// Exploded batches are slices of larger arrays, which no other batch of a Reader is.
func TestWritersKeepExplodedRows(t *testing.T) {
	skip := WithBadRecords(func(*RecordError) error { return nil })
	for seed := range uint16(24) {
		g, spec := specFor(seed)
		e := randomExplosion(t, g, spec)
		for _, c := range writerCases {
			var first, second bytes.Buffer
			opts := []Option{skip, WithBatchSize(13), WithRowGroupSize(20_000)}
			kit.Check(t, c.convert(t, &first, kit.Framed(e.records...), spec, append(opts, WithWorkers(1), WithAllocator(kit.Allocator(t)))...))
			kit.Check(t, c.convert(t, &second, kit.Framed(e.records...), spec, append(opts, WithWorkers(5))...))
			_, rows := readback.Table(t, first.Bytes())
			kit.Equal(t, rows, e.rows)
			if !bytes.Equal(first.Bytes(), second.Bytes()) {
				t.Errorf("%s, seed %d: the bytes depend on the workers or on what was in memory", c.name, seed)
			}
		}
	}
}

var contextAndSteps = kit.Spec(`{'explode': ['steps'], 'features': [{'name': 'context', 'kind': 'fixed_len', 'dtype': 'bytes'},
	{'name': 'steps/a', 'kind': 'var_len', 'dtype': 'int64'}, {'name': 'steps/b', 'kind': 'var_len', 'dtype': 'int64'}]}`)

func episode(contextBytes, steps int) []byte {
	return kit.Example(kit.Features{"context": kit.Strings(strings.Repeat("x", contextBytes)), "steps/a": kit.Ints(make([]int64, steps)...)})
}

func TestALargeContextIsRepeatedOneBatchAtATime(t *testing.T) {
	allocator := kit.Allocator(t)
	file := bytes.NewReader(kit.Framed(episode(1<<20, 400)))
	r := kit.Must(NewReader(t.Context(), file, contextAndSteps, WithMemory(32<<20), WithAllocator(allocator)))(t)
	defer r.Release()
	var rows int64
	for r.Next() {
		batch := r.RecordBatch()
		if first := kit.Value(batch.Column(3), 0); first != fmt.Sprint(rows) || batch.NumRows() > 16 || allocator.CurrentAlloc() > 140<<20 {
			t.Fatalf("after %d rows, a batch of %d from _index %s, with %d bytes in use", rows, batch.NumRows(), first, allocator.CurrentAlloc())
		}
		rows += batch.NumRows()
	}
	if rows != 400 || r.Err() != nil {
		t.Errorf("%d rows: %v", rows, r.Err())
	}
}

func TestADecoderRefusesAnExplosionThatNoBatchHolds(t *testing.T) {
	d := newTestDecoder(t, contextAndSteps)
	kit.Mentions(t, d.Append(episode(1<<20, 3000)), "record 0", "limit of 2 GiB")
	kit.Check(t, d.Append(episode(1<<20, 1500)))
	if err := d.Append(episode(1<<20, 1500)); !errors.Is(err, ErrBatchFull) || d.Len() != 1500 {
		t.Errorf("%d rows: %v", d.Len(), err)
	}
}

func TestUnequalAndEmptyListsAreReported(t *testing.T) {
	var warnings Warnings
	d := newTestDecoder(t, contextAndSteps, WithWarnings(&warnings))
	kit.Must(d.AppendAll([][]byte{episode(1, 0), episode(1, 2), episode(1, 0)}))(t)
	unequal := kit.Example(kit.Features{"context": kit.Strings(""), "steps/a": kit.Ints(1, 2), "steps/b": kit.Ints(1)})
	kit.Mentions(t, d.Append(unequal), `record 3: feature "steps/b": has 1 element, but "steps/a" has 2`)
	kit.Equal(t, flushRows(t, d), []string{`"x" 0 null 0`, `"x" 0 null 1`})
	kit.Mentions(t, warnings.List(), "2 records gave no row")
}
