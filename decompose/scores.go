package decompose

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose/internal/contract"
	"github.com/tpipe-dev/tpipe/decompose/internal/pool"
	"github.com/tpipe-dev/tpipe/decompose/internal/solve"
	"github.com/tpipe-dev/tpipe/internal/top"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Scores returns the least-squares factor of one mode, given the model's weights and its other factors. Only observed
// cells count; a slice with none gets a row of NaN.
func Scores(ctx context.Context, x tensor.Data, m *Model, axis int, nonnegative bool) (*mat.Dense, error) {
	k, workers, set := anyKernel(), pool.New(ctx, 1), x.Set()
	defer workers.Close()
	d := newData(k, workers, set)
	scored := slices.IndexFunc(d.modes, func(m mode) bool { return m.axis == axis })
	if err := workers.Err(); err != nil || scored < 0 {
		return unknownFactor(len(set.Axes[axis].Labels), m.Rank()), err
	}
	job := Job{Rank: m.Rank(), Options: Options{From: m}}
	if nonnegative {
		job.Options.Nonnegative = []int{axis}
	}
	a := newALS(d, workers, contract.NewRunner(k, workers), job)
	a.effort = solve.Effort{Passes: 10000, Tolerance: 1e-26}
	for mode, f := range a.current.Factors {
		if mode != scored {
			d.importFactor(f.Matrix, m, mode)
		}
	}
	// The weights of the scored mode's own block are divided out afterwards, which keeps a tiny one from passing for zero.
	divisors := slices.Repeat([]float64{1}, m.Rank())
	for _, t := range a.terms {
		b := t.block
		t.sumSquares, b.share = 1, 1 // every cell counts as its block is scaled, however large the new values are
		if set.Coupled() {
			scale := set.Blocks[b.index].Scale * b.unit
			b.share = scale * scale
		}
		for r, weight := range m.blocks()[b.index].Weights {
			if row := a.current.Factors[b.scaleMode].Row(r); !d.shared(scored) && slices.Contains(b.modes, scored) {
				divisors[r] = weight / b.unit
			} else {
				k.Scale(row, weight/b.unit, row)
			}
		}
	}
	for mode := range a.current.Factors {
		a.changed(a.current, mode)
	}
	a.solve(scored) // with the weight of a missing cell still at zero
	scores := d.exportFactor(a.current.Factors[scored].Matrix, scored, top.Count(m.Rank()))
	scores.Apply(func(_, r int, v float64) float64 { return v / cmp.Or(divisors[r], math.Inf(1)) }, scores)
	return scores, workers.Err()
}
