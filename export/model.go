package export

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/export/folder"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/npy"
	"github.com/tpipe-dev/tpipe/reshape"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

const (
	arraysFile = "model.npz"
	recipeFile = "model.json"
	weightsKey = "weights"
)

func factorKey(mode int) string { return fmt.Sprintf("factor_%d", mode) }

func checksum(contents []byte) string { return fmt.Sprintf("%x", sha256.Sum256(contents)) }

// sidecar is model.json.
type sidecar struct {
	Format      int               `json:"format"`
	Method      diagnose.Method   `json:"method"`
	Arrays      string            `json:"model_sha256"`
	Nonnegative []int             `json:"nonnegative,omitempty"`
	Limits      []*diagnose.Limit `json:"limits"`
	Preprocess  reshape.Recipe    `json:"preprocess"`
}

func modelFiles(m *diagnose.Model) ([]folder.File, error) {
	var arrays bytes.Buffer
	rank, out := m.Rank(), npy.NewArchiveWriter(&arrays)
	out.Floats(weightsKey, []int{rank}, npy.From(m.Weights))
	for mode, axis := range m.Axes {
		out.Floats(factorKey(mode), []int{len(axis.Labels), rank}, npy.From(mat.DenseCopyOf(m.Factors[mode]).RawMatrix().Data))
		out.Axis(npy.Axis{Name: axis.Name, Labels: axis.Labels})
	}
	err := out.Close()
	side := sidecar{Format: diagnose.Format, Method: m.Method, Arrays: checksum(arrays.Bytes())}
	side.Nonnegative, side.Limits = m.Nonnegative, m.Limits
	if m.Recipe != nil {
		side.Preprocess = *m.Recipe
	}
	return []folder.File{folder.Bytes(arraysFile, arrays.Bytes()), folder.JSON(recipeFile, side)}, err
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
	m := &diagnose.Model{}
	var (
		d    diagnose.Diagnostics
		side sidecar
	)
	if _, err := readVersioned(dir, folder.Marker, &d); err != nil {
		return nil, err
	}
	if d.Fit == nil {
		return nil, problem.BadData("this result has no model, for its pipeline had no decompose section").At(problem.Path(dir))
	}
	text, err := readVersioned(dir, recipeFile, &side)
	if err != nil {
		return nil, err
	}
	arrays, err := os.ReadFile(filepath.Join(dir, arraysFile))
	if err != nil {
		return nil, err
	}
	if checksum(arrays) != side.Arrays {
		return nil, fmt.Errorf("%s is not the one that %s describes", arraysFile, recipeFile)
	}
	if err := readArrays(m, arrays); err != nil {
		return nil, err
	}
	m.Method, m.Limits, m.Nonnegative, m.Recipe = side.Method, side.Limits, side.Nonnegative, &side.Preprocess
	if record, err := ReadRun(dir); err == nil && record.Files[recipeFile] != checksum(text) {
		return nil, fmt.Errorf("%s has changed since it was written", recipeFile)
	}
	if len(m.Limits) != len(m.Axes) || slices.ContainsFunc(m.Nonnegative, func(mode int) bool { return mode < 0 || mode >= len(m.Axes) }) {
		return nil, fmt.Errorf("%s is for other axes", recipeFile)
	}
	files := folder.Hashes{filepath.Join(dir, arraysFile): side.Arrays, filepath.Join(dir, recipeFile): checksum(text)}
	return &Saved{m, files}, m.Recipe.Check(m.Axes)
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

func readArrays(m *diagnose.Model, contents []byte) error {
	archive, err := npy.OpenArchive(bytes.NewReader(contents), int64(len(contents)))
	if err != nil {
		return err
	}
	floats := func(key string) ([]float64, error) {
		array, err := archive.Open(key)
		if err != nil {
			return nil, err
		}
		return array.Floats()
	}
	axes, err := archive.Axes(nil)
	weights, err2 := floats(weightsKey)
	if err := errors.Join(err, err2); err != nil {
		return err
	}
	if slices.ContainsFunc(weights, func(w float64) bool { return !(w >= 0) || math.IsInf(w, 0) }) {
		return errors.New("a weight is negative or not finite")
	}
	m.Model = &decompose.Model{Weights: weights}
	for mode, axis := range axes {
		name, labels := axis.Name, axis.Labels
		cells, err := floats(factorKey(mode))
		if err != nil {
			return err
		}
		if len(cells) == 0 || len(cells) != len(labels)*len(weights) {
			return fmt.Errorf("%s does not have a row for each label and a column for each weight", factorKey(mode))
		}
		m.Axes = append(m.Axes, tensor.Axis{Name: name, Labels: labels})
		m.Factors = append(m.Factors, mat.NewDense(len(labels), len(weights), cells))
	}
	return nil
}
