package decompose

import (
	"math"

	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/decompose/internal/solve"
)

// andersonMemory is the number of differences between sweeps that an extrapolation draws on.
const andersonMemory = 5

// anderson treats a sweep as a fixed-point map of the norm-balanced factors, laid end to end as one vector.
// It tries the mix of the last sweeps' results whose moves come closest to cancelling.
type anderson struct {
	als       *als
	kernel    kernel.Kernel
	candidate iterate

	from, to, move     []float64 // of the latest sweep
	lastTo, lastMove   []float64
	toDiffs, moveDiffs kernel.Matrix // from sweep to sweep; rows that are not filled yet are zero
	extra              []float64

	mixing       *solve.System
	overlap, mix kernel.Matrix
}

func newAnderson(a *als) *anderson {
	n := 0
	for _, length := range a.data.shape {
		n += a.rank * length
	}
	v := kernel.NewMatrix(6, n)
	return &anderson{
		als: a, kernel: a.kernel, candidate: a.newIterate(),
		from: v.Row(0), to: v.Row(1), move: v.Row(2), lastTo: v.Row(3), lastMove: v.Row(4), extra: v.Row(5),
		toDiffs: kernel.NewMatrix(andersonMemory, n), moveDiffs: kernel.NewMatrix(andersonMemory, n),
		mixing:  solve.New(a.kernel, andersonMemory),
		overlap: kernel.NewMatrix(andersonMemory, 1), mix: kernel.NewMatrix(andersonMemory, 1),
	}
}

func (s *anderson) before(int) { s.balance(s.from) }

// balance writes the current model to dst, with each component's norm spread evenly. A coupled fit leaves its scales
// where they are from sweep to sweep, so it needs no balancing.
func (s *anderson) balance(dst []float64) {
	v := s.als.current.views[0]
	for r := range s.als.rank {
		length := math.Pow(v.norm(r, allAxes), 1/float64(len(v.grams)))
		for mode, f := range s.als.current.Factors {
			scale := 1.0
			if !s.als.data.coupled() {
				scale = length / math.Sqrt(v.grams[mode].At(r, r))
			}
			s.kernel.Scale(dst[:f.Cols], scale, f.Row(r))
			dst = dst[f.Cols:]
		}
	}
}

func (s *anderson) try(sweep int) (step float64, accepted bool) {
	s.recordResidual(sweep)
	if sweep < 3 || sweep%2 != 0 { // a plain sweep between two mixes makes both better, and costs less
		return 0, false
	}
	s.extrapolate()
	for _, step = range [...]float64{1, 0.25} {
		s.fillCandidate(step)
		if s.als.adoptIfBetter(&s.candidate) {
			return step, true
		}
	}
	return step, false
}

func (s *anderson) recordResidual(sweep int) {
	s.to, s.lastTo, s.move, s.lastMove = s.lastTo, s.to, s.lastMove, s.move
	s.balance(s.to)
	s.subtract(s.move, s.to, s.from)
	if sweep > 2 { // the first sweep's move is from a start of any scale
		row := sweep % andersonMemory
		s.subtract(s.toDiffs.Row(row), s.to, s.lastTo)
		s.subtract(s.moveDiffs.Row(row), s.move, s.lastMove)
	}
}

func (s *anderson) subtract(dst, a, b []float64) {
	copy(dst, a)
	s.kernel.AddScaled(dst, -1, b)
}

// extrapolate sets the extra step, turned so that it does not point against the sweep's own.
func (s *anderson) extrapolate() {
	s.kernel.MulT(s.mixing.Gram, s.moveDiffs, s.moveDiffs)
	s.kernel.MulT(s.overlap, s.moveDiffs, kernel.Vector(s.move))
	for i := range s.mixing.Diag {
		// A trace of damping keeps the system regular, and gives an empty row no share.
		s.mixing.Diag[i] = max(s.mixing.Gram.At(i, i)*(1+1e-10), 1e-300)
		s.mixing.Gram.Set(i, i, s.mixing.Diag[i])
	}
	s.mixing.Solve(s.mix, s.overlap)
	s.kernel.TMul(kernel.Vector(s.extra), s.mix, s.toDiffs)
	if s.kernel.Dot(s.extra, s.move) < 0 {
		s.kernel.Scale(s.extra, -1, s.extra)
	}
}

func (s *anderson) fillCandidate(step float64) {
	to, extra := s.to, s.extra
	for r := range s.als.rank {
		for _, f := range s.candidate.Factors {
			copy(f.Row(r), to)
			s.kernel.AddScaled(f.Row(r), step, extra[:f.Cols])
			to, extra = to[f.Cols:], extra[f.Cols:]
		}
	}
	s.als.propose(s.candidate)
}
