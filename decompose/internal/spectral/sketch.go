package spectral

import (
	"math/rand/v2"

	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/decompose/internal/pool"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Sketch returns count orthonormal rows, or as many as the unfolding's rank allows, that span nearly the leading left
// singular vectors of a mode. Its time is linear in the cells: it multiplies random vectors by the Gram matrix, from
// the tensor itself: once if the wanted number of them stand clear of the noise, and otherwise twice.
// Where multiplying that matrix out is no dearer, it does so, and takes more steps.
func Sketch(k kernel.Kernel, workers *pool.Pool, x *tensor.Dense, mode, count, wanted int) kernel.Matrix {
	u, steps := newUnfolding(k, x, mode), 2
	n := u.short.length
	count = min(count, n)
	if n <= 4*steps*count {
		u.gram, steps = u.multiplyOut(workers), 6
	}
	basis, image := kernel.NewMatrix(count, n), kernel.NewMatrix(count, n)
	Orthonormalize(k, basis) // zero rows become random ones
	projected := kernel.NewMatrix(count, count)
	for step, noise := 0, 0.0; step < steps; step++ {
		u.applyGram(workers, image, basis)
		// Noise adds about the same to every eigenvalue, and that would slow the rise of a faint signal. The least
		// value that a random basis sees is noise, so that is taken off.
		k.MulT(projected, basis, image)
		values, rotation := eigenpairs(projected, count)
		if step == 0 && 2*count <= n {
			noise = values[count-1]
		}
		k.AddScaled(image.Data, -noise, basis.Data)
		k.Mul(basis, rotation, image)
		Orthonormalize(k, basis)
		if u.gram.Data == nil && values[min(wanted, count)-1] > 3*noise {
			break
		}
	}
	if u.tall {
		basis = u.across(workers, basis)
		Orthonormalize(k, basis)
	}
	return basis
}

// Orthonormalize makes each row a unit vector at right angles to those before it. A row that adds nothing to them gives
// way to a random one. There may be no more rows than columns.
func Orthonormalize(k kernel.Kernel, rows kernel.Matrix) {
	l := lanczos{kernel: k, rng: rand.New(rand.NewPCG(0, 0)), basis: rows, overlap: kernel.NewMatrix(1, rows.Rows)}
	l.orthonormalize(0, rows.Rows)
}
