package decompose

import (
	"github.com/tpipe-dev/tpipe/decompose/internal/contract"
	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/decompose/internal/pool"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// project multiplies each mode of x by a matrix, and returns the result with a row per index of the first. Missing
// cells count as the imputer's values, whose sum of squares it returns too. It works through slabs of the first mode,
// so that its memory stays small.
func project(k kernel.Kernel, workers *pool.Pool, x *tensor.Dense, imputer *Model, by []kernel.Matrix) (kernel.Matrix, float64) {
	const slabCells = 1 << 19
	shape, sliceCells, columns := x.Shape(), x.Shape()[1:].Cells(), 1
	for _, m := range by[1:] {
		columns *= m.Rows
	}
	step := min(shape[0], max(1, slabCells/sliceCells))
	slabs := (shape[0] + step - 1) / step
	shares := make([]slabProjector, min(slabs, 8, max(1, x.Len()/16/(by[0].Rows*columns)))) // their number decides the order of the sums
	buffers := make([][][]float64, workers.Size())
	workers.Each(len(shares), true, func(worker, share int) {
		if buffers[worker] == nil {
			buffers[worker] = make([][]float64, len(shape))
		}
		solo := workers.Solo()
		p := slabProjector{k, contract.NewRunner(k, solo), x, imputer, by, buffers[worker], kernel.NewMatrix(by[0].Rows, columns), 0}
		for slab, end := pool.Part(slabs, len(shares), share); slab < end && solo.Err() == nil; slab++ {
			p.add(slab*step, min(step, shape[0]-slab*step))
		}
		shares[share] = p
	})
	core, imputed := kernel.NewMatrix(by[0].Rows, columns), 0.0
	for i := 0; i < len(shares) && workers.Err() == nil; i++ {
		k.AddScaled(core.Data, 1, shares[i].core.Data)
		imputed += shares[i].imputed
	}
	return core, imputed
}

// slabProjector sums the projections of some slabs.
type slabProjector struct {
	kernel  kernel.Kernel
	passer  contract.Passer
	x       *tensor.Dense
	imputer *Model
	by      []kernel.Matrix
	buffers [][]float64 // by mode
	core    kernel.Matrix
	imputed float64
}

func (p *slabProjector) buffer(mode, n int) []float64 {
	if len(p.buffers[mode]) < n {
		p.buffers[mode] = tensor.Alloc(n)
	}
	return p.buffers[mode][:n]
}

func (p *slabProjector) add(first, slices int) {
	shape := p.x.Shape()
	offset, n := first*shape[1:].Cells(), slices*shape[1:].Cells()
	cells := p.x.Storage().Slice(offset, offset+n)
	if p.x.Summary().Missing > 0 {
		cells = tensor.Storage{Wide: p.fill(offset, n)}
	}
	for mode := len(shape) - 1; mode > 0; mode-- { // each pass moves the last mode to the front
		by, rest := p.by[mode], cells.Len()/shape[mode]
		dst := kernel.View(p.buffer(mode, by.Rows*rest), by.Rows, rest)
		p.passer.Pass(cells, contract.View{Outer: rest, Depth: shape[mode], Inner: 1}, contract.Request{Dst: dst, Weights: by})
		cells = tensor.Storage{Wide: dst.Data}
	}
	a, b := p.by[0].Block(0, first, p.core.Rows, slices), kernel.View(cells.Wide, p.core.Cols, slices)
	p.kernel.Do(&kernel.Product{Form: kernel.ABt, Dst: p.core, A: a, B: b, Accumulate: true})
}

// fill returns some cells with the imputer in their gaps.
func (p *slabProjector) fill(offset, n int) []float64 {
	cells, storage, from := p.buffer(0, n), p.x.Storage(), 0
	p.imputer.Reconstruct(cells, offset)
	for gap := range p.x.Gaps(offset, offset+n) {
		p.kernel.Widen(cells[from:gap-offset], &storage, offset+from)
		p.imputed, from = p.imputed+cells[gap-offset]*cells[gap-offset], gap-offset+1
	}
	p.kernel.Widen(cells[from:], &storage, offset+from)
	return cells
}
