package diagnose

import (
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// extrapolation looks for a component that lies mostly in missing cells, far beyond their share.
func extrapolation(s *study) (f Finding) {
	const mostly, times, odds = 0.5, 1.7, 10
	inGaps, expected := make([]float64, s.Rank), make([]float64, s.Rank)
	for i, b := range s.set.Blocks {
		own := s.Fit.Of(s.set, i)
		shares, missing := sharesInGaps(b.X, own)
		for c, share := range shares {
			size := b.Scale * own.Weights[c] / s.Fit.Weights[c]
			presence := size * size
			inGaps[c], expected[c] = inGaps[c]+presence*share, expected[c]+presence*missing
		}
	}
	for c, share := range inGaps {
		if share > mostly && (share > times*expected[c] || share*(1-expected[c]) > odds*expected[c]*(1-share)) {
			f.doubt("it lies mostly in cells that are missing", c)
			f.warn(problem.Extrapolated, "Component %d has %.0f%% of its size in the %.0f%% of cells that are missing, so its shape is "+
				"largely a guess. If you know what those cells hold, such as zero, fill them in with a set step; otherwise lower the rank.",
				c+1, 100*share, 100*expected[c])
		}
	}
	return f
}

// sharesInGaps returns the share of each component's sum of squares that lies in missing cells, and the share of cells
// that those are. Slices that have no value at all count for neither.
func sharesInGaps(x *tensor.Dense, m *decompose.Model) (shares []float64, missing float64) {
	if x.Summary().Missing == 0 {
		return nil, 0
	}
	shape, last, rank := x.Shape(), x.Order()-1, m.Rank()
	squares, totals, cells := make([]*mat.Dense, len(shape)), slices.Repeat([]float64{1}, rank), 1.0
	for mode, counts := range x.Observed() {
		squares[mode] = mat.NewDense(shape[mode], rank, nil)
		sums, filled := make([]float64, rank), 0.0
		for i, count := range counts {
			if row := m.Factors[mode].RawRowView(i); count > 0 {
				floats.Add(sums, floats.MulTo(squares[mode].RawRowView(i), row, row))
				filled++
			}
		}
		floats.Mul(totals, sums)
		cells *= filled
	}
	shares = make([]float64, rank)
	index, fiber := make([]int, last), make([]float64, rank)
	for first := 0; first < x.Len(); first += shape[last] {
		clear(fiber)
		for gap := range x.Gaps(first, first+shape[last]) {
			floats.Add(fiber, squares[last].RawRowView(gap-first))
		}
		for mode, i := range index {
			floats.Mul(fiber, squares[mode].RawRowView(i))
		}
		floats.Add(shares, fiber)
		shape[:last].Next(index)
	}
	floats.Div(shares, totals)
	return shares, 1 - float64(x.Len()-x.Summary().Missing)/cells
}

// imputation counts the cells that the imputed array cannot fill.
func imputation(data *Data, m *Model) (f Finding) {
	if !data.Imputes {
		return f
	}
	set, unfilled := data.Set(), 0
	for i, b := range data.Blocks() {
		x, own, inverse := b.Tensor, m.Of(set, i), b.InputUnits()
		index := make([]int, x.Order())
		for gap := range x.Gaps(0, x.Len()) {
			x.Shape().Index(index, gap)
			if math.IsNaN(inverse(own.At(index), index)) {
				unfilled++
			}
		}
	}
	if unfilled > 0 {
		f.warn(problem.NotImputed, "%s of the imputed array could not be filled in, and stay NaN. They lie in a slice that has no "+
			"value, or in a fiber that had none to center by. Drop those labels with reshape.where, or center across another axis.",
			english.Plural(unfilled, "cell", ""))
	}
	return f
}
