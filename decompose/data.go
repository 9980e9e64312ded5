package decompose

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose/internal/contract"
	"github.com/tpipe-dev/tpipe/decompose/internal/gaps"
	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/decompose/internal/pool"
	"github.com/tpipe-dev/tpipe/decompose/internal/spectral"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// data is a tensor made ready for fitting, which all its fits share.
type data struct {
	summary tensor.Summary // of x
	kernel  kernel.Kernel
	x       *tensor.Dense // rescaled if its units are extreme, and without its empty slices
	unit    float64
	shape   tensor.Shape // of the original tensor, empty slices included
	kept    [][]int      // the slices that x has, by mode
	gaps    *gaps.Index  // nil if no cell is missing

	unfoldings [contract.MaxOrder]struct {
		sync.Mutex
		kept *spectral.Unfolding
	}
}

func prepare(workers *pool.Pool, x *tensor.Dense, jobs ...Job) (*data, error) {
	k, err := selectKernel()
	if err == nil {
		err = check(x, jobs)
	}
	if err != nil {
		return nil, err
	}
	return newData(k, workers, x), workers.Err()
}

func newData(k kernel.Kernel, workers *pool.Pool, x *tensor.Dense) *data {
	d := &data{kernel: k, shape: x.Shape()}
	d.x, d.unit = x.Rescaled()
	for mode, counts := range x.Observed() {
		kept := make([]int, 0, len(counts))
		for i, count := range counts {
			if count > 0 {
				kept = append(kept, i)
			}
		}
		d.kept = append(d.kept, kept)
		if len(kept) < len(counts) {
			d.x = d.x.Take(mode, kept)
		}
	}
	d.summary = d.x.Summary()
	if d.summary.Missing > 0 {
		d.gaps = gaps.NewIndex(workers, d.x)
	}
	return d
}

// leading returns the largest squared singular values of a mode's unfolding, and their vectors as rows.
func (d *data) leading(workers *pool.Pool, mode, count int) ([]float64, kernel.Matrix) {
	u := &d.unfoldings[mode]
	u.Lock()
	defer u.Unlock()
	if u.kept == nil {
		u.kept = spectral.Unfold(d.kernel, workers, d.x, mode)
	}
	return u.kept.Leading(workers, count)
}

// importFactor copies a factor of the original tensor's shape into dst, and returns how many of its rows were NaN.
// Those become zero.
func (d *data) importFactor(dst kernel.Matrix, src *mat.Dense, mode int) (unknown int) {
	clear(dst.Data)
	for i, slice := range d.kept[mode] {
		if row := src.RawRowView(slice); slices.ContainsFunc(row, math.IsNaN) {
			unknown++
		} else {
			dst.SetColumn(i, row)
		}
	}
	return unknown
}

// exportFactor is the reverse, with NaN for the slices that were left out.
func (d *data) exportFactor(src kernel.Matrix, mode int) *mat.Dense {
	dst := mat.NewDense(d.shape[mode], src.Rows, slices.Repeat([]float64{math.NaN()}, d.shape[mode]*src.Rows))
	for i, slice := range d.kept[mode] {
		src.Column(dst.RawRowView(slice), i)
	}
	return dst
}

// conclude gives fit the model in normal form, in the shape and units of the original tensor, and its residuals.
func (d *data) conclude(workers *pool.Pool, fit *Fit, f contract.Factors, nonnegative []int) {
	fit.Residuals = measure(d.kernel, workers, d.x, f)
	fit.Unit, fit.Trace = d.unit, slices.Clone(fit.Trace) // without its spare room
	for mode, measured := range fit.Slices {
		fit.Slices[mode] = make([]Misfit, d.shape[mode])
		for i, slice := range d.kept[mode] {
			fit.Slices[mode][slice] = measured[i]
		}
	}
	weights, normal := canonicalize(d.kernel, f, nonnegative)
	d.kernel.Scale(weights, d.unit, weights)
	fit.Model = Model{Weights: weights}
	for mode := range normal {
		fit.Factors = append(fit.Factors, d.exportFactor(normal[mode].Matrix, mode))
	}
}
