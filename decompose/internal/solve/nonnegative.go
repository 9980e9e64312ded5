package solve

import (
	"math"

	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
)

// Effort limits the passes of a non-negative solve.
type Effort struct {
	Passes    int
	Tolerance float64 // stop once a pass changes x by this share of what the first did, in squares
}

// Nonnegative moves x toward the least-squares solution with no negative entry, by solving for one
// unknown at a time (HALS). No step raises the error. It reads Gram's upper triangle too.
func (s *System) Nonnegative(x, b kernel.Matrix, effort Effort) {
	for j := 0; j < b.Cols; j += halfColumns {
		n := min(halfColumns, b.Cols-j)
		x, b := x.Block(0, j, b.Rows, n), b.Block(0, j, b.Rows, n)
		first := s.descend(x, b)
		for pass := 1; pass < effort.Passes; pass++ {
			if s.descend(x, b) <= effort.Tolerance*first {
				break
			}
		}
	}
}

// descend makes one pass, and returns how much it changed the model, in squares.
func (s *System) descend(x, b kernel.Matrix) (change float64) {
	fitted := s.half.Row(0)[:x.Cols]
	for r, diag := range s.Diag {
		row, want, diagonal := x.Row(r), b.Row(r), s.Gram.At(r, r)
		if !(diagonal > negligible*diag) {
			clear(row)
			continue
		}
		s.kernel.Mul(kernel.Vector(fitted), s.Gram.Slice(r, r+1), x)
		moved, inverse := 0.0, 1/diagonal
		for i, old := range row {
			v := Clip(old + (want[i]-fitted[i])*inverse)
			row[i] = v
			moved += (v - old) * (v - old)
		}
		change += moved * diagonal
	}
	return change
}

// Clip returns max(v, 0) without a branch, which would be mispredicted half of the time.
func Clip(v float64) float64 {
	bits := math.Float64bits(v)
	return math.Float64frombits(bits &^ uint64(int64(bits)>>63))
}
