package validate_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

func options(rank validate.Count) validate.Options {
	opts := validate.DefaultOptions()
	opts.Rank = rank
	return opts
}

func study(t *testing.T, x *tensor.Dense, opts validate.Options) *validate.Result {
	t.Helper()
	r, err := validate.Fit(t.Context(), x, opts, nil, 0)
	testkit.Check(t, err)
	return r
}

func TestTasksGiveOneResultInAnyOrder(t *testing.T) {
	x, opts := testkit.Noisy(t, 2, 2, 0.1, 14, 9, 8), options(validate.Auto)
	opts.Ranks, opts.Starts = []int{1, 2, 3}, 2
	opts.Validate = &validate.Checks{Folds: 3, SplitHalf: "mode_0", Bootstrap: &validate.Bootstrap{Axis: "mode_0", Samples: 20}}
	want, store := study(t, x, opts), &validate.Memory{}
	s, err := validate.New(x, opts, nil)
	testkit.Check(t, err)
	for _, tasks := range s.Rounds() {
		for _, i := range testkit.Random(1).Perm(len(tasks)) {
			testkit.Check(t, s.Run(t.Context(), tasks[i:i+1], store, validate.Effort{Threads: 1}))
		}
	}
	got, err := s.Combine(store)
	testkit.Check(t, err)
	if got.Q2X != want.Q2X || got.Stability != want.Stability || !mat.Equal(got.Fit.Factors[0], want.Fit.Factors[0]) ||
		!mat.Equal(got.Intervals[1].Low, want.Intervals[1].Low) {
		t.Errorf("got %+v, want %+v", got.RankScore, want.RankScore)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := validate.Fit(cancelled, x, opts, nil, 0); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled study ends with %v", err)
	}
}

func TestNonnegativeIsNoWorseThanTensorLy(t *testing.T) {
	t.Parallel()
	files := testkit.Files{}
	var own []float64
	for seed := range 6 {
		random := testkit.Random(seed)
		m := testkit.Plant(random, tensor.Shape{20, 15, 12, 5}[:3+seed%2], 4, 0)
		for _, f := range m.Factors {
			f.Apply(func(_, _ int, v float64) float64 { return max(v+0.1, 0) }, f)
		}
		x, opts := testkit.Observe(t, random, m, 0.1, 0), options(4)
		opts.Nonnegative.All = true
		files[strconv.Itoa(seed)+".npy"] = testkit.NPY(t, x)
		own = append(own, study(t, x, opts).R2X)
	}
	peer := strings.Fields(testkit.Python(t, files.In(t, t.TempDir()), "-c", `
import numpy as np, tensorly as tl
for x in (np.load(f"{seed}.npy") for seed in range(6)):
    fit = tl.decomposition.non_negative_parafac_hals(x, 4, n_iter_max=500, tol=1e-9)
    print(1 - np.sum((x - tl.cp_to_tensor(fit)) ** 2) / np.sum(x**2))`))
	for seed, r2x := range own {
		if want, err := strconv.ParseFloat(peer[seed], 64); err != nil || r2x < want-1e-7 {
			t.Errorf("seed %d: R2X is %v, and TensorLy's %v", seed, r2x, peer[seed])
		}
	}
}

func TestTheOrderOfTheAxesChangesNothing(t *testing.T) {
	t.Parallel()
	x, opts := testkit.Noisy(t, 3, 3, 0.1, 12, 9, 12), options(validate.Auto)
	opts.Ranks = []int{2, 3, 4}
	want := study(t, x, opts)
	for _, order := range [][]int{{2, 1, 0}, {1, 2, 0}} {
		got := study(t, x.Transpose(order), opts)
		for i, score := range got.Ranks {
			other := want.Ranks[i]
			if math.Abs(score.Q2X-other.Q2X) > 1e-6 || !floats.EqualApprox(score.Reproducibility, other.Reproducibility, 1e-4) {
				t.Errorf("in the order %v, got %+v, want %+v", order, score, other)
			}
		}
	}
}

func TestPlainSettingsGiveThePlainFit(t *testing.T) {
	x, alone := testkit.Noisy(t, 4, 3, 0.1, 14, 9, 8), decompose.DefaultOptions()
	one, exact := options(4), options(4)
	one.Starts, one.Ridge, exact.Tolerance, exact.MaxSweeps = 1, 0, 0, 30
	for _, opts := range []validate.Options{one, exact} {
		alone.Settings = opts.Settings
		want, err := decompose.CP(t.Context(), x, 4, alone)
		testkit.Check(t, err)
		if got := study(t, x, opts); !slices.Equal(got.Fit.Trace, want.Trace) || !mat.Equal(got.Fit.Factors[0], want.Factors[0]) {
			t.Errorf("with %+v, the study took %d sweeps, and the plain fit %d", opts, got.Fit.Sweeps, want.Sweeps)
		}
	}
}

func TestASearchIsTheSameOnAnyNumberOfThreads(t *testing.T) {
	x := testkit.Noisy(t, 5, 3, 0.1, 14, 9, 8)
	alone, err := validate.Fit(t.Context(), x, options(5), nil, 1)
	testkit.Check(t, err)
	got := study(t, x, options(5))
	if !mat.Equal(got.Fit.Factors[1], alone.Fit.Factors[1]) || !slices.Equal(got.Reproducibility, alone.Reproducibility) {
		t.Errorf("got %+v, want %+v", got.RankScore, alone.RankScore)
	}
}

func TestUnimodalFindsOnePeakEach(t *testing.T) {
	t.Parallel()
	var own, unconstrained float64
	for seed := range 6 {
		random := testkit.Random(seed)
		m := testkit.Peaks(random, tensor.Shape{8, 50, 20}, 3)
		x, opts := testkit.Observe(t, random, m, 0.5*testkit.Size(t, m), 0.2*float64(seed%2)), options(3)
		opts.Nonnegative.All = true
		unconstrained = decompose.Pair(m, &study(t, x, opts).Fit.Model).Match
		opts.Unimodal = []string{"mode_1", "mode_2"}
		fit := study(t, x, opts).Fit
		if own = decompose.Pair(m, &fit.Model).Match; own < unconstrained {
			t.Errorf("seed %d: the match is %v, and %v without the constraint", seed, own, unconstrained)
		}
		for i := range 6 {
			column := mat.Col(nil, i%3, fit.Factors[1+i/3])
			peak := floats.MaxIdx(column)
			if slices.Reverse(column[peak:]); !slices.IsSorted(column[:peak]) || !slices.IsSorted(column[peak:]) || slices.Min(column) < 0 {
				t.Errorf("seed %d: a factor has several peaks: %v", seed, column)
			}
		}
	}
}
