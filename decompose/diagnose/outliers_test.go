package diagnose_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/internal/top"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

func flagged(found *diagnose.Findings, axis string) (labels []string) {
	for _, o := range found.Outliers {
		if o.Axis == axis {
			labels = append(labels, o.Label)
		}
	}
	return labels
}

// positive returns a model whose loadings are all above zero, as those of data that is not centered are.
func positive(random *rand.Rand, shape tensor.Shape, rank int, spread float64) *decompose.Model {
	m := testkit.Plant(random, shape, rank, 0)
	for mode, f := range m.Factors {
		f.Apply(func(int, int, float64) float64 {
			return math.Exp(spread*random.NormFloat64()) / math.Sqrt(float64(shape[mode]))
		}, f)
	}
	return m
}

func TestBadSlicesDoNotMaskEachOther(t *testing.T) {
	simulation(t)
	bad, caught, wrong := 0, 0, 0
	for seed := range 40 {
		random := testkit.Random(seed)
		n := 15 + random.IntN(40)
		m, count := testkit.Plant(random, tensor.Shape{n, 12, 8}, 2+seed%2, 0.3), 1+random.IntN(n/5)
		x := changed(t, testkit.Observe(t, random, m, 0.1, 0.1*float64(seed%2)), func(v float64, i []int) float64 {
			switch {
			case i[0]*7%n >= count:
			case seed%4 == 0:
				return 0 * v
			case seed%4 == 1:
				return 10 * v
			default:
				return v + 0.3*random.NormFloat64()
			}
			return v
		})
		labels := flagged(fit(t, x, validate.Count(m.Rank())), "mode_0")
		for i := range n {
			switch isBad, found := i*7%n < count, slices.Contains(labels, strconv.Itoa(i)); {
			case isBad && found:
				bad, caught = bad+1, caught+1
			case isBad:
				bad++
			case found:
				wrong++
			}
		}
	}
	t.Logf("%d of %d bad slices were flagged, and %d good ones", caught, bad, wrong)
	if 10*caught < 9*bad || wrong > 2 {
		t.Fail()
	}
}

func TestCleanTensorsHaveNoOutliers(t *testing.T) {
	simulation(t)
	const tensors = 150
	warned := 0
	for seed := range tensors {
		m, x := testkit.Varied(t, seed)
		if random := testkit.Random(seed); seed%3 == 1 {
			m = positive(random, m.Shape(), min(m.Rank(), 3), 0.7)
			x = testkit.Observe(t, random, m, 0.05*testkit.Size(t, m), 0)
		} else if seed%3 == 2 {
			m = testkit.Peaks(random, tensor.Shape{12, 60, 25}, 3)
			x = testkit.Observe(t, random, m, 0.02*testkit.Size(t, m), 0)
		}
		if found := fit(t, x, validate.Count(m.Rank()), plain); warns(found, problem.Outlier) {
			warned++
			t.Logf("seed %d: %v", seed, found.Warnings)
		}
	}
	t.Logf("%d of %d were warned of", warned, tensors)
	if 50*warned > tensors {
		t.Fail()
	}
}

func TestALabelWithItsOwnComponentIsNoOutlier(t *testing.T) {
	random := testkit.Random(1)
	m := testkit.Plant(random, tensor.Shape{30, 12, 14}, 3, 0)
	m.Factors[2].SetCol(2, slices.Concat([]float64{1}, make([]float64, 13)))
	if found := fit(t, testkit.Observe(t, random, m, 0.1, 0), 3); len(found.Warnings) > 0 {
		t.Error(found.Warnings)
	}
}

func TestProjectFlagsWhatIsTooSmallAndDoesNotPassWhatIsAbsent(t *testing.T) {
	random := testkit.Random(2)
	m := positive(random, tensor.Shape{31, 8, 4}, 2, 0.4)
	all := testkit.Observe(t, random, m, 0.02, 0)
	model, tonight := fit(t, all.Take(0, top.Count(30)), 2).Model, all.Take(0, []int{30})
	for name, c := range map[string]struct {
		change          func(v float64, i []int) float64
		outliers, unmet int
	}{
		"normal":      {func(v float64, _ []int) float64 { return v }, 0, 0},
		"zero":        {func(float64, []int) float64 { return 0 }, 1, 1},
		"a twentieth": {func(v float64, _ []int) float64 { return v / 20 }, 1, 1},
		"three cells": {func(v float64, i []int) float64 {
			return map[bool]float64{true: v, false: math.NaN()}[i[1] == i[2] && i[1] < 3]
		}, 0, 1},
	} {
		found := screen(t, changed(t, tonight, c.change), model)
		if len(found.Outliers) != c.outliers || len(found.Unmet()) != c.unmet || (found.Verdict.Level == problem.Sound) != (c.unmet == 0) {
			t.Errorf("%s: %v, %v, %v", name, found.Outliers, found.Unmet(), found.Verdict)
		}
	}
}

func TestAModelDoesNotLearnFromABadSlice(t *testing.T) {
	caught := 0
	for seed := range 10 {
		random := testkit.Random(seed)
		all := testkit.Observe(t, random, testkit.Plant(random, tensor.Shape{40, 8, 4}, 2, 0), 0.15, 0)
		var outcomes [2][]string
		for i, bad := range []float64{0, 15} {
			x := changed(t, all, func(v float64, i []int) float64 { return v + map[int]float64{20: bad, 39: 1.5}[i[0]]*float64(i[1]/7) })
			outcomes[i] = flagged(screen(t, x.Take(0, top.Count(40)[30:]), fit(t, x.Take(0, top.Count(30)), 2).Model), "mode_0")
		}
		if caught += len(outcomes[1]); !slices.Equal(outcomes[0], outcomes[1]) {
			t.Errorf("seed %d: a clean history flags %v, and one with a bad slice %v", seed, outcomes[0], outcomes[1])
		}
	}
	if caught < 9 {
		t.Errorf("only %d of 10 regressions were caught", caught)
	}
}
