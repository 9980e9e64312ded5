package reshape

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tpipe-dev/tpipe/ingest/account"

	"github.com/tpipe-dev/tpipe/internal/npy"
	"github.com/tpipe-dev/tpipe/internal/top"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Grid is a tensor of any order that can still be changed: row-major cells, with NaN for a missing one.
type Grid struct {
	Axes  tensor.Axes
	Cells []float64
	// Narrow holds the cells instead, if Side.Narrow allowed that. Such a grid can only become a tensor.
	Narrow []float32

	// Input accounts for what Build read, and for what it left out.
	Input *account.Input
	// Unit is that of the values before preprocessing, such as "s", if the input states one for them all.
	Unit string
	// LowerIsWorse says that all the values are of a metric such as throughput. Where the metrics lie along an axis,
	// that axis lists them instead.
	LowerIsWorse bool
}

// with returns the grid with other axes and cells.
func (g Grid) with(axes tensor.Axes, cells []float64) *Grid {
	g.Axes, g.Cells = axes, cells
	return &g
}

// Tensor takes over the grid's cells.
func (g *Grid) Tensor() (*tensor.Dense, error) {
	x, err := tensor.FromStorage(g.Axes, tensor.Storage{Wide: g.Cells, Narrow: g.Narrow})
	if e, ok := errors.AsType[*tensor.InfiniteError](err); ok {
		return nil, infinite(g.Axes.Names(), g.Axes.LabelsAt(g.Axes.Shape().Offset(e.Index...)))
	}
	return x, err
}

// Clone returns a copy with cells of its own.
func (g *Grid) Clone() *Grid { return g.with(g.Axes, slices.Clone(g.Cells)) }

func setMissing[T tensor.Cell](cells []T) []T {
	for i := range cells {
		cells[i] = T(math.NaN())
	}
	return cells
}

// Align returns the grid with the labels of the axes of the same names. A slice that it lacks is missing.
// The result shares the grid's cells if nothing moves.
func (g *Grid) Align(to tensor.Axes) *Grid {
	axes, picks := make(tensor.Axes, len(g.Axes)), make([][]int, len(g.Axes))
	for mode, own := range g.Axes {
		labels := own.Labels
		if other := to.Mode(own.Name); other >= 0 {
			labels = to[other].Labels
		}
		picks[mode] = own.Find(labels)
		axes[mode] = own.Take(picks[mode])
		axes[mode].Labels = labels
	}
	return g.pick(axes, picks)
}

// pick returns the given slices of each mode, under new axes. A slice of -1 is missing.
func (g *Grid) pick(axes tensor.Axes, picks [][]int) *Grid {
	return g.with(axes, pickCells(g.Cells, g.Axes.Shape(), picks))
}

func pickCells[T tensor.Cell](cells []T, from tensor.Shape, picks [][]int) []T {
	to, moves := make(tensor.Shape, len(from)), false
	for mode, picked := range picks {
		to[mode] = len(picked)
		moves = moves || !slices.Equal(picked, top.Count(from[mode]))
	}
	if !moves {
		return cells
	}
	picked := setMissing(tensor.AllocOf[T](to.Cells()))
	copyPicked(picked, cells, picks, npy.Strides(to), npy.Strides(from))
	return picked
}

func copyPicked[T tensor.Cell](dst, src []T, picks [][]int, to, from []int) {
	for i, slice := range picks[0] {
		switch {
		case slice < 0:
		case len(picks) == 1:
			dst[i] = src[slice]
		default:
			copyPicked(dst[i*to[0]:], src[slice*from[0]:], picks[1:], to[1:], from[1:])
		}
	}
}

// without returns the grid less some slices of a mode.
func (g *Grid) without(mode int, labels []string) *Grid {
	axis := g.Axes[mode]
	axis.Labels = tensor.Axis{Labels: labels}.Lacks(axis.Labels)
	return g.Align(tensor.Axes{axis})
}

// pair visits each cell with the position of its statistic, which has a cell for each slice of a mode
// or, if across, for each fiber along it. The cells come in runs, over which the position grows by step.
func (g *Grid) pair(mode int, across bool, visit func(run []float64, at, step int)) {
	shape := g.Axes.Shape()
	outer, inner := shape.Around(mode)
	n := shape[mode]
	for o := range outer {
		switch block := g.Cells[o*n*inner:][:n*inner]; {
		case inner == 1 && across:
			visit(block, o, 0)
		case inner == 1:
			visit(block, 0, 1)
		default:
			for i := range n {
				if across {
					visit(block[i*inner:][:inner], o*inner, 1)
				} else {
					visit(block[i*inner:][:inner], i, 0)
				}
			}
		}
	}
}

type gridJSON struct {
	Axes  tensor.Axes    `json:"axes"`
	Cells []tensor.Float `json:"cells"`
}

// MarshalJSON implements json.Marshaler.
func (g *Grid) MarshalJSON() ([]byte, error) {
	return json.Marshal(gridJSON{g.Axes, tensor.Floats[tensor.Float](g.Cells)})
}

// UnmarshalJSON implements json.Unmarshaler.
func (g *Grid) UnmarshalJSON(text []byte) error {
	var stored gridJSON
	if err := json.Unmarshal(text, &stored); err != nil {
		return err
	}
	if shape := stored.Axes.Shape(); shape.Cells() != len(stored.Cells) {
		return fmt.Errorf("a statistic of shape %v has %d cells", shape, len(stored.Cells))
	}
	g.Axes = stored.Axes
	g.Cells = tensor.Floats[float64](stored.Cells)
	return nil
}
