package kernel

import "github.com/tpipe-dev/tpipe/reshape/tensor"

// Matrix is a view of row-major cells.
type Matrix struct {
	Data               []float64
	Rows, Cols, Stride int
}

// NewMatrix returns a matrix of zeros. Its padding stays zero, so matrices of one
// shape can be copied, added and multiplied cell by cell through their whole Data.
func NewMatrix(rows, cols int) Matrix {
	stride := Stride(cols)
	return Matrix{tensor.Alloc(rows * stride), rows, cols, stride}
}

// Stride pads a row to an odd number of cache lines: rows are then aligned, and do not evict each other.
func Stride(cols int) int {
	const line = 8
	return ((cols+line-1)/line | 1) * line
}

// View reads the first rows·cols cells of data as a matrix.
func View(data []float64, rows, cols int) Matrix {
	return Matrix{data[:rows*cols], rows, cols, cols}
}

// Vector reads v as a matrix of one row.
func Vector(v []float64) Matrix { return View(v, 1, len(v)) }

// Row returns row i.
func (m Matrix) Row(i int) []float64 { return m.Data[i*m.Stride:][:m.Cols] }

// At returns the cell in row i and column j.
func (m Matrix) At(i, j int) float64 { return m.Data[i*m.Stride+j] }

// Set changes the cell in row i and column j.
func (m Matrix) Set(i, j int, v float64) { m.Data[i*m.Stride+j] = v }

// Block returns the view of rows × cols cells that begins in row i and column j.
func (m Matrix) Block(i, j, rows, cols int) Matrix {
	return Matrix{m.Data[i*m.Stride+j:], rows, cols, m.Stride}
}

// Slice returns the view of rows i to end, without the latter.
func (m Matrix) Slice(i, end int) Matrix { return m.Block(i, 0, end-i, m.Cols) }

// CopyFrom copies the cells of a matrix of the same shape.
func (m Matrix) CopyFrom(src Matrix) {
	for i := range m.Rows {
		copy(m.Row(i), src.Row(i))
	}
}

// Column copies column j to dst, and returns that much of it.
func (m Matrix) Column(dst []float64, j int) []float64 {
	dst = dst[:m.Rows]
	for i := range dst {
		dst[i] = m.Data[i*m.Stride+j]
	}
	return dst
}

// SetColumn changes column j.
func (m Matrix) SetColumn(j int, src []float64) {
	for i, v := range src[:m.Rows] {
		m.Data[i*m.Stride+j] = v
	}
}

// first returns the address of the first cell, and panics unless the last one exists too.
func (m *Matrix) first() *float64 {
	_ = m.Data[(m.Rows-1)*m.Stride+m.Cols-1]
	return &m.Data[0]
}
