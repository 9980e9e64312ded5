package gaps

import (
	"iter"

	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// lists holds the listed cells of every fiber along one mode, by their positions in it.
type lists struct {
	mode    int
	length  int
	counts  []uint32 // by fiber, in the row-major order of the other modes
	starts  []int
	members []uint32
	whole   []uint32 // stands for a fiber that is listed whole: the row of a table that holds its totals
}

// locate turns offsets, in rising order, into the fiber along mode and the position in it.
func locate(shape tensor.Shape, mode int, offsets iter.Seq[int]) iter.Seq2[int, int] {
	n := shape[mode]
	_, inner := shape.Around(mode)
	return func(yield func(int, int) bool) {
		var end, shift, position int
		for offset := range offsets {
			if offset >= end {
				run := offset / inner
				end, shift, position = (run+1)*inner, (run-run/n)*inner, run%n
			}
			if !yield(offset-shift, position) {
				return
			}
		}
	}
}

func countLists(shape tensor.Shape, mode int, offsets iter.Seq[int]) *lists {
	n := shape[mode]
	l := &lists{mode: mode, length: n, counts: make([]uint32, shape.Cells()/n), whole: []uint32{uint32(n)}}
	for fiber := range locate(shape, mode, offsets) {
		l.counts[fiber]++
	}
	return l
}

// stored returns how many members a fiber with so many listed cells needs.
func (l *lists) stored(count uint32) int { return int(count) % l.length }

// cost estimates the work of a sum over these lists, in rows read.
func (l *lists) cost() int {
	const perFiber = 4
	cost := 0
	for _, count := range l.counts {
		if count > 0 {
			cost += perFiber + l.stored(count)
		}
	}
	return cost
}

func (l *lists) fill(shape tensor.Shape, offsets iter.Seq[int]) {
	l.starts = make([]int, len(l.counts))
	total := 0
	for fiber, count := range l.counts {
		l.starts[fiber] = total
		total += l.stored(count)
	}
	l.members = make([]uint32, total)
	filled := make([]uint32, len(l.counts))
	for fiber, position := range locate(shape, l.mode, offsets) {
		if int(l.counts[fiber]) < l.length {
			l.members[l.starts[fiber]+int(filled[fiber])] = uint32(position)
			filled[fiber]++
		}
	}
}

func (l *lists) of(fiber int) []uint32 {
	if int(l.counts[fiber]) == l.length {
		return l.whole
	}
	return l.members[l.starts[fiber]:][:l.counts[fiber]]
}
