package decompose

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose/internal/contract"
	"github.com/tpipe-dev/tpipe/decompose/internal/solve"
	"github.com/tpipe-dev/tpipe/decompose/internal/team"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Scores returns the least-squares factor of one mode, weights included, given the model's unit columns in the
// other modes (m.Factors[mode] is not read). Only observed cells count; a slice with none gets a row of NaN.
func Scores(x *tensor.Dense, m *Model, mode int, nonnegative bool) *mat.Dense {
	if n := x.Shape()[mode]; x.Summary().Missing == x.Len() {
		return mat.NewDense(n, m.Rank(), slices.Repeat([]float64{math.NaN()}, n*m.Rank()))
	}
	k, t := anyKernel(), team.New(context.Background(), 1)
	defer t.Close()
	job := Job{Rank: m.Rank(), Options: Options{From: m}}
	if nonnegative {
		job.Options.Nonnegative = []int{mode}
	}
	d := newData(k, t, x)
	a := newALS(d, t, contract.NewRunner(k, t), job)
	a.effort = solve.Effort{Passes: 10000, Settle: 1e-26}
	for other, f := range a.now.Factors {
		if other != mode {
			d.importFactor(f.Matrix, m.Factors[other], other)
			a.changed(a.now, other)
		}
	}
	a.solve(mode) // with the weight of a missing cell still at zero
	scores := d.exportFactor(a.now.Factors[mode].Matrix, mode)
	scores.Scale(d.unit, scores)
	return scores
}
