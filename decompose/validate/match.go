package validate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose"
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
func Pair(a, b *decompose.Model, except ...int) Pairing {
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

// congruence returns the cosines between the whole components of a model.
func congruence(m *decompose.Model) *mat.Dense {
	var each []*mat.Dense
	for _, f := range m.Factors {
		each = append(each, cosines(f, f))
	}
	return product(each, m.Rank())
}

// degeneratePairs returns the components that cancel each other.
func degeneratePairs(m *decompose.Model) (pairs [][2]int) {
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

// assign returns the column for each row that maximizes the sum of the scores, by the Hungarian method:
// each row in turn enters along the cheapest augmenting path, and the potentials keep the costs non-negative.
func assign(scores *mat.Dense) []int {
	n, _ := scores.Dims()
	rowPotential, columnPotential := make([]float64, n), make([]float64, n+1)
	owner := slices.Repeat([]int{none}, n+1) // column n is where a new row waits
	for row := range n {
		slack := slices.Repeat([]float64{math.Inf(1)}, n)
		before := make([]int, n)
		visited := make([]bool, n+1)
		column := n
		for owner[n] = row; owner[column] != none; {
			visited[column] = true
			from, next := owner[column], none
			for c := range n {
				if cost := -scores.At(from, c) - rowPotential[from] - columnPotential[c]; !visited[c] && cost < slack[c] {
					slack[c], before[c] = cost, column
				}
				if !visited[c] && (next == none || slack[c] < slack[next]) {
					next = c
				}
			}
			shiftPotentials(slack[next], rowPotential, columnPotential, slack, owner, visited)
			column = next
		}
		for ; column != n; column = before[column] {
			owner[column] = owner[before[column]]
		}
	}
	partner := make([]int, n)
	for column, row := range owner[:n] {
		partner[row] = column
	}
	return partner
}

func shiftPotentials(by float64, rows, columns, slack []float64, owner []int, visited []bool) {
	for c, is := range visited {
		if is {
			rows[owner[c]], columns[c] = rows[owner[c]]+by, columns[c]-by
		} else {
			slack[c] -= by
		}
	}
}

// arrange returns the second model of the pairing with the first one's order and signs. Signs flip in pairs,
// so the odd one goes to the mode that says least about it; the fixed modes never flip.
func (p Pairing) arrange(m *decompose.Model, fixed []int) *decompose.Model {
	arranged := &decompose.Model{}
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

// takeRows returns the model with the given rows of one factor. A row of -1 is unknown.
func takeRows(m *decompose.Model, mode int, rows []int) *decompose.Model {
	taken := &decompose.Model{Weights: m.Weights, Factors: slices.Clone(m.Factors)}
	taken.Factors[mode] = mat.NewDense(len(rows), m.Rank(), slices.Repeat([]float64{math.NaN()}, len(rows)*m.Rank()))
	for i, row := range rows {
		if row >= 0 {
			taken.Factors[mode].SetRow(i, m.Factors[mode].RawRowView(row))
		}
	}
	return taken
}
