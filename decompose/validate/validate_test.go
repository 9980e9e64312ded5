package validate_test

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

func options(rank validate.Rank) validate.Options {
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
