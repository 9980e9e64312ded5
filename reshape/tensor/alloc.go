package tensor

import "unsafe"

const (
	cellBytes = 8
	lineCells = 8       // a cache line, which is also the widest vector
	hugeCells = 1 << 18 // a 2 MiB page
)

// Alloc returns n zeros in the kind of memory that the kernels read fastest:
// aligned to a cache line and, if large, on huge pages.
func Alloc(n int) []float64 {
	cells := make([]float64, n+lineCells)
	skip := int(-uintptr(unsafe.Pointer(&cells[0])) / cellBytes % lineCells)
	cells = cells[skip : skip+n : skip+n]
	if n >= hugeCells {
		adviseHugePages(cells)
	}
	return cells
}

// AllocNarrow is Alloc for float32 cells.
func AllocNarrow(n int) []float32 {
	return unsafe.Slice((*float32)(unsafe.Pointer(unsafe.SliceData(Alloc(n/2+1)))), n)
}
