package epoch

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tfarrow/tfarrow/arrowconv/internal/gather"
)

// bufferSlots is the number of steps in which the buffer's window slides.
const bufferSlots = 64

// A mixer shuffles the rows of one group after another, in a window that slides over them.
//
// Its clock is the bytes that have come in, counted in slots of a 64th of the buffer. A row that
// comes in is put into one of the next 64 slots at random, and goes out once the clock has passed
// that slot. So a decoded batch is used up, and freed, one buffer's worth of bytes after it came, and its
// rows are copied only once. Nothing goes out before the buffer is full, and whatever goes out together
// is shuffled. A group that fits into the buffer therefore comes in a uniformly random order.
type mixer struct {
	epoch *Epoch
	open  Opener
	store *gather.Store
	// inputOf goes by the numbers of the store's batches. input is that of the row that went out first in the latest batch.
	inputOf map[int32]int
	input   int

	nextGroup int
	lanes     []*lane // of the current group, until each has ended
	random    *rand.Rand

	slotBytes, clock int64
	// slots[0] is the slot with the number firstSlot.
	slots     [][]gather.Row
	firstSlot int64
	// due are the rows that go out next, in order.
	due []gather.Row
	// rowsIn and bytesIn give the usual size of a row. rowsOut counts from the start of the epoch.
	rowsIn, bytesIn, rowsOut int64
}

func newMixer(e *Epoch, open Opener, schema *arrow.Schema, allocator memory.Allocator) *mixer {
	return &mixer{
		epoch: e, open: open, store: gather.NewStore(schema, allocator), inputOf: make(map[int32]int),
		slotBytes: max(1, e.options.ShuffleBuffer/bufferSlots), rowsOut: e.passedRows,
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
	m.random = m.epoch.options.random(m.epoch.options.Shard, m.epoch.passedGroups+m.nextGroup)
	m.nextGroup++
	m.clock = 0
	m.firstSlot = 0
	return true
}

// takeIn puts the next rows of the lane that is furthest behind into their slots.
func (m *mixer) takeIn() error {
	l := slices.MinFunc(m.lanes, func(a, b *lane) int { return cmp.Compare(a.progress(), b.progress()) })
	m.input = l.part.input.Number // for the handler of a bad record
	next, err := l.next(m.store, m.slotBytes)
	if err != nil {
		return err
	}
	if next.from == next.to {
		m.endLane(l)
		return nil
	}
	m.inputOf[next.batch] = l.part.input.Number
	now := int(m.clock/m.slotBytes - m.firstSlot)
	for len(m.slots) < now+bufferSlots {
		m.slots = append(m.slots, nil)
	}
	for row := next.from; row < next.to; row++ {
		slot := &m.slots[now+m.random.IntN(bufferSlots)]
		*slot = append(*slot, gather.Row{Batch: next.batch, Index: int32(row)})
	}
	m.rowsIn += int64(next.to - next.from)
	m.bytesIn += next.bytes

	// Rows that are larger than the whole buffer pass all its slots, and no more.
	window := bufferSlots * m.slotBytes
	m.clock += min(next.bytes, window)
	if m.clock >= window {
		m.releaseSlots(int(m.clock/m.slotBytes - m.firstSlot))
	}
	return nil
}

func (m *mixer) endLane(l *lane) {
	l.source.Close()
	m.lanes = slices.DeleteFunc(m.lanes, func(other *lane) bool { return other == l })
	if len(m.lanes) == 0 {
		m.releaseSlots(len(m.slots))
	}
}

// releaseSlots makes the rows of the first slots due, in random order.
func (m *mixer) releaseSlots(count int) {
	earlier := len(m.due)
	for _, slot := range m.slots[:count] {
		m.due = append(m.due, slot...)
	}
	m.slots = slices.Delete(m.slots, 0, count)
	m.firstSlot += int64(count)
	rows := m.due[earlier:]
	m.random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
}

func (m *mixer) Input() int { return m.input }

func (m *mixer) Close() {
	for _, l := range m.lanes {
		l.source.Close()
	}
	m.store.Release()
}
