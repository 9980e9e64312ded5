package decompose

import "slices"

// follow fits from an earlier model, and keeps its components' identity. A component that the data hardly determines
// can end somewhere else every night, for a gain that is only noise. If that happens, the fit goes from the earlier
// model just far enough to come within the noise of the optimum. A real change gains more, and so is followed.
func (f fitter) follow(job Job) (*Fit, error) {
	earlier, free := &Fit{Model: *job.Options.From}, job
	free.Options.hasty = true
	fit, err := f.fit(free)
	if err == nil {
		fit, err = f.mendIfDegenerate(job, fit, earlier) // mending the earlier model keeps its components best
	}
	if err != nil || slices.Min(Pair(&earlier.Model, &fit.Model).Matches) > sameComponents {
		return fit, err
	}
	slow := job
	slow.Options.LineSearch, slow.Options.Ridge, slow.Options.Progress = NoSearch, fit.Ridge, nil
	slow.Options.goal = fit.Loss * (1 + min(3*f.data.noiseShare, 0.1))
	held, err := f.fit(slow)
	if err != nil || held.Loss > slow.Options.goal || held.Cancellation().Degenerate() {
		return fit, err
	}
	held.Remedy, held.Forgone = fit.Remedy, max(0, held.Unexplained-fit.Unexplained)
	return held, nil
}
