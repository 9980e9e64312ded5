package validate_test

import (
	"math"
	"testing"

	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// A fit of p parameters to n cells in noise of variance v leaves v·(n − p), and misses n new cells by v·(n + p).
func TestASampleOfALargeTensorGivesTheExpectedQ2X(t *testing.T) {
	simulation(t)
	random, shape := testkit.Random(1), tensor.Shape{80, 70, 60}
	m, opts := testkit.Plant(random, shape, 3, 0.3), options(validate.Auto)
	opts.Ranks = []int{2, 3, 4, 5}
	r := study(t, testkit.Observe(t, random, m, testkit.Size(t, m), 0), opts)
	if r.Rank != 3 || r.Holdout.Sampled == 0 {
		t.Fatalf("the rank is %d, from %+v", r.Rank, r.Holdout)
	}
	cells, parameters := float64(shape.Cells()), float64(3*(80+70+60-2))
	want := (1 - r.R2X) * 2 * parameters / (cells - parameters)
	if got := r.R2X - r.Q2X; math.Abs(got-want) > 0.15*want {
		t.Errorf("Q2X lies %.3g below R2X, want %.3g", got, want)
	}
}
