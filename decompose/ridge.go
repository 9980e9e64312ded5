package decompose

import (
	"cmp"

	"gonum.org/v1/gonum/floats"
)

// affordable is how much more error a fit may have for the sake of not being degenerate.
const affordable = 1.05

// mend raises the ridge until a degenerate fit's components are well clear of cancelling, each step starting from the
// last. The first starts from sound, a fit of the same optimum that has not gone as far. If that costs too much, the
// data really has components that cancel, and mend returns the plain fit.
func (f fitter) mend(job Job, degenerate, sound *Fit) (*Fit, error) {
	const steps, rungTolerance = 24, 1e-6
	remedy := cmp.Or(degenerate.Remedy, &Remedy{Unpenalized: 1 - degenerate.Unexplained})
	budget := (1 - remedy.Unpenalized) * (affordable - 0.005) // the plain fit would still have gained a little
	var fallback *Fit                                         // not degenerate, though not well clear either
	ridge := max(lightRidge(f.data, degenerate.Unexplained), 2*degenerate.Ridge)
	for step, fit := 0, sound; step < steps; step, ridge = step+1, 2*ridge {
		var err error
		if fit, err = f.fit(job.stage(fit, ridge, rungTolerance, searchSweeps)); err != nil {
			return nil, err
		}
		c := fit.Cancellation()
		if fit.Remedy = remedy; fit.Unexplained > budget {
			break
		} else if c.clear() {
			return fit, nil
		} else if !c.Degenerate() {
			fallback = fit
		}
	}
	plain, err := f.fit(job.stage(degenerate, 0, 0, job.Options.MaxSweeps))
	if err != nil {
		return nil, err
	}
	const steady = 1.5
	genuine := plain.Stop == Converged && plain.Cancellation().Kappa < min(steady*degenerate.Cancellation().Kappa, 1e3)
	plain.Remedy = &Remedy{max(remedy.Unpenalized, 1-plain.Unexplained), genuine}
	if fallback != nil && !genuine && fallback.Unexplained < affordable*plain.Unexplained {
		fallback.Remedy = plain.Remedy
		return fallback, nil
	}
	return plain, nil
}

// mendIfDegenerate returns a finished fit as it is, unless it is degenerate and the job allows a remedy.
func (f fitter) mendIfDegenerate(job Job, fit, sound *Fit) (*Fit, error) {
	if !job.Options.AutoRidge || !fit.Cancellation().Degenerate() {
		return fit, nil
	}
	mended, err := f.mend(job, fit, sound)
	if err != nil {
		return nil, err
	}
	return f.finish(job, mended)
}

// Best returns the position of the best of several fits of one rank: the one with the least error among those whose
// loss is near the lowest, and the first of equals. The loss rules out wild guesses for missing cells, but should not
// decide between fits that both guess sensibly. A fit that needed a remedy competes without its ridge's penalty, and
// with a handicap.
func Best(fits []*Fit) int {
	const near, forRidge = 1.01, 1.001
	errs, losses := make([]float64, len(fits)), make([]float64, len(fits))
	for i, fit := range fits {
		errs[i], losses[i] = fit.Error, fit.Loss
		if fit.Remedy != nil {
			handicap := forRidge
			if fit.Ridge == 0 {
				handicap = affordable
			}
			errs[i] = handicap * fit.Unexplained
			losses[i] *= errs[i] / fit.Error
		}
	}
	best, lowest := floats.MinIdx(losses), floats.Min(losses)
	for i := range fits {
		if losses[i] <= near*lowest && (errs[i] < errs[best] || errs[i] == errs[best] && i < best) {
			best = i
		}
	}
	return best
}
