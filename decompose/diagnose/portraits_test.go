package diagnose

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

func TestACurveInWords(t *testing.T) {
	bell := func(x, center float64) float64 { return math.Exp(-(x - center) * (x - center) / 200) }
	for want, curve := range map[string]func(x float64) float64{
		"peaks at 20 and 70":        func(x float64) float64 { return bell(x, 20) + 0.6*bell(x, 70) },
		"peaks at 20; dips at 70":   func(x float64) float64 { return bell(x, 20) - bell(x, 70) },
		"highest at 0; peaks at 92": func(x float64) float64 { return bell(x, 0) + 0.8*bell(x, 92) },
		"highest at 99":             func(x float64) float64 { return x + 2*math.Sin(x) - 3*math.Max(0, 99-x) + 297 },
		"about the same for all":    func(x float64) float64 { return 10 + bell(x, 50) },
	} {
		p := profile{axis: tensor.Numbered(100)[0], factor: mat.NewDense(100, 1, nil)}
		for i := range 100 {
			p.factor.Set(i, 0, curve(float64(i)))
		}
		if got, _ := p.curve(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestManyComponentsAreNamedAsRanges(t *testing.T) {
	for want, components := range map[string][]int{
		"Component 3": {2}, "Components 1, 2, 3 and 4": {0, 1, 2, 3}, "Components 1 to 5": {0, 1, 2, 3, 4},
		"Components 1, 3 to 8 and 10": {0, 2, 3, 4, 5, 6, 7, 9},
	} {
		if got := named(components); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheResidualsOfALongAxisKeepTheirMiddleAndTheirWorst(t *testing.T) {
	residual := func(i int) float64 {
		if i == 4321 {
			return 2
		}
		return math.Mod(float64(i)*math.Phi, 1)
	}
	picked := worstAndSome(10_000, residual)
	middle := slices.DeleteFunc(slices.Clone(picked), func(i int) bool { return math.Abs(residual(i)-0.5) > 0.25 })
	if !slices.Contains(picked, 4321) || len(middle) < figure.MostPoints/3 || len(picked) > 2*figure.MostPoints {
		t.Errorf("%d dots, of which %d are in the middle half", len(picked), len(middle))
	}
}
