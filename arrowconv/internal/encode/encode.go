// Package encode turns Arrow batches into serialized records, straight from their buffers.
//
// It works on a tile of rows at a time, in two steps. First each column is turned into a
// [run] for each of its keys: the values of every cell, as the wire format has them. Then
// each record is put together from its cells, with the keys in sorted order.
package encode

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tfarrow/tfarrow/arrowconv/internal/cause"
	"github.com/tfarrow/tfarrow/schema"
)

const tileRows = 1024

// SourceColumns are those that a conversion may add. They say where a row came from, and are no part of it.
var SourceColumns = []string{"_file", "_record"}

// A Plan is what the encoders of one spec share.
type Plan struct {
	format   schema.Format
	columns  []schema.Column
	listSize int
}

// NewPlan validates a spec, and refuses one whose records cannot be written. It keeps a reference to the spec.
func NewPlan(spec *schema.Spec) (*Plan, error) {
	columns, err := spec.Layout()
	switch {
	case err != nil:
		return nil, err
	case spec.Format.IsMessage():
		return nil, cause.Errorf(schema.ErrInvalid, "the format %s cannot be written; only Examples and their relatives can", spec.Format)
	case len(spec.Explode) > 0:
		return nil, cause.Errorf(schema.ErrInvalid, "exploded rows cannot be put together into records again; convert without --explode")
	case spec.Format == schema.Raw:
		return nil, cause.Errorf(schema.ErrInvalid, "the format raw cannot be written; --format example stores each value as an Example's feature")
	case spec.Format.IsRanking() && spec.Format != schema.RankingELWC:
		return nil, cause.Errorf(schema.ErrInvalid, "the format %s cannot be written; give --format ranking_elwc", spec.Format)
	}
	return &Plan{format: cmp.Or(spec.Format, schema.Example), columns: columns, listSize: spec.ListSize}, nil
}

// Match returns the place in a table of each of the plan's columns, or -1. It refuses any other column that is not among the ignored.
func (p *Plan) Match(table *arrow.Schema, ignored []string) ([]int, error) {
	isWanted := make(map[string]bool)
	for _, name := range ignored {
		isWanted[name] = false
	}
	for _, column := range p.columns {
		isWanted[column.Field.Name] = true
	}
	placeOf := make(map[string]int)
	for i := range table.NumFields() {
		name := table.Field(i).Name
		wanted, isKnown := isWanted[name]
		if _, taken := placeOf[name]; taken && wanted {
			return nil, fmt.Errorf("there are two columns named %q; rename one", name)
		}
		if !isKnown {
			return nil, fmt.Errorf("the column %q is not in the spec, or not among its columns; add it there, or leave it out with --exclude or --columns", name)
		}
		placeOf[name] = i
	}
	places := make([]int, len(p.columns))
	for i, column := range p.columns {
		place, exists := placeOf[column.Field.Name]
		if !exists {
			place = -1
		}
		places[i] = place
	}
	return places, nil
}

// Columns returns those of the spec.
func (p *Plan) Columns() []schema.Column { return p.columns }

// IsPadded reports whether the spec has a list_size.
func (p *Plan) IsPadded() bool { return p.listSize > 0 }

// Format returns that of the records.
func (p *Plan) Format() schema.Format { return p.format }

// An Encoder is for one goroutine.
type Encoder struct {
	plan    *Plan
	columns []*column
	// The keys of each section, sorted.
	context, lists, items []*key
	// itemEnds is where the items of each row of the tile end among all of them.
	itemEnds []int
	work     workspace
	record   []byte
}

// NewEncoder returns an encoder with its own scratch memory.
func (p *Plan) NewEncoder() *Encoder {
	e := &Encoder{plan: p}
	keys := map[schema.Section]map[string]*key{schema.Features: {}, schema.FeatureLists: {}, schema.ExampleFeatures: {}}
	for _, layout := range p.columns {
		c := newColumn(layout, &e.work)
		e.columns = append(e.columns, c)
		for _, r := range c.runs {
			section := keys[layout.Section]
			if section[r.key] == nil {
				section[r.key] = newKey(r)
			} else {
				section[r.key].others = append(section[r.key].others, r)
			}
		}
	}
	e.context = sortedKeys(keys[schema.Features])
	e.lists = sortedKeys(keys[schema.FeatureLists])
	e.items = sortedKeys(keys[schema.ExampleFeatures])
	return e
}

func sortedKeys(byName map[string]*key) (keys []*key) {
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		keys = append(keys, byName[name])
	}
	return keys
}

// Rows are some rows of a batch.
type Rows struct {
	Batch arrow.RecordBatch
	// Places is what [Plan.Match] gives for the batch.
	Places     []int
	Start, End int
	// FirstNumber is what an error calls the batch's first row.
	FirstNumber int64
}

// Encode calls emit with the record of each row, in order. The bytes last until emit returns.
func (e *Encoder) Encode(rows Rows, emit func(record []byte) error) error {
	for start := rows.Start; start < rows.End; start += tileRows {
		tile := span{start, min(start+tileRows, rows.End)}
		if f := e.fillRuns(rows, tile); f != nil {
			return f.placed(rows.FirstNumber + int64(start))
		}
		for row := range tile.size() {
			e.record = e.appendRecord(e.record[:0], row)
			if err := emit(e.record); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *Encoder) fillRuns(rows Rows, tile span) *fault {
	for i, c := range e.columns {
		c.array = nil
		if place := rows.Places[i]; place >= 0 {
			c.array = storageOf(rows.Batch.Column(place))
		}
	}
	if f := e.countItems(tile); f != nil {
		return f
	}
	for _, c := range e.columns {
		if f := c.fill(tile, e.itemEnds); f != nil {
			return f
		}
	}
	for _, keys := range [][]*key{e.context, e.lists, e.items} {
		for _, k := range keys {
			if f := k.merge(e.itemEnds); f != nil {
				return f
			}
		}
	}
	return nil
}

// TakeRounded adds, by column, the float64 values that were rounded since the last call.
func (e *Encoder) TakeRounded(counts map[string]int64) {
	for _, c := range e.columns {
		if c.rounded > 0 {
			counts[c.Field.Name] += c.rounded
		}
		c.rounded = 0
	}
}
