package pqwrite

import "github.com/apache/arrow-go/v18/arrow/memory"

// readSlack is the room after a buffer's bytes, so that a short string can be copied or read as whole words.
const readSlack = 16

// A buffer is a growing piece of an allocator's memory.
type buffer struct {
	allocator memory.Allocator
	all       []byte
	used      int
	// expected is a guess at the size that it will reach.
	expected int
}

func bufferOf(allocator memory.Allocator, data []byte) buffer {
	b := buffer{allocator: allocator, all: allocator.Allocate(len(data) + readSlack)}
	b.used = copy(b.all, data)
	return b
}

func (b *buffer) bytes() []byte { return b.all[:b.used] }

// extend adds n bytes for the caller to fill. They are followed by readSlack bytes of capacity.
func (b *buffer) extend(n int) []byte {
	if need := b.used + n + readSlack; need > len(b.all) {
		const mostSpare = 256 << 10
		grown := b.allocator.Allocate(max(b.expected, need+min(need, mostSpare)))
		used := copy(grown, b.bytes())
		b.free()
		b.all = grown
		b.used = used
	}
	b.used += n
	return b.all[b.used-n : b.used]
}

// shrink gives memory back if much of it is unused.
func (b *buffer) shrink() {
	if len(b.all) > b.used+b.used/3+readSlack {
		tight := bufferOf(b.allocator, b.bytes())
		b.free()
		*b = tight
	}
}

func (b *buffer) free() {
	if b.all != nil {
		b.allocator.Free(b.all)
	}
	b.all = nil
	b.used = 0
}
