package decompose

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/internal/top"
)

// overlaps returns the inner products between the whole components of a model, relative to its largest weight.
func (m *Model) overlaps() *mat.Dense {
	each := make([]*mat.Dense, len(m.Factors))
	for mode, f := range m.Factors {
		each[mode] = cosines(f, f)
	}
	all, unit := mat.NewDense(m.Rank(), m.Rank(), nil), floats.Norm(m.Weights, math.Inf(1))
	for _, b := range m.blocks() {
		own := product(each, b.Modes, m.Rank())
		all.Apply(func(r, s int, v float64) float64 {
			return v + b.Scale*b.Weights[r]/unit*b.Scale*b.Weights[s]/unit*own.At(r, s)
		}, all)
	}
	return all
}

// Shares returns ⟨component, model⟩ / ‖model‖² for each component. They add up to 1, and one that is outside 0 to 1
// is being cancelled by another.
func (m *Model) Shares() []float64 {
	overlaps, shares, total := m.overlaps(), make([]float64, m.Rank()), 0.0
	for r := range shares {
		for _, v := range overlaps.RawRowView(r) {
			shares[r] += v
		}
		total += shares[r]
	}
	for r := range shares {
		shares[r] /= total
	}
	return shares
}

// Cancellation measures how far a model's components cancel each other.
type Cancellation struct {
	// Congruence is the most negative cosine between two whole components, or 0.
	Congruence float64
	// Kappa is the largest Σ‖component‖² / ‖Σ components‖² over the groups of components. It is 1 if none cancel.
	Kappa float64
	// Groups are the sets of components that make the model degenerate, each in ascending order.
	Groups [][]int
}

// A model is degenerate past the first pair of limits, and well clear of that within the second.
const (
	degenerateCongruence, degenerateKappa = -0.85, 20
	clearCongruence, clearKappa           = -0.7, 6
)

// Degenerate reports whether some components cancel so far that they cannot be read one by one.
func (c Cancellation) Degenerate() bool { return len(c.Groups) > 0 }

func (c Cancellation) clear() bool { return c.Congruence >= clearCongruence && c.Kappa < clearKappa }

// Cancellation looks for components that cancel, in pairs or in larger groups.
func (m *Model) Cancellation() Cancellation { return cancellation(m.overlaps()) }

// cancellation takes the inner products between the components.
func cancellation(overlaps *mat.Dense) Cancellation {
	rank, _ := overlaps.Dims()
	largest := mat.Max(overlaps)
	rest := slices.DeleteFunc(top.Count(rank), func(r int) bool { return !(overlaps.At(r, r) > 1e-18*largest) })
	c := Cancellation{}
	var worst []int
	c.Kappa, worst = largestKappa(overlaps, rest)
	for i, r := range rest {
		for _, s := range rest[i+1:] {
			cosine := overlaps.At(r, s) / math.Sqrt(overlaps.At(r, r)) / math.Sqrt(overlaps.At(s, s))
			if c.Congruence = min(c.Congruence, cosine); cosine < degenerateCongruence {
				c.Groups = append(c.Groups, []int{r, s})
			}
		}
	}
	for kappa := c.Kappa; kappa > degenerateKappa; kappa, worst = largestKappa(overlaps, rest) {
		within := func(group []int) bool {
			return !slices.ContainsFunc(group, func(r int) bool { return !slices.Contains(worst, r) })
		}
		c.Groups = append(slices.DeleteFunc(c.Groups, within), worst)
		rest = slices.DeleteFunc(rest, func(r int) bool { return slices.Contains(worst, r) })
	}
	slices.SortFunc(c.Groups, slices.Compare)
	return c
}

// group is a set of components that changes one member at a time.
type group struct {
	overlaps       *mat.Dense
	member         []bool
	withSum        []float64 // each component's inner product with the members' sum
	apart, jointly float64   // Σ‖member‖² and ‖Σ members‖²
}

func newGroup(overlaps *mat.Dense) *group {
	rank, _ := overlaps.Dims()
	return &group{overlaps: overlaps, member: make([]bool, rank), withSum: make([]float64, rank)}
}

// after returns the two sums as they would be if component r joined or left.
func (g *group) after(r int) (apart, jointly float64) {
	own := g.overlaps.At(r, r)
	if g.member[r] {
		return g.apart - own, g.jointly - 2*g.withSum[r] + own
	}
	return g.apart + own, g.jointly + 2*g.withSum[r] + own
}

func (g *group) toggle(r int) {
	g.apart, g.jointly = g.after(r)
	sign := 1.0
	if g.member[r] = !g.member[r]; !g.member[r] {
		sign = -1
	}
	floats.AddScaled(g.withSum, sign, g.overlaps.RawRowView(r))
}

// largestKappa tries every group of up to a dozen components. Among more, it grows one greedily from each.
func largestKappa(overlaps *mat.Dense, among []int) (kappa float64, worst []int) {
	const exhaustive = 12
	kappa = 1
	rounding := 1e-12 * mat.Max(overlaps) // that the running sums gather
	ratio := func(apart, jointly float64) float64 { return apart / max(jointly, rounding) }
	note := func(g *group) {
		if v := ratio(g.apart, g.jointly); v > kappa {
			kappa, worst = v, slices.DeleteFunc(slices.Clone(among), func(r int) bool { return !g.member[r] })
		}
	}
	if len(among) <= exhaustive {
		for g, gray := newGroup(overlaps), uint(1); gray < 1<<len(among); gray++ {
			g.toggle(among[bits.TrailingZeros(gray)])
			note(g)
		}
		return kappa, worst
	}
	for _, next := range among {
		for g, outside := newGroup(overlaps), slices.Clone(among); len(outside) > 0; {
			g.toggle(next)
			note(g)
			if outside = slices.DeleteFunc(outside, func(r int) bool { return r == next }); len(outside) > 0 {
				next = slices.MaxFunc(outside, func(r, s int) int { return cmp.Compare(ratio(g.after(r)), ratio(g.after(s))) })
			}
		}
	}
	return kappa, worst
}
