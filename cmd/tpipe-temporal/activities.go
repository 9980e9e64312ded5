package main

import (
	"context"
	"errors"
	"os"
	"time"
	_ "time/tzdata" // a worker's container may have no zones

	"go.temporal.io/sdk/activity"
	"golang.org/x/sync/semaphore"

	"github.com/tpipe-dev/tpipe/export"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/setting"
	"github.com/tpipe-dev/tpipe/pipelines"
)

// activities are a worker's side of the workflow. Each can be repeated, for finished fits are stored and not redone.
type activities struct {
	roots   pipelines.Roots
	threads int
	memory  int64
	free    *semaphore.Weighted // of the memory
	studies cache
}

const heartbeatEvery = time.Second / 2

// within runs work once the memory for it is free, and tells the server all along that the worker lives.
// If the worker is asked to stop, it ends the work with errStopping.
func (a *activities) within(ctx context.Context, bytes int64, work func(context.Context) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		for ticks := time.Tick(heartbeatEvery); ; {
			select {
			case <-ticks:
				activity.RecordHeartbeat(ctx)
			case <-activity.GetWorkerStopChannel(ctx):
				stop(errStopping)
				return
			case <-ctx.Done():
				return
			}
		}
	}()
	bytes = max(0, min(bytes, a.memory))
	err := a.free.Acquire(ctx, bytes)
	if err == nil {
		defer a.free.Release(bytes)
		err = work(ctx)
	}
	if err != nil && errors.Is(context.Cause(ctx), errStopping) {
		return errStopping
	}
	return err
}

func resultOf(o *pipelines.Outcome) (*Result, error) {
	run, err := export.ReadRun(o.Dir)
	return &Result{Dir: o.Dir, Key: run.Key, Skipped: o.Skipped, Unmet: o.Unmet()}, err
}

// Prepare loads the data, and stores the tensor for all workers.
func (a *activities) Prepare(ctx context.Context, request Request, started time.Time) (plan Plan, err error) {
	if request.Started.IsZero() {
		zone, err := time.LoadLocation(request.Zone)
		if err != nil {
			return plan, err
		}
		request.Started = started.In(zone)
	}
	opts := pipelines.RunOptions{Threads: a.threads, Force: request.Force, Started: request.Started, Roots: a.roots}
	err = a.within(ctx, a.memory, func(ctx context.Context) error { // the tensor's size is not known yet
		p, err := a.find(ctx, request, opts)
		if err != nil {
			return err
		}
		a.studies.dropIdle()
		var prepared *pipelines.Prepared
		var current *pipelines.Outcome
		err = patiently(ctx, lettingGo, isBusy, func() (err error) {
			prepared, current, err = p.Prepare(ctx, opts)
			return err
		})
		switch {
		case err != nil:
			return err
		case current != nil:
			plan.Current, err = resultOf(current)
			return err
		}
		plan.Ref = prepared.Ref
		for _, costs := range prepared.Costs() {
			plan.Ends = append(plan.Ends, cut(costs))
		}
		return a.studies.use(plan.Ref, func() (*pipelines.Prepared, error) { return prepared, nil },
			func(*pipelines.Prepared) error { return nil })
	})
	return plan, toTemporal(err, false)
}

// find loads the pipeline, and makes sure that this machine sees its files. Whatever it does not see may yet appear.
func (a *activities) find(ctx context.Context, request Request, opts pipelines.RunOptions) (*pipelines.Pipeline, error) {
	p, err := a.roots.Load(request.File)
	if err != nil {
		if _, absent := os.Stat(setting.Absolute(request.File.WorkDir, request.File.Path)); absent != nil {
			return nil, mayPass(err)
		}
		return nil, err
	}
	reach, err := p.Reach(opts)
	// By the last attempt, the files that are lacking have really gone.
	if err == nil && reach.Inputs < request.Inputs && activity.GetInfo(ctx).Attempt < attempts {
		err = problem.BadData("this worker sees only %d of the %d input files", reach.Inputs, request.Inputs)
	}
	return p, mayPass(err)
}

// opener returns the function that loads a study. Another machine has just written its files, so they may not show yet.
func (a *activities) opener(ref pipelines.Ref) func() (*pipelines.Prepared, error) {
	return func() (*pipelines.Prepared, error) {
		p, err := a.roots.Open(ref)
		return p, mayPass(err)
	}
}

// Fit runs a batch on one core.
func (a *activities) Fit(ctx context.Context, b Batch) error {
	return toTemporal(a.within(ctx, b.Ref.Memory, func(ctx context.Context) error {
		return a.studies.use(b.Ref, a.opener(b.Ref), func(p *pipelines.Prepared) error { return p.Fit(ctx, b.Round, b.From, b.To, 1) })
	}), true)
}

// Export combines the fits and writes the results.
func (a *activities) Export(ctx context.Context, ref pipelines.Ref) (*Result, error) {
	defer a.studies.dropIdle()
	if err := a.roots.Allow(ref); err != nil {
		return nil, toTemporal(err, true)
	}
	outcome := ref.Finished() // by an attempt that was lost before it could say so
	if outcome != nil {
		return resultOf(outcome)
	}
	err := a.within(ctx, ref.Memory, func(ctx context.Context) error {
		return a.studies.use(ref, a.opener(ref), func(p *pipelines.Prepared) (err error) {
			outcome, err = p.Export(ctx, a.threads)
			return err
		})
	})
	if err != nil {
		return nil, toTemporal(err, true)
	}
	return resultOf(outcome)
}
