package pipelines

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/export"
	"github.com/tpipe-dev/tpipe/export/folder"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Outcome is a result that is in its folder. Its Unmet method says whether it meets the pipeline's require.
type Outcome struct {
	*diagnose.Diagnostics
	Dir     string  `json:"dir"`
	Skipped bool    `json:"skipped"` // the folder already held it
	Seconds float64 `json:"seconds"`
}

// Run runs the pipeline, unless its result is already there. It resumes from any tasks that are stored.
func (p *Pipeline) Run(ctx context.Context, opts RunOptions) (_ *Outcome, err error) {
	r, err := p.begin(opts, folder.Hold)
	if err != nil {
		return nil, err
	}
	defer r.end(&err)
	if outcome, err := r.current(); outcome != nil || err != nil {
		return outcome, err
	}
	loaded, err := r.load(ctx) // ingest, reshape
	if err != nil {
		return nil, err
	}
	store, err := r.store(loaded.plan)
	if err != nil {
		return nil, err
	}
	return r.complete(ctx, loaded, store)
}

// complete takes loaded data through the remaining stages: decompose, diagnose, export.
func (r *run) complete(ctx context.Context, l *loaded, store validate.Store) (*Outcome, error) {
	began := time.Now()
	if err := r.fit(ctx, l, store, l.plan.rounds...); err != nil {
		return nil, err
	}
	result, best, err := l.plan.conclude(ctx, store, r.Threads)
	if err != nil {
		return nil, err
	}
	fitted := time.Now()
	r.Progress(Event{Stage: Exporting})
	findings, err := diagnose.All(ctx, l.data, result, r.pipeline.Require, r.Threads)
	if err != nil {
		return nil, err
	}
	return r.export(ctx, findings, l.timed(best, fitted.Sub(began), time.Since(fitted)))
}

// export replaces the result in the folder.
func (r *run) export(ctx context.Context, findings *diagnose.Findings, seconds export.Seconds) (*Outcome, error) {
	id, err := r.identity()
	settings, err2 := json.Marshal(r.pipeline)
	f, err3 := r.folder()
	if err := cmp.Or(err, err2, err3); err != nil {
		return nil, err
	}
	record := &export.Run{
		Version: Version(), Pipeline: r.owner(), Started: r.began, Key: id.Result, Tasks: id.Tasks, Inputs: id.Inputs,
		Settings: settings, Shown: r.pipeline.shown(), Kernel: r.kernel, Threads: r.Threads, Seconds: seconds,
	}
	if err := export.Write(ctx, f, findings, r.pipeline.Export, record, r.pipeline.ownFiles()...); err != nil {
		return nil, err
	}
	return &Outcome{Diagnostics: findings.Diagnostics, Dir: r.dir, Seconds: time.Since(r.began).Seconds()}, f.ForgetTasks()
}

// Survey is what a run would work on.
type Survey struct {
	*diagnose.Diagnostics
	Data   *tensor.Dense           `json:"-"`                // after preprocessing
	Axes   tensor.Axes             `json:"-"`                // of all the blocks
	Blocks []diagnose.BlockSummary `json:"blocks,omitempty"` // of a coupled fit
	Fits   int                     `json:"fits"`
	Memory int64                   `json:"memory_bytes"` // at the peak, roughly
}

// Check reads and preprocesses the data, and refuses whatever Run would refuse before it fits. It fits and writes nothing.
func (p *Pipeline) Check(ctx context.Context, opts RunOptions) (_ *Survey, err error) {
	r, err := p.begin(opts, nil)
	if err != nil {
		return nil, err
	}
	defer r.end(&err)
	l, err := r.load(ctx)
	if err != nil {
		return nil, err
	}
	return &Survey{
		Diagnostics: diagnose.Describe(l.data), Data: l.data.Tensor, Axes: l.data.Set().Axes, Blocks: diagnose.DescribeBlocks(l.data.Set()),
		Fits: len(l.plan.tasks()), Memory: l.memory(r.Threads),
	}, nil
}
