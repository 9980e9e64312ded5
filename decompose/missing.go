package decompose

import (
	"cmp"
	"slices"

	"github.com/tpipe-dev/tpipe/decompose/internal/contract"
	"github.com/tpipe-dev/tpipe/decompose/internal/gaps"
	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/decompose/internal/pool"
)

const (
	filledSweeps  = 10 // sweeps that treat the model's guess for a missing cell as data
	priorStrength = 3  // pseudo-observations per parameter that keep missing cells near the mean
)

// missingCells corrects the normal equations of a block that has its mean μ in the gaps. At first it puts the
// last sweep's model there instead. From then on it gives the gaps a weight that vanishes with the error.
type missingCells struct {
	term   *term
	index  *gaps.Index
	rank   int
	mean   float64 // μ
	prior  float64 // a gap's weight, per unit of the relative error
	weight float64 // of a gap in this sweep; an observed cell has 1
	sums   *gaps.Sums

	filling bool
	imputer contract.Factors // the model that fills the gaps
	crossed *gaps.Sums       // of the current model against the imputer

	workers  []rowWorker
	work     []rowWork // by axis
	task     pool.Task
	own      int           // the axis being solved
	axisSums kernel.Matrix // its sums over the gaps, by pattern
	terms    []float64
}

func newMissingCells(t *term) *missingCells {
	a, b := t.als, t.block
	parameters := 0
	for _, n := range b.x.Shape() {
		parameters += a.rank * n
	}
	m := &missingCells{term: t, index: b.gaps, rank: a.rank, mean: b.summary.Mean}
	m.prior = priorStrength * float64(parameters) / float64(b.x.Len()) * b.summary.SumSquares / cmp.Or(b.spread(), b.summary.SumSquares)
	m.sums = gaps.NewSums(a.kernel, a.pool, m.index, a.rank, nil)
	m.sums.Count(t.counted, t.counts)
	m.task, m.terms = m.solveRows, make([]float64, m.sums.Offset(a.rank))
	for range a.pool.Size() {
		m.workers = append(m.workers, newRowWorker(a))
	}
	for own := range b.modes {
		m.work = append(m.work, divideRows(m.index, own))
	}
	if a.opts.From == nil {
		m.weight, m.imputer = 1, contract.NewFactors(b.x.Shape(), a.rank)
		m.crossed = gaps.NewSums(a.kernel, a.pool, m.index, a.rank, m.imputer)
	}
	return m
}

// spread returns Σ (x − μ)², or zero if the values differ by no more than the rounding of their mean.
func (b *block) spread() float64 {
	if b.summary.Spread < 1e-26*b.summary.SumSquares {
		return 0
	}
	return b.summary.Spread
}

func (a *als) filledSweeps() int {
	if a.opts.From != nil || !slices.ContainsFunc(a.terms, func(t *term) bool { return t.missing != nil }) {
		return 0
	}
	return filledSweeps
}

func (m *missingCells) beginSweep(n int) {
	a := m.term.als
	m.weight = m.prior * (a.score.relativeSSE + a.score.penalty)
	m.filling = n > 1 && n <= a.filledSweeps()
	if m.filling {
		m.imputer.CopyFrom(a.current.views[m.term.index].factors)
		m.crossed.Forget()
	} else if n <= a.filledSweeps() {
		m.weight = 1 // the first sweep takes μ as it is
	}
}

// adjust follows the term's normal equations. It refills the gaps, or takes the sums that each slice's system needs.
func (m *missingCells) adjust(v view, own int) {
	m.own = own
	if m.filling {
		m.term.rhs = m.refilled(v, own)
	} else if m.weight != 1 {
		m.axisSums = m.sums.Over(v.factors, own)
	}
}

// solve solves each slice's own system.
func (m *missingCells) solve(own int) {
	const sharedWork = 1 << 18
	m.term.als.pool.Each(m.work[own].items(), m.axisSums.Rows*(m.rank*m.rank*m.rank+128) >= sharedWork, m.task)
}

// refilled returns the MTTKRP of the tensor with the guess in its gaps: it gains Σ zᵣ·(guess − μ).
func (m *missingCells) refilled(v view, own int) kernel.Matrix {
	sums, b, imputer := m.crossed.Over(v.factors, own), m.term.room(own, m.term.rhs.Cols), m.terms[:m.rank]
	for p := range sums.Rows {
		for _, i := range m.index.Slices(own, p) {
			m.imputer[own].Column(imputer, i)
			for r := range m.rank {
				terms := sums.Row(p)[m.crossed.Offset(r):]
				sum := m.term.rhs.At(r, i) - m.mean*terms[0]
				for s, loading := range imputer {
					sum += loading * terms[1+s]
				}
				b.Set(r, i, sum)
			}
		}
	}
	return b
}

// imputedSS returns Σ (M − μ)² = Σ M² − 2μ Σ M + Σ μ² over the missing cells.
func (m *missingCells) imputedSS(v view, own int) float64 {
	sums, table := m.sums.Over(v.factors, own), m.sums.Table(v.factors, own)
	imputedSS := m.term.missingCount * m.mean * m.mean
	for p := range sums.Rows {
		m.term.als.kernel.Scale(m.terms, 2, sums.Row(p)[:len(m.terms)]) // a pair stands for two terms of M²
		for r := range m.rank {
			m.terms[m.sums.Offset(r)] *= -m.mean
			m.terms[m.sums.Offset(r)+1+r] /= 2
		}
		for _, i := range m.index.Slices(own, p) {
			imputedSS += m.term.als.kernel.Dot(m.terms, table.Row(i)[:len(m.terms)])
		}
	}
	return max(imputedSS, 0)
}
