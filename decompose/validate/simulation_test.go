package validate_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/internal/top"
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
		m, x := testkit.Varied(t, seed)
		opts := options(validate.Auto)
		opts.Ranks = []int{1, 2, 3, 4, 5, 6, 7}
		if got := study(t, x, opts).Rank; got == m.Rank() {
			found++
		} else {
			t.Logf("seed %d: rank %d for %d", seed, got, m.Rank())
		}
	}
	t.Logf("found %d times in 20", found)
	if found < 19 {
		t.Fail()
	}
}

func TestComponentsThatReallyCancelAreRecovered(t *testing.T) {
	simulation(t)
	for seed := range 12 {
		random := testkit.Random(seed)
		m := testkit.Cancelling(random, tensor.Shape{30, 20, 12, 6}[:3+seed%2], 2+seed%3, 0.97+0.01*float64(seed/6))
		r := study(t, testkit.Observe(t, random, m, 0.05*testkit.Size(t, m), 0), options(validate.Count(m.Rank())))
		if match := slices.Min(decompose.Pair(m, &r.Fit.Model).Matches); match < 0.995 || r.Fit.Ridge != 0 || !r.Readable() {
			t.Errorf("seed %d: the match is %v, with the ridge %v", seed, match, r.Fit.Ridge)
		}
	}
}

func TestAlmostAllCellsMissing(t *testing.T) {
	simulation(t)
	random := testkit.Random(1)
	m := testkit.Plant(random, tensor.Shape{100, 100, 100}, 3, 0)
	for _, f := range m.Factors {
		f.Apply(func(int, int, float64) float64 { return random.Float64() / 6 }, f)
	}
	r := study(t, testkit.Observe(t, random, m, 0.05*testkit.Size(t, m), 0.99), options(3))
	against, err := decompose.Measure(t.Context(), testkit.Observe(t, random, m, 0, 0), &r.Fit.Model, 0)
	testkit.Check(t, err)
	if wrong := math.Sqrt(1 - against.R2X()); wrong > 0.05 {
		t.Errorf("the model is %.3f from the truth", wrong)
	}
}

func TestFollowKeepsAComponentThatTheDataHardlyDetermines(t *testing.T) {
	simulation(t)
	random := testkit.Random(1)
	all := testkit.Observe(t, random, testkit.Plant(random, tensor.Shape{90, 8, 4}, 2, 0.3), 0.15, 0)
	var earlier *decompose.Labelled
	for night := range 60 {
		x := all.Take(0, top.Count(night + 30)[night:])
		r, err := validate.Fit(t.Context(), x, options(3), earlier, 0)
		testkit.Check(t, err)
		if earlier != nil && decompose.Pair(earlier.On(x), &r.Fit.Model).Match < 0.9 {
			t.Errorf("night %d: the matches are %v", night, decompose.Pair(earlier.On(x), &r.Fit.Model).Matches)
		}
		earlier = &decompose.Labelled{Model: &r.Fit.Model, Axes: x.Axes()}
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
