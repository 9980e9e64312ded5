package tensor

import (
	"syscall"
	"unsafe"
)

func adviseHugePages(cells []float64) {
	start := unsafe.Pointer(&cells[0])
	toPage := -uintptr(start) % uintptr(syscall.Getpagesize())
	pages := unsafe.Slice((*byte)(start), len(cells)*cellBytes)[toPage:]
	_ = syscall.Madvise(pages, syscall.MADV_HUGEPAGE) // only advice: small pages work too
}
