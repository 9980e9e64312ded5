package diagnose

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/tpipe-dev/tpipe/internal/top"
)

// leverageIn returns the function aᵀ(AᵀA)⁻¹a, over the known rows of A.
func leverageIn(a *mat.Dense) func(row []float64) float64 {
	n, rank := a.Dims()
	gram := mat.NewSymDense(rank, nil)
	for i := range n {
		if row := a.RawRowView(i); !math.IsNaN(row[0]) {
			for r, v := range row {
				floats.AddScaled(gram.RawSymmetric().Data[r*rank:][:rank], v, row)
			}
		}
	}
	var (
		eigen   mat.EigenSym
		vectors mat.Dense
	)
	if !eigen.Factorize(gram, true) {
		return func([]float64) float64 { return math.NaN() }
	}
	eigen.VectorsTo(&vectors)
	directions, values := mat.DenseCopyOf(vectors.T()), eigen.Values(nil)
	return func(row []float64) (sum float64) {
		for e, value := range values {
			if along := floats.Dot(row, directions.RawRowView(e)); value > 1e-12*values[rank-1] {
				sum += along * along / value
			}
		}
		return sum
	}
}

// gross is the number of robust deviations beyond which a loading has no say in what is normal.
const gross = 5

// loadings is a factor with the robust center and deviation of each column, over its known rows.
type loadings struct {
	*mat.Dense
	known               []int
	centers, deviations []float64
}

func newLoadings(factor *mat.Dense) *loadings {
	n, rank := factor.Dims()
	l := &loadings{Dense: factor, known: slices.DeleteFunc(top.Count(n), func(i int) bool { return math.IsNaN(factor.At(i, 0)) })}
	for c := 0; c < rank && len(l.known) >= fewestPeers; c++ {
		center, deviation := robustSpread(l.column(c), 0.75) // which a fifth of the slices cannot move far
		l.centers, l.deviations = append(l.centers, center), append(l.deviations, max(deviation, exact/math.Sqrt(float64(n))))
	}
	return l
}

func (l *loadings) column(c int) []float64 {
	column := make([]float64, len(l.known))
	for at, i := range l.known {
		column[at] = l.At(i, c)
	}
	return column
}

// away returns how many robust deviations a loading lies from the center.
func (l *loadings) away(i, c int) float64 { return math.Abs(l.At(i, c)-l.centers[c]) / l.deviations[c] }

// owner returns the slice that carries a component of its own, or -1.
func (l *loadings) owner(c int) int {
	for _, i := range l.known {
		if v := l.At(i, c); l.centers != nil && v*v > 0.5 && l.away(i, c) > gross {
			return i
		}
	}
	return -1
}

// farOut returns the slices whose loadings lie far from the others' in several components. One far loading is no
// fault: that label carries the component. Neither is a peak on a smooth curve, or a loading of a component that most
// labels take no part in. noise is the standard error of each component's loadings.
func (l *loadings) farOut(noise []float64) (far []int) {
	const matters, smooth = 6, 0.7
	var telling []int
	for c := range l.centers {
		column := l.column(c)
		widespread := math.Abs(l.centers[c])+l.deviations[c] > 4*noise[c]
		if widespread && stat.Correlation(column[1:], column[:len(column)-1], nil) < smooth {
			telling = append(telling, c)
		}
	}
	for _, i := range l.known {
		sum, largest := 0.0, 0.0
		for _, c := range telling {
			sum, largest = sum+math.Pow(l.away(i, c), 2), max(largest, math.Pow(l.away(i, c), 2))
		}
		if len(telling) > 1 && sum-largest > matters*matters*float64(len(telling)-1) {
			far = append(far, i)
		}
	}
	return far
}

// hotelling returns the test of whether a new row lies outside the bulk of the known ones.
func (l *loadings) hotelling(tail float64) func(row []float64) bool {
	rank := len(l.centers)
	bulk := slices.DeleteFunc(slices.Clone(l.known), func(i int) bool {
		return slices.ContainsFunc(top.Count(rank), func(c int) bool { return l.away(i, c) > gross })
	})
	if rank == 0 || len(bulk) <= rank+1 {
		return func([]float64) bool { return false }
	}
	centered, mean := mat.NewDense(len(bulk), rank, nil), make([]float64, rank)
	for _, i := range bulk {
		floats.AddScaled(mean, 1/float64(len(bulk)), l.RawRowView(i))
	}
	for at, i := range bulk {
		floats.SubTo(centered.RawRowView(at), l.RawRowView(i), mean)
	}
	distance := leverageIn(centered)
	n, r := float64(len(bulk)), float64(rank)
	limit := (1 + 1/n) * r / (n - r) * distuv.F{D1: r, D2: n - r}.Quantile(1-tail)
	return func(row []float64) bool {
		offset := floats.SubTo(make([]float64, rank), row, mean)
		return distance(offset) > limit && floats.Norm(offset, 2) > exact*floats.Norm(mean, 2)
	}
}
