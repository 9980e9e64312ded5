package gaps_test

import (
	"math"
	"testing"

	"github.com/tpipe-dev/tpipe/decompose/internal/gaps"

	"github.com/tpipe-dev/tpipe/decompose/internal/contract"
	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/decompose/internal/pool"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

const rank = 3

func randomFactors(seed int, shape tensor.Shape) contract.Factors {
	f, random := contract.NewFactors(shape, rank), testkit.Random(seed)
	for mode, n := range shape {
		f[mode].Version = 1
		for cell := range rank * n {
			f[mode].Set(cell%rank, cell/rank, random.NormFloat64())
		}
	}
	return f
}

// naive returns Σ zᵣ·yₛ over a slice's missing cells, or Σ zᵣ if y is nil.
func naive(x *tensor.Dense, z, y contract.Factors, mode, slice, r, s int) (sum float64) {
	index := make([]int, x.Order())
	for offset := range x.Gaps(0, x.Len()) {
		if x.Shape().Index(index, offset); index[mode] != slice {
			continue
		}
		term := 1.0
		for other, i := range index {
			if other != mode {
				if term *= z[other].At(r, i); y != nil {
					term *= y[other].At(s, i)
				}
			}
		}
		sum += term
	}
	return sum
}

func TestSumsMeetTheirDefinition(t *testing.T) {
	k, workers := kernel.Available()[0], pool.New(t.Context(), 1)
	for seed, shape := range []tensor.Shape{{7, 6, 5}, {3, 19, 4}, {5, 4, 3, 6}} {
		random := testkit.Random(seed)
		for kind, hidden := range map[string]func(int) bool{
			"a few cells": func(int) bool { return random.Float64() < 0.1 },
			"most cells":  func(int) bool { return random.Float64() < 0.8 },
			"fibers":      func(offset int) bool { return offset/shape[len(shape)-1]%4 == 1 },
		} {
			x := testkit.Noisy(t, seed, 1, 0, shape...).Hide(hidden)
			index, z, y := gaps.NewIndex(workers, x), randomFactors(1, shape), randomFactors(2, shape)
			own, crossed := gaps.NewSums(k, workers, index, rank, nil), gaps.NewSums(k, workers, index, rank, y)
			for mode := range shape {
				for pattern := range index.Patterns(mode) {
					ownRow, crossedRow := own.Over(z, mode).Row(pattern), crossed.Over(z, mode).Row(pattern)
					for _, slice := range index.Slices(mode, pattern) {
						worst := max(
							math.Abs(ownRow[own.Offset(1)]-naive(x, z, nil, mode, slice, 1, 0)),
							math.Abs(ownRow[own.Offset(2)+1+1]-naive(x, z, z, mode, slice, 2, 1)),
							math.Abs(crossedRow[crossed.Offset(1)+1+2]-naive(x, z, y, mode, slice, 1, 2)))
						if worst > 1e-10 {
							t.Fatalf("%s of %v: the sums of slice %d of mode %d are off by %g", kind, shape, slice, mode, worst)
						}
					}
				}
			}
			if last := len(shape) - 1; kind == "fibers" && index.Patterns(last) != 1 {
				t.Errorf("slices of %v with the same gaps have %d patterns", shape, index.Patterns(last))
			}
		}
	}
}
