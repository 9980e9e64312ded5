// Package decompose fits a tensor with a sum of rank-one components.
package decompose

import (
	"context"
	"errors"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// This file declares the API ahead of its implementation.

// Model is the tensor Σᵣ Weights[r] · Factors[0][:,r] ⊗ … ⊗ Factors[d−1][:,r].
type Model struct {
	Weights []float64
	Factors []*mat.Dense // a row per slice, a column per component; NaN rows for slices with no observed cell
}

// Rank returns the number of components.
func (m *Model) Rank() int { return len(m.Weights) }

// Reconstruct writes len(dst) of the model's cells, in row-major order from an offset on.
func (m *Model) Reconstruct(dst []float64, offset int) { panic(errors.ErrUnsupported) }

// CP fits a rank-r model to x by alternating least squares.
func CP(ctx context.Context, x *tensor.Dense, rank int, opts Options) (*Fit, error) {
	return nil, errors.ErrUnsupported
}

// CPMany runs several fits of x on at most threads cores (0 is all), sharing passes over a large tensor and
// running fits of a small one side by side. Each result is the one that CP gives, bit for bit.
// done is called with each job's index and result as it finishes, never concurrently; its error ends the work.
func CPMany(ctx context.Context, x *tensor.Dense, jobs []Job, threads int, done func(int, *Fit) error) error {
	return errors.ErrUnsupported
}

// Power fits a rank-one model to a complete tensor by alternating power iteration.
func Power(ctx context.Context, x *tensor.Dense, opts Options) (*Fit, error) {
	return nil, errors.ErrUnsupported
}

// Measure compares a model with the observed cells of x, skipping slices whose factor row is NaN.
func Measure(x *tensor.Dense, m *Model, threads int) Residuals { panic(errors.ErrUnsupported) }

// CoreConsistency returns 100 · (1 − ‖G − I‖² / R), G being the least-squares Tucker core of x for the
// model's factors. Missing cells count as the model's values.
func CoreConsistency(x *tensor.Dense, m *Model, threads int) float64 { panic(errors.ErrUnsupported) }

// Scores returns the least-squares factor of one mode, weights included, given the model's unit columns in the
// other modes (m.Factors[mode] is not read). Only observed cells count; a slice with none gets a row of NaN.
func Scores(x *tensor.Dense, m *Model, mode int, nonnegative bool) *mat.Dense {
	panic(errors.ErrUnsupported)
}

// Kernel names the kernel that fits run on, or says why TPIPE_KERNEL cannot be honored.
func Kernel() (string, error) { return "", errors.ErrUnsupported }
