package reshape

import (
	"math"
	"slices"

	"github.com/tpipe-dev/tpipe/internal/npy"
)

// blanks remembers the cells whose rows had no value. They stay missing when reshape.absent fills those that had no row.
type blanks struct {
	codes []int32 // of each cell's labels, by mode
}

func (b *blanks) add(axes []*axis, entries []int32) {
	for _, entry := range entries {
		for _, a := range axes {
			b.codes = append(b.codes, a.codes[entry])
		}
	}
}

// fillAbsent gives a value to the missing cells that had no row, apart from those of a slice with no value at all.
func (b *blanks) fillAbsent(g *Grid, axes []*axis, slots [][]int, value float64) {
	shape := g.Axes.Shape()
	strides, sliceOf, hasValue := npy.Strides(shape), make([][]int, len(axes)), make([][]bool, len(axes))
	for mode := range axes {
		sliceOf[mode], hasValue[mode] = make([]int, shape[mode]), make([]bool, shape[mode])
		for slice, slot := range slots[mode] {
			sliceOf[mode][slot] = slice
		}
		groups{g, mode, false}.observed(func(_ float64, slice int) { hasValue[mode][slice] = true })
	}
	hadRow := make([]bool, len(g.Cells))
	for cell := range slices.Chunk(b.codes, len(axes)) {
		offset, inside := 0, true
		for mode, code := range cell {
			if inside = inside && code != undefined && axes[mode].slots[code] != undefined; inside {
				offset += sliceOf[mode][axes[mode].slots[code]] * strides[mode]
			}
		}
		hadRow[offset] = hadRow[offset] || inside
	}
	index := make([]int, len(shape))
	for offset, v := range g.Cells {
		fill := math.IsNaN(v) && !hadRow[offset]
		for mode := 0; fill && mode < len(index); mode++ {
			fill = hasValue[mode][index[mode]]
		}
		if shape.Next(index); fill {
			g.Cells[offset] = value
		}
	}
}
