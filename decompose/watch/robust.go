package watch

import (
	"math"
	"slices"

	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/decompose/internal/solve"
)

// weightTails is the degrees of freedom of the t distribution that all robust weights assume.
const weightTails = 4

// weight is what a residual of z scales counts for.
func weight(z float64) float64 { return (weightTails + 1) / (weightTails + z*z) }

// madToScale turns a median absolute deviation into the scale of that t distribution.
const madToScale = 1 / 0.7407

func missing(v float64) bool { return math.IsNaN(v) }

func unknown(n int) []float64 { return slices.Repeat([]float64{math.NaN()}, n) }

// observed returns a copy without the missing values.
func observed(values []float64) []float64 {
	kept := make([]float64, 0, len(values))
	for _, v := range values {
		if !missing(v) {
			kept = append(kept, v)
		}
	}
	return kept
}

// median ignores missing values, and is NaN if there are no others.
func median(values []float64) float64 { return medianInPlace(observed(values)) }

func medianInPlace(values []float64) float64 {
	n := len(values)
	if n == 0 {
		return math.NaN()
	}
	selectNth(values, n/2)
	if n%2 == 1 {
		return values[n/2]
	}
	return (slices.Max(values[:n/2]) + values[n/2]) / 2
}

// selectNth moves the value that sorting would put at n there, with none greater before it. Medians are much of a watch's work,
// and this (Hoare's selection) is several times as fast as sorting.
func selectNth(values []float64, n int) {
	for low, high := 0, len(values)-1; low < high; {
		pivot, i, j := values[n], low, high
		for i <= j {
			for values[i] < pivot {
				i++
			}
			for values[j] > pivot {
				j--
			}
			if i <= j {
				values[i], values[j], i, j = values[j], values[i], i+1, j-1
			}
		}
		if j < n {
			low = i
		}
		if n < i {
			high = j
		}
	}
}

// spread returns the scale of the values about a center, from their median deviation.
func spread(values []float64, center float64) float64 {
	deviations := observed(values)
	for i, v := range deviations {
		deviations[i] = math.Abs(v - center)
	}
	return madToScale * medianInPlace(deviations)
}

// typical returns where most of the values lie. It is Tukey's biweight, which a large minority moves less than it does the median.
func typical(values []float64) float64 {
	values = observed(values)
	center := medianInPlace(values)
	reach := 4 * spread(values, center)
	for range 5 {
		sum, total := 0.0, 0.0
		for _, v := range values {
			if u := (v - center) / reach; u*u < 1 {
				w := (1 - u*u) * (1 - u*u)
				sum, total = sum+w*(v-center), total+w
			}
		}
		if total == 0 {
			break
		}
		center += sum / total
	}
	return center
}

// tScale is the maximum-likelihood scale of residuals, none of them missing, under the t distribution of the weights.
func tScale(residuals []float64) float64 {
	scale := 0.0
	for _, e := range residuals {
		scale += math.Abs(e) / float64(len(residuals))
	}
	for i := 0; i < 50 && scale > 0; i++ {
		sum, total, inverse := 0.0, 0.0, 1/scale
		for _, e := range residuals {
			w := weight(e * inverse)
			sum, total = sum+w*e*e, total+w
		}
		last := scale
		if scale = math.Sqrt(sum / total); math.Abs(scale-last) < 0.003*scale {
			break
		}
	}
	return scale
}

// shrink pulls estimates towards zero, as far as their sampling variances explain their scatter (empirical Bayes), and lowers
// the variances to match. One that lies far out moves by two standard errors at most. Missing ones stay as they are.
func shrink(estimates, variances []float64) {
	var scatter, sampling, n float64
	for i, e := range estimates {
		if !missing(e) {
			scatter, sampling, n = scatter+min(e*e/variances[i], 25), sampling+1/variances[i], n+1
		}
	}
	if n < 4 {
		return
	}
	between := max(scatter-n, math.Sqrt(n)/2) / sampling
	for i, e := range estimates {
		pull, most := variances[i]/(variances[i]+between), 2*math.Sqrt(variances[i])
		if math.Abs(e)*pull > most {
			estimates[i] -= math.Copysign(most, e)
		} else {
			estimates[i], variances[i] = e*(1-pull), variances[i]*(1-pull)
		}
	}
}

// regression holds the normal equations of a small weighted least-squares problem.
type regression struct {
	*solve.System
	moment, solution []float64
}

func newRegression(k kernel.Kernel, unknowns int) *regression {
	return &regression{solve.New(k, unknowns), make([]float64, unknowns), make([]float64, unknowns)}
}

// reset leaves only a prior that each unknown is zero.
func (r *regression) reset(precision float64) {
	clear(r.Gram.Data)
	clear(r.moment)
	for i := range r.moment {
		r.Gram.Set(i, i, precision)
	}
}

func (r *regression) copyFrom(other *regression) {
	copy(r.Gram.Data, other.Gram.Data)
	copy(r.moment, other.moment)
}

// add counts an observation y of row·unknowns. A negative weight takes it out again. Only the lower triangle is kept.
func (r *regression) add(row []float64, y, w float64) {
	for i, v := range row {
		if v *= w; v != 0 {
			r.moment[i] += v * y
			gram := r.Gram.Data[i*r.Gram.Stride:][:i+1]
			for j, u := range row[:i+1] {
				gram[j] += v * u
			}
		}
	}
}

func (r *regression) solveFor(x, b kernel.Matrix) {
	for i := range r.Diag {
		r.Diag[i] = r.Gram.At(i, i)
	}
	r.Solve(x, b)
}

// solve returns the unknowns, which the next call overwrites.
func (r *regression) solve() []float64 {
	r.solveFor(kernel.View(r.solution, len(r.solution), 1), kernel.View(r.moment, len(r.moment), 1))
	return r.solution
}

func dot(a, b []float64) (sum float64) {
	for i, v := range a {
		sum += v * b[i]
	}
	return sum
}
