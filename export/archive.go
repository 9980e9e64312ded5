package export

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/internal/npy"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

const weightsKey = "weights"

func factorKey(mode int) string { return fmt.Sprintf("factor_%d", mode) }

// writeArchive returns the model of one tensor as an .npz, which loads as a TensorLy CP tensor.
func writeArchive(m *decompose.Labelled) ([]byte, error) {
	var arrays bytes.Buffer
	rank, out := m.Rank(), npy.NewArchiveWriter(&arrays)
	out.Floats(weightsKey, []int{rank}, npy.From(m.Weights))
	for mode, axis := range m.Axes {
		out.Floats(factorKey(mode), []int{len(axis.Labels), rank}, npy.From(mat.DenseCopyOf(m.Factors[mode]).RawMatrix().Data))
		out.Axis(npy.Axis{Name: axis.Name, Labels: axis.Labels})
	}
	err := out.Close()
	return arrays.Bytes(), err
}

func readArchive(contents []byte) (*decompose.Labelled, error) {
	archive, err := npy.OpenArchive(bytes.NewReader(contents), int64(len(contents)))
	if err != nil {
		return nil, err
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
		return nil, err
	}
	if slices.ContainsFunc(weights, func(w float64) bool { return math.IsNaN(w) || math.IsInf(w, 0) }) {
		return nil, errors.New("a weight is not finite")
	}
	m := &decompose.Labelled{Model: &decompose.Model{Weights: weights}}
	for mode, axis := range axes {
		name, labels := axis.Name, axis.Labels
		cells, err := floats(factorKey(mode))
		if err != nil {
			return nil, err
		}
		if len(cells) == 0 || len(cells) != len(labels)*len(weights) {
			return nil, fmt.Errorf("%s does not have a row for each label and a column for each weight", factorKey(mode))
		}
		m.Axes = append(m.Axes, tensor.Axis{Name: name, Labels: labels})
		m.Factors = append(m.Factors, mat.NewDense(len(labels), len(weights), cells))
	}
	return m, nil
}
