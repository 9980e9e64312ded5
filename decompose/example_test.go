package decompose_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// The tensor is (1, 2) ⊗ (1, 2, 3) ⊗ (1, 2), with its last cell missing.
func ExampleCP() {
	x, err := tensor.New(tensor.Numbered(2, 3, 2), []float64{1, 2, 2, 4, 3, 6, 2, 4, 4, 8, 6, math.NaN()})
	if err != nil {
		log.Fatal(err)
	}
	fit, err := decompose.CP(context.Background(), x, 1, decompose.DefaultOptions())
	if err != nil {
		log.Fatal(err)
	}
	last := make([]float64, 1)
	fit.Reconstruct(last, x.Len()-1)
	fmt.Printf("%s with R2X %.3f; the missing cell is %.3f\n", fit.Stop, fit.R2X(), last[0])
	// Output: converged with R2X 1.000; the missing cell is 12.000
}

func ExamplePower() {
	x, err := tensor.New(tensor.Numbered(2, 2, 2), []float64{0, 0, 0, 0, 0, 0, 3, 4})
	if err != nil {
		log.Fatal(err)
	}
	fit, err := decompose.Power(context.Background(), x, decompose.DefaultOptions())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("λ = %.1f along %.1f\n", fit.Spike.Lambda, fit.Factors[2].RawMatrix().Data)
	// Output: λ = 5.0 along [0.6 0.8]
}
