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

// AllocOf is Alloc for cells of either precision.
func AllocOf[T Cell](n int) []T {
	wide := Alloc(n*int(unsafe.Sizeof(T(0)))/cellBytes + 1)
	return unsafe.Slice((*T)(unsafe.Pointer(&wide[0])), n)
}
