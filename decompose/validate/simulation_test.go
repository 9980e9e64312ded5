package validate_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

func simulation(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("it is a long simulation")
	}
}

func TestAutoFindsThePlantedRank(t *testing.T) {
	simulation(t)
	found := 0
	for seed := range 20 {
		random := testkit.Random(seed)
		rank := 2 + seed%5
		shape := []tensor.Shape{{30, 20, 12}, {14, 10, 9, 8}}[seed%2]
		m := testkit.Plant(random, shape, rank, 0.5)
		size := math.Sqrt(testkit.Observe(t, random, m, 0, 0).Summary().SumSquares / float64(shape.Cells()))
		if got := study(t, testkit.Observe(t, random, m, 0.3*size, 0.1*float64(seed%3)), options(validate.Auto)).Rank; got == rank {
			found++
		} else {
			t.Logf("seed %d: rank %d for %d", seed, got, rank)
		}
	}
	t.Logf("found %d times in 20", found)
	if found < 18 {
		t.Fail()
	}
}

func TestIntervalsCoverThePlantedValues(t *testing.T) {
	simulation(t)
	covered, all := 0, 0
	for seed := range 60 {
		random, opts := testkit.Random(seed), options(2)
		m := testkit.Plant(random, tensor.Shape{50, 8, 6}, 2, 0.3)
		opts.Validate = &validate.Checks{Bootstrap: &validate.Bootstrap{Axis: "mode_0"}}
		r := study(t, testkit.Observe(t, random, m, 0.3, 0.1*float64(seed%2)), opts)
		for planted, found := range decompose.Pair(m, &r.Fit.Model).Partner {
			for mode := 1; mode < 3; mode++ {
				truth := m.Factors[mode].ColView(planted)
				sign := math.Copysign(1, mat.Dot(truth, r.Fit.Factors[mode].ColView(found)))
				for i := range truth.Len() {
					if v := sign * truth.AtVec(i); r.Intervals[mode].Low.At(i, found) <= v && v <= r.Intervals[mode].High.At(i, found) {
						covered++
					}
					all++
				}
			}
		}
	}
	share := float64(covered) / float64(all)
	t.Logf("%d of %d covered: %.3f", covered, all, share)
	if share < 0.90 || share > 0.98 {
		t.Fail()
	}
}
