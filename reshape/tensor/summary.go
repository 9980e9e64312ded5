package tensor

import "math"

// Summary describes a tensor's observed cells. The sums of squares overflow or vanish
// in extreme units; those of Dense.Rescaled never do.
type Summary struct {
	Missing    int
	Mean       float64
	MaxAbs     float64
	SumSquares float64 // Σ x²
	Spread     float64 // Σ (x − Mean)²; only measured if cells are missing
}

// sumBlock is short enough that a plain sum over it is accurate to rounding.
const sumBlock = 256

// summarize finds the missing cells, measures the others, and puts their mean in the gaps.
func (x *Dense) summarize() {
	var sum, squares compensated
	var buffer [sumBlock]float64
	var largest uint64 // the bits of non-negative floats order as the floats do
	for start := 0; start < x.Len(); start += sumBlock {
		var blockSum, blockSquares float64
		for i, v := range x.cells.span(buffer[:], start, min(start+sumBlock, x.Len())) {
			if math.IsNaN(v) {
				x.markMissing(start + i)
				continue
			}
			blockSum += v
			blockSquares += v * v
			largest = max(largest, math.Float64bits(v)&^(1<<63))
		}
		sum.add(blockSum)
		squares.add(blockSquares)
	}
	s := &x.summary
	s.MaxAbs = math.Float64frombits(largest)
	s.SumSquares = squares.total()
	s.Mean = sum.total() / float64(max(1, x.Len()-s.Missing))
	if s.Missing > 0 {
		x.fillGaps()
	}
}

func (x *Dense) markMissing(offset int) {
	if x.missing == nil {
		x.missing = make([]uint64, (x.Len()+63)/64)
	}
	x.missing[offset>>6] |= 1 << (offset & 63)
	x.summary.Missing++
}

func (x *Dense) fillGaps() {
	if x.cells.Narrow != nil {
		x.summary.Mean = float64(float32(x.summary.Mean)) // the fit must know exactly what the gaps hold
	}
	mean := x.summary.Mean
	for gap := range x.Gaps(0, x.Len()) {
		if x.cells.Narrow != nil {
			x.cells.Narrow[gap] = float32(mean)
		} else {
			x.cells.Wide[gap] = mean
		}
	}
	var spread compensated
	var buffer [sumBlock]float64
	for start := 0; start < x.Len(); start += sumBlock {
		for _, v := range x.cells.span(buffer[:], start, min(start+sumBlock, x.Len())) {
			spread.add((v - mean) * (v - mean))
		}
	}
	x.summary.Spread = spread.total()
}

// compensated is a sum that keeps the rounding error of each addition (Knuth's two-sum).
type compensated struct{ sum, lost float64 }

func (c *compensated) add(v float64) {
	sum := c.sum + v
	taken := sum - c.sum
	c.lost += (c.sum - (sum - taken)) + (v - taken)
	c.sum = sum
}

func (c *compensated) total() float64 {
	if math.IsInf(c.sum, 0) {
		return c.sum
	}
	return c.sum + c.lost
}
