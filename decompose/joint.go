package decompose

import (
	"cmp"
	"slices"

	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/decompose/internal/solve"
	"github.com/tpipe-dev/tpipe/internal/top"
)

// jointMode gathers the normal equations of a mode whose rows cannot be solved term by term. Those of a shared mode
// are the sum of its terms'. The weights of a block that has no axis to itself act as a factor of one row, which every
// slice shares. And the rows of a unimodal mode constrain each other.
type jointMode struct {
	als      *als
	mode     int
	classes  []rowClass
	unimodal *unimodalMode // nil for any other

	system       *solve.System
	x, b         kernel.Matrix
	part         *solve.System // of one term
	column, gain []float64
}

// rowClass is rows of the factor that have the same matrix, since they have the same pattern of gaps in every block.
type rowClass struct {
	rows    []int
	sources []source
}

// source is the slices of a block that stand behind the rows of a class.
type source struct {
	term         *term
	own, pattern int
	slices       []int // one for each row
}

func newJointMode(a *als, mode int) *jointMode {
	s := &jointMode{als: a, mode: mode, system: solve.New(a.kernel, a.rank), part: solve.New(a.kernel, a.rank)}
	s.x, s.b = kernel.NewMatrix(a.rank, rowBatch), kernel.NewMatrix(a.rank, rowBatch)
	s.column, s.gain = make([]float64, a.rank), make([]float64, a.rank)
	sources := make([][]source, a.data.shape[mode])
	for _, u := range a.data.modes[mode].uses {
		t, own := a.terms[u.block], max(u.own, 0)
		for slice, pattern := range t.patterns(own) {
			row := t.block.row(own, slice)
			if u.own == noAxis {
				row = 0
			}
			sources[row] = append(sources[row], source{t, own, pattern, []int{slice}})
		}
	}
	compare := func(i, j int) int {
		return slices.CompareFunc(sources[i], sources[j], func(p, q source) int {
			return cmp.Or(p.term.index-q.term.index, p.pattern-q.pattern, cmp.Compare(p.count(), q.count()))
		})
	}
	for _, row := range slices.SortedStableFunc(slices.Values(top.Count(len(sources))), compare) {
		last := len(s.classes) - 1
		if last < 0 || len(s.classes[last].rows) == rowBatch || compare(s.classes[last].rows[0], row) != 0 {
			s.classes = append(s.classes, rowClass{[]int{row}, sources[row]})
			continue
		}
		c := &s.classes[last]
		c.rows = append(c.rows, row)
		for i, from := range sources[row] {
			c.sources[i].slices = append(c.sources[i].slices, from.slices[0])
		}
	}
	if slices.Contains(a.opts.Unimodal, a.data.modes[mode].axis) {
		s.unimodal = newUnimodalMode(s)
	}
	return s
}

// count returns how often the source's slices count.
func (s source) count() float64 {
	if s.own == s.term.counted {
		return s.term.counts[s.slices[0]]
	}
	return 1
}

// patterns returns the pattern of gaps of each slice of an axis.
func (t *term) patterns(own int) []int {
	patterns := make([]int, cmp.Or(t.block.bases[own].Cols, t.block.x.Shape()[own]))
	for p := 0; t.missing != nil && p < t.block.gaps.Patterns(own); p++ {
		for _, slice := range t.block.gaps.Slices(own, p) {
			patterns[slice] = p
		}
	}
	return patterns
}

// row returns the row of the factor that a slice of the block has.
func (b *block) row(own, slice int) int {
	if b.rows[own] == nil {
		return slice
	}
	return b.rows[own][slice]
}

func (s *jointMode) solve() {
	a := s.als
	for _, u := range a.data.modes[s.mode].uses {
		a.terms[u.block].normalEquations(max(u.own, 0))
	}
	f := a.current.Factors[s.mode].Matrix
	a.restoreScale(s.mode)
	for class, c := range s.classes {
		x, b := s.x.Block(0, 0, a.rank, len(c.rows)), s.b.Block(0, 0, a.rank, len(c.rows))
		clear(s.system.Gram.Data)
		clear(s.system.Diag)
		for r := range a.rank {
			clear(b.Row(r))
		}
		for _, from := range c.sources {
			s.add(b, from)
		}
		if s.unimodal != nil {
			s.unimodal.keep(class, c.rows, s.system.Gram, b)
			continue
		}
		for j, row := range c.rows {
			x.SetColumn(j, f.Column(s.column, row))
		}
		a.solveSystem(s.system, s.mode, x, b)
		for j, row := range c.rows {
			f.SetColumn(row, x.Column(s.column, j))
		}
	}
	if s.unimodal != nil {
		s.unimodal.solve(f, s.classes)
	}
}

// add adds one source's equations. The block sees the unknowns times a gain, so its equations are scaled by that.
func (s *jointMode) add(b kernel.Matrix, from source) {
	t, factors := from.term, s.als.current.Factors
	weight, gain := t.weight(), s.gain
	switch own := t.block; {
	case s.mode == own.weightMode:
		factors[own.modes[0]].Column(gain, own.row(0, from.slices[0]))
		weight *= from.count()
	case from.own == 0 && own.weightMode != noAxis:
		factors[own.weightMode].Column(gain, 0)
	default:
		for r := range gain {
			gain[r] = 1
		}
	}
	part, shifts := t.system, s.column
	clear(shifts)
	if t.byPattern() {
		part = s.part
		t.missing.patternEquations(part, shifts, from.pattern)
	}
	for r, own := range gain {
		own *= weight
		sum := s.system.Gram.Row(r)
		for c, v := range part.Gram.Row(r) {
			sum[c] += own * gain[c] * v
		}
		s.system.Diag[r] += own * gain[r] * part.Diag[r]
		dst, src := b.Row(r), t.rhs.Row(r)
		for j, slice := range from.slices {
			dst[j] += own * (src[slice] - shifts[r])
		}
	}
}
