package report

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/internal/top"
)

// ranking holds the labels of an axis that stand out. It is made once, since an axis may have millions.
type ranking struct {
	factor    *mat.Dense
	worst     []int   // the outliers, and then the slices with the largest residuals
	high, low [][]int // by component, from the most extreme loading on
}

func newRanking(factor *mat.Dense, judged []diagnose.Slice) ranking {
	const mostWorst, mostExtreme = 200, 25
	r, raw := ranking{factor: factor}, factor.RawMatrix()
	r.worst = top.K(mostWorst, len(judged), func(i int) float64 {
		if judged[i].Outlier() {
			return judged[i].Residual
		}
		return -1 / judged[i].Residual // in the same order, and below every outlier
	})
	for c := range min(raw.Cols, mostViews) {
		r.high = append(r.high, top.K(mostExtreme, raw.Rows, func(i int) float64 { return raw.Data[i*raw.Stride+c] }))
		r.low = append(r.low, top.K(mostExtreme, raw.Rows, func(i int) float64 { return -raw.Data[i*raw.Stride+c] }))
	}
	return r
}

// extremes returns, from the highest down, so many labels whose loadings are far from zero. Each sign gets a few
// places, unless its loadings are all small.
func (r ranking) extremes(c, count int) (rows []int) {
	const reserved, small = 3, 0.3
	high, low := r.high[c], r.low[c]
	candidates := slices.Compact(slices.Sorted(slices.Values(slices.Concat(high, low))))
	for _, at := range top.K(count, len(candidates), func(at int) float64 {
		v, side := r.factor.At(candidates[at], c), high
		if v < 0 {
			side = low
		}
		largest := max(r.factor.At(high[0], c), -r.factor.At(low[0], c))
		if math.Abs(v) > small*largest && slices.Contains(side[:min(reserved, len(side))], candidates[at]) {
			return math.Inf(1)
		}
		return math.Abs(v)
	}) {
		rows = append(rows, candidates[at])
	}
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(r.factor.At(b, c), r.factor.At(a, c)) })
	return rows
}

// leading returns at most so many labels, in order: those that lead a component, and others evenly spaced.
func (r ranking) leading(most int) (rows []int) {
	n, _ := r.factor.Dims()
	for c := 0; n > most && c < len(r.high); c++ {
		rows = append(rows, r.extremes(c, min(most/2/len(r.high), 2*len(r.high[c])))...)
	}
	rows = append(rows, figure.Spread(most-len(rows), n)...)
	slices.Sort(rows)
	return slices.Compact(rows)
}
