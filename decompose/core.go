package decompose

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose/internal/contract"
	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/decompose/internal/pool"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// CoreConsistency returns 100 · (1 − ‖G − I‖² / R), G being the least-squares Tucker core of x for the
// model's factors. Missing cells count as the model's values.
//
// With each factor written U·Σ·Vᵀ, the core is C = X ×ᵢ Σᵢ⁻¹Uᵢᵀ turned by the Vᵢ. So ‖G‖ = ‖C‖, G's diagonal
// follows from C, and nothing larger than the tensor is formed, even at a rank above a mode's length.
func CoreConsistency(ctx context.Context, x *tensor.Dense, m *Model, threads int) (float64, error) {
	k, workers := anyKernel(), pool.New(ctx, threads)
	defer workers.Close()
	x, unit := x.Rescaled()
	balanced := m.balanced(unit)
	inverses, turns := make([]kernel.Matrix, x.Order()), make(contract.Factors, x.Order())
	for mode, f := range balanced.Factors {
		inverses[mode], turns[mode].Matrix = pseudoinverse(f)
		if inverses[mode].Rows == 0 {
			return math.NaN(), nil
		}
	}
	core := compress(k, workers, x, balanced, inverses)
	distance := k.Dot(core.Data, core.Data) + float64(m.Rank())
	diagonal := kernel.NewMatrix(1, core.Rows)
	for r := range m.Rank() {
		k.MulT(diagonal, kernel.Vector(turns[1:].Outer(k, r)), core)
		distance -= 2 * k.Dot(diagonal.Row(0), turns[0].Row(r))
	}
	return 100 * (1 - max(distance, 0)/float64(m.Rank())), workers.Err()
}

// balanced returns m / unit with the weights spread evenly over the modes, and zero for NaN.
func (m *Model) balanced(unit float64) *Model {
	b := &Model{Weights: make([]float64, m.Rank())}
	shares := make([]float64, m.Rank())
	for r, weight := range m.Weights {
		b.Weights[r] = 1
		shares[r] = math.Pow(weight/unit, 1/float64(len(m.Factors)))
	}
	for _, f := range m.Factors {
		var scaled mat.Dense
		scaled.Apply(func(_, r int, v float64) float64 {
			if math.IsNaN(v) {
				return 0
			}
			return v * shares[r]
		}, f)
		b.Factors = append(b.Factors, &scaled)
	}
	return b
}

// pseudoinverse returns Σ⁻¹Uᵀ and V, without the directions that f lacks.
func pseudoinverse(f *mat.Dense) (inverse, turn kernel.Matrix) {
	var svd mat.SVD
	if !svd.Factorize(f, mat.SVDThin) {
		return inverse, turn
	}
	var u, v mat.Dense
	svd.UTo(&u)
	svd.VTo(&v)
	n, rank := f.Dims()
	values := svd.Values(nil)[:svd.Rank(1e-9)]
	inverse = kernel.NewMatrix(len(values), n)
	turn = kernel.NewMatrix(rank, len(values))
	for e, value := range values {
		for i := range n {
			inverse.Set(e, i, u.At(i, e)/value)
		}
		turn.SetColumn(e, mat.Col(nil, e, &v))
	}
	return inverse, turn
}

// compress multiplies each mode of x by a matrix, and returns the result with a row per index of the first.
// It works through slabs of the first mode, so that its memory stays small.
func compress(k kernel.Kernel, workers *pool.Pool, x *tensor.Dense, imputer *Model, by []kernel.Matrix) kernel.Matrix {
	const slabCells = 1 << 19
	shape, sliceCells, columns := x.Shape(), x.Shape()[1:].Cells(), 1
	for _, m := range by[1:] {
		columns *= m.Rows
	}
	core, passer := kernel.NewMatrix(by[0].Rows, columns), contract.NewRunner(k, workers)
	step := min(shape[0], max(1, slabCells/sliceCells))
	buffers := make([][]float64, len(shape))
	buffer := func(i, n int) []float64 {
		if buffers[i] == nil { // the first slab is the largest
			buffers[i] = tensor.Alloc(n)
		}
		return buffers[i][:n]
	}
	for first := 0; first < shape[0] && workers.Err() == nil; first += step {
		slices, offset := min(step, shape[0]-first), first*sliceCells
		cells := x.Filled()[offset:][:slices*sliceCells]
		if x.Summary().Missing > 0 {
			cells = buffer(0, len(cells))
			imputer.Reconstruct(cells, offset)
			for present := range x.Present(offset, offset+len(cells)) {
				cells[present-offset] = x.Filled()[present]
			}
		}
		for mode := len(shape) - 1; mode > 0; mode-- { // each pass moves the last mode to the front
			rest := len(cells) / shape[mode]
			dst := kernel.View(buffer(mode, by[mode].Rows*rest), by[mode].Rows, rest)
			passer.Pass(cells, contract.View{Outer: rest, Depth: shape[mode], Inner: 1}, contract.Request{Dst: dst, Weights: by[mode]})
			cells = dst.Data
		}
		k.Do(&kernel.Product{
			Form:       kernel.ABt,
			Dst:        core,
			A:          by[0].Block(0, first, core.Rows, slices),
			B:          kernel.View(cells, columns, slices),
			Accumulate: true,
		})
	}
	return core
}
