package pqwrite

import (
	"iter"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tfarrow/tfarrow/arrowconv/internal/work"
)

// A body is a page's values: bytes of its own, and between them long stretches that stay in the
// buffers of batches. So vectors and pictures go from a batch to the file without a copy.
//
// For two borrowed blobs, own has only their lengths, and the loans are at 4 and at 8.
type body struct {
	own      buffer
	loans    []loan
	borrowed int // the bytes of all loans, which count against the budget
}

// A loan is some bytes of a batch, which belong before own's byte at.
type loan struct {
	at    int
	data  []byte
	owner *memory.Buffer // retained
}

func bodyOf(allocator memory.Allocator, data []byte) body {
	return body{own: bufferOf(allocator, data)}
}

func (b *body) size() int { return b.own.used + b.borrowed }

// borrow appends data, which lies in owner.
func (b *body) borrow(data []byte, owner *memory.Buffer) {
	owner.Retain()
	b.loans = append(b.loans, loan{at: b.own.used, data: data, owner: owner})
	b.addBorrowed(len(data))
}

func (b *body) addBorrowed(bytes int) {
	b.borrowed += bytes
	work.PoolOf(b.own.allocator).Charge(int64(bytes))
}

// parts yields the bytes in order. No part is empty, and none ends within a number.
func (b *body) parts() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		goOn := func(part []byte) bool { return len(part) == 0 || yield(part) }
		from := 0
		for _, next := range b.loans {
			if !goOn(b.own.all[from:next.at]) || !goOn(next.data) {
				return
			}
			from = next.at
		}
		goOn(b.own.bytes()[from:])
	}
}

// window returns the bytes from..to. Only if they lie in several parts does it copy them, to room.
func (b *body) window(from, to int, room *[]byte) []byte {
	*room = (*room)[:0]
	for part := range b.parts() {
		if from >= 0 && to <= len(part) {
			return part[from:to]
		}
		if from < len(part) && to > 0 {
			*room = append(*room, part[max(from, 0):min(to, len(part))]...)
		}
		from -= len(part)
		to -= len(part)
	}
	return *room
}

// flatten copies the loans in and releases them. It returns the buffer that then has all the bytes.
func (b *body) flatten() *buffer {
	if len(b.loans) > 0 {
		whole := buffer{allocator: b.own.allocator, expected: b.size() + readSlack}
		for part := range b.parts() {
			copy(whole.extend(len(part)), part)
		}
		b.free()
		b.own = whole
	}
	return &b.own
}

// inOnePiece returns all the bytes, which must not be changed. It flattens a body of several parts.
func (b *body) inOnePiece() []byte {
	if len(b.loans) == 1 && b.own.used == 0 {
		return b.loans[0].data
	}
	return b.flatten().bytes()
}

// replace makes data, which may lie in the body, its contents.
func (b *body) replace(data []byte) {
	replaced := bodyOf(b.own.allocator, data)
	b.free()
	*b = replaced
}

func (b *body) free() {
	b.own.free()
	for _, returned := range b.loans {
		returned.owner.Release()
		b.addBorrowed(-len(returned.data))
	}
	b.loans = nil
}

// limitLoans leaves a column its owners only if its values mostly fill them. A loan keeps a
// whole buffer alive, so those of a short slice, or of vectors that are mostly null, would waste memory.
func (v *view) limitLoans(rows, loanBytes int) {
	capacity := v.ownedBytes()
	if capacity < int64(loanBytes) || v.presentBits(v.offset, v.offset+rows)/8 < capacity*2/3 {
		v.forgetOwners()
	}
}

func (v *view) ownedBytes() (capacity int64) {
	// A buffer that was read from IPC is a slice of its whole message.
	for whole := v.owner; whole != nil; whole = whole.Parent() {
		capacity = int64(whole.Cap())
	}
	for i := range v.children {
		capacity += v.children[i].ownedBytes()
	}
	return capacity
}

func (v *view) forgetOwners() {
	v.owner = nil
	for i := range v.children {
		v.children[i].forgetOwners()
	}
}
