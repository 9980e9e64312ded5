package decompose

import (
	"cmp"

	"github.com/tpipe-dev/tpipe/decompose/internal/contract"
	"github.com/tpipe-dev/tpipe/decompose/internal/gaps"
	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/decompose/internal/pool"
)

const (
	filledSweeps  = 10 // sweeps that treat the model's guess for a missing cell as data
	priorStrength = 3  // pseudo-observations per parameter that keep missing cells near the mean
)

// missingCells corrects the systems of the tensor that has its mean μ in the gaps. At first it puts the
// last sweep's model there instead. From then on it gives the gaps a weight that vanishes with the error.
type missingCells struct {
	als   *als
	index *gaps.Index
	rank  int
	mean  float64 // μ

	prior  float64 // a gap's weight, per unit of the relative error
	weight float64 // of a gap in this sweep; an observed cell has 1
	sums   *gaps.Sums

	filling  bool
	imputer  contract.Factors // the model that fills the gaps
	crossed  *gaps.Sums       // of the current model against the imputer
	adjusted []kernel.Matrix  // the MTTKRPs of the tensor with the imputer in its gaps

	workers  []rowWorker
	work     []rowWork // by mode
	task     pool.Task
	mode     int
	modeSums kernel.Matrix // the sums over the gaps, for the mode being solved
	terms    []float64
}

func newMissingCells(a *als) *missingCells {
	parameters := 0
	for _, n := range a.shape {
		parameters += a.rank * n
	}
	m := &missingCells{als: a, index: a.data.gaps, rank: a.rank, mean: a.data.summary.Mean}
	m.sums = gaps.NewSums(a.kernel, a.pool, m.index, a.rank, nil)
	m.prior = priorStrength * float64(parameters) / float64(a.shape.Cells()) * a.data.summary.SumSquares / cmp.Or(a.data.spread(), a.data.summary.SumSquares)
	m.task, m.terms = m.solveRows, make([]float64, m.sums.Offset(a.rank))
	for range a.pool.Size() {
		m.workers = append(m.workers, newRowWorker(a))
	}
	for mode := range len(a.shape) {
		m.work = append(m.work, a.divideRows(mode))
	}
	if a.opts.From == nil {
		m.imputer = contract.NewFactors(a.shape, a.rank)
		m.crossed = gaps.NewSums(a.kernel, a.pool, a.data.gaps, a.rank, m.imputer)
		for _, n := range a.shape {
			m.adjusted = append(m.adjusted, kernel.NewMatrix(a.rank, n))
		}
	}
	return m
}

// spread returns Σ (x − μ)², or zero if the values differ by no more than the rounding of their mean.
func (d *data) spread() float64 {
	if d.summary.Spread < 1e-26*d.summary.SumSquares {
		return 0
	}
	return d.summary.Spread
}

func (a *als) filledSweeps() int {
	if a.missing == nil || a.opts.From != nil {
		return 0
	}
	return filledSweeps
}

func (m *missingCells) beginSweep(n int) {
	m.weight = m.prior * (m.als.score.relativeSSE + m.als.score.penalty)
	m.filling = n > 1 && n <= m.als.filledSweeps()
	if m.filling {
		m.imputer.CopyFrom(m.als.current.Factors)
		m.crossed.Forget()
	} else if n <= m.als.filledSweeps() {
		m.weight = 1 // the first sweep takes μ as it is
	}
}

func (m *missingCells) solve(mode int) {
	f := m.als.current.Factors[mode].Matrix
	switch {
	case m.filling:
		m.als.solveSystem(m.als.system, mode, f, m.refilled(mode))
	case m.weight == 1:
		m.als.solveSystem(m.als.system, mode, f, m.als.mttkrp[mode])
	default:
		const sharedWork = 1 << 18
		m.mode, m.modeSums = mode, m.sums.Over(m.als.current.Factors, mode)
		m.als.pool.Each(m.work[mode].items(), m.modeSums.Rows*(m.rank*m.rank*m.rank+128) >= sharedWork, m.task)
	}
}

// refilled returns the MTTKRP of the tensor with the guess in its gaps: it gains Σ zᵣ·(guess − μ).
func (m *missingCells) refilled(mode int) kernel.Matrix {
	sums, b, imputer := m.crossed.Over(m.als.current.Factors, mode), m.adjusted[mode], m.terms[:m.rank]
	for p := range sums.Rows {
		for _, i := range m.index.Slices(mode, p) {
			m.imputer[mode].Column(imputer, i)
			for r := range m.rank {
				terms := sums.Row(p)[m.crossed.Offset(r):]
				sum := m.als.mttkrp[mode].At(r, i) - m.mean*terms[0]
				for s, v := range imputer {
					sum += v * terms[1+s]
				}
				b.Set(r, i, sum)
			}
		}
	}
	return b
}

// imputedSS returns Σ (M − μ)² = Σ M² − 2μ Σ M + Σ μ² over the missing cells.
func (m *missingCells) imputedSS(it iterate, mode int) float64 {
	sums, table := m.sums.Over(it.Factors, mode), m.sums.Table(it.Factors, mode)
	imputedSS := float64(m.als.data.summary.Missing) * m.mean * m.mean
	for p := range sums.Rows {
		m.als.kernel.Scale(m.terms, 2, sums.Row(p)[:len(m.terms)]) // a pair stands for two terms of M²
		for r := range m.rank {
			m.terms[m.sums.Offset(r)] *= -m.mean
			m.terms[m.sums.Offset(r)+1+r] /= 2
		}
		for _, i := range m.index.Slices(mode, p) {
			imputedSS += m.als.kernel.Dot(m.terms, table.Row(i)[:len(m.terms)])
		}
	}
	return max(imputedSS, 0)
}
