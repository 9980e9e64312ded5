package decompose

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Pairing sets the components of one model against those of another of the same rank.
type Pairing struct {
	Match   float64      // the mean of Matches
	Matches []float64    // for each component of the first model, the product of its absolute cosines
	Partner []int        // and its component in the second
	cosines []*mat.Dense // by mode; nil for one that was not compared
}

// Pair finds the one-to-one pairing with the best factor match. It compares the rows that both models have,
// in every mode but those listed.
func Pair(a, b *Model, except ...int) Pairing {
	p := Pairing{cosines: make([]*mat.Dense, len(a.Factors))}
	for mode := range a.Factors {
		if !slices.Contains(except, mode) {
			p.cosines[mode] = cosines(a.Factors[mode], b.Factors[mode])
		}
	}
	scores := product(p.cosines, a.Rank())
	scores.Apply(func(_, _ int, v float64) float64 { return math.Abs(v) }, scores)
	p.Partner = assign(scores)
	for r, s := range p.Partner {
		p.Matches = append(p.Matches, min(1, scores.At(r, s)))
		p.Match += p.Matches[r] / float64(a.Rank())
	}
	return p
}

// cosines compares each column of a with each of b. It returns nil if they have no row in common.
func cosines(a, b *mat.Dense) *mat.Dense {
	n, rank := a.Dims()
	dots := mat.NewDense(rank, rank, nil)
	left := make([]float64, rank)
	right := make([]float64, rank)
	shared := false
	for i := range n {
		u, v := a.RawRowView(i), b.RawRowView(i)
		if math.IsNaN(u[0] + v[0]) {
			continue
		}
		shared = true
		for r := range u {
			left[r], right[r] = left[r]+u[r]*u[r], right[r]+v[r]*v[r]
			for s, row := 0, dots.RawRowView(r); s < rank; s++ {
				row[s] += u[r] * v[s]
			}
		}
	}
	if !shared {
		return nil
	}
	dots.Apply(func(r, s int, dot float64) float64 {
		if dot == 0 {
			return 0
		}
		return dot / math.Sqrt(left[r]) / math.Sqrt(right[s])
	}, dots)
	return dots
}

func product(matrices []*mat.Dense, rank int) *mat.Dense {
	all := mat.NewDense(rank, rank, slices.Repeat([]float64{1}, rank*rank))
	for _, m := range matrices {
		if m != nil {
			all.MulElem(all, m)
		}
	}
	return all
}

// Arrange returns the second model of the pairing with the first one's order and signs. Signs flip in pairs,
// so the odd one goes to the mode that says least about it; the fixed modes never flip.
func (p Pairing) Arrange(m *Model, fixed []int) *Model {
	arranged := &Model{}
	for _, f := range m.Factors {
		arranged.Factors = append(arranged.Factors, mat.DenseCopyOf(f))
	}
	for r, s := range p.Partner {
		arranged.Weights = append(arranged.Weights, m.Weights[s])
		for mode, sign := range p.signs(r, fixed) {
			column := arranged.Factors[mode].ColView(r).(*mat.VecDense)
			column.ScaleVec(sign, m.Factors[mode].ColView(s))
		}
	}
	return arranged
}

func (p Pairing) signs(r int, fixed []int) []float64 {
	signs := slices.Repeat([]float64{1}, len(p.cosines))
	total := 1.0
	weakest := 0
	least := math.Inf(1)
	for mode, c := range p.cosines {
		if slices.Contains(fixed, mode) {
			continue
		}
		cosine := 0.0
		if c != nil {
			cosine = c.At(r, p.Partner[r])
		}
		if cosine < 0 {
			signs[mode], total = -1, -total
		}
		if math.Abs(cosine) < least {
			weakest, least = mode, math.Abs(cosine)
		}
	}
	signs[weakest] *= total
	return signs
}
