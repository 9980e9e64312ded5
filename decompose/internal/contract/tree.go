package contract

import (
	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/decompose/internal/pool"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// partial is the tensor contracted with the factors of some adjacent modes: a row per component.
type partial struct {
	kernel.Matrix
	modes Modes
	stamp Stamp
}

func (p *partial) serves(f Factors, mode int) bool {
	return p.modes != 0 && !p.modes.has(mode) && p.stamp == f.Stamp(p.modes)
}

// Tree computes MTTKRPs, keeping partial products for as long as their factors stay the same.
type Tree struct {
	finisher
	cells  tensor.Storage
	passer Passer
	plan   plan

	slots [2]partial
	spare partial // the paired mode's product from the sweep before
}

// NewTree plans for a tensor and a rank. It allocates all that it will need.
func NewTree(k kernel.Kernel, workers *pool.Pool, passer Passer, x *tensor.Dense, rank int) *Tree {
	tree := &Tree{cells: x.Storage(), passer: passer, plan: choosePlan(k, x.Shape(), rank)}
	slots, spare, weights := tree.plan.widths(x.Shape())
	tree.init(k, workers, x.Shape(), rank, weights)
	for i, width := range slots {
		tree.slots[i].Matrix = kernel.NewMatrix(rank, width)
	}
	tree.spare.Matrix = kernel.NewMatrix(rank, spare)
	return tree
}

// Workspace returns the number of cells that a tree takes.
func Workspace(k kernel.Kernel, shape tensor.Shape, rank int) int {
	return choosePlan(k, shape, rank).workspace(shape, rank)
}

// MTTKRP sets dst to the tensor contracted, component by component, with every factor but the mode's own.
func (t *Tree) MTTKRP(dst kernel.Matrix, f Factors, mode int) {
	t.finish(dst, t.partial(f, mode), f, mode)
}

func (t *Tree) partial(f Factors, mode int) *partial {
	p, modes := &t.slots[t.plan.slots[mode]], t.plan.spans[mode]
	if p.serves(f, mode) {
		return p
	}
	if t.plan.paired >= 0 && modes == 1<<t.plan.paired {
		*p, t.spare = t.spare, *p
		if p.serves(f, mode) {
			return p
		}
	}
	v := modes.view(t.shape)
	p.Cols = v.Outer * v.Inner
	p.modes = modes
	p.stamp = f.Stamp(modes)
	t.passer.Pass(t.cells, v, Request{p.Matrix, t.khatriRao(f, modes)})
	return p
}

// Paired returns the mode along which Extrapolate works, or −1.
func (t *Tree) Paired() int { return t.plan.paired }

// Extrapolate prepares for the factors ahead, whose paired mode is old + step·(now − old). Contraction is linear
// in a factor, so their partial product follows from those of old and now. It returns the mode whose MTTKRP is
// the cheapest to ask for next: one that costs no pass, or else the one that the next sweep starts with.
func (t *Tree) Extrapolate(old Stamp, current, candidate Factors, step float64) int {
	if t.plan.paired < 0 {
		return 0
	}
	mode := len(current) - 1 - t.plan.paired
	latest := t.partial(current, mode)
	if paired := t.plan.paired; t.spare.modes != 1<<paired || t.spare.stamp[paired] != old[paired] {
		return 0
	}
	t.blend(t.spare.Matrix, latest.Matrix, step)
	t.spare.stamp = candidate.Stamp(t.spare.modes)
	return mode
}
