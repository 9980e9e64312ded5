package decompose

import (
	"context"
	"math"
	"slices"

	"github.com/tpipe-dev/tpipe/decompose/internal/contract"
	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/decompose/internal/pool"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Measure compares a model with the observed cells of x, skipping slices whose factor row is NaN.
func Measure(ctx context.Context, x tensor.Data, m *Model, threads int) (Residuals, error) {
	workers := pool.New(ctx, threads)
	defer workers.Close()
	return measureSet(anyKernel(), workers, x.Set(), m), workers.Err()
}

func measureSet(k kernel.Kernel, workers *pool.Pool, set *tensor.Set, m *Model) Residuals {
	total := newResiduals(set)
	for i, b := range set.Blocks {
		x, unit := b.X.Rescaled()
		own := measure(k, workers, x, m.Of(set, i).inKernelForm(k, unit))
		total.addBlock(set, i, unit, own, func(axis, slice int) (int, int) { return b.Modes[axis], slice })
	}
	return total
}

// measure is Measure for the factors of a fit.
func (d *data) measure(workers *pool.Pool, views ...contract.Factors) Residuals {
	total := newResiduals(d.set)
	for i, b := range d.blocks {
		total.addBlock(d.set, b.index, b.unit, measure(d.kernel, workers, b.x, views[i]), func(own, slice int) (int, int) {
			m := d.modes[b.modes[own]]
			return m.axis, m.kept[b.row(own, slice)]
		})
	}
	return total
}

func newResiduals(set *tensor.Set) Residuals {
	return Residuals{Slices: newMisfits(set.Axes.Shape()), ByBlock: make([]Misfit, len(set.Blocks)), Unit: 1}
}

// addBlock adds the residuals of a block, whose values were divided by unit. place finds its slices in the set.
func (r *Residuals) addBlock(set *tensor.Set, block int, unit float64, own Residuals, place func(axis, slice int) (int, int)) {
	scale := set.Blocks[block].Scale * unit
	weight := scale * scale
	if !set.Coupled() {
		weight, r.Unit = 1, unit
	}
	weighted := func(m Misfit) Misfit { return Misfit{m.Observed, weight * m.SS, weight * m.SSE} }
	r.ByBlock[block] = weighted(own.Misfit)
	r.Add(r.ByBlock[block])
	for axis, slices := range own.Slices {
		for slice, m := range slices {
			if mode, i := place(axis, slice); mode != noAxis {
				r.Slices[mode][i].Add(weighted(m))
			}
		}
	}
}

// meter reads a tensor as a matrix whose rows are indexed by the modes before split, and sums
// the residuals of each row and column. It never holds more of the model than a block.
type meter struct {
	kernel  kernel.Kernel
	x       *tensor.Dense
	cells   tensor.Storage
	factors contract.Factors
	split   int
	right   kernel.Matrix // the Khatri-Rao product of the modes from split on
}

// tally is one share's sums: by slice in the modes before the split, and by column.
type tally struct {
	first   int // of the first mode's slices, of which it has only those that the share reaches
	slices  [][]Misfit
	columns []Misfit
}

func measure(k kernel.Kernel, workers *pool.Pool, x *tensor.Dense, f contract.Factors) Residuals {
	shape := x.Shape()
	m := meter{kernel: k, x: x, cells: x.Storage(), factors: f, split: contract.Split(shape)}
	rows, columns := shape[:m.split].Cells(), shape[m.split:].Cells()
	m.right = kernel.NewMatrix(f[0].Rows, columns)
	for r := range m.right.Rows {
		copy(m.right.Row(r), f[m.split:].Outer(k, r))
	}
	tallies := make([]tally, min(16, contract.Shares(rows, columns)))
	workers.Each(len(tallies), true, func(_, share int) {
		from, to := pool.Part(rows, len(tallies), share)
		reached, each := slices.Clone(shape[:m.split]), rows/shape[0]
		reached[0] = (to+each-1)/each - from/each
		tallies[share] = tally{from / each, newMisfits(reached), make([]Misfit, columns)}
		for b := new(meterBuffers); from < to && workers.Err() == nil; from += meterRows {
			m.addRows(tallies[share], b, from, min(meterRows, to-from))
		}
	})
	return m.combine(tallies)
}

func newMisfits(shape tensor.Shape) [][]Misfit {
	misfits := make([][]Misfit, len(shape))
	for mode, n := range shape {
		misfits[mode] = make([]Misfit, n)
	}
	return misfits
}

const meterRows, meterColumns = 8, 256

type piece [meterRows * meterColumns]float64

// squares sums down a column.
func (p *piece) squares(c int) float64 {
	const w = meterColumns
	c &= w - 1
	return (p[c]*p[c] + p[w+c]*p[w+c]) + (p[2*w+c]*p[2*w+c] + p[3*w+c]*p[3*w+c]) +
		((p[4*w+c]*p[4*w+c] + p[5*w+c]*p[5*w+c]) + (p[6*w+c]*p[6*w+c] + p[7*w+c]*p[7*w+c]))
}

// meterBuffers is one worker's room.
type meterBuffers struct {
	scores            [meterRows * MaxRank]float64
	values, residuals piece
}

func (m *meter) addRows(t tally, b *meterBuffers, first, count int) {
	var (
		indices [meterRows][contract.MaxOrder]int
		sums    [meterRows]Misfit
	)
	clear(b.values[count*meterColumns:])
	clear(b.residuals[count*meterColumns:])
	left := kernel.View(b.scores[:], count, m.right.Rows)
	for i := range count {
		index := indices[i][:m.split]
		m.x.Shape()[:m.split].Index(index, first+i)
		row := m.factors[0].Column(left.Row(i), index[0])
		for mode := 1; mode < m.split; mode++ {
			for r := range row {
				row[r] *= m.factors[mode].At(r, index[mode])
			}
		}
	}
	for j := 0; j < m.right.Cols; j += meterColumns {
		columns := t.columns[j:min(j+meterColumns, m.right.Cols)]
		m.kernel.Mul(kernel.Matrix{Data: b.residuals[:], Rows: count, Cols: len(columns), Stride: meterColumns}, left,
			m.right.Block(0, j, m.right.Rows, len(columns)))
		for i := range count {
			values := b.values[i*meterColumns:][:len(columns)]
			sums[i].Add(m.compare(columns, b.residuals[i*meterColumns:][:len(columns)], values, (first+i)*m.right.Cols+j))
		}
		for c := range columns {
			columns[c].Add(Misfit{count, b.values.squares(c), b.residuals.squares(c)})
		}
	}
	for i, sum := range sums[:count] {
		indices[i][0] -= t.first
		for mode, slice := range indices[i][:m.split] {
			t.slices[mode][slice].Add(sum)
		}
	}
}

// compare turns a piece of the model into its residuals, beside the values, and returns their sum. A cell that
// is missing, or that the model does not know, becomes zero in both and leaves its column's count.
func (m *meter) compare(columns []Misfit, model, values []float64, offset int) Misfit {
	ahead := meterColumns
	if m.right.Cols <= 4*meterColumns {
		ahead = meterRows * m.right.Cols
	}
	cells := kernel.CellsAt(&m.cells, offset, 1, len(model), len(model))
	next := kernel.CellsAt(&m.cells, min(offset+ahead, m.x.Len()-1), 1, 1, 1)
	m.kernel.Do(&kernel.Product{
		Dst: kernel.Vector(model), A: kernel.Vector([]float64{-1}), B: cells.Matrix, Narrow: cells.Narrow,
		Accumulate: true, Next: next.Address(),
	})
	m.kernel.Widen(values, &m.cells, offset)
	observed := len(values)
	skip := func(j int) {
		model[j], values[j], observed = 0, 0, observed-1
		columns[j].Observed--
	}
	for gap := range m.x.Gaps(offset, offset+len(model)) {
		skip(gap - offset)
	}
	sse := m.kernel.Dot(model, model)
	if math.IsNaN(sse) {
		for j, residual := range model {
			if math.IsNaN(residual) {
				skip(j)
			}
		}
		sse = m.kernel.Dot(model, model)
	}
	return Misfit{observed, m.kernel.Dot(values, values), sse}
}

func (m *meter) combine(tallies []tally) Residuals {
	shape := m.x.Shape()
	total, index := Residuals{Slices: newMisfits(shape)}, make([]int, len(shape)-m.split)
	for _, t := range tallies {
		for mode, slices := range t.slices {
			sums := total.Slices[mode]
			if mode == 0 {
				sums = sums[t.first:]
			}
			for i, slice := range slices {
				sums[i].Add(slice)
			}
		}
		for _, column := range t.columns {
			for mode, i := range index {
				total.Slices[m.split+mode][i].Add(column)
			}
			shape[m.split:].Next(index)
		}
	}
	for _, slice := range total.Slices[0] {
		total.Add(slice)
	}
	return total
}

// Add counts more cells in.
func (m *Misfit) Add(other Misfit) {
	m.Observed += other.Observed
	m.SS += other.SS
	m.SSE += other.SSE
}
