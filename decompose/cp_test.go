package decompose

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// variants are the paths through the one ALS loop.
var variants = map[string]func(*Options){
	"plain":       func(*Options) {},
	"no search":   func(o *Options) { o.LineSearch = NoSearch },
	"anderson":    func(o *Options) { o.LineSearch = Anderson },
	"nonnegative": func(o *Options) { o.Nonnegative = []int{0, 1, 2} },
	"mixed":       func(o *Options) { o.Nonnegative = []int{0, 2} },
	"ridge":       func(o *Options) { o.Ridge = 1e-3 },
	"random":      func(o *Options) { o.Start = 3 },
}

func eachVariant(t *testing.T, base Options, test func(*testing.T, Options)) {
	for name, change := range variants {
		opts := base
		change(&opts)
		t.Run(name, func(t *testing.T) { test(t, opts) })
	}
}

func identical(a, b *Fit) bool {
	timeless := *a
	timeless.Seconds = b.Seconds
	return reflect.DeepEqual(&timeless, b)
}

func manyCores(t *testing.T) {
	before := runtime.GOMAXPROCS(5)
	t.Cleanup(func() { runtime.GOMAXPROCS(before) })
}

// On any shape and by any path: the normal form, a loss that never rises, and a trace that agrees with the residuals.
func TestPropertiesOnRandomShapes(t *testing.T) {
	eachVariant(t, exactly(30), func(t *testing.T, opts Options) {
		for seed := range 60 {
			rng := seeded(seed)
			shape := make(tensor.Shape, 3+seed%2)
			for mode := range shape {
				shape[mode] = 3 + rng.IntN(9)
			}
			x := observe(t, rng, randomModel(shape, 3, rng.Float64), 0.3, float64(seed%3)*0.15)
			fit := mustCP(t, x, 1+rng.IntN(6), opts)
			checkNormalForm(t, fit)
			expect(t, "R2X in the trace", fit.Trace[29].R2X, fit.R2X(), 1e-9)
			expect(t, "R2X of the exported model", must(Measure(t.Context(), x, &fit.Model, 1)).R2X(), fit.R2X(), 1e-11)
			for _, mode := range opts.Nonnegative {
				if mat.Min(fit.Factors[mode]) < 0 {
					t.Errorf("seed %d: mode %d has a negative entry", seed, mode)
				}
			}
			shorter := opts
			shorter.MaxSweeps = 11 + rng.IntN(19)
			if earlier := mustCP(t, x, fit.Rank(), shorter); fit.Loss > earlier.Loss*(1+1e-11) {
				t.Errorf("seed %d: the loss rose from %v to %v", seed, earlier.Loss, fit.Loss)
			}
		}
	})
}

func TestThreadsNeverChangeAResult(t *testing.T) {
	manyCores(t)
	for _, shape := range []tensor.Shape{{90, 70, 65}, {6, 3000, 7}, {31, 20, 17, 33}} {
		for _, missing := range []float64{0, 0.2} {
			x, _ := planted(t, 1, shape, 4, 0.5, missing)
			fits := func(threads int) []*Fit {
				opts := exactly(13)
				opts.Threads = threads
				if missing > 0 {
					return []*Fit{mustCP(t, x, 7, opts)}
				}
				return []*Fit{mustCP(t, x, 7, opts), mustPower(t, x, opts)}
			}
			one := fits(1)
			if !slices.EqualFunc(one, fits(2), identical) || !slices.EqualFunc(one, fits(5), identical) {
				t.Errorf("shape %v, %v missing: the result depends on the threads", shape, missing)
			}
		}
	}
}

