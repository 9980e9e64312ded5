package kernel

import "unsafe"

// bothWays is the form of Both's tile.
const bothWays = ABt + 1

// Both multiplies b from both sides while reading it once: rows += b·right, and columns += left·b.
// next is as in Product.
func (k Kernel) Both(rows, columns, left, right []float64, b Cells, next unsafe.Pointer) {
	if len(rows) != b.Rows || len(left) != b.Rows || len(columns) != b.Cols || len(right) != b.Cols {
		panic("kernel: shapes do not match")
	}
	t := tile{
		dst: &rows[0], a: &right[0], left: &left[0], columns: &columns[0],
		width: b.Rows, depth: b.Cols, accumulate: 1,
	}
	first, bytes := locate(&b.Matrix, b.Narrow)
	t.b, t.ahead, t.bStride, t.narrow = first, uintptr(first), b.Stride*bytes, b.Narrow != nil
	if next != nil {
		t.ahead = uintptr(next)
	}
	k.run(&t, bothWays)
}
