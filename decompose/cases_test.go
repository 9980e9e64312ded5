package decompose

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Inputs that break other tools. A ramp is the outer product of (1, 2, 3…) in every mode.

var shapeR, shapeQ = tensor.Shape{3, 4, 2}, tensor.Shape{2, 3, 4, 5}

const weightR, weightQ = 45.825757, 339.852909

func ramp(t *testing.T, shape tensor.Shape, scale float64, changes map[int]float64) *tensor.Dense {
	return build(t, shape, func(index []int) float64 {
		if v, ok := changes[shape.Offset(index...)]; ok {
			return v
		}
		v := scale
		for _, i := range index {
			v *= float64(i + 1)
		}
		return v
	})
}

func sparse(t *testing.T, shape tensor.Shape, cells map[[3]int]float64) *tensor.Dense {
	return build(t, shape, func(index []int) float64 { return cells[[3]int(index)] })
}

func bothMethods(t *testing.T, x *tensor.Dense) []*Fit {
	return []*Fit{mustCP(t, x, 1, DefaultOptions()), mustPower(t, x, DefaultOptions())}
}

func checkNormalForm(t *testing.T, fit *Fit) {
	t.Helper()
	for r, weight := range fit.Weights {
		if !(weight >= 0) || math.IsInf(weight, 0) || r > 0 && weight > fit.Weights[r-1] {
			t.Errorf("weights %v are not finite and descending", fit.Weights)
		}
		for _, f := range fit.Factors {
			expect(t, "a column's length", mat.Norm(f.ColView(r), 2), 1, 1e-12)
		}
	}
}

func TestASurplusComponentIsHarmlessAndNoticed(t *testing.T) {
	constant := build(t, tensor.Shape{4, 5, 3}, func([]int) float64 { return 0.7 })
	for _, x := range []*tensor.Dense{ramp(t, shapeR, 1, nil), constant, ramp(t, shapeQ, 1, nil)} {
		onEachKernel(t, func(t *testing.T) {
			fit := mustCP(t, x, 2, DefaultOptions())
			checkNormalForm(t, fit)
			expect(t, "R2X", fit.R2X(), 1, 1e-12)
			if !fit.Singular || fit.Stop != Converged {
				t.Errorf("singular: %v, stop: %v", fit.Singular, fit.Stop)
			}
		})
	}
}

