package decompose_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

func TestPairUndoesOrderAndSigns(t *testing.T) {
	for seed := range 20 {
		random := testkit.Random(seed)
		a := testkit.Plant(random, tensor.Shape{9, 8, 7}, 1+seed%7, 0.5)
		b, order := &decompose.Model{Weights: a.Weights}, random.Perm(a.Rank())
		for _, f := range a.Factors {
			moved, sign := mat.DenseCopyOf(f), float64(2*random.IntN(2)-1)
			moved.Apply(func(i, r int, _ float64) float64 { return sign * f.At(i, slices.Index(order, r)) }, f)
			b.Factors = append(b.Factors, moved)
		}
		if p := decompose.Pair(a, b); math.Abs(p.Match-1) > 1e-12 || !slices.Equal(p.Partner, order) {
			t.Errorf("seed %d: match %v with partners %v, want %v", seed, p.Match, p.Partner, order)
		}
	}
}
