package diagnose

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats/scalar"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/internal/top"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// amounts gives each label the largest value that each component models in its slice, in the input's units. Chemists
// call this Fmax. After a logarithm the components do not add up in those units, so there are no amounts.
func amounts(data *Data, m *Model) (f Finding) {
	set, done := data.Set(), make([]bool, len(m.Axes))
	for i, b := range data.Blocks() {
		own, inverse := m.Of(set, i), b.InputUnits()
		if !isLinear(b.Tensor, inverse) {
			continue
		}
		peaks := make([][]int, own.Rank())
		for c := range peaks {
			peaks[c] = peakOf(own, c, inverse)
		}
		for axis, mode := range set.Blocks[i].Modes {
			if !done[mode] {
				cell := make([]int, len(own.Factors))
				t := componentTable(m.Axes[mode], own.Rank(), func(row, c int) float64 {
					copy(cell, peaks[c])
					cell[axis] = row
					return amount(own, c, inverse, cell)
				})
				f.Tables, done[mode] = append(f.Tables, Table{"fmax", m.Axes[mode].Name, t}), true
			}
		}
	}
	return f
}

type inverseFunc = func(v float64, index []int) float64

func isLinear(x *tensor.Dense, inverse inverseFunc) bool {
	index := make([]int, x.Order())
	for offset := range x.Present(0, x.Len()) {
		x.Shape().Index(index, offset)
		low, middle, high := inverse(0, index), inverse(1, index), inverse(2, index)
		return scalar.EqualWithinAbsOrRel(high-middle, middle-low, 1e-12*math.Abs(middle), 1e-9)
	}
	return false
}

// amount returns a component's part of one cell, in the input's units.
func amount(m *decompose.Model, c int, inverse inverseFunc, cell []int) float64 {
	v := m.Weights[c]
	for mode, i := range cell {
		v *= m.Factors[mode].At(i, c)
	}
	return inverse(v, cell) - inverse(0, cell)
}

// peakOf returns the cell in which a component is largest in the input's units.
func peakOf(m *decompose.Model, c int, inverse inverseFunc) []int {
	peak, shape := make([]int, len(m.Factors)), m.Shape()
	move := func(axis int, size func(slice int) float64) {
		for _, slice := range top.K(1, shape[axis], size) {
			peak[axis] = slice
		}
	}
	for axis, f := range m.Factors {
		move(axis, func(slice int) float64 { return math.Abs(f.At(slice, c)) })
	}
	for axis := range m.Factors { // slices may have been scaled differently
		cell := slices.Clone(peak)
		move(axis, func(slice int) float64 {
			cell[axis] = slice
			return math.Abs(amount(m, c, inverse, cell))
		})
	}
	return peak
}
