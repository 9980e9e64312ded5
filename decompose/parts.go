package decompose

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/tpipe-dev/tpipe/decompose/internal/contract"
	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/internal/top"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// A fit can count some slices more or less than once, or hide a sample of cells. That gives it a part of a large
// tensor without a copy.

// Counts says how often each slice of one mode counts, as in a half or a bootstrap sample.
type Counts struct {
	Mode   int
	Slices []float64
}

// count makes the term's sums those of the counted slices.
func (t *term) count(c *Counts) {
	b, d := t.block, t.als.data
	own := slices.IndexFunc(b.modes, func(mode int) bool { return d.modes[mode].axis == c.Mode })
	if own < 0 {
		return
	}
	t.counted, t.sumSquares, t.missingCount = own, 0, 0
	shape, buffer := b.x.Shape(), make([]float64, 1<<12)
	for slice := range shape[own] {
		t.counts = append(t.counts, c.Slices[d.modes[b.modes[own]].kept[b.row(own, slice)]])
	}
	_, inner := shape.Around(own)
	for offset, slice, left := 0, 0, inner; offset < b.x.Len(); offset += len(buffer) {
		cells := buffer[:min(len(buffer), b.x.Len()-offset)]
		b.x.Read(cells, offset)
		for _, v := range cells {
			if math.IsNaN(v) {
				t.missingCount += t.counts[slice]
			} else {
				t.sumSquares += t.counts[slice] * v * v
			}
			if left--; left == 0 {
				if left, slice = inner, slice+1; slice == shape[own] {
					slice = 0
				}
			}
		}
	}
	t.sumSquares = cmp.Or(t.sumSquares, b.summary.SumSquares)
}

// model returns the current model. The slices that do not count have no say in its scale, and no loadings.
func (a *als) model() *Model {
	c := a.opts.Counts
	if c == nil {
		return a.data.canonicalize(a.current.Factors, a.opts.Nonnegative)
	}
	mode := slices.IndexFunc(a.data.modes, func(m mode) bool { return m.axis == c.Mode })
	for i, slice := range a.data.modes[mode].kept {
		if c.Slices[slice] == 0 {
			a.current.Factors[mode].SetColumn(i, make([]float64, a.rank))
		}
	}
	rows := top.Count(len(c.Slices))
	for slice, n := range c.Slices {
		if n == 0 {
			rows[slice] = -1
		}
	}
	return a.data.canonicalize(a.current.Factors, a.opts.Nonnegative).TakeRows(c.Mode, rows)
}

// heldOutCells hides a few observed cells of a lone tensor from a fit. Each solve sees the model's own values in
// their place. That settles within a few sweeps, as long as they are a small share of every slice.
type heldOutCells struct {
	indices   [contract.MaxOrder][]int32 // by axis, then by cell
	values    []float64
	residuals []float64
}

func newHeldOutCells(d *data, offsets []int) *heldOutCells {
	b, given := d.blocks[0], d.set.Blocks[0].X
	h, index := &heldOutCells{residuals: make([]float64, len(offsets))}, make([]int, given.Order())
	for _, offset := range offsets {
		given.Shape().Index(index, offset)
		for own, i := range index {
			at, _ := slices.BinarySearch(d.modes[b.modes[own]].kept, i)
			h.indices[own] = append(h.indices[own], int32(at))
		}
		h.values = append(h.values, given.Cell(offset)/b.unit)
	}
	return h
}

// products yields each cell with the product of component r's entries on all axes but one.
func (h *heldOutCells) products(f contract.Factors, r, except int) iter.Seq2[int, float64] {
	first, second, third := (except+1)%len(f), (except+2)%len(f), (except+3)%len(f)
	u, v, w := f[first].Row(r), f[second].Row(r), f[third].Row(r)
	return func(yield func(int, float64) bool) {
		for cell, i := range h.indices[first] {
			product := u[i] * v[h.indices[second][cell]]
			if third != except {
				product *= w[h.indices[third][cell]]
			}
			if !yield(cell, product) {
				return
			}
		}
	}
}

// measure sets the residuals to the model less the values. scales multiply the components, unless they are nil.
func (h *heldOutCells) measure(f contract.Factors, scales []float64) {
	floats.ScaleTo(h.residuals, -1, h.values)
	for r := range f[0].Rows {
		scale, own := 1.0, f[0].Row(r)
		if scales != nil {
			scale = scales[r]
		}
		for cell, product := range h.products(f, r, 0) {
			h.residuals[cell] += scale * product * own[h.indices[0][cell]]
		}
	}
}

// impute turns an axis's MTTKRP into that of the tensor with the model in the hidden cells.
func (h *heldOutCells) impute(mttkrp kernel.Matrix, f contract.Factors, own int, columnNorms []float64) {
	h.measure(f, columnNorms)
	for r := range mttkrp.Rows {
		row := mttkrp.Row(r)
		for cell, product := range h.products(f, r, own) {
			row[h.indices[own][cell]] += product * h.residuals[cell]
		}
	}
}

func (h *heldOutCells) sse(f contract.Factors) float64 {
	h.measure(f, nil)
	return floats.Dot(h.residuals, h.residuals)
}

// Part returns the data and the options that fit some slices of a mode, each as often as it is picked, starting
// from a model of the whole. A small part is copied, which is quicker. The fit's factor for that mode is then of the
// picked slices, and otherwise of all.
func Part(x tensor.Data, mode int, picked []int, opts Options) (tensor.Data, Options) {
	set := x.Set()
	n := len(set.Axes[mode].Labels)
	if slices.Contains(opts.Unimodal, mode) {
		slices.Sort(picked)
	}
	if set.Len()/n*len(picked) <= LargestCopy(set) {
		opts.From = opts.From.TakeRows(mode, picked)
		return set.Take(mode, picked), opts
	}
	opts.Counts = &Counts{mode, make([]float64, n)}
	for _, slice := range picked {
		opts.Counts.Slices[slice]++
	}
	return set, opts
}

// LargestCopy returns the most cells that Part copies.
func LargestCopy(x tensor.Data) int { return max(1<<21, x.Set().Len()/16) }

// Refit returns the options for a quick fit of a part of the data, from a fit of the whole. cells is the part's size.
// A component of noise wanders off within a few sweeps, so a large part gets no more than that.
func (f *Fit) Refit(x tensor.Data, cells int, opts Options) Options {
	const fewestSweeps, mostSweeps, work = 10, 200, 1e8
	d := &data{set: x.Set(), noiseShare: noiseShare(x.Set())}
	opts.LineSearch, opts.Tolerance = Anderson, min(1e-4, d.noiseShare/100)
	opts.MaxSweeps = min(max(work/(cells*f.Rank()), fewestSweeps), mostSweeps)
	opts.From, opts.Ridge, opts.Unmeasured = &f.Model, max(f.Ridge, lightRidge(d, f.Unexplained)), true
	opts.Search, opts.AutoRidge = false, false
	return opts
}
