package epoch

import (
	"cmp"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tfarrow/tfarrow/arrowconv/internal/gather"
)

// A piece is regrouped if each slot gets a few of its rows, and several values fit into a line of the cache.
const (
	minRegrouped = 4 * windowSlots
	cacheLine    = 64
)

// A mixer shuffles the rows of one group after another. It takes pieces from the group's lanes in turn,
// puts their rows into a [window], and gathers those that come out of it into batches.
type mixer struct {
	epoch   *Epoch
	open    Opener
	store   *gather.Store
	columns int64
	// inputOf has the input that each batch in the store came from.
	inputOf map[int32]int
	// input is what Input returns: the input of the first row of the latest batch.
	input int

	nextGroup int
	// These are of the current group. A lane is dropped once it has ended.
	lanes  []*lane
	window *window

	// due are the rows that go out next, in order.
	due []gather.Row
	// rowsIn and bytesIn give the usual size of a row. rowsOut counts from the start of the epoch.
	rowsIn, bytesIn, rowsOut int64
}

func newMixer(e *Epoch, open Opener, schema *arrow.Schema, allocator memory.Allocator) *mixer {
	return &mixer{
		epoch: e, open: open, store: gather.NewStore(schema, allocator), columns: int64(schema.NumFields()),
		inputOf: make(map[int32]int), rowsOut: e.passedRows,
	}
}

func (m *mixer) NextBatch() (arrow.RecordBatch, error) {
	for int64(len(m.due)) < m.batchRows() && (len(m.lanes) > 0 || len(m.due) == 0 && m.startGroup()) {
		if err := m.takeIn(); err != nil {
			return nil, err
		}
	}
	rows := m.due[:min(int64(len(m.due)), m.batchRows())]
	if len(rows) == 0 {
		return nil, nil
	}
	m.due = m.due[len(rows):]
	m.rowsOut += int64(len(rows))
	m.input = m.inputOf[rows[0].Batch]
	return m.store.Take(rows)
}

// batchRows returns how many rows should go out at once: those that complete the epoch's next batch, or else about a block's worth.
func (m *mixer) batchRows() int64 {
	if exact := m.epoch.batchRows; exact > 0 {
		return exact - m.rowsOut%exact
	}
	return max(1, blockBytes*m.rowsIn/max(1, m.bytesIn))
}

// startGroup opens the inputs of the next group, and reports whether there is one.
func (m *mixer) startGroup() bool {
	if m.nextGroup == len(m.epoch.groups) {
		return false
	}
	for _, p := range m.epoch.groups[m.nextGroup] {
		m.lanes = append(m.lanes, newLane(p, m.open))
	}
	options := m.epoch.options
	m.window = newWindow(options.ShuffleBuffer, options.random(options.Shard, m.epoch.passedGroups+m.nextGroup))
	m.nextGroup++
	return true
}

// takeIn puts the next rows of the lane that is furthest behind into the window.
func (m *mixer) takeIn() error {
	l := slices.MinFunc(m.lanes, func(a, b *lane) int { return cmp.Compare(a.progress(), b.progress()) })
	m.input = l.part.input.Number // for the handler of a bad record
	next, err := l.next(m.store, m.window.slotBytes)
	if err != nil {
		return err
	}
	if next.from == next.to {
		m.endLane(l)
		return nil
	}
	rows := int64(next.to - next.from)
	m.rowsIn += rows
	m.bytesIn += next.bytes
	added := m.window.add(next)
	m.inputOf[next.batch] = m.input
	if rows >= minRegrouped && next.bytes < rows*m.columns*cacheLine {
		err = m.regroup(added)
	}
	m.due = m.window.advance(m.due, next.bytes)
	return err
}

// regroup copies the rows of a piece into a batch in which those of one slot lie together, and points the slots at that.
//
// The piece is still in the cache, so this costs little. Without it, each small value would miss the cache when it goes out.
func (m *mixer) regroup(bySlot [][]gather.Row) error {
	batch, err := m.store.Take(slices.Concat(bySlot...))
	if err != nil {
		return err
	}
	next := gather.Row{Batch: m.store.Add(batch)}
	m.inputOf[next.Batch] = m.input
	for _, rows := range bySlot {
		for i := range rows {
			rows[i] = next
			next.Index++
		}
	}
	return nil
}

func (m *mixer) endLane(l *lane) {
	l.source.Close()
	m.lanes = slices.DeleteFunc(m.lanes, func(other *lane) bool { return other == l })
	if len(m.lanes) == 0 {
		m.due = m.window.drain(m.due)
	}
}

func (m *mixer) Input() int { return m.input }

func (m *mixer) Close() {
	for _, l := range m.lanes {
		l.source.Close()
	}
	m.store.Release()
}
