package pipelines

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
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
	Saved           []byte
	Places          setting.Places
	Identity        identity
	Began           time.Time
	Seconds         export.Seconds
	From            string
	Model           folder.Hashes
	Data            *diagnose.Data
	Axes            [][]fullAxis // by block
	Narrow          bool         // the cells are held as float32
	RawAxes         []tensor.Axes
}

// fullAxis is a tensor.Axis whose JSON leaves nothing out.
type fullAxis struct {
	Name         string
	Labels       []string
	Kind         tensor.Kind
	Annotations  []tensor.Annotation
	LowerIsWorse []string
}

const snapshotFile = "study.json"

func cellsFile(block int) string { return fmt.Sprintf("tensor%d.npy", block) }
func rawFile(block int) string   { return fmt.Sprintf("raw%d.npy", block) }

func (r *run) snapshotFiles(l *loaded, id identity) []folder.File {
	p := r.pipeline
	s := snapshot{
		Version: Version(), Kernel: r.kernel, Pipeline: p, File: p.file, Saved: p.saved, Places: p.places, Identity: id,
		Began: r.began, Seconds: l.seconds, From: r.earlier.dir, Model: r.earlier.files, Data: l.data,
	}
	stored := npy.Float64
	if s.Narrow = l.data.Tensor.Storage().Narrow != nil; s.Narrow {
		stored = npy.Float32
	}
	array := func(name string, shape tensor.Shape, cells npy.Source) folder.File {
		return folder.File{Name: name, Write: func(w io.Writer) error { return npy.Write(w, stored, shape, cells) }}
	}
	var files []folder.File
	s.Axes, s.RawAxes = make([][]fullAxis, len(p.blocks())), make([]tensor.Axes, len(p.blocks()))
	for i, b := range l.data.Blocks() {
		for _, axis := range b.Tensor.Axes() {
			s.Axes[i] = append(s.Axes[i], fullAxis(axis))
		}
		files = append(files, array(cellsFile(i), b.Tensor.Shape(), b.Tensor.Read))
		if b.Raw != nil {
			s.RawAxes[i], files = b.Raw.Axes, append(files, array(rawFile(i), b.Raw.Axes.Shape(), npy.From(b.Raw.Cells)))
		}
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
	s.Pipeline.file, s.Pipeline.saved, s.Pipeline.places = s.File, s.Saved, s.Places
	r, err := s.resume(ref.Dir)
	if err == nil {
		err = s.readCells(ref)
	}
	if err != nil {
		return nil, err
	}
	planned, err := r.pipeline.analysis(r.earlier.model).plan(s.Data)
	return &Prepared{ref, r, &loaded{data: s.Data, plan: planned, seconds: s.Seconds}}, err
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
	blocks := s.Data.Blocks()
	for i := range blocks {
		var axes tensor.Axes
		for _, axis := range s.Axes[i] {
			axes = append(axes, tensor.Axis(axis))
		}
		g, err := s.readGrid(ref.path(cellsFile(i)), axes)
		if err == nil {
			blocks[i].Tensor, err = g.Tensor()
		}
		if err == nil && s.RawAxes[i] != nil {
			blocks[i].Raw, err = s.readGrid(ref.path(rawFile(i)), s.RawAxes[i])
		}
		if err != nil {
			return err
		}
	}
	s.Data.SetBlocks(blocks)
	return nil
}

func (s *snapshot) readGrid(path string, axes tensor.Axes) (g *reshape.Grid, err error) {
	if g = (&reshape.Grid{Axes: axes}); s.Narrow {
		g.Narrow, err = readCells[float32](path, axes.Shape())
	} else {
		g.Cells, err = readCells[float64](path, axes.Shape())
	}
	return g, err
}

func readCells[T tensor.Cell](path string, shape tensor.Shape) ([]T, error) {
	cells, stored := tensor.AllocOf[T](shape.Cells()), ingest.Array{File: ingest.File{Path: path}, Shape: shape}
	return cells, ingest.ReadArray(context.Background(), new(ingest.Source), stored, cells, npy.Strides(shape))
}
