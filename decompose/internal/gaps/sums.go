package gaps

import (
	"slices"

	"github.com/tpipe-dev/tpipe/decompose/internal/contract"
	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/decompose/internal/team"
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
	team   *team.Team
	rank   int
	second contract.Factors // nil if y is z, when only s ≤ r is kept

	tables   []kernel.Matrix // a row per slice, then one of totals
	versions contract.Stamp  // of the factors in the tables
	results  []kernel.Matrix // a row per pattern
	stamps   []contract.Stamp
	ones     []float64
	z, y     []float64

	task team.Task
	mode int
}

// NewSums returns sums of a model against itself or, if second is given, against that.
func NewSums(k kernel.Kernel, t *team.Team, index *Index, rank int, second contract.Factors) *Sums {
	s := &Sums{index: index, kernel: k, team: t, rank: rank, second: second}
	width := (s.Offset(rank) + kernel.GatherWidth - 1) / kernel.GatherWidth * kernel.GatherWidth
	table := func(rows int) kernel.Matrix { return kernel.View(tensor.Alloc(rows*width), rows, width) }
	for mode, n := range index.shape {
		s.tables, s.results = append(s.tables, table(n+1)), append(s.results, table(index.Patterns(mode)))
	}
	s.stamps, s.task = make([]contract.Stamp, len(index.shape)), s.sumPattern
	s.ones = slices.Repeat([]float64{1}, width)
	s.z, s.y = make([]float64, rank), make([]float64, rank)
	return s
}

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
	s.team.Each(result.Rows, s.index.modes[mode].work*result.Cols >= sharedWork, s.task)
	return result
}

// Table returns the terms of each slice of a mode.
func (s *Sums) Table(f contract.Factors, mode int) kernel.Matrix {
	table := s.tables[mode]
	if s.versions[mode] == f[mode].Version {
		return table
	}
	s.versions[mode] = f[mode].Version
	totals := table.Row(table.Rows - 1)
	clear(totals)
	for i := range table.Rows - 1 {
		f[mode].Column(s.z, i)
		if s.second != nil {
			s.second[mode].Column(s.y, i)
		}
		s.fillRow(table.Row(i))
		s.kernel.AddScaled(totals, 1, table.Row(i))
	}
	return table
}

func (s *Sums) fillRow(row []float64) {
	for r, z := range s.z {
		y := s.y
		if s.second == nil {
			y = s.z[:r+1]
		}
		row[0] = z
		terms := row[1:][:len(y)]
		for i, v := range y {
			terms[i] = z * v
		}
		row = row[1+len(y):]
	}
}

func (s *Sums) sumPattern(_, p int) {
	m, dst := &s.index.modes[s.mode], s.results[s.mode].Row(p)
	clear(dst)
	for _, r := range m.patterns[p].runs {
		scale := s.ones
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
