package associate

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/combin"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/tpipe-dev/tpipe/internal/top"
)

// Method is a rank test.
type Method string

// The tests, each with its effect.
const (
	MannWhitney   Method = "mann_whitney"   // the AUC: the chance that a sample of the second group has the higher loading
	KruskalWallis Method = "kruskal_wallis" // ε² = H / (n − 1)
	Spearman      Method = "spearman"       // ρ
)

// Test sets one component against one annotation. All are two-sided.
type Test struct {
	Method    Method
	Clustered bool // the annotation varies within subjects, so P is that of clusteredP
	N         int  // subjects
	Effect    float64
	P         float64
	Q         float64 // by Benjamini and Hochberg, over the tests of the axis

	Highest, Lowest string // the groups with the extreme mean ranks
}

// Name is the test's name in a table.
func (t Test) Name() string {
	if t.Clustered {
		return "clustered_" + string(t.Method)
	}
	return string(t.Method)
}

// tests counts each subject once: by its mean loading, or, if the annotation varies within it, as one cluster.
func (s *sample) tests(ctx context.Context) (tests []Test, err error) {
	column := s.means
	if s.varies {
		column = func(value func(i int) float64) (all []float64) {
			for i := range s.Rows {
				all = append(all, value(i))
			}
			return all
		}
	}
	values := column(func(i int) float64 { return s.Values[i] })
	if s.Kind != Groups {
		values, _ = centeredRanks(values)
	}
	for c := range s.factor.RawMatrix().Cols {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		var t Test
		ranks, tied := centeredRanks(column(func(i int) float64 { return s.loadings(i)[c] }))
		if s.Kind == Groups {
			t = compareGroups(ranks, tied, values, s.Levels)
		} else {
			t = spearman(ranks, values)
		}
		if t.N, t.Clustered = len(s.subjects), s.varies; s.varies {
			t.P = s.clusteredP(ranks, values)
		}
		tests = append(tests, t)
	}
	return tests, nil
}

// centeredRanks returns ranks that add up to zero, with equal values sharing theirs, and whether any do.
func centeredRanks(values []float64) (ranks []float64, tied bool) {
	order, ranks := top.Count(len(values)), make([]float64, len(values))
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	for first, end := 0, 0; first < len(order); first = end {
		for end++; end < len(order) && values[order[end]] == values[order[first]]; end++ {
			tied = true
		}
		for _, i := range order[first:end] {
			ranks[i] = float64(first+end-len(order)) / 2
		}
	}
	return ranks, tied
}

// correlation is the cosine of two centered vectors, or 0 if one is zero.
func correlation(a, b []float64) float64 {
	size := math.Sqrt(floats.Dot(a, a)) * math.Sqrt(floats.Dot(b, b))
	return min(max(floats.Dot(a, b)/cmp.Or(size, 1), -1), 1)
}

func spearman(a, b []float64) Test {
	rho, n := correlation(a, b), float64(len(a))
	t := rho * math.Sqrt((n-2)/((1-rho)*(1+rho)))
	p := 2 * distuv.StudentsT{Sigma: 1, Nu: n - 2}.Survival(math.Abs(t))
	// The t distribution gives a perfect order no chance at all, whereas it is two of the n! orders.
	return Test{Method: Spearman, Effect: rho, P: max(p, 2/math.Gamma(n+1))}
}

func compareGroups(ranks []float64, tied bool, groups []float64, levels []string) Test {
	const mostExact = 8 // samples in the smaller of two groups
	n, sums, sizes := float64(len(ranks)), make([]float64, len(levels)), make([]float64, len(levels))
	for i, rank := range ranks {
		sums[int(groups[i])] += rank
		sizes[int(groups[i])]++
	}
	means, variance := floats.DivTo(make([]float64, len(sums)), sums, sizes), floats.Dot(ranks, ranks)/(n-1)
	t := Test{Highest: levels[floats.MaxIdx(means)], Lowest: levels[floats.MinIdx(means)]}
	if len(levels) > 2 {
		h := floats.Dot(sums, means) / cmp.Or(variance, 1)
		t.Method, t.Effect, t.P = KruskalWallis, h/(n-1), distuv.ChiSquared{K: float64(len(levels) - 1)}.Survival(h)
		return t
	}
	pairs, excess := sizes[0]*sizes[1], math.Abs(sums[1]) // of U over its mean
	t.Method, t.Effect = MannWhitney, 0.5+sums[1]/pairs
	if smaller := slices.Min(sizes); smaller <= mostExact && !tied {
		t.P = min(1, 2*exactU(int(pairs/2-excess), int(smaller), int(n-smaller)))
	} else {
		t.P = min(1, math.Erfc((excess-0.5)/math.Sqrt(2*variance*pairs/n)))
	}
	return t
}

// exactU returns the chance that the U of groups of m and n is at most u. The counts of each U are the coefficients of
// the Gaussian binomial ∏ᵢ (1 − qⁿ⁺ⁱ) / (1 − qⁱ), for i up to m.
func exactU(u, m, n int) (chance float64) {
	counts := make([]float64, u+1)
	counts[0] = 1
	for i := 1; i <= m; i++ {
		for k := u; k >= n+i; k-- {
			counts[k] -= counts[k-n-i]
		}
		for k := i; k <= u; k++ {
			counts[k] += counts[k-i]
		}
	}
	for _, count := range counts {
		chance += count
	}
	return chance / combin.GeneralizedBinomial(float64(m+n), float64(m))
}

// clusteredP splits a rank statistic into one term for each subject, and asks by Hotelling's test whether their mean is
// zero. For numbers a term is the subject's part of the covariance of the ranks; for groups, that with each indicator.
func (s *sample) clusteredP(ranks, values []float64) float64 {
	n, d := len(s.subjects), max(1, len(s.Levels)-1)
	shares := make([]float64, len(s.Levels))
	for i := 0; s.Kind == Groups && i < len(values); i++ {
		shares[int(values[i])] += 1 / float64(len(values))
	}
	terms := mat.NewDense(n, d, nil)
	for subject, members := range s.subjects {
		term := terms.RawRowView(subject)
		for _, i := range members {
			if s.Kind != Groups {
				term[0] += ranks[i] * values[i]
				continue
			}
			floats.AddScaled(term, -ranks[i], shares[:d])
			if group := int(values[i]); group < d {
				term[group] += ranks[i]
			}
		}
	}
	// T² grows with the share of a vector of ones that lies in the span of the terms, which has a beta distribution.
	var svd mat.SVD
	if !svd.Factorize(terms, mat.SVDThinU) || svd.Rank(1e-9) == 0 {
		return 1
	}
	var basis mat.Dense
	svd.UTo(&basis)
	d, share, ones := svd.Rank(1e-9), 0.0, mat.NewVecDense(n, slices.Repeat([]float64{1}, n))
	for j := range d {
		share += math.Pow(mat.Dot(basis.ColView(j), ones), 2) / float64(n)
	}
	p := distuv.Beta{Alpha: float64(n-d) / 2, Beta: float64(d) / 2}.CDF(max(0, 1-share))
	return max(p, math.Ldexp(2, -n)) // the chance that all the subjects lean one way
}

// adjust fills in Q.
func adjust(annotations []*Annotation) {
	var tests []*Test
	for _, a := range annotations {
		for c := range a.Tests {
			tests = append(tests, &a.Tests[c])
		}
	}
	slices.SortStableFunc(tests, func(a, b *Test) int { return cmp.Compare(a.P, b.P) })
	q := 1.0
	for i, t := range slices.Backward(tests) {
		q = min(q, t.P*float64(len(tests))/float64(i+1))
		t.Q = q
	}
}
