package pipelines

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/export"
	"github.com/tpipe-dev/tpipe/export/folder"
	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// export combines the stored tasks, and replaces the result in the folder.
func (j *job) export(ctx context.Context, f *folder.Folder, id identity, store validate.Store) (*Outcome, error) {
	j.Progress(Event{Stage: Exporting})
	r, err := j.result(store)
	if err != nil {
		return nil, err
	}
	settings, err := json.Marshal(j.Pipeline)
	if err != nil {
		return nil, err
	}
	run := &export.Run{
		Version:  Version(),
		Started:  j.began,
		Key:      id.Result,
		Tasks:    id.Tasks,
		Settings: settings,
		Inputs:   id.Inputs,
		Kernel:   j.kernel,
		Threads:  j.Threads,
		Seconds:  j.seconds,
	}
	if r.Study != nil {
		run.Seconds.Start, run.Seconds.Iterate = j.fitSeconds(r.Study.Fit.Seconds)
	}
	d := export.Diagnose(r)
	if err := export.Write(ctx, f, r, d, j.Export, run); err != nil {
		return nil, err
	}
	return &Outcome{Diagnostics: d, Dir: j.dir, Seconds: time.Since(j.began).Seconds()}, f.ForgetTasks()
}

func (j *job) result(store validate.Store) (r *export.Result, err error) {
	r = &export.Result{
		Tensor:   j.data.Tensor,
		Recipe:   j.data.Recipe,
		Raw:      j.data.Raw,
		Warnings: j.data.Warnings,
		Require:  j.Require,
		Settings: j.shown(),
	}
	if j.study == nil {
		return r, nil
	}
	if r.Study, err = j.study.Combine(store, j.Threads); err != nil {
		return nil, err
	}
	if r.Study.Method == validate.Project {
		r.Study.Comparison.Changes = j.data.Changes
	}
	if j.Decompose.Follow == Previous && j.earlier == nil {
		afresh := problem.Warn(problem.NoPrevious,
			"There is no previous result to follow, so this fit starts afresh. The next run will follow it.")
		r.Warnings = append(slices.Clip(r.Warnings), afresh)
	}
	return r, nil
}

// fitSeconds gives a lone fit its own times, and a study's sweeps all the time spent fitting but its best fit's start.
func (j *job) fitSeconds(best decompose.Seconds) (start, iterate float64) {
	if len(j.tasks()) == 1 {
		return best.Start, best.Iterate
	}
	return best.Start, max(best.Iterate, j.seconds.Iterate-best.Start)
}
