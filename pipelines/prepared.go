package pipelines

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/export"
	"github.com/tpipe-dev/tpipe/export/folder"
)

// Ref is all that another process needs to find a prepared study.
type Ref struct {
	Dir    string // the result folder
	Key    string // of its tasks
	Result string // the key of the result that it leads to
	Began  int64  // in Unix nanoseconds; tells two runs of one study apart
	Memory int64  // the bytes that working on it takes
}

// Prepare loads the data once and stores it in the result folder, for workers on any machine that shares it.
// If the result is already there, it returns that instead.
func (p *Pipeline) Prepare(ctx context.Context, opts RunOptions) (study *Prepared, current *Outcome, err error) {
	r, err := p.begin(opts, folder.Hold)
	if err != nil {
		return nil, nil, err
	}
	defer r.end(&err)
	if current, err = r.current(); current != nil || err != nil {
		return nil, current, err
	}
	l, err := r.load(ctx)
	if err != nil {
		return nil, nil, err
	}
	id, err := r.identity()
	f, err2 := r.folder()
	if err = cmp.Or(err, err2); err == nil && r.Force {
		err = f.ForgetTasks()
	}
	if err != nil {
		return nil, nil, err
	}
	study = &Prepared{Ref{r.dir, id.Tasks, id.Result, r.began.UnixNano(), l.memory(r.Threads)}, r, l}
	return study, nil, f.Tasks(id.Tasks).Keep(ctx, r.snapshotFiles(l, id)...)
}

// Prepared is a study in memory, whose tasks may be run in any number of processes. It is safe for concurrent use.
type Prepared struct {
	Ref
	run    *run
	loaded *loaded
}

// Finished returns the result that a study leads to, if it is in the folder and the study's files have gone.
func (r Ref) Finished() *Outcome {
	run, err := export.ReadRun(r.Dir)
	d, err2 := export.ReadDiagnostics(r.Dir)
	if err != nil || err2 != nil || run.Key != r.Result || exists(r.path(snapshotFile)) {
		return nil
	}
	return &Outcome{Diagnostics: d, Dir: r.Dir, Seconds: run.Seconds.Total}
}

func (r Ref) path(name string) string { return filepath.Join(folder.TasksDir(r.Dir, r.Key), name) }

// Costs estimates the work of each task, by round. A round needs those before it.
func (p *Prepared) Costs() (costs [][]float64) {
	for _, tasks := range p.loaded.plan.rounds {
		round := make([]float64, len(tasks))
		for i, t := range tasks {
			round[i] = p.loaded.plan.study.Cost(t)
		}
		costs = append(costs, round)
	}
	return costs
}

// Fit runs the tasks from, from+1, … to-1 of a round, apart from those that are stored.
func (p *Prepared) Fit(ctx context.Context, round, from, to, threads int) error {
	f, err := folder.Share(p.Dir)
	if err != nil {
		return err
	}
	tasks := slices.Clip(p.loaded.plan.rounds[round][from:to])
	err = p.loaded.plan.study.Run(ctx, tasks, f.Tasks(p.Key), validate.Effort{Threads: threads})
	return p.run.pipeline.places.Locate(cmp.Or(err, f.Close()))
}

// Export does any task that is not stored, and writes the result.
func (p *Prepared) Export(ctx context.Context, threads int) (outcome *Outcome, err error) {
	r, l := *p.run, *p.loaded
	r.Threads, r.locked = threads, nil
	defer r.end(&err)
	f, err := r.folder()
	if err != nil {
		return nil, err
	}
	l.seconds.Iterate = time.Since(r.began).Seconds() - l.seconds.Ingest - l.seconds.Reshape // what the workers took
	return r.complete(ctx, &l, f.Tasks(p.Key))
}
