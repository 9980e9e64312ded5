// Package decompose fits a tensor of order three or four with a sum of rank-one components:
// by alternating least squares (CP), or, for one component, by power iteration (Power).
//
// A fit depends on the tensor, its options and the kernel, but never on the number of threads.
package decompose

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tpipe-dev/tpipe/decompose/internal/contract"
	"github.com/tpipe-dev/tpipe/decompose/internal/pool"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// CP fits a rank-r model to x by alternating least squares.
func CP(ctx context.Context, x tensor.Data, rank int, opts Options) (*Fit, error) {
	workers := pool.New(ctx, opts.Threads)
	defer workers.Close()
	d, err := prepare(workers, x, Job{rank, opts})
	if err != nil {
		return nil, err
	}
	return fitter{d, workers, contract.NewRunner(d.kernel, workers)}.cp(Job{rank, opts})
}

// errSaddle says that a component vanished because the SVD start sits on a saddle.
var errSaddle = errors.New("a component vanished")

// fitter runs fits of some data on some cores, one at a time.
type fitter struct {
	data    *data
	workers *pool.Pool
	passer  contract.Passer
}

// cp does a job: a search, or one fit with the remedies that its options allow.
func (f fitter) cp(job Job) (*Fit, error) {
	if job.Options.Search {
		return f.search(job)
	}
	if job.Options.AutoRidge && job.Options.From != nil {
		return f.follow(job)
	}
	fit, err := f.plain(job)
	if err != nil {
		return nil, err
	}
	return f.mendIfDegenerate(job, fit, fit)
}

// plain is the fit from one start.
func (f fitter) plain(job Job) (*Fit, error) {
	fit, err := f.fit(job)
	if err != nil || !f.data.needsOverfactoredRestart(job) {
		return fit, err
	}
	return f.restartOverfactored(job, fit)
}

func (f fitter) fit(job Job) (*Fit, error) {
	d, workers, began := f.data, f.workers, time.Now()
	a := newALS(d, workers, f.passer, job)
	start := a.newStart()
	fit := &Fit{Seconds: Seconds{Start: time.Since(began).Seconds()}}

	began = time.Now()
	err := a.iterate(start, fit)
	if errors.Is(err, errSaddle) {
		start.perturb(a.random)
		err = a.iterate(start, fit)
	}
	if err != nil {
		return nil, err
	}
	fit.Seconds.Iterate = time.Since(began).Seconds()

	fit.Singular, fit.Trace = a.singular(), slices.Clone(fit.Trace) // without its spare room
	if !job.Options.Unmeasured {
		var views []contract.Factors
		for _, v := range a.current.views {
			views = append(views, v.factors)
		}
		fit.Residuals = d.measure(workers, views...)
		a.score.relativeSSE = fit.SSE / fit.SS
	}
	fit.Model = *a.model()
	fit.Ridge, fit.Unexplained = job.Options.Ridge, a.score.relativeSSE
	fit.Loss, fit.Error = a.score.loss(), a.score.relativeSSE+a.score.penalty
	return fit, workers.Err()
}

// iterate runs the sweeps, and records them in fit.
func (a *als) iterate(from *start, fit *Fit) error {
	a.begin(from)
	search, stop := a.newLineSearch(), newStopRule(a.opts.Settings, a.filledSweeps())
	fit.Trace = newTrace(a.opts.MaxSweeps)
	for n := 1; ; n++ {
		search.before(n)
		a.sweep(n)
		if err := a.pool.Err(); err != nil {
			return err
		}
		if a.vanished && from.maySitOnSaddle {
			return errSaddle
		}
		step, accepted := search.try(n)

		fit.record(Sweep{Number: n, R2X: 1 - a.score.relativeSSE, Step: step, Accepted: accepted}, a.opts)
		if a.opts.hasty && n%10 == 0 { // a degenerate fit creeps on for thousands of sweeps, to no purpose
			stop.Tolerance = a.opts.Tolerance
			if a.cancellation().Degenerate() {
				stop.Tolerance = max(stop.Tolerance, searchTolerance)
			}
		}
		if n >= 3 && a.score.loss() < a.opts.goal {
			fit.Stop = Converged
			return nil
		}
		if fit.Stop = stop.after(n, a.score.loss()); fit.Stop != "" {
			return nil
		}
	}
}
