package decompose

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/tpipe-dev/tpipe/decompose/internal/contract"
	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
	"github.com/tpipe-dev/tpipe/decompose/internal/pool"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// stallSweeps is the number of sweeps without a new low of the residual after which the simultaneous map is given up.
const stallSweeps = 10

// Power fits a rank-one model to a complete tensor by alternating power iteration.
func Power(ctx context.Context, x *tensor.Dense, opts Options) (*Fit, error) {
	if err := (PowerIteration{}).Check(x); err != nil {
		return nil, err
	}
	workers := pool.New(ctx, opts.Threads)
	defer workers.Close()
	began := time.Now()
	d, err := prepare(workers, x, Job{1, opts})
	if err != nil {
		return nil, err
	}
	p := newPower(d, workers, opts)
	fit := &Fit{Seconds: Seconds{Start: time.Since(began).Seconds()}}

	began = time.Now()
	if err := p.iterate(fit); err != nil {
		return nil, err
	}
	fit.Seconds.Iterate = time.Since(began).Seconds()

	model := contract.NewFactors(d.shape, 1)
	model.CopyFrom(p.vectors)
	d.kernel.Scale(model[0].Data, p.lambda, model[0].Data)
	fit.Model, fit.Trace = *d.canonicalize(model, nil), slices.Clone(fit.Trace)
	fit.Residuals = d.measure(workers, model)
	fit.Loss = fit.SSE / fit.SS
	fit.Error, fit.Unexplained = fit.Loss, fit.Loss
	fit.Spike = p.judge(model, fit.Residuals)
	return fit, workers.Err()
}

// power is the state of one power iteration.
type power struct {
	block   *block
	kernel  kernel.Kernel
	pool    *pool.Pool
	opts    Options
	joint   *contract.Joint
	spectra [][]float64 // the leading squared singular values, by mode
	update  Update

	vectors, images  contract.Factors // an image is X contracted with the other modes' vectors
	lambda, residual float64

	best           contract.Factors // the vectors with the largest |λ| so far
	bestLambda     float64
	lowestResidual float64
	sinceLow       int
}

// newPower takes the start. Centering a Gram matrix only shifts its eigenvalues, so the vectors are the plain one's.
func newPower(d *data, workers *pool.Pool, opts Options) *power {
	const shown = 8 // singular values that the diagnostics keep
	vectors := func() contract.Factors { return contract.NewFactors(d.blocks[0].x.Shape(), 1) }
	p := &power{
		block: d.blocks[0], kernel: d.kernel, pool: workers, opts: opts,
		joint: contract.NewJoint(d.kernel, workers, d.blocks[0].x), update: Simultaneous,
		vectors: vectors(), images: vectors(), best: vectors(), lowestResidual: math.Inf(1),
	}
	ambiguous := false
	for mode, v := range p.vectors {
		values, leading := p.block.leading(d.kernel, workers, mode, shown)
		p.spectra = append(p.spectra, values)
		ambiguous = ambiguous || tied(values, 0)
		copy(v.Row(0), leading.Row(0))
	}
	if opts.From != nil {
		d.fromModel(p.vectors, opts.From, d.constrained(nil))
		ambiguous = false
	}
	p.measure()
	// The modes may then have picked different spikes.
	if ambiguous || math.Abs(p.lambda) <= vanishing*math.Sqrt(p.block.summary.SumSquares) {
		(&start{Factors: p.vectors}).perturb(newRandom(d.kernel, opts))
		p.update = Sequential
		p.measure()
	}
	p.makePositive()
	return p
}

func (p *power) iterate(fit *Fit) error {
	fit.Trace = newTrace(p.opts.MaxSweeps)
	for n := 0; p.pool.Err() == nil; n++ {
		fit.record(Sweep{Number: n, Lambda: p.lambda * p.block.unit, Residual: p.residual}, p.opts)
		switch {
		case p.residual < p.opts.Tolerance:
			fit.Stop = Converged
			return nil
		case n == p.opts.MaxSweeps:
			fit.Stop = MaxSweeps
			return nil
		case p.update == Simultaneous && p.opts.Tolerance > 0 && p.stalled():
			p.update = Sequential
			p.vectors.CopyFrom(p.best)
			p.measure()
			p.makePositive()
		}
		p.sweep()
	}
	return p.pool.Err()
}

func (p *power) sweep() {
	for mode, image := range p.images {
		if p.kernel.Dot(image.Data, image.Data) > 0 {
			copy(p.vectors[mode].Data, image.Data)
		}
		if p.update == Sequential || mode == len(p.images)-1 {
			p.measure()
		}
	}
}

// measure normalizes the vectors and finds their images, λ and the residual, in one pass.
func (p *power) measure() {
	for _, v := range p.vectors {
		p.kernel.Normalize(v.Data)
	}
	p.joint.Images(p.images, p.vectors)
	p.lambda = p.kernel.Dot(p.images[0].Data, p.vectors[0].Data)
	largest := 0.0
	for mode, v := range p.vectors {
		squares := 0.0
		for i, image := range p.images[mode].Row(0) {
			off := image - p.lambda*v.Data[i]
			squares += off * off
		}
		largest = max(largest, squares)
	}
	p.residual = math.Sqrt(largest) / max(math.Abs(p.lambda), dormant*math.Sqrt(p.block.summary.SumSquares))
}

// makePositive flips the first vector if λ is negative, and with it the images that it is part of.
func (p *power) makePositive() {
	if p.lambda >= 0 {
		return
	}
	p.lambda = -p.lambda
	p.kernel.Scale(p.vectors[0].Data, -1, p.vectors[0].Data)
	for _, image := range p.images[1:] {
		p.kernel.Scale(image.Data, -1, image.Data)
	}
}

// stalled notes the current iterate, and reports whether the residual has stopped falling.
func (p *power) stalled() bool {
	if math.Abs(p.lambda) > p.bestLambda {
		p.bestLambda = math.Abs(p.lambda)
		p.best.CopyFrom(p.vectors)
	}
	// A cycle's residual can creep down by rounding alone.
	p.sinceLow++
	if p.residual < p.lowestResidual*(1-1e-6) {
		p.lowestResidual, p.sinceLow = p.residual, 0
	}
	return p.sinceLow >= stallSweeps
}
