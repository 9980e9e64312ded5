package pipelines

import (
	"cmp"
	"runtime"
	"slices"
	"time"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/export"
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
	rounds  [][]validate.Task // the study's; only read, since batches share them
	seconds export.Seconds
}

func (p *Pipeline) newJob(opts RunOptions) (*job, error) {
	j := &job{Pipeline: p.filled(), RunOptions: opts, began: time.Now()}
	j.Threads = cmp.Or(j.Threads, runtime.GOMAXPROCS(0))
	if j.Started.IsZero() {
		j.Started = j.began
	}
	if j.Progress == nil {
		j.Progress = func(Event) {}
	}
	j.dir = dirPattern(j.Export.Dir).at(j.Started)
	var err error
	j.kernel, err = decompose.Kernel()
	return j, cmp.Or(j.check(), err)
}

// open finds the inputs and the earlier model. If the result folder exists, the caller has locked it.
func (j *job) open() (err error) {
	if j.inputs, err = j.findInputs(j.Threads); err != nil || j.Decompose == nil {
		return err
	}
	return j.findEarlier()
}

func (j *job) plan() (err error) {
	if j.Decompose == nil {
		return nil
	}
	if j.study, err = validate.New(j.data.Tensor, j.Decompose.Options, j.earlierModel()); err == nil {
		j.rounds = j.study.Rounds()
	}
	return err
}

func (j *job) tasks() []validate.Task { return slices.Concat(j.rounds...) }
