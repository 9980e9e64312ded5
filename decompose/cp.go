// Package decompose fits a tensor of order three or four with a sum of rank-one components:
// by alternating least squares (CP), or, for one component, by power iteration (Power).
//
// A fit depends on the tensor, its options and the kernel, but never on the number of threads.
package decompose

import (
	"context"
	"errors"
	"time"

	"github.com/tpipe-dev/tpipe/decompose/internal/contract"
	"github.com/tpipe-dev/tpipe/decompose/internal/pool"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// CP fits a rank-r model to x by alternating least squares.
func CP(ctx context.Context, x *tensor.Dense, rank int, opts Options) (*Fit, error) {
	workers := pool.New(ctx, opts.Threads)
	defer workers.Close()
	began := time.Now()
	d, err := prepare(workers, x, Job{rank, opts})
	if err != nil {
		return nil, err
	}
	return d.cp(workers, contract.NewRunner(d.kernel, workers), Job{rank, opts}, began)
}

// errSaddle says that a component vanished because the SVD start sits on a saddle.
var errSaddle = errors.New("a component vanished")

func (d *data) cp(workers *pool.Pool, passer contract.Passer, job Job, began time.Time) (*Fit, error) {
	fit, err := d.fit(workers, passer, job, began)
	if err != nil || !d.needsOverfactoredRestart(job) {
		return fit, err
	}
	return d.restartOverfactored(workers, passer, job, fit)
}

func (d *data) fit(workers *pool.Pool, passer contract.Passer, job Job, began time.Time) (*Fit, error) {
	a := newALS(d, workers, passer, job)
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

	fit.Singular = a.singular()
	d.conclude(workers, fit, a.current.Factors, job.Options.Nonnegative)
	fit.Loss = a.loss(fit.SSE, a.score.penalty, a.score.imputedSS)
	fit.Error = a.loss(fit.SSE, a.score.penalty, 0)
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
		if fit.Stop = stop.after(n, a.score.loss); fit.Stop != "" {
			return nil
		}
	}
}
