package decompose

import (
	"slices"

	"github.com/tpipe-dev/tpipe/decompose/internal/gaps"
	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/decompose/internal/solve"
)

// rowWorker solves the weighted systems of single slices.
type rowWorker struct {
	four   *solve.Four
	system *solve.System
	x, b   kernel.Matrix
	shifts []float64
}

const rowBatch = 256

func newRowWorker(a *als) rowWorker {
	return rowWorker{
		solve.NewFour(a.rank),
		solve.New(a.kernel, a.rank),
		kernel.NewMatrix(a.rank, rowBatch),
		kernel.NewMatrix(a.rank, rowBatch),
		make([]float64, a.rank),
	}
}

// rowWork divides a mode's patterns of gaps: those of one slice go four at a time, and the others' slices share a factorization.
type rowWork struct {
	fours  [][4]int
	shared []int
}

func (w *rowWork) items() int { return len(w.fours) + len(w.shared) }

func divideRows(index *gaps.Index, own int) (w rowWork) {
	var lone []int
	for p := range index.Patterns(own) {
		if len(index.Slices(own, p)) == 1 {
			lone = append(lone, p)
		} else {
			w.shared = append(w.shared, p)
		}
	}
	for four := range slices.Chunk(lone, 4) {
		last := len(four) - 1
		w.fours = append(w.fours, [4]int{four[0], four[min(1, last)], four[min(2, last)], four[last]})
	}
	return w
}

func (m *missingCells) solveRows(worker, item int) {
	w := &m.work[m.own]
	if item >= len(w.fours) {
		m.solvePattern(worker, w.shared[item-len(w.fours)])
	} else if !m.solveFour(m.workers[worker].four, &w.fours[item]) {
		four := w.fours[item]
		for _, p := range slices.Compact(four[:]) {
			m.solvePattern(worker, p)
		}
	}
}

// solveFour is solvePattern for four slices. It fails if a system is singular.
func (m *missingCells) solveFour(s *solve.Four, patterns *[4]int) bool {
	var (
		sums [4][]float64
		at   [4]int
		rhs  [4]float64
	)
	for lane, p := range patterns {
		sums[lane] = m.axisSums.Data[p*m.axisSums.Stride:]
		at[lane] = m.index.Slices(m.own, p)[0]
	}
	excess := 1 - m.weight
	normal := &m.term.system.Gram
	mttkrp := &m.term.rhs
	a, mode := m.term.als, m.term.block.modes[m.own]
	f := &a.current.Factors[mode]
	for r := range m.rank {
		first, row := m.sums.Offset(r), mttkrp.Data[r*mttkrp.Stride:]
		for lane := range rhs {
			rhs[lane] = row[at[lane]] - excess*m.mean*sums[lane][first]
		}
		s.SetRow(r, normal.Data[r*normal.Stride:], excess, sums[0][first+1:], sums[1][first+1:], sums[2][first+1:], sums[3][first+1:], &rhs)
	}
	if a.nonnegative[mode] {
		for r := range m.rank {
			row := f.Data[r*f.Stride:]
			s.SetSolution(r, row[at[0]], row[at[1]], row[at[2]], row[at[3]])
		}
		if !s.Nonnegative(m.term.system.Diag, a.effort) {
			return false
		}
	} else if !s.Solve(m.term.system.Diag) {
		return false
	}
	for r := range m.rank {
		row := f.Data[r*f.Stride:]
		row[at[0]], row[at[1]], row[at[2]], row[at[3]] = s.Solution(r)
	}
	return true
}

// patternEquations takes from the term's system what a pattern's gaps add to it beyond their weight. The right-hand
// side of each slice with that pattern is the term's less shifts.
func (m *missingCells) patternEquations(dst *solve.System, shifts []float64, p int) {
	sums, excess, gram := m.axisSums.Row(p), 1-m.weight, dst.Gram
	copy(dst.Diag, m.term.system.Diag)
	for r := range m.rank {
		row, full := gram.Row(r), m.term.system.Gram.Row(r)
		for s, term := range sums[m.sums.Offset(r)+1:][:r+1] {
			row[s] = full[s] - excess*term
			gram.Data[s*gram.Stride+r] = row[s]
		}
		shifts[r] = excess * m.mean * sums[m.sums.Offset(r)]
	}
}

// solvePattern solves the slices that have one pattern of gaps.
func (m *missingCells) solvePattern(worker, p int) {
	w, a, mode := &m.workers[worker], m.term.als, m.term.block.modes[m.own]
	f, mttkrp := a.current.Factors[mode].Matrix, m.term.rhs
	m.patternEquations(w.system, w.shifts, p)
	for slices := m.index.Slices(m.own, p); len(slices) > 0; {
		batch := slices[:min(len(slices), rowBatch)]
		slices = slices[len(batch):]
		x, b := w.x.Block(0, 0, m.rank, len(batch)), w.b.Block(0, 0, m.rank, len(batch))
		for r, shift := range w.shifts {
			for j, i := range batch {
				x.Set(r, j, f.At(r, i))
				b.Set(r, j, mttkrp.At(r, i)-shift)
			}
		}
		a.solveSystem(w.system, mode, x, b)
		for r := range m.rank {
			for j, i := range batch {
				f.Set(r, i, x.At(r, j))
			}
		}
	}
}
