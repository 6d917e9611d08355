package arrowconv

import (
	"cmp"
	"encoding/binary"
	"fmt"

	"github.com/tfarrow/tfarrow/arrowconv/internal/wire"
	"github.com/tfarrow/tfarrow/schema"
)

// maxItemFill bounds what the defaults of one record's items may take beyond the record's own size.
const maxItemFill = 256 << 20

type rankingScratch struct {
	slots []wire.Cell   // the items that are kept, and padding
	steps [][]wire.Cell // of ranking_sequence, by key
}

func (d *batchDecoder) itemTable() *wire.Table {
	if d.format == schema.RankingSequence {
		return d.lists
	}
	return d.items
}

// appendItems fills the example features, the size and the mask.
func (d *batchDecoder) appendItems(records []wire.Cell) *RecordError {
	room := int64(maxItemFill)
	if len(records) > 1 {
		room = maxBatchBytes
	}
	d.ranking.slots = d.ranking.slots[:0]
	for row, record := range records {
		count, fault := d.countItems(row)
		if fault != nil {
			return fault
		}
		width := cmp.Or(d.listSize, count)
		// A byte on the wire is at most eight in Arrow.
		if room += 8*int64(record.Len) - int64(width)*d.emptyItemBytes; room < 0 {
			return recordFault(fmt.Errorf("the defaults of %d items pass the limit of 256 MiB in one row", width))
		}
		d.endItemLists(count, width)
		if d.format != schema.RankingSequence {
			d.ranking.slots = appendFitted(d.ranking.slots, d.itemsOf(row), width)
		} else if fault := d.appendSteps(width); fault != nil {
			return fault
		}
	}
	return d.eachItemChunk(d.ranking.slots, func(first int) *RecordError {
		d.noteFound(schema.ExampleFeatures)
		for i := range d.itemColumns {
			if row, err := d.itemColumns[i].appendTable(); err != nil {
				return featureFault(d.itemColumns[i].name, err).inItem(first + row)
			}
		}
		return nil
	})
}

// appendFitted appends items, cut or padded to width.
func appendFitted(dst, items []wire.Cell, width int) []wire.Cell {
	dst = append(dst, items[:min(width, len(items))]...)
	for range width - len(items) {
		dst = append(dst, wire.Padding)
	}
	return dst
}

// countItems returns a record's items before any cut. For ranking_sequence it also splits the lists into steps.
func (d *batchDecoder) countItems(row int) (count int, fault *RecordError) {
	if d.format != schema.RankingSequence {
		return len(d.itemsOf(row)), nil
	}
	keys := d.lists.Keys.Names()
	if d.ranking.steps == nil {
		d.ranking.steps = make([][]wire.Cell, len(keys))
	}
	for key, name := range keys {
		steps, err := d.scanner.AppendSteps(d.ranking.steps[key][:0], d.lists.Column(key)[row])
		if err != nil {
			return 0, featureFault(name, err)
		}
		d.ranking.steps[key], count = steps, max(count, len(steps))
	}
	return count, nil
}

// appendSteps decodes the steps of one ranking_sequence record as its items.
func (d *batchDecoder) appendSteps(width int) *RecordError {
	for i := range d.itemColumns {
		c := &d.itemColumns[i]
		for k, key := range c.keys {
			c.cells[k] = appendFitted(c.cells[k][:0], d.ranking.steps[key], width)
		}
		if item, err := c.Append(c.cells); err != nil {
			return featureFault(c.name, err).inItem(item)
		}
	}
	return nil
}

// endItemLists adds a record of count items, in a list of width, to the outer level of each ranking column.
func (d *batchDecoder) endItemLists(count, width int) {
	if count > width {
		d.tileNotes.listsCut++
		d.tileNotes.itemsCut += int64(count - width)
	}
	for i := range d.columns {
		switch node := d.nodes[i]; d.columns[i].Section {
		case schema.ExampleFeatures:
			node.EndRow(width)
		case schema.SizeFeature:
			binary.LittleEndian.PutUint32(node.Data.Spare(4), uint32(count))
			node.Data.Commit(4)
		case schema.MaskFeature:
			node.EndRow(width)
			mask := node.Children[0]
			first := mask.AddRows(width)
			for item := count; item < width; item++ {
				mask.Clear(first + item)
			}
		default:
		}
	}
}