func TestCPManyGivesWhatCPGives(t *testing.T) {
	manyCores(t)
	for _, shape := range []tensor.Shape{{9, 8, 7}, {140, 130, 120}} { // side by side, and sharing passes
		x, _ := planted(t, 2, shape, 2, 0.5, 0.01)
		var jobs []Job
		for i := range 5 {
			opts := exactly(3 + 2*i)
			opts.Start = i % 3
			jobs = append(jobs, Job{1 + i%4, opts})
		}
		for _, threads := range []int{1, 4} {
			finished := 0
			err := (ALS{}).FitMany(t.Context(), x, jobs, threads, func(i int, fit *Fit) error {
				finished++
				if !identical(fit, mustCP(t, x, jobs[i].Rank, jobs[i].Options)) {
					t.Errorf("shape %v: job %d differs from its fit alone", shape, i)
				}
				return nil
			})
			if err != nil || finished != len(jobs) {
				t.Errorf("%d of %d finished: %v", finished, len(jobs), err)
			}
		}
		full := errors.New("disk full")
		if err := (ALS{}).FitMany(t.Context(), x, jobs, 2, func(int, *Fit) error { return full }); !errors.Is(err, full) {
			t.Errorf("got %v", err)
		}
	}
}

func TestASweepAllocatesNothing(t *testing.T) {
	complete, _ := planted(t, 1, tensor.Shape{70, 60, 50}, 3, 0.5, 0)
	gappy, _ := planted(t, 1, tensor.Shape{20, 9, 8, 7}, 3, 0.5, 0.2)
	check := func(t *testing.T, opts Options, fit func(Options)) {
		var from, to runtime.MemStats
		opts.Progress = func(s Sweep) {
			switch s.Number {
			case 4:
				runtime.ReadMemStats(&from)
			case opts.MaxSweeps:
				runtime.ReadMemStats(&to)
			}
		}
		fit(opts)
		// The runtime may take a few objects when it starts a thread or parks a goroutine.
		if n := (to.Mallocs - from.Mallocs) / uint64(opts.MaxSweeps/4); n > 0 {
			t.Errorf("%d allocations in %d sweeps", to.Mallocs-from.Mallocs, opts.MaxSweeps)
		}
	}
	eachVariant(t, exactly(100), func(t *testing.T, opts Options) {
		for _, x := range []*tensor.Dense{complete, gappy, ramp(t, shapeR, 1, nil)} {
			check(t, opts, func(opts Options) { mustCP(t, x, 6, opts) })
		}
	})
	check(t, exactly(100), func(opts Options) { mustPower(t, complete, opts) })
}

func TestCancelling(t *testing.T) {
	x, _ := planted(t, 1, tensor.Shape{60, 70, 80}, 3, 0.5, 0)
	gappy := x.Hide(func(offset int) bool { return offset%7 == 0 })
	for _, at := range []int{-1, 2} { // before the start, and during the sweeps
		for name, fit := range map[string]func(context.Context, Options) (*Fit, error){
			"cp":      func(ctx context.Context, o Options) (*Fit, error) { return CP(ctx, x, 3, o) },
			"missing": func(ctx context.Context, o Options) (*Fit, error) { return CP(ctx, gappy, 3, o) },
			"power":   func(ctx context.Context, o Options) (*Fit, error) { return Power(ctx, x, o) },
		} {
			ctx, cancel := context.WithCancel(t.Context())
			opts := exactly(math.MaxInt)
			opts.Progress = func(s Sweep) {
				if s.Number == at {
					cancel()
				}
			}
			if at < 0 {
				cancel()
			}
			if _, err := fit(ctx, opts); !errors.Is(err, context.Canceled) {
				t.Errorf("%s: got %v", name, err)
			}
			cancel()
		}
	}
}

// countdown is a context that ends at the n-th time that it is asked.
type countdown struct {
	context.Context
	left *int
}

