package decompose

import (
	"cmp"

	"github.com/tpipe-dev/tpipe/decompose/internal/contract"
	"github.com/tpipe-dev/tpipe/decompose/internal/gaps"
	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/decompose/internal/team"
)

const (
	filledSweeps  = 10 // sweeps that treat the model's guess for a missing cell as data
	priorStrength = 3  // pseudo-observations per parameter that keep missing cells near the mean
)

// missingCells corrects the systems of the tensor that has its mean μ in the gaps. At first it puts the
// last sweep's model there instead. From then on it gives the gaps a weight that vanishes with the error.
type missingCells struct {
	*als
	prior  float64
	weight float64
	sums   *gaps.Sums

	filling  bool
	guess    contract.Factors // the model that fills the gaps
	crossed  *gaps.Sums       // against guess
	adjusted []kernel.Matrix  // the MTTKRPs of the tensor filled with it

	workers []rowWorker
	work    []rowWork // by mode
	task    team.Task
	mode    int
	current kernel.Matrix // the sums of that mode
	terms   []float64
}

func newMissingCells(a *als) *missingCells {
	parameters := 0
	for _, n := range a.x.Shape() {
		parameters += a.rank * n
	}
	m := &missingCells{als: a, sums: gaps.NewSums(a.kernel, a.team, a.gaps, a.rank, nil)}
	m.prior = priorStrength * float64(parameters) / float64(a.x.Len()) * a.SumSquares / cmp.Or(a.spread(), a.SumSquares)
	m.task, m.terms = m.solveRows, make([]float64, m.sums.Offset(a.rank))
	for range a.team.Size() {
		m.workers = append(m.workers, newRowWorker(a))
	}
	for mode := range a.x.Order() {
		m.work = append(m.work, a.divideRows(mode))
	}
	if a.opts.From == nil {
		m.guess = contract.NewFactors(a.x.Shape(), a.rank)
		m.crossed = gaps.NewSums(a.kernel, a.team, a.gaps, a.rank, m.guess)
		for _, n := range a.x.Shape() {
			m.adjusted = append(m.adjusted, kernel.NewMatrix(a.rank, n))
		}
	}
	return m
}

// spread returns Σ (x − μ)², or zero if the values differ by no more than the rounding of their mean.
func (d *data) spread() float64 {
	if d.Spread < 1e-26*d.SumSquares {
		return 0
	}
	return d.Spread
}

func (a *als) filledSweeps() int {
	if a.missing == nil || a.opts.From != nil {
		return 0
	}
	return filledSweeps
}

func (m *missingCells) beginSweep(n int) {
	m.weight = m.prior * (m.score.unexplained + m.score.penalty)
	m.filling = n > 1 && n <= m.filledSweeps()
	if m.filling {
		m.guess.CopyFrom(m.now.Factors)
		m.crossed.Forget()
	} else if n <= m.filledSweeps() {
		m.weight = 1 // the first sweep takes μ as it is
	}
}

func (m *missingCells) solve(mode int) {
	f := m.now.Factors[mode].Matrix
	switch {
	case m.filling:
		m.solveSystem(m.system, mode, f, m.refilled(mode))
	case m.weight == 1:
		m.solveSystem(m.system, mode, f, m.mttkrp[mode])
	default:
		const sharedWork = 1 << 18
		m.mode, m.current = mode, m.sums.Over(m.now.Factors, mode)
		m.team.Each(m.work[mode].items(), m.current.Rows*(m.rank*m.rank*m.rank+128) >= sharedWork, m.task)
	}
}

// refilled returns the MTTKRP of the tensor with the guess in its gaps: it gains Σ zᵣ·(guess − μ).
func (m *missingCells) refilled(mode int) kernel.Matrix {
	sums, b, guess := m.crossed.Over(m.now.Factors, mode), m.adjusted[mode], m.terms[:m.rank]
	for p := range sums.Rows {
		for _, i := range m.gaps.Slices(mode, p) {
			m.guess[mode].Column(guess, i)
			for r := range m.rank {
				terms := sums.Row(p)[m.crossed.Offset(r):]
				sum := m.mttkrp[mode].At(r, i) - m.Mean*terms[0]
				for s, v := range guess {
					sum += v * terms[1+s]
				}
				b.Set(r, i, sum)
			}
		}
	}
	return b
}

// stray returns Σ (M − μ)² = Σ M² − 2μ Σ M + Σ μ² over the missing cells.
func (m *missingCells) stray(it iterate, mode int) float64 {
	sums, table := m.sums.Over(it.Factors, mode), m.sums.Table(it.Factors, mode)
	stray := float64(m.Missing) * m.Mean * m.Mean
	for p := range sums.Rows {
		m.kernel.Scale(m.terms, 2, sums.Row(p)[:len(m.terms)]) // a pair stands for two terms of M²
		for r := range m.rank {
			m.terms[m.sums.Offset(r)] *= -m.Mean
			m.terms[m.sums.Offset(r)+1+r] /= 2
		}
		for _, i := range m.gaps.Slices(mode, p) {
			stray += m.kernel.Dot(m.terms, table.Row(i)[:len(m.terms)])
		}
	}
	return max(stray, 0)
}
