package associate

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
)

// fitLogistic minimizes the log loss plus penalty·‖β‖²/2 by Newton's method, from the β that it is given. The rows of z
// end in 1, and the intercept has no penalty.
func fitLogistic(beta []float64, z [][]float64, positive func(i int) bool, penalty float64) {
	const mostSteps, tolerance = 200, 1e-3 // the error after such a step is about its square
	d := len(beta)
	step, hessian := make([]float64, d), blas64.Symmetric{Uplo: blas.Lower, N: d, Stride: d, Data: make([]float64, d*d)}
	for range mostSteps {
		clear(hessian.Data)
		step[d-1] = 0
		for j := range d - 1 {
			step[j], hessian.Data[j*d+j] = -penalty*beta[j], penalty
		}
		for i, x := range z {
			p := logistic(floats.Dot(beta, x))
			miss, weight := -p, p*(1-p)
			if positive(i) {
				miss++
			}
			for j, v := range x {
				step[j] += miss * v
				row, weighted := hessian.Data[j*d:][:j+1], weight*v
				for k, other := range x[:len(row)] {
					row[k] += weighted * other
				}
			}
		}
		factor, ok := lapack64.Potrf(hessian)
		if !ok {
			return
		}
		lapack64.Potrs(factor, blas64.General{Rows: d, Cols: 1, Stride: 1, Data: step})
		reach := math.SmallestNonzeroFloat64
		for _, x := range z {
			reach = max(reach, math.Abs(floats.Dot(step, x)))
		}
		// No weight changes by more than the factor exp(reach), so a step that is cut like this always lowers the loss.
		if floats.AddScaled(beta, math.Log1p(reach)/reach, step); reach < tolerance {
			return
		}
	}
}
