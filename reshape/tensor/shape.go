package tensor

// Shape is the length of each mode. Cells lie in row-major order: the last mode varies fastest.
type Shape []int

// Cells returns the product of the lengths.
func (s Shape) Cells() int {
	cells := 1
	for _, n := range s {
		cells *= n
	}
	return cells
}

// Around returns the products of the lengths before and after a mode, so that cell
// (o, i, j) of the view outer × s[mode] × inner is at offset (o·s[mode] + i)·inner + j.
func (s Shape) Around(mode int) (outer, inner int) {
	return s[:mode].Cells(), s[mode+1:].Cells()
}

// Offset returns the position of a cell in storage.
func (s Shape) Offset(index ...int) int {
	offset := 0
	for mode, i := range index {
		offset = offset*s[mode] + i
	}
	return offset
}

// Index is the inverse of Offset. It fills dst, which has an entry per mode.
func (s Shape) Index(dst []int, offset int) {
	for mode := len(s) - 1; mode >= 0; mode-- {
		dst[mode] = offset % s[mode]
		offset /= s[mode]
	}
}

// Next advances index to the following cell, and from the last cell to the first.
func (s Shape) Next(index []int) {
	for mode := len(s) - 1; mode >= 0; mode-- {
		index[mode]++
		if index[mode] < s[mode] {
			return
		}
		index[mode] = 0
	}
}
