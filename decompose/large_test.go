package decompose_test

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

func fit(t *testing.T, x tensor.Data, rank int, change func(*decompose.Options)) *decompose.Fit {
	t.Helper()
	opts := decompose.DefaultOptions()
	change(&opts)
	f, err := decompose.CP(t.Context(), x, rank, opts)
	testkit.Check(t, err)
	return f
}

func searching(o *decompose.Options) { o.Search, o.AutoRidge = true, true }

// A plain fit that starts from the planted model gives the optimum that a search has to find.
func TestASearchOnACoreEndsAtTheTensorsOptimum(t *testing.T) {
	random := testkit.Random(1)
	for name, c := range map[string]struct {
		truth          *decompose.Model
		noise, missing float64
		nonnegative    []int
	}{
		"correlated":   {testkit.Plant(random, tensor.Shape{90, 70, 60}, 5, 0.8), 0.3, 0, nil},
		"fourth order": {testkit.Plant(random, tensor.Shape{30, 24, 22, 26}, 3, 0.6), 0.5, 0, nil},
		"faint":        {testkit.Plant(random, tensor.Shape{80, 70, 75}, 4, 0), 6, 0, nil},
		"gaps":         {testkit.Plant(random, tensor.Shape{60, 110, 55}, 4, 0.6), 0.3, 0.2, nil},
		"nonnegative":  {testkit.Peaks(random, tensor.Shape{50, 90, 70}, 4), 0.2, 0, []int{0, 1, 2}},
	} {
		x, rank := testkit.Observe(t, random, c.truth, c.noise, c.missing), c.truth.Rank()
		if !decompose.HasCore(x, rank) {
			t.Fatalf("%s: the tensor is too small for a core", name)
		}
		found := fit(t, x, rank, func(o *decompose.Options) { searching(o); o.Nonnegative = c.nonnegative })
		best := fit(t, x, rank, func(o *decompose.Options) { o.From, o.Nonnegative = c.truth, c.nonnegative })
		measured, err := decompose.Measure(t.Context(), x, &found.Model, 0)
		testkit.Check(t, err)
		match := decompose.Pair(&best.Model, &found.Model).Match
		if found.Stop != decompose.Converged || measured.SSE > best.SSE*(1+1e-5) || match < 0.999 || found.R2X() != measured.R2X() {
			t.Errorf("%s: %s at R2X %.8f (said to be %.8f) where %.8f is possible, with a match of %.4f",
				name, found.Stop, measured.R2X(), found.R2X(), best.R2X(), match)
		}
		for _, mode := range c.nonnegative {
			if mat.Min(found.Factors[mode]) < 0 {
				t.Errorf("%s: mode %d has a negative loading", name, mode)
			}
		}
		alone := fit(t, x, rank, func(o *decompose.Options) { searching(o); o.Nonnegative, o.Threads = c.nonnegative, 1 })
		if !reflect.DeepEqual(alone.Model, found.Model) {
			t.Errorf("%s: one thread gives another model", name)
		}
	}
}

func sweepsFrom(m *decompose.Model, sweeps int) func(*decompose.Options) {
	return func(o *decompose.Options) {
		o.From, o.MaxSweeps, o.Tolerance, o.LineSearch = m, sweeps, 0, decompose.NoSearch
	}
}

func TestCountingSlicesIsCopyingThem(t *testing.T) {
	for seed, missing := range []float64{0, 0.15} {
		random := testkit.Random(seed)
		truth, picked := testkit.Plant(random, tensor.Shape{11, 14, 9}, 3, 0.3), []int{0, 0, 0, 2, 3, 3, 5, 7, 8, 8}
		x := testkit.Observe(t, random, truth, 0.3, missing)
		for mode, n := range x.Shape() {
			counts := &decompose.Counts{Mode: mode, Slices: make([]float64, n)}
			for _, slice := range picked {
				counts.Slices[slice]++
			}
			copied := fit(t, x.Take(mode, picked), 3, sweepsFrom(truth.TakeRows(mode, picked), 150))
			counted := fit(t, x, 3, func(o *decompose.Options) { sweepsFrom(truth, 150)(o); o.Counts = counts })
			// Guesses for missing cells are drawn toward the mean, and a copy has a mean of its own.
			if match := decompose.Pair(&copied.Model, counted.TakeRows(mode, picked)).Match; match < 1-max(1e-10, 1e-4*missing) {
				t.Errorf("with %g missing, counts on mode %d match a copy by %.8f", missing, mode, match)
			}
		}
	}
}

func TestHeldOutCellsAreLikeMissingOnes(t *testing.T) {
	for seed, missing := range []float64{0, 0.15} {
		random := testkit.Random(seed)
		truth := testkit.Plant(random, tensor.Shape{16, 14, 12}, 3, 0.3)
		x := testkit.Observe(t, random, truth, 0.3, missing)
		held := slices.DeleteFunc(slices.Collect(x.Present(0, x.Len())), func(int) bool { return random.Float64() > 0.02 })
		hidden := fit(t, x.Hide(func(offset int) bool { return slices.Contains(held, offset) }), 3, sweepsFrom(truth, 150))
		sampled := fit(t, x, 3, func(o *decompose.Options) { sweepsFrom(truth, 150)(o); o.HeldOut = held })
		seen := fit(t, x, 3, sweepsFrom(truth, 150))
		apart := func(f *decompose.Fit) float64 { return 1 - decompose.Pair(&hidden.Model, &f.Model).Match }
		if apart(sampled) > apart(seen)/100 {
			t.Errorf("with %g missing, the fit is %g from one with the cells hidden, and one that saw them %g",
				missing, apart(sampled), apart(seen))
		}
	}
}

func TestNarrowCellsGiveTheSameFit(t *testing.T) {
	for seed, shape := range [][]int{{23, 17, 9}, {7, 8, 9, 10}, {70, 66, 60}} {
		source := testkit.Noisy(t, seed, 3, 0, shape...)
		wide, narrow := tensor.Alloc(source.Len()), tensor.AllocOf[float32](source.Len())
		for i := range wide {
			if narrow[i] = float32(source.Cell(i)); seed == 1 && i%17 == 0 {
				narrow[i] = float32(math.NaN())
			}
			wide[i] = float64(narrow[i])
		}
		x, err := tensor.New(source.Axes(), wide)
		testkit.Check(t, err)
		y, err := tensor.FromStorage(source.Axes(), tensor.Storage{Narrow: narrow})
		testkit.Check(t, err)
		for _, change := range []func(*decompose.Options){searching, func(*decompose.Options) {}} {
			a, b := fit(t, x, 3, change), fit(t, y, 3, change)
			same := reflect.DeepEqual(a.Model, b.Model) || x.Summary().Missing > 0 // the mean that fills the gaps is rounded
			if match := decompose.Pair(&a.Model, &b.Model).Match; !same || math.Abs(a.R2X()-b.R2X()) > 1e-12 || match < 1-1e-9 {
				t.Errorf("shape %v: R2X is %.10f when wide and %.10f when narrow, with a match of %.8f", shape, a.R2X(), b.R2X(), match)
			}
		}
	}
}
