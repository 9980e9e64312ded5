package gaps

import (
	"slices"

	"github.com/tpipe-dev/tpipe/decompose/internal/contract"
	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/decompose/internal/pool"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Sums computes, for each pattern of a mode, Σ zᵣ·yₛ and Σ zᵣ over its missing cells. There zᵣ is the product
// of component r's entries in the other modes, and y is the same for a second model, or z itself.
//
// A product of products is a product over the modes, so each mode gets a table with the terms of
// each of its slices, and the sums are a sparse contraction of those tables.
type Sums struct {
	index  *Index
	kernel kernel.Kernel
	pool   *pool.Pool
	rank   int
	second contract.Factors // nil if y is z, when only s ≤ r is kept

	counted int       // the mode whose slices count more or less than once
	counts  []float64 // nil if there is none

	tables   []kernel.Matrix // a row per slice, then one of totals
	versions contract.Stamp  // of the factors in the tables
	results  []kernel.Matrix // a row per pattern
	stamps   []contract.Stamp
	ones     []float64

	task pool.Task
	mode int
}

// NewSums returns sums of a model against itself or, if second is given, against that.
func NewSums(k kernel.Kernel, workers *pool.Pool, index *Index, rank int, second contract.Factors) *Sums {
	s := &Sums{index: index, kernel: k, pool: workers, rank: rank, second: second}
	width := (s.Offset(rank) + kernel.GatherWidth - 1) / kernel.GatherWidth * kernel.GatherWidth
	table := func(rows int) kernel.Matrix { return kernel.View(tensor.Alloc(rows*width), rows, width) }
	for mode, n := range index.shape {
		s.tables = append(s.tables, table(n+1))
		s.results = append(s.results, table(index.Patterns(mode)))
	}
	s.stamps = make([]contract.Stamp, len(index.shape))
	s.task = s.sumPattern
	s.ones = slices.Repeat([]float64{1}, max(width, slices.Max(index.shape)))
	return s
}

// Count makes each slice of a mode count so many times in the sums of the other modes, and in its own table.
func (s *Sums) Count(mode int, counts []float64) { s.counted, s.counts = mode, counts }

// Offset returns where component r's terms begin in a row: Σ zᵣ, then Σ zᵣ·yₛ for each s.
func (s *Sums) Offset(r int) int {
	if s.second == nil {
		return r * (r + 3) / 2
	}
	return r * (s.rank + 1)
}

// Forget must be called when the second model has changed.
func (s *Sums) Forget() {
	s.versions = contract.Stamp{}
	clear(s.stamps)
}

// Over returns the sums of each of a mode's patterns.
func (s *Sums) Over(f contract.Factors, mode int) kernel.Matrix {
	result := s.results[mode]
	stamp := f.Stamp(contract.Except(len(f), mode))
	if s.stamps[mode] == stamp {
		return result
	}
	for other := range f {
		if other != mode {
			s.Table(f, other)
		}
	}
	const sharedWork = 1 << 18
	s.mode, s.stamps[mode] = mode, stamp
	s.pool.Each(result.Rows, s.index.modes[mode].work*result.Cols >= sharedWork, s.task)
	return result
}

// Table returns the terms of each slice of a mode.
func (s *Sums) Table(f contract.Factors, mode int) kernel.Matrix {
	table := s.tables[mode]
	if s.versions[mode] == f[mode].Version {
		return table
	}
	s.versions[mode] = f[mode].Version
	const cached = 32 // rows that are filled a column at a time
	n, second := table.Rows-1, &f[mode].Matrix
	if s.second != nil {
		second = &s.second[mode].Matrix
	}
	for from := 0; from < n; from += cached {
		s.fillRows(table.Data[from*table.Stride:], table.Stride, &f[mode].Matrix, second, from, min(from+cached, n))
	}
	for i := 0; mode == s.counted && i < len(s.counts); i++ {
		s.kernel.Scale(table.Row(i), s.counts[i], table.Row(i))
	}
	s.kernel.Mul(table.Slice(n, n+1), kernel.Vector(s.ones[:n]), table.Slice(0, n))
	return table
}

func (s *Sums) fillRows(dst []float64, stride int, first, second *kernel.Matrix, from, to int) {
	for r := range s.rank {
		z := first.Data[r*first.Stride:][from:to]
		for term := range s.Offset(r+1) - s.Offset(r) {
			y := s.ones
			if term > 0 {
				y = second.Data[(term-1)*second.Stride+from:]
			}
			spread(dst[s.Offset(r)+term:], stride, z, y)
		}
	}
}

// spread writes the products of z and y a stride apart.
//
//go:noinline
func spread(dst []float64, stride int, z, y []float64) {
	y, at := y[:len(z)], 0
	for i, v := range z {
		dst[at] = v * y[i]
		at += stride
	}
}

func (s *Sums) sumPattern(_, p int) {
	m, dst := &s.index.modes[s.mode], s.results[s.mode].Row(p)
	clear(dst)
	for _, r := range m.patterns[p].runs {
		scale := s.ones[:len(dst)]
		if m.top >= 0 {
			scale = s.tables[m.top].Row(r.row)
		}
		s.kernel.Gather(dst, scale, s.tables[m.outer], s.tables[m.inner], r.fibers)
	}
	if s.index.observed {
		totals := func(mode int) []float64 { return s.tables[mode].Row(s.index.shape[mode]) }
		top, outer, inner := s.ones, totals(m.outer), totals(m.inner)
		if m.top >= 0 {
			top = totals(m.top)
		}
		for c := range dst {
			dst[c] = top[c]*outer[c]*inner[c] - dst[c]
		}
	}
}
