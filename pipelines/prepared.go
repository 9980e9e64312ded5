package pipelines

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/export"
	"github.com/tpipe-dev/tpipe/export/folder"
	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/npy"
	"github.com/tpipe-dev/tpipe/internal/setting"
	"github.com/tpipe-dev/tpipe/reshape"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Ref is all that another process needs to find a prepared study.
type Ref struct {
	Dir    string // the result folder
	Key    string // of its tasks
	Result string // the key of the result that it leads to
	Began  int64  // in Unix nanoseconds; tells two runs of one study apart
	Memory int64  // the bytes that working on it takes
}

// snapshot is a job after loading, apart from its cells.
type snapshot struct {
	Version, Kernel string
	Pipeline        *Pipeline
	Places          setting.Places
	Identity        identity
	Began           time.Time
	Seconds         export.Seconds
	From            string
	Model           folder.Hashes
	Data            *data
	Axes            []fullAxis
	RawAxes         tensor.Axes
}

// fullAxis is a tensor.Axis whose JSON leaves nothing out.
type fullAxis struct {
	Name        string
	Labels      []string
	Kind        tensor.Kind
	Annotations []tensor.Annotation
}

const snapshotFile, cellsFile, rawFile = "study.json", "tensor.npy", "raw.npy"

// Prepare loads the data once and stores it in the result folder, for workers on any machine that shares it.
// If the result is already there, it returns that instead.
func (p *Pipeline) Prepare(ctx context.Context, opts RunOptions) (study *Prepared, current *Outcome, err error) {
	current, err = p.withData(ctx, opts, folder.Hold, func(j *job, f *folder.Folder) (*Outcome, error) {
		id, err := j.identify()
		if err == nil && j.Force {
			err = f.ForgetTasks()
		}
		if err != nil {
			return nil, err
		}
		study = &Prepared{Ref{j.dir, id.Tasks, id.Result, j.began.UnixNano(), j.memory()}, j, id}
		return nil, f.Tasks(id.Tasks).Keep(ctx, j.snapshotFiles(id)...)
	})
	return study, current, err
}

func (j *job) snapshotFiles(id identity) []folder.File {
	x := j.data.Tensor
	s := snapshot{
		Version:  Version(),
		Kernel:   j.kernel,
		Pipeline: j.Pipeline,
		Places:   j.places,
		Identity: id,
		Began:    j.began,
		Seconds:  j.seconds,
		From:     j.from,
		Data:     j.data,
	}
	for _, axis := range x.Axes() {
		s.Axes = append(s.Axes, fullAxis(axis))
	}
	if j.earlier != nil {
		s.Model = j.earlier.Files
	}
	files := []folder.File{{Name: cellsFile, Write: func(w io.Writer) error { return npy.WriteFloats(w, x.Shape(), x.Read) }}}
	if raw := j.data.Raw; raw != nil {
		s.RawAxes = raw.Axes
		files = append(files,
			folder.File{Name: rawFile, Write: func(w io.Writer) error { return npy.WriteFloats(w, raw.Axes.Shape(), npy.From(raw.Cells)) }})
	}
	return append(files, folder.JSON(snapshotFile, s))
}

// Prepared is a study in memory, whose tasks may be run in any number of processes. It is safe for concurrent use.
type Prepared struct {
	Ref
	job *job
	id  identity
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

// Open loads a study that Prepare stored.
func (r Ref) Open() (*Prepared, error) {
	var s snapshot
	text, err := os.ReadFile(r.path(snapshotFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, problem.BadSetting("", "the prepared study is not in %s", r.Dir).
			WithHint("every worker must see that folder under that path, and no other run may use it meanwhile")
	}
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(text, &s); err != nil {
		return nil, err
	}
	j, err := s.Pipeline.newJob(RunOptions{})
	if err != nil {
		return nil, err
	}
	if s.Version != Version() || s.Kernel != j.kernel {
		return nil, problem.BadSetting("", "the study was prepared by tpipe %s on the %s kernel, and this is %s on %s", s.Version, s.Kernel, Version(), j.kernel).
			WithHint("give every worker one version, and set TPIPE_KERNEL to a kernel that they all have")
	}
	j.places = s.Places
	j.dir = r.Dir
	j.began = s.Began
	j.seconds = s.Seconds
	j.data = s.Data
	if err := r.restore(j, s); err != nil {
		return nil, err
	}
	return &Prepared{r, j, s.Identity}, j.plan()
}

func (r Ref) restore(j *job, s snapshot) (err error) {
	if s.From != "" {
		if j.earlier, err = export.ReadModel(s.From); err != nil {
			return err
		}
		if !maps.Equal(j.earlier.Files, s.Model) {
			return problem.BadData("the model changed while the study ran").At(s.From).WithHint("run it again")
		}
	}
	var axes tensor.Axes
	for _, axis := range s.Axes {
		axes = append(axes, tensor.Axis(axis))
	}
	g, err := readGrid(r.path(cellsFile), axes)
	if err == nil {
		j.data.Tensor, err = g.Tensor()
	}
	if err == nil && s.RawAxes != nil {
		j.data.Raw, err = readGrid(r.path(rawFile), s.RawAxes)
	}
	return err
}

func readGrid(path string, axes tensor.Axes) (*reshape.Grid, error) {
	shape := axes.Shape()
	g := &reshape.Grid{Axes: axes, Cells: tensor.Alloc(shape.Cells())}
	return g, new(ingest.Source).ReadArray(ingest.Array{File: ingest.File{Path: path}, Shape: shape}, g.Cells, npy.Strides(shape))
}

// Costs estimates the work of each task, by round. A round needs those before it.
func (p *Prepared) Costs() (costs [][]float64) {
	for _, tasks := range p.job.rounds {
		round := make([]float64, len(tasks))
		for i, t := range tasks {
			round[i] = p.job.study.Cost(t)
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
	tasks := slices.Clip(p.job.rounds[round][from:to])
	err = p.job.study.Run(ctx, tasks, f.Tasks(p.Key), validate.Effort{Threads: threads})
	return p.job.places.Locate(cmp.Or(err, f.Close()))
}

// Export does any task that is not stored, and writes the result.
func (p *Prepared) Export(ctx context.Context, threads int) (outcome *Outcome, err error) {
	f, err := folder.Hold(p.Dir)
	if err != nil {
		return nil, err
	}
	defer func() { err = p.job.places.Locate(cmp.Or(err, f.Close())) }()
	j, store := *p.job, f.Tasks(p.Key)
	j.Threads = threads
	j.seconds.Iterate = time.Since(j.began).Seconds() - j.seconds.Ingest - j.seconds.Reshape
	if err := j.fit(ctx, store, j.rounds...); err != nil {
		return nil, err
	}
	return j.export(ctx, f, p.id, store)
}
