package decompose

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose/internal/contract"
	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/internal/top"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Model is the tensor Σᵣ Weights[r] · Factors[0][:,r] ⊗ … ⊗ Factors[d−1][:,r].
//
// The model of a coupled set has a factor for each of the set's axes, and stands for a tensor for each of its Blocks.
// Its Weights are then the components' sizes over all the blocks, as those are scaled.
type Model struct {
	Weights []float64
	Factors []*mat.Dense // a row per slice, a column per component; NaN rows for slices with no observed cell
	Blocks  []Block      // nil unless the model is coupled
}

// Block is a coupled model's part in one tensor.
type Block struct {
	Modes   []int
	Weights []float64 // in the block's own units; negative only if the block has no axis to itself
	Scale   float64   // as in tensor.Block
}

// blocks returns the one block of a model that is not coupled, or else its Blocks.
func (m *Model) blocks() []Block {
	if m.Blocks == nil {
		return []Block{{top.Count(len(m.Factors)), m.Weights, 1}}
	}
	return m.Blocks
}

// Shared reports whether several blocks have a mode.
func (m *Model) Shared(mode int) bool {
	has := func(b Block) bool { return slices.Contains(b.Modes, mode) }
	first := slices.IndexFunc(m.Blocks, has)
	return first >= 0 && slices.ContainsFunc(m.Blocks[first+1:], has)
}

// Of returns the ordinary model of one block of the set that m was fitted to.
func (m *Model) Of(set *tensor.Set, block int) *Model {
	own := &Model{Weights: m.blocks()[block].Weights}
	for _, mode := range set.Blocks[block].Modes {
		own.Factors = append(own.Factors, m.Factors[mode])
	}
	return own
}

// Pick returns a copy with only the given components, in that order.
func (m *Model) Pick(components []int) *Model {
	pick := func(values []float64) (picked []float64) {
		for _, r := range components {
			picked = append(picked, values[r])
		}
		return picked
	}
	picked := &Model{Weights: pick(m.Weights)}
	for _, b := range m.Blocks {
		picked.Blocks = append(picked.Blocks, Block{b.Modes, pick(b.Weights), b.Scale})
	}
	for _, f := range m.Factors {
		own := mat.NewDense(f.RawMatrix().Rows, len(components), nil)
		for r, from := range components {
			own.ColView(r).(*mat.VecDense).CopyVec(f.ColView(from))
		}
		picked.Factors = append(picked.Factors, own)
	}
	return picked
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

// Reconstruct writes len(dst) of the model's cells, in row-major order from an offset on. For a coupled model, use Of first.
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
	for r, weight := range m.Weights {
		row := f[len(f)-1].Row(r)
		k.Scale(row, weight/unit, row)
	}
	return f
}

// TakeRows returns the model with the given rows of one factor. A row of -1 is unknown.
func (m *Model) TakeRows(mode int, rows []int) *Model {
	taken := &Model{Weights: m.Weights, Factors: slices.Clone(m.Factors), Blocks: m.Blocks}
	taken.Factors[mode] = unknownFactor(len(rows), m.Rank())
	for i, row := range rows {
		if row >= 0 {
			taken.Factors[mode].SetRow(i, m.Factors[mode].RawRowView(row))
		}
	}
	return taken
}

// At returns the model's value in one cell.
func (m *Model) At(index []int) (sum float64) {
	for r, term := range m.Weights {
		for mode, i := range index {
			term *= m.Factors[mode].At(i, r)
		}
		sum += term
	}
	return sum
}
