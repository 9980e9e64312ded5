package diagnose_test

import (
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/studytest"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// borderline is a ⊗ a ⊗ b + a ⊗ b ⊗ a + b ⊗ a ⊗ a, which two components approach only by growing without bound.
func borderline(t *testing.T) *tensor.Dense {
	m := testkit.Plant(testkit.Random(1), tensor.Shape{9, 8, 7}, 2, 0)
	return testkit.Build(t, m.Shape(), func(i []int) (sum float64) {
		for odd := range 3 {
			term := 1.0
			for mode, f := range m.Factors {
				term *= f.At(i[mode], map[bool]int{true: 1}[mode == odd])
			}
			sum += term
		}
		return sum
	})
}

func warningCases(t *testing.T) map[problem.Code]func() *diagnose.Findings {
	random := testkit.Random(1)
	clean := testkit.Noisy(t, 1, 2, 0, 20, 12, 8)
	noise := testkit.Build(t, tensor.Shape{20, 20, 20}, func([]int) float64 { return random.NormFloat64() })
	on := func(x *tensor.Dense, rank validate.Count, changes ...func(*validate.Options)) func() *diagnose.Findings {
		return func() *diagnose.Findings { return fit(t, x, rank, changes...) }
	}
	hiding := func(x *tensor.Dense, hidden func(i []int) bool) *tensor.Dense {
		return changed(t, x, func(v float64, i []int) float64 { return map[bool]float64{true: math.NaN(), false: v}[hidden(i)] })
	}
	product := testkit.Build(t, tensor.Shape{3, 4, 2}, func(i []int) float64 { return float64((i[0] + 1) * (i[1] + 1) * (i[2] + 1)) })
	diagonal := testkit.Build(t, tensor.Shape{12, 12, 12}, func(i []int) float64 {
		return map[bool]float64{true: 1}[i[0]/4 == i[1]/4 && i[1]/4 == i[2]/4]
	})
	cancelling := testkit.Cancelling(random, tensor.Shape{30, 20, 12}, 2, 0.97)
	peaks := testkit.Observe(t, random, testkit.Peaks(random, tensor.Shape{10, 30, 30}, 2), 0.001, 0)
	apart := hiding(clean, func(i []int) bool { return i[0]%2 != i[1]%2 })
	return map[problem.Code]func() *diagnose.Findings{
		problem.EmptySlice:       on(hiding(clean, func(i []int) bool { return i[2] == 3 }), 2),
		problem.SingleSlice:      on(testkit.Noisy(t, 1, 2, 0, 9, 1, 8, 7), 2),
		problem.NotUnique:        on(testkit.Noisy(t, 1, 2, 0, 9, 1, 8), 2),
		problem.Disconnected:     on(apart, 1),
		problem.NotConverged:     on(clean, 2, plain, func(o *validate.Options) { o.MaxSweeps = 2 }),
		problem.Degenerate:       on(borderline(t), 2, plain),
		problem.Cancelling:       on(testkit.Observe(t, random, cancelling, 0.05*testkit.Size(t, cancelling), 0), 2),
		problem.Irreproducible:   on(clean, 3),
		problem.SurplusComponent: on(product, 2),
		problem.Extrapolated:     on(hiding(peaks, func(i []int) bool { return i[1] < 12 && i[2] < 12 && i[1] > 2 && i[2] > 2 }), 2),
		problem.NegativeData:     on(clean, 2, func(o *validate.Options) { o.Nonnegative.All = true }),
		problem.BestFoundOnce:    on(noise, 4, func(o *validate.Options) { o.Starts = 3 }),
		problem.StartsDisagree:   on(diagonal, 1),
		problem.Unstable:         on(noise, 2, func(o *validate.Options) { o.Validate = &validate.Checks{SplitHalf: "mode_0"} }),
		problem.NoPrediction:     on(noise, 1, ranks(1, 2)),
		problem.NoRankChoice: on(apart.Take(1, []int{0, 1}), validate.Auto, ranks(1, 2), func(o *validate.Options) {
			o.Validate = &validate.Checks{Holdout: "fibers"}
		}),
		problem.RankPassedOver: on(borderline(t), validate.Auto, ranks(1, 2)),
		problem.RankAtLimit:    on(clean, validate.Auto, ranks(1, 2)),
		problem.Outlier: on(changed(t, clean, func(v float64, i []int) float64 {
			return v + float64(i[0]/19)*random.NormFloat64()
		}), 2),
		problem.NotDetected:      on(noise, 1, power),
		problem.SequentialUpdate: on(diagonal, 1, power),
		problem.NotImputed: func() *diagnose.Findings {
			data := &diagnose.Data{Tensor: hiding(clean, func(i []int) bool { return i[2] == 3 }), Imputes: true}
			return studytest.Judge(t, data, options(2), nil)
		},
		problem.ModelChanged: func() *diagnose.Findings {
			other := fit(t, testkit.Noisy(t, 2, 2, 0, 20, 12, 8), 2).Model
			return studytest.Judge(t, &diagnose.Data{Tensor: clean}, options(2), &other.Labelled)
		},
		problem.NoLimits: func() *diagnose.Findings {
			return screen(t, clean, fit(t, clean.Take(0, []int{0, 1, 2, 3, 4}), 2).Model)
		},
		problem.MatrixOnly: func() *diagnose.Findings {
			matrix := testkit.Noisy(t, 3, 1, 0, 20, 15)
			matrix.Axes()[1].Name = "other"
			data := &diagnose.Data{Tensor: clean, Coupled: []diagnose.Block{{Name: "m", Tensor: matrix, Scale: 1}}}
			return studytest.Judge(t, data, options(3), nil)
		},
	}
}

func TestEachWarningFiresAndLimitsTheVerdict(t *testing.T) {
	t.Parallel()
	for code, run := range warningCases(t) {
		found := run()
		if !warns(found, code) || math.IsNaN(float64(found.Fit.R2X)) {
			t.Errorf("want %s; R2X is %v, and the warnings are %v", code, found.Fit.R2X, found.Warnings)
		}
		if level := found.Verdict.Level; level.Worse(code.Severity()) != level {
			t.Errorf("with %s the verdict is %v", code, found.Verdict)
		}
	}
}

// TestEveryCodeIsAssertedSomewhere looks for each code in the tests, by its name or its text.
func TestEveryCodeIsAssertedSomewhere(t *testing.T) {
	var tests strings.Builder
	check(t, filepath.WalkDir(testkit.Repository(), func(path string, _ fs.DirEntry, err error) error {
		if err == nil && (strings.HasSuffix(path, "_test.go") || strings.HasSuffix(path, ".txtar")) {
			var text []byte
			text, err = os.ReadFile(path)
			tests.WriteString(strings.ToLower(string(text)))
		}
		return err
	}))
	for _, e := range problem.Catalog {
		if code := string(e.Code); !strings.Contains(tests.String(), code) &&
			!strings.Contains(tests.String(), "problem."+strings.ReplaceAll(code, "_", "")) {
			t.Errorf("no test names %s", code)
		}
	}
}

func TestASoundFitHasNoWarning(t *testing.T) {
	found := fit(t, testkit.Noisy(t, 1, 2, 0, 20, 12, 8), 2, func(o *validate.Options) {
		o.Starts, o.Validate = 4, &validate.Checks{Holdout: "cells", SplitHalf: "mode_0"}
	})
	f := found.Fit
	if len(found.Warnings) > 0 || f.Starts.ReachedBest != 4 || *f.Stability < 0.98 || *f.Q2X < 0.9 || *f.Q2X > f.R2X {
		t.Errorf("a sound fit gives %+v, %+v and %v", f, f.Starts, found.Warnings)
	}
}
