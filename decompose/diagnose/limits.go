package diagnose

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

const fewestPeers = 10

// exact is the residual, relative to the data's size, below which slices differ only by rounding and tolerance.
const exact = 1e-6

// Limit describes the normal slices of an axis. q is a slice's SSE over its observed cells less the rank.
type Limit struct {
	Slices    int     `json:"slices"`
	MeanLogQ  float64 `json:"mean_log_q"`
	SDLogQ    float64 `json:"sd_log_q"`
	FullCells int     `json:"full_cells"` // observed in the fullest of them

	MedianCells int `json:"median_cells,omitempty"`

	// Screen is the model refitted without the slices that stood out, if those shaped it. New slices are tested
	// against it, and the figures above are its own.
	Screen *Screen `json:"screen,omitempty"`
}

// usualCells returns how many cells a normal slice has. The first release recorded only the most.
func (l *Limit) usualCells() int { return cmp.Or(l.MedianCells, l.FullCells) }

// robustSpread returns the median of some values, and the deviation of a normal distribution that has the same
// quantile of distances from it.
func robustSpread(values []float64, quantile float64) (median, deviation float64) {
	const enough = 1 << 15
	sorted := slices.Clone(values[:min(len(values), enough)])
	for i, random := len(sorted), rand.New(rand.NewPCG(0, 0)); i < len(values); i++ { // a fair sample of a longer list
		if at := random.IntN(i + 1); at < enough {
			sorted[at] = values[i]
		}
	}
	slices.Sort(sorted)
	median = (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
	for i, v := range sorted {
		sorted[i] = math.Abs(v - median)
	}
	slices.Sort(sorted)
	return median, stat.Quantile(quantile, stat.Empirical, sorted, nil) / distuv.UnitNormal.Quantile(0.5+quantile/2)
}

// newLimit describes the bulk of some slices, which outliers cannot move. It returns nil if there are too few.
func newLimit(measured []Slice, rank int, floor float64) *Limit {
	const bulk = 3 // robust deviations
	var logs, counts []float64
	l := &Limit{}
	for _, s := range measured {
		if !math.IsNaN(s.scatter) {
			logs, counts = append(logs, 2*math.Log(max(s.scatter, floor))), append(counts, float64(s.Observed))
			l.FullCells = max(l.FullCells, s.Observed)
		}
	}
	if len(logs) < fewestPeers {
		return nil
	}
	chance := math.Sqrt(2 / float64(l.FullCells-rank)) // how far ln q varies between slices of equal noise
	median, deviation := robustSpread(logs, 0.5)
	normal := slices.DeleteFunc(logs, func(v float64) bool { return math.Abs(v-median) > bulk*max(deviation, chance) })
	cells, _ := robustSpread(counts, 0.5)
	l.Slices, l.MedianCells = len(counts), int(cells)
	l.MeanLogQ, l.SDLogQ = stat.MeanStdDev(normal, nil)
	l.SDLogQ = max(l.SDLogQ, chance)
	return l
}

// residualTest tests slices against a limit. It keeps its quantiles, which are slow.
type residualTest struct {
	limit *Limit
	rank  int
	floor float64 // on a residual that means anything
	tail  float64 // the chance that a normal slice is past either limit
	// A slice matters only if its residual is this many times the usual one, or the usual one this many times its own.
	above, below float64
	bounds       map[int][2]float64 // by the number of cells
}

// limits returns the least and the greatest normal residual of a slice with so many observed cells.
func (t *residualTest) limits(observed int) [2]float64 {
	if known, ok := t.bounds[observed]; ok {
		return known
	}
	l := t.limit
	perFreedom := func(p float64, cells int) float64 {
		return math.Log(distuv.ChiSquared{K: float64(cells - t.rank)}.Quantile(p) / float64(cells-t.rank))
	}
	n := float64(l.Slices)
	reach := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(1-t.tail) * l.SDLogQ * math.Sqrt(1+1/n)
	high := l.MeanLogQ + reach + max(0, perFreedom(1-t.tail, observed)-perFreedom(1-t.tail, l.FullCells))
	low := l.MeanLogQ - reach + perFreedom(t.tail/10, observed) // ln q has a long lower tail
	usual := math.Exp(l.MeanLogQ / 2)
	bounds := [2]float64{min(math.Exp(low/2), usual/t.below), max(math.Exp(high/2), t.above*usual, t.floor*(1+exact))}
	if bounds[0] < t.floor {
		bounds[0] = 0
	}
	t.bounds[observed] = bounds
	return bounds
}

// judge fills in a slice's test, if it can be made.
func (t *residualTest) judge(s *Slice) {
	if t.limit == nil || s.Observed <= t.rank || t.limit.FullCells <= t.rank {
		return
	}
	bounds := t.limits(s.Observed)
	s.Limit = bounds[1] * s.Residual / s.scatter
	if s.scatter == 0 {
		s.Limit = bounds[1]
	}
	switch {
	case s.scatter > bounds[1]:
		s.Reason, s.excess = HighResidual, s.scatter/bounds[1]
	case s.scatter < bounds[0]:
		s.Reason = LowResidual
	}
}
