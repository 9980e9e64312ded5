package decompose

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose/internal/contract"
	"github.com/tpipe-dev/tpipe/decompose/internal/gaps"
	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/decompose/internal/spectral"
	"github.com/tpipe-dev/tpipe/decompose/internal/team"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// data is a tensor made ready for fitting, which all its fits share.
type data struct {
	tensor.Summary
	kernel kernel.Kernel
	x      *tensor.Dense // in moderate units, and without its empty slices
	unit   float64
	shape  tensor.Shape // with them
	kept   [][]int      // the slices that x has, by mode
	gaps   *gaps.Index  // nil if no cell is missing

	unfoldings [contract.MaxOrder]struct {
		sync.Mutex
		kept *spectral.Unfolding
	}
}

func prepare(t *team.Team, x *tensor.Dense, jobs ...Job) (*data, error) {
	k, err := selectKernel()
	if err == nil {
		err = check(x, jobs)
	}
	if err != nil {
		return nil, err
	}
	return newData(k, t, x), t.Err()
}

func newData(k kernel.Kernel, t *team.Team, x *tensor.Dense) *data {
	d := &data{kernel: k, shape: x.Shape()}
	d.x, d.unit = x.Moderated()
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
	d.Summary = d.x.Summary()
	if d.Missing > 0 {
		d.gaps = gaps.NewIndex(t, d.x)
	}
	return d
}

// leading returns the largest squared singular values of a mode's unfolding, and their vectors as rows.
func (d *data) leading(t *team.Team, mode, count int) ([]float64, kernel.Matrix) {
	u := &d.unfoldings[mode]
	u.Lock()
	defer u.Unlock()
	if u.kept == nil {
		u.kept = spectral.Unfold(d.kernel, t, d.x, mode)
	}
	return u.kept.Leading(t, count)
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
func (d *data) conclude(t *team.Team, fit *Fit, f contract.Factors, nonnegative []int) {
	fit.Residuals = measure(d.kernel, t, d.x, f)
	fit.Unit, fit.Trace = d.unit, slices.Clone(fit.Trace) // without its spare room
	for mode, measured := range fit.Slices {
		fit.Slices[mode] = make([]Misfit, d.shape[mode])
		for i, slice := range d.kept[mode] {
			fit.Slices[mode][slice] = measured[i]
		}
	}
	weights, normal := normalForm(d.kernel, f, nonnegative)
	d.kernel.Scale(weights, d.unit, weights)
	fit.Model = Model{Weights: weights}
	for mode := range normal {
		fit.Factors = append(fit.Factors, d.exportFactor(normal[mode].Matrix, mode))
	}
}
