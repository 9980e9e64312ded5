package tensor

import (
	"math"
	"slices"
)

// Take returns a copy with only the given slices of a mode, in that order. A slice may repeat.
func (x *Dense) Take(mode int, picked []int) *Dense {
	axes, shape := slices.Clone(x.axes), slices.Clone(x.shape)
	axes[mode], shape[mode] = axes[mode].Take(picked), len(picked)
	outer, inner := shape.Around(mode)
	cells := Alloc(shape.Cells())
	rest := cells
	for o := range outer {
		for _, i := range picked {
			x.Read(rest[:inner], (o*x.shape[mode]+i)*inner)
			rest = rest[inner:]
		}
	}
	return build(axes, shape, cells)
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
	return build(x.axes, x.shape, cells)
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
	return build(x.axes, x.shape, cells), unit
}
