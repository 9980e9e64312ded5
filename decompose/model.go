package decompose

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose/internal/contract"
	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Model is the tensor Σᵣ Weights[r] · Factors[0][:,r] ⊗ … ⊗ Factors[d−1][:,r].
type Model struct {
	Weights []float64
	Factors []*mat.Dense // a row per slice, a column per component; NaN rows for slices with no observed cell
}

// Rank returns the number of components.
func (m *Model) Rank() int { return len(m.Weights) }

// Shape returns that of the tensor which the model stands for.
func (m *Model) Shape() tensor.Shape {
	shape := make(tensor.Shape, len(m.Factors))
	for mode, f := range m.Factors {
		shape[mode], _ = f.Dims()
	}
	return shape
}

func (m *Model) has(shape tensor.Shape, rank int) bool {
	otherRank := func(f *mat.Dense) bool { return f == nil || f.RawMatrix().Cols != rank }
	return m.Rank() == rank && !slices.ContainsFunc(m.Factors, otherRank) && slices.Equal(m.Shape(), shape)
}

// Reconstruct writes len(dst) of the model's cells, in row-major order from an offset on.
func (m *Model) Reconstruct(dst []float64, offset int) {
	k, shape, last := anyKernel(), m.Shape(), len(m.Factors)-1
	index, scores := make([]int, len(shape)), make([]float64, m.Rank())
	shape.Index(index, offset)
	raw := m.Factors[last].RawMatrix()
	rows := kernel.Matrix{Data: raw.Data, Rows: raw.Rows, Cols: raw.Cols, Stride: raw.Stride}
	for from := index[last]; len(dst) > 0; from = 0 {
		copy(scores, m.Weights)
		for mode, i := range index[:last] {
			for r, v := range m.Factors[mode].RawRowView(i) {
				scores[r] *= v
			}
		}
		n := min(len(dst), rows.Rows-from)
		k.MulT(kernel.Vector(dst[:n]), kernel.Vector(scores), rows.Slice(from, from+n))
		dst = dst[n:]
		shape[:last].Next(index[:last])
	}
}

// inKernelForm returns the factors of m / unit, with the weights in the last.
func (m *Model) inKernelForm(k kernel.Kernel, unit float64) contract.Factors {
	f := contract.NewFactors(m.Shape(), m.Rank())
	for mode := range f {
		for i := range f[mode].Cols {
			f[mode].SetColumn(i, m.Factors[mode].RawRowView(i))
		}
	}
	m.weigh(k, f, unit)
	return f
}

func (m *Model) weigh(k kernel.Kernel, f contract.Factors, unit float64) {
	for r, weight := range m.Weights {
		row := f[len(f)-1].Row(r)
		k.Scale(row, weight/unit, row)
	}
}

// TakeRows returns the model with the given rows of one factor. A row of -1 is unknown.
func (m *Model) TakeRows(mode int, rows []int) *Model {
	taken := &Model{Weights: m.Weights, Factors: slices.Clone(m.Factors)}
	taken.Factors[mode] = mat.NewDense(len(rows), m.Rank(), slices.Repeat([]float64{math.NaN()}, len(rows)*m.Rank()))
	for i, row := range rows {
		if row >= 0 {
			taken.Factors[mode].SetRow(i, m.Factors[mode].RawRowView(row))
		}
	}
	return taken
}
