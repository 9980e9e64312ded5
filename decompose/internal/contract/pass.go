package contract

import (
	"iter"
	"unsafe"

	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/decompose/internal/pool"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// View reads cells as an Outer × Depth × Inner array.
type View struct{ Outer, Depth, Inner int }

func (v View) cells() int { return v.Outer * v.Depth * v.Inner }

// Request asks for Dst[r, o·Inner + i] = Σ_k Weights[r, k] · X[o, k, i].
type Request struct{ Dst, Weights kernel.Matrix }

// Passer reads a tensor once to serve a request.
type Passer interface {
	Pass(cells tensor.Storage, v View, r Request)
}

const (
	// A block and the one being fetched behind it fit the second-level cache of any recent core.
	blockCells = 5 << 12
	// The weights that meet this much of a row stay in the first-level cache.
	dotDepth = 1 << 8
	// So do the sums for a block this wide, if divided by a kernel's lanes: narrow vectors make fewer rows at a time.
	mulWidth = 3 << 9

	// sharedWork is the fewest multiplications that are worth a second core.
	sharedWork = 1 << 20
)

// grid cuts a view into panels, which have results of their own, and each panel into blocks along the depth.
// A sum is always taken in the same order: along a row the cuts depend on the view alone, and down a column they do not matter.
type grid struct {
	View
	width, depth   int // of a block; its width runs along Inner, or along Outer if Inner is 1
	across, blocks int // panels for each o, if Inner is not 1; blocks in a panel
	panels         int
}

func newGrid(k kernel.Kernel, v View, workers int) grid {
	if v.Inner == 1 {
		return rowGrid(v, dotDepth, blockCells)
	}
	g := grid{View: v}
	width := mulWidth / max(k.Lanes(), 4)
	across := max(1, v.Inner/width)
	if v.Outer*across < 4*workers { // so few panels must come out even
		each := ceilDiv(workers, v.Outer)
		width = ceilDiv(v.Inner, max(1, across/each)*each)
	} else if across == 1 {
		width = v.Inner
	}
	g.width, g.across = cut(v.Inner, width, 32)
	g.depth, g.blocks = cut(v.Depth, blockCells/g.width, 1)
	g.panels = v.Outer * g.across
	return g
}

// rowGrid cuts a matrix into blocks of at most so many columns and cells.
func rowGrid(v View, depth, cells int) grid {
	g := grid{View: v}
	g.depth, g.blocks = cut(v.Depth, depth, 8)
	g.width, g.panels = cut(v.Outer, cells/g.depth, 4)
	return g
}

// cut divides n evenly into pieces of about the given size at most, rounded up to a multiple.
func cut(n, most, multiple int) (size, pieces int) {
	if n <= most {
		return n, 1
	}
	size = ceilDiv(ceilDiv(n, ceilDiv(n, most)), multiple) * multiple
	return size, ceilDiv(n, size)
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// block is a piece of the tensor, with the part of the weights and of the result that it meets.
type block struct {
	kernel.Cells
	form            kernel.Form
	k, depth        int
	column, columns int
}

func (g *grid) block(cells *tensor.Storage, panel, i int) block {
	b := block{k: i * g.depth}
	b.depth = min(g.depth, g.Depth-b.k)
	if g.Inner == 1 {
		b.form, b.column = kernel.ABt, panel*g.width
		b.columns = min(g.width, g.Outer-b.column)
		b.Cells = kernel.CellsAt(cells, b.column*g.Depth+b.k, b.columns, b.depth, g.Depth)
		return b
	}
	o, j := panel/g.across, panel%g.across*g.width
	b.column, b.columns = o*g.Inner+j, min(g.width, g.Inner-j)
	b.Cells = kernel.CellsAt(cells, (o*g.Depth+b.k)*g.Inner+j, b.depth, b.columns, g.Inner)
	return b
}

// walk yields the blocks of some panels, each with the address at which the next begins, if there is one.
func (g *grid) walk(cells *tensor.Storage, from, to int) iter.Seq2[block, unsafe.Pointer] {
	return func(yield func(block, unsafe.Pointer) bool) {
		b := g.block(cells, from, 0)
		for panel, i := from, 1; ; i++ {
			if i == g.blocks {
				panel, i = panel+1, 0
			}
			var next block
			if panel < to {
				next = g.block(cells, panel, i)
			}
			if !yield(b, next.Address()) || panel == to {
				return
			}
			b = next
		}
	}
}

// serve computes some panels for every request, each block while it is in the cache.
func (g *grid) serve(k kernel.Kernel, cells *tensor.Storage, requests []Request, from, to int) {
	for b, next := range g.walk(cells, from, to) {
		p := kernel.Product{Form: b.form, B: b.Matrix, Narrow: b.Narrow, Accumulate: b.k > 0, Next: next, Parts: len(requests)}
		for part := range requests {
			r := &requests[part]
			p.Part = part
			p.Dst = r.Dst.Block(0, b.column, r.Dst.Rows, b.columns)
			p.A = r.Weights.Block(0, b.k, r.Dst.Rows, b.depth)
			k.Do(&p)
		}
	}
}

// Runner is a Passer that shares each pass among a team.
type Runner struct {
	kernel kernel.Kernel
	pool   *pool.Pool
	task   pool.Task

	grid     grid
	cells    tensor.Storage
	requests []Request
	tasks    int
}

// NewRunner returns a runner for one goroutine's use.
func NewRunner(k kernel.Kernel, workers *pool.Pool) *Runner {
	r := &Runner{kernel: k, pool: workers}
	r.task = func(_, i int) {
		from, to := pool.Part(r.grid.panels, r.tasks, i)
		r.grid.serve(r.kernel, &r.cells, r.requests, from, to)
	}
	return r
}

// Pass implements Passer.
func (r *Runner) Pass(cells tensor.Storage, v View, request Request) {
	r.requests = append(r.requests[:0], request)
	r.run(cells, v)
}

func (r *Runner) run(cells tensor.Storage, v View) {
	work := 0
	for _, request := range r.requests {
		work += v.cells() * max(request.Dst.Rows, 4) // reading a cell costs about four multiplications
	}
	const taskCells = 1 << 20 // short enough to balance the load and to stop soon
	workers := min(r.pool.Size(), 1+work/sharedWork)
	r.cells, r.grid = cells, newGrid(r.kernel, v, workers)
	r.tasks = min(r.grid.panels, max(v.cells()/taskCells, min(4*r.pool.Size(), 2*work/sharedWork), 1))
	r.pool.Each(r.tasks, work >= sharedWork, r.task)
}
