package solve

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
)

func normal(random *rand.Rand, rows, cols int) *mat.Dense {
	m := mat.NewDense(rows, cols, nil)
	m.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, m)
	return m
}

func fill(dst kernel.Matrix, a, b mat.Matrix) kernel.Matrix {
	var product mat.Dense
	product.Mul(a.T(), b)
	for i := range dst.Rows {
		copy(dst.Row(i), product.RawRowView(i))
	}
	return dst
}

// normalEquations returns those of design · x ≈ y.
func normalEquations(design, y *mat.Dense) (s *System, x, b kernel.Matrix) {
	_, n := design.Dims()
	_, columns := y.Dims()
	s = New(kernel.Available()[0], n)
	fill(s.Gram, design, design)
	for i := range n {
		s.Diag[i] = s.Gram.At(i, i)
	}
	return s, kernel.NewMatrix(n, columns), fill(kernel.NewMatrix(n, columns), design, y)
}

func TestSolveGivesTheShortestLeastSquaresSolution(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for trial := range 40 {
		n, columns, singular := 2+random.IntN(12), []int{1, 3, 40, 300}[trial%4], trial%3 == 0
		design, y := normal(random, 30, n), normal(random, 30, columns)
		if singular {
			design.SetCol(n-1, mat.Col(nil, 0, design))
		}
		s, x, b := normalEquations(design, y)
		s.Solve(x, b)
		var (
			svd  mat.SVD
			want mat.Dense
		)
		svd.Factorize(design, mat.SVDThin)
		svd.SolveTo(&want, y, svd.Rank(1e-10))
		for i := range n {
			if s.Singular() != singular || !floats.EqualApprox(x.Row(i), want.RawRowView(i), 1e-8) {
				t.Fatalf("trial %d, singular %v: unknown %d differs from gonum's", trial, singular, i)
			}
		}
	}
}

func TestNonnegativeMeetsTheConditionsForAnOptimum(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 1))
	s, x, b := normalEquations(normal(random, 30, 6), normal(random, 30, 300))
	s.Nonnegative(x, b, Effort{Passes: 500})
	for i := range x.Rows {
		for j, v := range x.Row(i) {
			slope := floats.Dot(s.Gram.Row(i), x.Column(make([]float64, x.Rows), j)) - b.At(i, j)
			if v < 0 || slope < -1e-8 || math.Abs(v*slope) > 1e-8 {
				t.Fatalf("unknown %d of system %d is %g, with the slope %g", i, j, v, slope)
			}
		}
	}
}

func TestFourAgreesWithOneAtATime(t *testing.T) {
	const n = 5
	random, four := rand.New(rand.NewPCG(3, 1)), NewFour(n)
	var (
		systems      [4]*System
		wanted, rhss [4]kernel.Matrix
	)
	for i := range systems {
		systems[i], wanted[i], rhss[i] = normalEquations(normal(random, 20, n), normal(random, 20, 1))
		systems[i].Solve(wanted[i], rhss[i])
	}
	for i := range n {
		rhs := [4]float64{rhss[0].At(i, 0), rhss[1].At(i, 0), rhss[2].At(i, 0), rhss[3].At(i, 0)}
		row := func(system int) []float64 { return systems[system].Gram.Row(i) }
		four.SetRow(i, make([]float64, n), -1, row(0), row(1), row(2), row(3), &rhs)
	}
	if !four.Solve(systems[0].Diag) {
		t.Fatal("regular systems were taken for singular")
	}
	for i := range n {
		a, b, c, d := four.Solution(i)
		want := []float64{wanted[0].At(i, 0), wanted[1].At(i, 0), wanted[2].At(i, 0), wanted[3].At(i, 0)}
		if !floats.EqualApprox([]float64{a, b, c, d}, want, 1e-10) {
			t.Errorf("unknown %d is %v, want %v", i, []float64{a, b, c, d}, want)
		}
	}
}

func onePeak(v []float64) bool {
	peak := floats.MaxIdx(v)
	falling := slices.Clone(v[peak:])
	slices.Reverse(falling)
	return floats.Min(v) >= 0 && slices.IsSorted(v[:peak+1]) && slices.IsSorted(falling)
}

// The closest unimodal vector is constant on runs of entries, at their clipped means. So trying every split into runs finds it.
func TestUnimodalIsTheBestOfAllSplits(t *testing.T) {
	const n = 8
	random, u := rand.New(rand.NewPCG(4, 1)), NewUnimodal(n)
	for range 200 {
		v, weights := make([]float64, n), make([]float64, n)
		for i := range v {
			v[i], weights[i] = 0.5+random.NormFloat64(), 0.1+random.Float64()
		}
		distance := func(w []float64) (sum float64) {
			for i := range w {
				sum += weights[i] * (w[i] - v[i]) * (w[i] - v[i])
			}
			return sum
		}
		least := math.Inf(1)
		for cuts := 1 << (n - 1); cuts < 1<<n; cuts++ {
			var steps []float64
			for end := 1; end <= n; end++ {
				if from := len(steps); cuts>>(end-1)&1 == 1 {
					mean := floats.Dot(v[from:end], weights[from:end]) / floats.Sum(weights[from:end])
					steps = append(steps, slices.Repeat([]float64{max(0, mean)}, end-from)...)
				}
			}
			if onePeak(steps) {
				least = min(least, distance(steps))
			}
		}
		got := slices.Clone(v)
		if u.Project(got, weights); !onePeak(got) || distance(got) > least+1e-12 {
			t.Fatalf("%v became %v, at %g where %g is possible", v, got, distance(got), least)
		}
	}
}

func TestFourNonnegativeAgreesWithOneAtATime(t *testing.T) {
	random, effort := rand.New(rand.NewPCG(4, 1)), Effort{Passes: 10, Tolerance: 1e-3}
	for n := 1; n < 12; n++ {
		var (
			systems      [4]*System
			wanted, rhss [4]kernel.Matrix
		)
		for i := range systems { // so few rows make the systems stop after different passes
			systems[i], wanted[i], rhss[i] = normalEquations(normal(random, n+1+8*i, n), normal(random, n+1+8*i, 1))
			systems[i].Nonnegative(wanted[i], rhss[i], effort)
		}
		four, zeros := NewFour(n), make([]float64, n)
		for r := range n {
			rhs := [4]float64{rhss[0].At(r, 0), rhss[1].At(r, 0), rhss[2].At(r, 0), rhss[3].At(r, 0)}
			four.SetRow(r, zeros, -1, systems[0].Gram.Row(r), systems[1].Gram.Row(r), systems[2].Gram.Row(r), systems[3].Gram.Row(r), &rhs)
		}
		if !four.Nonnegative(systems[0].Diag, effort) {
			t.Fatalf("%d unknowns: regular systems were refused", n)
		}
		for r := range n {
			a, b, c, d := four.Solution(r)
			want := []float64{wanted[0].At(r, 0), wanted[1].At(r, 0), wanted[2].At(r, 0), wanted[3].At(r, 0)}
			if got := []float64{a, b, c, d}; !floats.EqualApprox(got, want, 1e-12) {
				t.Errorf("unknown %d of %d is %v, want %v", r, n, got, want)
			}
		}
	}
}
