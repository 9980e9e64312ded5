package spectral

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/decompose/internal/pool"
)

const (
	blockSize   = 4 // also the most copies of a tied eigenvalue that are sure to be found
	maxRestarts = 200
)

func keptSize(count int) int { return (count + 3*blockSize - 1) / blockSize * blockSize }

func basisSize(count int) int { return keptSize(count) + max(8*blockSize, keptSize(count)) }

// eigenpairs returns the largest eigenvalues of a small symmetric matrix, and their vectors as rows.
func eigenpairs(m kernel.Matrix, count int) ([]float64, kernel.Matrix) {
	n := m.Rows
	sym := mat.NewSymDense(n, nil)
	kernel.View(sym.RawSymmetric().Data, n, n).CopyFrom(m)
	values, vectors := make([]float64, count), kernel.NewMatrix(count, n)
	var eigen mat.EigenSym
	if !eigen.Factorize(sym, true) {
		return values, vectors // zeros: no vector is usable
	}
	for i := range count {
		values[i] = eigen.RawValues()[n-1-i]
		mat.Col(vectors.Row(i), n-1-i, eigen.RawQ())
	}
	return values, vectors
}

// lanczos is a block Krylov space of a symmetric operator.
type lanczos struct {
	kernel        kernel.Kernel
	rng           *rand.Rand
	basis, images kernel.Matrix // basis has one block more, which comes next
	overlap       kernel.Matrix
}

// krylov returns the leading eigenpairs of the operator apply, by thick-restart block Lanczos.
func krylov(k kernel.Kernel, workers *pool.Pool, n, count int, apply func(dst, v kernel.Matrix)) ([]float64, kernel.Matrix) {
	size, kept := basisSize(count), keptSize(count)
	l := lanczos{
		kernel: k, rng: rand.New(rand.NewPCG(0, 0)),
		basis: kernel.NewMatrix(size+blockSize, n), images: kernel.NewMatrix(size, n), overlap: kernel.NewMatrix(1, size+blockSize),
	}
	projected, rotated := kernel.NewMatrix(size, size), kernel.NewMatrix(kept, n)
	l.orthonormalize(0, blockSize)
	for filled, restarts := 0, 0; ; filled, restarts = kept, restarts+1 {
		for ; filled < size; filled += blockSize {
			image := l.images.Slice(filled, filled+blockSize)
			apply(image, l.basis.Slice(filled, filled+blockSize))
			l.basis.Slice(filled+blockSize, filled+2*blockSize).CopyFrom(image)
			l.orthonormalize(filled+blockSize, blockSize)
		}
		k.MulT(projected, l.basis.Slice(0, size), l.images)
		values, rotation := eigenpairs(projected, kept)
		for _, m := range []kernel.Matrix{l.images, l.basis} {
			k.Mul(rotated, rotation, m.Slice(0, size))
			m.Slice(0, kept).CopyFrom(rotated)
		}
		next := l.basis.Slice(kept, kept+blockSize)
		next.CopyFrom(l.basis.Slice(size, size+blockSize))
		if l.converged(values[:count], next) || restarts == maxRestarts || workers.Err() != nil {
			return values[:count], rotated.Slice(0, count)
		}
	}
}

// converged measures each pair's residual, all of which lies in the next block.
func (l *lanczos) converged(values []float64, next kernel.Matrix) bool {
	residual := l.overlap.Block(0, 0, 1, blockSize)
	for i, value := range values {
		l.kernel.MulT(residual, l.images.Slice(i, i+1), next)
		if math.Sqrt(l.kernel.Dot(residual.Row(0), residual.Row(0))) > 1e-12*value+1e-14*values[0] {
			return false
		}
	}
	return true
}

// orthonormalize makes some rows orthonormal to all before them. A vector that adds nothing gives way to a random one.
func (l *lanczos) orthonormalize(first, count int) {
	for i := first; i < first+count; i++ {
		v := l.basis.Row(i)
		for l.project(i); l.project(i) < 0.5; l.project(i) {
			for j := range v {
				v[j] = l.rng.NormFloat64()
			}
		}
	}
}

// project removes the earlier rows from row i, normalizes it, and returns the length that was left.
func (l *lanczos) project(i int) float64 {
	if i > 0 {
		v := l.basis.Slice(i, i+1)
		earlier := l.basis.Slice(0, i)
		overlap := l.overlap.Block(0, 0, 1, i)
		l.kernel.MulT(overlap, v, earlier)
		l.kernel.Scale(overlap.Row(0), -1, overlap.Row(0))
		l.kernel.Do(&kernel.Product{Dst: v, A: overlap, B: earlier, Accumulate: true})
	}
	return l.kernel.Normalize(l.basis.Row(i))
}
