package decompose

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose/internal/contract"
	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/internal/top"
)

// A fit works on factors in the kernels' layout, without empty slices and at any scale. A Model has a row for every
// slice, and is in canonical form: unit columns, descending weights and settled signs.

// importFactor copies a model's factor into dst, and returns how many of its rows were NaN. Those become zero.
func (d *data) importFactor(dst kernel.Matrix, m *Model, mode int) (unknown int) {
	clear(dst.Data)
	if d.modes[mode].axis == noAxis {
		dst.SetColumn(0, slices.Repeat([]float64{1}, dst.Rows))
		return 0
	}
	src := m.Factors[d.modes[mode].axis]
	for i, slice := range d.modes[mode].kept {
		if row := src.RawRowView(slice); slices.ContainsFunc(row, math.IsNaN) {
			unknown++
		} else {
			dst.SetColumn(i, row)
		}
	}
	return unknown
}

// exportFactor is the reverse, with the components in the given order, and NaN for the slices that were left out.
func (d *data) exportFactor(src kernel.Matrix, mode int, order []int) *mat.Dense {
	dst := unknownFactor(len(d.set.Axes[d.modes[mode].axis].Labels), src.Rows)
	for i, slice := range d.modes[mode].kept {
		for r, row := 0, dst.RawRowView(slice); r < len(row); r++ {
			row[r] = src.At(order[r], i)
		}
	}
	return dst
}

func unknownFactor(rows, rank int) *mat.Dense {
	return mat.NewDense(rows, rank, slices.Repeat([]float64{math.NaN()}, rows*rank))
}

// canonicalize returns the model that some factors stand for, in the shape and the units of the set.
func (d *data) canonicalize(f contract.Factors, nonnegative []int) *Model {
	rank := f[0].Rows
	unit, norms := contract.NewFactors(d.shape, rank), make([][]float64, len(f))
	unit.CopyFrom(f)
	for mode, factor := range unit {
		for r := range rank {
			norm := factor.At(r, 0) // a mode without an axis goes into the weight, with its sign
			if d.modes[mode].axis != noAxis {
				norm = d.kernel.Normalize(factor.Row(r))
			}
			norms[mode] = append(norms[mode], norm)
		}
	}
	m := d.weigh(norms)
	order := top.K(rank, rank, func(r int) float64 { return m.Weights[r] })
	if len(order) < rank { // a weight has overflowed
		order = top.Count(rank)
	}
	m = m.Pick(order)
	for _, axis := range d.set.Axes {
		m.Factors = append(m.Factors, nil)
		if !slices.ContainsFunc(d.modes, func(mode mode) bool { return mode.axis == len(m.Factors)-1 }) {
			m.Factors[len(m.Factors)-1] = unknownFactor(len(axis.Labels), rank)
		}
	}
	for mode, factor := range unit {
		if axis := d.modes[mode].axis; axis != noAxis {
			m.Factors[axis] = d.exportFactor(factor.Matrix, mode, order)
		}
	}
	for r := range rank {
		m.orient(r, nonnegative, func(mode int) (flip bool, firmness float64) {
			return leansNegative(slices.DeleteFunc(mat.Col(nil, r, m.Factors[mode]), math.IsNaN)), float64(mode)
		})
	}
	return m
}

// weigh returns a model without factors, whose weights are the products of the norms of each block's modes.
func (d *data) weigh(norms [][]float64) *Model {
	rank := len(norms[0])
	m := &Model{Weights: make([]float64, rank)}
	for _, b := range d.set.Blocks {
		m.Blocks = append(m.Blocks, Block{b.Modes, make([]float64, rank), b.Scale})
	}
	for _, b := range d.blocks {
		own := m.Blocks[b.index]
		for r := range rank {
			weight := 1.0
			for _, mode := range b.modes {
				weight *= norms[mode][r]
			}
			if b.weightMode != noAxis {
				weight *= norms[b.weightMode][r]
			}
			own.Weights[r] = weight * b.unit
			m.Weights[r] = math.Hypot(m.Weights[r], own.Scale*own.Weights[r])
		}
	}
	if !d.set.Coupled() {
		m.Weights, m.Blocks = m.Blocks[0].Weights, nil
	}
	return m
}

// orient settles the signs of a component without changing the model. wish says whether a mode's vector should flip,
// and how firmly. In each block the least firm of its own modes gives way, and takes the sign that the others leave.
// The fixed modes never flip.
func (m *Model) orient(r int, fixed []int, wish func(mode int) (flip bool, firmness float64)) {
	blocks, flips := m.blocks(), make([]bool, len(m.Factors))
	firmness := make([]float64, len(m.Factors))
	for mode := range flips {
		if !slices.Contains(fixed, mode) {
			flips[mode], firmness[mode] = wish(mode)
		}
	}
	yielding := make([]int, len(blocks))
	for i, b := range blocks {
		free := slices.DeleteFunc(slices.Clone(b.Modes), func(mode int) bool { return m.Shared(mode) || slices.Contains(fixed, mode) })
		yielding[i] = noAxis
		if len(free) > 0 {
			yielding[i] = slices.MinFunc(free, func(a, b int) int { return cmp.Compare(firmness[a], firmness[b]) })
		} else if slices.ContainsFunc(b.Modes, func(mode int) bool { return slices.Contains(fixed, mode) }) {
			for _, mode := range b.Modes { // only a negative weight could make up for a flip, and that would defeat the constraint
				flips[mode] = false
			}
		}
	}
	for i, b := range blocks {
		odd := false
		for _, mode := range b.Modes {
			odd = odd != (flips[mode] && mode != yielding[i])
		}
		if yielding[i] != noAxis {
			flips[yielding[i]], b.Weights[r] = odd != (b.Weights[r] < 0), math.Abs(b.Weights[r])
		} else if odd {
			b.Weights[r] = 0 - b.Weights[r]
		}
	}
	for mode, f := range m.Factors {
		for i := 0; flips[mode] && i < f.RawMatrix().Rows; i++ {
			f.Set(i, r, 0-f.At(i, r)) // the subtraction leaves no negative zero
		}
	}
}

// leansNegative reports whether Σ v·|v| is negative or, on a tie, the first clearly non-zero entry of the
// unit vector v. The plain sum would not do: it is zero along a centered axis.
func leansNegative(v []float64) bool {
	const tie = 1e-6
	lean := 0.0
	for _, entry := range v {
		lean += entry * math.Abs(entry)
	}
	for i := 0; math.Abs(lean) <= tie && i < len(v); i++ {
		lean = v[i]
	}
	return lean < 0
}
