package spectral

import (
	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/decompose/internal/pool"
)

// multiplyOut returns the Gram matrix. A task sums one share of the long side into one block of the lower triangle.
func (u *Unfolding) multiplyOut(workers *pool.Pool) kernel.Matrix {
	const blockSide = 480
	n := u.short.length
	blocks := (n + blockSide - 1) / blockSide
	sums := newSums(u.shares(n*n), n, n)
	workers.Each(len(sums)*blocks*blocks, true, func(_, task int) {
		share, i, j := task/(blocks*blocks), task/blocks%blocks, task%blocks
		if j > i {
			return
		}
		top, bottom := pool.Part(n, blocks, i)
		left, right := pool.Part(n, blocks, j)
		dst := sums[share].Block(top, left, bottom-top, right-left)
		if i == j {
			u.addTriangle(workers, dst, top, len(sums), share)
			return
		}
		a, b := u.newPanel(top, dst.Rows), u.newPanel(left, dst.Cols)
		for from, depth := range u.walk(workers, min(a.Rows, b.Rows), len(sums), share) {
			u.kernel.Do(&kernel.Product{Form: kernel.AtB, Dst: dst, A: a.pack(from, depth), B: b.pack(from, depth), Accumulate: true})
		}
	})
	gram := u.total(sums)
	for i := range n {
		for j, v := range gram.Row(i)[:i] {
			gram.Set(j, i, v)
		}
	}
	return gram
}

// addTriangle sums a block on the diagonal, in strips that reach just past it.
func (u *Unfolding) addTriangle(workers *pool.Pool, dst kernel.Matrix, first, shares, share int) {
	const strip = 16
	p := u.newPanel(first, dst.Rows)
	for from, depth := range u.walk(workers, p.Rows, shares, share) {
		m := p.pack(from, depth)
		for top := 0; top < dst.Rows; top += strip {
			rows := min(strip, dst.Rows-top)
			u.kernel.Do(&kernel.Product{
				Form: kernel.AtB, Dst: dst.Block(top, 0, rows, top+rows),
				A: m.Block(0, top, depth, rows), B: m.Block(0, 0, depth, top+rows), Accumulate: true,
			})
		}
	}
}

// applyGram sets dst = v · Gram, from the tensor itself if the matrix was too large to keep.
func (u *Unfolding) applyGram(workers *pool.Pool, dst, v kernel.Matrix) {
	n := u.short.length
	if u.gram.Data != nil {
		parts := (n + 255) / 256
		workers.Each(parts, true, func(_, part int) {
			from, to := pool.Part(n, parts, part)
			u.kernel.MulT(dst.Block(0, from, v.Rows, to-from), v, u.gram.Slice(from, to))
		})
		return
	}
	sums := newSums(u.shares(v.Rows*n), v.Rows, n)
	panels := make([]*panel, workers.Size())
	workers.Each(len(sums), true, func(worker, share int) {
		if panels[worker] == nil {
			panels[worker] = u.newPanel(0, n)
		}
		p := panels[worker]
		scores := kernel.NewMatrix(v.Rows, p.Rows)
		for from, depth := range u.walk(workers, p.Rows, len(sums), share) {
			m, s := p.pack(from, depth), scores.Block(0, 0, v.Rows, depth)
			u.kernel.MulT(s, v, m)
			u.kernel.Do(&kernel.Product{Dst: sums[share], A: s, B: m, Accumulate: true})
		}
	})
	dst.CopyFrom(u.total(sums))
}

func newSums(shares, rows, cols int) []kernel.Matrix {
	sums := make([]kernel.Matrix, shares)
	for i := range sums {
		sums[i] = kernel.NewMatrix(rows, cols)
	}
	return sums
}

func (u *Unfolding) total(sums []kernel.Matrix) kernel.Matrix {
	for _, sum := range sums[1:] {
		u.kernel.AddScaled(sums[0].Data, 1, sum.Data)
	}
	return sums[0]
}
