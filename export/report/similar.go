package report

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

type cluster struct {
	center  []float64
	members []int // in the order in which they are drawn
}

// cost is how much the sum of squares within clusters grows when two merge.
func (a *cluster) cost(b *cluster) (sum float64) {
	for i, v := range a.center {
		sum += (v - b.center[i]) * (v - b.center[i])
	}
	return sum * float64(len(a.members)*len(b.members)) / float64(len(a.members)+len(b.members))
}

// similarOrder orders some rows of a factor by Ward's clustering, and returns their positions in rows. It follows a chain
// of nearest neighbors until two are each other's, which takes quadratic time. Rows of NaN come last.
func similarOrder(factor *mat.Dense, rows []int) []int {
	var (
		open, chain []*cluster
		unknown     []int
	)
	for at, row := range rows {
		if loadings := factor.RawRowView(row); floats.HasNaN(loadings) {
			unknown = append(unknown, at)
		} else {
			open = append(open, &cluster{slices.Clone(loadings), []int{at}})
		}
	}
	apart := func(a, b int) float64 {
		return floats.Distance(factor.RawRowView(rows[a]), factor.RawRowView(rows[b]), 2)
	}
	for len(open)+len(chain) > 1 {
		last, least, nearest := len(chain)-1, math.Inf(1), 0
		if last > 0 {
			least, nearest = chain[last].cost(chain[last-1]), -1
		}
		for i := 0; last >= 0 && i < len(open); i++ {
			if cost := chain[last].cost(open[i]); cost < least {
				least, nearest = cost, i
			}
		}
		if nearest >= 0 {
			chain = append(chain, open[nearest])
			open = slices.Delete(open, nearest, nearest+1)
		} else {
			open, chain = append(open, merge(chain[last-1], chain[last], apart)), chain[:last-1]
		}
	}
	for _, all := range append(open, chain...) {
		return append(all.members, unknown...)
	}
	return unknown
}

// merge joins two clusters at those of their ends that are nearest.
func merge(a, b *cluster, apart func(a, b int) float64) *cluster {
	toEnds := func(i int) (first, last float64) {
		return apart(i, b.members[0]), apart(i, b.members[len(b.members)-1])
	}
	if math.Min(toEnds(a.members[0])) < math.Min(toEnds(a.members[len(a.members)-1])) {
		slices.Reverse(a.members)
	}
	if first, last := toEnds(a.members[len(a.members)-1]); last < first {
		slices.Reverse(b.members)
	}
	share := float64(len(b.members)) / float64(len(a.members)+len(b.members))
	floats.Scale(1-share, a.center)
	floats.AddScaled(a.center, share, b.center)
	return &cluster{a.center, append(a.members, b.members...)}
}
