package starter

import (
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/combin"
)

// choice is a set of columns as axes.
type choice struct {
	axes   []*column
	filled float64 // the cells that hold a row
	cells  float64
	shared bool // some rows share a cell
}

func (c choice) tellsRowsApart() bool { return c.axes != nil && !c.shared }
func (c choice) density() float64     { return c.filled / c.cells }

// better prefers axes that tell all rows apart, if they leave a fair share of their cells filled. Among those it takes the densest,
// and then the most axes. Among the others, it takes those that tell the most rows apart for the fewest empty cells.
func (c choice) better(other choice) bool {
	const sparse = 0.02
	whole, otherWhole := c.tellsRowsApart() && c.density() > sparse, other.tellsRowsApart() && other.density() > sparse
	switch {
	case other.axes == nil || whole != otherWhole:
		return other.axes == nil || whole
	case whole:
		return c.cells < other.cells || c.cells == other.cells && len(c.axes) > len(other.axes)
	}
	return c.filled*math.Sqrt(c.density()) > other.filled*math.Sqrt(other.density())
}

// bestAxes returns the best choice of fewest to most columns.
func bestAxes(candidates []*column, fewest, most int) (best choice) {
	const mostCandidates, mostCells = 16, 1 << 28
	candidates = candidates[:min(len(candidates), mostCandidates)]
	for count := fewest; count <= min(most, len(candidates)); count++ {
		for _, picked := range combin.Combinations(len(candidates), count) {
			c := choice{cells: 1}
			for _, p := range picked {
				c.axes, c.cells = append(c.axes, candidates[p]), c.cells*float64(candidates[p].distinct())
			}
			// At its best, each row would have a cell of its own. That spares most choices the look at the rows.
			rows := float64(len(c.axes[0].codes))
			c.filled, c.shared = min(rows, c.cells), c.cells < rows
			if c.cells > mostCells || !c.better(best) {
				continue
			}
			if c = measure(c.axes); c.better(best) {
				best = c
			}
		}
	}
	return best
}

// cells yields each row with its cell. Rows with an empty label are in none.
func cells(axes []*column) iter.Seq2[int, int] {
	return func(yield func(row, cell int) bool) {
		for row := range axes[0].codes {
			cell, labelled := 0, true
			for _, axis := range axes {
				cell, labelled = cell*axis.levels+int(axis.codes[row]), labelled && axis.codes[row] != axis.blankCode
			}
			if labelled && !yield(row, cell) {
				return
			}
		}
	}
}

// measure counts the cells that the rows fill.
func measure(axes []*column) choice {
	c, size := choice{axes: axes, cells: 1}, 1.0
	for _, axis := range axes {
		c.cells, size = c.cells*float64(axis.distinct()), size*float64(axis.levels)
	}
	if size > 1<<32 { // only axes that the user named come here, and the trial run will refuse them
		return c
	}
	seen := make([]uint64, int(size)/64+1)
	for _, cell := range cells(axes) {
		if seen[cell/64]>>(cell%64)&1 == 0 {
			seen[cell/64], c.filled = seen[cell/64]|1<<(cell%64), c.filled+1
		} else {
			c.shared = true
		}
	}
	return c
}

// telling returns those of some columns that differ between rows that share a cell.
func (c choice) telling(others []*column) []*column {
	if !c.shared {
		return nil
	}
	first, pairs := map[int]int{}, [][2]int{}
	for row, cell := range cells(c.axes) {
		if earlier, seen := first[cell]; seen {
			pairs = append(pairs, [2]int{earlier, row})
		} else {
			first[cell] = row
		}
	}
	return filter(others, func(other *column) bool {
		return slices.ContainsFunc(pairs, func(rows [2]int) bool { return other.codes[rows[0]] != other.codes[rows[1]] })
	})
}
