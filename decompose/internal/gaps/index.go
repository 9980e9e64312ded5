// Package gaps sums products of factor rows over the missing cells of each slice.
// Those sums turn the normal equations of the filled tensor into the weighted ones.
package gaps

import (
	"cmp"
	"slices"

	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/decompose/internal/pool"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Index says where a tensor's cells are missing. It lists those or the observed ones,
// whichever are fewer. Any number of fits may share it.
type Index struct {
	shape    tensor.Shape
	observed bool // the observed cells are the listed ones
	modes    []modeIndex
}

// modeIndex groups a mode's slices by pattern. A slice's cells are listed in fibers
// along the mode inner, fibers in runs along outer, and runs, at order four, along top.
type modeIndex struct {
	inner, outer, top int // top is −1 at order three
	patterns          []pattern
	work              int // rows read by a sum over all patterns
}

type pattern struct {
	slices []int
	runs   []run
}

type run struct {
	row    int
	fibers []kernel.Fiber
}

// NewIndex indexes a tensor of order three or four.
func NewIndex(workers *pool.Pool, x *tensor.Dense) *Index {
	shape := x.Shape()
	ix := &Index{shape: shape, observed: 2*x.Summary().Missing > x.Len(), modes: make([]modeIndex, len(shape))}
	listed := x.Gaps(0, x.Len())
	if ix.observed {
		listed = x.Present(0, x.Len())
	}
	large := x.Len() > 1<<18
	along := make([]*lists, len(shape))
	workers.Each(len(shape), large, func(_, mode int) { along[mode] = countLists(shape, mode, listed) })
	if workers.Err() != nil {
		return nil
	}
	slices.SortStableFunc(along, func(a, b *lists) int { return a.cost() - b.cost() })
	workers.Each(2, large, func(_, i int) { along[i].fill(shape, listed) })
	workers.Each(len(shape), large, func(_, mode int) {
		l := along[0]
		if l.mode == mode {
			l = along[1]
		}
		ix.modes[mode] = indexMode(shape, mode, l)
	})
	return ix
}

func indexMode(shape tensor.Shape, mode int, l *lists) modeIndex {
	m := modeIndex{inner: l.mode, outer: -1, top: -1}
	fiberShape := slices.Clone(shape)
	fiberShape[l.mode] = 1
	for other := range shape {
		if other != mode && other != l.mode {
			m.outer, m.top = other, m.outer
		}
	}
	if m.top >= 0 && shape[m.top] > shape[m.outer] {
		m.outer, m.top = m.top, m.outer
	}
	all := make([]pattern, shape[mode])
	for i := range all {
		all[i] = pattern{[]int{i}, m.runs(fiberShape, l, i*fiberShape[mode+1:].Cells())}
	}
	slices.SortStableFunc(all, comparePatterns)
	for i, p := range all {
		if i > 0 && comparePatterns(p, all[i-1]) == 0 {
			last := &m.patterns[len(m.patterns)-1]
			last.slices = append(last.slices, p.slices...)
		} else {
			m.patterns = append(m.patterns, p)
			m.work += p.work()
		}
	}
	return m
}

// runs collects the fibers of the slice whose first fiber is given.
func (m *modeIndex) runs(fiberShape tensor.Shape, l *lists, first int) []run {
	tops, topStep, step := 1, 0, fiberShape[m.outer+1:].Cells()
	if m.top >= 0 {
		tops, topStep = fiberShape[m.top], fiberShape[m.top+1:].Cells()
	}
	var runs []run
	for top := range tops {
		var fibers []kernel.Fiber
		for row := range fiberShape[m.outer] {
			if members := l.of(first + top*topStep + row*step); len(members) > 0 {
				fibers = append(fibers, kernel.NewFiber(row, members))
			}
		}
		if fibers != nil {
			runs = append(runs, run{top, fibers})
		}
	}
	return runs
}

func (p pattern) work() (rows int) {
	for _, r := range p.runs {
		for _, fiber := range r.fibers {
			rows += 1 + len(fiber.Members())
		}
	}
	return rows
}

func comparePatterns(a, b pattern) int {
	return slices.CompareFunc(a.runs, b.runs, func(a, b run) int {
		return cmp.Or(a.row-b.row, slices.CompareFunc(a.fibers, b.fibers, func(a, b kernel.Fiber) int {
			return cmp.Or(cmp.Compare(a.Row, b.Row), slices.Compare(a.Members(), b.Members()))
		}))
	})
}

// Patterns returns the number of different ways in which a mode's slices have gaps.
func (ix *Index) Patterns(mode int) int { return len(ix.modes[mode].patterns) }

// Slices returns the slices of a mode that have a pattern.
func (ix *Index) Slices(mode, pattern int) []int { return ix.modes[mode].patterns[pattern].slices }