func (c countdown) Err() error {
	*c.left--
	if *c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancellingAtAnyMomentGivesAnErrorAndNoPanic(t *testing.T) {
	opts := exactly(3)
	opts.Threads = 1
	complete, _ := planted(t, 1, tensor.Shape{70, 4, 66}, 2, 0.5, 0)
	gappy, _ := planted(t, 1, tensor.Shape{6, 5, 4, 3}, 2, 0.5, 0.2)
	for name, fit := range map[string]func(context.Context) (*Fit, error){
		"cp":      func(ctx context.Context) (*Fit, error) { return CP(ctx, complete, 2, opts) },
		"missing": func(ctx context.Context) (*Fit, error) { return CP(ctx, gappy, 2, opts) },
		"power":   func(ctx context.Context) (*Fit, error) { return Power(ctx, complete, opts) },
	} {
		for n, left := 0, -1; left < 0; n++ {
			left = n
			if _, err := fit(countdown{t.Context(), &left}); (err != nil) != (left < 0) {
				t.Fatalf("%s, cancelled at check %d: got %v", name, n, err)
			}
		}
	}
}

func TestPlantedFactorsComeBackWithNineTenthsMissing(t *testing.T) {
	for seed := range 10 {
		for _, shape := range []tensor.Shape{{40, 35, 30}, {16, 15, 14, 13}} {
			x, truth := planted(t, seed, shape, 3, 0.1, 0.9)
			if match := worstMatch(truth, &mustCP(t, x, 3, DefaultOptions()).Model); match < 0.99 {
				t.Errorf("seed %d, shape %v: match %v", seed, shape, match)
			}
		}
	}
}

func TestAnEmptySliceIsLeftOut(t *testing.T) {
	x, _ := planted(t, 1, tensor.Shape{6, 5, 4}, 2, 0.1, 0)
	fit := mustCP(t, x.Hide(func(offset int) bool { return offset/4%5 == 2 }), 2, DefaultOptions())
	without := mustCP(t, x.Take(1, []int{0, 1, 3, 4}), 2, DefaultOptions())
	if !slices.Equal(fit.Weights, without.Weights) || !math.IsNaN(fit.Factors[1].At(2, 0)) || fit.Slices[1][2].Observed != 0 {
		t.Errorf("weights %v, and without the slice %v; its row is %v", fit.Weights, without.Weights, fit.Factors[1].RawRowView(2))
	}
}

func TestAStartThatLacksSlices(t *testing.T) {
	for mode := range 3 {
		for _, lacking := range []int{2, 8} {
			x, truth := planted(t, mode, tensor.Shape{8, 8, 8}, 3, 0, 0.1*float64(mode))
			for i := range lacking {
				truth.Factors[mode].SetRow(i, slices.Repeat([]float64{math.NaN()}, 3))
			}
			fit := mustCP(t, x, 3, with(func(o *Options) { o.From = truth }))
			expect(t, fmt.Sprintf("the first R2X with %d rows of mode %d unknown", lacking, mode), fit.Trace[0].R2X, 1, 0.02)
		}
	}
}

// For one component the penalized weight solves w − w₀ + ρ·w^(2/d − 1) = 0 on a tensor of unit norm.
func TestRidgeShrinksARankOneTensorAsItShould(t *testing.T) {
	const ridge = 0.05
	for _, shape := range []tensor.Shape{shapeR, shapeQ} {
		x := ramp(t, shape, 1e3, nil)
		opts := exactly(200)
		opts.Ridge = ridge
		w := mustCP(t, x, 1, opts).Weights[0] / math.Sqrt(x.Summary().SumSquares)
		expect(t, "the optimality condition", w-1+ridge*math.Pow(w, 2/float64(len(shape))-1), 0, 1e-8)
	}
}

func TestAndersonNeedsFewerSweepsOnCorrelatedFactors(t *testing.T) {
	sweeps := map[LineSearch]int{}
	for seed := range 8 {
		rng := seeded(seed)
		x := observe(t, rng, randomModel(tensor.Shape{20, 18, 16}, 4, rng.Float64), 0.02, 0)
		plain := mustCP(t, x, 4, with(func(o *Options) { o.LineSearch = NoSearch }))
		sweeps[NoSearch] += plain.Sweeps
		for _, search := range []LineSearch{Bro, Anderson} {
			fit := mustCP(t, x, 4, with(func(o *Options) { o.LineSearch = search }))
			expect(t, "R2X by "+string(search), fit.R2X(), plain.R2X(), 1e-7)
			sweeps[search] += fit.Sweeps
		}
	}
	if sweeps[Anderson] >= sweeps[Bro] || sweeps[Bro] >= sweeps[NoSearch] {
		t.Errorf("sweeps: %v", sweeps)
	}
}
