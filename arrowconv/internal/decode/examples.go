package decode

import (
	"errors"

	"github.com/tfarrow/tfarrow/arrowconv/internal/builder"
	"github.com/tfarrow/tfarrow/arrowconv/internal/column"
	"github.com/tfarrow/tfarrow/arrowconv/internal/diagnose"
	"github.com/tfarrow/tfarrow/arrowconv/internal/infer"
	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/arrowconv/internal/typed"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wire"
	"github.com/tfarrow/tfarrow/schema"
)

// An exampleDecoder is the [tileDecoder] of Example and of the formats that are made of Examples.
// It indexes a tile, and then hands each column the cells of its keys.
type exampleDecoder struct {
	plan     *Plan
	nodes    []*builder.Node
	env      column.Env
	index    *record.Index
	items    *record.ItemLists
	detector *diagnose.Detector

	// A record column takes a cell per record, and an item column one per ranking item.
	recordColumns, itemColumns []boundColumn

	// tile holds the records from decode until they are accepted or rejected.
	tile []wire.Cell
}

// boundColumn is a column with the numbers of its keys in a table.
type boundColumn struct {
	column column.Column
	name   string
	table  *wire.Table
	keys   []int
	cells  [][]wire.Cell // for each key
	dtype  schema.DType
	// folder is nil unless a folder of the current input fills the column in.
	folder *folderValue
}

// newExampleDecoder returns a decoder into nodes, one for each of the plan's decoded columns.
func newExampleDecoder(plan *Plan, nodes []*builder.Node, wantsHints bool) *exampleDecoder {
	d := &exampleDecoder{plan: plan, nodes: nodes}
	d.index = record.NewIndex(&d.env.Scanner)
	for i, c := range plan.decoded {
		switch c.Section {
		case schema.Features, schema.FeatureLists:
			d.recordColumns = append(d.recordColumns, d.bind(c, nodes[i]))
		case schema.ExampleFeatures:
			d.itemColumns = append(d.itemColumns, d.bind(c, nodes[i].Children[0]))
		default: // the others read no key
		}
	}
	d.items = record.NewItemLists(d.index, plan.Expected.Layout, plan.itemKeys)
	d.detector = diagnose.NewDetector(plan.Expected, d.index, wantsHints)
	return d
}

func (d *exampleDecoder) bind(c schema.Column, node *builder.Node) boundColumn {
	bound := boundColumn{column: column.New(c, node, &d.env), name: c.Field.Name, dtype: c.Feature.DType, table: d.index.Table(c.Section)}
	for _, key := range c.Feature.Keys() {
		bound.keys = append(bound.keys, bound.table.Keys.Add(key))
	}
	bound.cells = make([][]wire.Cell, len(bound.keys))
	return bound
}

// appendTable appends every row of the column's table. A fault comes with its row.
func (c *boundColumn) appendTable() (row int, fault *record.Fault) {
	for i, key := range c.keys {
		c.cells[i] = c.table.Column(key)
	}
	return c.appendCells()
}

func (c *boundColumn) appendCells() (row int, fault *record.Fault) {
	row, err := c.column.Append(c.cells)
	if err == nil {
		return 0, nil
	}
	if step, ok := errors.AsType[*column.StepError](err); ok {
		return row, record.NewFault(step.Err).InFeature(c.name).InStep(step.Step)
	}
	return row, record.NewFault(err).InFeature(c.name)
}

func (d *exampleDecoder) startInput(input *record.Input) {
	d.detector.ForgetKeys()
	if len(d.plan.additions.Filled) == 0 {
		return
	}
	for i := range d.recordColumns {
		c := &d.recordColumns[i]
		c.folder = nil
		key := d.plan.additions.Filled[c.name]
		if value, hasFolder := input.Folders[key]; hasFolder {
			c.folder, _ = newFolderValue(c.dtype, key, value) // the job has asked CanFill
		}
	}
}

func (d *exampleDecoder) setBuffer(buffer []byte, reserve func(bytes int64) bool) {
	d.env.Scanner.Buf = buffer
	d.env.Typed.Room.Reserve = reserve
}

func (d *exampleDecoder) tileRows() int { return d.index.TileRows() }

func (d *exampleDecoder) decode(records []wire.Cell) *record.Fault {
	d.tile = records
	d.env.Round++
	d.env.Typed.Room.Reset(roomFor(d.tile))
	d.detector.StartTile()
	if fault := d.indexTile(); fault != nil {
		return fault
	}
	return d.fillColumns()
}

func (d *exampleDecoder) accept(first int64) { d.detector.AcceptTile(d.tile, first) }

func (d *exampleDecoder) reject(fault *record.Fault) {
	if len(d.tile) == 1 && !errors.Is(fault, ErrOverflow) && !errors.Is(fault, ErrFolderDiffers) {
		d.detector.Advise(fault, d.tile[0])
	}
}

func (d *exampleDecoder) takeFindings() (diagnose.Counts, diagnose.Match) {
	counts := d.detector.TakeCounts()
	takeNotPictures(&counts, &d.env.Typed)
	return counts, d.detector.TakeMatch()
}

func takeNotPictures(counts *diagnose.Counts, work *typed.Workspace) {
	counts.AddNotPictures(work.NotPictures)
	work.NotPictures = nil
}

func (d *exampleDecoder) newWitness(scope infer.Scope) *infer.Witness {
	return infer.NewWitness(d.index, d.plan.Expected.Layout, scope)
}

// roomFor returns what typed values may become. A tile gets less than one record, so that
// it cannot overshoot a batch by much. If it needs more, its records are retried one by one.
func roomFor(records []wire.Cell) int64 {
	if len(records) > 1 {
		return maxBatchBytes
	}
	return typed.MaxRecordBytes
}

func (d *exampleDecoder) indexTile() *record.Fault {
	layout := d.plan.Expected.Layout
	d.index.Reset(len(d.tile))
	for row, cell := range d.tile {
		hitsBefore := d.index.Hits()
		hasLists, err := d.index.Add(layout, cell)
		if err == nil && hasLists {
			err = d.detector.CheckFeatureLists()
		}
		if err == nil && d.index.Hits() == hitsBefore {
			err = d.detector.CheckKeyless(cell, row)
		}
		if err != nil {
			return record.NewFault(err)
		}
	}
	return nil
}

func (d *exampleDecoder) fillColumns() *record.Fault {
	for i := range d.recordColumns {
		var fault *record.Fault
		if c := &d.recordColumns[i]; c.folder != nil {
			fault = c.fill(&d.env.Scanner)
		} else {
			_, fault = c.appendTable()
		}
		if fault != nil {
			return fault
		}
	}
	if d.plan.Expected.Layout.HasItems() {
		return d.fillRankingColumns(d.tile)
	}
	return nil
}