func allocated(do func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	do()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestARankAboveAModesLength(t *testing.T) {
	x, _ := planted(t, 1, tensor.Shape{200, 200, 2}, 3, 0, 0)
	bytes := allocated(func() { expect(t, "R2X", mustCP(t, x, 3, DefaultOptions()).R2X(), 1, 1e-6) })
	if size := uint64(8 * x.Len()); bytes > 5*size {
		t.Errorf("allocated %d bytes in all for a tensor of %d", bytes, size)
	}
}

func TestAModeOfLengthOne(t *testing.T) {
	for _, shape := range []tensor.Shape{{1, 6, 5}, {6, 1, 5}, {6, 5, 1}, {6, 1, 1, 5}} {
		for _, missing := range []float64{0, 0.1} {
			x, _ := planted(t, 2, shape, 2, 0, missing)
			fit := mustCP(t, x, 2, DefaultOptions())
			checkNormalForm(t, fit)
			expect(t, fmt.Sprint("R2X of ", shape, missing), fit.R2X(), 1, 1e-6)
		}
	}
}

func TestOnlyObservedCellsCount(t *testing.T) {
	last := []int{2, 3, 1}
	fit := mustCP(t, ramp(t, shapeR, 1, map[int]float64{23: math.NaN()}), 1, DefaultOptions())
	expect(t, "the imputed cell", cellOf(&fit.Model, last), 24, 1e-4)

	hidden := ramp(t, shapeR, 1, map[int]float64{23: -9999}).Hide(func(offset int) bool { return offset == 23 })
	expect(t, "the cell under a mask", cellOf(&mustCP(t, hidden, 1, DefaultOptions()).Model, last), 24, 1e-4)

	fit = mustCP(t, ramp(t, shapeR, 1, map[int]float64{0: 2, 23: math.NaN()}), 1, DefaultOptions())
	expect(t, "the relative error", math.Sqrt(1-fit.R2X()), 0.0253, 5e-5)
}

func TestExtremeUnits(t *testing.T) {
	want := mustCP(t, ramp(t, shapeR, 1, nil), 1, DefaultOptions())
	for _, unit := range []float64{1e-300, 1e-160, 1e-29, 1e28, 1e160, 1e300} {
		gappy := mustCP(t, ramp(t, shapeR, unit, map[int]float64{5: math.NaN()}), 1, DefaultOptions())
		for _, fit := range append(bothMethods(t, ramp(t, shapeR, unit, nil)), gappy) {
			expect(t, fmt.Sprint("the weight in units of ", unit), fit.Weights[0]/unit, weightR, 1e-5)
			expect(t, "the match", worstMatch(&want.Model, &fit.Model), 1, 1e-12)
			expect(t, "R2X", fit.R2X(), 1, 1e-12)
		}
	}
}

func TestADiagonalTensorAboveItsRank(t *testing.T) {
	x := sparse(t, tensor.Shape{3, 3, 3}, map[[3]int]float64{{0, 0, 0}: 3, {1, 1, 1}: 2, {2, 2, 2}: 1})
	for _, modes := range [][]int{nil, {0, 1, 2}} {
		onEachKernel(t, func(t *testing.T) {
			fit := mustCP(t, x, 4, with(func(o *Options) { o.Nonnegative = modes }))
			checkNormalForm(t, fit)
			expect(t, "R2X", fit.R2X(), 1, 1e-9)
		})
	}
}

func TestNothingToFit(t *testing.T) {
	for cause, x := range map[string]*tensor.Dense{
		"every value is zero":   ramp(t, shapeR, 0, nil),
		"every cell is missing": ramp(t, shapeR, math.NaN(), nil),
		"has length 0":          ramp(t, tensor.Shape{3, 0, 2}, 1, nil),
		"has 2 axes":            ramp(t, tensor.Shape{3, 2}, 1, nil),
		"overflow":              ramp(t, shapeR, 5e306, nil),
	} {
		_, cpErr := CP(t.Context(), x, 1, DefaultOptions())
		_, powerErr := Power(t.Context(), x, DefaultOptions())
		for _, err := range []error{cpErr, powerErr} {
			if problem.KindOf(err) != problem.Data || !strings.Contains(err.Error(), cause) {
				t.Errorf("want bad data that says %q, got %v", cause, err)
			}
		}
	}
}

func TestBadOptionsAreNamed(t *testing.T) {
	x := ramp(t, shapeR, 1, nil)
	for setting, job := range map[string]Job{
		"rank":        {MaxRank + 1, DefaultOptions()},
		"max_sweeps":  {1, Options{}},
		"tolerance":   {1, with(func(o *Options) { o.Tolerance = math.NaN() })},
		"ridge":       {1, with(func(o *Options) { o.Ridge = -1 })},
		"line_search": {1, with(func(o *Options) { o.LineSearch = "exact" })},
		"nonnegative": {1, with(func(o *Options) { o.Nonnegative = []int{3} })},
		"follow":      {1, with(func(o *Options) { o.From = randomModel(shapeQ, 1, seeded(1).Float64) })},
	} {
		if _, err := CP(t.Context(), x, job.Rank, job.Options); problem.KindOf(err) != problem.Pipeline ||
			!strings.Contains(err.Error(), setting) {
			t.Errorf("%s: got %v", setting, err)
		}
	}
}

func TestTheSignSitsInTheFirstMode(t *testing.T) {
	for _, sign := range []float64{1, -1} {
		for _, fit := range bothMethods(t, ramp(t, shapeQ, sign, nil)) {
			expect(t, "the weight", fit.Weights[0], weightQ, 1e-6)
			if mat.Sum(fit.Factors[0])*sign < 0 || slices.ContainsFunc(fit.Factors[1:], func(f *mat.Dense) bool { return mat.Min(f) < 0 }) {
				t.Errorf("the sign %v is misplaced", sign)
			}
		}
	}
}

func TestAContrastKeepsOneSign(t *testing.T) {
	x := build(t, tensor.Shape{3, 2, 4}, func(i []int) float64 { return float64((i[0] + 1) * (1 - 2*i[1]) * (i[2] + 1)) })
	for start := range 10 {
		contrast := mustCP(t, x, 1, with(func(o *Options) { o.Start = start })).Factors[1]
		expect(t, "the first entry", contrast.At(0, 0), math.Sqrt2/2, 1e-12)
		expect(t, "the second entry", contrast.At(1, 0), -math.Sqrt2/2, 1e-12)
	}
}

func TestASavedModelAsTheStart(t *testing.T) {
	for _, missing := range []float64{0, 0.3} {
		for _, modes := range [][]int{nil, {0, 1, 2}} {
			x := observe(t, seeded(3), randomModel(tensor.Shape{12, 10, 9}, 3, seeded(4).Float64), 0.2, missing)
			opts := with(func(o *Options) { o.Nonnegative = modes })
			saved := mustCP(t, x, 3, opts)
			opts.From = &saved.Model
			again := mustCP(t, x, 3, opts)
			if again.Trace[0].R2X < saved.R2X()-1e-7 || again.Loss > saved.Loss*(1+1e-12) || again.Sweeps >= saved.Sweeps {
				t.Errorf("saved %v in %d sweeps; then %v in %d", saved.R2X(), saved.Sweeps, again.Trace[0].R2X, again.Sweeps)
			}
		}
	}
}

func TestPowerPicksOneOfTwoEqualSpikes(t *testing.T) {
	for _, sign := range []float64{1, -1} {
		x := build(t, tensor.Shape{2, 2, 2}, func(i []int) float64 {
			return (1 + sign*float64((1-2*i[0])*(1-2*i[1])*(1-2*i[2]))) / math.Sqrt(8)
		})
		for seed := range uint64(10) {
			fit := mustPower(t, x, with(func(o *Options) { o.Seed = seed }))
			expect(t, "λ", fit.Spike.Lambda, 1, 1e-9)
			if fit.Stop != Converged || fit.Spike.Update != Sequential {
				t.Errorf("stop %v, update %v", fit.Stop, fit.Spike.Update)
			}
		}
	}
}

func TestAStartOnASaddle(t *testing.T) {
	x := sparse(t, tensor.Shape{4, 3, 3}, map[[3]int]float64{{0, 0, 1}: 1.1, {1, 0, 2}: 1, {2, 1, 0}: 1.05, {3, 2, 0}: 1})
	for _, fit := range bothMethods(t, x) {
		if !(fit.R2X() > 0.22) {
			t.Errorf("R2X is %v", fit.R2X())
		}
	}
}

func TestPowerEndsOnPureNoise(t *testing.T) {
	for seed := range 5 {
		rng := seeded(seed)
		fit := mustPower(t, build(t, tensor.Shape{20, 20, 20}, func([]int) float64 { return rng.NormFloat64() }), DefaultOptions())
		if s := fit.Spike; fit.Stop != Converged || s.Detected || s.ExpectedError != nil {
			t.Errorf("stop %v, detected %v, expected error %v", fit.Stop, s.Detected, s.ExpectedError)
		}
	}
}
