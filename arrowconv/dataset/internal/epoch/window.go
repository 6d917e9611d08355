package epoch

import (
	"math/rand/v2"
	"slices"

	"github.com/tfarrow/tfarrow/arrowconv/internal/gather"
)

// windowSlots is the number of steps in which a window slides.
const windowSlots = 64

// A window is the shuffle buffer. It slides over the rows of one group, and decides on their order.
//
// Its clock is the bytes that have come in, counted in slots of a 64th of the buffer. A row that comes in is put
// into one of the next 64 slots at random. Once the clock has passed a slot, its rows are shuffled and go out.
// So a decoded batch is used up, and freed, one buffer's worth of bytes after it came.
//
// Nothing goes out before the buffer is full. The first 64 slots then go out together, so a row that falls into one
// of them may as well be in any. A group that fits into the buffer therefore comes in a uniformly random order.
type window struct {
	random           *rand.Rand
	slotBytes, clock int64
	// slots[0] is the slot with the number firstSlot.
	slots     [][]gather.Row
	firstSlot int64
}

func newWindow(bytes int64, random *rand.Rand) *window {
	return &window{random: random, slotBytes: max(1, bytes/windowSlots), slots: make([][]gather.Row, windowSlots)}
}

func (w *window) isFilling() bool { return w.firstSlot == 0 }

// now returns the index of the slot that the clock is in.
func (w *window) now() int { return int(w.clock/w.slotBytes - w.firstSlot) }

// add puts the rows of a piece into slots. It returns them by slot, in the slots' own memory.
func (w *window) add(p piece) (added [][]gather.Row) {
	now := w.now()
	for len(w.slots) < now+windowSlots {
		w.slots = append(w.slots, nil)
	}
	before := slices.Clone(w.slots)
	for row := p.from; row < p.to; row++ {
		slot := now + w.random.IntN(windowSlots)
		if w.isFilling() && slot < windowSlots {
			slot = w.random.IntN(windowSlots)
		}
		w.slots[slot] = append(w.slots[slot], gather.Row{Batch: p.batch, Index: int32(row)})
	}
	for i, slot := range w.slots {
		added = append(added, slot[len(before[i]):])
	}
	return added
}

// advance moves the clock, and appends the rows that go out to due.
func (w *window) advance(due []gather.Row, bytes int64) []gather.Row {
	// Rows that are larger than the whole buffer pass all its slots, and no more.
	size := windowSlots * w.slotBytes
	w.clock += min(bytes, size)
	if w.clock < size {
		return due
	}
	return w.release(due, w.now())
}

// drain appends all the remaining rows to due.
func (w *window) drain(due []gather.Row) []gather.Row {
	if w.isFilling() {
		for _, row := range slices.Concat(w.slots[windowSlots:]...) {
			slot := w.random.IntN(windowSlots)
			w.slots[slot] = append(w.slots[slot], row)
		}
		w.slots = w.slots[:windowSlots]
	}
	return w.release(due, len(w.slots))
}

// release appends the rows of the first slots to due.
func (w *window) release(due []gather.Row, slots int) []gather.Row {
	for _, rows := range w.slots[:slots] {
		w.random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		due = append(due, rows...)
	}
	w.slots = slices.Delete(w.slots, 0, slots)
	w.firstSlot += int64(slots)
	return due
}
