package diagnose_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

func TestTheVerdictGoesByComponent(t *testing.T) {
	x := testkit.Noisy(t, 1, 2, 0, 20, 12, 8)
	for _, c := range []struct {
		found *diagnose.Findings
		level problem.Severity
		text  string
	}{
		{fit(t, x, 2), problem.Sound, "Every component can be read."},
		{fit(t, x, 3), problem.Caution, "Components 1 and 2 can be read. Component 3 cannot be read: it comes out differently"},
		{fit(t, borderline(t), 2, plain), problem.Unsound, "Components 1 and 2 cannot be read: each is cancelled by others"},
		{fit(t, testkit.Noisy(t, 1, 1, 0, 6, 5, 4), 1, power), problem.Caution, "too small to tell a signal from noise"},
	} {
		v := c.found.Verdict
		if v.Level != c.level || !strings.Contains(v.Text, c.text) || len(v.Components) != c.found.Fit.Rank {
			t.Errorf("got %+v, want %s with %q", v, c.level, c.text)
		}
	}
}

func TestAMeasureThatCouldNotBeTakenDoesNotPass(t *testing.T) {
	data := &diagnose.Data{Tensor: testkit.Noisy(t, 1, 1, 0, 6, 5, 4)}
	r, err := validate.Fit(t.Context(), data, options(1), nil, 0)
	check(t, err)
	r.Reproducibility = nil
	found, err := diagnose.All(t.Context(), data, diagnose.CP{Result: r}, diagnose.Require{Reproducibility: new(0.0), Outliers: new(9)}, 0)
	check(t, err)
	if found.Verdict.Level != problem.Caution || strings.Contains(found.Verdict.Text, "can be read") || len(found.Unmet()) != 2 {
		t.Errorf("the verdict is %v, with %v", found.Verdict, found.Require)
	}
}

func TestRequireReproducibility(t *testing.T) {
	data := &diagnose.Data{Tensor: testkit.Noisy(t, 1, 2, 0, 20, 12, 8)}
	for rank, met := range map[validate.Count]bool{2: true, 3: false} {
		r, err := validate.Fit(t.Context(), data, options(rank), nil, 0)
		check(t, err)
		found, err := diagnose.All(t.Context(), data, diagnose.CP{Result: r}, diagnose.Require{Reproducibility: new(0.8)}, 0)
		check(t, err)
		if found.Require[0].Met != met {
			t.Errorf("rank %d: %v", rank, found.Require)
		}
	}
}

func TestOneComponentIsCreditedOnlyOffCenter(t *testing.T) {
	centered := testkit.Noisy(t, 1, 2, 0, 20, 12, 8)
	shifted := changed(t, centered, func(v float64, _ []int) float64 { return v + 5 })
	if found := fit(t, centered, 2); found.Fit.RankOne != nil {
		t.Errorf("centered data gets %v", found.Verdict.Text)
	}
	found, alone := fit(t, shifted, 3), fit(t, shifted, 1)
	if found.Fit.RankOne == nil || math.Abs(float64(*found.Fit.RankOne-alone.Fit.R2X)) > 1e-4 ||
		!strings.Contains(found.Verdict.Text, "alone") {
		t.Errorf("one component explains %v, and the verdict is %v", alone.Fit.R2X, found.Verdict.Text)
	}
}

func TestSoundAtTheTrueRankAndNotAbove(t *testing.T) {
	simulation(t)
	const tensors = 100
	sound, doubted := 0, 0
	for seed := range tensors {
		m, x := testkit.Varied(t, seed)
		if fit(t, x, validate.Count(m.Rank())).Verdict.Level == problem.Sound {
			sound++
		}
		if fit(t, x, validate.Count(m.Rank()+1)).Verdict.Level != problem.Sound {
			doubted++
		}
	}
	t.Logf("of %d, sound at the true rank %d, and not at one more %d", tensors, sound, doubted)
	if sound < 95 || doubted < 95 {
		t.Fail()
	}
}

func TestChecksCanBeCancelled(t *testing.T) {
	data := &diagnose.Data{Tensor: testkit.Noisy(t, 1, 2, 0.1, 20, 12, 8)}
	r, err := validate.Fit(t.Context(), data, options(2), nil, 0)
	check(t, err)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := diagnose.All(cancelled, data, diagnose.CP{Result: r}, diagnose.Require{}, 0); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled checks end with %v", err)
	}
}

func TestDataThatFallsApartChoosesNoRank(t *testing.T) {
	whole := testkit.Noisy(t, 1, 2, 0, 12, 6, 8)
	found := fit(t, whole.Hide(func(offset int) bool { return offset/48%2 != offset/8%2 }), validate.Auto, ranks(1, 2, 3))
	noChoice := func(w problem.Warning) bool {
		return w.Code == problem.NoRankChoice && strings.Contains(w.Message, "groups")
	}
	if !slices.ContainsFunc(found.Warnings, noChoice) || !strings.HasPrefix(found.RankChoice, "No rank could be chosen") {
		t.Errorf("%s The warnings are %v", found.RankChoice, found.Warnings)
	}
}

// A search lists its plain fit as one more start if none of the others reached it.
func TestASearchThatNeverAgreedIsWarnedOf(t *testing.T) {
	data := &diagnose.Data{Tensor: testkit.Noisy(t, 1, 2, 0, 6, 5, 4)}
	r, err := validate.Fit(t.Context(), data, options(2), nil, 0)
	check(t, err)
	for count, want := range map[int]bool{9: false, 64: true, 65: true} {
		ends := make([]tensor.Float, count)
		r.Starts = &validate.Starts{Count: count, Search: true, ReachedBest: 1, R2X: ends, Matches: ends}
		found, err := diagnose.All(t.Context(), data, diagnose.CP{Result: r}, diagnose.Require{}, 0)
		check(t, err)
		if slices.ContainsFunc(found.Warnings, func(w problem.Warning) bool { return w.Code == problem.BestFoundOnce }) != want {
			t.Errorf("one of %d starts gives the warnings %v", count, found.Warnings)
		}
	}
}
