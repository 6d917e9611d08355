package arrowconv

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tfarrow/tfarrow/arrowconv/internal/builder"
	"github.com/tfarrow/tfarrow/arrowconv/internal/column"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wire"
	"github.com/tfarrow/tfarrow/schema"
)

// maxBatchBytes ends a Reader's batch whose records swell, as tiny records with a wide spec do.
const maxBatchBytes = 16 << 20

// batchDecoder decodes tiles of records into one growing batch.
type batchDecoder struct {
	*plan
	index
	env   column.Env
	arena builder.Arena

	nodes []*builder.Node // one per field of the schema
	rows  int

	recordColumns, itemColumns []boundColumn
	ranking                    rankingScratch
	watch
}

// boundColumn is a column with the numbers of its keys in a table.
type boundColumn struct {
	column.Column
	name  string
	table *wire.Table
	keys  []int
	cells [][]wire.Cell
}

func newBatchDecoder(p *plan, c *config) *batchDecoder {
	d := &batchDecoder{plan: p, arena: builder.Arena{Mem: c.mem}}
	d.index = newIndex(&d.env.Scanner)
	for _, field := range p.schema.Fields() {
		d.nodes = append(d.nodes, builder.NewNode(&d.arena, field.Type))
	}
	for i, col := range p.columns {
		switch col.Section {
		case schema.Features, schema.FeatureLists:
			d.recordColumns = append(d.recordColumns, d.bind(col, d.nodes[i], d.table(col.Section)))
		case schema.ExampleFeatures:
			d.itemColumns = append(d.itemColumns, d.bind(col, d.nodes[i].Children[0], d.itemTable()))
		default:
		}
	}
	if p.format == schema.RankingSequence {
		for _, key := range p.itemKeys {
			d.lists.Keys.Add(key)
		}
	}
	d.startWatching(c.warnings)
	return d
}

func (d *batchDecoder) bind(col schema.Column, node *builder.Node, table *wire.Table) boundColumn {
	bound := boundColumn{Column: column.New(col, node, &d.env), name: col.Field.Name, table: table}
	for _, key := range col.Feature.Keys() {
		bound.keys = append(bound.keys, table.Keys.Add(key))
	}
	bound.cells = make([][]wire.Cell, len(bound.keys))
	return bound
}

func (c *boundColumn) appendTable() (row int, err error) {
	for i, key := range c.keys {
		c.cells[i] = c.table.Column(key)
	}
	return c.Append(c.cells)
}

func (d *batchDecoder) tileRows() int {
	return int(max(1, min(int64(rowsPerTile(d.context, d.lists)), maxBatchBytes/4/d.emptyRowBytes)))
}

// decode appends all of the records or none. The error is exact only for a
// single record, so the caller retries a refused tile record by record.
func (d *batchDecoder) decode(records []wire.Cell) *RecordError {
	d.env.Round++
	d.tileNotes = notes{}
	fault := d.appendTile(records)
	if d.arena.Overflow {
		fault, d.arena.Overflow = recordFault(errRowTooLarge), false
	}
	if fault == nil {
		d.rows += len(records)
		d.keepNotes(len(records))
		return nil
	}
	for _, node := range d.nodes {
		node.Truncate(d.rows)
	}
	if len(records) == 1 {
		d.advise(fault, records[0])
	}
	return fault
}

func (d *batchDecoder) appendTile(records []wire.Cell) *RecordError {
	d.reset(len(records))
	for row, record := range records {
		before := d.hits()
		hasLists, err := d.add(d.format, record, row)
		if err == nil && (hasLists || d.hits() == before) {
			err = d.checkUnusual(record, row, hasLists, d.hits() > before)
		}
		if err != nil {
			return recordFault(err)
		}
	}
	for i := range d.recordColumns {
		if _, err := d.recordColumns[i].appendTable(); err != nil {
			return featureFault(d.recordColumns[i].name, err)
		}
	}
	if d.format.IsRanking() {
		return d.appendItems(records)
	}
	return nil
}

// full reports whether the batch should end. Capacity differs between workers,
// so it only spares the exact count, and never decides.
func (d *batchDecoder) full() bool {
	if d.arena.Capacity < maxBatchBytes {
		return false
	}
	var size int64
	for _, node := range d.nodes {
		size += node.Size()
	}
	return size >= maxBatchBytes
}

func (d *batchDecoder) flush() arrow.RecordBatch {
	arrays := make([]arrow.Array, len(d.nodes))
	for i, node := range d.nodes {
		data := node.Finish(d.rows)
		arrays[i] = array.MakeFromData(data)
		data.Release()
	}
	batch := array.NewRecordBatch(d.schema, arrays, int64(d.rows))
	for _, a := range arrays {
		a.Release()
	}
	d.rows = 0
	d.reportNotes()
	return batch
}

func (d *batchDecoder) release() {
	for _, node := range d.nodes {
		node.Release()
	}
	d.rows = 0
}
