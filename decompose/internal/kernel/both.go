package kernel

import "unsafe"

// bothWays is the form of Both's tile.
const bothWays = ABt + 1

// Both multiplies b from both sides while reading it once: rows += b·right, and columns += left·b.
// next is as in Product.
func (k Kernel) Both(rows, columns, left, right []float64, b Matrix, next []float64) {
	if len(rows) != b.Rows || len(left) != b.Rows || len(columns) != b.Cols || len(right) != b.Cols {
		panic("kernel: shapes do not match")
	}
	t := tile{
		dst: &rows[0], a: &right[0], b: b.first(), left: &left[0], columns: &columns[0],
		width: b.Rows, depth: b.Cols, bStride: b.Stride * cellBytes, accumulate: 1,
	}
	t.ahead = uintptr(unsafe.Pointer(t.b))
	if next != nil {
		t.ahead = uintptr(unsafe.Pointer(unsafe.SliceData(next)))
	}
	k.run(&t, bothWays)
}
