package decompose

import (
	"math"

	"github.com/tpipe-dev/tpipe/decompose/internal/kernel"
)

// refine takes the best fit of a core to the tensor's own optimum. A sweep of the tensor finds what the core's
// subspaces lack, but on a hard fit hundreds would be needed to settle the components after that. So each sweep's move
// joins the subspaces, with the move before it, and the settling is done on a new core.
func (f fitter) refine(job Job, fit *Fit) (*Fit, error) {
	const mostRounds, coreSweeps = 40, 100
	d := f.data
	shape := coreShape(d.blocks[0].x.Shape(), 2*job.Rank, 3*job.Rank)
	var (
		c     *core
		older []kernel.Matrix
	)
	for round := 0; round < min(mostRounds, job.Options.MaxSweeps) && 8*shape.Cells() <= d.cells(); round++ {
		swept, err := f.fit(job.stage(fit, fit.Ridge, 0, 1))
		if err != nil {
			return nil, err
		}
		swept.Remedy = fit.Remedy
		before := d.factorsOf(&fit.Model)
		if older == nil {
			older = before
		}
		if c, err = f.recompress(job, shape, swept, before, older); err != nil {
			return nil, err
		}
		reduced := c.reduce(swept)
		settled, err := c.fitter(f).settle(job, reduced, round == 0, coreSweeps)
		if err != nil {
			return nil, err
		}
		gain := fit.Loss - settled.Loss
		older, fit = before, c.expand(settled)
		if d.blocks[0].gaps != nil { // the loss of a filled tensor is not comparable from round to round
			gain = settled.Trace[len(settled.Trace)-1].R2X - settled.Trace[0].R2X
		}
		if round > 0 && math.Abs(gain) < 10*job.Options.Tolerance*fit.Loss {
			break
		}
	}
	if c == nil || fit.Remedy == nil || fit.Ridge == 0 {
		return fit, nil
	}
	free := job.stage(c.reduce(fit), 0, releaseTolerance, searchSweeps) // to say what the ridge costs on the tensor
	free.Options.hasty = true
	plain, err := c.fitter(f).fit(free)
	if err == nil {
		fit.Remedy = &Remedy{Unpenalized: max(fit.Remedy.Unpenalized, 1-plain.Unexplained)}
	}
	return fit, err
}

// settle goes on with a fit on a new core. The ridge is chosen anew if the fit has turned degenerate, or if asked.
func (f fitter) settle(job Job, from *Fit, anew bool, sweeps int) (*Fit, error) {
	if anew && from.Remedy != nil {
		return f.release(job, from)
	}
	fit, err := f.fit(job.stage(from, from.Ridge, 0, sweeps))
	if err != nil {
		return nil, err
	}
	if fit.Remedy = from.Remedy; job.mendable(fit) && fit.Cancellation().Degenerate() {
		return f.mend(job, fit, from)
	}
	return fit, nil
}
