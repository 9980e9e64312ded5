package pipelines

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/export"
	"github.com/tpipe-dev/tpipe/export/folder"
	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// RunOptions say how to run a pipeline. None changes its result.
type RunOptions struct {
	Threads  int         // 0 is all cores
	Force    bool        // run even if nothing has changed, and ignore stored tasks
	Started  time.Time   // fills {date} and {time}; the zero value is now
	Progress func(Event) // if set, is called as the work goes on, perhaps concurrently
}

// job is one run of a pipeline, on its way through the stages.
type job struct {
	*Pipeline
	RunOptions
	dir    string
	kernel string
	began  time.Time

	inputs  *inputs
	earlier *export.Model
	from    string // its folder
	own     bool   // which is a result of this pipeline
	data    *data
	study   *validate.Study
	seconds export.Seconds
}

func (p *Pipeline) newJob(opts RunOptions) (*job, error) {
	j := &job{Pipeline: p, RunOptions: opts, began: time.Now()}
	if j.Threads = cmp.Or(j.Threads, runtime.GOMAXPROCS(0)); j.Started.IsZero() {
		j.Started = j.began
	}
	if j.Progress == nil {
		j.Progress = func(Event) {}
	}
	j.dir = dirPattern(p.Export.Dir).at(j.Started)
	var err error
	j.kernel, err = decompose.Kernel()
	return j, cmp.Or(p.check(), err)
}

// open finds the inputs and the earlier model. If the result folder exists, the caller has locked it.
func (j *job) open() (err error) {
	if j.inputs, err = j.findInputs(j.Threads); err != nil || j.Decompose == nil {
		return err
	}
	setting := "decompose.follow"
	switch j.from = j.Decompose.Follow; {
	case j.Decompose.Model != "":
		setting, j.from = "decompose.model", j.Decompose.Model
	case j.from == Previous:
		j.from, j.own = dirPattern(j.Export.Dir).latest(), true
	}
	if j.from == "" {
		return nil
	}
	if j.own = j.own || sameFile(j.from, j.dir); j.own && j.Decompose.Model != "" {
		return problem.BadSetting("export.dir", "it is the folder of decompose.model, which the scores would replace").WithHint("choose another")
	}
	j.earlier, err = export.ReadModel(j.from)
	if fault, ok := errors.AsType[*problem.Error](err); ok {
		if fault.Setting = setting; j.own {
			fault.Hint = "restore the folder or, to start afresh, run once with --set decompose.follow= --set require.match="
		}
	} else if err == nil && j.earlier.Method == validate.Project {
		return problem.BadSetting(setting, "that folder holds scores from method: project, not a fitted model").WithHint("name the folder that they were scored against")
	}
	return err
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	second, err2 := os.Stat(b)
	return err == nil && err2 == nil && os.SameFile(first, second)
}

// identity names what a run depends on.
type identity struct {
	Inputs folder.Hashes
	Result string // changes whenever the run must be repeated
	Tasks  string // changes whenever a fit must be
}

func (j *job) identify() (identity, error) {
	hashes, err := j.inputs.hashes()
	if err != nil {
		return identity{}, err
	}
	id, model := identity{Inputs: maps.Clone(hashes)}, folder.Hashes(nil)
	if j.earlier != nil {
		if model = j.earlier.Files; !j.own {
			maps.Copy(id.Inputs, model)
		}
	}
	id.Result = fingerprint(Version(), j.kernel, j.Pipeline, id.Inputs)
	id.Tasks = fingerprint(Version(), j.kernel, j.Ingest, j.Reshape, j.Decompose, hashes, model)
	return id, nil
}

// current returns the outcome of the result in the folder, if a run would only repeat it.
func (j *job) current(f *folder.Folder) (*Outcome, error) {
	run, err := export.ReadRun(j.dir)
	if err != nil || j.Force {
		return nil, nil //nolint:nilerr // there is no result to keep
	}
	id, err := j.identify()
	if err != nil || id.Result != run.Key || !f.Intact(run.Files) {
		return nil, err
	}
	d, err := export.ReadDiagnostics(j.dir)
	return &Outcome{Diagnostics: d, Dir: j.dir, Skipped: true}, cmp.Or(err, f.Tasks(run.Tasks).Forget()) // its run may have been killed before it could
}

func (j *job) earlierModel() *validate.Earlier {
	if j.earlier == nil {
		return nil
	}
	return &j.earlier.Earlier
}

func (j *job) plan() (err error) {
	if j.Decompose != nil {
		j.study, err = validate.New(j.data.Tensor, j.Decompose.Options, j.earlierModel())
	}
	return err
}

func (j *job) rounds() [][]validate.Task {
	if j.study == nil {
		return nil
	}
	return j.study.Rounds()
}

// export combines the stored tasks, and replaces the result in the folder.
func (j *job) export(ctx context.Context, f *folder.Folder, id identity, store validate.Store) (*Outcome, error) {
	j.Progress(Event{Stage: Exporting})
	r := &export.Result{Tensor: j.data.Tensor, Recipe: j.data.Recipe, Raw: j.data.Raw, Warnings: j.data.Warnings, Require: j.Require, Settings: j.shown()}
	if j.study != nil {
		var err error
		if r.Study, err = j.study.Combine(store, j.Threads); err != nil {
			return nil, err
		}
		if r.Study.Method == validate.Project {
			r.Study.Comparison.Changes = j.data.Changes
		}
		if j.Decompose.Follow == Previous && j.earlier == nil {
			r.Warnings = append(slices.Clip(r.Warnings), problem.Warn("no_previous", "There is no previous result to follow, so this fit starts afresh. The next run will follow it."))
		}
		own := r.Study.Fit.Seconds
		if j.seconds.Start, j.seconds.Iterate = own.Start, max(own.Iterate, j.seconds.Iterate-own.Start); len(slices.Concat(j.rounds()...)) == 1 {
			j.seconds.Iterate = own.Iterate
		}
	}
	settings, err := json.Marshal(j.Pipeline)
	if err != nil {
		return nil, err
	}
	run := &export.Run{Version: Version(), Started: j.began, Key: id.Result, Tasks: id.Tasks, Settings: settings, Inputs: id.Inputs, Kernel: j.kernel, Threads: j.Threads, Seconds: j.seconds}
	if err := export.Write(ctx, f, r, j.Export, run); err != nil {
		return nil, err
	}
	return &Outcome{Diagnostics: export.Diagnose(r), Dir: j.dir, Seconds: time.Since(j.began).Seconds()}, f.ForgetTasks()
}
