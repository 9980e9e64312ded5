package tensor

import (
	"cmp"
	"math"
	"slices"
)

// Take returns a copy with only the given slices of a mode, in that order. A slice may repeat.
func (x *Dense) Take(mode int, picked []int) *Dense {
	axes, shape := slices.Clone(x.axes), slices.Clone(x.shape)
	axes[mode], shape[mode] = axes[mode].Take(picked), len(picked)
	if x.cells.Narrow != nil {
		return build(axes, shape, Storage{Narrow: take(x, x.cells.Narrow, AllocOf[float32](shape.Cells()), mode, picked)})
	}
	return build(axes, shape, Storage{Wide: take(x, x.cells.Wide, Alloc(shape.Cells()), mode, picked)})
}

func take[T Cell](x *Dense, src, dst []T, mode int, picked []int) []T {
	outer, inner := x.shape.Around(mode)
	at := 0
	for o := range outer {
		for _, i := range picked {
			first := (o*x.shape[mode] + i) * inner
			if inner == 1 {
				dst[at], at = T(x.Cell(first)), at+1
				continue
			}
			copy(dst[at:], src[first:first+inner])
			for gap := range x.Gaps(first, first+inner) {
				dst[at+gap-first] = T(math.NaN())
			}
			at += inner
		}
	}
	return dst
}

// Hide returns a copy in which the cells at the offsets that hidden selects are missing too.
func (x *Dense) Hide(hidden func(offset int) bool) *Dense {
	cells := Alloc(x.Len())
	x.Read(cells, 0)
	for offset := range cells {
		if hidden(offset) {
			cells[offset] = math.NaN()
		}
	}
	return build(x.axes, x.shape, Storage{Wide: cells})
}

// moderateExponent bounds the binary exponents whose fourth powers still sum safely.
const moderateExponent = 100

// Rescaled returns x / unit, whose squares neither overflow nor vanish. The unit is a
// power of two, so no digit changes. In ordinary units the result is x itself, and 1.
func (x *Dense) Rescaled() (scaled *Dense, unit float64) {
	_, exponent := math.Frexp(x.summary.MaxAbs)
	if -moderateExponent <= exponent && exponent <= moderateExponent {
		return x, 1
	}
	unit = math.Ldexp(0.5, exponent)
	cells := Alloc(x.Len())
	x.Read(cells, 0)
	for i := range cells {
		cells[i] /= unit
	}
	return build(x.axes, x.shape, Storage{Wide: cells}), unit
}

// Transpose returns the tensor whose mode m is mode order[m] of x. If nothing moves, that is x itself.
func (x *Dense) Transpose(order []int) *Dense {
	if slices.IsSorted(order) {
		return x
	}
	axes, steps := make(Axes, len(order)), make([]int, len(order))
	for mode, from := range order {
		axes[mode], steps[mode] = x.axes[from], x.shape[from+1:].Cells()
	}
	shape, last := axes.Shape(), len(order)-1
	cells, index := Alloc(x.Len()), make([]int, last)
	for fiber := range slices.Chunk(cells, shape[last]) {
		offset := 0
		for mode, i := range index {
			offset += i * steps[mode]
		}
		for i := range fiber {
			fiber[i] = x.Cell(offset + i*steps[last])
		}
		shape[:last].Next(index)
	}
	return build(axes, shape, Storage{Wide: cells})
}

// StandardOrder lists the modes in an order that depends on the data alone, and not on the order that they came in:
// by length, and then by the values of their slices. Work that is done in this order gives one answer for every
// arrangement of the axes.
func (x *Dense) StandardOrder() []int {
	order := x.Set().Blocks[0].Modes
	slices.SortStableFunc(order, func(a, b int) int {
		by := cmp.Compare(x.shape[a], x.shape[b])
		for i := 0; by == 0 && i < x.shape[a]; i++ {
			// The order of a sum, here or in preprocessing, changes its last digits, which must not decide.
			if first, second := x.sliceSum(a, i), x.sliceSum(b, i); math.Abs(first-second) > 1e-9*(first+second) {
				by = cmp.Compare(first, second)
			}
		}
		return by
	})
	return order
}

// sliceSum adds up the absolute values of a slice's observed cells.
func (x *Dense) sliceSum(mode, i int) (sum float64) {
	outer, inner := x.shape.Around(mode)
	for o := range outer {
		first := (o*x.shape[mode] + i) * inner
		for offset := first; offset < first+inner; offset++ {
			if !x.IsMissing(offset) {
				sum += math.Abs(x.cells.at(offset))
			}
		}
	}
	return sum
}

// WithLeadingAxis returns the same cells under one more axis, of length 1.
func (x *Dense) WithLeadingAxis() *Dense {
	padded := *x
	padded.axes, padded.shape = append(Numbered(1), x.axes...), append(Shape{1}, x.shape...)
	return &padded
}
