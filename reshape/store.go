package reshape

import (
	"math"
	"math/bits"
	"slices"

	"github.com/tpipe-dev/tpipe/ingest/limit"
	"github.com/tpipe-dev/tpipe/ingest/npy"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// store holds each kept value with its slots, mostly in 12 bytes, whatever the width of the file.
type store struct {
	blocks []block
	count  int
	keys   []uint64
}

// block is one batch. The slots of a value are packed into a key, with just the bits that each axis needed then.
type block struct {
	widths    []int
	low, high []uint32 // of the keys; high is nil if they are short
	values    []float64
}

func (s *store) add(axes []*axis, e *entries) *problem.Error {
	const bytesPerValue = 24 // with the room to combine duplicates
	if s.count += len(e.valued); float64(s.count)*bytesPerValue > float64(limit.Memory()) {
		return limit.Bytes("the rows up to here", float64(s.count)*bytesPerValue).WithHint("keep fewer with reshape.where, or combine replicates first")
	}
	b := block{low: make([]uint32, len(e.valued)), values: make([]float64, len(e.valued))}
	s.keys = resized(s.keys, len(e.valued))
	clear(s.keys)
	shift := 0
	for _, a := range axes {
		for i, entry := range e.valued {
			s.keys[i] |= uint64(a.slots[a.codes[entry]]) << (shift & 63)
		}
		width := bits.Len(uint(max(1, len(a.used)) - 1))
		b.widths, shift = append(b.widths, width), shift+width
	}
	for i, entry := range e.valued {
		b.low[i], b.values[i] = uint32(s.keys[i]), e.values[entry]
	}
	for i := 0; shift > 32 && i < len(s.keys); i++ {
		b.high = append(b.high, uint32(s.keys[i]>>32))
	}
	s.blocks = append(s.blocks, b)
	return nil
}

// each passes on the blocks with the offset of each value, until visit returns false.
func (s *store) each(steps [][]int, visit func(offsets []int, values []float64) bool) {
	var offsets []int
	for _, b := range s.blocks {
		offsets, s.keys = resized(offsets, len(b.values)), resized(s.keys, len(b.values))
		clear(offsets)
		for i, low := range b.low {
			s.keys[i] = uint64(low)
		}
		for i, high := range b.high {
			s.keys[i] |= uint64(high) << 32
		}
		shift := 0
		for mode, width := range b.widths {
			step, mask := steps[mode], uint64(1)<<width-1
			for i, key := range s.keys {
				offsets[i] += step[key>>(shift&63)&mask]
			}
			shift += width
		}
		if !visit(offsets, b.values) {
			return
		}
	}
}

// fill gives a grid its cells. slots has the slot of each slice, by mode. If rows share a cell
// and there is no way to combine them, it returns that cell's offset; otherwise -1.
func (s *store) fill(g *Grid, slots [][]int, how Duplicates) (shared int) {
	steps := make([][]int, len(slots))
	for mode, stride := range npy.Strides(g.Axes.Shape()) {
		steps[mode] = make([]int, len(slots[mode]))
		for slice, slot := range slots[mode] {
			steps[mode][slot] = slice * stride
		}
	}
	g.Cells, shared = missingCells(g.Axes.Shape().Cells()), -1
	cells := g.Cells
	s.each(steps, func(offsets []int, values []float64) bool {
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

// combine groups the values by cell and sorts each group, so that the order of the rows cannot change a sum.
func (s *store) combine(cells []float64, steps [][]int, how Duplicates) {
	next, grouped := make([]int, len(cells)+1), tensor.Alloc(s.count)
	s.each(steps, func(offsets []int, _ []float64) bool {
		for _, offset := range offsets {
			next[offset+1]++
		}
		return true
	})
	for i := range cells {
		next[i+1] += next[i]
	}
	s.each(steps, func(offsets []int, values []float64) bool {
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
