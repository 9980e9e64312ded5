package pipelines

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/validate"
)

// Stage is a part of a run.
type Stage string

// The stages, in order.
const (
	Reading   Stage = "reading"
	Fitting   Stage = "fitting"
	Exporting Stage = "exporting"
)

// Event says how far a stage has come.
type Event struct {
	Stage       Stage
	Done, Total int64 // in any unit; Total is 0 if it is not known
	Fits        bool  // the unit is a fit
}

// fit runs rounds of tasks, and reports their progress.
func (r *run) fit(ctx context.Context, l *loaded, store validate.Store, rounds ...[]validate.Task) error {
	var done atomic.Int64
	total := int64(len(slices.Concat(rounds...)))
	pending := make([][]validate.Task, len(rounds))
	for i, tasks := range rounds {
		pending[i] = slices.DeleteFunc(slices.Clone(tasks), store.Has)
		done.Add(int64(len(tasks) - len(pending[i])))
	}
	effort := validate.Effort{Threads: r.Threads, OneAtATime: l.oneAtATime}
	if total > 1 {
		r.Progress(Event{Fitting, done.Load(), total, true})
		effort.Done = func() { r.Progress(Event{Fitting, done.Add(1), total, true}) }
	} else if total == 1 {
		r.Progress(Event{Stage: Fitting})
		effort.Sweep = r.sweepProgress()
	}
	for _, tasks := range pending {
		if err := l.plan.study.Run(ctx, tasks, store, effort); err != nil {
			return err
		}
	}
	return nil
}

// sweepProgress estimates how far one fit has come. Its change per sweep falls about geometrically to the tolerance.
func (r *run) sweepProgress() func(decompose.Sweep) {
	const steps = 1000
	var before, reached float64
	settings := r.pipeline.Decompose.Settings
	return func(s decompose.Sweep) {
		change := max(s.Residual, math.Abs(s.R2X-before)/max(1-s.R2X, 1e-14))
		before = s.R2X
		reached = max(reached, float64(s.Number)/float64(settings.MaxSweeps))
		if settings.Tolerance > 0 && settings.Tolerance < 1 && change > 0 {
			reached = max(reached, math.Log(change)/math.Log(settings.Tolerance))
		}
		r.Progress(Event{Stage: Fitting, Done: int64(min(reached, 0.99) * steps), Total: steps})
	}
}

// store returns where the tasks go. A lone fit with its checks is exported at once, so it need not be written twice.
func (r *run) store(planned *plan) (validate.Store, error) {
	f, err := r.folder()
	if err == nil && r.Force {
		err = f.ForgetTasks()
	}
	if err != nil {
		return nil, err
	}
	lone := len(planned.rounds) == 0 || len(planned.rounds[0]) == 1 && len(planned.tasks()) <= 16
	if lone && !f.HasTasks() {
		return &validate.Memory{}, nil
	}
	id, err := r.identity()
	return f.Tasks(id.Tasks), err
}
