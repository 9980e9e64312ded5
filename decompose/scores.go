package decompose

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose/internal/contract"
	"github.com/tpipe-dev/tpipe/decompose/internal/pool"
	"github.com/tpipe-dev/tpipe/decompose/internal/solve"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Scores returns the least-squares factor of one mode, weights included, given the model's unit columns in the
// other modes (m.Factors[mode] is not read). Only observed cells count; a slice with none gets a row of NaN.
func Scores(ctx context.Context, x *tensor.Dense, m *Model, mode int, nonnegative bool) (*mat.Dense, error) {
	if n := x.Shape()[mode]; x.Summary().Missing == x.Len() {
		return mat.NewDense(n, m.Rank(), slices.Repeat([]float64{math.NaN()}, n*m.Rank())), nil
	}
	k, workers := anyKernel(), pool.New(ctx, 1)
	defer workers.Close()
	job := Job{Rank: m.Rank(), Options: Options{From: m}}
	if nonnegative {
		job.Options.Nonnegative = []int{mode}
	}
	d := newData(k, workers, x)
	if err := workers.Err(); err != nil {
		return nil, err
	}
	a := newALS(d, workers, contract.NewRunner(k, workers), job)
	a.effort = solve.Effort{Passes: 10000, Tolerance: 1e-26}
	for other, f := range a.current.Factors {
		if other != mode {
			d.importFactor(f.Matrix, m.Factors[other], other)
			a.changed(a.current, other)
		}
	}
	a.solve(mode) // with the weight of a missing cell still at zero
	scores := d.exportFactor(a.current.Factors[mode].Matrix, mode)
	scores.Scale(d.unit, scores)
	return scores, workers.Err()
}
