package decompose

import (
	"slices"

	"gonum.org/v1/gonum/mat"
)

// congruence returns the cosines between the whole components of a model.
func congruence(m *Model) *mat.Dense {
	var each []*mat.Dense
	for _, f := range m.Factors {
		each = append(each, cosines(f, f))
	}
	return product(each, m.Rank())
}

// Shares returns ⟨component, model⟩ / ‖model‖² for each component. They add up to 1, and one that is outside 0 to 1
// is being cancelled by another.
func (m *Model) Shares() []float64 {
	c := congruence(m)
	shares := make([]float64, m.Rank())
	total := 0.0
	unit := slices.Max(m.Weights)
	for r := range shares {
		for s, weight := range m.Weights {
			shares[r] += m.Weights[r] / unit * weight / unit * c.At(r, s)
		}
		total += shares[r]
	}
	for r := range shares {
		shares[r] /= total
	}
	return shares
}

// DegeneratePairs returns the components that cancel each other.
func (m *Model) DegeneratePairs() (pairs [][2]int) {
	const opposed = -0.85
	c := congruence(m)
	for r := range m.Rank() {
		for s := r + 1; s < m.Rank(); s++ {
			if c.At(r, s) < opposed && min(m.Weights[r], m.Weights[s]) > 1e-9*slices.Max(m.Weights) {
				pairs = append(pairs, [2]int{r, s})
			}
		}
	}
	return pairs
}
