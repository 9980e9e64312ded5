package validate_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/ingest/problem"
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

func warns(r *validate.Result, code string) bool {
	return slices.ContainsFunc(r.Warnings, func(w problem.Warning) bool { return string(w.Code) == code })
}

func build(t *testing.T, shape tensor.Shape, cell func(index []int) float64) *tensor.Dense {
	cells, index := make([]float64, shape.Cells()), make([]int, len(shape))
	for i := range cells {
		cells[i] = cell(index)
		shape.Next(index)
	}
	x, err := tensor.New(tensor.Numbered(shape...), cells)
	testkit.Check(t, err)
	return x
}

func TestWarnings(t *testing.T) {
	product := func(i []int) float64 { return float64((i[0] + 1) * (i[1] + 1) * (i[2] + 1)) }
	clean, random := testkit.Noisy(t, 1, 2, 0, 20, 12, 8), testkit.Random(1)
	noise := build(t, tensor.Shape{20, 20, 20}, func([]int) float64 { return random.NormFloat64() })
	for _, c := range []struct {
		code   string
		x      *tensor.Dense
		rank   validate.Rank
		change func(*validate.Options)
	}{
		{"surplus_component", build(t, tensor.Shape{3, 4, 2}, product), 2, nil},
		{"surplus_component", build(t, tensor.Shape{3, 4, 2}, func([]int) float64 { return 7 }), 2, nil},
		{"not_unique", testkit.Noisy(t, 1, 2, 0, 9, 1, 8), 2, nil},
		{"not_converged", clean, 2, func(o *validate.Options) { o.MaxSweeps = 2 }},
		{"empty_slice", clean.Hide(func(offset int) bool { return offset%8 == 3 }), 2, nil},
		{"outlier", build(t, clean.Shape(), func(i []int) float64 { return clean.At(i...) + float64(i[0]/19)*random.NormFloat64() }), 2, nil},
		{"not_detected", noise, 0, func(o *validate.Options) { o.Method = validate.Power }},
		{"no_prediction", noise, validate.Auto, func(o *validate.Options) { o.Ranks = []int{1, 2} }},
		{"unstable", noise, 2, func(o *validate.Options) { o.Validate = &validate.Checks{SplitHalf: "mode_0"} }},
		{"rank_at_limit", clean, validate.Auto, func(o *validate.Options) { o.Ranks = []int{1, 2} }},
	} {
		opts := options(c.rank)
		if c.change != nil {
			c.change(&opts)
		}
		if r := study(t, c.x, opts); !warns(r, c.code) || math.IsNaN(r.R2X) {
			t.Errorf("want %s; R2X is %v, and the warnings are %v", c.code, r.R2X, r.Warnings)
		}
	}
	opts := options(2)
	opts.Starts = 4
	opts.Validate = &validate.Checks{Holdout: "cells", SplitHalf: "mode_0"}
	if r := study(t, clean, opts); len(r.Warnings) > 0 || r.Starts.ReachedBest != 4 || r.Stability < 0.98 || r.Q2X < 0.9 || r.Q2X > r.R2X {
		t.Errorf("a sound fit gives %+v, %+v and %v", r.RankScore, r.Starts, r.Warnings)
	}
}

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
		if p := validate.Pair(a, b); math.Abs(p.Match-1) > 1e-12 || !slices.Equal(p.Partner, order) {
			t.Errorf("seed %d: match %v with partners %v, want %v", seed, p.Match, p.Partner, order)
		}
	}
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
	got, err := s.Combine(store, 1)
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
