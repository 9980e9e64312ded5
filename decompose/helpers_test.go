package decompose

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

func build(t testing.TB, shape tensor.Shape, cell func(index []int) float64) *tensor.Dense {
	t.Helper()
	cells, index := tensor.Alloc(shape.Cells()), make([]int, len(shape))
	for i := range cells {
		cells[i] = cell(index)
		shape.Next(index)
	}
	x, err := tensor.New(tensor.Numbered(shape...), cells)
	if err != nil {
		t.Fatal(err)
	}
	return x
}

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 7)) }

// randomModel has unit columns, and weights that give its cells a size of about one.
func randomModel(shape tensor.Shape, rank int, draw func() float64) *Model {
	m := &Model{}
	for r := range rank {
		m.Weights = append(m.Weights, math.Sqrt(float64(shape.Cells())/float64(rank))*(1.5-float64(r)/float64(rank)))
	}
	for _, n := range shape {
		f, column := mat.NewDense(n, rank, nil), make([]float64, n)
		for r := range rank {
			for i := range column {
				column[i] = draw()
			}
			f.SetCol(r, floats.ScaleTo(column, 1/floats.Norm(column, 2), column))
		}
		m.Factors = append(m.Factors, f)
	}
	return m
}

// cellOf evaluates a model by its definition, apart from the code under test.
func cellOf(m *Model, index []int) (sum float64) {
	for r, term := range m.Weights {
		for mode, i := range index {
			term *= m.Factors[mode].At(i, r)
		}
		sum += term
	}
	return sum
}

// observe returns the model in Gaussian noise, with a share of the cells missing.
func observe(t testing.TB, rng *rand.Rand, m *Model, noise, missing float64) *tensor.Dense {
	return build(t, m.Shape(), func(index []int) float64 {
		if missing > 0 && rng.Float64() < missing {
			return math.NaN()
		}
		return cellOf(m, index) + noise*rng.NormFloat64()
	})
}

func planted(t testing.TB, seed int, shape tensor.Shape, rank int, noise, missing float64) (*tensor.Dense, *Model) {
	rng := seeded(seed)
	m := randomModel(shape, rank, rng.NormFloat64)
	return observe(t, rng, m, noise, missing), m
}

// worstMatch returns how well the planted component that was found worst was found.
func worstMatch(truth, found *Model) float64 {
	worst := 1.0
	for r := range truth.Rank() {
		best := 0.0
		for s := range found.Rank() {
			match := 1.0
			for mode := range truth.Factors {
				match *= math.Abs(mat.Dot(truth.Factors[mode].ColView(r), found.Factors[mode].ColView(s)))
			}
			best = max(best, match)
		}
		worst = min(worst, best)
	}
	return worst
}

func with(change func(*Options)) Options {
	opts := DefaultOptions()
	change(&opts)
	return opts
}

func exactly(sweeps int) Options {
	return with(func(o *Options) { o.MaxSweeps, o.Tolerance = sweeps, 0 })
}

func mustCP(t testing.TB, x *tensor.Dense, rank int, opts Options) *Fit {
	t.Helper()
	fit, err := CP(t.Context(), x, rank, opts)
	if err != nil {
		t.Fatal(err)
	}
	return fit
}

func mustPower(t testing.TB, x *tensor.Dense, opts Options) *Fit {
	t.Helper()
	fit, err := Power(t.Context(), x, opts)
	if err != nil {
		t.Fatal(err)
	}
	return fit
}

func onEachKernel(t *testing.T, test func(*testing.T)) {
	for _, k := range kernel.Available() {
		t.Run(k.String(), func(t *testing.T) {
			t.Setenv("TPIPE_KERNEL", k.String())
			test(t)
		})
	}
}

func near(got, want, tolerance float64) bool { return math.Abs(got-want) <= tolerance }

func expect(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !near(got, want, tolerance) {
		t.Errorf("%s is %.12g, want %.12g ± %g", what, got, want, tolerance)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
