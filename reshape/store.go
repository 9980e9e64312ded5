package reshape

import (
	"math/bits"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/limit"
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
	s.count += len(e.valued)
	if float64(s.count)*bytesPerValue > float64(limit.Memory()) {
		return limit.Bytes("the rows up to here", float64(s.count)*bytesPerValue).
			WithHint("keep fewer with reshape.where, or combine replicates first")
	}
	b := block{low: make([]uint32, len(e.valued)), values: make([]float64, len(e.valued))}
	s.keys = resized(s.keys, len(e.valued))
	clear(s.keys)
	shift := 0
	for _, a := range axes {
		pack(s.keys, e.valued, a.codes, a.slots, shift)
		width := bits.Len(uint(max(1, len(a.used)) - 1))
		b.widths, shift = append(b.widths, width), shift+width
	}
	keys, values := s.keys, e.values
	for i, entry := range e.valued {
		b.low[i], b.values[i] = uint32(keys[i]), values[entry]
	}
	for i := 0; shift > 32 && i < len(s.keys); i++ {
		b.high = append(b.high, uint32(s.keys[i]>>32))
	}
	s.blocks = append(s.blocks, b)
	return nil
}

// pack and unpack stay functions of their own, so that their loops have the registers to themselves.
//
//go:noinline
func pack(keys []uint64, entries, codes, slots []int32, shift int) {
	for i, entry := range entries[:len(keys)] {
		keys[i] |= uint64(slots[codes[entry]]) << (shift & 63)
	}
}

//go:noinline
func unpack(offsets []int, keys []uint64, steps []int, shift, width int) {
	mask := uint64(1)<<width - 1
	for i, key := range keys[:len(offsets)] {
		offsets[i] += steps[key>>(shift&63)&mask]
	}
}

// each passes on some blocks with the offset of each value, until visit returns false.
func each(blocks []block, steps [][]int, visit func(offsets []int, values []float64) bool) bool {
	var (
		offsets []int
		keys    []uint64
	)
	for _, b := range blocks {
		offsets = resized(offsets, len(b.values))
		keys = resized(keys, len(b.values))
		clear(offsets)
		for i, low := range b.low {
			keys[i] = uint64(low)
		}
		for i, high := range b.high {
			keys[i] |= uint64(high) << 32
		}
		shift := 0
		for mode, width := range b.widths {
			unpack(offsets, keys, steps[mode], shift, width)
			shift += width
		}
		if !visit(offsets, b.values) {
			return false
		}
	}
	return true
}
