package pool

import "syscall"

// reserve returns memory that costs nothing until it is touched, or nil. It
// asks for huge pages: faulting in small ones takes a tenth of a short conversion.
func reserve(size int) []byte {
	region, err := syscall.Mmap(-1, 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		return nil
	}
	_ = syscall.Madvise(region, syscall.MADV_HUGEPAGE) // only a hint
	return region
}
