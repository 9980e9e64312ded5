package pipelines

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"time"

	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/export"
	"github.com/tpipe-dev/tpipe/export/folder"
	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/npy"
	"github.com/tpipe-dev/tpipe/internal/setting"
	"github.com/tpipe-dev/tpipe/reshape"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// snapshot is a run after loading, apart from its cells.
type snapshot struct {
	Version, Kernel string
	Pipeline        *Pipeline
	File            string
	Places          setting.Places
	Identity        identity
	Began           time.Time
	Seconds         export.Seconds
	From            string
	Model           folder.Hashes
	Data            *diagnose.Data
	Axes            []fullAxis
	RawAxes         tensor.Axes
}

// fullAxis is a tensor.Axis whose JSON leaves nothing out.
type fullAxis struct {
	Name         string
	Labels       []string
	Kind         tensor.Kind
	Annotations  []tensor.Annotation
	LowerIsWorse []string
}

const snapshotFile, cellsFile, rawFile = "study.json", "tensor.npy", "raw.npy"

func (r *run) snapshotFiles(l *loaded, id identity) []folder.File {
	x, p := l.data.Tensor, r.pipeline
	s := snapshot{
		Version: Version(), Kernel: r.kernel, Pipeline: p, File: p.file, Places: p.places, Identity: id, Began: r.began,
		Seconds: l.seconds, From: r.earlier.dir, Model: r.earlier.files, Data: l.data,
	}
	for _, axis := range x.Axes() {
		s.Axes = append(s.Axes, fullAxis(axis))
	}
	array := func(name string, shape tensor.Shape, cells npy.Source) folder.File {
		return folder.File{Name: name, Write: func(w io.Writer) error { return npy.WriteFloats(w, shape, cells) }}
	}
	files := []folder.File{array(cellsFile, x.Shape(), x.Read)}
	if raw := l.data.Raw; raw != nil {
		s.RawAxes, files = raw.Axes, append(files, array(rawFile, raw.Axes.Shape(), npy.From(raw.Cells)))
	}
	return append(files, folder.JSON(snapshotFile, s))
}

// Open loads a study that Prepare stored.
func (ref Ref) Open() (*Prepared, error) {
	var s snapshot
	text, err := os.ReadFile(ref.path(snapshotFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, problem.BadSetting("", "the prepared study is not in %s", ref.Dir).
			WithHint("every worker must see that folder under that path, and no other run may use it meanwhile")
	}
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(text, &s); err != nil {
		return nil, err
	}
	s.Pipeline.file, s.Pipeline.places = s.File, s.Places
	r, err := s.resume(ref.Dir)
	if err == nil {
		err = s.readCells(ref)
	}
	if err != nil {
		return nil, err
	}
	planned, err := r.pipeline.analysis(r.earlier.model).plan(s.Data)
	return &Prepared{ref, r, &loaded{s.Data, planned, s.Seconds}}, err
}

// resume returns the run that made the snapshot.
func (s *snapshot) resume(dir string) (*run, error) {
	r, err := s.Pipeline.newRun(RunOptions{}, folder.Hold)
	if err != nil {
		return nil, err
	}
	if s.Version != Version() || s.Kernel != r.kernel {
		return nil, problem.BadSetting("", "the study was prepared by tpipe %s on the %s kernel, and this is %s on %s",
			s.Version, s.Kernel, Version(), r.kernel).
			WithHint("give every worker one version, and set TPIPE_KERNEL to a kernel that they all have")
	}
	r.dir, r.began, r.identity = dir, s.Began, func() (identity, error) { return s.Identity, nil }
	if s.From == "" {
		return r, nil
	}
	if r.earlier, err = readEarlier(s.From); err == nil && !maps.Equal(r.earlier.files, s.Model) {
		err = problem.BadData("the model changed while the study ran").At(s.From).WithHint("run it again")
	}
	return r, err
}

func (s *snapshot) readCells(ref Ref) error {
	var axes tensor.Axes
	for _, axis := range s.Axes {
		axes = append(axes, tensor.Axis(axis))
	}
	g, err := readGrid(ref.path(cellsFile), axes)
	if err == nil {
		s.Data.Tensor, err = g.Tensor()
	}
	if err == nil && s.RawAxes != nil {
		s.Data.Raw, err = readGrid(ref.path(rawFile), s.RawAxes)
	}
	return err
}

func readGrid(path string, axes tensor.Axes) (*reshape.Grid, error) {
	shape := axes.Shape()
	g := &reshape.Grid{Axes: axes, Cells: tensor.Alloc(shape.Cells())}
	stored := ingest.Array{File: ingest.File{Path: path}, Shape: shape}
	return g, new(ingest.Source).ReadArray(context.Background(), stored, g.Cells, npy.Strides(shape))
}
