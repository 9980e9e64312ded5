// Package tensor holds a dense tensor with labelled axes and missing cells.
package tensor

import (
	"fmt"
	"iter"
	"math"
	"math/bits"
)

// Dense is an immutable tensor, safe for concurrent use. Its storage is what the kernels
// read: row-major, with the mean of the observed cells standing in every missing one.
type Dense struct {
	axes    Axes
	shape   Shape
	cells   Storage
	missing []uint64 // a bit per cell; nil if none is missing
	summary Summary
}

// InfiniteError names a cell that holds an infinite value.
type InfiniteError struct {
	Index []int
}

func (e *InfiniteError) Error() string {
	return fmt.Sprintf("cell %v is infinite", e.Index)
}

// New takes over cells, which are in row-major order with NaN for a missing value.
// Get large ones from Alloc. An infinite value gives an *InfiniteError.
func New(axes Axes, cells []float64) (*Dense, error) { return FromStorage(axes, Storage{Wide: cells}) }

// FromStorage is New for cells of either precision.
func FromStorage(axes Axes, cells Storage) (*Dense, error) {
	shape := axes.Shape()
	if shape.Cells() != cells.Len() {
		return nil, fmt.Errorf("a tensor of shape %v has %d cells, not %d", shape, shape.Cells(), cells.Len())
	}
	x := build(axes, shape, cells)
	if math.IsInf(x.summary.MaxAbs, 0) {
		return nil, x.firstInfinite()
	}
	return x, nil
}

func build(axes Axes, shape Shape, cells Storage) *Dense {
	x := &Dense{axes: axes, shape: shape, cells: cells}
	x.summarize()
	return x
}

func (x *Dense) firstInfinite() error {
	offset := 0
	for !math.IsInf(x.Cell(offset), 0) {
		offset++
	}
	index := make([]int, x.Order())
	x.shape.Index(index, offset)
	return &InfiniteError{Index: index}
}

// Axes returns the axes. Do not change them.
func (x *Dense) Axes() Axes { return x.axes }

// Shape returns the length of each mode. Do not change it.
func (x *Dense) Shape() Shape { return x.shape }

// Order returns the number of modes.
func (x *Dense) Order() int { return len(x.shape) }

// Len returns the number of cells, missing ones included.
func (x *Dense) Len() int { return x.cells.Len() }

// Summary returns the statistics of the observed cells.
func (x *Dense) Summary() Summary { return x.summary }

// Storage returns the cells, of which the missing ones hold Summary().Mean. Do not change them.
func (x *Dense) Storage() Storage { return x.cells }

// IsMissing reports whether the cell at an offset is missing.
func (x *Dense) IsMissing(offset int) bool {
	return x.missing != nil && x.missing[offset>>6]>>(offset&63)&1 != 0
}

// Cell returns the value at an offset, or NaN if it is missing.
func (x *Dense) Cell(offset int) float64 {
	if x.IsMissing(offset) {
		return math.NaN()
	}
	return x.cells.at(offset)
}

// At returns the value at an index, or NaN if it is missing.
func (x *Dense) At(index ...int) float64 { return x.Cell(x.shape.Offset(index...)) }

// Read copies len(dst) cells from an offset on, with NaN for the missing ones.
func (x *Dense) Read(dst []float64, offset int) {
	copy(dst, x.cells.span(dst, offset, offset+len(dst)))
	for gap := range x.Gaps(offset, offset+len(dst)) {
		dst[gap-offset] = math.NaN()
	}
}

// Gaps yields the offsets of the missing cells in [from, to), in order.
func (x *Dense) Gaps(from, to int) iter.Seq[int] { return x.marked(from, to, 0) }

// Present yields the offsets of the observed cells in [from, to), in order.
func (x *Dense) Present(from, to int) iter.Seq[int] { return x.marked(from, to, math.MaxUint64) }

func (x *Dense) marked(from, to int, flip uint64) iter.Seq[int] {
	return func(yield func(int) bool) {
		for w := from >> 6; w<<6 < to; w++ {
			word := flip
			if x.missing != nil {
				word ^= x.missing[w]
			}
			for ; word != 0; word &= word - 1 {
				offset := w<<6 + bits.TrailingZeros64(word)
				if offset >= from && offset < to && !yield(offset) {
					return
				}
			}
		}
	}
}

// Observed counts the observed cells of every slice, by mode and then by slice.
func (x *Dense) Observed() [][]int {
	counts := make([][]int, x.Order())
	for mode, n := range x.shape {
		outer, inner := x.shape.Around(mode)
		counts[mode] = make([]int, n)
		for i := range n {
			counts[mode][i] = outer * inner
		}
	}
	if x.summary.Missing == 0 {
		return counts
	}
	last := x.Order() - 1
	index := make([]int, last)
	for start, n := 0, x.shape[last]; start < x.Len(); start += n {
		gaps := 0
		for gap := range x.Gaps(start, start+n) {
			counts[last][gap-start]--
			gaps++
		}
		for mode, i := range index {
			counts[mode][i] -= gaps
		}
		x.shape[:last].Next(index)
	}
	return counts
}

// Unlabelled takes over cells that are all finite, for a tensor that is only a step in a calculation. Its labels are
// empty, and so is its Summary.
func Unlabelled(shape Shape, cells []float64) *Dense {
	axes := make(Axes, len(shape))
	for mode, n := range shape {
		axes[mode].Labels = make([]string, n)
	}
	return &Dense{axes: axes, shape: shape, cells: Storage{Wide: cells}}
}
