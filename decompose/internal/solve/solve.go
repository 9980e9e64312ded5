// Package solve holds the small symmetric systems of a sweep. Nothing here allocates after New.
package solve

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
)

// negligible is the share of a diagonal entry below which a pivot or an eigenvalue is rounding noise.
const negligible = 1e-13

// System solves Gram · x = b for many right-hand sides, the columns of a matrix.
type System struct {
	// Gram is symmetric and positive semidefinite. Solving leaves it as it is.
	Gram kernel.Matrix
	// Diag is the diagonal that Gram had before anything was subtracted from it, which sets its noise.
	Diag []float64

	kernel       kernel.Kernel
	lower        kernel.Matrix // the Cholesky factor, with its diagonal inverted
	root         kernel.Matrix // rootᵀ·root is the (pseudo-)inverse
	half         kernel.Matrix
	column, work []float64
}

// halfColumns keeps the intermediate of a solve in the first-level cache.
const halfColumns = 256

// New returns a system of n unknowns.
func New(k kernel.Kernel, n int) *System {
	return &System{
		Gram: kernel.NewMatrix(n, n), Diag: make([]float64, n), kernel: k,
		lower: kernel.NewMatrix(n, n), root: kernel.NewMatrix(n, n), half: kernel.NewMatrix(n, halfColumns),
		column: make([]float64, n), work: make([]float64, 3*n),
	}
}

// Singular reports whether Gram is.
func (s *System) Singular() bool { return !s.factorize() }

// Solve sets x to the least-squares solution, the shortest one if there are many.
func (s *System) Solve(x, b kernel.Matrix) {
	switch {
	case !s.factorize():
		s.pseudoInvert()
	case 3*b.Cols <= b.Rows+3:
		s.substitute(x, b)
		return
	default:
		s.invert()
	}
	// Applying the two halves of the inverse in turn is far more accurate than applying their product.
	for j := 0; j < b.Cols; j += halfColumns {
		n := min(halfColumns, b.Cols-j)
		half := s.half.Block(0, 0, b.Rows, n)
		s.kernel.Mul(half, s.root, b.Block(0, j, b.Rows, n))
		s.kernel.TMul(x.Block(0, j, b.Rows, n), s.root, half)
	}
}

// factorize is Cholesky's method, in plain loops because a library call costs more at these sizes.
func (s *System) factorize() bool {
	for i, diag := range s.Diag {
		row, normal := s.lower.Row(i)[:i+1], s.Gram.Row(i)[:i+1]
		pivot := normal[i]
		for j := range i {
			above := s.lower.Data[j*s.lower.Stride:][:j+1]
			v := (normal[j] - dot(above[:j], row)) * above[j]
			row[j] = v
			pivot -= v * v
		}
		if !(pivot > negligible*diag) {
			return false
		}
		row[i] = 1 / math.Sqrt(pivot)
	}
	return true
}

func dot(a, b []float64) (sum float64) {
	b = b[:len(a)]
	for i, v := range a {
		sum += v * b[i]
	}
	return sum
}

// forward solves lower · v' = v in place, for a v that is zero before its entry first.
func (s *System) forward(v []float64, first int) {
	for i := first; i < len(v); i++ {
		row := s.lower.Row(i)
		v[i] = (v[i] - dot(row[first:i], v[first:])) * row[i]
	}
}

func (s *System) substitute(x, b kernel.Matrix) {
	for j := range b.Cols {
		v := b.Column(s.column, j)
		s.forward(v, 0)
		for i := len(v) - 1; i >= 0; i-- {
			row := s.lower.Row(i)
			known := v[i] * row[i]
			v[i] = known
			for c, l := range row[:i] {
				v[c] -= l * known
			}
		}
		x.SetColumn(j, v)
	}
}

func (s *System) invert() {
	for j := range s.column {
		clear(s.column)
		s.column[j] = 1
		s.forward(s.column, j)
		s.root.SetColumn(j, s.column)
	}
}

// pseudoInvert works on Normal scaled to a unit diagonal, so that a small component is not mistaken for noise.
func (s *System) pseudoInvert() {
	n, vectors, values := len(s.Diag), s.lower, s.column
	scale := func(i int) float64 {
		if s.Diag[i] == 0 {
			return 0
		}
		return 1 / math.Sqrt(s.Diag[i])
	}
	for i := range n {
		for j := range i + 1 {
			vectors.Set(i, j, s.Gram.At(i, j)*scale(i)*scale(j))
		}
	}
	clear(s.root.Data)
	if !(gonum.Implementation{}).Dsyev(lapack.EVCompute, blas.Lower, n, vectors.Data, vectors.Stride, values, s.work, len(s.work)) {
		return
	}
	for e, value := range values {
		if value > negligible*max(1, values[n-1]) {
			for i := range n {
				s.root.Set(e, i, vectors.At(i, e)*scale(i)/math.Sqrt(value))
			}
		}
	}
}
