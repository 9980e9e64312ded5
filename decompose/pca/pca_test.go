package pca_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/pca"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// unfolded lays the blocks side by side, with the slices of each one's first mode as the rows.
func unfolded(set *tensor.Set) *mat.Dense {
	rows, first := len(set.Axes[0].Labels), 0
	m := mat.NewDense(rows, set.Len()/rows, nil)
	for _, b := range set.Blocks {
		width := b.X.Len() / rows
		for offset := range b.X.Len() {
			m.Set(offset/width, first+offset%width, b.Scale*b.X.Cell(offset))
		}
		first += width
	}
	return m
}

// bySVD returns the R2X of k components. It fills the gaps from the last fit, so many times over.
func bySVD(m *mat.Dense, k, rounds int) (r2x float64) {
	rows, columns := m.Dims()
	model, filled := mat.NewDense(rows, columns, nil), mat.NewDense(rows, columns, nil)
	for range rounds {
		filled.Apply(func(i, j int, v float64) float64 {
			if math.IsNaN(v) {
				return model.At(i, j)
			}
			return v
		}, m)
		var (
			svd mat.SVD
			v   mat.Dense
		)
		svd.Factorize(filled, mat.SVDThinV)
		svd.VTo(&v)
		model.Product(filled, v.Slice(0, columns, 0, k), v.Slice(0, columns, 0, k).T())
	}
	ss, sse := 0.0, 0.0
	for i, v := range m.RawMatrix().Data {
		if residual := v - model.RawMatrix().Data[i]; !math.IsNaN(v) {
			ss, sse = ss+v*v, sse+residual*residual
		}
	}
	return 1 - sse/ss
}

func TestAgainstTheSVD(t *testing.T) {
	coupled := testkit.Noisy(t, 3, 4, 0, 30, 5, 6).Set()
	side := testkit.Noisy(t, 4, 2, 0.1, 30, 9)
	coupled.Axes = append(coupled.Axes[:3:3], side.Axes()[1])
	coupled.Blocks = append(coupled.Blocks, tensor.Block{Name: "side", X: side, Modes: []int{0, 3}, Scale: 2})
	random := testkit.Random(5)
	for name, c := range map[string]struct {
		set                       *tensor.Set
		rounds, parameters, first int
		tolerance                 float64
	}{
		"complete": {testkit.Noisy(t, 1, 4, 0, 40, 5, 6).Set(), 1, 4 * 49, 2, 1e-9},
		"gaps":     {testkit.Noisy(t, 2, 4, 0.2, 40, 5, 6).Set(), 60, 4 * 49, 2, 1e-4},
		"coupled":  {coupled, 60, 4 * 48, 2, 1e-4},
		"small":    {testkit.Noisy(t, 1, 4, 0, 12, 12, 12).Set(), 1, 4 * 34, 1, 1e-9},
		"sampled":  {testkit.Observe(t, random, testkit.Plant(random, []int{8000, 6, 8}, 4, 0.3), 1, 0).Set(), 1, 4 * 8012, 3, 0.005},
	} {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && c.set.Len() > 1e5 {
				t.Skip("it is large")
			}
			opts := decompose.DefaultOptions()
			opts.MaxSweeps = 30
			fit, err := decompose.CP(t.Context(), c.set, 4, opts)
			testkit.Check(t, err)
			got, err := pca.Compare(t.Context(), c.set, &fit.Model, fit.R2X(), 0, 0)
			testkit.Check(t, err)
			last := got.Fits[len(got.Fits)-1]
			if got.Parameters != c.parameters || got.Fits[0].Components != c.first || last.Parameters <= c.parameters ||
				got.Sampled != (c.set.Len() > 1e5) {
				t.Errorf("got %+v", got)
			}
			for _, f := range got.Fits {
				if want := bySVD(unfolded(c.set), f.Components, c.rounds); math.Abs(float64(f.R2X)-want) > c.tolerance {
					t.Errorf("%d components have R2X %v, want %v", f.Components, f.R2X, want)
				}
			}
		})
	}
}
