package decompose

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

var oddShapes = []tensor.Shape{{7, 5, 6}, {300, 2, 3}, {2, 3, 700}, {130, 40, 33}, {4, 3, 5, 6}}

func TestReconstructFromAnyOffset(t *testing.T) {
	rng := seeded(1)
	for _, shape := range oddShapes {
		m, index := randomModel(shape, 3, rng.NormFloat64), make([]int, len(shape))
		offset := rng.IntN(shape.Cells() - 100)
		cells := make([]float64, 100)
		m.Reconstruct(cells, offset)
		for i, got := range cells {
			shape.Index(index, offset+i)
			expect(t, "a cell", got, cellOf(m, index), 1e-12)
		}
	}
}

func TestMeasureSumsEverySlice(t *testing.T) {
	for _, shape := range oddShapes {
		x, m := planted(t, 1, shape, 3, 0.5, 0.2)
		m.Factors[1].Set(1, 0, math.NaN())
		want, index := newMisfits(shape), make([]int, len(shape))
		for offset := range x.Len() {
			shape.Index(index, offset)
			if residual := x.Cell(offset) - cellOf(m, index); !math.IsNaN(residual) {
				for mode, i := range index {
					want[mode][i].Add(Misfit{1, x.Cell(offset) * x.Cell(offset), residual * residual})
				}
			}
		}
		for mode, slices := range must(Measure(t.Context(), x, m, 0)).Slices {
			for i, got := range slices {
				if w := want[mode][i]; got.Observed != w.Observed || !near(got.SS, w.SS, 1e-10*w.SS) || !near(got.SSE, w.SSE, 1e-10*w.SS) {
					t.Fatalf("shape %v, mode %d, slice %d: got %v, want %v", shape, mode, i, got, w)
				}
			}
		}
	}
}

// coreByDefinition solves for the core with the pseudo-inverse of the factors' Kronecker product.
func coreByDefinition(x *tensor.Dense, m *Model) float64 {
	design := mat.NewDense(1, 1, []float64{1})
	coreShape := make(tensor.Shape, x.Order())
	for mode, f := range m.Factors {
		var scaled, product mat.Dense
		scaled.Apply(func(_, r int, v float64) float64 { return v * math.Pow(m.Weights[r], 1/float64(x.Order())) }, f)
		product.Kronecker(design, &scaled)
		design, coreShape[mode] = &product, m.Rank()
	}
	cells, index := mat.NewVecDense(x.Len(), nil), make([]int, x.Order())
	for offset := range x.Len() {
		x.Shape().Index(index, offset)
		cells.SetVec(offset, x.Cell(offset))
		if x.IsMissing(offset) {
			cells.SetVec(offset, cellOf(m, index))
		}
	}
	var svd mat.SVD
	var core mat.VecDense
	svd.Factorize(design, mat.SVDThin)
	svd.SolveVecTo(&core, cells, svd.Rank(1e-12))
	for r := range m.Rank() {
		diagonal := coreShape.Offset([]int{r, r, r, r}[:x.Order()]...)
		core.SetVec(diagonal, core.AtVec(diagonal)-1)
	}
	return 100 * (1 - mat.Dot(&core, &core)/float64(m.Rank()))
}

func TestCoreConsistencyMeetsItsDefinition(t *testing.T) {
	for _, shape := range []tensor.Shape{{7, 5, 6}, {2, 9, 4}, {8, 7, 2}, {4, 3, 5, 6}, {3, 300, 600}} {
		for _, missing := range []float64{0, 0.2} {
			rank := 3
			if shape.Cells() > 1000 {
				rank = 1 // two slabs, and a design that is still small
			}
			x, m := planted(t, 1, shape, rank, 0.8, missing)
			expect(t, "the core consistency", must(CoreConsistency(t.Context(), x, m, 0)), coreByDefinition(x, m), 1e-7)
		}
	}
}

func TestScoresRecoverAPlantedFactor(t *testing.T) {
	rng := seeded(1)
	m := randomModel(tensor.Shape{9, 8, 7, 6}, 3, rng.Float64)
	for _, missing := range []float64{0, 0.3, 0.7} {
		x := observe(t, rng, m, 0, missing)
		for mode := range m.Factors {
			for _, nonnegative := range []bool{false, true} {
				if !mat.EqualApprox(must(Scores(t.Context(), x, m, mode, nonnegative)), m.Factors[mode], 1e-8) {
					t.Errorf("mode %d, %v missing, nonnegative %v: wrong scores", mode, missing, nonnegative)
				}
			}
		}
	}
}
