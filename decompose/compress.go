package decompose

import (
	"fmt"
	"slices"
	"time"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose/internal/contract"
	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/decompose/internal/spectral"
	"github.com/tpipe-dev/tpipe/internal/top"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// A search of a large tensor runs on a core: the tensor projected on to a few leading vectors of each mode. A model of
// the core is a model of the tensor whose factors lie in those subspaces, and it has the same loss there.

// core is a projected tensor, made ready for fitting.
type core struct {
	*data
	full    *data
	seconds float64         // that it took to make
	bases   []kernel.Matrix // by mode: orthonormal rows over the slices that the full fit keeps
}

// HasCore reports whether searches of x run on a core. Those in one call to FitMany then share it.
func HasCore(x tensor.Data, rank int) bool {
	const fewestCells, leastGain = 1 << 18, 8
	set := x.Set()
	return !set.Coupled() && set.Len() >= fewestCells && 3*set.Missing() < set.Len() &&
		leastGain*coreShape(set.Blocks[0].X.Shape(), rank+2, 2*rank+4).Cells() <= set.Len()
}

// coreShape returns the shape with its lengths cut to between least and most: the longest that keeps a sweep of the
// core far cheaper than one of the tensor.
func coreShape(shape tensor.Shape, least, most int) tensor.Shape {
	const alwaysCheap, cheaper = 1 << 14, 200
	cut := slices.Clone(shape)
	for length := most; ; length-- {
		for mode, n := range shape {
			cut[mode] = min(cut[mode], length, shape.Cells()/n)
		}
		if length <= least || cut.Cells() <= max(alwaysCheap, shape.Cells()/cheaper) {
			return cut
		}
	}
}

// coreFor returns the core for a job's search, or nil if that runs on the data itself. It depends on the data and on
// the options that all the searches of a study have in common.
func (f fitter) coreFor(job Job) (*core, error) {
	d, o := f.data, job.Options
	rank := max(job.Rank, o.CoreRank)
	if !o.Search || !HasCore(d.set, rank) {
		return nil, nil
	}
	key := fmt.Sprint(rank, o.Settings, o.Nonnegative, o.Unimodal)
	d.cores.Lock()
	defer d.cores.Unlock()
	if c := d.cores.made[key]; c != nil {
		return c, nil
	}
	job.Rank, job.Options.Ridge = rank, 0
	began := time.Now()
	c, err := f.sketch(job)
	if err == nil && d.blocks[0].gaps != nil {
		c, err = f.imputeCore(job, c)
	}
	if err == nil {
		d.cores.made, c.seconds = map[string]*core{key: c}, time.Since(began).Seconds()
	}
	return c, err
}

// sketch truncates one mode after another, each on the tensor as it has been truncated so far. Gaps hold the mean.
func (f fitter) sketch(job Job) (*core, error) {
	k, x := f.data.kernel, f.data.blocks[0].x
	shape := coreShape(x.Shape(), job.Rank+2, 2*job.Rank+4)
	bases, modes := make([]kernel.Matrix, x.Order()), top.Count(x.Order()) // modes[i] is the one that is now stored at i
	for _, mode := range truncationOrder(x.Shape()) {
		at := slices.Index(modes, mode)
		bases[mode] = spectral.Sketch(k, f.workers, x, at, shape[mode], job.Rank)
		outer, inner := x.Shape().Around(at)
		cells := tensor.Alloc(bases[mode].Rows * outer * inner)
		request := contract.Request{Dst: kernel.View(cells, bases[mode].Rows, outer*inner), Weights: bases[mode]}
		contract.NewRunner(k, f.workers).Pass(x.Storage(), contract.View{Outer: outer, Depth: x.Shape()[at], Inner: inner}, request)
		if err := f.workers.Err(); err != nil {
			return nil, err
		}
		// The pass has moved the mode to the front.
		modes = append([]int{mode}, slices.Delete(modes, at, at+1)...)
		x = tensor.Unlabelled(append(tensor.Shape{bases[mode].Rows}, slices.Delete(slices.Clone(x.Shape()), at, at+1)...), cells)
	}
	order := make([]int, len(modes))
	for at, mode := range modes {
		order[mode] = at
	}
	return f.newCore(job, x.Transpose(order), bases, 0), nil
}

// truncationOrder puts long modes first, since they shrink the tensor most. The last mode is the quickest to read.
func truncationOrder(shape tensor.Shape) []int {
	return top.K(len(shape), len(shape), func(mode int) float64 {
		if mode == len(shape)-1 {
			return 1.5 * float64(shape[mode])
		}
		return float64(shape[mode])
	})
}

// imputeCore replaces a core that has the mean in the gaps with one that has a short fit there.
func (f fitter) imputeCore(job Job, rough *core) (*core, error) {
	const sweeps = 5
	fit, err := rough.fitter(f).fit(job.stage(nil, 0, searchTolerance, 2*pilotSweeps))
	if err == nil {
		fit, err = rough.fitter(f).fit(job.stage(fit, lightRidge(rough.data, fit.Unexplained), searchTolerance, searchSweeps))
	}
	if err == nil {
		fit, err = f.fit(job.stage(rough.expand(fit), 0, searchTolerance, sweeps))
	}
	if err != nil {
		return nil, err
	}
	return f.recompress(job, rough.blocks[0].x.Shape(), fit, rough.bases)
}

// recompress projects the tensor on to a fit's factors and, as far as the shape has room, on to more directions. The
// fit also fills the gaps.
func (f fitter) recompress(job Job, shape tensor.Shape, fit *Fit, more ...[]kernel.Matrix) (*core, error) {
	d, b := f.data, f.data.blocks[0]
	factors, bases := d.factorsOf(&fit.Model), make([]kernel.Matrix, len(shape))
	imputer := &Model{Weights: floats.ScaleTo(make([]float64, fit.Rank()), 1/b.unit, fit.Weights)}
	for mode, length := range shape {
		bases[mode] = kernel.NewMatrix(length, d.shape[mode])
		row := 0
		for _, directions := range append([][]kernel.Matrix{factors}, more...) {
			for r := 0; r < directions[mode].Rows && row < length; r, row = r+1, row+1 {
				copy(bases[mode].Row(row), directions[mode].Row(r))
			}
		}
		spectral.Orthonormalize(d.kernel, bases[mode])
		imputer.Factors = append(imputer.Factors, mat.DenseCopyOf(denseOf(factors[mode]).T()))
	}
	projected, imputed := project(d.kernel, f.workers, b.x, imputer, bases)
	cells := tensor.Alloc(shape.Cells())
	kernel.View(cells, projected.Rows, projected.Cols).CopyFrom(projected)
	return f.newCore(job, tensor.Unlabelled(shape, cells), bases, imputed), f.workers.Err()
}

// factorsOf returns a model's factors in the kernels' layout, without its weights.
func (d *data) factorsOf(m *Model) (factors []kernel.Matrix) {
	for mode, n := range d.shape {
		factors = append(factors, kernel.NewMatrix(m.Rank(), n))
		d.importFactor(factors[mode], m, mode)
	}
	return factors
}

func denseOf(m kernel.Matrix) *mat.Dense {
	var dense mat.Dense
	dense.SetRawMatrix(blas64.General{Rows: m.Rows, Cols: m.Cols, Stride: m.Stride, Data: m.Data})
	return &dense
}

// newCore readies a projected tensor. A constraint holds for a mode's own slices and not for a basis, so the factor of
// a constrained mode stays at full length. imputed is the sum of squares that was put into the gaps.
func (f fitter) newCore(job Job, x *tensor.Dense, bases []kernel.Matrix, imputed float64) *core {
	full, given := f.data, f.data.set.Blocks[0]
	b := &block{x: x, unit: full.blocks[0].unit, share: 1, imputed: imputed, weightMode: noAxis, scaleMode: x.Order() - 1}
	b.summary, b.modes = tensor.Summary{SumSquares: full.blocks[0].summary.SumSquares}, top.Count(x.Order())
	b.rows, b.bases = make([][]int, x.Order()), make([]kernel.Matrix, x.Order())
	d := &data{kernel: full.kernel, blocks: []*block{b}, noiseShare: full.noiseShare}
	d.set = &tensor.Set{Axes: make(tensor.Axes, x.Order()), Blocks: []tensor.Block{{X: x, Modes: given.Modes, Scale: 1}}}
	for own, m := range full.modes {
		if d.set.Axes[m.axis] = full.set.Axes[m.axis]; slices.Contains(job.Options.Nonnegative, m.axis) {
			b.bases[own] = bases[own]
		} else {
			m.kept, d.set.Axes[m.axis] = top.Count(x.Shape()[own]), x.Axes()[own]
		}
		d.modes, d.shape = append(d.modes, m), append(d.shape, len(m.kept))
	}
	return &core{data: d, full: full, bases: bases}
}

func (c *core) fitter(f fitter) fitter {
	return fitter{c.data, f.workers, contract.NewRunner(c.kernel, f.workers)}
}

// expand turns a fit of the core into one of the tensor, and reduce does the reverse.
func (c *core) expand(fit *Fit) *Fit { return c.carry(fit, c.data, c.full, c.kernel.Mul) }
func (c *core) reduce(fit *Fit) *Fit { return c.carry(fit, c.full, c.data, c.kernel.MulT) }

func (c *core) carry(fit *Fit, from, to *data, multiply func(dst, factor, basis kernel.Matrix)) *Fit {
	carried := *fit
	carried.Factors = slices.Clone(fit.Factors)
	for mode, factor := range from.factorsOf(&fit.Model) {
		if c.blocks[0].bases[mode].Data == nil {
			mapped := kernel.NewMatrix(fit.Rank(), to.shape[mode])
			multiply(mapped, factor, c.bases[mode])
			carried.Factors[to.modes[mode].axis] = to.exportFactor(mapped, mode, top.Count(fit.Rank()))
		}
	}
	return &carried
}
