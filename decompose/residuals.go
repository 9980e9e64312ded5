package decompose

import (
	"context"
	"math"

	"github.com/tpipe-dev/tpipe/decompose/internal/contract"
	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/decompose/internal/team"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Measure compares a model with the observed cells of x, skipping slices whose factor row is NaN.
func Measure(x *tensor.Dense, m *Model, threads int) Residuals {
	k, t := anyKernel(), team.New(context.Background(), threads)
	defer t.Close()
	x, unit := x.Moderated()
	residuals := measure(k, t, x, m.inKernelForm(k, unit))
	residuals.Unit = unit
	return residuals
}

// meter reads a tensor as a matrix whose rows are indexed by the modes before split, and sums
// the residuals of each row and column. It never holds more of the model than a block.
type meter struct {
	kernel  kernel.Kernel
	x       *tensor.Dense
	factors contract.Factors
	split   int
	right   kernel.Matrix // the Khatri-Rao product of the modes from split on
}

// tally is one share's sums: by slice in the modes before the split, and by column.
type tally struct {
	slices  [][]Misfit
	columns []Misfit
}

func measure(k kernel.Kernel, t *team.Team, x *tensor.Dense, f contract.Factors) Residuals {
	shape := x.Shape()
	m := meter{kernel: k, x: x, factors: f, split: contract.Split(shape)}
	rows, columns := shape[:m.split].Cells(), shape[m.split:].Cells()
	m.right = kernel.NewMatrix(f[0].Rows, columns)
	for r := range m.right.Rows {
		copy(m.right.Row(r), f[m.split:].Outer(k, r))
	}
	tallies := make([]tally, min(16, contract.Shares(rows, columns)))
	t.Each(len(tallies), true, func(_, share int) {
		tallies[share] = tally{newMisfits(shape[:m.split]), make([]Misfit, columns)}
		from, to := team.Part(rows, len(tallies), share)
		for ; from < to && t.Err() == nil; from += meterRows {
			m.addRows(tallies[share], from, min(meterRows, to-from))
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

func (m *meter) addRows(t tally, first, count int) {
	var (
		indices [meterRows][contract.MaxOrder]int
		sums    [meterRows]Misfit
		scores  [meterRows * MaxRank]float64
		cells   [meterRows * meterColumns]float64
	)
	left := kernel.View(scores[:], count, m.right.Rows)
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
		model := kernel.View(cells[:], count, min(meterColumns, m.right.Cols-j))
		m.kernel.Mul(model, left, m.right.Block(0, j, m.right.Rows, model.Cols))
		for i := range count {
			sums[i].add(m.compare(t.columns[j:], model.Row(i), (first+i)*m.right.Cols+j))
		}
	}
	for i, sum := range sums[:count] {
		for mode, slice := range indices[i][:m.split] {
			t.slices[mode][slice].add(sum)
		}
	}
}

// compare adds the cells from an offset on to their columns, and returns their sum.
func (m *meter) compare(columns []Misfit, model []float64, offset int) (sum Misfit) {
	if m.x.Summary().Missing > 0 {
		for gap := range m.x.Gaps(offset, offset+len(model)) {
			model[gap-offset] = math.NaN()
		}
	}
	columns = columns[:len(model)]
	for j, v := range m.x.Filled()[offset:][:len(model)] {
		if residual := v - model[j]; !math.IsNaN(residual) {
			cell := Misfit{1, v * v, residual * residual}
			sum.add(cell)
			columns[j].add(cell)
		}
	}
	return sum
}

func (m *meter) combine(tallies []tally) Residuals {
	shape := m.x.Shape()
	total, index := Residuals{Slices: newMisfits(shape)}, make([]int, len(shape)-m.split)
	for _, t := range tallies {
		for mode, slices := range t.slices {
			for i, slice := range slices {
				total.Slices[mode][i].add(slice)
			}
		}
		for _, column := range t.columns {
			for mode, i := range index {
				total.Slices[m.split+mode][i].add(column)
			}
			shape[m.split:].Next(index)
		}
	}
	for _, slice := range total.Slices[0] {
		total.add(slice)
	}
	return total
}

func (m *Misfit) add(other Misfit) {
	m.Observed += other.Observed
	m.SS += other.SS
	m.SSE += other.SSE
}
