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
	core, _ := project(k, workers, x, balanced, inverses)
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
