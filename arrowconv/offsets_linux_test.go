package arrowconv

import (
	"errors"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"

	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

// slabAllocator gives every large buffer the same memory. A buffer then grows in place, and gigabytes need no copy.
type slabAllocator struct {
	memory.Allocator
	slab []byte
}

func (a slabAllocator) Allocate(size int) []byte {
	if size < 1<<20 {
		return a.Allocator.Allocate(size)
	}
	return a.slab[:size]
}

func TestOffsetsNeverOverflow(t *testing.T) {
	if testing.Short() {
		t.Skip("takes several GB")
	}
	// Go's own heap would clear all 4 GiB, and huge pages spare half a million page faults.
	slab := kit.Must(syscall.Mmap(-1, 0, 4<<30, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON|syscall.MAP_NORESERVE))(t)
	t.Cleanup(func() { kit.Check(t, syscall.Munmap(slab)) })
	_ = syscall.Madvise(slab, syscall.MADV_HUGEPAGE) // the kernel may have none
	allocator := slabAllocator{Allocator: memory.NewGoAllocator(), slab: slab}
	d := kit.Must(NewDecoder(kit.Spec(`{'features': [{'name': 'b', 'kind': 'fixed_len', 'dtype': 'bytes'}]}`), WithAllocator(allocator)))(t)
	defer d.Release()
	record := kit.Example(kit.Features{"b": kit.Strings(strings.Repeat("x", 32<<20))})
	if n, err := d.AppendAll(slices.Repeat([][]byte{record}, 64)); n != 63 || !errors.Is(err, ErrBatchFull) {
		t.Fatalf("appended %d: %v", n, err)
	}
	batch := d.Flush()
	defer batch.Release()
	if size := batch.Column(0).Data().Buffers()[2].Len(); batch.NumRows() != 63 || size != 63*32<<20 {
		t.Errorf("%d rows of %d bytes", batch.NumRows(), size)
	}
	kit.Check(t, d.Append(record))
}
