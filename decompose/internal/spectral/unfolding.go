// Package spectral finds the leading singular vectors of a tensor's unfoldings, without forming them.
package spectral

import (
	"math"

	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/decompose/internal/pool"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// side finds the cells of one index of an unfolding: runs of them lie step apart, and the runs jump apart.
type side struct{ length, run, step, jump int }

func (s side) offsets(dst []int, from int) {
	runs, i := from/s.run, from%s.run
	for k := range dst {
		dst[k] = runs*s.jump + i*s.step
		i++
		if i == s.run {
			runs, i = runs+1, 0
		}
	}
}

// Unfolding is a tensor read as a matrix with a row for each slice of one mode. It is safe for concurrent use.
type Unfolding struct {
	kernel      kernel.Kernel
	cells       tensor.Storage
	short, long side
	tall        bool          // the mode is the long side
	gram        kernel.Matrix // of the short side; empty if it would take too much memory
}

// Unfold computes the Gram matrix on the smaller side of a mode's unfolding.
func Unfold(k kernel.Kernel, workers *pool.Pool, x *tensor.Dense, mode int) *Unfolding {
	u := newUnfolding(k, x, mode)
	if size := u.short.length * u.short.length; size <= max(x.Len()/8, 1<<22) {
		u.gram = u.multiplyOut(workers)
	}
	return u
}

func newUnfolding(k kernel.Kernel, x *tensor.Dense, mode int) *Unfolding {
	n := x.Shape()[mode]
	outer, inner := x.Shape().Around(mode)
	u := &Unfolding{kernel: k, cells: x.Storage(), short: side{n, n, inner, 0}, long: side{outer * inner, inner, 1, n * inner}}
	if u.tall = n > outer*inner; u.tall {
		u.short, u.long = u.long, u.short
	}
	return u
}

// Leading returns the count largest squared singular values, or as many as there are, and as rows
// their left singular vectors. The vector of a value that is zero to rounding means nothing.
func (u *Unfolding) Leading(workers *pool.Pool, count int) (values []float64, vectors kernel.Matrix) {
	count = min(count, u.short.length)
	if u.gram.Data != nil && u.short.length <= basisSize(count)+2*blockSize {
		values, vectors = eigenpairs(u.gram, count)
	} else {
		values, vectors = krylov(u.kernel, workers, u.short.length, count, func(dst, v kernel.Matrix) { u.applyGram(workers, dst, v) })
	}
	for i, v := range values {
		values[i] = math.Max(v, 0)
	}
	if u.tall {
		vectors = u.across(workers, vectors)
	}
	return values, vectors
}

// across maps singular vectors of the short side to those of the long side.
func (u *Unfolding) across(workers *pool.Pool, vectors kernel.Matrix) kernel.Matrix {
	images := kernel.NewMatrix(vectors.Rows, u.long.length)
	shares := u.shares(0)
	workers.Each(shares, true, func(_, share int) {
		p := u.newPanel(0, u.short.length)
		for from, depth := range u.walk(workers, p.Rows, shares, share) {
			u.kernel.MulT(images.Block(0, from, vectors.Rows, depth), vectors, p.pack(from, depth))
		}
	})
	for r := range images.Rows {
		u.kernel.Normalize(images.Row(r))
	}
	return images
}
