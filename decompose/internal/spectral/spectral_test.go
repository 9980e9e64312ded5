package spectral_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tpipe-dev/tpipe/decompose/internal/spectral"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/decompose/internal/pool"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// svd returns gonum's singular values and left vectors of a mode's unfolding.
func svd(t *testing.T, x *tensor.Dense, mode int) ([]float64, *mat.Dense) {
	n := x.Shape()[mode]
	_, inner := x.Shape().Around(mode)
	unfolded := mat.NewDense(n, x.Len()/n, nil)
	for offset := range x.Len() {
		unfolded.Set(offset/inner%n, offset/(inner*n)*inner+offset%inner, x.Cell(offset))
	}
	var s mat.SVD
	if !s.Factorize(unfolded, mat.SVDThinU) {
		t.Fatal("gonum found no SVD")
	}
	var left mat.Dense
	s.UTo(&left)
	return s.Values(nil), &left
}

var shapes = [][]int{{9, 8, 7}, {300, 4, 3}, {3, 200, 5}, {140, 12, 13}, {8, 9, 130}, {7, 6, 5, 8}, {2, 1, 3}}

func TestLeadingAgreesWithGonum(t *testing.T) {
	workers := pool.New(t.Context(), 0)
	defer workers.Close()
	for seed, shape := range shapes {
		x := testkit.Noisy(t, seed, 3, 0, shape...)
		for mode := range shape {
			want, left := svd(t, x, mode)
			for _, k := range kernel.Available() {
				values, vectors := spectral.Unfold(k, workers, x, mode).Leading(workers, 5) // two of them lie in the noise
				if len(values) != min(5, len(want)) {
					t.Fatalf("shape %v, mode %d: %d values", shape, mode, len(values))
				}
				for r, v := range values {
					cosine := math.Abs(floats.Dot(vectors.Row(r), mat.Col(nil, r, left)))
					if math.Abs(math.Sqrt(v)-want[r]) > 1e-8*want[0] || math.Abs(cosine-1) > 1e-8 {
						t.Errorf("%v, shape %v, mode %d: value %d is %g for %g, at a cosine of %g",
							k, shape, mode, r, math.Sqrt(v), want[r], cosine)
					}
				}
			}
		}
	}
}

func TestASketchSpansTheLeadingVectors(t *testing.T) {
	k, workers := kernel.Available()[0], pool.New(t.Context(), 1)
	for seed, shape := range shapes {
		x := testkit.Noisy(t, seed, 3, 0, shape...)
		for mode := range shape {
			values, left := svd(t, x, mode)
			basis := spectral.Sketch(k, workers, x, mode, 10, 3)
			expectOrthonormal(t, basis)
			for r := range min(3, len(values)) {
				within := 0.0
				for i := range basis.Rows {
					within += math.Pow(floats.Dot(basis.Row(i), mat.Col(nil, r, left)), 2)
				}
				if within < 0.99 {
					t.Errorf("shape %v, mode %d: only %.4f of vector %d is in the sketch", shape, mode, within, r)
				}
			}
		}
	}
}

func TestOrthonormalizeReplacesRowsThatAddNothing(t *testing.T) {
	rows, random := kernel.NewMatrix(5, 5), rand.New(rand.NewPCG(1, 1))
	for j := range rows.Cols {
		rows.Set(0, j, random.NormFloat64())
		rows.Set(2, j, 3*rows.At(0, j))
	}
	first := floats.ScaleTo(make([]float64, 5), 1/floats.Norm(rows.Row(0), 2), rows.Row(0))
	spectral.Orthonormalize(kernel.Available()[0], rows)
	if expectOrthonormal(t, rows); !floats.EqualApprox(rows.Row(0), first, 1e-12) {
		t.Error("the first row has turned")
	}
}

func expectOrthonormal(t *testing.T, rows kernel.Matrix) {
	t.Helper()
	for i := range rows.Rows {
		for j := range i + 1 {
			if dot := floats.Dot(rows.Row(i), rows.Row(j)); math.Abs(dot-float64((j+1)/(i+1))) > 1e-10 {
				t.Fatalf("rows %d and %d have the product %g", i, j, dot)
			}
		}
	}
}
