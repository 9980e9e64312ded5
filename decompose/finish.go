package decompose

// mendable reports whether a fit may get a higher ridge. One that was kept though it is degenerate may not.
func (j Job) mendable(fit *Fit) bool {
	return j.Options.AutoRidge && (fit.Remedy == nil || fit.Ridge > 0)
}

// resume goes on with a fit under the job's own line search, for at most so many sweeps.
func (f fitter) resume(job Job, from *Fit, sweeps int) (*Fit, error) {
	o := &job.Options
	o.From, o.Ridge, o.MaxSweeps, o.Unmeasured = &from.Model, from.Ridge, min(sweeps, o.MaxSweeps), true
	fit, err := f.fit(job)
	if err == nil {
		fit.Remedy = from.Remedy
	}
	return fit, err
}

// finishLarge is finish for the best fit of a core. An easy fit needs only a few sweeps of the tensor.
func (f fitter) finishLarge(job Job, from *Fit) (*Fit, error) {
	const few = 4
	fit, err := f.resume(job, from, few)
	if err == nil && fit.Stop == Converged && (!job.mendable(fit) || !fit.Cancellation().Degenerate()) {
		return fit, f.measureFit(job, fit)
	}
	if err == nil {
		fit, err = f.refine(job, fit)
	}
	if err != nil {
		return nil, err
	}
	return f.finish(job, fit)
}

// finish brings a fit to the job's tolerance, and ends under the job's own line search. If that is slow, Anderson's
// does most of the work. A fit that turns degenerate on the way is mended, and finished again.
func (f fitter) finish(job Job, from *Fit) (*Fit, error) {
	const patience, mostRemedies = 10, 8
	for remedies := 0; ; remedies++ {
		fit, err := f.resume(job, from, patience)
		mendable := job.mendable(from) && remedies < mostRemedies
		if err == nil && fit.Stop != Converged {
			quick := job.stage(fit, from.Ridge, 0, job.Options.MaxSweeps)
			quick.Options.hasty = mendable
			if fit, err = f.fit(quick); err == nil {
				fit.Remedy = from.Remedy
			}
			if err == nil && (!mendable || !fit.Cancellation().Degenerate()) {
				fit, err = f.resume(job, fit, job.Options.MaxSweeps)
			}
		}
		if err != nil {
			return nil, err
		}
		if !mendable || !fit.Cancellation().Degenerate() {
			return fit, f.measureFit(job, fit)
		}
		if from, err = f.mend(job, fit, from); err != nil {
			return nil, err
		}
	}
}

// measureFit gives an unmeasured fit its residuals, unless the job does without.
func (f fitter) measureFit(job Job, fit *Fit) error {
	if !job.Options.Unmeasured {
		fit.Residuals = measureSet(f.data.kernel, f.workers, f.data.set, &fit.Model)
		measured := fit.SSE/fit.SS + fit.Error - fit.Unexplained
		fit.Loss, fit.Error, fit.Unexplained = fit.Loss*measured/fit.Error, measured, fit.SSE/fit.SS
	}
	return f.workers.Err()
}
