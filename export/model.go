package export

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/associate"
	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/export/folder"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/reshape"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

const (
	arraysFile = "model.npz"
	recipeFile = "model.json"

	// BlockModels matches the archives of a coupled model's other blocks, within its result folder.
	BlockModels = "blocks/*/" + arraysFile
)

func checksum(contents []byte) string { return fmt.Sprintf("%x", sha256.Sum256(contents)) }

// sidecar is model.json.
type sidecar struct {
	Format      int                      `json:"format"`
	Method      diagnose.Method          `json:"method"`
	Arrays      string                   `json:"model_sha256"`
	Nonnegative []int                    `json:"nonnegative,omitempty"`
	Limits      []*diagnose.Limit        `json:"limits"`
	Preprocess  reshape.Recipe           `json:"preprocess"`
	Predictors  [][]*associate.Predictor `json:"predictors,omitempty"` // by axis

	// The rest is for a coupled model, whose main block is the one in model.npz.
	Scale   float64      `json:"scale,omitempty"`
	Weights []float64    `json:"weights,omitempty"` // over all the blocks
	Coupled []savedBlock `json:"couple,omitempty"`
}

type savedBlock struct {
	Name       string         `json:"name"`
	File       string         `json:"file"`
	Arrays     string         `json:"sha256"`
	Scale      float64        `json:"scale"`
	Preprocess reshape.Recipe `json:"preprocess"`
}

// modelFiles returns model.json, and an archive in each block's folder.
func modelFiles(m *diagnose.Model, format int, dirs []string) (files []folder.File, err error) {
	side := sidecar{Format: format, Method: m.Method, Nonnegative: m.Nonnegative, Limits: m.Limits, Predictors: m.Predictors}
	for i, t := range m.Tensors {
		arrays, err := writeArchive(m.Block(i))
		if err != nil {
			return nil, err
		}
		name := path.Join(dirs[i], arraysFile)
		if i == 0 {
			side.Arrays, side.Preprocess = checksum(arrays), *t.Recipe
		} else {
			side.Coupled = append(side.Coupled, savedBlock{t.Name, name, checksum(arrays), m.Blocks[i].Scale, *t.Recipe})
			side.Scale, side.Weights = m.Blocks[0].Scale, m.Weights
		}
		files = append(files, folder.Bytes(name, arrays))
	}
	return append(files, folder.JSON(recipeFile, side)), nil
}

// Saved is the model in a result folder.
type Saved struct {
	Model *diagnose.Model
	Files folder.Hashes // that it was read from
}

// ReadModel reads the model in a result folder, and checks that it is whole.
func ReadModel(dir string) (*Saved, error) {
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return nil, problem.BadSetting("", "there is no result folder at %s", problem.Path(dir)).
			WithHint("run the pipeline that fits the model first")
	}
	m, err := readModel(dir)
	if err == nil || errors.Is(err, fs.ErrPermission) {
		return m, err
	}
	if fault, ok := errors.AsType[*problem.Error](err); ok && fault.Where != "" {
		return nil, err
	}
	return nil, problem.BadData("the model is damaged or incomplete: %v", err).At(problem.Path(dir)).
		WithHint("restore the folder, or run the pipeline that wrote it again, with --force")
}

