package contract

import (
	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// MaxOrder is the most modes that a tensor may have.
const MaxOrder = 4

// Factor is one mode's matrix with a row per component, so that vectors run along the mode.
type Factor struct {
	kernel.Matrix
	Version uint64 // the owner gives each new content its own, above 0; caches go by it
}

// Factors holds a factor per mode.
type Factors []Factor

// NewFactors returns factors of zeros.
func NewFactors(shape tensor.Shape, rank int) Factors {
	factors := make(Factors, len(shape))
	for mode, n := range shape {
		factors[mode].Matrix = kernel.NewMatrix(rank, n)
	}
	return factors
}

// CopyFrom copies factors of the same shape, with their versions.
func (f Factors) CopyFrom(src Factors) {
	for mode := range f {
		copy(f[mode].Data, src[mode].Data)
		f[mode].Version = src[mode].Version
	}
}

// Modes is a set of modes, a bit for each.
type Modes uint8

// span returns the modes from first up to end.
func span(first, end int) Modes { return 1<<end - 1<<first }

// Except returns every mode of a tensor but one.
func Except(order, mode int) Modes { return span(0, order) &^ (1 << mode) }

func (s Modes) has(mode int) bool { return s>>mode&1 != 0 }

// cells returns the product of the modes' lengths.
func (s Modes) cells(shape tensor.Shape) int {
	cells := 1
	for mode, n := range shape {
		if s.has(mode) {
			cells *= n
		}
	}
	return cells
}

// Stamp identifies the contents of some factors.
type Stamp [MaxOrder]uint64

// Stamp returns the versions of the given modes' factors.
func (f Factors) Stamp(modes Modes) Stamp {
	var stamp Stamp
	for mode := range f {
		if modes.has(mode) {
			stamp[mode] = f[mode].Version
		}
	}
	return stamp
}

// outer returns the outer product of component r's vectors in one to three modes: a row of their
// Khatri-Rao product. Two modes need dst; three need scratch too, for the product of the last two.
func (f Factors) outer(k kernel.Kernel, dst, scratch []float64, modes Modes, r int) []float64 {
	var product []float64
	for mode := len(f) - 1; modes != 0; mode-- {
		if !modes.has(mode) {
			continue
		}
		modes &^= 1 << mode
		v := f[mode].Row(r)
		if product == nil {
			product = v
			continue
		}
		into := scratch
		if modes == 0 {
			into = dst
		}
		table := kernel.View(into, len(v), len(product))
		k.TMul(table, kernel.Vector(v), kernel.Vector(product))
		product = table.Data
	}
	return product
}

// Outer returns a new vector with the outer product of component r in all the factors, of which there are at most three.
func (f Factors) Outer(k kernel.Kernel, r int) []float64 {
	shape := make(tensor.Shape, len(f))
	for mode := range f {
		shape[mode] = f[mode].Cols
	}
	dst, all := []float64{1}, span(0, len(f))
	if len(f) > 0 {
		dst = make([]float64, shape.Cells())
		copy(dst, f.outer(k, dst, make([]float64, scratchFor(shape, all)), all, r))
	}
	return dst
}

// scratchFor returns how much scratch outer needs.
func scratchFor(shape tensor.Shape, modes Modes) int {
	if rest := modes & (modes - 1); rest&(rest-1) != 0 {
		return rest.cells(shape)
	}
	return 0
}
