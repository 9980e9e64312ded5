package decompose

import (
	"slices"

	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/decompose/internal/solve"
)

// rowWorker solves the weighted systems of single slices.
type rowWorker struct {
	four   *solve.Four
	system *solve.System
	x, b   kernel.Matrix
}

const rowBatch = 256

func newRowWorker(a *als) rowWorker {
	return rowWorker{
		solve.NewFour(a.rank),
		solve.New(a.kernel, a.rank),
		kernel.NewMatrix(a.rank, rowBatch),
		kernel.NewMatrix(a.rank, rowBatch),
	}
}

// rowWork divides a mode's patterns of gaps: those of one slice go four at a time, and the others' slices share a factorization.
type rowWork struct {
	fours  [][4]int
	shared []int
}

func (w *rowWork) items() int { return len(w.fours) + len(w.shared) }

func (a *als) divideRows(mode int) (w rowWork) {
	var lone []int
	for p := range a.data.gaps.Patterns(mode) {
		if len(a.data.gaps.Slices(mode, p)) == 1 && !a.nonnegative(mode) {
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
	w := &m.work[m.mode]
	if item >= len(w.fours) {
		m.solvePattern(worker, w.shared[item-len(w.fours)])
	} else if !m.solveFour(m.workers[worker].four, &w.fours[item]) {
		for _, p := range w.fours[item] {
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
		sums[lane] = m.modeSums.Data[p*m.modeSums.Stride:]
		at[lane] = m.index.Slices(m.mode, p)[0]
	}
	excess := 1 - m.weight
	normal := &m.als.system.Gram
	mttkrp := &m.als.mttkrp[m.mode]
	f := &m.als.current.Factors[m.mode]
	for r := range m.rank {
		first, row := m.sums.Offset(r), mttkrp.Data[r*mttkrp.Stride:]
		for lane := range rhs {
			rhs[lane] = row[at[lane]] - excess*m.mean*sums[lane][first]
		}
		s.SetRow(r, normal.Data[r*normal.Stride:], excess, sums[0][first+1:], sums[1][first+1:], sums[2][first+1:], sums[3][first+1:], &rhs)
	}
	if !s.Solve(m.als.system.Diag) {
		return false
	}
	for r := range m.rank {
		row := f.Data[r*f.Stride:]
		row[at[0]], row[at[1]], row[at[2]], row[at[3]] = s.Solution(r)
	}
	return true
}

// solvePattern takes from the full system what the gaps add to it beyond their weight.
func (m *missingCells) solvePattern(worker, p int) {
	w, sums, excess := &m.workers[worker], m.modeSums.Row(p), 1-m.weight
	normal, f, mttkrp := w.system.Gram, m.als.current.Factors[m.mode].Matrix, m.als.mttkrp[m.mode]
	copy(w.system.Diag, m.als.system.Diag)
	for r := range m.rank {
		row, full := normal.Row(r), m.als.system.Gram.Row(r)
		for s, term := range sums[m.sums.Offset(r)+1:][:r+1] {
			row[s] = full[s] - excess*term
			normal.Data[s*normal.Stride+r] = row[s]
		}
	}
	for slices := m.index.Slices(m.mode, p); len(slices) > 0; {
		batch := slices[:min(len(slices), rowBatch)]
		slices = slices[len(batch):]
		x, b := w.x.Block(0, 0, m.rank, len(batch)), w.b.Block(0, 0, m.rank, len(batch))
		for r := range m.rank {
			shift := excess * m.mean * sums[m.sums.Offset(r)]
			for j, i := range batch {
				x.Set(r, j, f.At(r, i))
				b.Set(r, j, mttkrp.At(r, i)-shift)
			}
		}
		m.als.solveSystem(w.system, m.mode, x, b)
		for r := range m.rank {
			for j, i := range batch {
				f.Set(r, i, x.At(r, j))
			}
		}
	}
}
