package main

import (
	"context"
	"time"
	_ "time/tzdata" // a worker's container may have no zones

	"go.temporal.io/sdk/activity"
	"golang.org/x/sync/semaphore"

	"github.com/tpipe-dev/tpipe/pipelines"
)

// activities are a worker's side of the workflow. Each can be repeated, for finished fits are stored and not redone.
type activities struct {
	threads int
	memory  int64
	free    *semaphore.Weighted // of the memory
	studies cache
}

const heartbeatEvery = time.Second

// within runs work once the memory for it is free, and tells the server all along that the worker lives.
func (a *activities) within(ctx context.Context, bytes int64, work func() error) error {
	beating, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		for ticks := time.Tick(heartbeatEvery); ; {
			select {
			case <-ticks:
				activity.RecordHeartbeat(ctx)
			case <-beating.Done():
				return
			}
		}
	}()
	bytes = min(bytes, a.memory)
	if err := a.free.Acquire(ctx, bytes); err != nil {
		return err
	}
	defer a.free.Release(bytes)
	return work()
}

func resultOf(o *pipelines.Outcome) *Result { return &Result{o.Dir, o.Skipped, o.Unmet()} }

// Prepare loads the data, and stores the tensor for all workers.
func (a *activities) Prepare(ctx context.Context, request Request, now time.Time) (plan Plan, err error) {
	if request.Started.IsZero() {
		zone, err := time.LoadLocation(request.Zone)
		if err != nil {
			return plan, err
		}
		request.Started = now.In(zone)
	}
	err = a.within(ctx, a.memory, func() error { // the tensor's size is not known yet
		p, err := request.File.Load()
		if err != nil {
			return err
		}
		a.studies.dropIdle()
		prepared, current, err := p.Prepare(ctx, pipelines.RunOptions{Threads: a.threads, Force: request.Force, Started: request.Started})
		switch {
		case err != nil:
			return err
		case current != nil:
			plan.Current = resultOf(current)
			return nil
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

// Fit runs a batch on one core.
func (a *activities) Fit(ctx context.Context, b Batch) error {
	return toTemporal(a.within(ctx, b.Ref.Memory, func() error {
		return a.studies.use(b.Ref, b.Ref.Open, func(p *pipelines.Prepared) error { return p.Fit(ctx, b.Round, b.From, b.To, 1) })
	}), true)
}

// Export combines the fits and writes the results.
func (a *activities) Export(ctx context.Context, ref pipelines.Ref) (*Result, error) {
	defer a.studies.dropIdle()
	outcome := ref.Finished() // by an attempt that was lost before it could say so
	if outcome != nil {
		return resultOf(outcome), nil
	}
	err := a.within(ctx, ref.Memory, func() error {
		return a.studies.use(ref, ref.Open, func(p *pipelines.Prepared) (err error) {
			outcome, err = p.Export(ctx, a.threads)
			return err
		})
	})
	if err != nil {
		return nil, toTemporal(err, true)
	}
	return resultOf(outcome), nil
}
