package main

import (
	"cmp"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/tpipe-dev/tpipe/pipelines"
)

const workflowName, progressQuery = "tpipe", "progress"

// Request names a pipeline. Like everything that goes through Temporal, it holds references and no data.
type Request struct {
	File    pipelines.File
	Force   bool
	Started time.Time // for {date}; if zero, the time for which the run was scheduled, in Zone
	Zone    string
	Late    time.Duration // how long a scheduled run may wait for a worker; if zero, defaultLate
	Inputs  int           // how many files the client saw, if it looked
}

// Plan is a prepared study, cut into batches, or else the result that makes it needless.
type Plan struct {
	Ref     pipelines.Ref
	Ends    [][]int // of each batch, by round
	Current *Result
}

// Batch is a run of tasks of one round.
type Batch struct {
	Ref             pipelines.Ref
	Round, From, To int
}

// Result says where the results are.
type Result struct {
	Dir     string
	Key     string // tells this result from the one before it
	Skipped bool
	Late    bool // no worker took the scheduled run up in time, so it was left out
	Unmet   []string
}

// mostPending stays well under Temporal's limit of 2,000 pending activities.
const mostPending = 1000

var activityOptions = workflow.ActivityOptions{
	StartToCloseTimeout: 7 * 24 * time.Hour, // a lost worker is noticed by its heartbeat
	HeartbeatTimeout:    15 * time.Second,
	// The pauses add up to a minute, which is how long NFS may hide a new file.
	RetryPolicy: &temporal.RetryPolicy{InitialInterval: 2 * time.Second, MaximumInterval: 30 * time.Second, MaximumAttempts: attempts},
}

const attempts = 6

// scheduledFor is the search attribute in which Temporal gives the time that a schedule meant.
var scheduledFor = temporal.NewSearchAttributeKeyTime("TemporalScheduledStartTime")

// execute runs an activity to its end. One that a stopping worker handed back starts anew, so that it costs no attempt.
func execute(ctx workflow.Context, result, activity any, args ...any) error {
	for {
		if err := workflow.ExecuteActivity(ctx, activity, args...).Get(ctx, result); !wasHandedBack(err) {
			return err
		}
	}
}

// study is the workflow: prepare the tensor once, fan out the fits, then combine them and export.
func study(ctx workflow.Context, request Request) (*Result, error) {
	var a *activities
	progress := pipelines.Event{Stage: pipelines.Reading}
	if err := workflow.SetQueryHandler(ctx, progressQuery, func() (pipelines.Event, error) { return progress, nil }); err != nil {
		return nil, err
	}
	ctx = workflow.WithActivityOptions(ctx, activityOptions)
	started := workflow.GetInfo(ctx).WorkflowStartTime
	if meant, scheduled := workflow.GetTypedSearchAttributes(ctx).GetTime(scheduledFor); scheduled {
		if workflow.Now(ctx).Sub(started) > cmp.Or(request.Late, defaultLate) {
			workflow.GetLogger(ctx).Warn("a scheduled run is left out, since no worker took it up in time", "scheduled", meant)
			return &Result{Skipped: true, Late: true}, nil
		}
		started = meant
	}
	var plan Plan
	if err := execute(ctx, &plan, a.Prepare, request, started); err != nil {
		return nil, err
	}
	if plan.Current != nil {
		return judged(plan.Current)
	}
	progress = pipelines.Event{Stage: pipelines.Fitting, Fits: true}
	for _, ends := range plan.Ends {
		progress.Total += int64(slices.Max(ends))
	}
	for round := range plan.Ends {
		if err := fanOut(ctx, plan, round, &progress); err != nil {
			return nil, err
		}
	}
	progress = pipelines.Event{Stage: pipelines.Exporting}
	var result Result
	if err := execute(ctx, &result, a.Export, plan.Ref); err != nil {
		return nil, err
	}
	return judged(&result)
}

func fanOut(ctx workflow.Context, plan Plan, round int, progress *pipelines.Event) (err error) {
	var a *activities
	selector, pending, from := workflow.NewSelector(ctx), 0, 0
	var start func(Batch)
	start = func(batch Batch) {
		selector.AddFuture(workflow.ExecuteActivity(ctx, a.Fit, batch), func(f workflow.Future) {
			if err = f.Get(ctx, nil); wasHandedBack(err) {
				err = nil
				start(batch)
				return
			}
			pending, progress.Done = pending-1, progress.Done+int64(batch.To-batch.From)
		})
	}
	for ends := plan.Ends[round]; err == nil && (len(ends) > 0 || pending > 0); {
		if len(ends) == 0 || pending == mostPending {
			selector.Select(ctx)
			continue
		}
		start(Batch{plan.Ref, round, from, ends[0]})
		from, ends, pending = ends[0], ends[1:], pending+1
	}
	return err
}

// judged fails the workflow if a requirement is not met, so that a scheduled run shows as failed.
func judged(r *Result) (*Result, error) {
	if len(r.Unmet) > 0 {
		return nil, temporal.NewNonRetryableApplicationError(r.Unmet[0], unmetType, nil, r)
	}
	return r, nil
}
