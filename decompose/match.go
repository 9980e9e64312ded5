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
// in every mode but those listed. In a coupled model, a block counts as far as the first model's component lies in it.
func Pair(a, b *Model, except ...int) Pairing {
	p := Pairing{cosines: make([]*mat.Dense, len(a.Factors))}
	for mode := range a.Factors {
		if !slices.Contains(except, mode) {
			p.cosines[mode] = cosines(a.Factors[mode], b.Factors[mode])
		}
	}
	scores := mat.NewDense(a.Rank(), a.Rank(), nil)
	for _, block := range a.blocks() {
		own := product(p.cosines, block.Modes, a.Rank())
		scores.Apply(func(r, s int, v float64) float64 { return v + a.presence(block, r)*math.Abs(own.At(r, s)) }, scores)
	}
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
	_, others := b.Dims()
	dots, left, right := mat.NewDense(rank, others, nil), make([]float64, rank), make([]float64, others)
	shared := false
	for i := range n {
		u, v := a.RawRowView(i), b.RawRowView(i)
		if math.IsNaN(u[0] + v[0]) {
			continue
		}
		shared = true
		for s := range v {
			right[s] += v[s] * v[s]
		}
		for r := range u {
			left[r] += u[r] * u[r]
			for s, row := 0, dots.RawRowView(r); s < others; s++ {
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

// presence returns the share of a component's squared size that lies in a block.
func (m *Model) presence(b Block, r int) float64 {
	if m.Blocks == nil || m.Weights[r] == 0 {
		return 1 / float64(max(1, len(m.Blocks)))
	}
	size := b.Scale * b.Weights[r] / m.Weights[r]
	return size * size
}

// product multiplies the matrices of some modes cell by cell. A nil one is passed over.
func product(matrices []*mat.Dense, modes []int, rank int) *mat.Dense {
	all := mat.NewDense(rank, rank, slices.Repeat([]float64{1}, rank*rank))
	for _, mode := range modes {
		if matrices[mode] != nil {
			all.MulElem(all, matrices[mode])
		}
	}
	return all
}

// Arrange returns the second model of the pairing with the first one's order and signs. Signs flip in pairs,
// so the odd one goes to the mode that says least about it; the fixed modes never flip.
func (p Pairing) Arrange(m *Model, fixed []int) *Model {
	arranged := m.Pick(p.Partner)
	for r, partner := range p.Partner {
		arranged.orient(r, fixed, func(mode int) (flip bool, firmness float64) {
			if p.cosines[mode] == nil {
				return false, 0
			}
			cosine := p.cosines[mode].At(r, partner)
			return cosine < 0, math.Abs(cosine)
		})
	}
	return arranged
}
