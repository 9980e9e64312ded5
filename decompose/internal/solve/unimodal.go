package solve

// Unimodal finds the closest vector that is not negative and has one peak, in linear time. Such a vector rises up to
// some position and falls from there on. The best rising fit of every prefix, and the best falling fit of every
// suffix, come from one pass each that pools adjacent violators (Stout's prefix isotonic regression).
type Unimodal struct {
	pools           []pool
	rising, falling []float64 // by the length of the prefix or suffix: the sum of squares that its fit explains
}

// pool is a run of entries that share one fitted value.
type pool struct {
	sum, weight float64
	length      int
	explained   float64 // by this pool and those before it
}

func (p pool) value() float64 { return max(0, p.sum/p.weight) }

// NewUnimodal returns room for vectors of n entries.
func NewUnimodal(n int) *Unimodal {
	return &Unimodal{make([]pool, 0, n), make([]float64, n+1), make([]float64, n+1)}
}

// Project replaces v with the unimodal vector u that has the least Σ weights·(u − v)². The weights must be positive;
// nil stands for equal ones.
func (u *Unimodal) Project(v, weights []float64) {
	n := len(v)
	u.climb(v, weights, 0, 1, n, u.rising)
	u.climb(v, weights, n-1, -1, n, u.falling)
	split := 0
	for i := range n + 1 {
		if u.rising[i]+u.falling[n-i] > u.rising[split]+u.falling[n-split] {
			split = i
		}
	}
	u.climb(v, weights, 0, 1, split, u.rising)
	u.fill(v, 0, 1)
	u.climb(v, weights, n-1, -1, n-split, u.falling)
	u.fill(v, n-1, -1)
}

// climb fits a rising curve to so many entries, from the first on in the direction of step.
func (u *Unimodal) climb(v, weights []float64, first, step, count int, explained []float64) {
	u.pools = u.pools[:0]
	for i := range count {
		at, p := first+i*step, pool{weight: 1, length: 1}
		if weights != nil {
			p.weight = weights[at]
		}
		p.sum = p.weight * v[at]
		for last := len(u.pools) - 1; last >= 0; last-- {
			before := u.pools[last]
			if before.sum/before.weight < p.sum/p.weight {
				p.explained = before.explained
				break
			}
			p.sum, p.weight, p.length, u.pools = p.sum+before.sum, p.weight+before.weight, p.length+before.length, u.pools[:last]
		}
		p.explained += p.value() * p.sum
		u.pools, explained[i+1] = append(u.pools, p), p.explained
	}
}

func (u *Unimodal) fill(v []float64, at, step int) {
	for _, p := range u.pools {
		for range p.length {
			v[at], at = p.value(), at+step
		}
	}
}
