// Package pca sets a CP model against principal component analysis of the same data, unfolded into a matrix.
package pca

import (
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/internal/top"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Comparison holds the PCA models that are nearest to a CP model in size.
type Comparison struct {
	Axis       string `json:"axis"`       // whose labels are the rows
	Parameters int    `json:"parameters"` // of the CP model
	Sampled    bool   `json:"sampled"`    // the figures are estimated from some rows and columns
	// Fits are the largest PCA with no more parameters than the CP model, if there is one, and the next.
	Fits []Fit `json:"fits"`
}

// Fit is one PCA.
type Fit struct {
	Components int          `json:"components"`
	Parameters int          `json:"parameters"`
	R2X        tensor.Float `json:"r2x"`
}

// Compare unfolds the blocks side by side along a mode that all of them have, and fits PCA to the observed cells, with
// no further centering. r2x is the model's. Of a large tensor it reads only a sample. It returns nil if nothing can be fitted.
func Compare(ctx context.Context, set *tensor.Set, m *decompose.Model, r2x float64, mode, threads int) (*Comparison, error) {
	u := unfold(set, mode)
	c := &Comparison{Axis: set.Axes[mode].Name, Parameters: parameters(set, m), Sampled: u.share < 1}
	x, err := tensor.New(tensor.Numbered(1, len(u.rows), len(u.columns)), u.cells(func(b int, index []int) float64 {
		return set.Blocks[b].X.At(index...)
	}))
	if err != nil || x.Summary().SumSquares == 0 {
		return nil, err
	}
	observed := x.Observed()
	rows, columns := nonzero(observed[1]), nonzero(observed[2])
	allRows, allColumns := rows*u.height/len(u.rows), columns*u.width/len(u.columns)
	size := func(k, rows, columns int) int { return k * (rows + columns - k) }
	equal := 0
	for equal < min(rows, columns) && size(equal+1, allRows, allColumns) <= c.Parameters {
		equal++
	}
	modelled := u.unexplained(x, m)
	for k := max(equal, 1); k <= min(equal+1, rows, columns); k++ {
		fit, err := leastSquares(ctx, x, k, threads)
		if err != nil {
			return nil, context.Cause(ctx) // otherwise the data does not suit a fit
		}
		own, left := Fit{Components: k, Parameters: size(k, allRows, allColumns)}, 1-fit.R2X()
		if n := float64(fit.Observed); c.Sampled {
			// A sample has more parameters for each cell, and so fits more of its noise. And it may be easier or harder
			// than the whole, which the CP model's error on it tells.
			left *= (1 - float64(own.Parameters)*u.share/n) / max(1-float64(size(k, rows, columns))/n, 1e-3)
			left += 1 - r2x - modelled
		}
		own.R2X = tensor.Float(min(max(1-left, 0), 1))
		c.Fits = append(c.Fits, own)
	}
	return c, nil
}

// leastSquares fits k components to a matrix, which has a leading axis of length 1. A CP fit draws its guesses for the
// gaps towards the mean, the more so the more parameters it has. That would wrong PCA, so plain sweeps finish the fit.
func leastSquares(ctx context.Context, x *tensor.Dense, k, threads int) (decompose.Residuals, error) {
	opts := decompose.DefaultOptions()
	opts.Tolerance, opts.MaxSweeps, opts.Threads = 1e-4, 30, threads
	fit, err := decompose.CP(ctx, x, k, opts)
	if err != nil {
		return decompose.Residuals{}, err
	} else if x.Summary().Missing == 0 {
		return fit.Residuals, nil
	}
	for _, mode := range []int{2, 1, 2, 1} {
		if fit.Factors[mode], err = decompose.Scores(ctx, x, &fit.Model, mode, false); err != nil {
			return decompose.Residuals{}, err
		}
	}
	return decompose.Measure(ctx, x, &fit.Model, threads)
}

func nonzero(counts []int) int {
	return len(slices.DeleteFunc(counts, func(count int) bool { return count == 0 }))
}

// parameters counts a model's free numbers: its loadings and weights, less one for each vector of unit length.
func parameters(set *tensor.Set, m *decompose.Model) int {
	each := len(set.Blocks) - len(m.Factors)
	for _, f := range m.Factors {
		for i := range f.RawMatrix().Rows {
			if !math.IsNaN(f.At(i, 0)) {
				each++
			}
		}
	}
	return each * m.Rank()
}

// unfolding is some rows and columns of the blocks, laid side by side.
type unfolding struct {
	set           *tensor.Set
	mode          int
	height, width int
	rows, columns []int
	share         float64 // of all the cells
	unit          float64 // divides the values, so that their squares are safe
}

func unfold(set *tensor.Set, mode int) *unfolding {
	const whole, sample, side = 1 << 18, 1 << 17, 362
	u := &unfolding{set: set, mode: mode, height: len(set.Axes[mode].Labels)}
	u.width = set.Len() / u.height
	rows, columns := u.height, u.width
	if set.Len() > whole {
		rows = min(rows, max(side, sample/columns))
		columns = min(columns, sample/rows)
	}
	random := rand.New(rand.NewPCG(0, 0))
	u.rows, u.columns, u.share = pick(rows, u.height, random), pick(columns, u.width, random), float64(rows*columns)/float64(set.Len())
	for _, b := range set.Blocks {
		u.unit = max(u.unit, b.Scale*b.X.Summary().MaxAbs)
	}
	return u
}

// pick returns so many of the numbers below n, in order, by Floyd's method.
func pick(count, n int, random *rand.Rand) []int {
	if count == n {
		return top.Count(n)
	}
	picked := map[int]bool{}
	for last := n - count; last < n; last++ {
		if i := random.IntN(last + 1); picked[i] {
			picked[last] = true
		} else {
			picked[i] = true
		}
	}
	return slices.Sorted(maps.Keys(picked))
}

// cells lays out the values that a function gives for each block and index.
func (u *unfolding) cells(value func(block int, index []int) float64) []float64 {
	cells, first, block := tensor.Alloc(len(u.rows)*len(u.columns)), 0, 0
	for j, column := range u.columns {
		for column-first >= u.set.Blocks[block].X.Len()/u.height {
			first, block = first+u.set.Blocks[block].X.Len()/u.height, block+1
		}
		b := u.set.Blocks[block]
		own, slice, index := slices.Index(b.Modes, u.mode), slices.Clone(b.X.Shape()), make([]int, b.X.Order())
		slice[own] = 1
		slice.Index(index, column-first)
		for i, row := range u.rows {
			index[own] = row
			cells[i*len(u.columns)+j] = b.Scale * value(block, index) / u.unit
		}
	}
	return cells
}

// unexplained returns the model's 1 − R2X on a sample x.
func (u *unfolding) unexplained(x *tensor.Dense, m *decompose.Model) (sum float64) {
	if u.share == 1 {
		return 0
	}
	var models []*decompose.Model
	for block := range u.set.Blocks {
		models = append(models, m.Of(u.set, block))
	}
	for offset, model := range u.cells(func(block int, index []int) float64 { return models[block].At(index) }) {
		if residual := x.Cell(offset) - model; !math.IsNaN(residual) {
			sum += residual * residual
		}
	}
	return sum / x.Summary().SumSquares
}
