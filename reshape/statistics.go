package reshape

import (
	"math"
	"slices"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/npy"

	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// groups are the slices of a mode or, if across, the fibers along it.
type groups struct {
	*Grid
	mode   int
	across bool
}

func (g groups) newStatistic() *Grid {
	axes := tensor.Axes{g.Axes[g.mode]}
	if g.across {
		axes = slices.Delete(slices.Clone(g.Axes), g.mode, g.mode+1)
	}
	return &Grid{Axes: axes, Cells: make([]float64, axes.Shape().Cells())}
}

// observed visits each observed cell with its group.
func (g groups) observed(visit func(v float64, group int)) {
	g.pair(g.mode, g.across, func(run []float64, at, step int) {
		for i, v := range run {
			if !math.IsNaN(v) {
				visit(v, at+i*step)
			}
		}
	})
}

// meanOf averages a function of the observed cells, and gives NaN where there are none.
func (g groups) meanOf(f func(v float64, group int) float64) *Grid {
	means := g.newStatistic()
	counts := make([]float64, len(means.Cells))
	g.observed(func(v float64, group int) {
		means.Cells[group] += f(v, group)
		counts[group]++
	})
	for group, n := range counts {
		means.Cells[group] /= n
	}
	return means
}

// means measures from one cell of each group, so that a constant group's mean is exactly that constant.
func (g groups) means() *Grid {
	origins := g.newStatistic().Cells
	g.observed(func(v float64, group int) { origins[group] = v })
	means := g.meanOf(func(v float64, group int) float64 { return v - origins[group] })
	for group, origin := range origins {
		means.Cells[group] += origin
	}
	return means
}

// sizes returns each group's largest absolute value or root mean square, or 1 if it is all zero.
func (g groups) sizes(largest bool) *Grid {
	sizes := g.newStatistic()
	g.observed(func(v float64, group int) { sizes.Cells[group] = max(sizes.Cells[group], math.Abs(v)) })
	if !largest {
		squares := g.meanOf(func(v float64, group int) float64 { // relative to the largest, lest they overflow
			return v / sizes.Cells[group] * (v / sizes.Cells[group])
		})
		for group, square := range squares.Cells {
			sizes.Cells[group] *= math.Sqrt(square)
		}
	}
	for group, size := range sizes.Cells {
		if !(size > 0) {
			sizes.Cells[group] = 1
		}
	}
	return sizes
}

// combine replaces each cell with a function of it and its group's statistic, matched by label.
func (g groups) combine(statistic *Grid, f func(v, s float64) float64) {
	if statistic == nil {
		return
	}
	cells := statistic.Align(g.Axes).Cells
	g.pair(g.mode, g.across, func(run []float64, at, step int) {
		for i, v := range run {
			run[i] = f(v, cells[at+i*step])
		}
	})
}

func (g groups) subtract(statistic *Grid) {
	g.combine(statistic, func(v, s float64) float64 { return v - s })
}
func (g groups) divide(statistic *Grid) {
	g.combine(statistic, func(v, s float64) float64 { return v / s })
}

// remove takes some slices of the mode out of the grid.
func (g groups) remove(labels []string) *problem.Error {
	if *g.Grid = *g.without(g.mode, labels); len(g.Cells) == 0 {
		return problem.BadData("the step leaves no slice of axis %s", problem.Quote(g.Axes[g.mode].Name))
	}
	return nil
}

// lookup returns the statistic's value for each cell of a tensor with these axes, or nil if there is no statistic.
func (g *Grid) lookup(axes tensor.Axes) func(index []int) float64 {
	if g == nil {
		return nil
	}
	aligned, strides := g.Align(axes), make([]int, len(axes))
	for own, stride := range npy.Strides(aligned.Axes.Shape()) {
		strides[axes.Mode(g.Axes[own].Name)] = stride
	}
	return func(index []int) float64 {
		offset := 0
		for mode, i := range index {
			offset += i * strides[mode]
		}
		return aligned.Cells[offset]
	}
}
