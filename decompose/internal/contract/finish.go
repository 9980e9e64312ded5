package contract

import (
	"math/bits"

	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/decompose/internal/pool"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// sharedCells is the fewest cells that are worth a second core when each is used once.
const sharedCells = 1 << 16

// finisher does the work around a pass, in which each component is on its own.
type finisher struct {
	kernel  kernel.Kernel
	pool    *pool.Pool
	shape   tensor.Shape
	weights kernel.Matrix
	scratch []scratch // by worker

	// The tasks are bound once and find their arguments here, so that a call allocates nothing.
	outerTask, finishTask, blendTask pool.Task
	dst, src                         kernel.Matrix
	factors                          Factors
	before, after                    Modes
	step                             float64
}

type scratch struct{ outer, half []float64 }

// sized returns n cells of a buffer, which grows during the first sweeps only.
func sized(buffer *[]float64, n int) []float64 {
	if len(*buffer) < n {
		*buffer = tensor.Alloc(n)
	}
	return (*buffer)[:n]
}

func (f *finisher) init(k kernel.Kernel, workers *pool.Pool, shape tensor.Shape, rank, weights int) {
	f.kernel, f.pool, f.shape = k, workers, shape
	f.weights = kernel.NewMatrix(rank, weights)
	f.scratch = make([]scratch, workers.Size())
	f.outerTask = f.outerRow
	f.finishTask = f.finishRow
	f.blendTask = f.blendRow
}

func (f *finisher) eachComponent(m kernel.Matrix, task pool.Task) {
	f.pool.Each(m.Rows, m.Rows*m.Cols >= sharedCells, task)
}

// khatriRao returns the weights for a pass over the modes.
func (f *finisher) khatriRao(factors Factors, modes Modes) kernel.Matrix {
	if modes.single() {
		return factors[bits.TrailingZeros8(uint8(modes))].Matrix
	}
	f.factors = factors
	f.before = modes
	f.weights.Cols = modes.cells(f.shape)
	f.eachComponent(f.weights, f.outerTask)
	return f.weights
}

func (f *finisher) outerRow(worker, r int) {
	f.factors.outer(f.kernel, f.weights.Row(r), sized(&f.scratch[worker].half, scratchFor(f.shape, f.before)), f.before, r)
}

// finish contracts the modes that are left in p, all but one.
func (f *finisher) finish(dst kernel.Matrix, p *partial, factors Factors, mode int) {
	f.dst, f.src, f.factors = dst, p.Matrix, factors
	f.before = span(0, mode) &^ p.modes
	f.after = span(mode+1, len(factors)) &^ p.modes
	f.eachComponent(f.src, f.finishTask)
}

func (f *finisher) finishRow(worker, r int) {
	s, dst, cells := &f.scratch[worker], f.dst.Row(r), f.src.Row(r)
	switch {
	case f.before == 0 && f.after == 0:
		copy(dst, cells)
	case f.after == 0:
		f.contract(dst, cells, f.vector(s, f.before, r), true)
	case f.before == 0:
		f.contract(dst, cells, f.vector(s, f.after, r), false)
	default:
		half := sized(&s.half, len(dst)*f.after.cells(f.shape))
		f.contract(half, cells, f.vector(s, f.before, r), true)
		f.contract(dst, half, f.vector(s, f.after, r), false)
	}
}

// vector returns component r's outer product over one or two modes.
func (f *finisher) vector(s *scratch, modes Modes, r int) []float64 {
	if modes.single() {
		return f.factors[bits.TrailingZeros8(uint8(modes))].Row(r)
	}
	return f.factors.outer(f.kernel, sized(&s.outer, modes.cells(f.shape)), nil, modes, r)
}

// contract multiplies the matrix in cells by v, from the left or from the right.
func (f *finisher) contract(dst, cells, v []float64, fromLeft bool) {
	request := [1]Request{{kernel.Vector(dst), kernel.Vector(v)}}
	switch small := len(cells) <= blockCells; {
	case small && fromLeft:
		f.kernel.Mul(request[0].Dst, request[0].Weights, kernel.View(cells, len(v), len(dst)))
	case small:
		f.kernel.MulT(request[0].Dst, request[0].Weights, kernel.View(cells, len(dst), len(v)))
	default:
		view := View{len(dst), len(v), 1}
		if fromLeft {
			view = View{1, len(v), len(dst)}
		}
		g := newGrid(f.kernel, view, 1)
		g.serve(f.kernel, &tensor.Storage{Wide: cells}, request[:], 0, g.panels)
	}
}

// blend sets old to old + step·(now − old).
func (f *finisher) blend(old, current kernel.Matrix, step float64) {
	f.dst, f.src, f.step = old, current, step
	f.eachComponent(old, f.blendTask)
}

func (f *finisher) blendRow(_, r int) {
	Blend(f.kernel, f.dst.Row(r), f.dst.Row(r), f.src.Row(r), f.step)
}

// Blend sets dst, which may be old itself, to old + step·(now − old).
func Blend(k kernel.Kernel, dst, old, current []float64, step float64) {
	const piece = 1 << 11 // stays in the first-level cache between the two steps
	for i := 0; i < len(dst); i += piece {
		end := min(i+piece, len(dst))
		k.Scale(dst[i:end], 1-step, old[i:end])
		k.AddScaled(dst[i:end], step, current[i:end])
	}
}
