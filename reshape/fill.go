package reshape

import (
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/tpipe-dev/tpipe/internal/npy"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// fill gives a grid its cells. slots has the slot of each slice, by mode. If rows share a cell
// and there is no way to combine them, it returns that cell's offset; otherwise -1.
func (s *store) fill(g *Grid, slots [][]int, how Duplicates, threads int) (shared int) {
	steps := make([][]int, len(slots))
	for mode, stride := range npy.Strides(g.Axes.Shape()) {
		steps[mode] = make([]int, len(slots[mode]))
		for slice, slot := range slots[mode] {
			steps[mode][slot] = slice * stride
		}
	}
	cells := tensor.Alloc(g.Axes.Shape().Cells())
	g.Cells, shared = cells, -1
	if s.scatter(cells, steps, threads) {
		return shared
	}
	setMissing(cells)
	each(s.blocks, steps, func(offsets []int, values []float64) bool {
		for i, offset := range offsets {
			switch old := cells[offset]; {
			case math.IsNaN(old) || how == Last:
				cells[offset] = values[i]
			case how == Min:
				cells[offset] = min(old, values[i])
			case how == Max:
				cells[offset] = max(old, values[i])
			default:
				shared = offset
				return false
			}
		}
		return true
	})
	if shared >= 0 && (how == Mean || how == Median || how == Sum) {
		s.combine(cells, steps, how)
		return -1
	}
	return shared
}

// scatter fills the cells on several cores, unless some rows share a cell.
func (s *store) scatter(cells []float64, steps [][]int, threads int) bool {
	const mostParts = 8 // each has a bit for every cell
	parts := min(threads, mostParts, len(s.blocks))
	taken, distinct := make([][]uint64, parts), make([]bool, parts)
	inParts := func(work func(part int, blocks []block)) {
		var all sync.WaitGroup
		for part := range parts {
			all.Go(func() { work(part, s.blocks[part*len(s.blocks)/parts:(part+1)*len(s.blocks)/parts]) })
		}
		all.Wait()
	}
	inParts(func(part int, blocks []block) {
		own := make([]uint64, len(cells)/64+1)
		taken[part] = own
		distinct[part] = each(blocks, steps, func(offsets []int, _ []float64) bool { return mark(own, offsets) })
	})
	if slices.Contains(distinct, false) || !merge(taken) {
		return false
	}
	inParts(func(part int, blocks []block) {
		each(blocks, steps, func(offsets []int, values []float64) bool {
			for i, offset := range offsets {
				cells[offset] = values[i]
			}
			return true
		})
		for word := part * len(taken[0]) / parts; word < (part+1)*len(taken[0])/parts; word++ {
			for empty := ^taken[0][word]; empty != 0 && 64*word+bits.TrailingZeros64(empty) < len(cells); empty &= empty - 1 {
				cells[64*word+bits.TrailingZeros64(empty)] = math.NaN()
			}
		}
	})
	return true
}

// mark sets some bits, and reports whether all were new.
func mark(set []uint64, offsets []int) bool {
	var twice uint64
	for _, offset := range offsets {
		bit := uint64(1) << (offset & 63)
		twice |= set[offset>>6] & bit
		set[offset>>6] |= bit
	}
	return twice == 0
}

// merge adds all sets to the first, and reports whether no two overlapped.
func merge(sets [][]uint64) bool {
	var twice uint64
	for _, other := range sets[1:] {
		for i, word := range other {
			twice |= sets[0][i] & word
			sets[0][i] |= word
		}
	}
	return twice == 0
}

// combine groups the values by cell and sorts each group, so that the order of the rows cannot change a sum.
func (s *store) combine(cells []float64, steps [][]int, how Duplicates) {
	next, grouped := make([]int, len(cells)+1), tensor.Alloc(s.count)
	each(s.blocks, steps, func(offsets []int, _ []float64) bool {
		for _, offset := range offsets {
			next[offset+1]++
		}
		return true
	})
	for i := range cells {
		next[i+1] += next[i]
	}
	each(s.blocks, steps, func(offsets []int, values []float64) bool {
		for i, offset := range offsets {
			grouped[next[offset]] = values[i]
			next[offset]++
		}
		return true
	})
	start := 0
	for offset, end := range next[:len(cells)] {
		if end > start+1 {
			cells[offset] = how.of(grouped[start:end])
		} else if end > start {
			cells[offset] = grouped[start]
		}
		start = end
	}
}

func (d Duplicates) of(values []float64) (sum float64) {
	slices.Sort(values)
	if d == Median {
		values = values[(len(values)-1)/2 : len(values)/2+1]
	}
	for _, v := range values {
		sum += v
	}
	if d == Sum {
		return sum
	}
	return sum / float64(len(values))
}