func readModel(dir string) (*Saved, error) {
	var (
		d    diagnose.Diagnostics
		side sidecar
	)
	if _, err := readVersioned(dir, folder.Marker, &d); err != nil {
		return nil, err
	}
	if d.Watch != nil {
		return nil, problem.BadData("this is the result of a watch, which has no model").At(problem.Path(dir)).
			WithHint("name the result folder of a pipeline that has a decompose section")
	}
	if d.Fit == nil {
		return nil, problem.BadData("this result has no model, for its pipeline had no decompose section").At(problem.Path(dir))
	}
	text, err := readVersioned(dir, recipeFile, &side)
	if err != nil {
		return nil, err
	}
	m := &diagnose.Model{Method: side.Method, Limits: side.Limits, Predictors: side.Predictors}
	m.Model, m.Nonnegative = &decompose.Model{Weights: side.Weights}, side.Nonnegative
	saved := &Saved{m, folder.Hashes{filepath.Join(dir, recipeFile): checksum(text)}}
	for _, b := range append([]savedBlock{{tensor.MainBlock, arraysFile, side.Arrays, side.Scale, side.Preprocess}}, side.Coupled...) {
		if err := saved.readBlock(dir, b); err != nil {
			return nil, err
		}
	}
	if side.Coupled == nil {
		m.Weights, m.Blocks = m.Blocks[0].Weights, nil
	}
	if record, err := ReadRun(dir); err == nil && record.Files[recipeFile] != checksum(text) {
		return nil, fmt.Errorf("%s has changed since it was written", recipeFile)
	}
	return saved, checkModel(m)
}

// readBlock adds the model of one tensor.
func (s *Saved) readBlock(dir string, b savedBlock) error {
	if known, _ := path.Match(BlockModels, b.File); !known && b.File != arraysFile {
		return fmt.Errorf("%s names a file that is no block's", recipeFile)
	}
	file := filepath.Join(dir, filepath.FromSlash(b.File))
	arrays, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if s.Files[file] = checksum(arrays); s.Files[file] != b.Arrays {
		return fmt.Errorf("%s is not the one that %s describes", b.File, recipeFile)
	}
	own, err := readArchive(arrays)
	if err != nil {
		return err
	}
	m := s.Model
	modes := m.Axes.Add(own.Axes)
	for axis, mode := range modes {
		if mode == len(m.Factors) {
			m.Factors = append(m.Factors, own.Factors[axis])
		}
	}
	m.Blocks = append(m.Blocks, decompose.Block{Modes: modes, Weights: own.Weights, Scale: b.Scale})
	m.Tensors = append(m.Tensors, diagnose.ModelTensor{Name: b.Name, Recipe: &b.Preprocess})
	return b.Preprocess.Check(own.Axes)
}

// checkModel makes sure that the parts of a model belong together.
func checkModel(m *diagnose.Model) error {
	foreignMode := func(mode int) bool { return mode < 0 || mode >= len(m.Axes) }
	foreignLimit := func(l *diagnose.Limit) bool { return l != nil && l.Screen != nil && !l.Screen.Suits(m) }
	foreignBlock := func(b decompose.Block) bool { return len(b.Weights) != m.Rank() }
	foreignPredictor := func(p *associate.Predictor) bool { return p == nil || !p.Suits(m.Rank()) }
	switch {
	case m.Predictors != nil && len(m.Predictors) != len(m.Axes), slices.ContainsFunc(slices.Concat(m.Predictors...), foreignPredictor):
		return fmt.Errorf("%s has predictors for another model", recipeFile)
	case m.Rank() == 0 || slices.Min(m.Weights) < 0:
		return errors.New("a weight is negative, or there are none")
	case len(m.Limits) != len(m.Axes), slices.ContainsFunc(m.Nonnegative, foreignMode), slices.ContainsFunc(m.Limits, foreignLimit),
		slices.ContainsFunc(m.Blocks, foreignBlock):
		return fmt.Errorf("%s is for other axes", recipeFile)
	}
	return nil
}

// readVersioned looks at a file's format before the rest, which a newer release may have changed.
func readVersioned(dir, name string, value any) ([]byte, error) {
	text, err := os.ReadFile(filepath.Join(dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is missing", name)
	} else if err != nil {
		return nil, err
	}
	var version struct{ Format int }
	if err = json.Unmarshal(text, &version); err == nil && version.Format > diagnose.Format {
		return nil, problem.BadData("a newer tpipe wrote this result, in format %d; this one reads up to format %d", version.Format,
			diagnose.Format).At(problem.Path(dir)).
			WithHint("upgrade tpipe")
	}
	if err == nil && version.Format < 1 {
		err = errors.New("it names no format")
	}
	if err == nil {
		err = json.Unmarshal(text, value)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return text, nil
}
